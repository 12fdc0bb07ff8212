//! Carries out every way that the advice offers to hundreds of vendors, and demands the promised letter.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, RwLock};
use std::time::Duration;

use rayon::prelude::*;
use sealgrade::report::advice::Mend;
use sealgrade_model::listing::Kind;
use serde_json::{Value, json};

use crate::support::{Reply, Run, Server, Workspace};
use crate::vendor_loop::scripted::Vendor;

/// How many vendors are probed at a time. Their connections must fit a usual limit on open files.
const AT_ONCE: usize = 32;

/// What an interface answers, and what documents it has.
const INTERFACES: &[&str] = &[
    "none",
    "http 401",
    "http 401 llms declares",
    "http 401 openapi",
    "http 401 llms signup-api",
    "http 401 names-a-404",
    "http 401 other-site",
    "http 401-text",
    "http 401-text llms",
    "http to-login llms",
    "http 400",
    "http 400 other-site",
    "http 409-text openapi",
    "http served",
    "http web-page",
    "http web-page openapi",
    "http 401 server",
    "http 401-text server consent",
    "http 401 llms server consent renewal",
    "http 401 server auth-md",
    "http-get 401-text",
    "http-get 400",
    "http-get served",
    "http-root 401",
    "http-odata 401-text",
    "http-odata 400",
    "http-odata served",
    "http 401 server consent pushed",
    "mcp",
    "mcp llms declares",
    "mcp 401",
    "mcp 401 signup-api",
    "mcp 401-text llms",
    "mcp tool-401-text",
    "mcp tool-400-text llms",
    "mcp tool-served",
    "mcp tool-fails no-arguments",
    "mcp tool-fails unlisted",
    "mcp unlisted llms",
    "mcp 401 server",
    "mcp 401 server consent",
    "mcp server consent renewal",
    "mcp 401 server auth-md",
    "spec",
    "spec described",
    "spec described declares",
];

const PAGES: &[&str] = &[
    "",
    "signup key_renewal",
    "lost-sales lost-top_up top_up",
    "checkout enable",
    "sales claim top_up checkout",
    "sales review enable claim top_up key_renewal",
];

const TWO_INTERFACES: &[&str] = &[
    "http 401 llms twin top_up for-both",
    "http 401 llms twin sales for-both checkout",
    "http 401 llms twin checkout top_up for-the-twin",
];

/// The shipped policy, but for how soon a second web page shows that there is no interface.
fn shipped() -> String {
    include_str!("../../policies/letter.toml").replace("pages_apart = 3_600", "pages_apart = 1")
}

/// A policy that asks for the two changes which the shipped one never needs: a stated payment, and key operations.
fn strict() -> String {
    let cost = |policy: String, rule: &str, act: &str| {
        let (before, after) = policy.split_once(rule).expect(rule);
        let (rule_text, rest) = after.split_once("outcome = ").unwrap();
        format!(
            "{before}{rule}{rule_text}outcome = \"workaround\"\nacts = [\"{act}\"]\n{}",
            rest.split_once('\n').unwrap().1
        )
    };
    cost(cost(shipped(), "\"pay.no-card\"", "card"), "\"sustain.signup-api\"", "replace_key")
}

/// Many vendors on one server, each under a host of its own, and a workspace that grades them.
struct Market {
    server: Server,
    vendors: Arc<RwLock<HashMap<String, Vendor>>>,
    policy: String,
}

impl Market {
    fn new(policy: String) -> Self {
        let (server, vendors) = (Server::start(), Arc::<RwLock<HashMap<String, Vendor>>>::default());
        let served = vendors.clone();
        server.route_with("* /*", move |request| {
            let slug = request.host.trim_end_matches(".localhost");
            served.read().unwrap().get(slug).map_or(Reply::text(404, "No"), |vendor| vendor.answer(request))
        });
        Self { server, vendors, policy }
    }

    fn vendor(&self, slug: &str, traits: &str) -> (String, Vendor) {
        (slug.into(), Vendor::new(slug, &self.server.url(&format!("{slug}.localhost")), traits))
    }

    /// Probes these vendors, and returns what `explain` says of each.
    fn explain(&self, vendors: Vec<(String, Vendor)>) -> Vec<Value> {
        let (workspace, slugs) = (Workspace::new(), vendors.iter().map(|(slug, _)| slug.clone()).collect::<Vec<_>>());
        workspace.run(&["policy", "pin", &workspace.write("policy.toml", &self.policy)]).succeeds();
        vendors
            .iter()
            .for_each(|(slug, vendor)| drop(workspace.write(&format!("listings/{slug}.toml"), &vendor.listing)));
        self.vendors.write().unwrap().extend(vendors);
        workspace.run(&["admit", "listings"]).succeeds();
        for some in slugs.chunks(AT_ONCE) {
            Run::of(workspace.sealgrade(&["probe"]).args(some)).succeeds();
        }
        let explain = |slug: &String| {
            let once = || workspace.run(&["explain", slug, "--json"]).json();
            Some(once()).filter(|explained| !explained["letter"].is_null())
        };
        let first: Vec<_> = slugs.par_iter().map(explain).collect();
        let second = |(slug, first): (&String, Option<Value>)| {
            first.unwrap_or_else(|| {
                workspace.run(&["probe", slug]).succeeds();
                workspace.run(&["explain", slug, "--json"]).json()
            })
        };
        std::thread::sleep(Duration::from_secs(1));
        slugs.iter().zip(first).map(second).collect()
    }

    /// Follows each way that is offered to each vendor, on a copy of it. Returns the kinds, letters and mends that were used.
    fn keeps_its_promises(&self, all_traits: &[String]) -> BTreeSet<String> {
        let before = all_traits.iter().enumerate().map(|(number, traits)| self.vendor(&format!("v{number}"), traits));
        let (mut after, mut promises, mut used) = (Vec::new(), Vec::new(), BTreeSet::new());
        for (number, (traits, explained)) in all_traits.iter().zip(self.explain(before.collect())).enumerate() {
            let ways = explained["improvements"].as_array().unwrap();
            let reaches_the_top = ways.iter().chain([&explained]).any(|one| one["letter"] == "A+");
            assert!(reaches_the_top, "{traits}: {explained}");
            for (position, way) in ways.iter().enumerate() {
                let (slug, mut vendor) = self.vendor(&format!("v{number}-{position}"), traits);
                let way: Value = way
                    .to_string()
                    .replace(&format!("v{number}.localhost"), &format!("{slug}.localhost"))
                    .parse()
                    .unwrap();
                let (kind, changes) = (way["interface"].as_str().unwrap_or("http"), way["changes"].as_array().unwrap());
                for change in changes {
                    assert_ne!((&change["serve"], &change["listing"]), (&json!([]), &json!([])), "{traits}: {change}");
                    vendor.follow(change);
                }
                let mends: Vec<_> = changes.iter().map(|change| change["mend"].as_str().unwrap()).collect();
                used.extend(mends.iter().chain([&way["letter"].as_str().unwrap()]).map(|one| format!("{kind} {one}")));
                promises.push((format!("{traits}, by {mends:?}"), way["letter"].clone()));
                after.push((slug, vendor));
            }
        }
        let broken = promises.iter().zip(self.explain(after)).filter(|((_, promised), got)| *promised != got["letter"]);
        let broken = broken
            .map(|((way, promised), got)| format!("{way}: {promised} became {} {}", got["letter"], got["no_card"]));
        let broken: Vec<_> = broken.collect();
        assert!(
            broken.is_empty(),
            "{} of {} promises were broken:\n{}",
            broken.len(),
            promises.len(),
            broken.join("\n")
        );
        println!("{} vendors, {} ways", all_traits.len(), promises.len());
        used
    }
}

#[test]
fn every_way_that_is_offered_earns_its_letter_and_every_mend_is_tried() {
    let crossed = INTERFACES.iter().flat_map(|interface| PAGES.iter().map(move |pages| format!("{interface} {pages}")));
    let all: Vec<_> = crossed.chain(TWO_INTERFACES.iter().map(|traits| traits.to_string())).collect();
    let mut used = Market::new(shipped()).keeps_its_promises(&all);
    let paying = INTERFACES.iter().map(|interface| format!("{interface} checkout"));
    used.extend(Market::new(strict()).keeps_its_promises(&paying.collect::<Vec<_>>()));

    let mends = Mend::FOR_A_PATH.into_iter().chain([Mend::AddInterface, Mend::ShowNoAccount]);
    for kind in Kind::ALL {
        let mends =
            mends.clone().filter(|mend| mend.is_open_to(kind)).map(|mend| json!(mend).as_str().unwrap().to_owned());
        let wanted = mends.chain(["A+", "A", "B+", "B", "C", "D"].map(String::from)).map(|one| format!("{kind} {one}"));
        assert_eq!(
            wanted.filter(|one| !used.contains(one)).collect::<Vec<_>>(),
            [""; 0],
            "these were never carried out"
        );
    }
}
