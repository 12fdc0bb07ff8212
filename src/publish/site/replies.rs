//! Shows the replies to a card, and how to send one. They are shown apart from the steps, because no reply affects a
//! step.

use maud::{Markup, html};
use sealgrade_verifier::release::Twin;
use sealgrade_verifier::replies::ShownReplies;
use sealgrade_verifier::vendor_run::{Attester, GITHUB_ISSUER};

use super::parts::{code_block, date, text};
use super::{Site, guides};

/// Short marks for the top of a card.
pub(super) fn marks(replies: &ShownReplies) -> Markup {
    let all = [
        (replies.vendor_run.is_some(), "Vendor-run, verified"),
        (replies.attested.is_some(), "Listing confirmed by the vendor"),
        (replies.claimed.is_some(), "Claimed"),
    ];
    html! {
        @if all.iter().any(|(holds, _)| *holds) {
            p.marks { @for (_, mark) in all.iter().filter(|(holds, _)| *holds) { span.who.machine { (mark) } } }
        }
    }
}

pub(super) fn banner(twin: &Twin) -> Markup {
    html! {
        @if let Some(at) = twin.replies.reported_at {
            p.banner { strong { "On " (date(at)) ", someone reported this card's evidence as outdated." } @if twin.paused.is_none() { " That brings the next probe forward." } }
        }
    }
}

pub(super) fn panel(site: &Site, twin: &Twin) -> Markup {
    let ShownReplies { attested, claimed, vendor_run, .. } = &twin.replies;

    html! {
        section.panel {
            h2 { "Replies" }
            @match claimed {
                Some(claim) => p { "Someone who controls " code { (text(&claim.domain)) } " claimed this card on " (date(claim.since)) "." },
                None => p { "The vendor has not claimed this card. " a href={ "../" (guides::VENDORS) "#claim" } { "Is it yours?" } },
            }
            @if let Some(attested) = attested {
                p { "The vendor confirms this exact revision of the listing, as of " (date(attested.at)) "." }
            }
            @if let Some(run) = vendor_run {
                p {
                    "The vendor ran the job through " code { (text(&run.interface)) } " on " (date(run.ran_at)) ", and it worked. "
                    (attester(&run.attested_by)) " This is valid until " (date(run.until)) "."
                }
            }
            p.aside { "No reply ever changes a step or the letter." }
            @if site.statement.intake {
                p.links { a href={ "../intake/report?slug=" (twin.slug) } rel="nofollow" { "Report outdated evidence" } }
            } @else {
                details {
                    summary { "Report outdated evidence" }
                    (code_block(&format!("sealgrade report {} --text '...' --out report.json", twin.slug)))
                    p { "Then send that file to " (guides::the_operator(site)) "." }
                }
            }
        }
    }
}

fn attester(by: &Attester) -> Markup {
    html! {
        @match by {
            Attester::Key { .. } => "The company's claimed key attests it.",
            Attester::Github { issuer, repository, .. } => {
                "A workflow in " code { (text(repository)) } " attests it"
                @if issuer != GITHUB_ISSUER { ", by a token from " code { (text(issuer)) } } "."
            },
        }
    }
}
