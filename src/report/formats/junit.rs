//! JUnit XML: a test for each step or check, and for each thing that the gate found.

use maud::{Markup, html};

use super::cases::{self, Case, State};
use super::{Results, lines, text};
use crate::report::gate::Kind;

pub fn of(results: &Results) -> String {
    let (advice, tests): (Vec<_>, Vec<_>) =
        cases::of(results).into_iter().partition(|case| case.state == State::Advice);
    // A report with a failure turns a build red, so a shortfall that the gate allows is no failure.
    let must_pass =
        results.gate.is_none_or(|gate| gate.findings.iter().any(|finding| finding.kind == Kind::UnderMinimum));
    let state = |case: &Case| match case.state {
        State::Short if must_pass => State::FailsTheGate,
        State::Short => State::Skipped,
        state => state,
    };
    let printed: Vec<_> =
        results.cautions.iter().chain(advice.iter().map(|case| &case.says)).map(|one| text(one)).collect();
    let suites = html! {
        testsuites {
            @for (id, suite) in tests.chunk_by(|one, next| one.suite == next.suite).enumerate() {
                @let count = |wanted| suite.iter().filter(|case| state(case) == wanted).count();
                "\n"
                testsuite id=(id) package="sealgrade" name=(suite[0].suite) tests=(suite.len()) failures=(count(State::FailsTheGate))
                    errors=(count(State::NoResult)) skipped=(count(State::Skipped)) time="0" hostname="localhost"
                    timestamp=(results.at.to_string().split(['.', 'Z']).next().unwrap_or_default()) {
                    properties { property name="result" value=(text(&results.title())) {} }
                    @for case in suite { "\n" (test(case, state(case))) }
                    "\n" system-out { (printed.join("\n")) } system-err {}
                }
            }
        }
    };
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}", suites.into_string())
}

fn test(case: &Case, state: State) -> Markup {
    let (message, body) = (text(case.says.lines().next().unwrap_or_default()), lines(&case.says));
    html! {
        testcase classname={ "sealgrade." (case.suite) } name=(text(&case.id)) time="0" {
            @match state {
                State::FailsTheGate => failure type=(case.suite) message=(message) { (body) },
                State::NoResult => error type="no_result" message=(message) { (body) },
                State::Skipped => skipped { (body) },
                _ => {},
            }
        }
    }
}
