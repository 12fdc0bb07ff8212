//! One probe or scan with no workspace. Its records are chained in memory, so its card is built by the same code as any
//! other. Its OAuth clients are stored in the user's cache folder, so that a second run does not register again.

use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use sealgrade_log::chain::Head;
use sealgrade_log::{Digest, Time};
use sealgrade_method::asking::clients::Server;
use sealgrade_method::asking::{Answers, Ask, Need};
use sealgrade_method::policy::Pinned;
use sealgrade_method::procedure;
use sealgrade_method::replay::{Concluded, Report};
use sealgrade_model::edition::Edition;
use sealgrade_model::listing::Declared;
use sealgrade_verifier::catalog::{Entry, KeptClient};
use sealgrade_verifier::record::{Admission, Kind};

use super::{Ended, Journal, Planner, Prober};
use crate::net::transport::Reroutes;
use crate::report::terminal;
use crate::store::{Encoded, Finished, Run};
use crate::system::{clock, files};
use crate::workspace::settings::Probing;

const MAX_CLIENT_FILE: usize = 1 << 20;

/// The requests with which a probe would begin. Nothing is sent.
pub fn first_requests(listing: &Declared, probing: &Probing) -> Result<Vec<Ask>> {
    let needs = procedure::run(Edition::CURRENT, &listing.resolve()?, &probing.inputs(), &Answers::default()).needs;
    Ok(needs.into_iter().filter_map(|need| if let Need::Request(ask) = need { Some(ask) } else { None }).collect())
}

/// The listing's entry before the probe, and the probe's report.
pub fn once(listing: Declared, probing: &Probing) -> Result<(Entry, Report)> {
    let ((entry, mut head), cache) = (admit(listing)?, Arc::new(Cache::new(&probing.reroutes)));
    let clients = cache.clone();
    let prober = Prober::new(probing, move |server| clients.load(server))?;
    let (finished, failure) = run(&prober, &entry, None, entry.touched_at)?;
    if let Err(error) = cache.save(&finished) {
        terminal::warn(format_args!(
            "the OAuth client could not be saved, so the next check will register again: {error:#}"
        ));
    }
    match finished.chain(&mut head, clock::now())?.1 {
        Concluded::Probe(Some(report)) => Ok((entry, report)),
        _ => Err(failure.context("the probe did not finish")?.context("the probe was interrupted")),
    }
}

/// The listing's entry, updated with the scan.
pub fn scan_once(listing: Declared, probing: &Probing, planner: &Planner, policy: &Pinned) -> Result<Entry> {
    let (mut entry, mut head) = admit(listing)?;
    let (run, concluded) = scan_entry(&entry, entry.touched_at, probing, planner)?.chain(&mut head, clock::now())?;
    entry.take_in(concluded, policy, run.last()?.at);
    Ok(entry)
}

/// A complete scan, for the caller to seal.
pub fn scan_entry(entry: &Entry, started_at: Time, probing: &Probing, planner: &Planner) -> Result<Finished> {
    let (finished, failure) = run(&Prober::new(probing, |_| Ok(None))?, entry, Some(planner), started_at)?;
    failure.map_or(Ok(finished), |failure| Err(failure.context("the scan was interrupted")))
}

fn admit(listing: Declared) -> Result<(Entry, Head)> {
    let (admission, mut head) = (Admission::new(listing)?, Head::default());
    let admitted = Run::chain(&mut head, clock::now(), &[Encoded::new(Kind::Listing, &admission)?])?.last()?;
    Ok((Entry::admit(None, admission, admitted), head))
}

/// Returns the finished probe, and the error that interrupted it, if any.
fn run(
    prober: &Prober,
    entry: &Entry,
    planner: Option<&Planner>,
    started_at: Time,
) -> Result<(Finished, Option<anyhow::Error>)> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let Ended { finished, failure, .. } = runtime.block_on(prober.probe(
        prober.begin(entry, planner.map(|planner| (planner, entry.revision.listing.scorecards())), started_at)?,
        &Journal::default(),
        &Default::default(),
    ))?;
    let failure = failure.or_else(|| finished.flaw.clone().map(anyhow::Error::msg));
    Ok((finished, failure))
}

/// The cache of OAuth clients, with one file for each authorization server. It is locked from the first look-up on, so
/// two `check` commands that run at once take turns.
struct Cache {
    /// Keeps the clients of stand-ins apart from those of the real servers, whose URLs they share.
    reroutes: String,
    lock: Mutex<Option<File>>,
}

impl Cache {
    fn new(reroutes: &Reroutes) -> Self {
        Self { reroutes: reroutes.all.iter().map(|reroute| format!(" {reroute}")).collect(), lock: Mutex::default() }
    }

    fn load(&self, server: &Server) -> Result<Option<KeptClient>> {
        let path = self.file_of(server)?;
        let mut lock = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        if lock.is_none() {
            let path = path.with_file_name("lock");
            // Ignore a failure here. `save` reports an unwritable cache if there is a client to store.
            *lock = files::with_folder(&path, || File::create(&path)).and_then(|file| file.lock().map(|()| file)).ok();
        }
        Ok(files::read(&path, MAX_CLIENT_FILE).ok().and_then(|json| serde_json::from_slice(&json).ok()))
    }

    fn save(&self, finished: &Finished) -> Result<()> {
        for event in finished.clients() {
            let before = self.load(&event.query.server)?;
            let mut kept = before.clone();
            KeptClient::apply(&mut kept, &event.happened, &finished.start.slug, finished.start.started_at);
            if kept != before {
                files::replace(&self.file_of(&event.query.server)?, &serde_json::to_vec(&kept)?, true)?;
            }
        }
        Ok(())
    }

    fn file_of(&self, server: &Server) -> Result<PathBuf> {
        let folder = dirs::cache_dir().context("there is no cache folder to keep OAuth clients in: set HOME")?;
        let name = Digest::of((serde_json::to_string(server)? + &self.reroutes).as_bytes()).hex();
        Ok(folder.join("sealgrade/clients").join(name))
    }
}
