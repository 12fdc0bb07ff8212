//! How edition 1 reads a page. It is here for stored evidence, and never changes.

mod data;
mod shop;
mod structure;
mod walls;
mod words;

use sealgrade_model::reading::scan::page::{Page, Sign};

use self::words::Words;
use super::links::{self, Anchor, Base, segments};
use super::platform::PlatformSigns;
use super::{plain_facts, signs};
use crate::Received;
use crate::html::Document;

const MAX_LABEL_WORDS: usize = 6;
const MAX_SEGMENT_WORDS: usize = 4;
const NOT_FOUND: &[&str] = word_list!("edition1/not-found");
const PHRASES: [(Sign, &[&str]); 5] = [
    (Sign::Contact, word_list!("edition1/contact-links")),
    (Sign::Mcp, word_list!("edition1/mcp-links")),
    (Sign::Onboarding, word_list!("edition1/onboarding-links")),
    (Sign::Privacy, word_list!("edition1/privacy-links")),
    (Sign::Terms, word_list!("edition1/terms-links")),
];

pub(super) fn read(text: &str, received: &Received) -> Page {
    let document = &Document::parse_as_edition1(text);
    let platform = PlatformSigns::of(document);
    if let Some(wall) = platform.wall(received) {
        return Page { wall: Some(wall), ..Page::default() };
    }
    let (base, anchors, data) = (&Base::of(document, received), &links::anchors(document), data::read(document));
    let mut page = Page {
        fields: super::structure::fields(document),
        headings: structure::headings(document),
        images: super::structure::images(document),
        is_shell: structure::is_shell(document),
        navigation: structure::navigation(document),
        shop: shop::Reader { document, anchors, base, url: received.url }.read(&data, platform.shop_platform()),
        json_ld: data.json_ld,
        moves_to: links::moves_to(document, base, |delay| delay.parse::<u8>().is_ok_and(|seconds| seconds <= 5)),
        signs: data.signs,
        ..plain_facts(document, &platform)
    };
    let headline = document.named("h1").next().map_or("", |heading| heading.label());
    let says_not_found = [document.title(), headline].iter().any(|text| Words::of(text).hold(NOT_FOUND));
    page.signs.extend(signs::declared(document).chain(structure::search(document)));
    page.signs
        .extend(says_not_found.then_some(Sign::SaysNotFound).into_iter().chain(anchors.iter().flat_map(signs_of)));
    links::read(document, anchors, base, &mut page);
    page
}

fn signs_of((link, href): &Anchor) -> Vec<Sign> {
    let (lower, label) = (href.to_ascii_lowercase(), Words::of(link.label()));
    if links::is_a_contact(&lower) || lower.contains("//policies.google.com/") {
        return Vec::new();
    }
    let parts = segments(&lower).rev().take(2).map(Words::of).filter(|part| part.count() <= MAX_SEGMENT_WORDS);
    let names: Vec<_> = parts.chain((label.count() <= MAX_LABEL_WORDS).then_some(label)).collect();
    PHRASES.iter().filter(|(_, phrases)| names.iter().any(|name| name.hold(phrases))).map(|(sign, _)| *sign).collect()
}
