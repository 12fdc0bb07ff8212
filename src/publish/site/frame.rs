//! The layout that every page shares: its head, header, navigation and footer.

use maud::{DOCTYPE, Markup, html};

use super::parts::{date, text, web_url};
use super::{Site, board, rubrics};

/// The path and name of each section of the site. The board and the scorecards appear only once their policies are
/// pinned.
pub(super) fn sections(site: &Site) -> impl Iterator<Item = (&'static str, &'static str)> {
    let all = [
        ("index.html", "Cards", true),
        ("jobs.html", "Jobs", true),
        (board::FIRST_PAGE, "Board", board::rubric(site).is_some()),
        (rubrics::LIST, "Scorecards", site.heading.rubrics.all().next().is_some()),
        ("changes.html", "Changes", true),
        ("pending.html", "Pending", true),
        ("method.html", "Method", true),
    ];
    all.into_iter().filter_map(|(path, name, is_there)| is_there.then_some((path, name)))
}

pub(super) struct Page<'p> {
    pub path: &'p str,
    pub title: &'p str,
    pub description: &'p str,
}

/// The tags that start every page's `head`. `root` is the relative path from the page to the site's root.
pub fn head(root: &str, title: &str) -> Markup {
    html! {
        meta charset="utf-8";
        meta name="viewport" content="width=device-width, initial-scale=1";
        meta name="color-scheme" content="light dark";
        title { (text(title)) " · sealgrade" }
        link rel="stylesheet" href={ (root) "site.css" };
        link rel="icon" type="image/svg+xml" href={ (root) "icon.svg" };
    }
}

pub fn brand(root: &str) -> Markup {
    html! {
        a.brand href={ (root) "index.html" } { img src={ (root) "icon.svg" } alt="" width="26" height="26"; "sealgrade" }
    }
}

impl Page<'_> {
    /// The relative path from this page to the site's root.
    pub fn root(&self) -> &'static str {
        if self.path.contains('/') { "../" } else { "" }
    }

    pub fn around(&self, site: &Site, main: Markup) -> String {
        let (root, origin) = (self.root(), text(site.heading.origin));
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    (head(root, self.title))
                    meta name="description" content=(text(self.description));
                    meta property="og:title" content=(text(self.title));
                    meta property="og:description" content=(text(self.description));
                    link rel="alternate" type="application/atom+xml" title="Changed letters" href={ (root) "feed.xml" };
                }
                body {
                    a.skip href="#main" { "Skip to the content" }
                    header.top {
                        (brand(root))
                        nav aria-label="Site" {
                            @for (path, name) in sections(site) {
                                a href={ (root) (path) } aria-current=[(path == self.path).then_some("page")] { (name) }
                            }
                        }
                    }
                    main #main { (main) }
                    footer.bottom {
                        p {
                            "Sealed in the log " strong { bdi { (origin) } }
                            // Any other page stays the same from release to release, until what it shows changes.
                            @if self.path == "index.html" { ", as of " (date(site.heading.as_of)) } ". "
                            "Its operator chose these vendors, so they are not a representative sample. Letters are never averaged."
                        }
                        p.links {
                            a href={ (root) "method.html#verify" } { "Verify this site" }
                            a href={ (root) "index.json" } { "JSON" }
                            a href={ (root) "index.csv" } { "CSV" }
                            a href={ (root) "feed.xml" } { "Atom" }
                            @if let Some(contact) = &site.statement.contact {
                                @match web_url(contact) {
                                    Some(url) => a href=(url) { "Contact the operator" },
                                    None => span { "Contact: " (text(contact.trim_start_matches("mailto:"))) },
                                }
                            }
                        }
                    }
                }
            }
        };
        page.into_string()
    }
}
