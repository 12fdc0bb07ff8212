//! Tables of small sites, each with the results that a scan of it must give.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::scans::scan;
use crate::support::{Reply, Server};

/// A site's routes, and the results wanted of it, as in `llms_txt=pass mcp=fail`.
pub type Case = (Vec<(&'static str, Reply)>, &'static str);

/// A check's result, by its id.
pub type Results = BTreeMap<String, String>;

/// A site with a plain home page, unless the routes give another.
pub fn site(routes: &[(&str, Reply)]) -> Server {
    let site = Server::start();
    site.route("GET /", Reply::html(200, "<h1>Acme</h1><p>Acme sends email for programs.</p>"));
    for (route, reply) in routes {
        site.route(route, reply.clone());
    }
    site
}

pub fn json(body: Value) -> Reply {
    Reply::json(200, body)
}

pub fn text(body: &str) -> Reply {
    Reply::text(200, body)
}

pub fn html(markup: &str) -> Reply {
    Reply::html(200, markup)
}

/// Scans for `manifest` and `discoverability`.
#[track_caller]
pub fn results(url: &str) -> Results {
    let found = scan(url, &["--scorecard", "manifest", "--scorecard", "discoverability"]);
    let scorecards = found["scorecards"].as_object().expect("the scorecards").values();
    let checks = scorecards.flat_map(|scorecard| scorecard["checks"].as_array().expect("its checks"));
    checks.map(|check| ["id", "result"].map(|name| check[name].as_str().expect("a text").to_owned()).into()).collect()
}

#[track_caller]
pub fn assert_results(found: &Results, wanted: &str) {
    let ids = wanted.split_whitespace().filter_map(|pair| pair.split('=').next());
    let found: Vec<_> = ids.map(|id| format!("{id}={}", found[id])).collect();
    assert_eq!(found, wanted.split_whitespace().collect::<Vec<_>>());
}

#[track_caller]
pub fn assert_cases(cases: &[Case]) {
    for (routes, wanted) in cases {
        assert_results(&results(&site(routes).url("/")), wanted);
    }
}

/// The ids of the checks with this result.
pub fn having<'a>(found: &'a Results, result: &str) -> Vec<&'a str> {
    found.iter().filter(|(_, one)| *one == result).map(|(id, _)| id.as_str()).collect()
}
