use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use sealgrade_log::text::printable;
use sealgrade_model::guard::Network;
use sealgrade_model::http::Method;
use url::Url;

use super::{Answer, NetworkFlag, RootsFlag};
use crate::authoring::draft::{self, Wanted};
use crate::input::lint;
use crate::input::listing_file::{self, ToToml};
use crate::report::terminal::{self, progress, say};
use crate::system::files;

/// Draft a listing from a vendor's documents, without calling its job
#[derive(Args)]
#[command(after_help = "Examples:\n  sealgrade draft https://acme.example --out acme.toml\n  \
    sealgrade draft https://acme.example/openapi.json --operation 'POST /v1/emails'\n  \
    sealgrade draft https://mcp.acme.example/mcp --tool send_email")]
pub struct Draft {
    /// The vendor's site, its OpenAPI document, or its MCP server
    url: String,
    /// The job's operation in the OpenAPI document
    #[arg(long, value_name = "'METHOD /path'", value_parser = operation)]
    operation: Option<(Method, String)>,
    /// The MCP tool that does the job
    #[arg(long, value_name = "NAME", conflicts_with = "operation")]
    tool: Option<String>,
    /// Draft a job that probes will really send, although it writes and needs no key
    #[arg(long)]
    allow_write: bool,
    /// Write the listing to this new file [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    roots: RootsFlag,
    #[command(flatten)]
    network: NetworkFlag,
}

impl Draft {
    pub(super) fn run(self) -> Result<Answer> {
        let network = self.network.network();
        let url = checked(&self.url, network)?;
        let is_free = || match &self.out {
            Some(out) if out.symlink_metadata().is_ok() => bail!("{} exists: give --out a new file", out.display()),
            _ => Ok(()),
        };
        is_free()?;
        let wanted = match (self.operation, self.tool) {
            (Some((method, path)), _) => Wanted::Operation(method, path),
            (_, Some(tool)) => Wanted::Tool(tool.trim().to_owned()),
            _ => Wanted::Unsaid,
        };
        if network == Network::Public {
            progress(format_args!("Reading {url}, at two requests a second for each host…"));
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let survey = runtime.block_on(draft::survey(url, &wanted, network, self.roots.ca_file))?;
        let (text, warnings) = draft::compose(&survey, &draft::pick(&survey, &wanted)?, network, self.allow_write)?;
        warnings.iter().for_each(terminal::warn);
        let Some(out) = &self.out else {
            say(text.trim_end());
            return Ok(Answer::Yes);
        };
        // Check again: the file may have been created while the prompt waited for an answer.
        is_free()?;
        files::replace(out, text.as_bytes(), false)?;
        let (out, flag) = (out.display().to_string(), if network == Network::Loopback { " --loopback" } else { "" });
        say(format_args!("Wrote {0}. Review its comments, then try it: sealgrade check {0}{flag}", printable(&out)));
        Ok(Answer::Yes)
    }
}

/// Parses the URL. It goes into the listing, so it must pass the listing's lints before it is fetched.
fn checked(url: &str, network: Network) -> Result<Url> {
    ensure!(url.contains("://"), "write a full URL, including https://");
    let linted = lint::lint("the URL", listing_file::for_url(url, None, None).to_toml().as_bytes(), network);
    match linted.diagnostics.into_iter().find(|diagnostic| diagnostic.is_error()) {
        Some(error) => Err(error.into()),
        None => Ok(Url::parse(url.trim())?),
    }
}

fn operation(text: &str) -> Result<(Method, String)> {
    let parts = text.trim().split_once(char::is_whitespace);
    let parsed = parts.and_then(|(method, path)| Some((Method::parse(method)?, path.trim().to_owned())));
    parsed.filter(|(_, path)| path.starts_with('/')).context("write it like 'POST /v1/emails'")
}
