//! A page for each `job_key`, which compares its vendors side by side, and a page that lists the jobs.

use std::collections::BTreeMap;

use anyhow::Result;
use maud::{Markup, html};
use sealgrade_log::Digest;
use sealgrade_log::text::count;
use sealgrade_method::policy::{Letter, Step};
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::Entry;
use sealgrade_verifier::release::Row;

use super::frame::Page;
use super::parts::{letter, sign, text, who};
use super::{Sink, Site, list, name_of, no_card};

/// The most vendors on a job's page. If there are more, it links to the index, which can show any number.
const MAX_VENDORS: usize = 300;

pub(super) fn write(site: &Site, sink: Sink) -> Result<()> {
    let jobs = all(site);
    for (key, without_a_card) in every_key(site) {
        let rows = jobs.get(key).map(Vec::as_slice).unwrap_or_default();
        let title = name(rows).or(without_a_card.first().map(|(_, entry)| &*entry.revision.listing.job)).unwrap_or(key);
        let description = match rows.len() {
            0 => "No vendor has a card for this job now.".to_owned(),
            vendors => format!("{} side by side, step by step.", count(vendors as u64, "vendor")),
        };
        let main = html! {
            p.eyebrow { "Job · " (text(key)) }
            h1 { bdi { (text(title)) } }
            @if rows.is_empty() {
                p.lede { (description) " " a href="../jobs.html" { "See the jobs that have cards" } "." }
            } @else {
                p.lede { (description) " The operator chose them, and others may do this job too." }
                (side_by_side(site, &rows[..rows.len().min(MAX_VENDORS)]))
            }
            @if rows.len() > MAX_VENDORS {
                p { "These are the first " (MAX_VENDORS) ". " a href="../index.html" { "The index" } " has them all." }
            }
            @if !without_a_card.is_empty() {
                h2 { "Without a letter" }
                ul.rows {
                    @for (slug, entry) in without_a_card.iter().take(MAX_VENDORS) {
                        li { a href={ "../cards/" (slug) ".html" } { bdi { (text(name_of(entry))) } } " " span.who.none { (no_card::state(entry)) } }
                    }
                }
            }
        };
        let path = &path(key);
        sink(path, Page { path, title, description: &description }.around(&site.frame, main).as_bytes())?;
    }

    let description = "A letter is for one job. Vendors of the same job can be compared.";
    let main = html! {
        h1 { "Jobs" }
        p.lede { (description) }
        @if jobs.is_empty() { p.empty { "No listing names a job that others share." } }
        ul.tiles {
            @for (key, rows) in &jobs {
                li {
                    a href=(path(key)) { bdi { (text(name(rows).unwrap_or(key))) } }
                    p.aside { (count(rows.len() as u64, "vendor")) }
                    p.spread { @for grade in Letter::ALL.into_iter().filter(|grade| rows.iter().any(|row| row.letter == *grade)) { (letter(grade)) } }
                }
            }
        }
    };
    sink("jobs.html", Page { path: "jobs.html", title: "Jobs", description }.around(&site.frame, main).as_bytes())
}

/// Every job that a listing names or has named, with its listings that have no card. Each keeps its page, so that no link to
/// one breaks.
pub(super) fn every_key<'s>(site: &Site<'s>) -> BTreeMap<&'s str, Vec<(&'s Slug, &'s Entry)>> {
    let mut jobs = BTreeMap::<_, Vec<_>>::new();
    for &(slug, entry) in site.entries {
        let named = &entry.revision.listing.job_key;
        for key in named.iter().chain(&entry.graded().listing.job_key).chain(&entry.former.job_keys) {
            jobs.entry(key.as_str()).or_default();
        }
        if let Some(key) = named.as_deref().filter(|_| entry.settled.is_none()) {
            jobs.entry(key).or_default().push((slug, entry));
        }
    }
    jobs
}

/// Each job's cards, best first.
pub(super) fn all<'s>(site: &Site<'s>) -> BTreeMap<&'s str, Vec<&'s Row<'s>>> {
    let mut jobs = BTreeMap::<_, Vec<_>>::new();
    for row in list::ranked(site.index.cards.iter()) {
        row.job_key.into_iter().for_each(|key| jobs.entry(key).or_default().push(row));
    }
    jobs
}

/// A job's name: the wording that most of its listings use.
pub(super) fn name<'r>(rows: &[&Row<'r>]) -> Option<&'r str> {
    let mut uses = BTreeMap::<_, usize>::new();
    rows.iter().for_each(|row| *uses.entry(row.job).or_default() += 1);
    uses.into_iter().rev().max_by_key(|(_, uses)| *uses).map(|(job, _)| job)
}

/// The path of a job's page. A key from someone else's log may not be safe as a file name, so one that is not a valid
/// slug is replaced by its digest.
pub(super) fn path(key: &str) -> String {
    format!(
        "jobs/{}.html",
        key.parse::<Slug>().map_or_else(|_| Digest::of(key.as_bytes()).hex(), |key| key.to_string())
    )
}

fn side_by_side(site: &Site, rows: &[&Row]) -> Markup {
    html! {
        table.compare {
            thead {
                tr { th scope="col" { "Vendor" } @for step in Step::ALL { th scope="col" { (step.title()) } } }
            }
            tbody {
                @for row in rows {
                    tr {
                        th scope="row" {
                            div.vendor {
                                (letter(row.letter))
                                div {
                                    a href={ "../cards/" (row.slug) ".html" } { bdi { (text(list::name(row))) } }
                                    small { (list::flags(site, row)) }
                                }
                            }
                        }
                        @for (step, outcome) in Step::ALL.into_iter().zip(row.outcomes.in_order()) {
                            td data-step=(step.title()) { span.cell { (sign(outcome)) (who(outcome)) } }
                        }
                    }
                }
            }
        }
    }
}
