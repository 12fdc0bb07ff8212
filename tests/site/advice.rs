use serde_json::{Value, json};

use crate::site::page::Page;
use crate::site::{document, listing, market, page_for, read, vendor, without_interfaces};
use crate::support::{Reply, Workspace};

/// The nearest better letter and its mends, such as `B+ drop_card`.
fn nearest(workspace: &Workspace, slug: &str) -> String {
    let advice = workspace.run(&["explain", slug, "--json"]).succeeds().json()["improvements"][0].clone();
    let mends = advice["changes"].as_array().into_iter().flatten().map(|change| &change["mend"]);
    [&advice["letter"]].into_iter().chain(mends).filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
}

#[test]
fn explain_and_the_card_give_the_same_advice_and_check_the_nearest() {
    let vendor = vendor();
    let workspace = market(&vendor);
    let release = workspace.publish("site");
    let cases = [
        ("hidden", "A+ document"),
        ("keyed", "A add_oauth add_renewal add_revocation"),
        ("carded", "B+ drop_card"),
        ("terse", "B+ type_failures"),
        ("gated", "B+ drop_sales"),
        ("none", "B+ add_interface"),
    ];
    for (slug, wanted) in cases {
        assert_eq!(nearest(&workspace, slug), wanted);
        let text = workspace.run(&["explain", slug]).succeeds().stdout;
        let page = Page::html(slug, &read(&release, &format!("cards/{slug}.html"))).text;
        let checked = workspace.run_outside(&["check", &format!("submitted/{slug}.toml"), "--loopback"]).stdout;
        assert_eq!(checked.matches("To reach").count(), 1, "{checked}");
        let explained = workspace.run(&["explain", slug, "--json"]).json();
        for (position, advice) in explained["improvements"].as_array().unwrap().iter().enumerate() {
            for how in advice["changes"].as_array().unwrap().iter().map(|change| change["how"].as_str().unwrap()) {
                assert!(text.contains(how) && page.contains(&how.replace('`', "")), "{slug}: {how}");
                assert!(position > 0 || checked.contains(how), "{checked}");
            }
        }
    }
    workspace.run(&["explain", "hidden"]).says(&format!("`POST {}`", vendor.url("/v1/hidden")));
    workspace.run(&["explain", "open"]).succeeds().says("no better letter");
    assert_eq!(nearest(&workspace, "open"), "");
}

#[test]
fn explain_says_why_there_is_no_card() {
    let workspace = market(&vendor());
    for (slug, state) in [("down", "pending"), ("gone", "delisted")] {
        workspace.run(&["explain", slug]).exits(1).says(state);
        let explained = workspace.run(&["explain", slug, "--json"]).exits(1).json();
        assert_eq!((&explained["letter"], &explained["improvements"]), (&json!(null), &json!([])));
        assert!(explained["no_card"].as_str().unwrap().contains(state));
    }
    workspace.run(&["explain", "nobody"]).exits(2).says("nobody");
}

#[test]
fn the_advised_change_earns_the_promised_letter() {
    let vendor = vendor();
    let workspace = market(&vendor);
    let closed = listing("closed", &vendor, "/v1/send") + &page_for("sales", &vendor);
    workspace.admit("closed", &(without_interfaces(&closed) + &page_for("sales", &vendor)));
    workspace.probe();
    let slugs = ["hidden", "terse", "gated", "none", "closed"];
    let promised = slugs.map(|slug| nearest(&workspace, slug));
    assert_eq!(promised, ["A+ document", "B+ type_failures", "B+ drop_sales", "B+ add_interface", "D add_interface"]);

    document(&vendor, &["/v1/hidden", "/v1/terse"]);
    vendor.route("POST /v1/terse", Reply::json(401, json!({"error": {"code": "invalid_request"}})));
    workspace.admit("gated", &listing("gated", &vendor, "/v1/send"));
    workspace.admit("none", &listing("none", &vendor, "/v1/send"));
    workspace.admit("closed", &closed);
    workspace.probe();
    let release = workspace.publish("site");
    for (slug, promise) in slugs.iter().zip(promised) {
        assert_eq!(release.twin(slug)["letter"], promise.split(' ').next().unwrap(), "{slug}");
    }

    assert_eq!(nearest(&workspace, "terse"), "A add_oauth add_renewal add_revocation");
    let resource = json!({"resource": vendor.url(""), "authorization_servers": [vendor.url("")]});
    let server = json!({
        "issuer": vendor.url(""),
        "authorization_endpoint": vendor.url("/pages/consent"),
        "registration_endpoint": vendor.url("/register"),
        "revocation_endpoint": vendor.url("/revoke"),
        "grant_types_supported": ["authorization_code", "refresh_token"],
    });
    vendor.route("GET /.well-known/oauth-protected-resource", Reply::json(200, resource));
    vendor.route("GET /.well-known/oauth-authorization-server", Reply::json(200, server));
    vendor.route("POST /register", Reply::json(201, json!({"client_id": "one"})));
    workspace.probe();
    assert_eq!(workspace.publish("site").twin("terse")["letter"], "A");
}
