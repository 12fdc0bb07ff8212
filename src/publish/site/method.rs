//! The method page, made from the pinned policy.

use anyhow::Result;
use maud::{Markup, html};
use sealgrade_log::Digest;
use sealgrade_log::text::count;
use sealgrade_method::policy::{self, Letter, LetterRule, Policy, Step};
use sealgrade_method::scorecard::{self, Rubric};
use sealgrade_verifier::explain;
use sealgrade_verifier::release::{Heading, layout};

use super::frame::Page;
use super::parts::{code_block, letter, question, quoted, sign, text, who};
use super::{Sink, Site, guides};

const DESCRIPTION: &str = "A probe sends one job's request with no API key, and seals the result: it appends it to a \
    signed log. A published set of rules, the pinned policy, turns the sealed facts into six step outcomes and a \
    letter. No model and no person sets a grade.";

pub(super) fn write(site: &Site, sink: Sink) -> Result<()> {
    let (policy, times) = (site.heading.policy, site.heading.policy.times);
    let main = html! {
        h1 { "How a letter is reached" }
        p.lede { (DESCRIPTION) }
        p {
            "This page is made from the pinned policy, " a href=(layout::policy(policy.digest())) { (text(&policy.name)) } ". "
            "The six steps and the letters come from Sourcey's published method; sealgrade is not affiliated with Sourcey."
        }
        h2 #letters { "The letters" }
        p { "The most demanding thing that a person must do sets the letter. A step that is not needed, or not assessed, never counts against it. Where there are several interfaces, the best one counts." }
        ul.scale { @for grade in Letter::ALL { li { (letter(grade)) div { p { strong { (text(policy.meaning(grade))) } } (earned_by(policy, grade)) } } } }
        h2 #steps { "The six steps" }
        p { "In each step, the first rule that matches the probe's facts applies." }
        @for step in Step::ALL { (rules(policy, step)) }
        h2 #time { "Time" }
        ul {
            li { "A card is fresh for " (span(times.fresh_for)) ", and its listing is probed again after " (span(times.due_after)) "." }
            li { "A request with no answer sets no fact. What it asks for is treated as absent only after " (span(times.silent_after)) " of silence, or " (span(times.outage_lasts)) " if it was answered before, so an outage changes no letter." }
            li { "A job whose request gets only web pages counts as having no interface once two probes, " (span(times.pages_apart)) " apart, have shown it." }
        }
        (verify(site))
    };
    sink(
        "method.html",
        Page { path: "method.html", title: "Method", description: DESCRIPTION }.around(&site.frame, main).as_bytes(),
    )
}

fn earned_by(policy: &Policy, grade: Letter) -> Markup {
    let acts =
        |rule: &LetterRule| rule.acts.iter().map(|act| text(policy.act_in_words(act))).collect::<Vec<_>>().join("; ");
    html! {
        @for rule in policy.letters.iter().filter(|rule| rule.letter == grade && rule.at_least > 0) {
            p.aside { "A person must do at least " (rule.at_least) " of these: " (acts(rule)) "." }
        }
    }
}

fn rules(policy: &Policy, step: Step) -> Markup {
    html! {
        h3 { (step.title()) " " small { (question(step)) } }
        ol.rules {
            @for rule in policy.rules(step) {
                li {
                    span.cell { (sign(rule.outcome)) (who(rule.outcome)) }
                    div {
                        p { (text(&rule.reason)) }
                        p.aside { code { (explain::when(rule)) } @if !rule.acts.is_empty() { " → " code { (rule.acts.join(", ")) } } }
                    }
                }
            }
        }
    }
}

/// The command that verifies the whole release.
pub(super) fn command(site: &Site) -> String {
    let program = site.statement.base_url.as_ref().map(|url| format!("sealgrade audit {}", quoted(url)));
    let (program, key) = (program.as_deref().unwrap_or("sealgrade-verify ."), quoted(&site.statement.key));
    // An auditor must accept every policy that the log has ever had.
    format!("{program} --key {key}{}", flags_to_accept(site.milestones.pins.keys().copied(), site.heading))
}

/// The `--policy` flags that one card needs, which are for the policies in force.
pub(super) fn policy_flags(heading: Heading) -> String {
    flags_to_accept(heading.rubrics.all().map(Rubric::digest), heading)
}

/// Names each policy that is not shipped with the verifier. If there is any, the letter's policy in force is named too.
fn flags_to_accept(policies: impl Iterator<Item = Digest>, heading: Heading) -> String {
    let letter = heading.policy.digest();
    let is_shipped = |digest| policy::is_shipped(digest) || scorecard::is_shipped(digest);
    let others: Vec<_> = policies.filter(|digest| *digest != letter && !is_shipped(*digest)).collect();
    if is_shipped(letter) && others.is_empty() {
        return String::new();
    }
    [letter].into_iter().chain(others).map(|digest| format!(" --policy {digest}")).collect()
}

fn verify(site: &Site) -> Markup {
    html! {
        h2 #verify { "Verify this site" }
        p { "The whole log is published beside these pages. The verifier replays every probe offline, and derives every card again." }
        (code_block(&command(site)))
        (key_from_elsewhere())
        p { "A release cannot prove that a vendor really sent those bytes, or that no probe was left out of the log. A second operator's probe tests both." }
        p { a href=(guides::AUDITORS) { "Where to get the verifier" } }
    }
}

pub(super) fn key_from_elsewhere() -> Markup {
    html! {
        p {
            "That key is the one this site states. Get it from somewhere else too: from the operator, or from the TXT record at "
            code { "_sealgrade." } " and the origin's host, if the operator has published one."
        }
    }
}

/// Formats a duration in the largest unit that divides it exactly.
pub(super) fn span(seconds: u32) -> String {
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let (length, unit) = units.into_iter().find(|(length, _)| seconds.is_multiple_of(*length)).unwrap_or((1, "second"));
    count((seconds / length).into(), unit)
}

/// The "Verify this" section, for a page one folder below the site's root.
pub(super) fn how_to_verify(site: &Site, what: &str, replays: &str, command: &str) -> Markup {
    html! {
        h2 #verify { "Verify this " (what) }
        p.lede {
            "You need not trust this page. This command replays " (replays) " again"
            @if site.statement.base_url.is_none() { ". Run it in the release's folder" } "."
        }
        (code_block(command))
        p.aside { "A site could show a key of its own making, so " a href="../method.html#verify" { "get the key from elsewhere" } " too. " a href={ "../" (guides::AUDITORS) "#get" } { "Get the verifier" } "." }
    }
}
