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
use sealgrade_verifier::release::{Heading, Index, Row, ScanTwin, Twin, Unranked};
use sealgrade_verifier::verify::Verified;

use crate::input::listing_file::ToToml;
use crate::report::improve::Adviser;

/// A file that lists the site's files, one per line, so that the next publish can distinguish them from files that the
/// operator added.
pub const LIST: &str = ".sealgrade-pages";
/// The site's folders, besides those of the log.
pub const FOLDERS: [&str; 7] = ["board", "jobs", "list", "listings", "schemas", "scorecards", "sitemaps"];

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
}

/// Takes one file of the site: its path and its bytes. It is called from several threads.
pub type Sink<'s> = &'s (dyn Fn(&str, &[u8]) -> Result<()> + Sync);

/// Renders the site of a verified release.
pub fn render(verified: &Verified, sink: Sink) -> Result<()> {
    let (heading, entries) = (verified.heading(), verified.entries().collect::<Vec<_>>());
    let rows = verified.twins().map(|twin| Row::from(&twin)).collect();
    let index = Index::new(heading, verified.report.release, rows, entries.iter().copied());
    let statement = verified.site().context("the release's last record says nothing of a site")?;
    Site { heading, statement, index: &index, entries: &entries }.write(sink)
}

/// Whether the site in this folder lists the file as its own.
pub fn lists(folder: &Path, path: &str) -> bool {
    let list = File::open(folder.join(LIST)).map(BufReader::new);
    list.is_ok_and(|list| list.lines().map_while(Result::ok).any(|line| line == path))
}

impl<'a> Site<'a> {
    pub fn write(&self, sink: Sink) -> Result<()> {
        let lines = Mutex::new(Vec::new());
        self.write_pages(&|path, bytes| {
            lines.lock().unwrap_or_else(PoisonError::into_inner).push(format!("{path}\n"));
            sink(path, bytes)
        })?;
        let mut lines = lines.into_inner().unwrap_or_else(PoisonError::into_inner);
        lines.sort_unstable();
        sink(LIST, lines.concat().as_bytes())
    }

    fn write_pages(&self, sink: Sink) -> Result<()> {
        FIXED.iter().try_for_each(|(path, text)| sink(path, text.as_bytes()))?;
        let adviser = Adviser::new(self.heading.policy);
        let ranked = self.entries.par_iter().map(|(slug, entry)| self.write_listing(slug, entry, &adviser, sink));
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

    /// Writes one listing's files, and returns its result for the board, if it has one. A listing with no card still gets
    /// a page and a badge, so that no link or embedded badge ever breaks.
    fn write_listing(
        &self,
        slug: &'a Slug,
        entry: &'a Entry,
        adviser: &Adviser,
        sink: Sink,
    ) -> Result<Option<Unranked<'a>>> {
        let (twin, scanned) = (Twin::of(slug, entry, self.heading), ScanTwin::of(slug, entry, self.heading));
        scan::write(self, slug, entry, scanned.as_ref(), sink)?;
        sink(&format!("cards/{slug}.svg"), badge::of(entry, twin.as_ref()).as_bytes())?;
        if !entry.graded().withheld {
            sink(&format!("listings/{slug}.toml"), entry.graded().listing.to_toml().as_bytes())?;
        }
        let page = match twin {
            Some(mut twin) => {
                twin.project()?;
                card::page(self, &twin, scanned.as_ref(), entry, adviser)
            }
            None => no_card::page(self, slug, entry, scanned.as_ref()),
        };
        sink(&format!("cards/{slug}.html"), page.as_bytes())?;
        Ok(scanned.and_then(|twin| twin.unranked()))
    }

    /// The absolute URL of a path if the operator has set `base_url`. Otherwise the path itself.
    fn address(&self, path: &str) -> String {
        format!("{}{path}", self.statement.base_url.as_deref().unwrap_or_default())
    }
}
