use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use sealgrade_log::checkpoint::SignedCheckpoint;
use sealgrade_log::note::{SigningKey, VerifierKey};
use sealgrade_log::text::{count, printable};
use sealgrade_verifier::shell::Folder;
use sealgrade_verifier::verify::{self, Options, Verified};
use url::Url;

use super::{Answer, Home, RootsFlag};
use crate::net::remote;
use crate::publish::mirror::{MirrorError, Site, Wanted, mirror};
use crate::publish::{proofs, statement};
use crate::report::terminal::{self, progress, say, warn};
use crate::store::{NotExtended, Store};
use crate::system::files;
use crate::workspace::key::{self, Keys};
use crate::workspace::last_signed::{self, OtherHistory};
use crate::workspace::{Restored, Workspace};

const UNSTATED: &str = "witnesses, requests_per_second, ca_file, dns_server, oidc_issuer, trusted_proxy, [scan_limits], [lookups], [judge]";

/// Rebuild or update the workspace from a release
#[derive(Args)]
#[command(after_help = "The release is verified first. Without --ca-file, the workspace's ca_file is used.\n\n\
    Examples:\n  \
    sealgrade -C grades restore https://grades.example\n  \
    sealgrade -C copy restore site --key \"$KEY\"")]
pub struct Restore {
    /// A release's folder, or where it is published [default: the workspace's base_url]
    #[arg(value_name = "RELEASE|URL", value_hint = clap::ValueHint::DirPath)]
    release: Option<String>,
    /// The operator's verifier key [default: the one that matches your signing key]
    #[arg(long)]
    key: Option<String>,
    /// Start a new log if the site has no release. Pass it once, by hand, and never on a schedule
    #[arg(long, conflicts_with = "key")]
    first_run: bool,
    /// Succeed, and change nothing, if the workspace's log already extends the release
    #[arg(long)]
    keep_newer: bool,
    #[command(flatten)]
    roots: RootsFlag,
}

impl Restore {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        match self.restore(&home.folder) {
            Err(error)
                if error.is::<NotExtended>()
                    || error.is::<OtherHistory>()
                    || error.downcast_ref().is_some_and(MirrorError::is_refusal) =>
            {
                terminal::error(&error);
                progress("Nothing was restored.");
                Ok(Answer::No)
            }
            outcome => outcome.map(|()| Answer::Yes),
        }
    }

    fn restore(self, folder: &Path) -> Result<()> {
        let workspace = Workspace::open_if_exists(folder)?;
        let settings = workspace.as_ref().map(|workspace| &workspace.settings);
        // Parsed here and not by clap, which would print a private key that was given by mistake.
        let named = self.key.as_deref().map(str::parse::<VerifierKey>).transpose().context("--key")?;
        let at_hand: Vec<_> = Keys::of(folder, true).all()?.iter().map(SigningKey::verifier).collect();
        let key_for = |signed: Option<&SignedCheckpoint>| {
            let signer = at_hand.iter().find(|key| signed.is_some_and(|signed| signed.verify(key).is_ok()));
            named.as_ref().or(signer).or(at_hand.first()).with_context(|| {
                format!(
                    "there is no key to verify the release with: set {}, or pass --key; {}",
                    key::VARIABLE,
                    key::IF_LOST
                )
            })
        };
        let source = self.release.clone().or_else(|| Some(settings?.base_url.as_ref()?.to_string()));
        let source = source.context("name a release's folder or URL, or set base_url in sealgrade.toml")?;
        let store = workspace.as_ref().filter(|it| it.store_file().is_ok()).map(Workspace::reader).transpose()?;
        let own = workspace.as_ref().zip(store.as_ref());

        let scratch;
        let (path, key) = if source.contains("://") {
            let url = Url::parse(source.trim()).context("give a full URL, such as https://grades.example")?;
            remote::network_of(&url).context("nothing can be restored from this URL")?;
            let site = Site::new(&url, self.roots.ca_file.as_deref().or_else(|| settings?.probing.ca_file.as_deref()))?;
            let Some(live) = site.checkpoint()? else {
                ensure!(
                    self.first_run,
                    "there is no release at {url}: check the URL and the host; only if this log has never been \
                     published, pass --first-run"
                );
                return start(workspace.as_ref(), key_for(None)?);
            };
            if self.has_every_record(own, &live)? {
                return Ok(());
            }
            last_signed::check_release(folder, live.unverified().size, |_| Ok(None))?;
            scratch = tempfile::tempdir().context("cannot make a folder for the download")?;
            let (copy, key) = (scratch.path().join("release"), key_for(Some(&live))?);
            mirror(&site, &copy, Wanted { store, ..Wanted::whole(Options::for_reading(Some(key))) })?;
            (copy, key)
        } else {
            // An unreadable checkpoint is ignored here, because the verifier reports it below.
            let signed = files::checkpoint_in(Path::new(&source)).map(|(signed, _)| signed);
            // Only a release shorter than the store's log is skipped. One of the same size is still read, because
            // restoring it repairs a store whose folds (the state derived from the log) are wrong.
            let size = store.as_ref().map(Store::log_size).transpose()?.unwrap_or(0);
            let is_shorter = |signed: &&SignedCheckpoint| signed.unverified().size < size;
            if let Some(signed) = signed.as_ref().filter(is_shorter)
                && self.has_every_record(own, signed)?
            {
                return Ok(());
            }
            (PathBuf::from(source), key_for(signed.as_ref())?)
        };
        let release = Folder::at(&path).map_err(files::failed("read", &path))?;
        let verified = verify::verify(&release, Options::for_reading(Some(key))).map_err(MirrorError::from)?;
        let signatures = proofs::signatures_of(&verified, &release, &[]).unwrap_or_else(|error| {
            warn(format_args!("{error:#}: older cards' proofs will lack any cosignatures until their next probe"));
            None
        });
        let cosigned = signatures.iter().flat_map(|all| all.signed_checkpoints().map(|(signed, _)| signed)).collect();
        let restored = Workspace::restore(folder, &release, &verified, cosigned)?;
        report(&Workspace::open(folder)?, &verified, &restored, &at_hand);
        Ok(())
    }

    /// Whether the store already has every record of the release, so that there is nothing to fetch.
    fn has_every_record(&self, own: Option<(&Workspace, &Store)>, release: &SignedCheckpoint) -> Result<bool> {
        let (Some((workspace, store)), release) = (own, release.unverified()) else { return Ok(false) };
        if store.divergence(release)?.is_some() || workspace.check_history(store).is_err() {
            return Ok(false);
        }
        let size = store.log_size()?;
        match size - release.size {
            0 => say(format_args!("The workspace already has the release's {}.", count(size, "record"))),
            more if self.keep_newer => {
                say(format_args!("The workspace has the release's records, and keeps its {more} newer ones."))
            }
            _ => bail!(NotExtended::Ahead { release: release.size, size }),
        }
        Ok(true)
    }
}

fn report(workspace: &Workspace, verified: &Verified, restored: &Restored, at_hand: &[VerifierKey]) {
    let (report, added) = (&verified.report, restored.added);
    let (records, listings) = (count(report.counts.records, "record"), verified.entries().count() as u64);
    say(format_args!("Restored {} to {}", printable(&report.origin), workspace.folder.display()));
    say(format_args!("It has {} and {records}, {added} of them new here.", count(listings, "listing")));
    if added > 0 {
        progress(
            "A release holds no inbox and no private bodies, so `evidence` has no bodies for a card until its next probe.",
        );
    }
    if restored.wrote_settings {
        progress(format_args!("It does not include these settings, so set any that you had again:\n  {UNSTATED}"));
    }
    let Some(current) = report.keys.last() else { return };
    if let Some(stated) = verified.site() {
        let own = statement(&workspace.settings, current, &workspace.folder);
        let differences = [
            ("base_url", own.base_url != stated.base_url),
            ("contact", own.contact != stated.contact),
            ("intake", own.intake != stated.intake),
            ("public_scans", own.public_scans != stated.public_scans),
            ("site_name", own.name != stated.name),
            ("source_url", own.source_url != stated.source_url),
            ("footer_links", own.footer_links != stated.footer_links),
        ];
        for (name, _) in differences.iter().filter(|(_, differs)| *differs) {
            warn(format_args!("sealgrade.toml was left as it is, and its `{name}` is not the release's"));
        }
    }
    if !at_hand.contains(current) {
        warn(format_args!(
            "to publish, put the signing key of {current} in {} or in records/signing.key; {}",
            key::VARIABLE,
            key::IF_LOST
        ));
    }
}

fn start(workspace: Option<&Workspace>, key: &VerifierKey) -> Result<()> {
    let Some(workspace) = workspace else {
        bail!("a first run needs a sealgrade.toml: make one with `sealgrade init`")
    };
    say(match workspace.start_log(key)? {
        true => "The site has no release, so a new log was started.",
        false => "The site has no release, so the workspace keeps its log.",
    });
    Ok(())
}
