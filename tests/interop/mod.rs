//! Grades server software that other people wrote, then publishes and verifies the result.
//!
//! The servers need Node, Python and micromamba, so these tests run only when asked:
//!
//! ```text
//! tests/interop/install && verifier/js/build
//! cargo test --test integration interop:: -- --ignored
//! ```

mod a2a;
mod authlib;
mod browser;
mod dnsmasq;
mod email;
mod fastapi;
mod freshness;
mod from_c_to_a_plus;
mod gitea;
mod grpc_web;
mod guides;
mod javascript;
mod mcp;
mod nginx;
mod no_loss;
mod oauth;
mod outside;
mod reports;
mod scans;
mod serving;
mod signup;
mod soap;
mod vendor;
mod vendor_walk;
mod x402;

use crate::support::{Workspace, files_holding};

/// Admits each `(slug, listing, card)`, probes once, and compares the cards of the verified release.
#[track_caller]
fn assert_grades(cases: &[(&str, String, &str)]) -> Workspace {
    let workspace = Workspace::new();
    for (slug, listing, _) in cases {
        workspace.admit(slug, listing);
    }
    workspace.probe();
    let release = workspace.publish_verified();
    let found: Vec<_> = cases.iter().map(|(slug, ..)| format!("{slug}: {}", release.card(slug))).collect();
    let wanted: Vec<_> = cases.iter().map(|(slug, _, card)| format!("{slug}: {card}")).collect();
    assert_eq!(found, wanted);
    workspace
}

/// Asserts that the server gave out these values, and that the store, cache, release and evidence hold none of them.
#[track_caller]
fn assert_kept_nowhere(workspace: &Workspace, secrets: &[String]) {
    assert!(!secrets.is_empty(), "the server gave out nothing to look for");
    for secret in secrets {
        let files = files_holding(workspace.path(""), secret);
        assert!(files.is_empty(), "{secret} is kept in {files:?}");
    }
}
