use anyhow::Result;
use clap::Args;

use super::{Answer, Home};
use crate::net::key_record;
use crate::report::terminal::{progress, say, warn};
use crate::workspace::key;

const AFTER_HELP: &str = "Examples:\n  \
    sealgrade-verify site --key \"$(sealgrade key)\"\n  \
    sealgrade key --rotate --dns\n\n\
    A lost key:\n  \
    1. Look for a copy: records/signing.key*, SEALGRADE_SIGNING_KEY, your CI's secrets, your backups. Save any that you \
    find as records/signing.key.found, and run `sealgrade doctor`.\n  \
    2. With no copy, this log can never be extended, since only its key can sign a key hand-over. Leave its last \
    release online: it still verifies.\n  \
    3. Start a new log under a new origin, in a new folder, and admit your listings there. docs/recovery.md has the \
    commands.\n  \
    4. Give auditors and witnesses the new key.";

/// Print the verifier key, or hand the log over to a new key
#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct Key {
    /// First seal a key hand-over, which moves the log to a new key; a key that auditors have pinned keeps working
    #[arg(long)]
    rotate: bool,
    /// Print the key as a DNS TXT record, to publish it separately from the site
    #[arg(long)]
    dns: bool,
}

impl Key {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let workspace = home.open()?;
        let key = if self.rotate {
            let mut writer = workspace.write("key --rotate", home.accept_clock)?;
            let file = workspace.rotate_key(&mut writer.ledger)?;
            progress(format_args!(
                "Sealed a key hand-over. The new signing key is in {}: keep a copy, and tell your witnesses its \
                 verifier key. The old key is kept beside it, for any backup or release from before now.",
                file.display()
            ));
            if key::from_environment()?.is_some() {
                warn(format_args!(
                    "{} still holds the old key: set it to that file's line, or unset it",
                    key::VARIABLE
                ));
            }
            writer.ledger.store().key()?
        } else {
            workspace.keys().matching(&workspace.reader()?.key()?)?.verifier()
        };
        say(if self.dns { key_record::zone_line(&key) } else { key.to_string() });
        Ok(Answer::Yes)
    }
}
