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

use serde::{Deserialize, Serialize};

pub use self::account::Sign;
pub use self::captcha::Captcha;
use self::dom::Dom;
pub(crate) use self::fields::Given;
pub use self::fields::{Field, Takes};
pub(crate) use self::form::given_in;
pub use self::form::{Consent, Form};
pub use self::links::{Leads, Link};
pub use self::proof::{PROOF_NAME, is_proof, meta_in_head};
pub use self::ruling::Ruling;
use self::words::Words;
pub(crate) use self::words::is_opaque;
use crate::readers::Received;
use crate::readers::format::Format;
use crate::readers::json::Json;
use crate::sealing::is_default;

/// A page with less text than this shows nothing until its scripts have run.
const SHELL_TEXT: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Proof,
    /// A page on the way to the form.
    Page,
    /// The submission, and every page after it.
    Account,
    Terms,
    Docs,
    Judge,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flow {
    /// The CAPTCHA that guards the form, or that guards the page if there is no form.
    #[serde(default, skip_serializing_if = "is_default")]
    pub captcha: Option<Captcha>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub consent: Option<Consent>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub form: Option<Form>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_shell: bool,
    /// The likeliest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub links: Vec<Link>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub names_keys: bool,
    /// It has a button that signs in with another company's account.
    #[serde(default, skip_serializing_if = "is_default")]
    pub oauth: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub proofs: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ruling: Option<Ruling>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub signs: Vec<Sign>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: String,
}

impl Step {
    pub(crate) fn has_cookies(self) -> bool {
        matches!(self, Self::Page | Self::Account)
    }
}

impl Flow {
    pub(crate) fn shows(&self, sign: Sign) -> bool {
        self.signs.contains(&sign)
    }

    pub(crate) fn links_to(&self, leads: Leads) -> impl Iterator<Item = &str> {
        self.links.iter().filter(move |link| link.leads == leads).map(|link| link.url.as_str())
    }

    pub(crate) fn urls_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let action = self.form.as_mut().and_then(|form| form.action.as_mut());
        self.links.iter_mut().map(|link| &mut link.url).chain(action)
    }
}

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
