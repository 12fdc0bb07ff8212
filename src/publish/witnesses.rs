//! Gets a checkpoint cosigned (<https://c2sp.org/tlog-witness>). No witness can block a release: all are asked
//! concurrently, with a timeout. A witness that returns no valid cosignature is noted, so that `run` can ask it again.
//!
//! The log size that each witness last saw is not stored. The first request gives an old size of 0, and the witness's
//! 409 response gives the real size.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use futures_util::future::join_all;
use sealgrade_log::checkpoint::SignedCheckpoint;
use sealgrade_log::text::clip;
use sealgrade_log::witness::WitnessKey;
use sealgrade_log::{Time, layout, proof};
use serde::{Deserialize, Serialize};

use super::proofs;
use super::staging::Staging;
use crate::net::FetchError;
use crate::net::remote::{PAUSES, Remote};
use crate::report::terminal;
use crate::store::{Ledger, Note, Sealing, Store, StoreError};
use crate::system::files;
use crate::workspace::settings::{Settings, Witness};
use crate::workspace::{Workspace, Writer};

const WAIT: Duration = Duration::from_secs(10);
const MAX_ANSWER: usize = 64 << 10;
/// One request to learn the witness's size, one with a proof from that size, and one in case the size has changed.
const ROUNDS: usize = 3;
const FORK: &str = "it has cosigned a different history of this log: check that this workspace is the latest one";

/// A witness that failed to cosign the last checkpoint that it was sent.
#[derive(Serialize, Deserialize)]
pub struct Failing {
    pub name: String,
    /// When it first failed, with no cosignature since.
    pub since: Time,
    pub reason: String,
}

/// Each witness that was asked, and why it did not cosign, if it did not.
pub(super) struct Answers {
    each: Vec<(WitnessKey, Option<String>)>,
    /// With the cosignatures that came.
    checkpoint: SignedCheckpoint,
}

impl Note for Failing {
    const KIND: &str = "witness";
}

/// The failing witnesses, among those that the settings currently name.
pub fn failing(store: &Store, witnesses: &[Witness]) -> Result<Vec<Failing>, StoreError> {
    witnesses.iter().filter_map(|witness| store.note(&witness.key.to_string()).transpose()).collect()
}

/// The checkpoint in a release's folder, if it covers the whole log and some witness has not yet cosigned it.
pub fn uncosigned(out: &Path, store: &Store, witnesses: &[Witness]) -> Result<Option<String>> {
    if witnesses.is_empty() {
        return Ok(None);
    }
    let Some((signed, file)) = files::checkpoint_in(out) else { return Ok(None) };
    let is_wanted = witnesses.iter().any(|witness| is_missing(witness, &signed))
        && signed
            .verify(&store.key()?)
            .is_ok_and(|checkpoint| store.log_size().is_ok_and(|size| size == checkpoint.size))
        && store.divergence(signed.unverified())?.is_none();
    Ok(String::from_utf8(file).ok().filter(|_| is_wanted))
}

/// Asks again each witness that has not cosigned the release in `out`. Returns how many failed again.
pub fn ask_again(out: &Path, writer: &mut Writer, workspace: &Workspace) -> Result<usize> {
    let (_publishing, settings) = (writer.become_the_publisher()?, &workspace.settings);
    let before = writer.locked(|ledger| uncosigned(out, ledger.store(), &settings.witnesses))?;
    let Some(before) = before else { return Ok(0) };
    let mut file = before.clone();
    let answers = cosign(&mut file, &writer.ledger, settings)?;
    if file != before {
        let staging = Staging::beside(out, &workspace.folder, "the workspace")?;
        proofs::add_cosignatures(&before, &file, &staging)?;
        staging.write(layout::CHECKPOINT, file.as_bytes())?;
        staging.amend()?;
    }
    answers.note(writer)
}

/// Appends each witness's cosignature to `file`, the signed checkpoint of the log as `ledger` last saw it.
pub(super) fn cosign(file: &mut String, ledger: &Ledger, settings: &Settings) -> Result<Answers> {
    let signed = SignedCheckpoint::parse(file.as_bytes())?;
    let wanted: Vec<_> = settings.witnesses.iter().filter(|witness| is_missing(witness, &signed)).collect();
    if wanted.is_empty() {
        return Ok(Answers { each: Vec::new(), checkpoint: signed });
    }
    // The text, the empty line and the log's own signature.
    let own: String = file.split_inclusive('\n').take(5).collect();
    let asked = wanted.iter().map(|witness| async {
        let answer = tokio::time::timeout(WAIT, ask(witness, &own, ledger, settings.probing.ca_file.as_deref())).await;
        answer.unwrap_or_else(|_| Err(anyhow!("it did not answer in {} seconds", WAIT.as_secs())))
    });
    let answers = tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(join_all(asked));
    let answers = wanted.into_iter().zip(answers).map(|(Witness { url, key }, answer)| {
        match &answer {
            Ok(line) if file.contains(line) => {}
            Ok(line) => {
                file.push_str(line);
                terminal::progress(format_args!("Cosigned by {}.", key.name()));
            }
            Err(why) => terminal::warn(format_args!("the witness {} at {url} did not cosign: {why:#}", key.name())),
        }
        (key.clone(), answer.err().map(|why| format!("{why:#}")))
    });
    Ok(Answers { each: answers.collect(), checkpoint: SignedCheckpoint::parse(file.as_bytes())? })
}

impl Answers {
    /// Notes the cosignatures, and which witnesses are failing. Returns how many are.
    pub(super) fn note(self, writer: &mut Writer) -> Result<usize> {
        if self.each.is_empty() {
            return Ok(0);
        }
        let failed = self.each.iter().filter(|(_, why)| why.is_some()).count();
        let note = |sealing: &mut Sealing| {
            sealing.note_cosignatures(&self.checkpoint)?;
            self.each.into_iter().try_for_each(|(key, why)| {
                let subject = key.to_string();
                let Some(reason) = why else { return sealing.forget::<Failing>(&subject) };
                let since = sealing.store.note::<Failing>(&subject)?.map_or(sealing.now, |known| known.since);
                sealing.remember(&subject, &Failing { name: key.name().to_owned(), since, reason })
            })
        };
        writer.locked(|ledger| Ok(ledger.seal(note).map(|()| failed)?))
    }
}

fn is_missing(witness: &Witness, signed: &SignedCheckpoint) -> bool {
    matches!(signed.cosigned_by(&witness.key), Ok(None))
}

/// Asks one witness to cosign, and returns its signature line.
async fn ask(witness: &Witness, signed: &str, ledger: &Ledger, ca_file: Option<&Path>) -> Result<String> {
    let (remote, size, mut seen) = (Remote::new(&witness.url, ca_file)?, ledger.size(), 0);
    for _ in 0..ROUNDS {
        let hashes = proof::consistency(size, seen, &mut |id| ledger.tile(id).ok())?;
        let proof: String = hashes.iter().map(|hash| STANDARD.encode(hash) + "\n").collect();
        let (status, answer) = post(&remote, &format!("old {seen}\n{proof}\n{signed}")).await?;
        match status {
            200 => return cosignature(witness, signed, &answer),
            409 => {
                // The protocol's first version also answers 409 for a different root at the same size, which is a fork.
                seen = answer.trim().parse().ok().filter(|stated| *stated != seen).context(FORK)?;
                ensure!(
                    seen <= size,
                    "it has seen {seen} records of this log, which has only {size} here: check that this workspace is the latest one"
                );
            }
            403 => bail!("it does not trust this log's key (403): give it the output of `sealgrade key`"),
            404 => bail!("it does not know this log (404): check its URL, and give it the output of `sealgrade key`"),
            422 => bail!("it refused the consistency proof (422), so {FORK}"),
            _ => bail!("it answered {status} {:?}", clip(answer.trim(), 120)),
        }
    }
    bail!("the size that it has seen keeps changing: check that nothing else publishes this log")
}

async fn post(remote: &Remote, request: &str) -> Result<(u16, String)> {
    for pause in PAUSES {
        match post_once(remote, request).await {
            Ok((429 | 500.., _)) => {}
            Err(error) if error.is::<FetchError>() => {}
            outcome => return outcome,
        }
        tokio::time::sleep(pause).await;
    }
    post_once(remote, request).await
}

async fn post_once(remote: &Remote, request: &str) -> Result<(u16, String)> {
    let mut response = remote.ask("add-checkpoint", Some(request.as_bytes()), WAIT * 2).await?;
    let answer = response.body.at_most(MAX_ANSWER).await?;
    let answer =
        answer.with_context(|| format!("it answered {} with more than {MAX_ANSWER} bytes", response.status))?;
    Ok((response.status, String::from_utf8_lossy(&answer).into_owned()))
}

/// Finds a valid cosignature in the answer. Each line is verified separately, since one bad line in the checkpoint file
/// would make an auditor refuse the whole release.
fn cosignature(witness: &Witness, signed: &str, answer: &str) -> Result<String> {
    let verifies = |line: &String| {
        let file = SignedCheckpoint::parse(format!("{signed}{line}").as_bytes());
        matches!(file.and_then(|file| file.cosigned_by(&witness.key)), Ok(Some(_)))
    };
    let line = answer.lines().map(|line| format!("{line}\n")).find(verifies);
    line.with_context(|| format!("no line of its answer verifies under the key {}: check that key", witness.key))
}
