use anyhow::Result;
use clap::Args;
use sealgrade_log::chain::Envelope;
use sealgrade_log::text::{count, printable};
use sealgrade_log::{Digest, Time};
use sealgrade_method::asking::lookup::Lookup;
use sealgrade_method::replay::{Ending, ProbeStart};
use sealgrade_model::exchange::{Exchange, Reply};
use sealgrade_model::listing::Slug;
use sealgrade_verifier::record::{Admission, Delisting, Kind, Pausing, ProbeEnd};
use sealgrade_verifier::redaction::Redaction;
use sealgrade_verifier::replies::{self, Act};
use serde::Serialize;
use serde_json::from_str;
use serde_json::value::RawValue;

use super::redact::listed;
use super::{Answer, Home, admitted, slug};
use crate::report::terminal::{self, BOLD, DIM, say};
use crate::store::each_line;

/// Print a listing's latest probe, and what was sealed for it since
#[derive(Args)]
#[command(after_help = "Examples:\n  sealgrade log acme-email\n  sealgrade log acme-email --all --json")]
pub struct Log {
    /// The listing's slug
    #[arg(value_parser = slug)]
    slug: Slug,
    /// Include every probe, admission, pause and claim, oldest first
    #[arg(long)]
    all: bool,
    /// Print the records as JSON, each in full and with its address (its hash)
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Logged<'l> {
    slug: &'l Slug,
    /// How many records were left out.
    earlier: u64,
    records: Vec<Record>,
}

#[derive(Serialize)]
pub(super) struct Record {
    address: Digest,
    at: Time,
    /// For a withheld record, what its stub keeps.
    body: Box<RawValue>,
    kind: String,
    seq: u64,
    #[serde(skip_serializing_if = "sealgrade_log::is_default")]
    withheld: bool,
}

impl Log {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let store = home.open()?.reader()?.frozen()?;
        let entry = admitted(&store, &self.slug)?;
        let mut log = Logged { slug: &self.slug, earlier: 0, records: Vec::new() };
        store.runs_of(&self.slug, |_, lines| {
            for line in each_line(lines) {
                let record = Record::read(line)?;
                if !self.all && record.opens_a_probe()? {
                    log.earlier += std::mem::take(&mut log.records).len() as u64;
                }
                log.records.push(record);
            }
            anyhow::Ok(())
        })?;
        if self.all {
            // A claim is about a whole domain, so it is filed under no one listing.
            log.records.extend(
                store
                    .claims_on(&entry.revision.listing.domains)?
                    .iter()
                    .map(|line| Record::read(line))
                    .collect::<Result<Vec<_>>>()?,
            );
            log.records.sort_by_key(|record| record.seq);
        }
        // A pager may keep this command waiting, and `redact` waits for every reader of the store.
        drop(store);
        if self.json {
            return terminal::json(&log).map(|()| Answer::Yes);
        }
        log.records.iter().try_for_each(Record::print)?;
        if log.earlier > 0 {
            say(format_args!("Pass --all for the {}.", count(log.earlier, "earlier record")));
        }
        Ok(Answer::Yes)
    }
}

impl Record {
    pub(super) fn read(line: &[u8]) -> Result<Self> {
        let (Envelope { at, body, kind, seq, withheld, .. }, address) = Envelope::read(line)?;
        let (body, kind) = (serde_json::from_slice(body)?, kind.to_owned());
        Ok(Self { address, at, body, kind, seq, withheld: withheld.is_some() })
    }

    pub(super) fn body(&self) -> &str {
        self.body.get()
    }

    pub(super) fn print(&self) -> Result<()> {
        say(format_args!("{DIM}{:>7}{DIM:#}  {}", self.seq, in_words(self)?));
        Ok(())
    }

    /// A scan follows its probe, and is shown with it.
    fn opens_a_probe(&self) -> Result<bool> {
        Ok(self.kind == Kind::Probe.as_str()
            && (self.withheld || from_str::<ProbeStart>(self.body())?.inputs.scan.is_none()))
    }
}

fn in_words(Record { at, body, kind, withheld, .. }: &Record) -> Result<String> {
    let body = body.get();
    let event = |at: Time, what: &str| format!("{BOLD}{at}  {}{BOLD:#}", printable(what));
    Ok(match Kind::parse(kind) {
        Some(kind @ (Kind::Lookup | Kind::Exchange | Kind::ProbeEnd)) if *withheld => {
            format!("  withheld: {}", kind.in_words())
        }
        Some(kind) if *withheld => event(*at, &format!("withheld: {}", kind.in_words())),
        Some(Kind::Redaction) => {
            let Redaction { reason, records, .. } = from_str(body)?;
            event(*at, &format!("redacted {}: {reason}", listed(records.iter().map(|record| record.seq))))
        }
        Some(Kind::Reply) => event(*at, &format!("reply: {}", reply(&from_str(body)?))),
        Some(Kind::Listing) => {
            let Admission { by, revision, .. } = from_str(body)?;
            event(
                *at,
                &format!("admitted {revision}{}", by.map(|by| format!(", reviewed by {by}")).unwrap_or_default()),
            )
        }
        Some(Kind::Delist) => event(*at, &format!("delisted: {}", from_str::<Delisting>(body)?.reason)),
        Some(Kind::Pause) => event(*at, &format!("paused: {}", from_str::<Pausing>(body)?.reason)),
        Some(Kind::Resume) => event(*at, "resumed"),
        Some(Kind::Probe) => {
            let ProbeStart { started_at, inputs, .. } = from_str(body)?;
            event(started_at, if inputs.scan.is_some() { "scan" } else { "probe" })
        }
        Some(Kind::Pin) => event(*at, "pinned on the board"),
        Some(Kind::Exchange) => exchange(&Exchange::parse(body.as_bytes())?),
        Some(Kind::Lookup) => match from_str(body)? {
            Lookup::Client { .. } => "  looked for a saved OAuth client".to_owned(),
            Lookup::Dns { name, .. } => format!("  looked up the TXT records of {}", printable(&name)),
        },
        Some(Kind::ProbeEnd) => match from_str::<ProbeEnd>(body)?.ending {
            Ending::Complete => "  complete".to_owned(),
            Ending::Interrupted => "  interrupted, so it has no result".to_owned(),
        },
        _ => event(*at, kind),
    })
}

fn reply(reply: &replies::Reply) -> String {
    let domain = reply.domain().unwrap_or_default();
    match reply {
        replies::Reply::Report { .. } => "a report".to_owned(),
        replies::Reply::Lapse { .. } => format!("the claim on {domain} lapsed"),
        replies::Reply::VendorRun(_) => format!("a run by {domain}"),
        replies::Reply::Signed(signed) => match signed.request.act {
            Act::Claim { .. } => format!("a claim on {domain}"),
            Act::Reassess { .. } => format!("a request by {domain} to reassess"),
            Act::Attest { .. } => format!("an attestation by {domain}"),
        },
    }
}

fn exchange(Exchange { place, request, result, took_ms, .. }: &Exchange) -> String {
    let (status, came) = match result {
        Reply::Response(response) => (response.status.to_string(), count(response.body.size.into(), "byte")),
        Reply::None(silence) => ("---".to_owned(), silence.detail.clone()),
    };
    let remark = format!("{place}, {came}, {took_ms} ms");
    format!("  {status} {} {}  {DIM}{}{DIM:#}", request.method, printable(&request.url), printable(&remark))
}
