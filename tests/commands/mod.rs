//! The commands as an operator uses them: what they print, their exit codes, and that bad input changes nothing.

mod admitting;
mod checking;
mod client_document;
mod comparing;
mod concurrency;
mod drafting;
mod importing;
mod inbox;
mod manuals;
mod mirroring;
mod own_files;
mod policies;
mod politeness;
mod probing;
mod proposals;
mod publishing;
mod recovering;
mod redacting;
mod replying;
mod reporting;
mod restoring;
pub mod running;
mod saved_files;
mod serving;
mod setting_up;
mod unreplayable;
mod upkeep;
mod vendor_runs;
mod witnessing;
#[cfg(unix)]
mod workflow;

use crate::support::keyed::{KEYED, keyed_vendor, listing};
use crate::support::{Server, Workspace};

/// A workspace that has probed `acme` once.
fn probed(vendor: &Server) -> Workspace {
    let workspace = Workspace::new();
    workspace.admit("acme", &listing("acme", vendor));
    workspace.probe();
    workspace
}
