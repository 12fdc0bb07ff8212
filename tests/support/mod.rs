//! What the end-to-end tests share: a scratch workspace that drives the real programs, and a scripted vendor.
//!
//! ```ignore
//! let vendor = Server::start();
//! vendor.route("POST /v1/send", Reply::json(401, json!({"error": "no key"})));
//! let workspace = Workspace::new();
//! workspace.admit("acme", &http_listing("acme", "POST", &vendor.url("/v1/send")));
//! workspace.probe();
//! assert_eq!(workspace.publish_verified().card("acme"), "B+ locate hand_over_key sign_up ? m replace_key");
//! ```

#[cfg(unix)]
pub mod action;
pub mod following;
pub mod forged_proofs;
pub mod generating;
pub mod keyed;
mod program;
mod release;
mod reply;
pub mod scanned;
mod server;
mod serving;
pub mod signup;
pub mod stall;
pub mod transcript;
mod workspace;

pub use self::program::{Run, program};
pub use self::release::{Release, files_holding, files_under, read_json, summary};
pub use self::reply::Reply;
pub use self::server::{Request, Server};
pub use self::serving::{Fetched, Serving};
pub use self::workspace::{ORIGIN, Workspace, http_listing, mcp_listing};

/// A path in the repository.
pub fn checkout(path: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
