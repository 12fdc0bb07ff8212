//! A draft's requests, through the guarded and paced transport, with a limit on every body.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use sealgrade_model::edition::Edition;
use sealgrade_model::guard::Network;
use sealgrade_model::http::Method;
use sealgrade_model::reading::{MAX_BODY, MAX_OPENAPI_BODY};
use sealgrade_readers::{Awaiting, openapi};
use url::Url;

use crate::net::transport::{self, Body, Incoming, Outgoing, Session, Transport};
use crate::workspace::settings::Probing;

const MAX_REDIRECTS: usize = 5;
const REQUEST_TIME: Duration = Duration::from_secs(15);
const OPENAPI_TIME: Duration = Duration::from_secs(90);

pub struct Wire(Session);

pub struct Fetched {
    /// After any redirects.
    pub url: Url,
    pub status: u16,
    /// It is an event stream, which was not read.
    pub is_stream: bool,
    pub text: String,
}

impl Wire {
    pub fn new(network: Network, ca_file: Option<PathBuf>) -> Result<Self> {
        let probing = Probing::new(network);
        let (requests_per_second, user_agent) = (probing.requests_per_second, probing.user_agent());
        Ok(Self(Transport::new(transport::Settings { network, requests_per_second, ca_file, user_agent })?.session()))
    }

    pub async fn send(&self, url: &Url, headers: Vec<(String, String)>, body: Option<String>) -> Result<Incoming> {
        let method = if body.is_some() { Method::Post } else { Method::Get };
        let request = Outgoing { method, url: url.to_string(), headers, body: body.map(String::into_bytes) };
        Ok(self.0.send(self.0.clear(url.as_str()).await?, request, REQUEST_TIME).await?)
    }

    pub async fn get(&self, url: &Url) -> Result<Fetched> {
        let mut url = url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let mut response = self.send(&url, Vec::new(), None).await?;
            if let Some(next) = redirect(&response, &url) {
                url = next;
                continue;
            }
            let content_type = header(&response, "content-type").map(str::to_ascii_lowercase);
            let is_stream = content_type.as_ref().is_some_and(|name| name.contains("event-stream"));
            let bytes = if is_stream { Vec::new() } else { whole(&mut response.body).await? };
            let text = sealgrade_readers::text::decode(Edition::CURRENT, &bytes, content_type.as_deref())
                .unwrap_or_default()
                .into_owned();
            return Ok(Fetched { url, status: response.status, is_stream, text });
        }
        bail!("it redirects more than {MAX_REDIRECTS} times")
    }
}

pub fn header<'r>(response: &'r Incoming, name: &str) -> Option<&'r str> {
    response.headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
}

pub fn redirect(response: &Incoming, from: &Url) -> Option<Url> {
    from.join(header(response, "location").filter(|_| (300..400).contains(&response.status))?).ok()
}

/// Reads up to the awaited message, since a stream may never close. `unread` keeps what came after it.
pub async fn awaited(body: &mut Body, unread: &mut Vec<u8>, mut awaiting: Awaiting) -> Result<String> {
    let end = loop {
        if let Some(found) = awaiting.found_in(unread) {
            break found.end;
        }
        ensure!(unread.len() <= MAX_BODY, "its answer is over {} MiB", MAX_BODY >> 20);
        match body.chunk().await? {
            Some(chunk) => unread.extend(chunk),
            None => break unread.len(),
        }
    };
    let rest = unread.split_off(end.min(unread.len()));
    Ok(sealgrade_readers::text::decode(Edition::CURRENT, &std::mem::replace(unread, rest), None)
        .unwrap_or_default()
        .into_owned())
}

/// Only an OpenAPI document is read past the usual limit.
async fn whole(body: &mut Body) -> Result<Vec<u8>> {
    let (mut bytes, mut is_openapi) = (Vec::new(), false);
    while let Some(chunk) = body.chunk().await? {
        bytes.extend(chunk);
        if bytes.len() > MAX_BODY && !is_openapi {
            is_openapi = openapi::looks_like(&bytes[..MAX_BODY]);
            if !is_openapi {
                break;
            }
            body.extend_deadline(OPENAPI_TIME);
        }
        ensure!(bytes.len() <= MAX_OPENAPI_BODY, "it is over {} MiB", MAX_OPENAPI_BODY >> 20);
    }
    Ok(bytes)
}
