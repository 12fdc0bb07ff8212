//! Copies only what some cards need.

use std::collections::BTreeSet;

use sealgrade_model::listing::Slug;
use sealgrade_verifier::release::layout;
use sealgrade_verifier::verify::{COPYING_HELP, Options, card};

use super::MirrorError;
use super::gather::{Gatherer, Part};

/// Takes each card's records from its proof. Only a release that has no proofs costs whole segments.
pub(super) fn copy_cards(gatherer: &Gatherer, cards: &BTreeSet<Slug>, options: Options) -> Result<(), MirrorError> {
    gatherer.gather(cards.iter().cloned().map(Part::Twin))?;
    let (mut paths, has_proofs) = (BTreeSet::new(), gatherer.gather_if_there(Part::LastRecord)?.is_some());
    for slug in cards {
        let proof = has_proofs.then(|| gatherer.gather_if_there(Part::Proof(slug.clone()))).transpose()?.flatten();
        proof.iter().try_for_each(|proof| check_proof(gatherer, slug, proof, options))?;
        let twin = gatherer.read(&Part::Twin(slug.clone()))?;
        let needed = card::files_needed(gatherer.size, slug, &twin, proof.as_deref());
        let unfit = || {
            gatherer.site.bad_file(&layout::twin(slug), format!("it is not a JSON twin from this log ({COPYING_HELP})"))
        };
        paths.extend(needed.ok_or_else(unfit)?);
    }
    gatherer.gather(paths.iter().filter_map(|path| Part::of_log(path)))?;
    Ok(cards.iter().try_for_each(|slug| card::verify(gatherer, slug, options).map(drop))?)
}

/// The twin's check may not need the proof, and the copy must hold no false one.
fn check_proof(gatherer: &Gatherer, slug: &Slug, proof: &[u8], options: Options) -> Result<(), MirrorError> {
    let path = layout::proof(slug);
    match card::verify_proof(proof, &path, Options::for_reading(options.key))?.report.slug {
        found if found == *slug => Ok(()),
        found => Err(gatherer.site.bad_file(&path, format_args!("it is for {found}, not {slug}"))),
    }
}
