//! What strangers may have scanned, how often, and for how long it is kept.

use serde_json::json;

use super::{Operator, limit};
use crate::support::stall::{Stall, eventually};
use crate::support::{Fetched, Reply, Server, Workspace, http_listing, scanned};

#[track_caller]
fn assert_limited(got: &Fetched, says: &str, seconds: std::ops::RangeInclusive<u64>) {
    assert!(got.status == 429 && got.text().contains(says), "{} {}", got.status, got.text());
    assert!(seconds.contains(&got.header("retry-after").parse().unwrap()), "{}", got.header("retry-after"));
}

fn register(workspace: &Workspace) -> rusqlite::Connection {
    rusqlite::Connection::open(workspace.home().join("records/public-scans/register.sqlite")).unwrap()
}

#[test]
fn a_host_gets_three_scans_a_day_and_then_its_latest_report_even_after_a_restart() {
    let (operator, site, other_port) = (Operator::start(), scanned::poor_site(), scanned::poor_site());
    let ids = ["shop.localhost", "www.shop.localhost", "SHOP.localhost."].map(|host| operator.scanned(&site.url(host)));
    let (operator, sent) = (operator.restart(|_| ()), site.requests().len());
    let fourth = operator.ask(2, json!({"url": site.url("shop.localhost")}));
    assert_eq!(
        (fourth.status, &fourth.json()["id"], &fourth.json()["status"]),
        (200, &json!(ids[2]), &json!("completed"))
    );
    let by_form = operator.post_form("/scan", &[("url", &site.url("shop.localhost"))]);
    assert!(operator.browse(&format!("/{}", by_form.header("location"))).text().contains("No new scan was started"));
    assert_limited(&operator.ask(2, json!({"url": other_port.url("shop.localhost")})), "that host", 80_000..=86_400);
    assert_eq!((site.requests().len(), other_port.requests().len()), (sent, 0));
}

#[test]
fn a_client_the_server_and_the_queue_each_have_a_limit() {
    let operator = Operator::with(|workspace| limit(workspace, "client_per_hour = 2\nall_per_hour = 4\nqueue = 1"));
    let (site, stall) = (scanned::poor_site(), Stall::default());
    site.route("GET /robots.txt", stall.before(404, "{}"));
    let ask = |client, name: &str| operator.ask(client, json!({"url": site.url(&format!("{name}.localhost"))}));
    let id = |got: Fetched| got.json()["id"].as_str().unwrap_or_else(|| panic!("{}", got.json())).to_owned();
    for name in ["a", "b"] {
        let running = id(ask(1, name));
        eventually(|| operator.status(&running)["status"] == "running");
    }
    assert_limited(&ask(1, "c"), "you have reached your hourly limit", 3000..=3600);
    let queued = id(ask(2, "c"));
    // Asking for a scan that is already under way starts none, so no limit applies.
    assert_eq!(id(ask(1, "c")), queued);
    assert_limited(&ask(3, "d"), "waiting", 60..=60);
    assert_limited(&operator.post_form("/scan", &[("url", &site.url("d.localhost"))]), "d.localhost", 60..=60);
    stall.end();
    operator.ended(&queued);
    assert_eq!(ask(3, "d").status, 202);
    assert_limited(&ask(4, "e"), "this server", 3000..=3600);
    assert!(site.requests().iter().all(|sent| sent.host != "e.localhost"));
}

#[test]
fn a_paused_vendor_and_an_excluded_domain_are_left_alone() {
    let (operator, site) = (Operator::start(), scanned::poor_site());
    let earlier = operator.scanned(&site.url("docs.shy.localhost"));
    limit(&operator.workspace, "exclude = ['Shy.localhost']");
    operator.workspace.run(&["pause", "acme", "--reason", "Asked"]).succeeds();
    let sent = site.requests().len();
    for host in ["docs.shy.localhost", "shy.localhost", "127.0.0.1"] {
        assert_eq!(operator.ask(1, json!({"url": site.url(host)})).status, 403, "{host}");
    }
    assert_eq!(site.requests().len(), sent);
    for path in [format!("/scan/{earlier}"), format!("/scan/{earlier}/checkpoint"), "/report/docs.shy.localhost".into()]
    {
        assert_eq!(operator.browse(&path).status, 404, "{path}");
    }
    operator.scanned(&site.url("notshy.localhost"));
}

#[test]
fn a_redirect_gets_a_scan_past_no_pause_exclusion_or_limit_and_calls_no_job() {
    let (operator, target) = (
        Operator::with(|workspace| limit(workspace, "exclude = ['shy.localhost']\nhost_per_day = 1")),
        scanned::poor_site(),
    );
    let workspace = &operator.workspace;
    workspace.admit("paused", &http_listing("paused", "POST", &target.url("paused.localhost/v1/send")));
    workspace.run(&["pause", "paused", "--reason", "Asked"]).succeeds();
    workspace.admit("weather", &http_listing("weather", "GET", &target.url("weather.localhost/v1/{city}/now")));
    let requests_through = |name: &str, place: &str| {
        let (redirector, before) = (Server::start(), target.requests().len());
        redirector.route("GET /*", Reply::redirect(302, &target.url(place)));
        operator.scanned(&redirector.url(&format!("{name}.localhost")));
        target.requests().len() - before
    };
    assert_eq!(requests_through("a", "api.paused.localhost/"), 0);
    assert_eq!(requests_through("b", "shy.localhost./"), 0);
    assert_eq!(requests_through("c", "weather.localhost/v1/oslo/%6Eow/?units=si"), 0);
    assert!(requests_through("d", "moved.localhost/") > 20);
    assert_eq!(requests_through("e", "moved.localhost/"), 10);
    assert_eq!(operator.ask(2, json!({"url": target.url("moved.localhost")})).status, 429);
}

#[test]
fn a_scan_is_dropped_with_its_files_when_it_is_old_or_the_disk_is_full() {
    let (operator, site) = (Operator::start(), scanned::poor_site());
    let ids = ["a", "b", "c", "d"].map(|name| operator.scanned(&site.url(&format!("{name}.localhost"))));
    let kept = |operator: &Operator| {
        ids.each_ref().map(|id| {
            let has_files = operator.workspace.home().join("records/public-scans/releases").join(id).exists();
            assert_eq!(operator.browse(&format!("/scan/{id}")).status, if has_files { 200 } else { 404 });
            has_files
        })
    };
    let operator = operator.restart(|workspace| {
        let age = |id, hours: i64| {
            register(workspace)
                .execute("UPDATE scans SET asked_at = asked_at - ? WHERE id = ?", (hours * 3_600_000, id))
        };
        assert_eq!((age(&ids[0], 30 * 24), age(&ids[1], 30 * 24 - 1)), (Ok(1), Ok(1)));
    });
    assert_eq!(kept(&operator), [false, true, true, true]);
    let operator = operator.restart(|workspace| {
        register(workspace).execute("UPDATE scans SET bytes = bytes + 300000", []).unwrap();
        limit(workspace, "disk_mb = 1");
    });
    assert_eq!(kept(&operator), [false, false, true, true]);
}

#[test]
fn a_public_scan_keeps_the_workspaces_pace() {
    const RATE: u32 = 20;
    let (operator, site) =
        (Operator::with(|workspace| workspace.set("requests_per_second", RATE)), scanned::poor_site());
    let started = std::time::Instant::now();
    operator.scanned(&site.url("/"));
    let gaps = u32::try_from(site.requests().len()).unwrap() - 1;
    assert!(gaps > 20 && started.elapsed() >= std::time::Duration::from_secs(1) * gaps / RATE);
}
