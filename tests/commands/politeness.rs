//! What a vendor sees of the prober: its request rate and its name. No URL from a vendor bypasses the address guard.

use std::time::{Duration, Instant};

use sealgrade_log::Time;
use serde_json::json;

use crate::commands::{KEYED, keyed_vendor, listing};
use crate::support::{Reply, Run, Server, Workspace, http_listing, mcp_listing};

const RESOURCE: &str = "GET /.well-known/oauth-protected-resource";
const SERVER: &str = "GET /.well-known/oauth-authorization-server";

#[test]
fn listings_on_one_host_or_one_address_share_its_pace() {
    const RATE: u32 = 20;
    for hosts in [["a.localhost"; 3], ["a.localhost", "b.localhost", "127.0.0.1"]] {
        let workspace = Workspace::new();
        workspace.set("requests_per_second", RATE);
        // Each vendor has its own port, which must not give it a separate rate limit.
        let vendors = hosts.map(|_| keyed_vendor());
        for (number, (host, vendor)) in hosts.iter().zip(&vendors).enumerate() {
            let slug = format!("acme-{number}");
            workspace.admit(&slug, &http_listing(&slug, "POST", &vendor.url(&format!("{host}/v1/send"))));
        }
        let start = Instant::now();
        workspace.probe();

        assert!(vendors.iter().all(|vendor| vendor.requests().len() > 10), "{hosts:?}");
        let mut arrivals: Vec<_> = vendors.iter().flat_map(Server::requests).map(|request| request.arrived).collect();
        arrivals.sort();
        // A busy machine can delay a request until just before the next, so each gap is measured from the start.
        for (earlier, arrived) in (0..).zip(arrivals) {
            let (gap, least) = (arrived - start, Duration::from_secs(1) * earlier / RATE);
            assert!(gap >= least, "{hosts:?}: request {earlier} came after {gap:?}, before {least:?}");
        }
    }
}

#[test]
fn retry_after_puts_off_the_next_probe_by_up_to_a_day() {
    let cases = [
        (429, None, 300),
        (429, Some("10"), 300),
        (429, Some("7200"), 7200),
        (503, Some("7200"), 7200),
        (403, Some("7200"), 7200),
        (429, Some("31536000"), 86_400),
        (503, Some("Fri, 31 Dec 9999 23:59:59 GMT"), 86_400),
    ];
    for (status, retry_after, wait) in cases {
        let (vendor, workspace) = (keyed_vendor(), Workspace::new());
        let refusal = retry_after.into_iter().fold(Reply::empty(status), |reply, at| reply.header("Retry-After", at));
        vendor.route("POST /v1/send", refusal);
        workspace.admit("acme", &listing("acme", &vendor));
        workspace.probe();

        let run = workspace.run(&["probe"]).succeeds().says("Nothing is due before");
        let due: Time = run.stdout.split(' ').find_map(|word| word.trim_end_matches('.').parse().ok()).unwrap();
        let probes = workspace.publish("release").records_of("probe");
        let started: Time = probes[0]["body"]["started_at"].as_str().unwrap().parse().unwrap();
        // The wait may be counted from the probe's end rather than its start, so allow some slack.
        let waits = due.seconds_since(started);
        assert!((wait..wait + 120).contains(&waits), "{status}, {retry_after:?}: due in {waits} s");
        assert_eq!(vendor.requests_to("POST /v1/send").len(), 1, "{status}, {retry_after:?}");
    }
}

#[test]
fn every_request_names_the_prober_and_its_operator() {
    let (site, contact) = (("base_url", "https://grades.example/site"), ("contact", "https://grades.example/us"));
    let cases: [(&[(&str, &str)], &str); 3] = [
        (&[], "; for the log tests.example/log"),
        (&[site], "; +https://grades.example/site/prober.html"),
        (&[site, contact], "; +https://grades.example/us; +https://grades.example/site/prober.html"),
    ];
    for (settings, ending) in cases {
        let (vendor, workspace) = (oauth_vendor(), Workspace::new());
        settings.iter().for_each(|(name, value)| workspace.set(name, *value));
        workspace.admit("acme", &listing("acme", &vendor));
        workspace.probe();

        let wanted = format!("sealgrade/{} (agent-readiness probe{ending})", env!("CARGO_PKG_VERSION"));
        assert_eq!(vendor.requests_to("GET /authorize").len(), 1);
        for request in vendor.requests() {
            assert_eq!(request.header("user-agent"), Some(wanted.as_str()), "{}", request.path);
        }
        let probes = workspace.publish_offline("release").records_of("probe");
        assert_eq!(probes[0]["body"]["inputs"]["user_agent"], *wanted);
    }
}

#[test]
fn proxy_variables_are_ignored() {
    let (vendor, proxy, workspace) = (keyed_vendor(), Server::start(), Workspace::new());
    let secure = Server::start();
    workspace.admit("acme", &listing("acme", &vendor));
    // That server does not speak TLS, but a client that used the proxy would still ask the proxy for a tunnel.
    workspace.set("ca_file", concat!(env!("CARGO_MANIFEST_DIR"), "/src/net/transport/tests/certificates/issuer.pem"));
    workspace.admit("secure", &listing("secure", &secure).replace("http://", "https://"));
    let mut probe = workspace.sealgrade(&["probe"]);
    probe.env_remove("no_proxy").env_remove("NO_PROXY");
    for name in ["http_proxy", "https_proxy", "all_proxy"] {
        probe.env(name, proxy.url("")).env(name.to_uppercase(), proxy.url(""));
    }
    Run::of(&mut probe).succeeds();
    assert!(proxy.requests().is_empty(), "{:?}", proxy.requests());
    assert_eq!(workspace.publish_verified().card("acme"), KEYED);
}

/// Each URL is the test's own server, written as an IPv4-mapped address, which the guard refuses before any look-up. If the
/// guard were missing, the request would reach that server and no other.
#[test]
fn every_url_that_a_vendor_supplies_passes_the_guard() {
    type Supply = fn(&Server, &str) -> Reply;
    let cases: [(&str, &str, Supply); 10] = [
        ("job/http", "POST /v1/send", |_, url| Reply::redirect(307, url)),
        ("document/0", "GET /llms.txt", |_, url| Reply::redirect(302, url)),
        ("link/0", "GET /docs/linked.md", |_, url| Reply::redirect(302, url)),
        ("resource/", "POST /v1/send", |_, url| {
            Reply::empty(401).header("WWW-Authenticate", &format!("Bearer resource_metadata=\"{url}\""))
        }),
        ("server/", RESOURCE, |_, url| Reply::json(200, json!({"authorization_servers": [url]}))),
        ("register/http", SERVER, |vendor, url| metadata(vendor, Some(("registration_endpoint", url)))),
        ("push/http", SERVER, |vendor, url| metadata(vendor, Some(("pushed_authorization_request_endpoint", url)))),
        ("authorize/http", SERVER, |vendor, url| metadata(vendor, Some(("authorization_endpoint", url)))),
        ("discover/mcp", "POST /mcp", |_, url| Reply::redirect(308, url)),
        ("initialize-stream/mcp", "GET /mcp", |_, url| {
            Reply::bytes(200, "text/event-stream", format!("event: endpoint\ndata: {url}\n\n"))
        }),
    ];
    let workspace = Workspace::new();
    let slug = |place: &str| place.trim_end_matches('/').replace('/', "-");
    let vendors = cases.map(|(place, route, supply)| {
        let (vendor, slug) = (oauth_vendor(), slug(place));
        vendor.route(route, supply(&vendor, &vendor.url("[::ffff:127.0.0.1]/refused")));
        let is_mcp = place.ends_with("/mcp");
        workspace.admit(
            &slug,
            &if is_mcp { mcp_listing(&slug, &vendor.url("/mcp"), "send") } else { listing(&slug, &vendor) },
        );
        vendor
    });
    workspace.probe();

    let release = workspace.publish_verified();
    for ((place, ..), vendor) in cases.iter().zip(&vendors) {
        let exchanges = release.exchanges(&slug(place));
        let mut refused = exchanges.iter().filter(|exchange| exchange["result"]["none"]["cause"] == "guard");
        // A job is never sent off the vendor's hosts, so its URL does not get as far as the guard.
        let is_job = *place == "job/http" || place.ends_with("/mcp");
        let was_refused = refused.any(|one| one["place"].as_str().unwrap().starts_with(place));
        assert_eq!(was_refused, !is_job, "{place}: {exchanges:#?}");
        assert_saw_nothing_refused(vendor);
    }
}

#[test]
fn a_link_with_a_user_name_is_not_even_asked_for() {
    let (vendor, workspace) = (oauth_vendor(), Workspace::new());
    let links = format!("- [API]({})\n- [API](/docs/linked.md)\n", vendor.url("user@127.0.0.1/docs/refused.md"));
    vendor.route("GET /llms.txt", Reply::text(200, &links));
    workspace.admit("acme", &listing("acme", &vendor));
    workspace.probe();
    assert_eq!(vendor.requests_to("GET /docs/linked.md").len(), 1);
    assert_saw_nothing_refused(&vendor);
}

/// A job behind OAuth, with pushed requests. Nothing describes it, so the probe follows the link in `llms.txt`.
fn oauth_vendor() -> Server {
    let vendor = Server::start();
    vendor
        .route("POST /v1/send", Reply::empty(401).header("WWW-Authenticate", "Bearer"))
        .route("GET /llms.txt", Reply::text(200, "- [API](/docs/linked.md)\n"))
        .route(RESOURCE, Reply::json(200, json!({"authorization_servers": [vendor.url("")]})))
        .route(SERVER, metadata(&vendor, None))
        .route("POST /register", Reply::json(201, json!({"client_id": "client"})))
        .route("POST /push", Reply::json(201, json!({"request_uri": "urn:example:pushed"})))
        .route("GET /authorize", Reply::html(200, "Allow?"));
    vendor
}

fn metadata(vendor: &Server, replaced: Option<(&str, &str)>) -> Reply {
    let mut metadata = json!({
        "issuer": vendor.url(""),
        "authorization_endpoint": vendor.url("/authorize"),
        "registration_endpoint": vendor.url("/register"),
        "pushed_authorization_request_endpoint": vendor.url("/push"),
        "require_pushed_authorization_requests": true,
    });
    replaced.into_iter().for_each(|(name, url)| metadata[name] = url.into());
    Reply::json(200, metadata)
}

#[track_caller]
fn assert_saw_nothing_refused(vendor: &Server) {
    for request in vendor.requests() {
        assert!(!request.path.contains("refused") && request.header("authorization").is_none(), "{request:?}");
    }
}
