//! A draft's requests, through the guarded and paced transport, with a limit on every body.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use sealgrade_method::asking::inputs::Inputs;
use sealgrade_model::edition::Edition;
use sealgrade_model::guard::Network;
use sealgrade_model::reading::{MAX_BODY, Reader};
use sealgrade_model::sources::Expected;
use url::Url;

use crate::net::fetch;
use crate::net::transport::{Incoming, Session, Transport};
use crate::workspace::settings::Probing;

const REQUEST_TIME: Duration = Duration::from_secs(15);
const OPENAPI_TIME: Duration = Duration::from_secs(90);

pub struct Fetcher {
    pub transport: Transport,
    pub inputs: Inputs,
    session: Session,
}

pub struct Fetched {
    /// After any redirects.
    pub url: Url,
    pub status: u16,
    /// It is an event stream, which was not read.
    pub is_stream: bool,
    pub media_type: String,
    pub text: String,
}

impl Fetcher {
    pub fn new(network: Network, ca_file: Option<PathBuf>) -> Result<Self> {
        let probing = Probing { ca_file, ..Probing::new(network) };
        let transport = probing.transport()?;
        Ok(Self { session: transport.session(), transport, inputs: probing.inputs() })
    }

    pub async fn get(&self, url: &Url) -> Result<Fetched> {
        let (url, mut response) = fetch(&self.session, url.clone(), None, REQUEST_TIME, |_| Ok(())).await?;
        let content_type = response.header("content-type").map(str::to_ascii_lowercase);
        let is_stream = content_type.as_ref().is_some_and(|name| name.contains("event-stream"));
        let bytes = if is_stream { Vec::new() } else { read_as_a_probe_would(&mut response).await? };
        let text = sealgrade_readers::text::decode(Edition::CURRENT, &bytes, content_type.as_deref());
        let media_type = content_type.iter().flat_map(|label| label.split(';')).take(1).map(str::trim).collect();
        Ok(Fetched { url, status: response.status, is_stream, media_type, text: text.unwrap_or_default().into_owned() })
    }
}

/// Only an OpenAPI document is read past the usual limit.
async fn read_as_a_probe_would(Incoming { status, body, .. }: &mut Incoming) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    body.read_past(MAX_BODY, &mut bytes).await?;
    let limit = sealgrade_readers::body_limit(Reader::Document(Expected::Text), *status, &bytes);
    if limit > MAX_BODY {
        body.extend_deadline(OPENAPI_TIME);
        body.read_past(limit, &mut bytes).await?;
        ensure!(bytes.len() <= limit, "it is over {} MiB", limit >> 20);
    }
    Ok(bytes)
}
