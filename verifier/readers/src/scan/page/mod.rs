//! Reads a web page as an agent without JavaScript sees it. The page is parsed once, and every part of the reading is
//! computed from the result.

mod edition1;
mod gates;
mod installs;
mod links;
mod platform;
pub(super) mod rendering;
mod search;
mod shop;
mod signs;
mod structure;
mod structured;
#[cfg(test)]
mod tests;

use encoding_rs::Encoding;
use sealgrade_log::text::clip;
use sealgrade_model::edition::Change;
use sealgrade_model::reading::scan::page::{OpenGraph, Page, Sign};

use self::links::Base;
pub use self::links::loaded_documents;
use self::platform::PlatformSigns;
use self::rendering::Rendering;
pub(super) use self::shop::has_a_price;

use super::language::Language;
use crate::Received;
use crate::html::Document;

pub(super) fn read(text: &str, received: &Received) -> Page {
    if !received.edition.has(Change::StandardHtml) {
        return edition1::read(text, received);
    }
    let document = &Document::parse(text);
    let (base, anchors) = (&Base::of(document, received), &links::anchors(document));
    let (platform, data) = (PlatformSigns::of(document), structured::read(document));
    let rendering = Rendering::of(document);
    let language =
        &if rendering != Rendering::Served { Language::default() } else { Language::of(document, received.headers) };
    let shop = shop::Reader { document, anchors, base, language, url: received.url };
    let mut page = Page {
        fields: structure::fields(document),
        headings: structure::headings(document),
        images: structure::images(document),
        is_partial: document.is_partial,
        is_shell: rendering == Rendering::Shell,
        is_veiled: rendering == Rendering::Unclear,
        navigation: structure::navigation(document),
        shop: shop.read(&data, platform.shop_platform()),
        sitemaps: links::sitemaps(document, base),
        json_ld: data.json_ld,
        signs: data.signs,
        ..plain_facts(document, &platform)
    };
    links::read(document, anchors, base, &mut page);
    page.moves_to = links::moves_to(document, base, |delay| delay.parse::<f32>().is_ok_and(|seconds| seconds < 6.0));
    let has_a_prolog = text.starts_with("<?xml") && clip(text, 100).contains("encoding=");
    page.signs.extend((Encoding::for_bom(received.body).is_some() || has_a_prolog).then_some(Sign::Charset));
    signs::read(document, anchors, language, &mut page);
    search::read(document, anchors, language, &mut page);
    page.signs
        .extend(gates::read(document, anchors).filter(|_| !page.has(Sign::SearchUrl) && !page.has(Sign::SearchBox)));
    page.undecided.retain(|sign| !page.signs.contains(sign));
    page
}

/// What every edition reads alike.
fn plain_facts(document: &Document, platform: &PlatformSigns) -> Page {
    let has = |name| document.meta(name).next().is_some();
    Page {
        description_length: document.meta("description").next().map_or(0, length),
        docs_platform: platform.docs_platform(),
        installs: installs::read(&document.text),
        open_graph: OpenGraph { description: has("og:description"), title: has("og:title"), r#type: has("og:type") },
        text_length: u32::try_from(document.text.trim().chars().count()).unwrap_or(u32::MAX),
        title_length: length(document.title()),
        ..Page::default()
    }
}

/// The signs that hold.
fn holding<const N: usize>(signs: [(Sign, bool); N]) -> impl Iterator<Item = Sign> {
    signs.into_iter().filter_map(|(sign, holds)| holds.then_some(sign))
}

/// The length in characters, counting each run of white space as one.
fn length(text: &str) -> u32 {
    let spaced: usize = text.split_whitespace().map(|word| word.chars().count() + 1).sum();
    u32::try_from(spaced.saturating_sub(1)).unwrap_or(u32::MAX)
}
