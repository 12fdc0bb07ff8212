//! A page for each `job_key`, which compares its vendors side by side, and a page that lists the jobs.

use std::collections::BTreeMap;

use anyhow::Result;
use maud::{Markup, html};
use sealgrade_log::Digest;
use sealgrade_log::text::count;
use sealgrade_method::policy::{Letter, Step};
use sealgrade_model::listing::Slug;
use sealgrade_verifier::release::Row;

use super::frame::Page;
use super::parts::{letter, sign, text, who};
use super::{Sink, Site, list};

/// The most vendors on a job's page. If there are more, it links to the index, which can show any number.
const MAX_VENDORS: usize = 300;

pub(super) fn write(site: &Site, sink: Sink) -> Result<()> {
    let jobs = all(site);
    for (key, rows) in &jobs {
        let (path, description) =
            (path(key), format!("{} side by side, step by step.", count(rows.len() as u64, "vendor")));
        let main = html! {
            p.eyebrow { "Job · " (text(key)) }
            h1 { bdi { (text(name(rows))) } }
            p.lede { (description) " The operator chose them, and others may do this job too." }
            (side_by_side(&rows[..rows.len().min(MAX_VENDORS)]))
            @if rows.len() > MAX_VENDORS {
                p { "These are the first " (MAX_VENDORS) ". " a href="../index.html" { "The index" } " has them all." }
            }
        };
        sink(&path, Page { path: &path, title: name(rows), description: &description }.around(site, main).as_bytes())?;
    }

    let description = "A letter is for one job. Vendors of the same job can be compared.";
    let main = html! {
        h1 { "Jobs" }
        p.lede { (description) }
        @if jobs.is_empty() { p.empty { "No listing names a job that others share." } }
        ul.tiles {
            @for (key, rows) in &jobs {
                li {
                    a href=(path(key)) { bdi { (text(name(rows))) } }
                    p.aside { (count(rows.len() as u64, "vendor")) }
                    p.spread { @for grade in Letter::ALL.into_iter().filter(|grade| rows.iter().any(|row| row.letter == *grade)) { (letter(grade)) } }
                }
            }
        }
    };
    sink("jobs.html", Page { path: "jobs.html", title: "Jobs", description }.around(site, main).as_bytes())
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
pub(super) fn name<'r>(rows: &[&Row<'r>]) -> &'r str {
    let mut uses = BTreeMap::<_, usize>::new();
    rows.iter().for_each(|row| *uses.entry(row.job).or_default() += 1);
    uses.into_iter().rev().max_by_key(|(_, uses)| *uses).map_or("", |(job, _)| job)
}

/// The path of a job's page. A key from someone else's log may not be safe as a file name, so one that is not a valid
/// slug is replaced by its digest.
pub(super) fn path(key: &str) -> String {
    format!(
        "jobs/{}.html",
        key.parse::<Slug>().map_or_else(|_| Digest::of(key.as_bytes()).hex(), |key| key.to_string())
    )
}

fn side_by_side(rows: &[&Row]) -> Markup {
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
                                    small { (list::flags(row)) }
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
