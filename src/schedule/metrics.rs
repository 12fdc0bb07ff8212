//! What the schedule has done, in Prometheus's text format. A scrape reads only memory.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::Router;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::routing::get;
use sealgrade_log::Time;
use serde_json::json;

use super::survey::Survey;
use crate::serve::{Additions, openapi};

const PATH: &str = "/metrics";

#[derive(Clone, Default)]
pub struct Metrics(Arc<Mutex<Figures>>);

#[derive(Default)]
pub(super) struct Figures {
    pub settled: u64,
    pub unsettled: u64,
    pub interrupted: u64,
    pub letter_changes: u64,
    pub releases: u64,
    pub failures: u64,
    witness_failures: u64,
    pub failing_witnesses: u64,
    pub due: u64,
    pub overdue_seconds: u64,
    pub open_items: u64,
    pub open_seconds: u64,
    pub records: u64,
    pub looked_at: u64,
    released_at: u64,
    cards: u64,
    pending: u64,
    stale: u64,
    paused: u64,
}

impl Metrics {
    pub fn additions(&self) -> Additions {
        let metrics = self.clone();
        let headers = [(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8"), (CACHE_CONTROL, "no-store")];
        let operation = openapi::operation("getMetrics", "The schedule's metrics, for Prometheus.", "text/plain");
        Additions {
            routes: Router::new().route(PATH, get(move || std::future::ready((headers.clone(), metrics.text())))),
            paths: vec![(PATH, json!({"get": operation}))],
            ..Additions::default()
        }
    }

    pub(super) fn figures(&self) -> MutexGuard<'_, Figures> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn saw_release(&self, as_of: Time, survey: &Survey) {
        let mut figures = self.figures();
        (figures.released_at, figures.cards) = (unix_seconds(as_of), survey.cards);
        [figures.pending, figures.stale, figures.paused] =
            [&survey.pending, &survey.stale, &survey.paused].map(|group| group.count as u64);
    }

    /// Records how many witnesses failed, after they were asked to cosign.
    pub(super) fn saw_witnesses_fail(&self, failed: usize) {
        let mut figures = self.figures();
        figures.witness_failures += failed as u64;
        figures.failing_witnesses = failed as u64;
    }

    fn text(&self) -> String {
        let now = self.figures();
        let probes = [
            (r#"{result="settled"}"#, now.settled),
            (r#"{result="unsettled"}"#, now.unsettled),
            (r#"{result="interrupted"}"#, now.interrupted),
        ];
        let plain = [
            ("letter_changes_total", "Probes that changed a card's letter.", now.letter_changes),
            ("releases_total", "Releases published.", now.releases),
            ("failures_total", "Work that failed or found the workspace busy.", now.failures),
            ("witness_failures_total", "Times that a witness was asked and did not cosign.", now.witness_failures),
            ("failing_witnesses", "Witnesses that did not cosign when last asked.", now.failing_witnesses),
            ("due_listings", "Listings whose probe is due.", now.due),
            ("overdue_seconds", "How long the longest overdue listing has waited.", now.overdue_seconds),
            ("inbox_open_items", "Items in the inbox that wait for a person.", now.open_items),
            ("inbox_open_seconds", "How long the oldest of those items has waited.", now.open_seconds),
            ("log_records", "Records in the log.", now.records),
            ("last_look_timestamp_seconds", "When the schedule last looked for work.", now.looked_at),
            ("last_release_timestamp_seconds", "When the release in the folder was sealed.", now.released_at),
            ("cards", "Cards, at the last release.", now.cards),
            ("pending_listings", "Pending listings, at the last release.", now.pending),
            ("stale_cards", "Stale cards, at the last release.", now.stale),
            ("paused_listings", "Paused listings, at the last release.", now.paused),
        ];
        let plain = plain.map(|(name, help, value)| family(name, help, &[("", value)]));
        family("probes_total", "Probes sealed, by how they ended.", &probes) + &plain.concat()
    }
}

pub(super) fn unix_seconds(time: Time) -> u64 {
    u64::try_from(time.unix_ms() / 1000).unwrap_or(0)
}

fn family(name: &str, help: &str, samples: &[(&str, u64)]) -> String {
    let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
    let samples: Vec<_> = samples.iter().map(|(labels, value)| format!("sealgrade_{name}{labels} {value}\n")).collect();
    format!("# HELP sealgrade_{name} {help}\n# TYPE sealgrade_{name} {kind}\n{}", samples.concat())
}
