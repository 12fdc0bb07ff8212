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
use serde::Serialize;
use serde_json::from_str;
use serde_json::value::RawValue;

use super::{Answer, Home, admitted, slug};
use crate::report::terminal::{self, BOLD, DIM, say};

/// Print a listing's latest probe, and what was sealed for it since
#[derive(Args)]
#[command(after_help = "Examples:\n  sealgrade log acme-email\n  sealgrade log acme-email --all --json")]
pub struct Log {
    /// The listing's slug
    #[arg(value_parser = slug)]
    slug: Slug,
    /// Include every probe, admission and pause, oldest first
    #[arg(long)]
    all: bool,
    /// Print the records as JSON, each whole and with its address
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
struct Record {
    address: Digest,
    at: Time,
    body: Box<RawValue>,
    kind: String,
    seq: u64,
}

impl Log {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let store = home.open()?.reader()?.frozen()?;
        admitted(&store, &self.slug)?;
        let mut log = Logged { slug: &self.slug, earlier: 0, records: Vec::new() };
        store.runs_of(&self.slug, |_, lines| {
            for line in lines.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()) {
                let Envelope { at, body, kind, seq, .. } = Envelope::split(line)?;
                // A scan follows its probe, and is shown with it.
                let is_probe = kind == Kind::Probe.as_str()
                    && from_str::<ProbeStart>(str::from_utf8(body)?)?.inputs.scan.is_none();
                if !self.all && is_probe {
                    log.earlier += std::mem::take(&mut log.records).len() as u64;
                }
                let body = serde_json::from_slice(body)?;
                log.records.push(Record { address: Digest::of(line), at, body, kind: kind.to_owned(), seq });
            }
            anyhow::Ok(())
        })?;
        if self.json {
            return terminal::json(&log).map(|()| Answer::Yes);
        }
        log.records.iter().try_for_each(print)?;
        if log.earlier > 0 {
            say(format_args!("Pass --all for the {}.", count(log.earlier, "earlier record")));
        }
        Ok(Answer::Yes)
    }
}

fn print(Record { at, body, kind, seq, .. }: &Record) -> Result<()> {
    let body = body.get();
    let event = |at: Time, what: &str| format!("{BOLD}{at}  {}{BOLD:#}", printable(what));
    let line = match Kind::parse(kind) {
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
            Lookup::Client { .. } => "  looked for a kept OAuth client".to_owned(),
            Lookup::Dns { name, .. } => format!("  looked up the TXT records of {}", printable(&name)),
        },
        Some(Kind::ProbeEnd) => match from_str::<ProbeEnd>(body)?.ending {
            Ending::Complete => "  complete".to_owned(),
            Ending::Interrupted => "  interrupted, so it decided nothing".to_owned(),
        },
        _ => event(*at, kind),
    };
    say(format_args!("{DIM}{seq:>7}{DIM:#}  {line}"));
    Ok(())
}

fn exchange(Exchange { place, request, result, took_ms, .. }: &Exchange) -> String {
    let (status, came) = match result {
        Reply::Response(response) => (response.status.to_string(), count(response.body.size.into(), "byte")),
        Reply::None(silence) => ("---".to_owned(), silence.detail.clone()),
    };
    let remark = format!("{place}, {came}, {took_ms} ms");
    format!("  {status} {} {}  {DIM}{}{DIM:#}", request.method, printable(&request.url), printable(&remark))
}
