//! The parts of a report on a release that holds one scan and no site of its own, as a scan on request does.

use std::sync::OnceLock;

use anyhow::{Context, Result};
use maud::Markup;
use sealgrade_log::check::files::Files;
use sealgrade_verifier::release::ScanTwin;
use sealgrade_verifier::verify::Verified;

use super::checks::Checks;
use super::exchanges::Sealed;
use super::frame::Frame;
use super::{method, rubrics, scan, scores};
use crate::publish::spool::Spool;

pub struct Report {
    pub tiles: Markup,
    pub scorecards: Markup,
    pub scan_it_yourself: Markup,
    /// What the verifier must be told, if a policy is not one that it ships with.
    pub policy_flags: String,
}

/// `root` leads from the page to where the release's files, and its [`scorecard_page`]s, are served.
pub fn report(verified: &Verified, release: &dyn Files, root: &str) -> Result<Report> {
    let (heading, (slug, entry)) = (verified.heading(), verified.entries().next().context("it lists no site")?);
    let twin = &ScanTwin::of(slug, entry, heading).context("it holds no scan")?;
    let mut spool = Spool::of(release, verified.report.counts.records, Sealed::runs(entry).flatten().collect())?;
    let sealed = Sealed::read(entry, &mut |records| spool.lines(records))?;
    Ok(Report {
        tiles: scores::tiles(&twin.scorecards, ""),
        scorecards: Checks { twin, exchanges: &sealed.exchanges()?, root: Some(root) }.sections(),
        scan_it_yourself: scan::scan_it_yourself(twin),
        policy_flags: method::policy_flags(heading),
    })
}

/// The page at this path about one of the release's scorecards or checks, if there is one.
pub fn scorecard_page(verified: &Verified, frame: &Frame, wanted: &str) -> Result<Option<Vec<u8>>> {
    let page = OnceLock::new();
    rubrics::write(verified.heading().rubrics, frame, &|path, bytes| {
        if path == wanted {
            page.get_or_init(|| bytes.to_vec());
        }
        Ok(())
    })?;
    Ok(page.into_inner())
}
