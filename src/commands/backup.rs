use std::path::{self, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use sealgrade_log::text::count;

use super::{Answer, Home};
use crate::report::terminal::{progress, say};
use crate::store::Store;
use crate::system::{clock, files};

/// Back up the store (the database), with private response bodies
#[derive(Args)]
#[command(after_help = "It can run at the same time as any other command.\n\n\
    Examples:\n  \
    sealgrade backup --out backups/\n  \
    sealgrade backup --out grades.sqlite")]
pub struct Backup {
    /// Write the copy to this new file, or into this folder under a timestamped name
    #[arg(long, value_name = "FILE|DIR")]
    out: PathBuf,
}

impl Backup {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let store = home.open()?.store_file()?;
        let is_folder = self.out.is_dir() || self.out.to_string_lossy().ends_with(path::is_separator);
        let name = format!("sealgrade-{}.sqlite", clock::now().to_string().replace([':', '-'], ""));
        let out = if is_folder { self.out.join(name) } else { self.out };
        ensure!(!out.exists(), "{} already exists: name a new file, or a folder", out.display());
        files::refuse_inside_a_release(&out, "the private store")?;

        let folder = files::folder_of(&out);
        files::private_folder(folder)?;
        let copy = tempfile::NamedTempFile::new_in(folder).map_err(files::failed("write", &out))?;
        let records = Store::copy(&store, copy.path())?;
        let keep = || {
            copy.as_file().sync_all()?;
            copy.persist_noclobber(&out)?;
            files::sync_folder(folder)
        };
        keep().map_err(files::failed("write", &out))?;

        say(format_args!("Backed up {} and the private bodies to {}.", count(records, "record"), out.display()));
        progress(format_args!(
            "The signing key is not in it, nor are sealgrade.toml, policies/ and listings/: keep those too.\nTo \
             restore it: stop sealgrade, delete {0}*, copy the backup to {0},\nand run `sealgrade restore RELEASE|URL` \
             if anything has been published since.",
            store.display()
        ));
        Ok(Answer::Yes)
    }
}
