//! The second feed: new cards, delistings and scores.

use std::cmp::Reverse;

use anyhow::Result;
use sealgrade_log::Time;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::{Cause, Entry};

use super::atom::{Feed, Item};
use super::{Sink, Site, name_of, scores};

pub(super) const FEED: &str = "activity.xml";
pub(super) const TITLE: &str = "New cards, delistings and scores";
/// Each kind has this many places, so that the weekly scans of a large catalog push out nothing else.
const OF_EACH_KIND: usize = 100;

pub(super) fn write(site: &Site, sink: Sink) -> Result<()> {
    let first_letter =
        |entry: &Entry| entry.history.first().filter(|first| first.cause == Cause::First).map(|it| it.at);
    let new_cards = newest(site, |entry| entry.settled.as_ref().and(first_letter(entry))).filter_map(new_card);
    let delistings = newest(site, |entry| entry.delisted.as_ref().map(|_| entry.touched_at)).filter_map(delisting);
    let scans = newest(site, |entry| entry.scans.current.as_ref().map(|scan| scan.at));
    let mut items: Vec<_> = new_cards.chain(delistings).chain(scans.filter_map(|scan| scored(site, scan))).collect();
    items.sort_by_key(|item| Reverse(item.at));
    let feed =
        Feed { identity: &format!("{} {FEED}", site.heading.origin), title: TITLE, path: FEED, page: "index.html" };
    sink(FEED, feed.of(site, &items).as_bytes())
}

type Dated<'s> = (Time, &'s Slug, &'s Entry);

fn newest<'s>(site: &Site<'s>, when: impl Fn(&Entry) -> Option<Time>) -> impl Iterator<Item = Dated<'s>> {
    let mut dated: Vec<_> =
        site.entries.iter().filter_map(|&(slug, entry)| Some((when(entry)?, slug, entry))).collect();
    dated.sort_by_key(|(at, ..)| Reverse(*at));
    dated.into_iter().take(OF_EACH_KIND)
}

fn new_card((at, slug, entry): Dated) -> Option<Item> {
    let first = entry.history.first()?;
    let mistake =
        first.correction.as_ref().map(|_| " The operator has since said that this letter was its own mistake.");
    Some(Item {
        identity: format!("{slug} card {at}"),
        title: format!("{}: a new card, {}", name_of(entry), first.letter),
        at,
        page: format!("cards/{slug}.html"),
        category: "card".into(),
        summary: format!("{}.{}", entry.graded().listing.job, mistake.unwrap_or_default()),
    })
}

fn delisting((at, slug, entry): Dated) -> Option<Item> {
    Some(Item {
        identity: format!("{slug} delisting {at}"),
        title: format!("{}: delisted", name_of(entry)),
        at,
        page: format!("cards/{slug}.html"),
        category: "delisting".into(),
        summary: entry.delisted.clone()?,
    })
}

/// A scan that gives the same scores as the last has the same identity, so a reader is not shown it again.
fn scored(site: &Site, (at, slug, entry): Dated) -> Option<Item> {
    let results = entry.scores(site.heading.rubrics).into_iter();
    let each: Vec<_> = results.filter_map(|(name, result)| Some(format!("{name} {}", result.score?))).collect();
    let all = Some(each.join(", ")).filter(|all| !all.is_empty())?;
    Some(Item {
        identity: format!("{slug} scores {all}"),
        title: format!("{}: {all}", name_of(entry)),
        at,
        page: scores::page_of(slug),
        category: "scores".into(),
        summary: format!("The site's scores out of 100, as scanned on {}.", at.date()),
    })
}
