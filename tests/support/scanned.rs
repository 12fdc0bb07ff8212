//! A workspace whose listings have been scanned, for tests that show, copy or serve scorecards.

use serde_json::json;

use super::{Reply, Server, Workspace, http_listing};

/// A listing that gets a card, and whose site is scanned for these scorecards.
pub fn listing(slug: &str, site: &Server, scorecards: &[&str]) -> String {
    format!("scorecards = {scorecards:?}\n{}", http_listing(slug, "POST", &site.url("/v1/send")))
}

/// A site whose manifest score is 8.
pub fn poor_site() -> Server {
    let site = Server::start();
    site.route("GET /", Reply::html(200, "<h1>Acme</h1><p>Acme sends email for programs.</p>"));
    site.route("GET /llms.txt", Reply::text(200, "# Acme\n> Email for programs."));
    site.route("POST /v1/send", Reply::json(401, json!({"error": "no key"})));
    site
}

/// A site whose manifest score is 67, and which calls itself `name` wherever it can.
pub fn good_site(name: &str) -> Server {
    let (site, schema) = (poor_site(), json!({"type": "object"}));
    let skills = json!([{"name": name, "description": name, "inputSchema": schema, "outputSchema": schema}]);
    let manifest = json!({
        "name": name, "capabilities": skills, "pricing": {"currency": "USD", "per_call": 0.01},
        "contact": "api@acme.example", "auth": {"type": "none"}, "rate_limits": {"per_minute": 60},
    });
    site.route("GET /.well-known/ai-agent.json", Reply::json(200, manifest));
    let card = json!({"name": name, "url": site.url("/a2a"), "skills": skills});
    site.route("GET /.well-known/agent-card.json", Reply::json(200, card));
    site
}

/// A workspace with five listings. Their manifest scores: `good` and `twin` 67 (`twin` is pinned), `poor` 8, `cardless`
/// 67 (its job is down, so it has no card), and `plain` not scanned.
pub fn market() -> Workspace {
    let (workspace, [good, twin, cardless], poor) = (Workspace::new(), ["Acme"; 3].map(good_site), poor_site());
    cardless.route("POST /v1/down", Reply::empty(503));
    for (slug, listing) in [
        ("good", listing("good", &good, &["manifest", "discoverability", "site"])),
        ("twin", listing("twin", &twin, &["manifest"])),
        ("poor", listing("poor", &poor, &["manifest"])),
        ("cardless", listing("cardless", &cardless, &["manifest"]).replace("/v1/send", "/v1/down")),
        ("plain", http_listing("plain", "POST", &poor.url("/v1/send"))),
    ] {
        workspace.write(&format!("submitted/{slug}.toml"), listing);
    }
    workspace.run(&["admit", "submitted"]).succeeds();
    workspace.probe();
    workspace.run(&["pin", "twin"]).succeeds();
    workspace
}
