//! The signs that a page gives by its words. A link is classified by a short label or a short path segment, so a headline
//! that merely contains the word "privacy" does not count as a privacy policy.

use sealgrade_log::text::clip;
use sealgrade_model::reading::scan::page::{Page, Sign, directive};

use super::holding;
use super::links::{Anchor, segments};
use crate::html::{Document, Element};
use crate::scan::language::Language;
use crate::words::{Phrases, Words};

const MAX_LABEL_WORDS: usize = 6;
const MAX_SEGMENT_WORDS: usize = 4;
const MIN_TELEPHONE_DIGITS: usize = 7;

static CONTACT: Phrases = phrases!("page/contact-links");
static ONBOARDING: Phrases = phrases!("page/onboarding-links");
static PRIVACY: Phrases = phrases!("page/privacy-links");
static TERMS: Phrases = phrases!("page/terms-links");
static NOT_FOUND: Phrases = phrases!("page/not-found");
/// Words that name the terms only when they stand alone.
static TERMS_NAMES: Phrases = phrases!("page/terms-names");
/// Names of a page that may gather the terms and the privacy policy.
static LEGAL_HUBS: Phrases = phrases!("page/legal-hubs");
static TELEPHONE: Phrases = phrases!("page/telephone");
static LINKS: [(Sign, &Phrases); 4] =
    [(Sign::Contact, &CONTACT), (Sign::Onboarding, &ONBOARDING), (Sign::Privacy, &PRIVACY), (Sign::Terms, &TERMS)];

pub(super) fn read(document: &Document, anchors: &[Anchor], language: &Language, page: &mut Page) {
    let headline = document.named("h1").find(|heading| !heading.within().hidden).map_or("", Element::label);
    let headlines = Words::of_all([clip(document.title(), 200), headline]);
    page.signs.extend(declared(document).chain(holding([
        (Sign::Contact, has_a_telephone_number(&document.text)),
        (Sign::SaysNotFound, headlines.have(&NOT_FOUND)),
    ])));
    // The notice that reCAPTCHA asks for links to Google's terms, not the site's.
    for anchor @ (_, href) in anchors.iter().filter(|(_, href)| !href.contains("//policies.google.com/")) {
        for name in names(anchor) {
            for (sign, phrases) in LINKS {
                if !page.has(sign) && name.have(phrases) {
                    page.signs.insert(sign);
                }
            }
            let is_for_mcp = name.hold(&[" mcp ", " model context protocol "]) && !href.contains("/blog/");
            page.signs.extend(holding([(Sign::Mcp, is_for_mcp), (Sign::Terms, name.are(&TERMS_NAMES))]));
            if name.are(&LEGAL_HUBS) {
                page.undecided.extend([Sign::Privacy, Sign::Terms]);
            }
        }
    }
    // Whatever its language, a page with no links has no link to anything.
    if !anchors.is_empty() || page.is_shell || page.is_veiled {
        let is_open = |phrases| !language.is_known_to(phrases) || super::links::are_too_many(anchors);
        page.undecided.extend(LINKS.iter().filter(|(_, phrases)| is_open(phrases)).map(|(sign, _)| *sign));
    }
}

/// The signs that a page declares in its markup, and an email address in its text.
pub(super) fn declared(document: &Document) -> impl Iterator<Item = Sign> {
    let has = |name| document.meta(name).next().is_some();
    let has_charset = document.named("meta").any(|meta| !meta.value("charset").is_empty())
        || document.meta("content-type").any(|content| content.to_ascii_lowercase().contains("charset="));
    let has_language =
        document.named("html").any(|html| !html.value("lang").is_empty() || !html.value("xml:lang").is_empty());
    let is_email = |word: &str| word.split_once('@').is_some_and(|(user, host)| !user.is_empty() && is_domain(host));
    let signs = holding([
        (Sign::Charset, has_charset),
        (Sign::Contact, document.text.contains('@') && document.text.split_ascii_whitespace().any(is_email)),
        (Sign::Language, has_language || has("content-language")),
        (Sign::Organisation, has("og:site_name")),
    ]);
    // Some sites separate the directives with spaces instead of commas.
    let lists = document.meta("robots").flat_map(|content| content.split(','));
    let directives = lists.flat_map(|item| item.split(' ').filter(|_| !item.contains(':')).chain([item]));
    signs.chain(directives.filter_map(directive))
}

/// What a link is called: by its label, or else by an image in it, and by the end of its path.
pub(super) fn names<'a>((link, href): &'a Anchor) -> impl Iterator<Item = Words> + 'a {
    let pictured = || link.descendants().take(4).map(|inner| inner.value("alt")).find(|alt| !alt.is_empty());
    let label = Some(link.label()).filter(|label| !label.is_empty()).or_else(pictured).map(Words::of);
    let parts = segments(href).rev().take(2).map(|part| Words::of(clip(part.split('.').next().unwrap_or(part), 80)));
    label
        .filter(|label| label.count() <= MAX_LABEL_WORDS)
        .into_iter()
        .chain(parts.filter(|part| part.count() <= MAX_SEGMENT_WORDS))
}

/// A number counts in the international form, or after a word such as "phone".
fn has_a_telephone_number(text: &str) -> bool {
    let is_in_number = |c: char| c.is_ascii_digit() || " +-()./".contains(c);
    let digits = |text: &str| text.bytes().filter(u8::is_ascii_digit).count();
    let lines = text.lines().filter(|line| line.len() <= 400 && digits(line) >= MIN_TELEPHONE_DIGITS).take(400);
    lines.into_iter().any(|line| {
        let mut numbers =
            line.split(|c| !is_in_number(c)).filter(|run| (MIN_TELEPHONE_DIGITS..=15).contains(&digits(run)));
        numbers.any(|number| number.trim_start().starts_with('+') || Words::of(line).have(&TELEPHONE))
    })
}

/// Whether the text after an `@` is a real domain. That rules out `sdk@1.2`, a version, and `you@example.com`.
fn is_domain(host: &str) -> bool {
    let labels = host.trim_end_matches(['.', ',', ')']).rsplit_once('.');
    labels.is_some_and(|(name, top)| name != "example" && top.len() > 1 && top.chars().all(char::is_alphabetic))
}
