//! Test helper that scans a scripted site through the same stages as a real scan: the procedure, redaction, sealing and
//! replay.

mod catalog;
mod https;
mod signup;
mod site_checks;
mod visiting;

use std::collections::BTreeMap;

use sealgrade::redaction::ProbeSecrets;
use sealgrade_log::{Digest, canonical};
use sealgrade_method::asking::inputs::{Inputs, Plan};
use sealgrade_method::asking::lookup::Lookup;
use sealgrade_method::asking::{Answers, Need};
use sealgrade_method::cited::Span;
use sealgrade_method::procedure;
use sealgrade_method::replay::{Concluded, Marks, ProbeStart};
use sealgrade_method::scan::{CheckResult, Verdict};
use sealgrade_method::scorecard::Scanned;
use sealgrade_model::edition::Edition;
use sealgrade_model::exchange::Request;
use sealgrade_model::guard::Network;
use sealgrade_model::listing::Scorecard;
use sealgrade_model::site_name::SiteName;
use sealgrade_verifier::rereading;

use crate::method::vendor::{SITE, Script, Vendor, text};
use crate::method::workspace::{at, mark, send};

/// A scan that is being set up.
pub struct Scan {
    pub site: Vendor,
    pub plan: Plan,
    pub held: ProbeSecrets,
    /// TXT records by name. Any other name has none.
    pub texts: BTreeMap<String, Option<Vec<String>>>,
}

pub struct Done {
    pub scanned: Scanned,
    /// The requests as they were really sent, each with its place.
    pub sent: Vec<(String, Request)>,
    /// The exchanges, as they were sealed.
    pub sealed: String,
}

/// `https://acme.example`, with this home page and a plain 404 at every other URL.
pub fn site(home: Script) -> Vendor {
    Vendor::new().offline().otherwise(text(404, "no")).on(&format!("{SITE}/"), home)
}

impl Scan {
    /// Runs every check of a scorecard.
    pub fn of(scorecard: Scorecard, site: Vendor) -> Self {
        Self::only(
            scorecard,
            &sealgrade_method::scan::checks(scorecard).map(|check| check.id).collect::<Vec<_>>(),
            site,
        )
    }

    pub fn only(scorecard: Scorecard, ids: &[&str], site: Vendor) -> Self {
        let checks = [(scorecard, ids.iter().map(ToString::to_string).collect())].into();
        Self { site, plan: Plan { checks, ..Plan::default() }, held: ProbeSecrets::default(), texts: BTreeMap::new() }
    }

    pub fn run(mut self) -> Done {
        let (listing, nonce) = (self.site.declared().resolve().unwrap(), Digest::of(b"nonce"));
        self.plan.domain = SiteName::by_suffix_list(&listing).map(|site| site.domain.to_owned());
        let (scan, user_agent) = (Some(self.plan), "sealgrade/1.0 (test)".into());
        let inputs = Inputs { client_id_url: None, network: Network::Public, nonce, scan, user_agent };
        let (mut answers, mut sent) = (Answers::default(), Vec::new());
        // Answer one need at a time, the last one first, to show that no check depends on the order of the answers.
        while let Some(need) = procedure::run(Edition::CURRENT, &listing, &inputs, &answers).needs.pop() {
            match need {
                Need::Request(ask) => {
                    answers.exchanges.push(send(ask, &listing, &self.site, &mut self.held, &mut sent))
                }
                Need::Dns(name) => {
                    let texts = self.texts.get(&name).cloned().unwrap_or(Some(Vec::new()));
                    answers.lookups.push(Lookup::dns(name, texts));
                }
                Need::Client(_) => panic!("a scan needs no OAuth client"),
            }
        }
        let sealed = String::from_utf8(canonical::to_vec(&answers.exchanges).unwrap()).unwrap();
        answers.exchanges = canonical::parse(sealed.as_bytes()).unwrap();
        let start = ProbeStart {
            edition: Edition::CURRENT,
            inputs,
            revision: nonce,
            slug: listing.slug.clone(),
            started_at: at(0),
        };
        let all: Vec<_> = (0..999).map(|seq| mark(seq, at(0))).collect();
        let marks = Marks { exchanges: &all, lookups: &all[500..], records: Span { first: 0, last: 999 } };
        match rereading::replay(&listing, &start, &answers).unwrap().conclude(&listing, &start, &answers, marks) {
            Concluded::Scan(Some(scanned)) => Done { scanned, sent, sealed },
            _ => panic!("the scan did not finish"),
        }
    }
}

impl Done {
    #[track_caller]
    pub fn verdict(&self, id: &str) -> &Verdict {
        &self.scanned.observed.values().find_map(|all| all.get(id)).expect("a check with that id").verdict
    }

    #[track_caller]
    pub fn result(&self, id: &str) -> CheckResult {
        self.verdict(id).result
    }
}
