//! Runs `signup` as a site's owner would.

use serde_json::Value;

use super::Workspace;

const ITEMS: [(&str, u64); 7] = [
    ("form", 20),
    ("no_captcha", 15),
    ("completes", 20),
    ("terms_in_flow", 10),
    ("terms_allow_agents", 5),
    ("key_minting", 20),
    ("docs", 10),
];

#[track_caller]
pub fn scan(workspace: &Workspace, url: &str) -> Value {
    workspace.run(&["scan", url, "--loopback", "--json", "--scorecard", "signup"]).succeeds().json()
}

/// The token that a scan tells the owner to publish, when the site has no proof of ownership yet.
#[track_caller]
pub fn token(workspace: &Workspace, url: &str) -> String {
    let printed = scan(workspace, url).to_string();
    printed.split('`').find(|code| code.starts_with("sealgrade-signup=")).expect("a token").to_owned()
}

/// Each item's points, with `?` for one that is unmeasured.
#[track_caller]
pub fn points(twin: &Value) -> String {
    let checks = twin["scorecards"]["signup"]["checks"].as_array().expect("the scorecard's checks");
    let points = ITEMS.map(|(id, weight)| {
        let check = checks.iter().find(|check| check["id"] == id).expect("each item");
        let credit = |name: &str| check["credit"][name].as_u64().expect("a credit");
        if check["result"] == "unmeasured" {
            "?".into()
        } else {
            (weight * credit("earned") / credit("of")).to_string()
        }
    });
    points.join(" ")
}
