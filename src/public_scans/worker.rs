//! Runs the queued scans, on threads of their own. If a workspace has several servers, one of them does this at a time.

use std::fs::{self, File};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, sleep};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use sealgrade_log::text::printable;
use sealgrade_model::listing::Scorecard;

use super::{Id, PublicScans, Scan, Sealed, Stage, listing_for, off_limits, releases, remove};
use crate::input::shipped;
use crate::net::transport::Crowded;
use crate::prober::Planner;
use crate::prober::signup::Scanner;
use crate::publish::sealed_scan::scan_and_seal;
use crate::report::terminal;
use crate::system::files;
use crate::workspace::outside::Outside;
use crate::workspace::settings::Probing;

/// How many scans run at once.
const WORKERS: usize = 2;
const QUEUE_INTERVAL: Duration = Duration::from_millis(200);
const UPKEEP_INTERVAL: Duration = Duration::from_secs(60);
/// A scan that was running at this many stops in a row may be their cause.
const MAX_STARTS: u8 = 3;
/// Each running scan has a folder in this one, with its log and its key.
const SCRATCH: &str = "running";
const OUR_FAULT: &str = "the scan could not be finished, through no fault of the site";

/// The threads run until the process ends. A scan that is cut off by that is started again by the next.
pub(super) fn start(scans: Arc<PublicScans>) -> Result<()> {
    let path = scans.folder.join("lock");
    let lock = File::create(&path).map_err(files::failed("create", &path))?;
    thread::Builder::new().spawn(move || {
        until_it_works(|| lock.lock().map_err(Into::into).and_then(|()| recover(&scans)));
        thread::scope(|scope| {
            for _ in 0..WORKERS {
                scope.spawn(|| work(&scans));
            }
            loop {
                sleep(UPKEEP_INTERVAL);
                until_it_works(|| scans.drop_what_is_due());
            }
        })
    })?;
    Ok(())
}

/// For work that can fail only by a fault of this machine, such as a full disk.
fn until_it_works<T>(work: impl Fn() -> Result<T>) -> T {
    loop {
        match work() {
            Ok(done) => return done,
            Err(error) => warn(&error),
        }
        sleep(UPKEEP_INTERVAL);
    }
}

fn warn(error: &anyhow::Error) {
    let error = format!("{error:#}");
    match tracing::dispatcher::has_been_set() {
        true => tracing::error!(work = "public scan", error = &*printable(&error), "failed"),
        false => terminal::warn(format_args!("a public scan failed: {}", printable(&error))),
    }
}

/// Puts right whatever the last process left half done.
fn recover(scans: &PublicScans) -> Result<()> {
    let cut_off = scans.register().running()?;
    for scan in cut_off {
        // A sign-up may have been submitted, and must not be submitted twice for one request.
        let may_repeat = scan.starts < MAX_STARTS && !scan.scorecards.contains(&Scorecard::Signup);
        let stage = if may_repeat { Stage::Queued } else { Stage::Failed(OUR_FAULT.into()) };
        scans.register().save(&Scan { stage, ..scan })?;
    }
    for folder in fs::read_dir(scans.releases()).into_iter().flatten().flatten() {
        let id = Id::parse(&folder.file_name().to_string_lossy());
        let scan = id.map(|id| scans.register().scan(&id)).transpose()?.flatten();
        if folder.path().is_dir() && scan.is_none_or(|scan| scan.sealed().is_none()) {
            remove(&folder.path())?;
        }
    }
    remove(&scans.folder.join(SCRATCH))
}

fn work(scans: &Arc<PublicScans>) {
    loop {
        let Some(scan) = until_it_works(|| scans.register().start_next()) else {
            sleep(QUEUE_INTERVAL);
            continue;
        };
        let ended = catch_unwind(AssertUnwindSafe(|| run(scans, &scan))).unwrap_or_else(|_| Err(anyhow!("it crashed")));
        let stage = ended.unwrap_or_else(|error| {
            until_it_works(|| scans.register().excuse(&scan));
            Stage::Failed(reason_for(&error))
        });
        tracing::info!(id = scan.id.as_str(), site = scan.site.as_str(), result = stage.as_str(), "scanned on request");
        let scan = Scan { stage, ..scan };
        until_it_works(|| {
            remove(&scans.folder.join(SCRATCH).join(scan.id.as_str()))?;
            if scan.sealed().is_none() {
                remove(&scans.release_of(&scan.id))?;
            }
            scans.register().save(&scan)?;
            scans.drop_what_is_due()
        });
    }
}

/// What the public is told of a failure on our side. The operator is told the rest.
fn reason_for(error: &anyhow::Error) -> String {
    let inner = error.downcast_ref::<io::Error>().and_then(io::Error::get_ref);
    if inner.is_some_and(|inner| inner.is::<Crowded>()) {
        return Crowded.to_string();
    }
    warn(error);
    OUR_FAULT.into()
}

fn run(scans: &Arc<PublicScans>, scan: &Scan) -> Result<Stage> {
    let workspace = scans.workspace();
    // The site may have been paused or excluded while the scan waited.
    let listing = match listing_for(scan, &workspace)? {
        Ok(listing) => listing,
        Err(refusal) => return Ok(Stage::Failed(refusal.to_string())),
    };
    let (settings, slug) = (&workspace.settings, listing.slug.clone());
    let probing =
        Probing { for_a_stranger: Some(off_limits::check(scans.clone(), scan.host())), ..settings.probing.clone() };
    let planner = Planner {
        network: probing.network,
        rubrics: shipped::rubrics(workspace.reader()?.rubrics()?, &scan.scorecards)?,
        // The outside services' quotas, and the judge's budget, are for the catalog.
        outside: Outside { dns_server: settings.outside.dns_server, ..Outside::default() },
        scanner: Scanner::Public(scans.folder.clone()),
    };
    let scratch = scans.folder.join(SCRATCH).join(scan.id.as_str());
    let (origin, site) = (format!("{}/scan/{}", settings.origin, scan.id), scratch.join("site"));
    let (entry, release) =
        scan_and_seal(listing, (&probing, &planner), |_| false, &origin, &scratch.join("log"), &site)?;
    let scanned = entry.scans.current.as_ref().context("the scan did not finish")?;
    if let Some(first) = scanned.cited.first().filter(|_| scanned.cited.iter().all(|cited| cited.status.is_none())) {
        return Ok(Stage::Failed(format!("the site did not answer ({})", first.says)));
    }
    Ok(Stage::Completed(Sealed {
        release,
        slug,
        scanned_at: scanned.at,
        scores: entry.scores(&planner.rubrics).into_iter().map(|(name, result)| (name, result.score)).collect(),
        bytes: releases::keep(&site, &scans.release_of(&scan.id))?,
    }))
}
