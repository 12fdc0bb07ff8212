use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail};
use clap::Args;
use sealgrade_log::layout::CHECKPOINT;
use sealgrade_log::note::VerifierKey;
use sealgrade_log::text::{count, printable};
use sealgrade_model::listing::Scorecard;
use sealgrade_verifier::release::layout;
use sealgrade_verifier::shell::Folder;
use sealgrade_verifier::verify::{self, COPYING_HELP, Options, Verified, VerifyError};

use super::Answer;
use crate::publish::proofs;
use crate::publish::site::{Sink, false_key, render};
use crate::publish::staging::HOSTS_FILES;
use crate::report::terminal::{progress, say};
use crate::system::files;

const MAX_SHOWN: usize = 10;

/// Regenerate or check a release's pages, badges and proofs
#[derive(Args)]
#[command(after_help = "Examples:\n  sealgrade render --check site --key \"$KEY\"\n  sealgrade render copy")]
pub struct Render {
    /// The release's folder
    release: PathBuf,
    /// Write nothing, and exit 1 if any page, badge or other file does not match the log
    #[arg(long)]
    check: bool,
    /// The operator's verifier key; without it, no signature is checked
    #[arg(long)]
    key: Option<String>,
}

impl Render {
    pub(super) fn run(self) -> Result<Answer> {
        let key = self.key.as_deref().map(str::parse::<VerifierKey>).transpose().context("--key")?;
        let folder = Folder::at(&self.release).map_err(files::failed("read", &self.release))?;
        let verified = match verify::verify(&folder, Options::for_reading(key.as_ref())) {
            Ok(verified) => verified,
            Err(VerifyError::Refused(fault)) => {
                say(format_args!("Refused: {}", printable(&fault.to_string())));
                return Ok(Answer::No);
            }
            Err(error) => bail!(error),
        };
        if key.is_none() {
            progress("No signature was checked, since --key was not given.");
        }
        if !self.check {
            render_all(&verified, &folder, &|path, bytes| Ok(files::write(&self.release.join(path), bytes)?))?;
            let (_, left) = compare(&verified, &folder, &self.release)?;
            left.iter().take(MAX_SHOWN).for_each(|fault| progress(format_args!("Left as it is: {}", printable(fault))));
            say(format_args!("Wrote the pages. Open {}.", self.release.join("index.html").display()));
            return Ok(Answer::Yes);
        }

        let (checked, faults) = compare(&verified, &folder, &self.release)?;
        faults.iter().take(MAX_SHOWN).for_each(|fault| say(format_args!("Refused: {}", printable(fault))));
        match verified.site().map(|site| site.made_by.as_str()) {
            _ if faults.is_empty() => {
                say(format_args!("All {} of the site match the log.", count(checked as u64, "file")))
            }
            Some(version) if version != env!("CARGO_PKG_VERSION") => {
                say(format_args!(
                    "The site says that sealgrade {} made it. Pages differ between versions, so check with that one.",
                    printable(version)
                ));
            }
            _ => say(format_args!("{} in all ({COPYING_HELP}).", count(faults.len() as u64, "fault"))),
        }
        Ok(faults.is_empty().into())
    }
}

/// Renders the pages and the proofs. Returns why no proof can be made, if the release should have them.
fn render_all(verified: &Verified, folder: &Folder, sink: Sink) -> Result<Option<String>> {
    render(verified, folder, &|_| None, sink)?;
    match proofs::signatures_of(verified, folder, &[]) {
        Ok(Some(signatures)) => proofs::render(verified, folder, &signatures, &|_| true, sink).map(|()| None),
        Ok(None) => Ok(None),
        Err(error) => Ok(Some(format!("{error:#}"))),
    }
}

/// Compares the release's files with a fresh rendering. Returns the number of files rendered, and the faults.
fn compare(verified: &Verified, folder: &Folder, release: &Path) -> Result<(usize, BTreeSet<String>)> {
    let found = Mutex::new((BTreeSet::new(), BTreeSet::new()));
    let without_proofs = render_all(verified, folder, &|path, expected| {
        let fault = match files::read(&release.join(path), expected.len()) {
            Ok(bytes) if bytes == expected => None,
            Ok(bytes) => {
                let same = bytes.iter().zip(expected).take_while(|(one, other)| one == other).count();
                Some(format!("{path}: from byte {same}, it does not match the log"))
            }
            // A missing hidden file is not a fault: upload tools often skip them, and visitors never see them.
            Err(error) if error.source.kind() == std::io::ErrorKind::NotFound => {
                (!path.starts_with('.')).then(|| format!("{path}: the file is missing"))
            }
            Err(error) => bail!(error),
        };
        let (paths, faults) = &mut *found.lock().unwrap_or_else(PoisonError::into_inner);
        paths.insert(path.to_owned());
        faults.extend(fault);
        Ok(())
    })?;
    let (mut paths, mut faults) = found.into_inner().unwrap_or_else(PoisonError::into_inner);
    faults.extend(false_key(verified));
    let (checked, scanned) = (paths.len(), verified.entries().filter(|(_, entry)| entry.scans.current.is_some()));
    let board = verified.heading().rubrics.get(Scorecard::Manifest).map(|_| layout::BOARD.to_owned());
    // The verifier has already checked the scan twins and the board's JSON, so they do not count as strays.
    paths.extend(scanned.map(|(slug, _)| layout::scan(slug)).chain(board));
    paths.extend(verified.site().filter(|site| site.proofs).map(|_| layout::SIGNATURES.to_owned()));
    if let Some(why) = without_proofs {
        // The one fault explains all of these.
        paths.extend(verified.twins().map(|twin| layout::proof(twin.slug)).chain([layout::LAST_RECORD.into()]));
        faults.insert(why);
    }
    find_strays(release, "", &paths, &mut faults)?;
    Ok((checked, faults))
}

/// Reports files that the log does not produce. It skips the log, the tiles, the policies and the twins, which the
/// verifier has checked. The verifier has also made sure that there are no symbolic links.
fn find_strays(release: &Path, folder: &str, known: &BTreeSet<String>, faults: &mut BTreeSet<String>) -> Result<()> {
    let verified = ["log", "tile", "policies", CHECKPOINT, layout::MANIFEST, layout::INDEX];
    for entry in std::fs::read_dir(release.join(folder)).map_err(files::failed("read", release))? {
        let entry = entry?;
        let path = format!("{folder}{}", entry.file_name().to_string_lossy());
        if verified.contains(&path.as_str())
            || (HOSTS_FILES.contains(&path.as_str()) && entry.file_type()?.is_file())
            || (folder == "cards/" && path.ends_with(".json"))
        {
            continue;
        }
        if entry.file_type()?.is_dir() {
            find_strays(release, &format!("{path}/"), known, faults)?;
        } else if !known.contains(&path) && !is_a_tools_own(&path) {
            faults.insert(format!("{path}: the log produces no such file"));
        }
    }
    Ok(())
}

/// Whether it is one of the files that git or `audit` keeps. Neither keeps a page or an image, and a host may serve their folders.
fn is_a_tools_own(path: &str) -> bool {
    let ending = path.rsplit_once('.').map(|(_, ending)| ending.to_ascii_lowercase()).unwrap_or_default();
    let is_shown =
        ["htm", "html", "shtml", "xhtml", "svg", "svgz", "png", "gif", "jpg", "jpeg", "webp"].contains(&&*ending);
    [".git", ".audit"].contains(&path.split('/').next().unwrap_or_default()) && !is_shown
}
