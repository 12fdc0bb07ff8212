//! Scans that anyone can ask for (docs/serving.md). Each is sealed in a log of its own, and kept for a time in
//! `records/public-scans/`. Nothing here writes to the catalog's store, or takes its lock.

mod limits;
mod off_limits;
mod register;
mod releases;
mod scan;
mod worker;

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use sealgrade_model::listing::{Declared, Scorecard};

pub use self::limits::Exceeded;
use self::register::{Entered, Register};
pub use self::releases::archive;
pub use self::scan::{Host, Id, Scan, Sealed, Stage};
use crate::input::lint;
use crate::input::listing_file::{self, ToToml};
use crate::input::typed_site::{self, NoSite};
use crate::system::{clock, files};
use crate::workspace::Workspace;

const FOLDER: &str = "public-scans";
pub struct PublicScans {
    /// The workspace as it was when the server started.
    at_start: Workspace,
    folder: PathBuf,
    register: Mutex<Register>,
}

/// The scan that answers a request.
pub struct Answered {
    pub scan: Scan,
    /// The host has had its scans for the day, and this is the site's latest.
    pub is_earlier: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    NoSite(#[from] NoSite),
    #[error("that site cannot be scanned: {0}")]
    Unlistable(String),
    #[error("this server does not scan that site, at the request of its owner or of the operator")]
    Excluded,
    #[error("the operator has turned scans off")]
    Off,
    #[error(transparent)]
    Limit(#[from] Exceeded),
}

impl PublicScans {
    /// Starts on whatever was left waiting. `None` unless the workspace's settings turn public scans on.
    pub fn start(workspace: &Workspace) -> Result<Option<Arc<Self>>> {
        if !workspace.settings.public_scans {
            return Ok(None);
        }
        let folder = workspace.records().join(FOLDER);
        files::private_folder(&folder)?;
        // It holds visitors' addresses, and a workspace may be kept in git.
        files::write(&folder.join(".gitignore"), b"*\n")?;
        let register = Mutex::new(Register::open(&folder)?);
        let scans = Arc::new(Self { at_start: workspace.clone(), folder, register });
        scans.drop_what_is_due()?;
        worker::start(scans.clone()).map(|()| Some(scans))
    }

    /// Queues a scan of the site that was typed. Nothing is sent yet. Every scan has the three scorecards that only read, so
    /// that nobody can put a poorer report in the place of a host's latest.
    pub fn ask(&self, typed: &str, signs_up: bool, client: IpAddr) -> Result<Result<Answered, Refusal>> {
        let workspace = self.workspace();
        let scorecards = Scorecard::ALL.into_iter().filter(|one| signs_up || *one != Scorecard::Signup).collect();
        let scan = match typed_site::root(typed, workspace.settings.probing.network) {
            Ok(site) => Scan::new(site, scorecards, clock::now())?,
            Err(why) => return Ok(Err(why.into())),
        };
        if let Err(refusal) = listing_for(&scan, &workspace)? {
            return Ok(Err(refusal));
        }
        Ok(match self.register().enter(scan, client, &workspace.settings.scan_limits)? {
            Entered::UnderWay(scan) => Ok(Answered { scan, is_earlier: false }),
            Entered::Earlier(scan) => Ok(Answered { scan, is_earlier: true }),
            Entered::Refused(exceeded) => Err(exceeded.into()),
        })
    }

    /// `None` for a scan that was dropped, or whose site the operator has excluded since.
    pub fn scan(&self, id: &Id) -> Result<Option<Scan>> {
        let limits = self.workspace().settings.scan_limits;
        Ok(self.register().scan(id)?.filter(|scan| !limits.excludes(&scan.host().name)))
    }

    /// The host's completed scans, newest first.
    pub fn completed(&self, host: &Host) -> Result<Vec<Scan>> {
        if self.workspace().settings.scan_limits.excludes(&host.name) {
            return Ok(Vec::new());
        }
        Ok(host.pick(self.register().completed(&host.name)?))
    }

    /// How many scans have waited longer than this one.
    pub fn ahead_of(&self, id: &Id) -> Result<u64> {
        self.register().ahead_of(id)
    }

    pub fn keep_days(&self) -> u32 {
        self.workspace().settings.scan_limits.keep_days.get()
    }

    /// The folder of a completed scan's release.
    pub fn release_of(&self, id: &Id) -> PathBuf {
        self.releases().join(id.as_str())
    }

    fn releases(&self) -> PathBuf {
        self.folder.join("releases")
    }

    fn drop_what_is_due(&self) -> Result<()> {
        let dropped = self.register().drop_what_is_due(clock::now(), &self.workspace().settings.scan_limits)?;
        dropped.iter().try_for_each(|id| remove(&self.release_of(id)))
    }

    /// The workspace with its present settings, so that a new limit or pace holds at once. While the operator is editing
    /// them they may be unreadable, and then those from the start hold.
    fn workspace(&self) -> Workspace {
        Workspace::open(&self.at_start.folder).unwrap_or_else(|_| self.at_start.clone())
    }

    fn register(&self) -> MutexGuard<'_, Register> {
        self.register.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The listing that the scan follows, if the site may be scanned now. It has no interface, so no job can be called.
fn listing_for(scan: &Scan, workspace: &Workspace) -> Result<Result<Declared, Refusal>> {
    let settings = &workspace.settings;
    if !settings.public_scans {
        return Ok(Err(Refusal::Off));
    }
    if off_limits::is_left_alone(&scan.site, workspace)? {
        return Ok(Err(Refusal::Excluded));
    }
    let made = listing_file::for_site(scan.site.as_str(), scan.scorecards.clone());
    let linted = lint::lint("the site", made.to_toml().as_bytes(), settings.probing.network);
    let error = linted.diagnostics.iter().rfind(|diagnostic| diagnostic.is_error());
    Ok(linted
        .declared
        .ok_or_else(|| Refusal::Unlistable(error.map(|error| error.message().to_owned()).unwrap_or_default())))
}

/// Removes a folder, if it is there.
fn remove(folder: &Path) -> Result<()> {
    match std::fs::remove_dir_all(folder) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
            Err(files::failed("remove", folder)(error).into())
        }
        _ => Ok(()),
    }
}
