//! Detects when the release in a folder is out of date with the log. This uses only the folder and the store, so it
//! does not matter which command sealed a record, or whether this process was running at the time.

use std::path::Path;

use anyhow::Result;
use sealgrade_log::{Digest, Time};
use sealgrade_verifier::record::SiteStatement;
use sealgrade_verifier::release::layout;
use sealgrade_verifier::replies::ShownReplies;
use serde::Deserialize;

use super::metrics::Metrics;
use super::survey::Survey;
use crate::publish::staging::existing_checkpoint;
use crate::publish::statement;
use crate::store::Store;
use crate::system::files;
use crate::workspace::settings::Settings;

/// Caches what it learned about the last release that it saw, since examining a release reads the whole catalog.
#[derive(Default)]
pub(super) struct ReleaseWatch(Option<Published>);

struct Published {
    root: [u8; 32],
    site: Option<SiteStatement>,
    /// After this time, a card that the release shows as fresh is stale, or a vendor run that it shows has expired.
    true_until: Option<Time>,
}

impl ReleaseWatch {
    /// The reason to publish a new release, or `None` if the existing one is up to date.
    pub fn reason(
        &mut self,
        out: &Path,
        store: &Store,
        settings: &Settings,
        metrics: &Metrics,
    ) -> Result<Option<&'static str>> {
        let Some(checkpoint) = existing_checkpoint(out)? else { return Ok(Some("the folder holds no release")) };
        if self.0.as_ref().is_none_or(|published| published.root != checkpoint.root) {
            let manifest = files::read(&out.join(layout::MANIFEST), layout::MAX_MANIFEST as usize)
                .ok()
                .map(|bytes| Digest::of(&bytes));
            let sealed = if checkpoint.size <= store.log_size()? { store.release_at(checkpoint.size)? } else { None };
            let Some((as_of, seal)) = sealed.filter(|(_, seal)| Some(seal.release) == manifest) else {
                return Ok(Some("the folder's release is not sealed in this log"));
            };
            let survey = Survey::of(store, 0)?;
            metrics.saw_release(as_of, &survey);
            self.0 = Some(Published {
                root: checkpoint.root,
                site: seal.site,
                true_until: true_until(&[survey.fresh_until, runs_shown_until(out, store)?].concat(), as_of),
            });
        }
        let (now, site) = (store.now()?, Some(statement(settings, &store.key()?, out)));
        Ok(match &self.0 {
            _ if store.has_news_since(checkpoint.size)? => Some("records were sealed"),
            Some(published) if published.true_until.is_some_and(|until| now > until) => Some("a card went stale"),
            Some(published) if published.site != site => Some("the site's settings or version changed"),
            _ => None,
        })
    }
}

/// When each vendor run in the release expires. Only listings with a claimed domain can have a run, so only their twins
/// are read.
fn runs_shown_until(out: &Path, store: &Store) -> Result<Vec<Time>> {
    #[derive(Deserialize)]
    struct Twin {
        replies: ShownReplies,
    }
    let until = |slug| {
        let twin: Twin =
            serde_json::from_slice(&files::read(&out.join(layout::twin(&slug)), layout::MAX_TWIN as usize).ok()?)
                .ok()?;
        Some(twin.replies.vendor_run?.until)
    };
    Ok(store.slugs_of_companies()?.into_iter().filter_map(until).collect())
}

fn true_until(fresh_until: &[Time], as_of: Time) -> Option<Time> {
    fresh_until.iter().copied().filter(|until| *until >= as_of).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_that_was_published_as_stale_calls_for_no_new_release() {
        let cards = [30, 10, 20].map(Time::from_unix_ms);
        for (as_of, wanted) in [(5, Some(10)), (10, Some(10)), (11, Some(20)), (31, None)] {
            assert_eq!(true_until(&cards, Time::from_unix_ms(as_of)).map(Time::unix_ms), wanted, "as of {as_of}");
        }
    }
}
