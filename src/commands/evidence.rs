use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use sealgrade_log::Digest;
use sealgrade_log::text::count;
use sealgrade_model::listing::Slug;

use super::{Answer, Home, admitted, slug};
use crate::report::terminal::bar::Bar;
use crate::report::terminal::say;
use crate::store::{self, Store};
use crate::system::files;

/// Export the private response bodies for an auditor
#[derive(Args)]
#[command(after_help = "Each file is named by its hex digest. A body that `redact` has deleted is removed from the \
        folder.\n\n\
        Example:\n  \
        sealgrade evidence --out evidence\n  \
        sealgrade-verify site --key \"$KEY\" --evidence evidence")]
pub struct Evidence {
    /// Write the bodies to this folder; keep it out of what you publish
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Only the bodies of these listings
    #[arg(value_name = "SLUG", value_parser = slug)]
    slugs: Vec<Slug>,
}

impl Evidence {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let written = export(&home.open()?.reader()?.frozen()?, &self.slugs, &self.out)?;
        say(format_args!("Wrote {} to {}.", count(written, "file"), self.out.display()));
        Ok(Answer::Yes)
    }
}

pub(super) fn export(store: &Store, slugs: &[Slug], out: &Path) -> Result<u64> {
    files::refuse_inside_a_release(out, "the bodies")?;
    let digests = if slugs.is_empty() { sealed_bodies(store)? } else { bodies_of(store, slugs)? };
    files::private_folder(out)?;
    for digest in store.withheld_bodies()? {
        let file = out.join(digest.hex());
        if file.exists() && store.body(digest)?.is_none() {
            fs::remove_file(&file).map_err(files::failed("remove", &file))?;
        }
    }
    let mut written = 0;
    let bar = Bar::new("Exporting", digests.len());
    for digest in digests {
        bar.step();
        if let Some(body) = store.body(digest)? {
            files::write_private(&out.join(digest.hex()), &body)?;
            written += 1;
        }
    }
    Ok(written)
}

/// A body that no record names proves nothing, and no redaction could take it out of the export.
fn sealed_bodies(store: &Store) -> Result<Vec<Digest>> {
    let unsealed = store.unsealed_bodies()?;
    Ok(store.body_digests()?.into_iter().filter(|digest| !unsealed.contains(digest)).collect())
}

fn bodies_of(store: &Store, slugs: &[Slug]) -> Result<Vec<Digest>> {
    let mut digests = BTreeSet::new();
    for slug in slugs {
        admitted(store, slug)?;
        store.runs_of(slug, |_, lines| {
            digests.extend(store::bodies_in(lines)?.into_iter().map(|(_, body)| body));
            anyhow::Ok(())
        })?;
    }
    Ok(digests.into_iter().collect())
}
