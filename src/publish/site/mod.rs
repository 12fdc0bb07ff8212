//! The static site. Every byte of it is derived from the log, so `render --check` can verify a release's pages. It
//! needs no script and nothing from another host, and its links are relative, so it works from `file://` and under any
//! path.

mod activity;
mod advice;
mod atom;
mod badge;
mod board;
mod card;
mod changes;
mod checks;
pub mod client_document;
mod exchanges;
mod exports;
pub mod frame;
mod front;
pub mod guides;
mod jobs;
mod list;
mod method;
mod no_card;
pub mod not_found;
pub mod one_scan;
pub mod parts;
mod redactions;
mod replies;
mod rubrics;
mod scan;
pub mod scan_field;
mod schemas;
mod scores;
pub mod standalone;
mod steps;
mod waiting;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use rayon::prelude::*;
use sealgrade_log::check::files::Files;
use sealgrade_model::listing::{Scorecard, Slug};
use sealgrade_verifier::catalog::Entry;
use sealgrade_verifier::record::SiteStatement;
use sealgrade_verifier::release::{Heading, Index, Milestones, Row, ScanTwin, Twin};
use sealgrade_verifier::verify::Verified;

use self::exchanges::{Log, Sealed};
use self::frame::Frame;
use super::spool::Spool;
use crate::input::listing_file::ToToml;
use crate::report::advice::Adviser;

/// A file that lists the site's files, one per line, so that the next publish can distinguish them from files that the
/// operator added.
pub const LIST: &str = ".sealgrade-pages";
/// The site's folders, besides those of the log.
pub const FOLDERS: [&str; 8] = ["board", "jobs", "list", "listings", "proofs", "schemas", "scorecards", "sitemaps"];
/// The folders that hold each listing's own files, which are named for its slug.
pub const PER_LISTING: [&str; 4] = ["cards", "listings", "proofs", "scans"];

/// The pages that an operator may write in place of these.
pub const REPLACEABLE: [&str; 4] = [not_found::PATH, guides::AUDITORS, guides::PROBER, guides::VENDORS];
/// Every page has this in its head.
pub const GENERATOR: &str = r#"<meta name="generator" content="sealgrade">"#;
/// How many listings' records are in memory at a time.
const AT_ONCE: usize = 64;

/// Keeps git from converting line ends, which would break every digest.
pub const GIT_ATTRIBUTES: &str = "* -text\n";

const STYLES: &str = include_str!("assets/site.css");
const FIXED: [(&str, &str); 7] = [
    ("site.css", STYLES),
    ("list.js", include_str!("assets/list.js")),
    ("search.js", include_str!("assets/search.js")),
    ("copy.js", include_str!("assets/copy.js")),
    ("icon.svg", include_str!("assets/icon.svg")),
    (".gitattributes", GIT_ATTRIBUTES),
    // Keeps GitHub Pages from running the files through Jekyll.
    (".nojekyll", ""),
];

pub struct Site<'a> {
    heading: Heading<'a>,
    statement: &'a SiteStatement,
    index: &'a Index<'a>,
    /// In the order of their slugs.
    entries: &'a [(&'a Slug, &'a Entry)],
    milestones: &'a Milestones,
    frame: Frame,
}

/// Says that a listing's own pages and badges need not be made, by returning their paths.
pub type Kept<'k> = &'k (dyn Fn(&Entry) -> Option<&'k [String]> + Sync);

/// Takes one file of the site: its path and its bytes. It is called from several threads.
pub type Sink<'s> = &'s (dyn Fn(&str, &[u8]) -> Result<()> + Sync);

/// Renders the site of a verified release, but for its proofs.
pub fn render(verified: &Verified, release: &dyn Files, kept: Kept, sink: Sink) -> Result<()> {
    let (heading, entries) = (verified.heading(), verified.entries().collect::<Vec<_>>());
    let rows = verified.twins().map(|twin| Row::from(&twin)).collect();
    let index =
        Index::new(verified.audit.catalog.edition, heading, verified.report.release, rows, entries.iter().copied());
    let statement = verified.site().context("the release's last record does not describe a site")?;
    let to_make = entries.iter().filter(|(_, entry)| kept(entry).is_none());
    let records = to_make.flat_map(|(_, entry)| Sealed::runs(entry)).flatten().collect();
    let mut spool = Spool::of(release, verified.report.counts.records, records)?;
    let site = Site::new(heading, statement, &index, &entries, &verified.audit.milestones);
    site.write(&mut |records| spool.lines(records), kept, sink)
}

/// The paths of the pages and badges that only some listings have.
pub fn optional_files(slug: &Slug) -> impl Iterator<Item = String> {
    badge::paths_of_scan(slug).chain([scores::page_of(slug), listing_file(slug)])
}

/// What every page calls a listing.
pub fn name_of(entry: &Entry) -> &str {
    let listing = &entry.graded().listing;
    listing.product.as_deref().unwrap_or(&listing.vendor)
}

fn listing_file(slug: &Slug) -> String {
    format!("listings/{slug}.toml")
}

/// What is wrong, if the pages show another key than the one that signed the release.
pub fn false_key(verified: &Verified) -> Option<String> {
    let (signer, shown) =
        (verified.report.keys.last()?, verified.site().map(|site| site.key.as_str()).unwrap_or_default());
    (signer.to_string() != shown)
        .then(|| format!("the pages show a key that is not the log's: expected {signer}, found {shown}"))
}

/// Whether the site in this folder lists the file as its own.
pub fn lists(folder: &Path, path: &str) -> bool {
    let list = File::open(folder.join(LIST)).map(BufReader::new);
    list.is_ok_and(|list| list.lines().map_while(Result::ok).any(|line| line == path))
}

impl<'a> Site<'a> {
    pub fn new(
        heading: Heading<'a>,
        statement: &'a SiteStatement,
        index: &'a Index<'a>,
        entries: &'a [(&'a Slug, &'a Entry)],
        milestones: &'a Milestones,
    ) -> Self {
        let frame = Frame::new(heading.origin, statement.clone(), |path| match path {
            board::FIRST_PAGE => heading.rubrics.get(Scorecard::Manifest).is_some(),
            rubrics::LIST => heading.rubrics.all().next().is_some(),
            _ => true,
        });
        Self { heading, statement, index, entries, milestones, frame }
    }

    pub fn write(&self, log: Log, kept: Kept, sink: Sink) -> Result<()> {
        let paths = Mutex::new(Vec::new());
        let list = |more: &[String]| paths.lock().unwrap_or_else(PoisonError::into_inner).extend_from_slice(more);
        let listing_sink = |path: &str, bytes: &[u8]| {
            if self.statement.own_pages.iter().any(|own| own == path && REPLACEABLE.contains(&path)) {
                return Ok(());
            }
            list(&[path.to_owned()]);
            sink(path, bytes)
        };
        let to_make: Vec<_> = self.entries.par_iter().filter(|(_, entry)| kept(entry).map(list).is_none()).collect();
        let adviser = Adviser::new(self.heading.policy);
        for some in to_make.chunks(AT_ONCE) {
            let sealed = some.iter().map(|(_, entry)| Sealed::read(entry, log)).collect::<Result<Vec<_>>>()?;
            let write = |((slug, entry), sealed)| self.write_listing(slug, entry, sealed, &adviser, &listing_sink);
            some.par_iter().map(|listing| **listing).zip(sealed).try_for_each(write)?;
        }
        self.write_shared_pages(&listing_sink)?;
        let mut paths = paths.into_inner().unwrap_or_else(PoisonError::into_inner);
        paths.par_sort_unstable();
        sink(LIST, (paths.join("\n") + "\n").as_bytes())
    }

    fn write_shared_pages(&self, sink: Sink) -> Result<()> {
        FIXED.iter().try_for_each(|(path, text)| sink(path, text.as_bytes()))?;
        let parts: [fn(&Site, Sink) -> Result<()>; _] = [
            board::write,
            list::write,
            jobs::write,
            no_card::write_list,
            method::write,
            guides::write,
            not_found::write,
            |site, sink| rubrics::write(site.heading.rubrics, &site.frame, sink),
            changes::write,
            activity::write,
            client_document::write,
            exports::write,
            schemas::write,
        ];
        parts.par_iter().try_for_each(|write| write(self, sink))
    }

    /// Writes one listing's files. A listing with no card still gets a page and a badge, so that no link or embedded badge
    /// ever breaks. None of them may show which release it is in, or it would change with each.
    fn write_listing(
        &self,
        slug: &'a Slug,
        entry: &'a Entry,
        sealed: Sealed,
        adviser: &Adviser,
        sink: Sink,
    ) -> Result<()> {
        let (twin, scanned) = (Twin::of(slug, entry, self.heading), ScanTwin::of(slug, entry, self.heading));
        let (scanned, exchanges) = (scanned.as_ref(), &sealed.exchanges()?);
        scan::write(self, slug, entry, scanned, exchanges, sink)?;
        sink(&format!("cards/{slug}.svg"), badge::of(entry, twin.as_ref()).as_bytes())?;
        if !entry.graded().withheld {
            sink(&listing_file(slug), entry.graded().listing.to_toml().as_bytes())?;
        }
        let page = match twin {
            Some(mut twin) => {
                twin.project()?;
                card::page(self, &twin, scanned, entry, exchanges, adviser)
            }
            None => no_card::page(self, slug, entry, scanned),
        };
        sink(&format!("cards/{slug}.html"), page.as_bytes())
    }

    fn entry(&self, slug: &Slug) -> Option<&'a Entry> {
        self.entries.binary_search_by_key(&slug, |(own, _)| own).ok().map(|at| self.entries[at].1)
    }

    fn name(&self, slug: &'a Slug) -> &'a str {
        self.entry(slug).map_or(slug.as_str(), name_of)
    }

    fn is_paused(&self, slug: &Slug) -> bool {
        self.entry(slug).is_some_and(|entry| entry.paused.is_some())
    }

    /// The absolute URL of a path if the operator has set `base_url`. Otherwise the path itself.
    fn address(&self, path: &str) -> String {
        format!("{}{path}", self.statement.base_url.as_deref().unwrap_or_default())
    }
}
