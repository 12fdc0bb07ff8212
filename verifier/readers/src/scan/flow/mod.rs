//! Reads the responses in a sign-up (docs/signup.md). Their bodies are never stored, so the reading is all that
//! remains. Text is recorded only from terms and docs, which are fetched without cookies. Other pages yield only facts
//! and links.

mod account;
mod captcha;
mod excerpt;
mod fields;
mod form;
mod links;
mod phrases;
mod proof;
mod ruling;
#[cfg(test)]
mod tests;
mod view;

use sealgrade_model::json::Json;
use sealgrade_model::reading::format::Format;
use sealgrade_model::reading::scan::flow::{Flow, Leads, Step};

pub use self::fields::LiveField;
pub use self::form::given_in;
pub use self::proof::meta_in_head;
use self::view::View;
use super::language::Language;
use crate::Received;
use crate::html::Document;
use crate::words::Words;

pub(super) fn read(step: Step, text: &str, format: Format, json: Option<&Json>, received: &Received) -> Option<Flow> {
    let is_html = format == Format::Html;
    match step {
        _ if matches!(format, Format::Empty | Format::Binary) => return None,
        Step::Proof => return Some(Flow { proofs: proof::read(text, is_html), ..Flow::default() }),
        Step::Judge => return Some(Flow { ruling: Some(ruling::read(json?)), ..Flow::default() }),
        Step::Page if !is_html => return None,
        _ => {}
    }
    let view = &View::of(if is_html { Document::parse(text) } else { Document::of_text(text) }, received.url);
    let document = &view.document;
    // A clause in a section that is folded away binds all the same.
    let whole_text = || [&*document.text, &document.unseen_text].join("\n");
    let (flow, phrases) = match step {
        Step::Page => (form::read(view), &form::CONSENT_WORDING),
        Step::Account => (account::read(received.edition, view, json), &account::VERIFY),
        Step::Docs => (docs(view, &whole_text()), &phrases::CREDENTIALS),
        _ => (
            Flow { text: excerpt::of(&whole_text(), &excerpt::ON_AUTOMATION), ..Flow::default() },
            &excerpt::ON_AUTOMATION,
        ),
    };
    let has_words = json.is_none() && !document.text.is_empty();
    let has_unknown_words = has_words && !Language::of(document, received.headers).is_known_to(phrases);
    Some(Flow { has_unknown_words, is_partial: document.is_partial || received.cut, ..flow })
}

fn docs(view: &View, text: &str) -> Flow {
    Flow {
        links: links::read(view, &[Leads::Keys]),
        names_keys: Words::of(text).have(&phrases::CREDENTIALS),
        text: excerpt::of(text, &excerpt::ON_CREDENTIALS),
        ..Flow::default()
    }
}

/// Whether a text may be a secret token: all or part of it looks too random to be a word.
pub fn is_opaque(text: &str) -> bool {
    let count = |text: &str, test: fn(&u8) -> bool| text.bytes().filter(test).count();
    let is_no_word = |run: &str| {
        run.len() >= 24
            || (run.len() >= 10 && count(run, u8::is_ascii_digit) > 0)
            || (run.len() >= 16 && count(run, u8::is_ascii_uppercase) >= 5)
    };
    let is_prefixed = text.starts_with("sk_") || text.starts_with("sk-") || text.contains("_live_");
    (text.len() >= 16 && (count(text, u8::is_ascii_digit) >= 6 || is_prefixed))
        || text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_no_word)
}
