//! Pages that stand in front of a site: they ask one thing, and show next to nothing else.

use sealgrade_log::text::clip;
use sealgrade_model::reading::scan::page::Sign;

use super::links::Anchor;
use super::rendering::{is_a_notice, main_text};
use crate::html::{Document, Element};
use crate::words::{Phrases, Words};

/// A consent page links to little besides its policies.
const MAX_CONSENT_LINKS: usize = 12;
const MAX_CONSENT_TEXT: usize = 6000;
const MAX_DOORWAY_LINKS: usize = 4;
/// A page with more text than this is about something of its own.
const LITTLE_TEXT: usize = 300;
const MAX_CONTROLS: usize = 64;
static CONSENT_HEADLINES: Phrases = phrases!("page/consent-headlines");
static CONSENT_CONTROLS: Phrases = phrases!("page/consent-controls");

pub(super) fn read(document: &Document, anchors: &[Anchor]) -> Option<Sign> {
    if anchors.len() > MAX_CONSENT_LINKS
        || document.main_length > MAX_CONSENT_TEXT
        || document.named("nav").next().is_some()
    {
        return None;
    }
    let is_only_a_form = anchors.len() <= MAX_DOORWAY_LINKS
        && document.text.len() < LITTLE_TEXT
        && document.named("form").next().is_some();
    asks_for_consent(document).then_some(Sign::ConsentPage).or(is_only_a_form.then_some(Sign::OnlyAForm))
}

/// A banner on a page leaves that page its own headline, or its own text.
fn asks_for_consent(document: &Document) -> bool {
    let shown = |name| document.named(name).filter(|element| !element.within().unseen);
    let is_about_consent = |text: &str| Words::of(clip(text, 200)).have(&CONSENT_HEADLINES);
    let headlines: Vec<_> = shown("h1").take(4).collect();
    let is_all = match &*headlines {
        [] => is_about_consent(document.title()),
        all => all.iter().all(|headline| is_about_consent(headline.label())),
    };
    let is_a_banner = || {
        headlines.iter().any(|headline| headline.ancestors().any(is_a_notice))
            && main_text(document, is_a_notice).len() > LITTLE_TEXT
    };
    let mut labels = ["button", "input", "a"].into_iter().flat_map(shown).take(MAX_CONTROLS).map(Element::label);
    is_all && labels.any(|label| Words::of(label).have(&CONSENT_CONTROLS)) && !is_a_banner()
}
