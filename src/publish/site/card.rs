//! A card's page.

use maud::{Markup, html};
use sealgrade_log::text::count;
use sealgrade_method::policy::Letter;
use sealgrade_model::guard::Network;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::Entry;
use sealgrade_verifier::release::{JobStatus, PathView, Released, ScanTwin, Twin, layout};

use super::advice::ladder;
use super::exchanges::Exchanges;
use super::frame::Page;
use super::parts::{self, code_block, date, letter, letter_name, quoted, text};
use super::steps::Steps;
use super::{Site, changes, jobs, method, name_of, redactions, replies, scores, steps};
use crate::report::advice::{self, Adviser};

pub(super) fn page(
    site: &Site,
    twin: &Twin,
    scan: Option<&ScanTwin>,
    entry: &Entry,
    exchanges: &Exchanges,
    adviser: &Adviser,
) -> String {
    let (name, policy) = (name_of(entry), site.heading.policy);
    let shown = Steps { twin, policy, exchanges };
    let title = format!("{name}: {} for “{}”", twin.letter, twin.job);
    let headline = twin.headline(policy);
    let main = html! {
        (heading(twin, entry, &headline))
        div.columns {
            div {
                (findings(shown, improve(twin, entry, adviser)))
                (scores::section( scan))
                (verify(site, twin))
            }
            aside aria-label="About this card" {
                (about(site, twin))
                section.panel { h2 { "History" } (changes::history(twin.history)) }
                (redactions::panel(twin.redactions))
                (replies::panel(site, twin))
                (embed(site, twin.slug))
            }
        }
    };
    Page { path: &format!("cards/{}.html", twin.slug), title: &title, description: &headline }.around(&site.frame, main)
}

/// The steps, how to `improve`, the other interfaces and the notes.
pub(super) fn findings(shown @ Steps { twin, .. }: Steps, improve: Markup) -> Markup {
    html! {
        section aria-labelledby="steps" {
            h2 #steps { "The six steps" }
            @match twin.interface {
                Some(interface) => {
                    p.lede { "Graded through the interface " code { (interface) } @if twin.paths.is_empty() { "." } @else { ", which gets the best result." } }
                    (shown.graded_path())
                },
                None if twin.paths.is_empty() => p { "The listing declares no machine interface, so no step is assessed." },
                None => p { "No declared interface does the job, so no step is assessed." },
            }
        }
        section aria-labelledby="improve" { h2 #improve { "How to improve" } (improve) }
        @if !twin.paths.is_empty() {
            section aria-labelledby="paths" {
                h2 #paths { @if twin.interface.is_some() { "Other interfaces" } @else { "Declared interfaces" } }
                @for path in &twin.paths { (other_path(path, shown)) }
            }
        }
        (notes(shown))
    }
}

fn heading(twin: &Twin, entry: &Entry, headline: &str) -> Markup {
    html! {
        div class={ "hero " (letter_name(twin.letter)) } {
            (letter(twin.letter))
            div {
                p.eyebrow { bdi { (text(&twin.domains.join(" · "))) } }
                h1 { bdi { (text(name_of(entry))) } }
                p.job { bdi { (text(twin.job)) } }
                p.meaning { (text(headline)) }
                (replies::marks(&twin.replies))
            }
            @if twin.interface.is_some() { (steps::at_a_glance(&twin.steps)) }
        }
        @if twin.stale {
            p.banner { strong { "This card is stale." } " It was fresh until " (date(twin.fresh_until)) ", and the vendor may have changed since." }
        }
        @if let Some(correction) = entry.open_correction() {
            p.banner { strong { "On " (date(correction.at)) ", the operator said that this card was its own mistake:" } " " bdi { (text(&correction.text)) } }
        }
        (pause_banner(entry))
        (replies::banner(twin))
        @if twin.superseded {
            p.banner { strong { "The listing has been revised." } " This card is for the earlier revision, until a probe of the new one settles (gives a definite result)." }
        }
        @if let Some(later) = &twin.unsettled {
            p.banner { strong { "A later probe, of " (date(later.at)) ", did not settle (gave no definite result):" } " " (text(later.reason)) "." }
        }
    }
}

pub(super) fn pause_banner(entry: &Entry) -> Markup {
    html! {
        @if let Some(paused) = &entry.paused {
            p.banner { strong { "Probing has been paused since " (date(paused.at)) ":" } " " bdi { (text(&paused.reason)) } }
        }
    }
}

/// The release that first published the card's probe.
fn first_release<'s>(site: &Site<'s>, twin: &Twin) -> Option<&'s Released> {
    site.milestones.first_after(twin.records.probe.last)
}

fn about(site: &Site, twin: &Twin) -> Markup {
    html! {
        section.panel {
            h2 { "This card" }
            dl.facts {
                dt { "Vendor" } dd { bdi { (text(twin.vendor)) } }
                dt { "The job" }
                dd {
                    @match twin.job_status {
                        JobStatus::Reachable => "Reachable. Probed with no key, so not run to completion.",
                        JobStatus::Verified => "Vendor-run, verified",
                        JobStatus::NoInterface => "No machine interface",
                    }
                }
                dt { "Probed" } dd { (date(twin.probed_at)) }
                @if let Some(released) = first_release(site, twin) { dt { "Published" } dd { (date(released.at)) } }
                dt { "Fresh until" } dd { (date(twin.fresh_until)) @if twin.stale { " (stale)" } }
                dt { "Method" } dd { "Edition " (twin.edition.to_string()) }
                dt { "Network" }
                dd { (parts::network(twin.network)) }
                @if twin.interrupted > 0 { dt { "Interrupted" } dd { (count(twin.interrupted.into(), "probe")) ", with no result" } }
            }
            p.links {
                @if let Some(key) = twin.job_key { a href={ "../" (jobs::path(key)) } { "Compare vendors of this job" } }
                a href={ (twin.slug) ".json" } { "JSON twin" }
                @if site.statement.proofs { a href={ "../" (layout::proof(twin.slug)) } download { "Download the proof" } }
                a href={ "../listings/" (twin.slug) ".toml" } download { "Download the listing" }
            }
        }
    }
}

fn improve(twin: &Twin, entry: &Entry, adviser: &Adviser) -> Markup {
    let loopback = if twin.network == Network::Loopback { " --loopback" } else { "" };
    html! {
        @if twin.letter == Letter::APlus {
            p { "There is no better letter." }
        } @else {
            (ladder(&advice::of(entry, adviser), !twin.paths.is_empty()))
            p { "To try a change before the next probe, " a href={ "../listings/" (twin.slug) ".toml" } download { "download the listing" } " and run:" }
            (code_block(&format!("sealgrade check {}.toml{loopback}", twin.slug)))
        }
    }
}

fn other_path(path: &PathView, shown: Steps) -> Markup {
    let outcomes = <[_; 6]>::try_from(path.steps.iter().map(|step| step.outcome).collect::<Vec<_>>());
    html! {
        @match (path.letter, outcomes) {
            (Some(grade), Ok(outcomes)) => details.other {
                summary { (letter(grade)) " " code { (path.interface) } " " (parts::path(outcomes)) }
                (shown.other_path(&path.steps))
            },
            (grade, _) => div.other {
                p { code { (path.interface) } @if grade.is_some() { " does not count as an interface: " } @else { " is set aside: " } (path.reason) "." }
                (shown.cited(path.evidence))
            },
        }
    }
}

fn notes(shown @ Steps { twin, .. }: Steps) -> Markup {
    html! {
        @if !twin.notes.is_empty() || !twin.silent.is_empty() {
            section aria-labelledby="notes" {
                h2 #notes { "Notes" }
                p.lede { "What the probe noticed. A note alone never lowers the letter." }
                ul.notes {
                    @for note in &twin.notes {
                        li { @if let Some(interface) = note.interface { code { (interface) } " " } (text(&note.text)) (shown.cited(note.evidence)) }
                    }
                    @for silent in &twin.silent {
                        li { "A request has had no answer since " (date(silent.since)) ", so what it asks for is treated as absent." (shown.cited(silent.evidence)) }
                    }
                }
            }
        }
    }
}

fn verify(site: &Site, twin: &Twin) -> Markup {
    let (slug, digests) = (twin.slug, &twin.digests);
    let policy = method::policy_flags(site.heading);
    let key = quoted(&site.statement.key);
    let proof = layout::proof(slug);
    let command = match (site.statement.proofs, &site.statement.base_url) {
        (true, Some(_)) => {
            format!("curl -fsSL {} |\n  sealgrade-verify --proof - --key {key}{policy}", quoted(&site.address(&proof)))
        }
        (true, None) => format!("sealgrade-verify --proof {proof} --key {key}{policy}"),
        (false, url) => {
            let mirror = url
                .iter()
                .map(|url| format!("sealgrade mirror {} --key {key} --out copy --card {slug}\n", quoted(url)));
            let folder = if url.is_some() { "copy" } else { "." };
            format!("{}sealgrade-verify {folder} --card {slug} --key {key}{policy}", mirror.collect::<String>())
        }
    };
    let named = [
        ("Listing revision", Some(digests.revision)),
        ("Policy", Some(digests.policy)),
        ("Projection", digests.projection),
        ("First published in", first_release(site, twin).map(|released| released.release)),
    ];
    html! {
        section aria-labelledby="verify" {
            (method::how_to_verify(site, "card", "the sealed probe offline, and derives the card", &command))
            dl.digests { @for (name, digest) in named { @if let Some(digest) = digest { dt { (name) } dd { code { (digest) } } } } }
        }
    }
}

pub(super) fn embed(site: &Site, slug: &Slug) -> Markup {
    html! {
        section.panel {
            h2 { "Badge" }
            p { img src={ (slug) ".svg" } alt="This listing's badge" height="24"; }
            (parts::embedding(site, &format!("cards/{slug}.html"), &format!("cards/{slug}.svg"), "Agent readiness"))
        }
    }
}
