//! Compares what the site serves now with what its log gives: pages, badges, listings, proofs and twins.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use sealgrade_log::check::files::{self, Files};
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::Entry;
use sealgrade_verifier::release::layout;
use sealgrade_verifier::verify::{Verified, VerifyError};
use serde::Serialize;

use super::expected::Expected;
use crate::publish::mirror::{MirrorError, Site};
use crate::publish::proofs::{self, Signatures};
use crate::publish::site;
use crate::system::random;

/// A sample has the files of this many listings, and this many of the lists and other pages in folders.
const SAMPLED: usize = 200;
const MAX_FILE: u64 = 256 << 20;
/// After this many files that cannot be fetched, the host is taken to be down.
const MAX_FAILURES: usize = 20;

#[derive(Serialize)]
pub struct LiveFiles {
    /// How many addresses were fetched.
    pub checked: usize,
    /// How many listings' files were among them, and how many listings there are.
    pub listings_checked: usize,
    pub listings: usize,
    /// False if only a sample was checked.
    pub all: bool,
    /// In the order of their paths.
    pub mismatches: Vec<Mismatch>,
    /// Why each file that the host did not deliver could not be fetched.
    pub failures: Vec<String>,
    /// The version of sealgrade that made the pages, if it is not this one. Only that version can make them again.
    pub made_by_other_version: Option<String>,
}

#[derive(Serialize)]
pub struct Mismatch {
    pub path: String,
    pub url: String,
    pub problem: String,
    /// False if it may be only that another version made the file.
    pub certain: bool,
}

pub(super) fn check(
    site: &Site,
    verified: &Verified,
    release: &dyn Files,
    signatures: Result<Option<Signatures>>,
    all_pages: bool,
) -> Result<LiveFiles, MirrorError> {
    let wanted = if all_pages { usize::MAX } else { SAMPLED };
    let slugs: Vec<_> = verified.entries().map(|(slug, _)| slug).collect();
    let listings = slugs.len();
    let chosen: BTreeSet<_> = random::sample(slugs, wanted, |slug| slug.as_str())?.into_iter().collect();
    let own = made_from_the_log(verified, release, signatures.as_ref().ok().and_then(Option::as_ref), &chosen)?;
    let (in_folders, mut expected): (Vec<_>, Vec<_>) = own.into_iter().partition(|one| is_shared_page(&one.path));
    let all = listings <= wanted && in_folders.len() <= wanted;
    expected.extend(random::sample(in_folders, wanted, |one| &one.path)?);
    expected.extend(in_the_copy(verified, release, &chosen)?);

    let made_by = verified.site().map(|site| &site.made_by).filter(|version| *version != env!("CARGO_PKG_VERSION"));
    let mismatches = RefCell::new(Vec::new());
    let note = |path: &str, problem: String, certain| {
        let mismatch = Mismatch { path: path.to_owned(), url: site.url(path), problem, certain };
        mismatches.borrow_mut().push(mismatch);
    };
    if let Err(error) = &signatures {
        note(layout::SIGNATURES, error.root_cause().to_string(), true);
    }
    match verified.site() {
        Some(_) => site::false_key(verified).into_iter().for_each(|why| note("method.html", why, true)),
        None => note("index.html", "the log does not describe a site, so it has no pages".into(), true),
    }
    let fallbacks = expected.iter().filter(|one| ["index.html", site::not_found::PATH].contains(&one.path.as_str()));
    let fallbacks: Vec<_> = fallbacks.filter_map(|one| Some(one.content?.1)).collect();
    // A file that cannot be fetched must not hide a false one, so the check goes on.
    let (checked, failures) = (Cell::new(0), RefCell::new(Vec::new()));
    site.run(expected.iter().take_while(|_| failures.borrow().len() < MAX_FAILURES).map(|one| async {
        match one.compare(site, &fallbacks).await {
            Ok(problem) => {
                checked.update(|checked| checked + 1);
                problem
                    .into_iter()
                    .for_each(|problem| note(&one.path, problem.into(), !one.is_page || made_by.is_none()));
            }
            Err(error) => failures.borrow_mut().push(format!("{:#}", anyhow::Error::from(error))),
        }
        Ok(())
    }))?;
    let mut mismatches = mismatches.into_inner();
    mismatches.sort_by(|one, other| one.path.cmp(&other.path));
    let (checked, failures, made_by_other_version) = (checked.get(), failures.into_inner(), made_by.cloned());
    let all = all && failures.is_empty();
    Ok(LiveFiles {
        checked,
        listings_checked: chosen.len(),
        listings,
        all,
        mismatches,
        failures,
        made_by_other_version,
    })
}

/// Whether it lies in a folder, and is no one listing's.
fn is_shared_page(path: &str) -> bool {
    path.split_once('/').is_some_and(|(folder, _)| !site::PER_LISTING.contains(&folder))
}

/// Every page that all listings share, and the chosen listings' pages, badges and proofs.
fn made_from_the_log(
    verified: &Verified,
    release: &dyn Files,
    signatures: Option<&Signatures>,
    chosen: &BTreeSet<&Slug>,
) -> Result<Vec<Expected>> {
    let expected = Mutex::new(Vec::new());
    let note = |is_page, path: &str, bytes: &[u8]| {
        // Visitors see no hidden file, and many hosts serve none. Most type the address without `index.html`.
        let paths =
            [path].into_iter().filter(|path| !path.starts_with('.')).chain((path == "index.html").then_some(""));
        let files: Vec<_> = paths.map(|path| Expected::with(path.to_owned(), Some(bytes), is_page)).collect();
        expected.lock().unwrap_or_else(PoisonError::into_inner).extend(files);
        Ok(())
    };
    if verified.site().is_some() {
        let is_left_out = |entry: &Entry| (!chosen.contains(&entry.revision.listing.slug)).then_some(&[][..]);
        site::render(verified, release, &is_left_out, &|path, bytes| note(true, path, bytes))?;
    }
    if let Some(signatures) = signatures {
        proofs::render(verified, release, signatures, &|slug| chosen.contains(slug), &|path, bytes| {
            note(false, path, bytes)
        })?;
    }
    let mut expected = expected.into_inner().unwrap_or_else(PoisonError::into_inner);
    // These files go when what they show is no longer so. A host that keeps one goes on showing it.
    let made: BTreeSet<_> = expected.iter().map(|one| one.path.clone()).collect();
    for (slug, entry) in verified.entries().filter(|(slug, _)| chosen.contains(slug)) {
        let proof = entry.settled.is_none().then(|| layout::proof(slug));
        let pages = verified.site().into_iter().flat_map(|_| site::optional_files(slug));
        let gone = proof.into_iter().chain(pages).filter(|path| !made.contains(path));
        expected.extend(gone.map(|path| Expected::with(path, None, false)));
    }
    Ok(expected)
}

/// The files that other sites read. The copy has them as they were when it was made, and the host may have changed them since.
fn in_the_copy(
    verified: &Verified,
    release: &dyn Files,
    chosen: &BTreeSet<&Slug>,
) -> Result<Vec<Expected>, VerifyError> {
    let of_listings = chosen.iter().flat_map(|slug| [layout::twin(slug), layout::scan(slug)]);
    let signatures = verified.site().filter(|site| site.proofs).map(|_| layout::SIGNATURES);
    let mut expected = Vec::new();
    for path in [layout::MANIFEST, layout::INDEX, layout::BOARD]
        .into_iter()
        .chain(signatures)
        .map(String::from)
        .chain(of_listings)
    {
        let content = files::read_start(release, &path, MAX_FILE)?;
        // Signatures that could not be taken are reported with the reason.
        if content.is_some() || path != layout::SIGNATURES {
            expected.push(Expected::with(path, content.as_deref(), false));
        }
    }
    Ok(expected)
}
