//! Every later version can open, verify and extend what a released one stored (docs/compatibility.md). The files in `1/`,
//! `1-vendors.tar.zst` and `2/` are never changed. Their signing keys are public, and sign nothing else.

mod edition1;
mod edition2;
mod making;
mod migrating;
mod vendors;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::support::{Release, Run, Workspace, checkout, files_under, read_json};

/// The port of the frozen listing's vendor. It is below the range of ephemeral ports.
const PORT: u16 = 18461;

/// A folder with a workspace, its release and its evidence. The second one's log continues the first one's.
struct Frozen(&'static str);

const ONE: Frozen = Frozen("1");
const TWO: Frozen = Frozen("2");

impl Frozen {
    fn path(&self, name: &str) -> PathBuf {
        checkout("tests/frozen").join(self.0).join(name)
    }

    fn release(&self) -> Release {
        Release { folder: self.path("release") }
    }

    fn thawed(&self) -> Workspace {
        let workspace = Workspace::uninitialised();
        ["workspace", "release", "evidence"].iter().for_each(|name| copy(&self.path(name), &workspace.path(name)));
        // Git does not store folder modes, so restore the mode that the folder was created with.
        #[cfg(unix)]
        fs::set_permissions(workspace.home().join("records"), std::os::unix::fs::PermissionsExt::from_mode(0o700))
            .unwrap();
        workspace
    }
}

/// Hold this while a vendor listens on [`PORT`].
fn with_the_port() -> MutexGuard<'static, ()> {
    static IN_USE: Mutex<()> = Mutex::new(());
    IN_USE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn copy(from: &Path, to: &Path) {
    for file in files_under(from) {
        let target = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::copy(&file, target).unwrap();
    }
}

/// Verifies a release with the key from before any hand-over.
fn verify(workspace: &Workspace, release: &str, flags: &[&str]) -> Run {
    let key = fs::read_to_string(ONE.path("first.key")).unwrap();
    Run::of(workspace.command("sealgrade-verify").args([release, "--key", key.trim()]).args(flags))
}

#[test]
fn each_edition_added_every_kind_of_record_that_it_has() {
    let kinds = |records: &[serde_json::Value]| {
        let mut kinds = BTreeSet::new();
        for record in records.iter().filter(|record| record.get("withheld").is_none()) {
            let (kind, body) = (record["kind"].as_str().unwrap(), &record["body"]);
            let variant =
                body.pointer("/signed/request/act").unwrap_or(body).as_object().unwrap().keys().next().unwrap();
            kinds.insert(if matches!(kind, "reply" | "lookup") {
                format!("{kind}:{variant}")
            } else {
                kind.to_owned()
            });
        }
        Vec::from_iter(kinds).join(" ")
    };
    let wanted = "delist exchange hand_over listing lookup:client lookup:dns pause pin policy probe probe_end release \
        reply:attest reply:claim reply:lapse reply:reassess reply:report reply:vendor_run resume scorecard";
    let (first, second) = (ONE.release().records(), TWO.release().records());
    assert_eq!(kinds(&first), wanted);
    assert_eq!(kinds(&second[first.len()..]), wanted.replace("release", "redaction release"));
}

#[test]
fn each_workspace_opens_whole_and_shows_what_it_published() {
    for (frozen, slugs) in [(ONE, &["acme", "members"][..]), (TWO, &["acme", "club", "members", "sister"])] {
        let workspace = frozen.thawed();
        workspace.run(&["doctor", "--accept-clock"]).succeeds();
        for slug in slugs {
            let shown = workspace.run(&["show", slug, "--json"]).json();
            let published = read_json(frozen.path(&format!("release/cards/{slug}.json")));
            for member in ["letter", "steps", "history", "scorecards", "paused", "redactions"] {
                assert_eq!(shown[member], published[member], "{slug}: {member}");
            }
        }
    }
}
