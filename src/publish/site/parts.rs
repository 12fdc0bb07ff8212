//! The pieces that pages share. Maud escapes markup; [`text`] and [`web_url`] handle what escaping does not make safe.

use anyhow::Result;
use maud::{Markup, html};
use sealgrade_log::Time;

use sealgrade_method::policy::{Letter, Outcome, Step};
use sealgrade_model::guard::Network;
use serde::Serialize;
use url::Url;

use super::Site;
pub use crate::report::formats::text;

pub(super) const OUTCOMES: [Outcome; 6] = [
    Outcome::Machine,
    Outcome::Approval,
    Outcome::Workaround,
    Outcome::Gated,
    Outcome::NotApplicable,
    Outcome::NotAssessed,
];

/// Only an http(s) URL ever becomes a link.
pub(super) fn web_url(url: &str) -> Option<String> {
    Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https")).map(String::from)
}

pub fn outside_link(url: &str) -> Markup {
    html! {
        @match web_url(url) {
            Some(href) => a href=(href) rel="nofollow noopener noreferrer" { (text(url)) },
            None => (text(url)),
        }
    }
}

pub fn date(time: Time) -> Markup {
    html! { time datetime=(time) { (time.date()) } }
}

/// A letter's name in CSS classes and HTML ids.
pub(super) fn letter_name(letter: Letter) -> &'static str {
    ["a-plus", "a", "b-plus", "b", "c", "d", "f"][letter as usize]
}

pub fn letter(letter: Letter) -> Markup {
    html! { span class={ "letter " (letter_name(letter)) } { (letter) } }
}

/// Each outcome has a sign of its own, so that colour is never the only way to distinguish them.
pub(super) fn sign_of(outcome: Outcome) -> &'static str {
    ["✓", "◑", "!", "✕", "–", "?"][outcome as usize]
}

/// Who does a step.
pub(super) fn who(outcome: Outcome) -> &'static str {
    ["The agent does it", "A person approves", "A person does it", "The vendor decides", "Not needed", "Not assessed"]
        [outcome as usize]
}

pub fn sign(outcome: Outcome) -> Markup {
    html! { span class={ "sign " (outcome) } aria-hidden="true" { (sign_of(outcome)) } }
}

pub(super) fn question(step: Step) -> &'static str {
    [
        "Can an agent find the interface, and learn the job?",
        "Can it get authorised to call?",
        "What else is needed before the first call?",
        "Can it pay, or go without paying?",
        "Can it tell when the job has failed?",
        "Can it keep its access alive?",
    ][step as usize]
}

/// The six outcomes as a row of signs.
pub(super) fn path(outcomes: [Outcome; 6]) -> Markup {
    html! {
        span.signs {
            @for (step, outcome) in Step::ALL.into_iter().zip(outcomes) {
                @let said = format!("{}: {}", step.title(), who(outcome));
                span class={ "sign " (outcome) } role="img" aria-label=(said) title=(said) { (sign_of(outcome)) }
            }
        }
    }
}

pub(super) fn legend() -> Markup {
    html! {
        ul.legend aria-label="What the signs mean" {
            @for outcome in OUTCOMES { li { (sign(outcome)) (who(outcome)) } }
        }
    }
}

/// A command or a snippet. Long lines wrap, so the reader never has to scroll sideways. `copy.js` adds a button.
pub fn code_block(code: &str) -> Markup {
    html! { div.snippet { pre { code { (code) } } } }
}

/// Renders prose in which backticks mark code.
pub(super) fn with_code(prose: &str) -> Markup {
    html! {
        @for (position, part) in prose.split('`').enumerate() {
            @if position % 2 == 1 { code { (text(part)) } } @else { (text(part)) }
        }
    }
}

/// Quotes text as a single word for a POSIX shell.
pub fn quoted(word: &str) -> String {
    format!("'{}'", text(word).replace('\'', r"'\''"))
}

pub fn network(network: Network) -> &'static str {
    if network == Network::Public { "Public" } else { "Loopback: a server on the operator's own machine" }
}

pub(super) fn pager(number: usize, pages: usize, link: impl Fn(usize) -> String) -> Markup {
    html! {
        @if pages > 1 {
            nav #pages .pages aria-label="Pages" {
                @if number > 1 { a href=(link(number - 1)) rel="prev" { "Previous page" } }
                @if number < pages { a href=(link(number + 1)) rel="next" { "Next page" } }
            }
        }
    }
}

/// The snippets that embed a badge, in HTML and in Markdown.
pub(super) fn embedding(site: &Site, page: &str, badge: &str, name: &str) -> Markup {
    let [page, badge] = [page, badge].map(|path| site.address(path));
    let snippet = html! { a href=(page) { img src=(badge) alt={ (name) ", graded by " (text(site.frame.name())) }; } };
    html! {
        details {
            summary { "Embed it" span.unseen { ": " (name) } }
            p.aside { "It is updated with each release." @if site.statement.base_url.is_none() { " Put this site's address before each path." } }
            (code_block(&snippet.into_string()))
            (code_block(&format!("[![{name}](<{badge}>)](<{page}>)")))
        }
    }
}

/// A script that hands data to the page as an event, since a page on `file://` may fetch no JSON.
pub(super) fn data_script(event: &str, data: &impl Serialize) -> Result<String> {
    // JSON.parse is much quicker than a literal of this size.
    let literal = serde_json::to_string(&serde_json::to_string(data)?)?.replace('<', "\\u003c");
    Ok(format!("document.dispatchEvent(new CustomEvent(\"{event}\", {{ detail: JSON.parse({literal}) }}));\n"))
}

/// Makes a sentence of a message, which may begin in lower case and lack its full stop.
pub fn sentence(message: &str) -> String {
    let mut letters = message.chars();
    let first: String = letters.next().into_iter().flat_map(char::to_uppercase).collect();
    format!("{first}{}{}", letters.as_str(), if message.ends_with('.') { "" } else { "." })
}
