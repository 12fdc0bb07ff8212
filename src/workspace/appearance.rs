//! The part of `sealgrade.toml` that makes the site the operator's own: its name, and the links that it adds.

use std::ops::Range;

use sealgrade_log::text::printable;
use sealgrade_verifier::record::FooterLink;
use serde::Deserialize;
use toml::Spanned;

use super::settings::read_url;
use crate::input::diagnostic::Diagnostic;

const MAX_TEXT: usize = 60;
const MAX_LINKS: usize = 12;
const SCHEMES: &[&str] = &["https", "http"];

#[derive(Clone, Debug, Default)]
pub struct Appearance {
    pub name: Option<String>,
    /// Where to get sealgrade and its verifier.
    pub source_url: Option<String>,
    pub footer_links: Vec<FooterLink>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `text` and `url`")]
pub(super) struct WrittenLink {
    text: Spanned<String>,
    url: Spanned<String>,
}

impl Appearance {
    pub(super) fn read(
        name: Option<&Spanned<String>>,
        source_url: Option<&Spanned<String>>,
        links: &[WrittenLink],
        wrong: impl Fn(Range<usize>, &str, &str) -> Diagnostic + Copy,
    ) -> Result<Self, Diagnostic> {
        let text = |written: &Spanned<String>| match written.get_ref().trim() {
            text if (1..=MAX_TEXT).contains(&text.chars().count()) && printable(text) == text => Ok(text.to_owned()),
            _ => Err(wrong(
                written.span(),
                "this text is invalid",
                &format!("write one line of 1 to {MAX_TEXT} characters"),
            )),
        };
        let url = |written| read_url(written, SCHEMES, wrong).map(String::from);
        if let Some(extra) = links.get(MAX_LINKS) {
            return Err(wrong(
                extra.text.span(),
                "there are too many footer links",
                &format!("keep at most {MAX_LINKS}"),
            ));
        }
        let footer_links = links.iter().map(|link| Ok(FooterLink { text: text(&link.text)?, url: url(&link.url)? }));
        Ok(Self {
            name: name.map(text).transpose()?,
            source_url: source_url.map(url).transpose()?,
            footer_links: footer_links.collect::<Result<_, Diagnostic>>()?,
        })
    }
}
