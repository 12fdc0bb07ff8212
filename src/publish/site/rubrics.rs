//! A page for each pinned scorecard and for each of its checks, made from the policy, and the list of the scorecards.

use anyhow::Result;
use maud::{Markup, html};
use sealgrade_log::text::count;
use sealgrade_method::scan::{self, Check};
use sealgrade_method::scorecard::tasks::{self, Task};
use sealgrade_method::scorecard::{Group, Rubric, Rubrics, Unmeasured, Weighted};
use sealgrade_model::listing::Scorecard;
use sealgrade_verifier::release::layout;

use super::frame::{Frame, Page};
use super::parts::{code_block, text, with_code};
use super::{Sink, Site, board, scores};

pub(super) const LIST: &str = "scorecards.html";
const DESCRIPTION: &str = "The letter says whether an agent can do one job. A scorecard says how well a whole site \
    presents itself to agents. It is logged and verified like the letter, and never changes a letter.";
const YOUR_OWN: &str = "The samples are for a made-up site: put in your own names, addresses and facts.";

pub(super) fn write(rubrics: &Rubrics, frame: &Frame, sink: Sink) -> Result<()> {
    let rubrics: Vec<_> = rubrics.all().collect();
    let write = |path: &str, title: &str, description: &str, main| {
        sink(path, Page { path, title, description }.around(frame, main).as_bytes())
    };
    for rubric in &rubrics {
        write(
            &page_of(rubric),
            &format!("{} scorecard", rubric.title),
            asks(rubric.scorecard),
            scorecard(rubric, frame),
        )?;
        for (group, weighted, check) in checks(rubric) {
            let title = format!("{}: {}", rubric.title, check.title).replace('`', "");
            let main = one_check(rubric, group, weighted, check);
            write(&page_of_check(rubric, check), &title, &check.passes.replace('`', ""), main)?;
        }
    }
    if rubrics.is_empty() { Ok(()) } else { write(LIST, "Scorecards", DESCRIPTION, list(&rubrics)) }
}

/// The paths of the pages of all scorecards and their checks.
pub(super) fn paths(site: &Site) -> Vec<String> {
    let of_checks = |rubric| checks(rubric).map(move |(_, _, check)| page_of_check(rubric, check));
    site.heading.rubrics.all().flat_map(|rubric| of_checks(rubric).chain([page_of(rubric)])).collect()
}

pub(super) fn page_of(rubric: &Rubric) -> String {
    format!("scorecards/{}.html", rubric.scorecard)
}

fn page_of_check(rubric: &Rubric, check: &Check) -> String {
    format!("scorecards/{}.{}.html", rubric.scorecard, check.id)
}

fn checks(rubric: &Rubric) -> impl Iterator<Item = (&Group, &Weighted, &'static Check)> {
    rubric.checks().filter_map(|(group, one)| Some((group, one, scan::check(rubric.scorecard, &one.id)?)))
}

pub(super) fn title(rubric: &Rubric, id: &str) -> Markup {
    with_code(scan::check(rubric.scorecard, id).map_or(id, |check| check.title))
}

/// A link to a check's page. `root` leads to the folder that holds `scorecards/`.
pub(super) fn link(root: &str, rubric: &Rubric, id: &str) -> Markup {
    let path = scan::check(rubric.scorecard, id).map_or_else(|| page_of(rubric), |check| page_of_check(rubric, check));
    html! { a href={ (root) (path) } { (title(rubric, id)) } }
}

/// A link to a task's samples on the scorecard's page.
pub(super) fn link_to_samples(root: &str, rubric: &Rubric, task: &Task) -> Markup {
    html! { a href={ (root) (page_of(rubric)) "#mend-" (task.name) } { "Sample" span.unseen { ": " (task.title) } } }
}

pub(super) fn folded_samples(task: &Task) -> Markup {
    html! { details { summary { "Sample" span.unseen { ": " (task.title) } } (samples(task)) p.aside { (YOUR_OWN) } } }
}

fn samples(task: &Task) -> Markup {
    html! {
        @for sample in task.samples {
            p.place { (with_code(&sample.place.to_string())) ":" }
            (code_block(sample.text.trim_end()))
        }
    }
}

fn asks(scorecard: Scorecard) -> &'static str {
    match scorecard {
        Scorecard::Manifest => "Does the site publish the files that tell an agent what it offers, and on what terms?",
        Scorecard::Discoverability => "Can an agent find the site, its API and its docs, there and elsewhere?",
        Scorecard::Site => "Can an agent reach the site's pages, read them, and act on them?",
        Scorecard::Signup => "Can an agent sign up and get a key? It is tried only where the site's owner has asked.",
    }
}

/// What this project chose for a whole scorecard, where the published rubric is silent.
fn chosen(scorecard: Scorecard) -> Option<&'static str> {
    match scorecard {
        Scorecard::Manifest => {
            Some("A check's parts share its points evenly, and a score waits until all is measured.")
        }
        Scorecard::Discoverability => {
            Some("A partial result earns half, and a group with no scored check is left out.")
        }
        Scorecard::Site => Some(
            "The original rubric's checks are not published, so all of these are this project's, as are the middle \
             level and the weight that must be measured for the top one.",
        ),
        Scorecard::Signup => None,
    }
}

fn own_choice(rubric: &Rubric, check: &Check) -> Option<&'static str> {
    let unpublished = "The original rubric's checks are not published, so this one and its weight are this project's.";
    check.own_choice.or((rubric.scorecard == Scorecard::Site).then_some(unpublished))
}

fn credit(rubric: &Rubric) -> Markup {
    html! { "After " (text(&rubric.source)) ". sealgrade is not affiliated with its authors, and its scores may differ from theirs." }
}

fn list(rubrics: &[&Rubric]) -> Markup {
    html! {
        h1 { "Scorecards" }
        p.lede { (DESCRIPTION) }
        ul.tiles {
            @for rubric in rubrics {
                li {
                    p { a href=(page_of(rubric)) { (text(&rubric.title)) } " " small { (count(rubric.checks().count() as u64, "check")) } }
                    p { (asks(rubric.scorecard)) }
                    p.aside { (credit(rubric)) }
                }
            }
        }
        h2 { "Score your own site" }
        (code_block("sealgrade scan your.example"))
        p { "A request that gets no answer leaves its check unmeasured. An outage never fails one." }
    }
}

fn scorecard(rubric: &Rubric, frame: &Frame) -> Markup {
    let shares: u32 = rubric.groups.iter().filter_map(|group| group.share).map(u32::from).sum();
    html! {
        p.eyebrow { a href={ "../" (LIST) } { "Scorecards" } }
        h1 { (text(&rubric.title)) }
        p.lede { (asks(rubric.scorecard)) }
        p { (credit(rubric)) " A † marks what this project chose, where the published rubric is silent." }
        h2 { "The score" }
        (arithmetic(rubric, frame))
        ul.legend aria-label="Grades" {
            @for band in &rubric.bands {
                li {
                    (scores::grade(rubric, Some(&band.grade))) "from " (band.from)
                    @if band.no_failed_blocker { ", with no failed blocker" }
                    @if band.least_measured > 0 { ", if a weight of " (band.least_measured) " is measured" }
                }
            }
        }
        h2 { "The checks" }
        @for group in &rubric.groups {
            h3 { (text(&group.name)) @if let Some(share) = group.share { " " small { (share) " parts in " (shares) " of the score" } } }
            ul.rows {
                @for (_, weighted, check) in checks(rubric).filter(|(own, ..)| std::ptr::eq(*own, group)) {
                    li {
                        div.step-head {
                            span { (link("../", rubric, check.id)) @if own_choice(rubric, check).is_some() { " †" } }
                            @if weighted.blocker { span.who.gated { "blocker" } }
                            small.points { "weight " (weighted.weight) }
                        }
                        p.reason { (with_code(check.passes)) }
                    }
                }
            }
        }
        (mends(rubric))
        p.record { "Made from the pinned policy " a href={ "../" (layout::policy(rubric.digest())) } { (rubric.digest()) } }
    }
}

/// Every task that is offered for one of the rubric's checks.
fn mends(rubric: &Rubric) -> Markup {
    let is_own = |id: &str| rubric.checks().any(|(_, check)| check.id == id);
    let is_offered =
        |task: &&Task| task.effects.iter().any(|one| one.is_a_reason() && one.serves().is_some_and(is_own));
    html! {
        h2 { "The fixes" }
        p { "Each is one thing to do. " (YOUR_OWN) }
        ul.rows.tasks {
            @for task in tasks::all().filter(is_offered) {
                li id={ "mend-" (task.name) } {
                    h3 { (task.title) }
                    p { (with_code(task.text)) }
                    p.aside {
                        "For "
                        @for (position, id) in task.checks().into_iter().filter(|id| is_own(id)).enumerate() {
                            @if position > 0 { " · " } (link("../", rubric, id))
                        }
                    }
                    (samples(task))
                }
            }
        }
    }
}

fn arithmetic(rubric: &Rubric, frame: &Frame) -> Markup {
    html! {
        ul {
            li {
                @if rubric.groups.iter().any(|group| group.share.is_some()) {
                    "A group's score is the share of its weight that is earned, and the score is the groups' weighted mean."
                } @else { "The score is the share of all the weight that is earned, out of 100." }
                " A check that does not apply is left out. A scan's page turns each weight into points of that 100."
            }
            li {
                @match rubric.unmeasured {
                    Unmeasured::LeftOut => "An unmeasured check is left out too.",
                    Unmeasured::NoScore => "While any check is unmeasured, there is no score.",
                    Unmeasured::Zero => "An unmeasured check earns nothing.",
                }
                @if rubric.least_measured > 0 { " With a weight under " (rubric.least_measured) " measured, there is no score." }
            }
            @if let Some(choice) = chosen(rubric.scorecard) { li { (choice) " †" } }
            @if !rubric.caps.is_empty() { li { (caps(rubric)) } }
            @if let Some(rules) = rubric.board.filter(|_| frame.is_the_sites()) {
                li { "It alone ranks " a href={ "../" (board::FIRST_PAGE) } { "the board" } ". " (board::rules(rules)) }
            }
        }
    }
}

fn caps(rubric: &Rubric) -> String {
    let each = rubric.caps.iter().zip(1..).map(|(cap, failed)| {
        let or_more = if failed == rubric.caps.len() { " or more" } else { "" };
        format!("at {cap} with {}{or_more}", count(failed as u64, "failed blocker"))
    });
    format!("The score is capped {}.", each.collect::<Vec<_>>().join(", and "))
}

fn one_check(rubric: &Rubric, group: &Group, weighted: &Weighted, check: &Check) -> Markup {
    html! {
        p.eyebrow { a href={ "../" (page_of(rubric)) } { (text(&rubric.title)) } " · " (text(&group.name)) }
        h1 { (with_code(check.title)) @if own_choice(rubric, check).is_some() { " †" } }
        div.columns {
            div {
                h2 { "What passes" }
                p { (with_code(check.passes)) }
                h2 { "How to fix it" }
                @for task in tasks::for_check(check.id) {
                    p { strong { (task.title) "." } " " (with_code(task.text)) }
                    (samples(task))
                }
                p.aside { (YOUR_OWN) }
                @if let Some(choice) = own_choice(rubric, check) {
                    h2 { "† This project's own choice" }
                    p { (with_code(choice)) }
                }
                h2 { "Try it" }
                (code_block(&format!("sealgrade scan your.example --scorecard {}", rubric.scorecard)))
            }
            aside aria-label="About this check" {
                section.panel {
                    h2 { "This check" }
                    dl.facts {
                        dt { "Id" } dd { code { (check.id) } }
                        dt { "Weight" } dd { (weighted.weight) }
                        @if weighted.blocker { dt { "Blocker" } dd { (caps(rubric)) } }
                    }
                    p.aside { (credit(rubric)) }
                }
            }
        }
    }
}
