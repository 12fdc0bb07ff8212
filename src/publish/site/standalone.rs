//! The result of `check` or `scan` as one HTML file, with its styles inline. It runs no script and loads nothing.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use sealgrade_method::policy::Outcome;

use super::checks::Checks;
use super::exchanges::Exchanges;
use super::frame::start_of_head;
use super::parts::{date, letter, letter_name, sentence, sign, text, with_code};
use super::steps::{self, Steps};
use super::{STYLES, advice, card, scores};
use crate::report::formats::{Card, Graded, MADE_LISTING, Results};
use crate::report::gate::{Gate, Kind};

pub fn page(results: &Results) -> String {
    let exchanges = &Exchanges::unsealed();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                (start_of_head())
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (text(&results.title())) " · sealgrade" }
                style { (PreEscaped(STYLES)) }
            }
            body {
                main {
                    (heading(results))
                    @for caution in &results.cautions { p.banner { (with_code(caution)) } }
                    @if let Some(found) = results.gate { (gate(found)) }
                    @match results.graded {
                        Graded::Card(graded) => (steps_and_advice(graded, exchanges)),
                        Graded::Pending(_) => {},
                        Graded::Scan(twin) => (Checks { twin, exchanges, root: None }.sections()),
                    }
                }
                footer.bottom { p { "Made by sealgrade " (env!("CARGO_PKG_VERSION")) " on " (date(results.at)) ". This page proves nothing by itself." } }
            }
        }
    };
    page.into_string()
}

fn heading(results: &Results) -> Markup {
    html! {
        @match results.graded {
            Graded::Card(Card { twin, policy, .. }) => div class={ "hero " (letter_name(twin.letter)) } {
                (letter(twin.letter))
                div {
                    h1 { bdi { (text(twin.name())) } }
                    p.job { bdi { (text(twin.job)) } }
                    p.meaning { (text(&twin.headline(policy))) }
                }
                @if twin.interface.is_some() { (steps::at_a_glance(&twin.steps)) }
            },
            Graded::Pending(reason) => div.intro { h1 { (results.title()) } p.lede { (text(&sentence(reason))) } },
            Graded::Scan(twin) => {
                div.intro { h1 { (text(&results.title())) } }
                (scores::tiles(&twin.scorecards, ""))
            },
        }
    }
}

fn gate(gate: &Gate) -> Markup {
    let outcome = |kind: Kind| match kind {
        Kind::Better | Kind::Met => Outcome::Machine,
        Kind::NoResult | Kind::NotCompared => Outcome::NotAssessed,
        Kind::Changed => Outcome::NotApplicable,
        Kind::UnderMinimum | Kind::Worse | Kind::NotFound => Outcome::Gated,
    };
    html! {
        section aria-labelledby="gate" {
            h2 #gate { (gate.headline().trim_end_matches('.')) }
            ul.rows.checks {
                @for finding in &gate.findings {
                    li { (sign(outcome(finding.kind))) div { strong { (sentence(finding.kind.label())) } " " (with_code(&finding.text)) } }
                }
            }
        }
    }
}

fn steps_and_advice(Card { twin, policy, ladder, made_listing }: Card, exchanges: &Exchanges) -> Markup {
    let shown = Steps { twin, policy, exchanges };
    let improve = html! {
        @if ladder.is_empty() { p { "There is no better letter." } } @else { (advice::ladder(ladder, !twin.paths.is_empty())) }
        @if let Some(listing) = made_listing { (advice::placed(MADE_LISTING, listing)) }
    };
    card::findings(shown, improve)
}
