//! The layout that every page shares: its head, header, navigation and footer. The server puts its own pages in it too.

use maud::{DOCTYPE, Markup, html};
use sealgrade_log::Time;
use sealgrade_verifier::record::SiteStatement;

use super::parts::{date, text, web_url};
use super::{activity, board, guides, rubrics};

/// The path and name of each section that a site can have.
const SECTIONS: [(&str, &str); 8] = [
    ("index.html", "Cards"),
    ("jobs.html", "Jobs"),
    (board::FIRST_PAGE, "Board"),
    (rubrics::LIST, "Scorecards"),
    ("changes.html", "Changes"),
    ("pending.html", "Pending"),
    ("method.html", "Method"),
    (guides::VENDORS, "For vendors"),
];
const IN_THE_FOOTER: [(&str, &str); 6] = [
    ("method.html#verify", "Verify this site"),
    (guides::AUDITORS, "For auditors"),
    (guides::PROBER, "About the prober"),
    ("index.json", "JSON"),
    ("index.csv", "CSV"),
    ("feed.xml", "Atom"),
];

pub struct Frame {
    origin: String,
    pub statement: SiteStatement,
    pub(super) sections: Vec<(&'static str, &'static str)>,
    footer: Vec<(&'static str, &'static str)>,
    /// The way up to the site's root, for pages whose paths are counted from a folder below it.
    up: &'static str,
}

pub(super) struct Page<'p> {
    pub path: &'p str,
    pub title: &'p str,
    pub description: &'p str,
}

/// What differs from one page's frame to another's.
struct Framed<'f> {
    /// From the page to the site's root.
    root: &'f str,
    /// The section that the page is, if it is one.
    section: &'f str,
    title: &'f str,
    head: Markup,
    as_of: Option<Time>,
}

impl Frame {
    /// The frame links only to the pages that the site `has`.
    pub fn new(origin: &str, statement: SiteStatement, has: impl Fn(&str) -> bool) -> Self {
        let there = |links: &[(&'static str, &'static str)]| {
            links.iter().copied().filter(|(link, _)| link.split('#').next().is_some_and(&has)).collect()
        };
        Self { origin: origin.to_owned(), statement, sections: there(&SECTIONS), footer: there(&IN_THE_FOOTER), up: "" }
    }

    /// For pages that are served from a folder of their own. `up` leads from that folder to the site's root.
    pub fn below(self, up: &'static str) -> Self {
        Self { up, ..self }
    }

    /// Whether its pages lie in the site itself.
    pub(super) fn is_the_sites(&self) -> bool {
        self.up.is_empty()
    }

    pub fn name(&self) -> &str {
        self.statement.name.as_deref().unwrap_or("sealgrade")
    }

    /// A page that is no part of the site's content, such as a form or an error. Search engines are asked to leave it out.
    pub fn aside_from_the_site(&self, root: &str, title: &str, head: Markup, main: Markup) -> String {
        let head = html! { meta name="robots" content="noindex"; (head) };
        self.around(Framed { root, section: "", title, head, as_of: None }, main)
    }

    /// The operator's address, as a link if it is a web page.
    pub(super) fn contact(&self, link_text: &str) -> Option<Markup> {
        let contact = self.statement.contact.as_deref()?;
        Some(html! {
            @match web_url(contact) {
                Some(url) => a href=(url) { (link_text) },
                None => span { (link_text) " at " (text(contact.trim_start_matches("mailto:"))) },
            }
        })
    }

    fn around(&self, Framed { root, section, title, head, as_of }: Framed, main: Markup) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    (start_of_head())
                    meta name="generator" content="sealgrade";
                    title { (text(title)) " · " (text(self.name())) }
                    link rel="stylesheet" href={ (root) "site.css" };
                    link rel="icon" type="image/svg+xml" href={ (root) "icon.svg" };
                    (head)
                    @if main.0.contains("<pre>") { script src={ (root) "copy.js" } defer {} }
                }
                body {
                    a.skip href="#main" { "Skip to the content" }
                    header.top {
                        a.brand href={ (root) "index.html" } {
                            img src={ (root) "icon.svg" } alt="" width="26" height="26"; bdi { (text(self.name())) }
                        }
                        nav aria-label="Site" {
                            @for (path, name) in &self.sections {
                                a href={ (root) (path) } aria-current=[(*path == section).then_some("page")] { (name) }
                            }
                        }
                    }
                    main #main { (main) }
                    (self.footer(root, as_of))
                }
            }
        };
        page.into_string()
    }

    fn footer(&self, root: &str, as_of: Option<Time>) -> Markup {
        html! {
            footer.bottom {
                p {
                    "The cards are sealed (recorded) in the tamper-evident log " strong { bdi { (text(&self.origin)) } }
                    @if let Some(as_of) = as_of { ", as of " (date(as_of)) } ". "
                    "Its operator chose these vendors, so they are not a representative sample. Letters are never averaged."
                }
                p.links {
                    @for (path, name) in &self.footer { a href={ (root) (path) } { (name) } }
                    @if let Some(contact) = self.contact("Contact the operator") { (contact) }
                    @for link in &self.statement.footer_links {
                        @if let Some(url) = web_url(&link.url) { a href=(url) { bdi { (text(&link.text)) } } }
                    }
                }
            }
        }
    }
}

pub(super) fn start_of_head() -> Markup {
    html! {
        meta charset="utf-8";
        meta name="viewport" content="width=device-width, initial-scale=1";
        meta name="color-scheme" content="light dark";
    }
}

impl Page<'_> {
    /// The relative path from this page to the site's root.
    pub fn root(&self) -> &'static str {
        if self.path.contains('/') { "../" } else { "" }
    }

    pub fn around(&self, frame: &Frame, main: Markup) -> String {
        self.framed(frame, html! {}, None, main)
    }

    /// Only the front page shows the release's time. Any other stays the same until what it shows changes.
    pub fn as_front_page(&self, frame: &Frame, as_of: Time, head: Markup, main: Markup) -> String {
        self.framed(frame, head, Some(as_of), main)
    }

    fn framed(&self, frame: &Frame, head: Markup, as_of: Option<Time>, main: Markup) -> String {
        let root = &format!("{}{}", self.root(), frame.up);
        let base_url = frame.statement.base_url.as_deref().and_then(web_url).filter(|_| frame.is_the_sites());
        let head = html! {
            meta name="description" content=(text(self.description));
            meta property="og:site_name" content=(text(frame.name()));
            meta property="og:title" content=(text(self.title));
            meta property="og:description" content=(text(self.description));
            @if let Some(base_url) = base_url {
                link rel="canonical" href={ (base_url) @if self.path != "index.html" { (self.path) } };
            }
            @if !frame.is_the_sites() { meta name="robots" content="noindex"; }
            link rel="alternate" type="application/atom+xml" title="Changed letters" href={ (root) "feed.xml" };
            link rel="alternate" type="application/atom+xml" title=(activity::TITLE) href={ (root) (activity::FEED) };
            (head)
        };
        let section = if frame.is_the_sites() { self.path } else { "" };
        frame.around(Framed { root, section, title: self.title, head, as_of }, main)
    }
}
