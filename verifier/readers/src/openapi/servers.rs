//! Checks whether one of an operation's servers matches the request's origin and base path.
//!
//! A variable takes its default, a value of its `enum`, or with no `enum` any value. A relative URL resolves against
//! the document's. With no request, only the base path is compared, and it may be left out.

use memchr::memmem;
use url::{Position, Url};

use super::document::{Document, Kind, Node};
use super::pattern::{self, ANY, HOLE, ONE, Piece};
use super::reference::Resolved;

/// The most bytes that one server URL may expand to, over all combinations of its variables' values.
const MAX_SPELLED: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    No,
    /// A server could not be read, or differs only in its scheme, which is common in documents
    /// generated behind a proxy.
    Maybe,
    Yes,
}

/// What a server is compared with.
pub(super) struct Base<'a> {
    pub document: &'a Document<'a>,
    pub sent_to: Option<&'a Url>,
    /// The base path, normalized.
    pub path: &'a [u8],
}

impl Base<'_> {
    /// OpenAPI 3: `lists` holds each level's `servers`, nearest first.
    pub(crate) fn fits_servers<'a>(&self, lists: impl Iterator<Item = Node<'a>>) -> Fit {
        for list in lists {
            let Some(list) = Resolved::new(list).target() else { return Fit::Maybe };
            let mut best = None;
            for server in list.one_or_many() {
                let resolved = Resolved::new(server);
                let url = if server.kind() == Kind::String { Some(server) } else { resolved.get("url") };
                let url = url.filter(|url| url.kind() == Kind::String).and_then(Node::text);
                best = best.max(Some(url.map_or(Fit::Maybe, |url| self.fits(&url, resolved.get("variables")))));
                if best == Some(Fit::Yes) {
                    break;
                }
            }
            if let Some(fit) = best {
                return fit;
            }
        }
        self.fits("/", None)
    }

    /// Swagger 2.0: `lists` holds each level's `schemes`, nearest first.
    pub(crate) fn fits_host<'a>(
        &self,
        host: Option<Node>,
        path: Option<Node>,
        lists: impl Iterator<Item = Node<'a>>,
    ) -> Fit {
        let string =
            |node: Node| node.text().filter(|_| node.kind() == Kind::String).map(|text| text.trim().to_owned());
        let (Some(host), Some(path)) = (host.map_or(Some("".into()), string), path.map_or(Some("".into()), string))
        else {
            return Fit::Maybe;
        };
        let own = self.document.url;
        let (stated, host) = host.split_once("://").unwrap_or((own.scheme(), &host));
        let host = if host.is_empty() { &own[Position::BeforeHost..Position::AfterPort] } else { host };
        let slash = if path.starts_with('{') { "" } else { "/" };
        let fits = |scheme: &str| self.fits(&format!("{scheme}://{host}{slash}{path}"), None);
        let mut listed = lists.map(|list| list.one_or_many().filter_map(Node::text).map(|scheme| fits(&scheme)).max());
        listed.find_map(|fit| fit).unwrap_or_else(|| fits(stated))
    }

    fn fits(&self, url: &str, variables: Option<Node>) -> Fit {
        let Some(spellings) = self.spellings(url.trim(), variables) else { return Fit::Maybe };
        let urls = spellings.iter().take_while(|spelling| self.document.spend(1024 + 32 * spelling.len()));
        let best = urls.flat_map(|spelling| self.absolute(spelling)).map(|url| self.fits_absolute(&url)).max();
        best.unwrap_or(Fit::No)
    }

    /// Expands the URL with every combination of its variables' values. `None` if there are too many.
    fn spellings(&self, url: &str, variables: Option<Node>) -> Option<Vec<Vec<u8>>> {
        let variables = variables.map(Resolved::new);
        let mut spellings = vec![Vec::new()];
        for (place, piece) in pattern::pieces(url).enumerate() {
            let values = match piece {
                Piece::Text(text) => vec![text.as_bytes().to_vec()],
                Piece::Template(name) => {
                    let variable = variables.as_ref().and_then(|all| all.get(name));
                    self.values(variable, place == 0 && !url.contains("://"))?
                }
            };
            let size = |all: &[Vec<u8>]| all.iter().map(|one| one.len() + 16).sum::<usize>();
            let total = size(&spellings).checked_mul(values.len())?.checked_add(size(&values) * spellings.len())?;
            if total > MAX_SPELLED || !self.document.spend(total) {
                return None;
            }
            let longer = spellings.iter().flat_map(|head| values.iter().map(move |tail| [&head[..], tail].concat()));
            spellings = longer.collect();
        }
        Some(spellings)
    }

    /// The values that a variable may take. `leads` means that it starts the URL, in place of the scheme and host.
    fn values(&self, variable: Option<Node>, leads: bool) -> Option<Vec<Vec<u8>>> {
        let variable = variable.map(Resolved::new);
        let member = |key| variable.as_ref().and_then(|variable| variable.get(key));
        let default = member("default").and_then(Node::text);
        let mut values = Vec::new();
        let mut size = 0;
        for value in member("enum").into_iter().flat_map(Node::one_or_many).filter_map(Node::text) {
            size = Some(size + value.len() + 64).filter(|&size| size <= MAX_SPELLED)?;
            values.push(value.as_bytes().to_vec());
        }
        if values.is_empty() {
            let spans = leads || default.as_ref().is_none_or(|default| default.is_empty() || default.contains('/'));
            values.push(vec![if spans { ANY } else { ONE }]);
        } else if self.path.contains(&HOLE) {
            values.push(vec![HOLE]);
        }
        values.extend(default.map(|default| default.as_bytes().to_vec()));
        Some(values)
    }

    /// The absolute URLs that an expanded server URL may mean.
    fn absolute(&self, url: &[u8]) -> Vec<Vec<u8>> {
        let own = self.document.url;
        let after = |head: &str| [head.as_bytes(), url].concat();
        let joined = |relative: &str| own.join(relative).ok();
        let mut urls = Vec::new();
        if let Ok(text) = str::from_utf8(url) {
            // An empty URL would resolve to the document itself, but authors mean the root by it.
            let resolved = joined(if text.is_empty() { "/" } else { text }).filter(Url::has_host);
            let spell = |url: Url| format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPath]);
            urls.extend(resolved.map(|url| spell(url).into_bytes()));
        }
        let first = url.split(|&byte| byte == b'/').next().unwrap_or_default();
        match url {
            _ if memmem::find(url, b"://").is_some() => urls.push(url.to_vec()),
            [ANY, ..] => urls.push([&[ONE, b':', b'/', b'/'], url].concat()),
            [b'/', b'/', ..] => urls.push(after(&format!("{}:", own.scheme()))),
            [b'/', ..] => urls.push(after(&own[..Position::BeforePath])),
            [] | [b'.', ..] => {}
            // A host whose scheme was left out.
            _ if first.iter().any(|byte| matches!(byte, b'.' | b':')) => {
                urls.push([&[ONE, b':', b'/', b'/'], url].concat());
            }
            _ => {
                urls.extend(joined(".").map(|folder| after(folder.as_str())));
                // A `spec` document is seldom served from the host that it describes.
                urls.extend(self.sent_to.is_none().then(|| after("http://host/")));
            }
        }
        urls
    }

    fn fits_absolute(&self, url: &[u8]) -> Fit {
        let Some(colon) = memmem::find(url, b"://") else { return Fit::No };
        let (scheme, rest) = url.split_at(colon);
        let rest = rest.get(3..).unwrap_or_default();
        let (host, path) = rest.split_at(memchr::memchr(b'/', rest).unwrap_or(rest.len()));
        let path = pattern::normal(path);
        let matches = |pattern: &[u8], text: &[u8]| pattern::matches(pattern, text, self.document);
        let Some(sent_to) = self.sent_to else {
            let open: &[u8] = if host.ends_with(&[ANY]) { &[ANY] } else { &[] };
            return if matches(&[open, &path].concat(), self.path) { Fit::Yes } else { Fit::No };
        };
        let server = [host.to_ascii_lowercase(), path].concat();
        let hosts = [
            sent_to[Position::BeforeHost..Position::AfterPort].to_owned(),
            format!("{}:{}", sent_to.host_str().unwrap_or_default(), sent_to.port_or_known_default().unwrap_or(0)),
        ];
        if !hosts.iter().any(|host| matches(&server, &[host.as_bytes(), self.path].concat())) {
            Fit::No
        } else if matches(&scheme.to_ascii_lowercase(), sent_to.scheme().as_bytes()) {
            Fit::Yes
        } else {
            Fit::Maybe
        }
    }
}
