//! The commands as an operator uses them: what they print, their exit codes, and that bad input changes nothing.

mod admitting;
mod auditing;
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
mod proofs;
mod proposals;
mod publishing;
mod recovering;
mod redacting;
mod replying;
mod reporting;
mod reprobing;
mod republishing;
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
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Reply, Server, Workspace};

/// Serves the workspace's folder `site` under `/grades/`.
fn host(workspace: &Workspace) -> Server {
    let server = Server::start();
    serve(&server, workspace.path("site"));
    server
}

fn serve(server: &Server, folder: PathBuf) {
    server.route_with("GET /grades/*", move |request| file(&folder, &request.path));
}

fn file(folder: &Path, path: &str) -> Reply {
    let content = fs::read(folder.join(path.trim_start_matches("/grades/")));
    content.map_or(Reply::empty(404), |bytes| Reply::bytes(200, "application/octet-stream", bytes))
}

/// The paths under `/grades/` that the server was asked for after its first `earlier` requests.
fn asked_since(server: &Server, earlier: usize) -> Vec<String> {
    server.requests()[earlier..].iter().map(|request| request.path.replace("/grades/", "")).collect()
}

/// A workspace that has probed `acme` once.
fn probed(vendor: &Server) -> Workspace {
    let workspace = Workspace::new();
    workspace.admit("acme", &listing("acme", vendor));
    workspace.probe();
    workspace
}
