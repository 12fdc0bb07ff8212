//! A small catalog: a vendor that wants a key, one with its own authorization server, and two that share one.
//! Every request is answered, so any unanswered request in the log is the prober's fault.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use serde_json::json;

use crate::support::{Reply, Request, Server, http_listing};

pub const SLUGS: [&str; 4] = ["keyed", "lone", "shared-1", "shared-2"];

pub struct Vendors {
    /// In the order of [`SLUGS`].
    apis: [Server; 4],
    lone: Server,
    shared: Server,
    /// Requests to any server.
    pub asked: Counter,
    /// Registrations and authorization requests.
    pub asked_for_clients: Counter,
}

#[derive(Clone, Default)]
pub struct Counter(Arc<AtomicUsize>);

impl Counter {
    pub fn get(&self) -> usize {
        self.0.load(SeqCst)
    }

    fn add(&self) -> usize {
        self.0.fetch_add(1, SeqCst)
    }
}

impl Vendors {
    pub fn start() -> Self {
        let vendors = Self {
            apis: SLUGS.map(|_| Server::start()),
            lone: Server::start(),
            shared: Server::start(),
            asked: Counter::default(),
            asked_for_clients: Counter::default(),
        };
        let Self { apis, lone, shared, .. } = &vendors;
        for (api, issuer) in apis.iter().zip([None, Some(lone), Some(shared), Some(shared)]) {
            vendors.serve_api(api, issuer);
        }
        vendors.serve_issuer(lone);
        vendors.serve_issuer(shared);
        vendors
    }

    pub fn listings(&self) -> impl Iterator<Item = (&str, String)> {
        SLUGS.into_iter().zip(&self.apis).map(|(slug, api)| (slug, http_listing(slug, "POST", &api.url("/v1/send"))))
    }

    /// Gives `keyed` a document so large that the prober holds it in a temporary file.
    pub fn add_large_document(&self) {
        let api = &self.apis[0];
        let text = format!("POST {}\n{}", api.url("/v1/send"), "More words.\n".repeat(40_000));
        self.answer(api, "GET /llms.txt", Reply::text(200, &text));
    }

    /// A registration may be repeated only if its command was stopped before it asked that server anything more.
    /// Commands are identified by user agent. `stopped` has a substring of the user agent of each command that did not
    /// succeed.
    pub fn assert_registered_once(&self, stopped: &[String]) {
        for (server, is_shared) in [(&self.lone, false), (&self.shared, true)] {
            let requests = server.requests();
            let agent = |request: &Request| request.header("user-agent").unwrap().to_owned();
            // On the shared server, ignore requests for metadata: the other listing may send them at any time.
            let goes_on = |later: &&Request| !(is_shared && later.path.starts_with("/.well-known/"));
            let is_cut_short = |at: usize| {
                let sender = agent(&requests[at]);
                stopped.iter().any(|name| sender.contains(name))
                    && !requests[at + 1..].iter().filter(goes_on).any(|later| agent(later) == sender)
            };
            let whole = (0..requests.len()).filter(|at| requests[*at].path == "/register" && !is_cut_short(*at));
            let used: BTreeSet<_> = requests.iter().filter_map(|request| request.parameter("client_id")).collect();
            let seen: Vec<_> = requests.iter().map(|request| (agent(request), &request.path)).collect();
            assert!(whole.count() <= 1 && used.len() == 1, "the clients {used:?} were used, in {seen:#?}");
        }
    }

    fn serve_api(&self, api: &Server, issuer: Option<&Server>) {
        self.answer(api, "* /*", Reply::text(404, "Not found"));
        self.answer(api, "POST /v1/send", Reply::json(401, json!({"error": "no key"})));
        self.answer(api, "GET /llms.txt", Reply::text(200, &format!("POST {}", api.url("/v1/send"))));
        if let Some(issuer) = issuer {
            let resource = json!({"resource": api.url(""), "authorization_servers": [issuer.url("")]});
            self.answer(api, "GET /.well-known/oauth-protected-resource", Reply::json(200, resource));
        }
    }

    fn serve_issuer(&self, server: &Server) {
        let metadata = json!({
            "issuer": server.url(""), "authorization_endpoint": server.url("/authorize"),
            "registration_endpoint": server.url("/register"), "revocation_endpoint": server.url("/revoke"),
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "code_challenge_methods_supported": ["S256"],
        });
        self.answer(server, "* /*", Reply::text(404, "Not found"));
        self.answer(server, "GET /.well-known/oauth-authorization-server", Reply::json(200, metadata));
        for route in ["POST /register", "GET /authorize"] {
            let (asked, for_clients) = (self.asked.clone(), self.asked_for_clients.clone());
            server.route_with(route, move |request| {
                asked.add();
                let client = format!("client-{}", for_clients.add());
                match request.method.as_str() {
                    "POST" => Reply::json(201, json!({"client_id": client})),
                    _ => Reply::html(200, "Allow?"),
                }
            });
        }
    }

    fn answer(&self, server: &Server, route: &str, reply: Reply) {
        let asked = self.asked.clone();
        server.route_with(route, move |_| {
            asked.add();
            reply.clone()
        });
    }
}
