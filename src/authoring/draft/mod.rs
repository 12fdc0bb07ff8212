//! Drafts a listing from a vendor's documents. Only GETs and the messages that list an MCP server's tools are sent: no
//! job is called and no client is registered. What is only guessed is written as a comment.

mod compose;
mod fetcher;
pub mod links;
pub mod operations;
mod pick;
mod survey;
mod tools;

use sealgrade_log::text::{clip, printable};
use sealgrade_model::guard::Network;
use sealgrade_model::listing::Declared;
use url::Url;

pub use self::compose::compose;
use self::links::Tool;
use self::operations::Offered;
pub use self::pick::{Wanted, pick};
pub use self::survey::survey;
use crate::input::lint;
use crate::input::listing_file::ToToml;

const MAX_PROSE: usize = 100;

/// One thing that could be the job.
#[derive(Clone)]
pub enum Choice {
    Operation {
        document: Url,
        title: Option<String>,
        offered: Offered,
    },
    /// `is_listed` is true if the server's own list of tools named this one.
    Tool {
        server: Url,
        tool: Tool,
        is_listed: bool,
    },
}

impl Choice {
    /// The choice's name, as `--operation` or `--tool` takes it.
    fn name(&self) -> String {
        match self {
            Self::Operation { offered, .. } => format!("{} {}", offered.method, offered.path),
            Self::Tool { tool, .. } => tool.name.clone(),
        }
    }

    fn summary(&self) -> Option<String> {
        match self {
            Self::Operation { offered, .. } => prose(offered.summary.as_deref()?),
            Self::Tool { tool, .. } => prose(tool.description.as_deref()?.split(". ").next()?),
        }
    }
}

/// Makes a one-line TOML comment of any text.
pub fn comment(text: &str) -> String {
    format!("# {}\n", printable(text))
}

pub fn lints(listing: &Declared, network: Network) -> bool {
    lint::lint("", listing.to_toml().as_bytes(), network).declared.is_some()
}

/// The first line of a vendor's text, short and printable.
fn prose(text: &str) -> Option<String> {
    let line = printable(clip(text.trim().lines().next()?, MAX_PROSE).trim_end_matches(['.', ' ']));
    Some(line.trim().to_owned()).filter(|line| !line.is_empty())
}
