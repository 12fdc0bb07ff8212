//! Reads the responses in a sign-up (docs/signup.md). Their bodies are never stored, so the reading is all that
//! remains. Text is recorded only from terms and docs, which are fetched without cookies. Other pages yield only facts
//! and links.

mod account;
mod captcha;
mod dom;
mod excerpt;
mod fields;
mod form;
mod links;
mod proof;
mod ruling;
#[cfg(test)]
mod tests;
mod words;

use sealgrade_model::json::Json;
use sealgrade_model::reading::format::Format;
use sealgrade_model::reading::scan::flow::{Flow, Leads, Step};

use self::dom::Dom;
pub use self::fields::LiveField;
pub use self::form::given_in;
pub use self::proof::meta_in_head;
use self::words::Words;
pub use self::words::is_opaque;
use crate::Received;

/// A page with less text than this shows nothing until its scripts have run.
const SHELL_TEXT: usize = 40;

pub(super) fn read(step: Step, text: &str, format: Format, json: Option<&Json>, received: &Received) -> Option<Flow> {
    let (url, is_html) = (received.url, format == Format::Html);
    let dom = || if is_html { Dom::parse(text, url) } else { Dom::of_text(text, url) };
    Some(match step {
        _ if matches!(format, Format::Empty | Format::Binary) => return None,
        Step::Proof => Flow { proofs: proof::read(text, is_html), ..Flow::default() },
        Step::Judge => Flow { ruling: Some(ruling::read(json?)), ..Flow::default() },
        Step::Page => form::read(&is_html.then(dom)?),
        Step::Account => account::read(&dom(), json),
        Step::Terms => Flow { text: excerpt::of(&dom().text, excerpt::ON_AUTOMATION), ..Flow::default() },
        Step::Docs => {
            let dom = dom();
            Flow {
                links: links::read(&dom, &[Leads::Keys]),
                names_keys: Words::of(&dom.text).any(words::CREDENTIALS),
                text: excerpt::of(&dom.text, excerpt::ON_CREDENTIALS),
                ..Flow::default()
            }
        }
    })
}
