//! Where a stranger's scan may not go, whether the stranger names the place or the scanned site leads there.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use sealgrade_model::http::Method;
use sealgrade_model::listing::{HttpJob, Job};
use sealgrade_verifier::catalog::Entry;
use url::Url;

use super::{Host, PublicScans};
use crate::net::transport::ForAStranger;
use crate::system::clock;
use crate::workspace::Workspace;

/// A scan that sends another host more requests than this, as after a redirect to a new domain, is a scan of that host too.
const FEW_REQUESTS: u32 = 10;

/// Whether the operator has excluded the host, or it is on a domain of a paused listing. A pause promises the vendor that the
/// requests have stopped.
pub(super) fn is_left_alone(url: &Url, workspace: &Workspace) -> Result<bool> {
    Ok(listings_unless_left_alone(url, workspace)?.is_none())
}

/// The listings at the URL's host. `None` if that host [is left alone](is_left_alone).
fn listings_unless_left_alone(url: &Url, workspace: &Workspace) -> Result<Option<Vec<Entry>>> {
    if workspace.settings.scan_limits.excludes(&Host::of(url).name) {
        return Ok(None);
    }
    Ok(Some(listings_at(url, workspace)?).filter(|listings| listings.iter().all(|entry| entry.paused.is_none())))
}

/// The check of each request in one scan of the host `own`.
pub(super) fn check(scans: Arc<PublicScans>, own: Host) -> ForAStranger {
    let sent = Mutex::new(HashMap::<String, u32>::new());
    let why_not = move |url: &Url| {
        let (workspace, host) = (scans.workspace(), Host::of(url).name);
        let Some(listings) = listings_unless_left_alone(url, &workspace)? else {
            return Ok(Some("not asked, since this server leaves that host alone"));
        };
        if listings.iter().any(|entry| has_a_job_at(url, entry)) {
            return Ok(Some("not asked, since that would call a listed job"));
        }
        let mut sent = sent.lock().unwrap_or_else(PoisonError::into_inner);
        let count = sent.entry(host.clone()).or_default();
        if host != own.name
            && *count == FEW_REQUESTS
            && !scans.register().count_visit(host, clock::now(), &workspace.settings.scan_limits)?
        {
            return Ok(Some("not asked, since that host has had its scans for the day"));
        }
        *count += 1;
        anyhow::Ok(None)
    };
    ForAStranger(Arc::new(move |url| why_not(url).map_err(std::io::Error::other)))
}

/// The listings that have the URL's host on one of their domains.
fn listings_at(url: &Url, workspace: &Workspace) -> Result<Vec<Entry>> {
    let (store, host, mut entries) = (workspace.reader()?, Host::of(url).name, Vec::new());
    let with_www = format!("www.{host}");
    for domain in std::iter::successors(Some(with_www.as_str()), |name| Some(name.split_once('.')?.1)) {
        for slug in store.slugs_with(domain)? {
            entries.extend(store.entry(&slug)?);
        }
    }
    Ok(entries)
}

/// A scan follows a redirect or a link only with a GET, so only a job that is a GET can be called by one.
fn has_a_job_at(url: &Url, entry: &Entry) -> bool {
    let interfaces = entry.revision.listing.resolve().into_iter().flat_map(|listing| listing.interfaces);
    interfaces
        .into_iter()
        .any(|interface| matches!(&interface.job, Job::Http(job) if job.method == Method::Get && is_at(job, url)))
}

/// The query is not compared, and a segment with a placeholder matches any.
fn is_at(job: &HttpJob, url: &Url) -> bool {
    let [listed, asked] = [job.path.as_str(), url.path()].map(|path| {
        let decoded = percent_encoding::percent_decode_str(path).decode_utf8_lossy().to_lowercase();
        Vec::from_iter(decoded.split('/').filter(|segment| !segment.is_empty()).map(String::from))
    });
    Host::of(&job.url) == Host::of(url)
        && listed.len() == asked.len()
        && listed.iter().zip(&asked).all(|(listed, asked)| listed.contains('{') || listed == asked)
}
