//! The page for a wrong address.

use anyhow::Result;
use maud::html;
use url::Url;

use super::frame::Frame;
use super::{Sink, Site, guides, scan_field};

/// The name under which static hosts look for it.
pub const PATH: &str = "404.html";
pub const WHY: &str = "The address may be mistyped, or the page may never have existed.";

/// A host shows it at any depth, so unlike any other page's, its links start from the host's root.
pub(super) fn write(site: &Site, sink: Sink) -> Result<()> {
    let base_url = site.statement.base_url.as_deref().and_then(|url| Url::parse(url).ok());
    let folder = base_url.as_ref().map_or("", |url| url.path().trim_matches(['/', '\\']));
    let root = if folder.is_empty() { "/".to_owned() } else { format!("/{folder}/") };
    sink(PATH, page(&site.frame, &root, WHY).as_bytes())
}

/// `root` leads from the page to the site's root.
pub fn page(frame: &Frame, root: &str, why: &str) -> String {
    let main = html! {
        h1 { "There is no such page" }
        p.lede { (why) }
        form.controls.narrow role="search" action={ (root) "index.html" } {
            label.search { span { "Search the cards" } input type="search" name="q" placeholder="Vendor, job or URL"; }
            button.primary { "Search" }
        }
        p.links {
            a href={ (root) "index.html" } { "See every card" }
            a href={ (root) (guides::VENDORS) "#get-listed" } { "Get a vendor listed" }
            @if frame.statement.public_scans { a href={ (root) (scan_field::ROUTE) } { "Scan a site" } }
        }
    };
    frame.aside_from_the_site(root, "No such page", html! {}, main)
}
