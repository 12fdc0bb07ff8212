//! Scans from end to end: the real programs against scripted sites on loopback.

#[cfg(unix)]
mod action;
mod catalog;
mod command;
mod discoverability;
mod evidence;
mod false_results;
mod judge;
mod lookups;
mod lookups_stand_ins;
mod manifest;
mod mends;
mod sharing;
mod signup;
pub mod signup_site;
mod site;
mod tables;
mod waiting;

use serde_json::Value;

use crate::support::{Workspace, http_listing};

/// What `scan URL --loopback --json FLAGS...` prints, with the workspace's settings if it has any.
#[track_caller]
fn scan_in(workspace: &Workspace, url: &str, flags: &[&str]) -> Value {
    workspace.run(&[&["scan", url, "--loopback", "--json"], flags].concat()).succeeds().json()
}

/// The same, with no workspace.
#[track_caller]
fn scan(url: &str, flags: &[&str]) -> Value {
    scan_in(&Workspace::uninitialised(), url, flags)
}

/// One check of a scan's or a card's twin.
#[track_caller]
fn check<'t>(twin: &'t Value, scorecard: &str, id: &str) -> &'t Value {
    let checks = twin["scorecards"][scorecard]["checks"].as_array().expect("the scorecard's checks");
    checks.iter().find(|check| check["id"] == id).expect("a check with that id")
}

/// A listing whose job is `POST url`, and whose site is scanned for these scorecards.
fn scanned_listing(slug: &str, url: &str, scorecards: &[&str]) -> String {
    format!("scorecards = {scorecards:?}\n{}", http_listing(slug, "POST", url))
}
