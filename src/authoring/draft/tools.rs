//! An MCP server's tools. The probe's own client asks for them, so a draft reaches every server that a probe can.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, bail};
use sealgrade_method::asking::Ask;
use sealgrade_model::edition::Edition;
use sealgrade_model::exchange::{Kind, Reply};
use sealgrade_model::reading::Reader;
use url::Url;

use super::fetcher::Fetcher;
use super::links::{self, Tool};
use crate::input::listing_file;
use crate::prober;

#[derive(Debug, thiserror::Error)]
#[error("it lists its tools only to a caller that has signed in or paid")]
pub struct Locked;

pub async fn list(fetcher: &Fetcher, server: &Url) -> Result<Vec<Tool>> {
    // A listing must name a tool, but this one is never called.
    let listing = Arc::new(listing_file::for_url(server.as_str(), None, Some("any")).resolve()?);
    let tools = Mutex::new(Vec::new());
    let collect = |ask: &Ask, body: &[u8]| {
        if let Reader::Mcp(reader) = ask.reader
            && let Some(id) = reader.id()
            && let Some(text) = sealgrade_readers::text::decode(Edition::CURRENT, body, None)
        {
            tools.lock().unwrap_or_else(PoisonError::into_inner).extend(links::tools(&text, id, &ask.url));
        }
    };
    let (exchanges, kind) =
        prober::list_tools(fetcher.transport.session(), &listing, &fetcher.inputs, &collect).await?;
    match (kind, exchanges.last().map(|exchange| &exchange.result)) {
        (Kind::Success, _) => {}
        (Kind::Authority | Kind::Offer, _) => bail!(Locked),
        (_, Some(Reply::Response(response))) if matches!(response.status, 401..=403) => bail!(Locked),
        (_, Some(Reply::None(failure))) => bail!("{}", failure.detail),
        _ => bail!("it does not answer as an MCP server with a list of tools"),
    }
    let (mut tools, mut names) = (tools.into_inner().unwrap_or_else(PoisonError::into_inner), BTreeSet::new());
    tools.retain(|tool: &Tool| names.insert(tool.name.clone()));
    Ok(tools)
}
