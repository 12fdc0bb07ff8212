//! Reads an earlier result to compare with: what `check --json` or `scan --json` printed, or a published twin.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use sealgrade_log::Digest;
use sealgrade_method::policy::{Letter, Outcome, Step};
use sealgrade_method::scan::{CheckResult, Credit};
use sealgrade_model::edition::Edition;
use sealgrade_model::listing::Scorecard;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::text;
use crate::system::files;

const MAX_BYTES: usize = 32 << 20;
const CARD: &str = "sealgrade.card/1";
const SCAN: &str = "sealgrade.scan/1";

#[derive(Deserialize)]
pub struct EarlierCard {
    pub slug: String,
    pub letter: Letter,
    #[serde(default)]
    pub edition: Edition,
    pub digests: Digests,
    pub interface: Option<String>,
    pub steps: Vec<EarlierStep>,
    pub paths: Vec<EarlierPath>,
    pub exchanges: Vec<EarlierExchange>,
}

#[derive(Deserialize)]
pub struct EarlierExchange {
    pub url: String,
    pub status: Option<u16>,
}

#[derive(Deserialize)]
pub struct Digests {
    pub policy: Digest,
}

#[derive(Deserialize)]
pub struct EarlierStep {
    pub step: Step,
    pub outcome: Outcome,
    pub acts: Vec<String>,
}

#[derive(Deserialize)]
pub struct EarlierPath {
    pub interface: String,
    pub steps: Vec<EarlierStep>,
}

#[derive(Deserialize)]
pub struct EarlierScan {
    /// By the scorecard's name.
    #[serde(default)]
    pub scorecards: BTreeMap<String, EarlierScore>,
    pub scan: Option<EarlierScanFacts>,
}

#[derive(Deserialize)]
pub struct EarlierScanFacts {
    pub site: String,
    #[serde(default)]
    pub edition: Edition,
}

#[derive(Deserialize)]
pub struct EarlierScore {
    pub score: Option<u8>,
    pub policy: Digest,
    pub checks: Vec<EarlierCheck>,
}

#[derive(Deserialize)]
pub struct EarlierCheck {
    pub id: String,
    pub result: CheckResult,
    pub credit: Credit,
}

#[derive(Deserialize)]
struct Heading {
    format: Option<String>,
    #[serde(default)]
    pending: bool,
}

pub fn card(path: &Path) -> Result<EarlierCard> {
    read(path, &[CARD], "save one with `sealgrade check --json`, or download a published cards/SLUG.json")
}

/// It must have one of the scorecards that are to be run.
pub fn scan(path: &Path, scorecards: &[Scorecard]) -> Result<EarlierScan> {
    let mend = "save one with `sealgrade scan --json`, or download a published scans/SLUG.json";
    let earlier: EarlierScan = read(path, &[SCAN, CARD], mend)?;
    let has_one = scorecards.iter().any(|scorecard| earlier.scorecards.contains_key(scorecard.as_str()));
    ensure!(has_one, "the baseline {} has none of this scan's scorecards: {mend}", path.display());
    Ok(earlier)
}

fn read<T: DeserializeOwned>(path: &Path, formats: &[&str], mend: &str) -> Result<T> {
    let name = path.display().to_string();
    ensure!(!name.contains("://"), "--baseline takes a file: download {name} first");
    let bytes = files::read(path, MAX_BYTES)?;
    ensure!(bytes.len() <= MAX_BYTES, "the baseline {name} is over {} MiB: {mend}", MAX_BYTES >> 20);
    let text = text::decode_file(&bytes).with_context(|| format!("the baseline {name}"))?;
    ensure!(
        !text.trim().is_empty(),
        "the baseline {name} is empty, perhaps because this command's output is redirected to it: {mend}"
    );
    let unreadable =
        |error: serde_json::Error| anyhow::anyhow!("the baseline {name} is not a JSON twin ({error}): {mend}");
    match serde_json::from_str(&text).map_err(unreadable)? {
        Heading { pending: true, .. } => {
            bail!("the baseline {name} has no letter, since its probe was pending: {mend}")
        }
        Heading { format: Some(format), .. } if formats.contains(&&*format) => {
            serde_json::from_str(&text).map_err(unreadable)
        }
        Heading { format, .. } => {
            let found = format.as_deref().unwrap_or("none");
            bail!("the baseline {name} has the format {found}, where {} is needed: {mend}", formats.join(" or "))
        }
    }
}
