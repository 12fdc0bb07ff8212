//! Writes an Atom feed.

use maud::{PreEscaped, html};
use sealgrade_log::{Digest, Time};

use super::Site;
use super::parts::text;

pub(super) const XML_DECLARATION: PreEscaped<&str> = PreEscaped("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n");

pub(super) struct Feed<'f> {
    /// What tells it from any other feed, for good.
    pub identity: &'f str,
    pub title: &'f str,
    pub path: &'f str,
    /// The path of the page that shows the same.
    pub page: &'f str,
}

pub(super) struct Item {
    /// What tells it from the log's other items. A reader shows an item again only if this changes.
    pub identity: String,
    pub title: String,
    pub at: Time,
    pub page: String,
    pub category: String,
    pub summary: String,
}

impl Feed<'_> {
    /// `items` are newest first.
    pub fn of(&self, site: &Site, items: &[Item]) -> String {
        let origin = site.heading.origin;
        let id = |what: &str| format!("urn:sha256:{}", Digest::of(what.as_bytes()).hex());
        let feed = html! {
            (XML_DECLARATION)
            feed xmlns="http://www.w3.org/2005/Atom" {
                id { (id(self.identity)) }
                title { (self.title) " in " (text(origin)) }
                updated { (items.first().map_or(site.heading.as_of, |item| item.at)) }
                author { name { (text(origin)) } }
                link rel="self" href=(site.address(self.path)) {}
                link href=(site.address(self.page)) {}
                @for item in items {
                    entry {
                        id { (id(&format!("{origin} {}", item.identity))) }
                        title type="text" { (text(&item.title)) }
                        updated { (item.at) }
                        link href=(site.address(&item.page)) {}
                        category term=(item.category) {}
                        summary type="text" { (text(&item.summary)) }
                    }
                }
            }
        };
        feed.into_string()
    }
}
