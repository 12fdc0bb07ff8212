//! Probes hostile vendors beside a well-behaved one, and asserts what must hold whatever they do.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;

use crate::hostile::{KEYED, keyed_vendor, listing};
use crate::support::{Release, Reply, Server, Workspace};

const MAX_MEMORY_KIB: u64 = 300_000_000 / 1024;
/// This slug sorts last, so that its probe starts after all the others.
pub const WELL_BEHAVED: &str = "well-behaved";

pub struct Round {
    workspace: Workspace,
    vendors: Vec<Server>,
}

pub struct Sealed {
    pub release: Release,
    /// Each probe's slug and exchanges, in the order of sealing.
    pub probes: Vec<(String, Vec<Value>)>,
    pub workspace: Workspace,
}

impl Round {
    pub fn new() -> Self {
        let mut round = Self { workspace: Workspace::new(), vendors: Vec::new() };
        let vendor = keyed_vendor();
        round.add(WELL_BEHAVED, &listing(WELL_BEHAVED, &vendor), vendor);
        round
    }

    pub fn add(&mut self, slug: &str, listing: &str, vendor: Server) {
        self.workspace.write(&format!("submitted/{slug}.toml"), listing);
        self.vendors.push(vendor);
    }

    /// Adds a vendor that is well-behaved except on one route.
    pub fn add_with(&mut self, slug: &str, route: &str, reply: Reply) {
        let vendor = keyed_vendor();
        vendor.route(route, reply);
        self.add(slug, &listing(slug, &vendor), vendor);
    }

    pub fn probe(self) -> Sealed {
        let Self { workspace, vendors } = self;
        workspace.run(&["admit", "submitted"]).succeeds();
        let mut child = workspace.sealgrade(&["probe"]).stdout(Stdio::null()).spawn().unwrap();
        let mut peak = None;
        while child.try_wait().unwrap().is_none() {
            peak = peak.max(peak_kib(child.id()));
            std::thread::sleep(Duration::from_millis(10));
        }
        assert!(child.wait().unwrap().success());
        println!("{} listings took at most {peak:?} KiB", vendors.len());
        assert!(peak.map_or(!cfg!(target_os = "linux"), |peak| peak < MAX_MEMORY_KIB), "{peak:?} KiB");

        let release = workspace.publish_verified();
        assert_eq!(release.card(WELL_BEHAVED), KEYED);
        let mut probes: Vec<(String, Vec<Value>)> = Vec::new();
        for record in release.records() {
            let body = &record["body"];
            match record["kind"].as_str().unwrap() {
                "probe" => probes.push((body["slug"].as_str().unwrap().to_owned(), Vec::new())),
                "exchange" => probes.last_mut().unwrap().1.push(body.clone()),
                "probe_end" => assert_eq!(body["ending"], "complete", "{body}"),
                _ => {}
            }
            assert!(body["result"]["response"]["reading"].to_string().len() <= 16 << 10);
        }
        assert_eq!(probes.len(), vendors.len());
        assert!(probes.iter().all(|(_, exchanges)| exchanges.len() <= 200));
        Sealed { release, probes, workspace }
    }
}

impl Sealed {
    pub fn exchanges(&self, slug: &str) -> &[Value] {
        &self.probes.iter().find(|(probed, _)| probed == slug).expect(slug).1
    }

    /// The listing's first exchange whose URL ends with `path`.
    pub fn exchange(&self, slug: &str, path: &str) -> &Value {
        let asks = |exchange: &&Value| exchange["request"]["url"].as_str().unwrap().ends_with(path);
        self.exchanges(slug).iter().find(asks).expect(path)
    }

    /// The cause of an unanswered request, or else `cut` or `whole`.
    pub fn outcome(&self, slug: &str, path: &str) -> String {
        outcome(self.exchange(slug, path))
    }

    pub fn reading(&self, slug: &str, path: &str) -> &Value {
        &self.exchange(slug, path)["result"]["response"]["reading"]
    }
}

pub fn outcome(exchange: &Value) -> String {
    let (result, body) = (&exchange["result"], &exchange["result"]["response"]["body"]);
    match body.is_object().then(|| body["cut"] == true) {
        Some(true) => {
            assert_eq!(body["size"], 4 << 20);
            "cut".into()
        }
        Some(false) => "whole".into(),
        None => result["none"]["cause"].as_str().unwrap_or_else(|| panic!("{result}")).to_owned(),
    }
}

/// The process's peak resident memory so far. Only Linux reports it.
fn peak_kib(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse().ok())
}
