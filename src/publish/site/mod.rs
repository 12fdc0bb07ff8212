//! The static site. Every byte of it is derived from the log, so `render --check` can verify a release's pages. It
//! needs no script and nothing from another host, and its links are relative, so it works from `file://` and under any
//! path.

mod badge;
mod board;
mod card;
mod changes;
pub mod client_document;
mod exports;
pub mod frame;
mod jobs;
mod list;
mod method;
mod no_card;
mod parts;
mod redactions;
mod replies;
mod rubrics;
mod scan;
mod schemas;
mod scores;
mod steps;
mod waiting;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use rayon::prelude::*;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::Entry;
use sealgrade_verifier::record::SiteStatement;
use sealgrade_verifier::release::{Heading, Index, Milestones, Row, ScanTwin, Twin};
use sealgrade_verifier::verify::Verified;

use crate::input::listing_file::ToToml;
use crate::report::improve::Adviser;

/// A file that lists the site's files, one per line, so that the next publish can distinguish them from files that the
/// operator added.
pub const LIST: &str = ".sealgrade-pages";
/// The site's folders, besides those of the log.
pub const FOLDERS: [&str; 8] = ["board", "jobs", "list", "listings", "proofs", "schemas", "scorecards", "sitemaps"];
/// The folders that hold each listing's own files, which are named for its slug.
pub const PER_LISTING: [&str; 4] = ["cards", "listings", "proofs", "scans"];

/// Keeps git from converting line ends, which would break every digest.
pub const GIT_ATTRIBUTES: &str = "* -text\n";

const FIXED: [(&str, &str); 5] = [
    ("site.css", include_str!("assets/site.css")),
    ("list.js", include_str!("assets/list.js")),
    ("icon.svg", include_str!("assets/icon.svg")),
    (".gitattributes", GIT_ATTRIBUTES),
    // Keeps GitHub Pages from running the files through Jekyll.
    (".nojekyll", ""),
];

pub struct Site<'a> {
    pub heading: Heading<'a>,
    pub statement: &'a SiteStatement,
    pub index: &'a Index<'a>,
    /// In the order of their slugs.
    pub entries: &'a [(&'a Slug, &'a Entry)],
    pub milestones: &'a Milestones,
}

/// Says that a listing's own pages and badges need not be made, by returning their paths.
pub type Kept<'k> = &'k (dyn Fn(&Entry) -> Option<&'k [String]> + Sync);

/// Takes one file of the site: its path and its bytes. It is called from several threads.
pub type Sink<'s> = &'s (dyn Fn(&str, &[u8]) -> Result<()> + Sync);

/// Renders the site of a verified release, but for its proofs.
pub fn render(verified: &Verified, kept: Kept, sink: Sink) -> Result<()> {
    let (heading, entries) = (verified.heading(), verified.entries().collect::<Vec<_>>());
    let rows = verified.twins().map(|twin| Row::from(&twin)).collect();
    let index = Index::new(heading, verified.report.release, rows, entries.iter().copied());
    let statement = verified.site().context("the release's last record says nothing of a site")?;
    Site { heading, statement, index: &index, entries: &entries, milestones: &verified.audit.milestones }
        .write(kept, sink)
}

/// The paths of the pages and badges that only some listings have.
pub fn optional_files(slug: &Slug) -> impl Iterator<Item = String> {
    badge::paths_of_scan(slug).chain([scores::page_of(slug), listing_file(slug)])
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
    pub fn write(&self, kept: Kept, sink: Sink) -> Result<()> {
        let paths = Mutex::new(Vec::new());
        let list = |more: &[String]| paths.lock().unwrap_or_else(PoisonError::into_inner).extend_from_slice(more);
        self.write_pages(&|entry| kept(entry).map(list).is_some(), &|path, bytes| {
            list(&[path.to_owned()]);
            sink(path, bytes)
        })?;
        let mut paths = paths.into_inner().unwrap_or_else(PoisonError::into_inner);
        paths.par_sort_unstable();
        sink(LIST, (paths.join("\n") + "\n").as_bytes())
    }

    fn write_pages(&self, is_kept: &(dyn Fn(&Entry) -> bool + Sync), sink: Sink) -> Result<()> {
        FIXED.iter().try_for_each(|(path, text)| sink(path, text.as_bytes()))?;
        let adviser = Adviser::new(self.heading.policy);
        let ranked = self.entries.par_iter().map(|(slug, entry)| {
            let scanned = ScanTwin::of(slug, entry, self.heading);
            if !is_kept(entry) {
                self.write_listing(slug, entry, scanned.as_ref(), &adviser, sink)?;
            }
            Ok(scanned.and_then(|twin| twin.unranked()))
        });
        board::write(self, ranked.filter_map(Result::transpose).collect::<Result<_>>()?, sink)?;
        let parts = [
            list::write,
            jobs::write,
            no_card::write_list,
            method::write,
            rubrics::write,
            changes::write,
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
        scanned: Option<&ScanTwin>,
        adviser: &Adviser,
        sink: Sink,
    ) -> Result<()> {
        let twin = Twin::of(slug, entry, self.heading);
        scan::write(self, slug, entry, scanned, sink)?;
        sink(&format!("cards/{slug}.svg"), badge::of(entry, twin.as_ref()).as_bytes())?;
        if !entry.graded().withheld {
            sink(&listing_file(slug), entry.graded().listing.to_toml().as_bytes())?;
        }
        let page = match twin {
            Some(mut twin) => {
                twin.project()?;
                card::page(self, &twin, scanned, entry, adviser)
            }
            None => no_card::page(self, slug, entry, scanned),
        };
        sink(&format!("cards/{slug}.html"), page.as_bytes())
    }

    /// The absolute URL of a path if the operator has set `base_url`. Otherwise the path itself.
    fn address(&self, path: &str) -> String {
        format!("{}{path}", self.statement.base_url.as_deref().unwrap_or_default())
    }
}
