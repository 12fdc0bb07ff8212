//! The live side of a vendor's run (docs/guides/vendors.md). The key, the arguments and the placeholders' values exist only
//! here and on the wire: no type that holds one can be printed, and no error quotes one.

mod arguments;
mod filling;
mod github;
mod key;
mod placeholders;
pub mod response;

use sealgrade_model::edition::Edition;
use sealgrade_model::exchange::{Exchange, Kind, Reply};

pub use self::arguments::Arguments;
pub use self::filling::{Filling, choose};
pub use self::github::TokenService;
pub use self::key::VendorKey;

/// Explains why a job failed. It uses only what a bundle would keep, so it never quotes the server.
pub fn why_failed(exchanges: &[Exchange], kind: Kind) -> String {
    let last = exchanges.iter().rfind(|exchange| !exchange.place.starts_with("close/"));
    let status = match last.map(|exchange| &exchange.result) {
        Some(Reply::Response(response)) => match response.wall(Edition::CURRENT) {
            Some(wall) => {
                return format!(
                    "status {}, a firewall or bot challenge ({wall}) answered instead of the server",
                    response.status
                );
            }
            None => response.status,
        },
        Some(Reply::None(silence)) => return silence.detail.clone(),
        None => return "nothing was sent".into(),
    };
    let why = match kind {
        Kind::Authority => "the key was not accepted: check it, and how it is sent (--key-header and the like)",
        Kind::Offer => "the server asks for payment",
        Kind::Page => "the answer is a web page",
        Kind::Error => "the answer is an error: check the arguments and the placeholders",
        _ if (300..400).contains(&status) => {
            "a redirect was not followed: it loops, asks to sign in, or leads to another origin, where the key is never sent"
        }
        Kind::Unanswered | Kind::Success => "the server did not answer the job",
    };
    format!("status {status}, {why}")
}
