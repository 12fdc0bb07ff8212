//! Stand-ins for the outside services, each on a host of its own. They paginate, and report empty results, as the
//! sources in docs/lookups.md describe. At first none of them knows the site.

use serde_json::{Value, json};

use crate::support::{Reply, Request, Server};

pub const SERVICES: [&str; 10] = [
    "common_crawl",
    "github",
    "glama",
    "hacker_news",
    "mcp_registry",
    "npm",
    "pulsemcp",
    "pypi",
    "smithery",
    "wikipedia",
];

pub struct StandIns(pub Server);

pub fn host(service: &str) -> String {
    format!("{}.localhost", service.replace('_', "-"))
}

impl StandIns {
    pub fn start() -> Self {
        let all = Self(Server::start());
        all.smithery(vec![]).pulsemcp(vec![]).glama("servers", vec![]).glama("connectors", vec![]);
        all.common_crawl(vec![]).hacker_news(vec![]).wikipedia("", vec![]).github(vec![]);
        all.mcp_registry(vec![]).answer("github", "users/*", Reply::json(404, json!({"message": "Not Found"})));
        all.answer("npm", "*", Reply::json(404, json!("Not Found")));
        all.answer("pypi", "*", Reply::json(404, json!({"message": "Not Found"})));
        all
    }

    pub fn answer(&self, service: &str, path: &str, reply: Reply) -> &Self {
        self.0.route(&format!("GET {}/{path}", host(service)), reply);
        self
    }

    pub fn requests(&self, service: &str) -> Vec<Request> {
        self.0.requests_to(&format!("GET {}/*", host(service)))
    }

    pub fn smithery(&self, servers: Vec<Value>) -> &Self {
        self.json("smithery", "servers", move |request| {
            let (page, size) = (number(request, "page", 1), number(request, "pageSize", 10));
            let pagination = json!({"currentPage": page, "pageSize": size, "totalPages": servers.len().div_ceil(size)});
            json!({"servers": slice(&servers, (page - 1) * size, size).0, "pagination": pagination})
        })
    }

    pub fn pulsemcp(&self, servers: Vec<Value>) -> &Self {
        self.json("pulsemcp", "v0.1/servers", move |request| {
            let (page, next) = slice(&servers, number(request, "cursor", 0), number(request, "limit", 30));
            let page: Vec<_> = page.iter().map(|server| json!({"server": server, "_meta": {}})).collect();
            json!({"servers": page, "metadata": {"count": page.len(), "nextCursor": next.map(|at| at.to_string())}})
        })
    }

    /// A server's own `status` is moved to where the registry gives it. A cursor is a name and a version.
    pub fn mcp_registry(&self, servers: Vec<Value>) -> &Self {
        self.json("mcp_registry", "v0.1/servers", move |request| {
            let cursor = request.parameter("cursor");
            let from = cursor.map_or(0, |at| at.strip_prefix("io.github.bob/acme:1.0.").unwrap().parse().unwrap());
            let (page, next) = slice(&servers, from, number(request, "limit", 30));
            let listed = |server: &Value| {
                let official = json!({"status": server["status"].as_str().unwrap_or("active"), "isLatest": true});
                json!({"server": server, "_meta": {"io.modelcontextprotocol.registry/official": official}})
            };
            let mut answer =
                json!({"servers": page.iter().map(listed).collect::<Vec<_>>(), "metadata": {"count": page.len()}});
            if let Some(at) = next {
                answer["metadata"]["nextCursor"] = format!("io.github.bob/acme:1.0.{at}").into();
            }
            answer
        })
    }

    pub fn github_account(&self, repositories: Vec<Value>) -> &Self {
        self.answer("github", "users/acme/repos", Reply::json(200, repositories.into()))
    }

    pub fn glama(&self, kind: &'static str, servers: Vec<Value>) -> &Self {
        self.json("glama", &format!("v1/{kind}"), move |request| {
            let (page, next) = slice(&servers, number(request, "after", 0), number(request, "first", 10));
            json!({kind: page, "pageInfo": {"hasNextPage": next.is_some(), "endCursor": next.map(|at| at.to_string())}})
        })
    }

    /// Sets the URLs on each page of the newest index.
    pub fn common_crawl(&self, pages: Vec<Vec<String>>) -> &Self {
        let indexes = json!([{"id": "CC-MAIN-2026-47"}, {"id": "CC-MAIN-2026-43"}, {"id": "CC-MAIN-2008-2009"}]);
        self.0.route_with("GET common-crawl.localhost/CC-MAIN-2026-47-index", move |request| {
            if request.parameter("showNumPages").is_some() {
                return Reply::json(200, json!({"pages": pages.len(), "pageSize": 5, "blocks": 5 * pages.len()}));
            }
            let urls = pages.get(number(request, "page", 0)).into_iter().flatten();
            let lines: Vec<_> = urls.map(|url| json!({"url": url, "status": "200"}).to_string() + "\n").collect();
            match slice(&lines, 0, number(request, "limit", usize::MAX)).0 {
                [] => Reply::json(404, json!({"message": "No Captures found for: acme.localhost"})),
                lines => Reply::bytes(200, "text/x-ndjson", lines.concat()),
            }
        });
        self.answer("common_crawl", "collinfo.json", Reply::json(200, indexes))
    }

    pub fn hacker_news(&self, hits: Vec<Value>) -> &Self {
        self.json("hacker_news", "search", move |request| {
            let (page, size) = (number(request, "page", 0), number(request, "hitsPerPage", 20));
            json!({"hits": slice(&hits, page * size, size).0, "page": page, "nbPages": hits.len().div_ceil(size)})
        })
    }

    /// Only a search with this keyword finds the articles.
    pub fn wikipedia(&self, keyword: &'static str, articles: Vec<Value>) -> &Self {
        self.json("wikipedia", "api.php", move |request| {
            let found = if request.parameter("gsrsearch").unwrap().starts_with(keyword) { &articles[..] } else { &[] };
            let (page, next) = slice(found, number(request, "gsroffset", 0), number(request, "gsrlimit", 10));
            let mut answer = json!({"batchcomplete": true});
            if !page.is_empty() {
                answer["query"] = json!({"pages": page});
            }
            if let Some(offset) = next {
                answer["continue"] = json!({"gsroffset": offset, "continue": "gsroffset||"});
            }
            answer
        })
    }

    pub fn github(&self, repositories: Vec<Value>) -> &Self {
        self.json("github", "search/repositories", move |request| {
            let (page, size) = (number(request, "page", 1), number(request, "per_page", 30));
            let items = slice(&repositories, (page - 1) * size, size).0;
            json!({"total_count": repositories.len(), "incomplete_results": false, "items": items})
        })
    }

    pub fn npm(&self, name: &str, homepage: &str) -> &Self {
        let version = json!({"name": name, "version": "1.0.0", "homepage": homepage});
        self.answer("npm", &format!("{}/latest", name.replace('/', "%2f")), Reply::json(200, version))
    }

    pub fn pypi(&self, name: &str, homepage: &str) -> &Self {
        let project = json!({"info": {"name": name, "home_page": null, "project_urls": {"Homepage": homepage}}});
        self.answer("pypi", &format!("pypi/{name}/json"), Reply::json(200, project))
    }

    fn json(&self, service: &str, path: &str, body: impl Fn(&Request) -> Value + Send + Sync + 'static) -> &Self {
        self.0.route_with(&format!("GET {}/{path}", host(service)), move |request| Reply::json(200, body(request)));
        self
    }
}

fn number(request: &Request, name: &str, default: usize) -> usize {
    request.parameter(name).map_or(default, |number| number.parse().expect("a number"))
}

/// A page, and where the next one starts.
fn slice<T>(all: &[T], from: usize, size: usize) -> (&[T], Option<usize>) {
    let end = from.saturating_add(size).min(all.len());
    (&all[from.min(end)..end], (end < all.len()).then_some(end))
}
