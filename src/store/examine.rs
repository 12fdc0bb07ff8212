//! Checks the store against its own chain. It only reads, and each check stops at its first fault.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor, Read};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use sealgrade_log::Time;
use sealgrade_log::chain::{Envelope, Head};
use sealgrade_log::check::files::{Files, Names, PathKind};
use sealgrade_log::checkpoint::Checkpoint;
use sealgrade_log::layout::SEGMENT;
use sealgrade_log::tiles::TileId;
use sealgrade_log::tree::{self, Tree};
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::KeptClient;
use sealgrade_verifier::verify::Audit;
use serde_json::to_vec;

use super::lines::{Stubs, each_line, with_stubs};
use super::walk::{Walk, Walked};
use super::{Store, from_json, packing};

/// The state that is recomputed from the log's lines alone.
pub struct Chain {
    pub(super) walk: Walk,
    tree: Tree,
}

/// The store's log, as the files of a release.
struct Segments<'s> {
    store: Mutex<&'s mut Store>,
    tree: &'s Tree,
    /// Stubs that the store does not have yet.
    stubs: &'s Stubs,
}

impl Store {
    pub fn check_pages(&self) -> Result<()> {
        let verdict: String = self.db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
        ensure!(verdict == "ok", "SQLite finds: {verdict}");
        Ok(())
    }

    pub fn check_lines(&self) -> Result<Chain> {
        let (mut walk, mut tree) = (Walk::default(), Tree::default());
        let mut select = self.db.prepare("SELECT first, kind, slug, lines FROM runs ORDER BY first")?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let seq = walk.head.size();
            let lines = packing::unpack(&row.get::<_, Vec<u8>>(3)?).with_context(|| format!("record {seq}"))?;
            let Walked { kind, slug, run } = walk.take(lines)?;
            let filed: (i64, String, Option<String>) = (row.get(0)?, row.get(1)?, row.get(2)?);
            let wanted = (seq as i64, kind.as_str().to_owned(), slug.as_ref().map(Slug::to_string));
            ensure!(filed == wanted, "record {seq} is indexed under the wrong number, kind or listing");
            run.marks.iter().for_each(|mark| drop(tree.push(tree::leaf(&mark.address))));
        }
        let head: Head = self.value("head")?.unwrap_or_default();
        let (stated, found) = (head.size(), walk.head.size());
        ensure!(head == walk.head, "its {found} records do not end at its head, which counts {stated}");
        Ok(Chain { walk, tree })
    }

    pub fn check_tiles(&self, chain: &Chain) -> Result<()> {
        let mut tree = Tree::default();
        self.each_run("SELECT first, lines FROM runs ORDER BY first", [], |_, lines| {
            let read = each_line(lines).map(Envelope::read).collect::<Result<Vec<_>, _>>()?;
            for tile in read.iter().flat_map(|(_, address)| tree.push(tree::leaf(address))) {
                ensure!(self.tile(tile.id)? == Some(tile.hashes), "{} is missing or has changed", tile.id.path());
            }
            Ok(())
        })?;
        ensure!(
            self.value("tree")?.as_ref() == Some(&chain.tree),
            "the Merkle tree's right edge does not match the records"
        );
        Ok(())
    }

    /// Audits the log, whose tree is `tree`, as it would be with these stubs.
    pub(super) fn audit(&mut self, tree: &Tree, stubs: &Stubs) -> Result<Audit> {
        let checkpoint = Checkpoint { origin: self.key()?.name().to_owned(), size: tree.size(), root: tree.root() };
        Ok(Audit::of_log(&Segments { store: Mutex::new(self), tree, stubs }, &checkpoint)?)
    }

    /// Replays every probe, as the verifier does.
    pub fn check_folds(&mut self, chain: &Chain) -> Result<()> {
        let (key, audit) = (self.key()?, self.audit(&chain.tree, &Stubs::new())?);
        audit.check_stubs_are_named().and_then(|()| audit.check_outlines())?;
        let policy = audit.catalog.policy.as_deref().context("the log has no policy")?;
        ensure!(self.policy()?.digest() == policy.digest(), "the policy in force is not the log's last");
        ensure!(
            self.rubrics()?.digests() == audit.catalog.rubrics.digests(),
            "the scorecards' policies do not match the log"
        );
        ensure!(self.edition()? == audit.catalog.edition, "the edition is not the log's highest");
        ensure!(self.last_release()? == audit.last_release(), "the last release does not match the log");
        ensure!(
            to_vec(&self.hand_overs()?)? == to_vec(&audit.catalog.hand_overs)?,
            "the key hand-overs do not match the log"
        );
        ensure!(
            audit.catalog.hand_overs.last().is_none_or(|last| last.to == key),
            "the key does not match the last key hand-over"
        );

        let mut due = self.db.prepare("SELECT due_at FROM listings WHERE slug = ?")?;
        for (slug, entry) in audit.catalog.entries.iter() {
            ensure!(to_vec(&self.entry(slug)?)? == to_vec(entry)?, "the state of {slug} does not match its records");
            let due_at: Option<i64> = due.query_row([slug.as_str()], |row| row.get(0))?;
            let derived = self.due_times(entry, &policy.times)?.soonest();
            ensure!(due_at == derived.map(Time::unix_ms), "{slug} is due at the wrong time");
        }
        let listings: i64 = self.db.query_row("SELECT count(*) FROM listings", [], |row| row.get(0))?;
        ensure!(listings as usize == audit.catalog.entries.len(), "it holds a listing that the log never admitted");

        let mut select = self.db.prepare("SELECT authorization, registration, client FROM clients")?;
        let (mut rows, mut kept) = (select.query([])?, BTreeMap::<(String, String), Option<KeptClient>>::new());
        while let Some(row) = rows.next()? {
            kept.insert((row.get(0)?, row.get(1)?), from_json(&row.get::<_, Vec<u8>>(2)?)?);
        }
        let derived = chain.walk.clients.iter().filter(|(_, client)| client.is_some());
        ensure!(kept.iter().eq(derived), "the saved OAuth clients do not match the probes");
        self.check_companies(&audit)?;
        self.check_sites(&audit)
    }

    fn check_sites(&self, audit: &Audit) -> Result<()> {
        let entries = audit.catalog.entries.iter();
        let derived = entries.filter_map(|(slug, entry)| Some((slug.to_string(), entry.site_row()?)));
        ensure!(
            !self.has_index_of_sites()? || self.site_rows()? == derived.collect(),
            "the listings are indexed under the wrong sites or scans"
        );
        Ok(())
    }

    fn check_companies(&self, audit: &Audit) -> Result<()> {
        for (domain, company) in audit.catalog.companies.iter() {
            ensure!(self.company(domain)? == *company, "the claim on {domain} does not match its records");
        }
        let companies: i64 = self.db.query_row("SELECT count(*) FROM companies", [], |row| row.get(0))?;
        ensure!(companies as usize == audit.catalog.companies.len(), "it holds a claim that the log never sealed");

        let mut select = self.db.prepare("SELECT slug, domain FROM domains")?;
        let filed = select.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let filed: BTreeSet<(String, String)> = filed.collect::<rusqlite::Result<_>>()?;
        let derived = audit.catalog.entries.iter().flat_map(|(slug, entry)| {
            entry.revision.listing.domains.iter().map(move |domain| (slug.to_string(), domain.clone()))
        });
        ensure!(filed == derived.collect(), "the listings are indexed under the wrong domains");
        Ok(())
    }

    /// Checks each stored body against its digest. Returns how many bodies behind current cards are missing, which is
    /// not an error: a restored store has none.
    pub fn check_bodies(&self) -> Result<usize> {
        let mut lacking = self.bodies_behind_cards()?;
        for digest in self.body_digests()? {
            self.body(digest).with_context(|| format!("the body {digest}"))?;
            lacking.remove(&digest);
        }
        Ok(lacking.len())
    }
}

impl Files for Segments<'_> {
    fn open(&self, path: &str) -> io::Result<PathKind<Box<dyn Read + Send + '_>>> {
        let store = self.store.lock().unwrap_or_else(PoisonError::into_inner);
        let segment = || path.strip_prefix("log/")?.strip_suffix(".jsonl")?.parse::<u64>().ok();
        let bytes = match (TileId::parse(path), segment()) {
            (Some(id), _) => store.tile_of(self.tree, id),
            (None, Some(number)) => {
                let records = number * SEGMENT..(number + 1) * SEGMENT;
                let has_stubs = self.stubs.range(records.clone()).next().is_some();
                let (first, lines) = (records.start, store.lines(records));
                lines.map(|lines| Some(if has_stubs { with_stubs(first, &lines, self.stubs) } else { lines }))
            }
            (None, None) => Ok(None),
        };
        Ok(match bytes.map_err(io::Error::other)? {
            Some(bytes) => PathKind::File(Box::new(Cursor::new(bytes))),
            None => PathKind::Nothing,
        })
    }

    fn list(&self, _: &str) -> io::Result<Names<'_>> {
        Ok(Box::new(std::iter::empty()))
    }
}
