//! Auditors check the log against the site at `base_url`, so a new release must extend the one there. The site counts
//! as empty only if it says that it has no checkpoint. If it cannot be reached, the release is refused.

use anyhow::{Context, Result, bail, ensure};
use sealgrade_log::checkpoint::Checkpoint;
use sealgrade_model::guard::Network;
use url::Url;

use crate::net::remote;
use crate::publish::mirror::Site;
use crate::store::{Ledger, StoreError};
use crate::system::clock::{Dispute, Skew};
use crate::workspace::settings::Settings;

pub(super) fn check(settings: &Settings, ledger: &Ledger) -> Result<()> {
    let Some(url) = settings.base_url.as_ref().filter(|_| !settings.offline) else { return Ok(()) };
    let (live, skew) = ask(url, settings).with_context(|| {
        format!("cannot tell whether this log extends {url} (try again, or pass --offline to publish unchecked)")
    })?;
    let is_judged = settings.probing.network == Network::Public && !ledger.accepts_clock;
    if let Some(skew) = skew.filter(|skew| is_judged && skew.is_far()) {
        bail!(StoreError::Clock(Dispute::new(skew)));
    }
    live.map_or(Ok(()), |live| super::check_extends(ledger.store(), url, &live))
}

/// The site's checkpoint, and our clock's skew from the site's.
fn ask(url: &Url, settings: &Settings) -> Result<(Option<Checkpoint>, Option<Skew>)> {
    ensure!(
        remote::network_of(url)? == Network::Loopback || settings.probing.network == Network::Public,
        "a loopback workspace connects only to this machine"
    );
    let site = Site::new(url, settings.probing.ca_file.as_deref())?;
    Ok((site.checkpoint()?.map(|signed| signed.unverified().clone()), site.skew()))
}
