//! Turns a sealed request into the real one, by adding the account holder's key and arguments. Those values are fully
//! validated when a [`Filling`] is made, before anything is sent.

use anyhow::{Context, Result, bail, ensure};
use sealgrade_log::text::printable;
use sealgrade_method::asking::Ask;
use sealgrade_model::exchange::Request;
use sealgrade_model::listing::{Declared, Interface, Job, Listing};
use sealgrade_model::reading::{McpReader, Reader};
use sealgrade_verifier::vendor_run::Credential;
use url::{Url, form_urlencoded};

use super::{Arguments, VendorKey, placeholders};

const REDACTED_ARGUMENTS: &str = r#""arguments":"(held)""#;

pub struct Filling {
    key: VendorKey,
    /// The interface's URL as it is sealed, and as it is sent.
    sealed_url: Url,
    url: Url,
    /// The body, or the tool's arguments.
    payload: String,
}

/// Where an interface takes its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Carrier {
    Query,
    Json,
    Form,
    Tool,
}

/// The interface with this id, or else the first that can be run, and its position.
pub fn choose<'l>(listing: &'l Listing, id: Option<&str>) -> Result<(usize, &'l Interface)> {
    let all = &listing.interfaces;
    let Some(id) = id else {
        let first = all.iter().enumerate().find(|(_, interface)| carrier(interface).is_some());
        return first
            .context("the listing has no interface that can be run: mcp, or http with JSON, a form or no body");
    };
    all.iter().enumerate().find(|(_, interface)| interface.id == id.trim()).with_context(|| {
        let ids: Vec<_> = all.iter().map(|interface| interface.id.as_str()).collect();
        format!("the listing has no interface {}: its ids are {}", printable(id), ids.join(", "))
    })
}

impl Filling {
    /// Prepares the values for the interface at `position`. `given` holds placeholders' values, as `NAME=VALUE`.
    pub fn new(
        declared: &Declared,
        (position, interface): (usize, &Interface),
        key: VendorKey,
        mut arguments: Arguments,
        given: &[String],
    ) -> Result<Self> {
        let written = declared.interfaces.iter().flatten().nth(position).and_then(|written| written.url.as_deref());
        let (Some(carrier), Some(written), Some(sealed_url)) = (carrier(interface), written, interface.url()) else {
            bail!("the interface {} cannot be run: only mcp can, and http with JSON, a form or no body", interface.id);
        };
        let key_query = if let Credential::Query(name) = &key.credential { Some(name.as_str()) } else { None };
        let (mut url, used) = placeholders::fill(written, given, &arguments, key_query)?;
        ensure!(url.origin() == sealed_url.origin(), "a placeholder's value leads to another origin");
        if carrier != Carrier::Tool {
            used.into_iter().for_each(|name| arguments.remove(name));
        }
        if let Credential::Member(name) = &key.credential {
            ensure!(carrier != Carrier::Query, "the job has no body for --key-member: use --key-query or --key-header");
            arguments.insert(name, &key.value)?;
        }
        let payload = match carrier {
            Carrier::Json => arguments.json()?,
            Carrier::Tool => arguments.members().map(drop).and_then(|()| arguments.json())?,
            Carrier::Form => form_urlencoded::Serializer::new(String::new()).extend_pairs(arguments.fields()?).finish(),
            Carrier::Query => {
                add_to_query(&mut url, arguments.fields()?)?;
                String::new()
            }
        };
        Ok(Self { key, sealed_url: sealed_url.clone(), url, payload })
    }

    /// Returns the request to send. `request` is `ask`'s request with any values from the server, such as a redirect's
    /// target, already filled in.
    pub fn fill(&self, ask: &Ask, mut request: Request) -> Request {
        let is_own = ask.url == self.sealed_url && ask.hop == 0;
        let url = if is_own { Some(self.url.clone()) } else { Url::parse(&request.url).ok() };
        // The procedure never asks for another origin. If it did, the request would be sent as sealed, without the key
        // or the arguments.
        let Some(mut url) = url.filter(|url| url.origin() == self.url.origin()) else { return ask.request.clone() };
        match &self.key.credential {
            Credential::Header(name) => {
                drop(request.headers.insert(name.clone().into(), self.key.value.clone().into()))
            }
            Credential::Query(name) => set_in_query(&mut url, name, &self.key.value),
            Credential::Member(_) => {}
        }
        request.url = url.into();
        request.body = request.body.map(|sealed| match ask.reader {
            Reader::Mcp(McpReader { calls_tool: true, .. }) => {
                sealed.replacen(REDACTED_ARGUMENTS, &format!(r#""arguments":{}"#, self.payload), 1)
            }
            Reader::Job => self.payload.clone(),
            _ => sealed,
        });
        request
    }
}

fn carrier(interface: &Interface) -> Option<Carrier> {
    let content_type = match &interface.job {
        Job::Http(job) => job.content_type.as_deref(),
        Job::Mcp(_) => return Some(Carrier::Tool),
        Job::Spec(_) => return None,
    };
    let Some(content_type) = content_type else { return Some(Carrier::Query) };
    match content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase().as_str() {
        "application/x-www-form-urlencoded" => Some(Carrier::Form),
        other if ["ndjson", "jsonl", "json-seq", "grpc"].iter().any(|framed| other.contains(framed)) => None,
        other => other.contains("json").then_some(Carrier::Json),
    }
}

/// Adds the fields to the query. No argument may override a parameter that the listing sets, since that parameter may
/// be what selects the job.
fn add_to_query(url: &mut Url, fields: Vec<(String, String)>) -> Result<()> {
    let fixed: Vec<_> = url.query_pairs().into_owned().collect();
    for field in fields.into_iter().filter(|field| !fixed.contains(field)) {
        if let Some((name, _)) = fixed.iter().find(|(name, _)| *name == field.0) {
            bail!("the listing's URL sets the parameter {}: take it out of the arguments", printable(name));
        }
        url.query_pairs_mut().append_pair(&field.0, &field.1);
    }
    Ok(())
}

/// Sets one query parameter. The others keep their exact encoding, since a server may have signed them.
fn set_in_query(url: &mut Url, name: &str, value: &str) {
    let is_other = |pair: &&str| form_urlencoded::parse(pair.as_bytes()).any(|(other, _)| other != name);
    let others = url.query().unwrap_or_default().split('&').filter(is_other).collect::<Vec<_>>().join("&");
    url.set_query(Some(&others));
    url.query_pairs_mut().append_pair(name, value);
}
