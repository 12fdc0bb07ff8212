//! Shows a reviewer the listing that a vendor has proposed. It needs care, because the vendor wants a better letter,
//! and the easy way to get one is to point the listing at another company's API.

use anyhow::Result;
use sealgrade_log::note::VerifierKey;
use sealgrade_log::text::printable;
use sealgrade_model::listing::{Declared, is_within};
use sealgrade_verifier::catalog::Entry;
use sealgrade_verifier::replies::Reply;

use crate::commands::admit::side_effects;
use crate::commands::review::Review;
use crate::input::lint;
use crate::input::listing_file::ToToml;
use crate::report::terminal::{self, BOLD, say};
use crate::store::Store;
use crate::workspace::settings::Probing;

/// Prints the changes, the requests and the lints. Returns the objections, which only `--force` overrides. A listing that
/// is new has no `before`, and comes with no signed `request`.
pub(super) fn review(
    store: &Store,
    probing: &Probing,
    before: Option<&Entry>,
    proposed: &Declared,
    request: Option<&Reply>,
) -> Result<Vec<String>> {
    let current = before.map(|before| &*before.revision.listing);
    let effects = if current == Some(proposed) { String::new() } else { side_effects(before, store.now()?) };
    say(format_args!("{BOLD}{}{BOLD:#} as proposed{effects}", proposed.slug));
    let review = Review::new(current, proposed, probing)?;
    say(&review);

    let lints = lint::lint("the proposal", proposed.to_toml().as_bytes(), probing.network).diagnostics;
    terminal::diagnostics(&lints);
    let errors = lints.iter().filter(|lint| lint.is_error());
    let mut objections: Vec<_> = errors.map(|error| format!("it does not lint: {}", error.message())).collect();
    if let Some((Reply::Signed(signed), current)) = request.zip(current) {
        let added = proposed.domains.iter().filter(|domain| !current.domains.contains(domain));
        for domain in [signed.key.name()].into_iter().chain(added.map(String::as_str)) {
            if !is_proved(store, &signed.key, domain)? {
                objections.push(format!("its sender has not proved control of {domain}"));
            }
        }
        // Only new or changed URLs are checked. The others were reviewed when they were admitted.
        for (field, url) in review.new_urls() {
            let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']).trim_end_matches('.');
            if !is_proved(store, &signed.key, host)? {
                objections
                    .push(format!("{field} is at {host}, outside the domains that its sender has proved control of"));
            }
        }
    } else if current.is_none() {
        say("Anyone can propose a listing. Check that the vendor's own docs state each request before you admit it.");
        for (field, url) in review.new_urls() {
            let host = url.host_str().unwrap_or_default().trim_end_matches('.');
            if !proposed.domains.iter().any(|domain| is_within(host, domain)) {
                objections.push(format!("{field} is at {host}, outside the listing's domains"));
            }
        }
        for domain in &proposed.domains {
            for slug in store.slugs_with(domain)? {
                if let Some(paused) = store.entry(&slug)?.and_then(|entry| entry.paused) {
                    objections.push(format!("{slug} has the domain {domain} too, and is paused: {}", paused.reason));
                }
            }
        }
    }
    objections.iter().for_each(|objection| say(format_args!("Objection: {}", printable(objection))));
    Ok(objections)
}

/// Whether the sender holds the current claim on `name` or on one of its parent domains.
fn is_proved(store: &Store, sender: &VerifierKey, name: &str) -> Result<bool> {
    for domain in std::iter::successors(Some(name), |name| Some(name.split_once('.')?.1)) {
        if store.company(domain)?.claim().is_some_and(|claim| claim.key.has_same_holder(sender)) {
            return Ok(true);
        }
    }
    Ok(false)
}
