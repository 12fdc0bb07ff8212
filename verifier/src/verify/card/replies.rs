//! Holds each reply that a twin shows to the record that it cites. Who held the domain's claim at the time depends on other
//! records, and is not checked.

use sealgrade_log::check::Excerpt;

use crate::catalog::Event;
use crate::record::Revision;
use crate::release::Heading;
use crate::replies::{Act, Reply, RunShown, ShownReplies, SignedRequest};
use crate::verify::{Options, Problem, VerifyError, runs};

/// The `seq` of each record that the replies cite.
pub(super) fn cited(ShownReplies { attested, claimed, vendor_run, .. }: &ShownReplies) -> impl Iterator<Item = u64> {
    let (attested, claimed) = (attested.iter().map(|one| one.seq), claimed.iter().map(|one| one.seq));
    attested.chain(claimed).chain(vendor_run.iter().map(|run| run.seq))
}

/// The excerpt must hold the [cited] records. `revision` is the card's.
pub(super) fn check(
    shown: &ShownReplies,
    revision: &Revision,
    excerpt: &Excerpt,
    heading: Heading,
    options: Options,
) -> Result<(), VerifyError> {
    let check = |what, seq, holds: &dyn Fn(&Reply, _) -> bool| {
        let record = excerpt.record(seq)?;
        match runs::read(&record, options)? {
            Event::Reply(reply) if holds(&reply, record.mark.at) => Ok(()),
            _ => Err(Problem::FalseReply { what, seq }.in_file(crate::release::layout::twin(&revision.listing.slug))),
        }
    };
    let is_by = |signed: &SignedRequest, domain: &str| {
        signed.key.name() == domain && signed.request.origin == heading.origin && signed.verify().is_some()
    };
    let is_own = |domain: &String| revision.listing.domains.contains(domain);
    if let Some(claimed) = &shown.claimed {
        check("a claim", claimed.seq, &|reply, at| {
            matches!(reply, Reply::Signed(signed)
                if matches!(signed.request.act, Act::Claim { .. }) && is_by(signed, &claimed.domain) && at == claimed.since)
        })?;
    }
    if let Some(attested) = &shown.attested {
        let act = Act::Attest { revision: revision.digest, slug: revision.listing.slug.clone() };
        check("an attestation", attested.seq, &|reply, at| {
            matches!(reply, Reply::Signed(signed) if signed.request.act == act && is_by(signed, &attested.domain))
                && is_own(&attested.domain)
                && at == attested.at
        })?;
    }
    if let Some(run) = &shown.vendor_run {
        check("a vendor run", run.seq, &|reply, at| {
            let Reply::VendorRun(sealed) = reply else { return false };
            let checked = sealed.check_bundle(heading.origin, revision, at, |_| Ok(run.attested_by.clone()));
            checked.is_ok_and(|checked| RunShown::of(checked, run.seq) == *run)
                && is_own(&sealed.domain)
                && heading.as_of < run.until
        })?;
    }
    Ok(())
}
