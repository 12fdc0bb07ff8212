//! Prepares a sign-up scan (docs/signup.md): its proof token, its reservation in the quotas, and its secrets. A scan is
//! counted before it starts and the count is corrected when it ends, so one that is killed stays counted.

mod quotas;

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sealgrade_log::Digest;
use sealgrade_method::asking::inputs::{Judge, Terms};
use sealgrade_method::scan::signup;
use sealgrade_model::exchange::Exchange;
use sealgrade_model::guard::Network;
use sealgrade_model::listing::Listing;

use self::quotas::{Quotas, Use};
use crate::redaction::ProbeSecrets;
use crate::system::{clock, files};
use crate::workspace::Workspace;
use crate::workspace::judge::Configured;

const QUOTAS_FILE: &str = "signup-quotas.json";
const LOCK_FILE: &str = "signup.lock";
const ID_FILE: &str = "scanner-id";
const MAX_FILE: usize = 1 << 20;

/// Identifies who signs up, which decides the token that the site must show and the quotas that apply.
#[derive(Clone)]
pub enum Scanner {
    /// The workspace in this folder, for a listing that asks for the scan.
    Catalog(PathBuf),
    /// The `scan` command, in a workspace's folder or in none.
    Command(Option<PathBuf>),
    /// The scans that strangers ask for. They have a token and quotas of their own, in this folder, so that an owner who
    /// allowed the catalog's sign-ups has not allowed these, and these use up none of the catalog's.
    Public(PathBuf),
}

/// A scan's reservation in the quotas.
pub struct Booking {
    folder: PathBuf,
    id: Digest,
    judge: Option<Judge>,
}

/// Returns the sign-up's terms and its reservation. There is no reservation if a quota refuses the scan.
pub fn terms(
    scanner: &Scanner,
    network: Network,
    judge: Option<&Configured>,
    listing: &Listing,
    secrets: &mut ProbeSecrets,
) -> Result<(Terms, Option<Booking>)> {
    let (folder, workspace) = match scanner {
        Scanner::Catalog(workspace) | Scanner::Command(Some(workspace)) => (workspace.join("records"), Some(workspace)),
        Scanner::Command(None) => (
            dirs::data_dir().context("there is no data folder to count sign-ups in: set HOME")?.join("sealgrade"),
            None,
        ),
        Scanner::Public(folder) => (folder.clone(), None),
    };
    let _lock = lock(&folder)?;
    let name = workspace.map_or_else(|| id_in(&folder), |workspace| id_of(workspace))?;
    let token = signup::proof_token(&name, &listing.site);

    let (id, host) = (Digest::from_bytes(crate::system::random::bytes()?), signup::domain_of(&listing.site).to_owned());
    let mut quotas = read(&folder)?;
    // A scan that a listing asks for counts against the quota of the listing's company.
    let client = match (scanner, listing.domains.first()) {
        (Scanner::Catalog(_) | Scanner::Public(_), Some(domain)) => domain,
        _ => "the command line",
    };
    let asked = Use { at: clock::now(), client: client.to_owned(), host, id, spent: 0 };
    let allowance = match quotas.book(asked, network, judge.is_some()) {
        Ok(allowance) => allowance,
        Err(refusal) => return Ok((Terms { judge: None, refused: Some(refusal.to_string()), token }, None)),
    };
    write(&folder, &quotas)?;
    // The prefix meets the usual password rules: upper case, lower case, a digit and a symbol.
    secrets.store_password(format!("Sg7!{}", hex::encode(&crate::system::random::bytes()?[..8])));
    let judge = judge.map(|judge| judge.sealed(allowance, secrets));
    Ok((Terms { judge: judge.clone(), refused: None, token }, Some(Booking { folder, id, judge })))
}

impl Booking {
    /// Records what the scan spent. A scan that found no proof of ownership is not counted, so that someone else's
    /// mistake cannot use up the owner's quota.
    pub fn settle(self, exchanges: &[Exchange]) -> Result<()> {
        let _lock = lock(&self.folder)?;
        let spent = self.judge.map_or(0, |judge| judge.cost_of(exchanges));
        let mut quotas = read(&self.folder)?;
        quotas.settle(self.id, signup::passed_ownership_proof(exchanges).then_some(spent));
        write(&self.folder, &quotas)
    }
}

/// A workspace's identity. The digest of its first record distinguishes it from another log of the same name, and stays
/// the same when the key changes.
fn id_of(folder: &Path) -> Result<String> {
    let workspace = Workspace::open(folder)?;
    Ok(format!("{} {}", workspace.settings.origin, Digest::of(&workspace.reader()?.lines(0..1)?)))
}

fn id_in(folder: &Path) -> Result<String> {
    let path = folder.join(ID_FILE);
    if !path.exists() {
        files::replace(&path, hex::encode(crate::system::random::bytes()?).as_bytes(), true)?;
    }
    Ok(String::from_utf8_lossy(&files::read(&path, MAX_FILE)?).trim().to_owned())
}

fn lock(folder: &Path) -> Result<File> {
    let path = folder.join(LOCK_FILE);
    let file = files::with_folder(&path, || File::create(&path)).and_then(|file| file.lock().map(|()| file));
    Ok(file.map_err(files::failed("lock", &path))?)
}

/// An unreadable file stops the scan, since treating it as empty would reset every quota.
fn read(folder: &Path) -> Result<Quotas> {
    let path = folder.join(QUOTAS_FILE);
    if !path.exists() {
        return Ok(Quotas::default());
    }
    serde_json::from_slice(&files::read(&path, MAX_FILE)?)
        .with_context(|| format!("{} is damaged: remove it to reset the sign-up counts", path.display()))
}

fn write(folder: &Path, quotas: &Quotas) -> Result<()> {
    Ok(files::replace(&folder.join(QUOTAS_FILE), &serde_json::to_vec(quotas)?, true)?)
}
