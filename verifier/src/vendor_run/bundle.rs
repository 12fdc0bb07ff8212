//! A bundle is one text file of chained records, framed like the log's: a `run`, its `exchange`s, and an optional
//! `attestation`. Its digest covers the lines before the attestation, each with its LF.

use sealgrade_log::canonical::CanonicalError;
use sealgrade_log::chain::{Envelope, Head};
use sealgrade_log::{Digest, Time, canonical};
use sealgrade_method::asking::inputs::Inputs;
use sealgrade_model::edition::{Edition, UnknownEdition};
use sealgrade_model::exchange::Exchange;
use sealgrade_model::listing::Slug;
use serde::{Deserialize, Serialize};

use super::RunError;
use super::attestation::Attestation;

pub(crate) const MAX_BUNDLE: usize = 64 << 10;

pub struct Bundle {
    pub start: RunStart,
    pub exchanges: Vec<Exchange>,
    pub attestation: Option<Attestation>,
    /// The bundle's lines, without the attestation.
    pub text: String,
}

/// A bundle's first record. It ties the run to one operator, listing revision and interface.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunStart {
    pub credential: Credential,
    pub edition: Edition,
    pub inputs: Inputs,
    pub interface: String,
    /// The origin of the operator's log.
    pub origin: String,
    pub revision: Digest,
    pub slug: Slug,
    pub started_at: Time,
}

/// Where the API key was sent, and under what name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Credential {
    /// A header, named in lower case.
    Header(String),
    Query(String),
    /// A member of the JSON body.
    Member(String),
}

impl Credential {
    pub(super) fn header(&self) -> Option<&str> {
        if let Self::Header(name) = self { Some(name) } else { None }
    }
}

impl Bundle {
    pub fn new(start: RunStart, exchanges: Vec<Exchange>) -> Result<Self, RunError> {
        let mut head = Head::default();
        let mut text = line(&mut head, start.started_at, "run", canonical::to_vec(&start))?;
        for exchange in &exchanges {
            text += &line(&mut head, start.started_at, "exchange", exchange.encode())?;
        }
        Ok(Self { start, exchanges, attestation: None, text })
    }

    /// Ignores a byte-order mark, and line endings that mail or git has converted.
    pub fn parse(file: &str) -> Result<Self, RunError> {
        if file.len() > MAX_BUNDLE {
            return Err(altered("it is larger than 64 KiB"));
        }
        let (mut head, mut bundle) = (Head::default(), None::<Self>);
        for line in file.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|line| !line.is_empty()) {
            let record = Envelope::split(line.as_bytes()).map_err(altered)?;
            head.follow(&record, Digest::of(line.as_bytes())).map_err(altered)?;
            match (record.kind, &mut bundle) {
                ("run", None) => {
                    Edition::check_known_in(record.body)
                        .map_err(|UnknownEdition(edition)| RunError::Edition(edition))?;
                    let start = canonical::parse(record.body).map_err(altered)?;
                    bundle = Some(Self { start, exchanges: Vec::new(), attestation: None, text: format!("{line}\n") });
                }
                ("exchange", Some(bundle @ Self { attestation: None, .. })) => {
                    bundle.exchanges.push(Exchange::parse(record.body).map_err(altered)?);
                    bundle.text.extend([line, "\n"]);
                }
                ("attestation", Some(bundle @ Self { attestation: None, .. })) => {
                    bundle.attestation = Some(canonical::parse(record.body).map_err(altered)?)
                }
                _ => return Err(altered(format!("record {} is out of place", record.seq))),
            }
        }
        bundle.ok_or_else(|| altered("it is empty"))
    }

    /// The digest that an attestation covers.
    pub fn digest(&self) -> Digest {
        Digest::of(self.text.as_bytes())
    }

    /// The whole file, with its attestation if it has one.
    pub fn file(&self) -> Result<String, RunError> {
        let mut head = Head::default();
        for line in self.text.lines() {
            head.follow(&Envelope::split(line.as_bytes()).map_err(altered)?, Digest::of(line.as_bytes()))
                .map_err(altered)?;
        }
        let last = self
            .attestation
            .as_ref()
            .map(|attestation| line(&mut head, self.start.started_at, "attestation", canonical::to_vec(attestation)));
        Ok(format!("{}{}", self.text, last.transpose()?.unwrap_or_default()))
    }
}

fn line(head: &mut Head, at: Time, kind: &str, body: Result<Vec<u8>, CanonicalError>) -> Result<String, RunError> {
    let (line, _) = head.seal(at, kind, &body.map_err(altered)?).map_err(altered)?;
    Ok(format!("{}\n", String::from_utf8_lossy(&line)))
}

fn altered(how: impl ToString) -> RunError {
    RunError::Altered(how.to_string())
}
