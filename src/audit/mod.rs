//! Audits a published site from the auditor's own machine: its log, the files that people see, and some of its vendors.

mod expected;
mod key;
mod live;
pub mod reprobe;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sealgrade_log::Digest;
use sealgrade_log::note::VerifierKey;
use sealgrade_verifier::shell::{Folder, state_file};
use sealgrade_verifier::verify::{Demands, Options, Verified};
use url::Url;

pub use self::key::KeySource;
pub use self::live::{LiveFiles, Mismatch};
use crate::net::remote;
use crate::publish::mirror::{MirrorError, Mirrored, Site, Wanted, mirror};
use crate::system::{clock, files};

/// The auditor's own files, in the copy. A site cannot choose the path of anything that is written there.
const KEY_FILE: &str = ".audit/key";
const STATE_FILE: &str = ".audit/state.jsonl";
/// How many times an audit starts over because the site was published again during it.
const RESTARTS: usize = 2;

pub struct Auditor<'a> {
    pub site: &'a Site,
    pub folder: &'a Path,
    pub demands: &'a Demands,
    /// Check every live file, and not a sample.
    pub all_pages: bool,
}

pub struct Audited {
    pub verified: Verified,
    /// The copy that was verified.
    pub release: Folder,
    pub live: LiveFiles,
}

/// Where a site's audits are kept unless the auditor names a folder.
pub fn default_folder(url: &Url) -> Result<PathBuf> {
    let data = dirs::data_local_dir().context("there is no folder to keep the audit in: name one with --dir")?;
    let url = remote::as_folder(url.clone());
    let host = url.host_str().unwrap_or_default().replace(|one: char| !one.is_ascii_alphanumeric() && one != '.', "-");
    Ok(data.join("sealgrade/audits").join(format!("{host}-{}", &Digest::of(url.as_str().as_bytes()).hex()[..12])))
}

impl Auditor<'_> {
    /// The key that an earlier audit pinned, or else the one in DNS.
    pub fn find_key(&self, dns_server: Option<SocketAddr>) -> Result<(VerifierKey, KeySource)> {
        match key::pinned(&self.folder.join(KEY_FILE))? {
            Some(pinned) => Ok((pinned, KeySource::Pinned)),
            None => key::from_dns(self.site, dns_server),
        }
    }

    /// Brings the copy up to date, and pins the log's current key, only if the release verifies.
    pub fn audit(&self, key: &VerifierKey) -> Result<Audited, MirrorError> {
        let state = self.folder.join(STATE_FILE);
        for _ in 0..=RESTARTS {
            let wanted = Wanted { state: Some(&state), ..Wanted::whole(self.demands.options(key)) };
            let wanted = Wanted { options: Options { now: Some(clock::now()), ..wanted.options }, ..wanted };
            let Mirrored { verified, signatures, .. } = mirror(self.site, self.folder, wanted)?;
            let verified = verified.context("the copy is incomplete")?;
            state_file::write(&state, &verified).map_err(files::failed("write", &state))?;
            let current = verified.report.keys.last().unwrap_or(key);
            files::replace(&self.folder.join(KEY_FILE), format!("{current}\n").as_bytes(), false)?;

            let release = Folder::at(self.folder).map_err(files::failed("read", self.folder))?;
            let live = live::check(self.site, &verified, &release, signatures, self.all_pages)?;
            let copied = files::checkpoint_in(self.folder).map(|(signed, _)| signed);
            if live.mismatches.is_empty() || self.site.checkpoint()? == copied {
                return Ok(Audited { verified, release, live });
            }
        }
        Err(MirrorError::KeptChanging)
    }
}
