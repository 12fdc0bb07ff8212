//! Makes `proofs/SLUG.json`. A proof follows from the log and the operator's [`Signatures`], so a publisher and anyone with a
//! copy of the release make the same bytes.

mod of_copy;
mod signing;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;

use anyhow::{Context, Result};
use rayon::prelude::*;
use sealgrade_log::hand_over::HandOver;
use sealgrade_log::proof::Prover;
use sealgrade_log::tlog_proof::TlogProof;
use sealgrade_verifier::release::layout;
use sealgrade_verifier::release::proof::{FORMAT, Proof, Run, Statement};

pub use self::of_copy::{render, signatures_of};
pub(super) use self::signing::{Unsigned, add_cosignatures, write_signed};
use super::site::Sink;
use crate::store::each_line;
pub use sealgrade_verifier::release::signatures::Signatures;

/// How many cards' records are in memory at a time.
const AT_ONCE: usize = 128;

/// The log that proofs are made from.
struct Log<'l> {
    /// These records, as a segment has them.
    lines: &'l mut dyn FnMut(Range<u64>) -> Result<Vec<u8>>,
    prover: Prover<'l>,
    hand_overs: &'l [HandOver],
}

/// A run's lines and its inclusion proof.
struct Proved {
    lines: Vec<u8>,
    inclusion: String,
}

/// Writes the proof of each statement. `signatures` must have its signature and its checkpoint.
fn write(mut statements: Vec<&Statement>, signatures: &Signatures, mut log: Log, sink: Sink) -> Result<()> {
    statements.sort_by_key(|statement| (statement.release, statement.card.records.probe.first));
    let checkpoints = signatures.checkpoints_by_size();
    for some in statements.chunks(AT_ONCE) {
        // The cards of one release share their policies and its record, so each run is proved once.
        let mut proved = BTreeMap::new();
        for statement in some {
            let size = statement.release + 1;
            let checkpoint = checkpoints.get(&size).context("a proof's checkpoint is missing")?;
            for run in statement.runs().into_iter().flatten() {
                if let Entry::Vacant(place) = proved.entry((size, run.start)) {
                    let (index, hashes) = (run.end - 1, log.prover.inclusion(size, run.end - 1)?);
                    let inclusion = TlogProof { index, hashes, checkpoint }.to_string();
                    place.insert(Proved { lines: (log.lines)(run)?, inclusion });
                }
            }
        }
        let hand_overs = log.hand_overs;
        some.par_iter().try_for_each(|statement| {
            let runs = statement.runs().into_iter().flatten();
            let runs = runs.filter_map(|run| proved.get(&(statement.release + 1, run.start)));
            let runs =
                runs.map(|run| Run { inclusion: run.inclusion.clone(), records: each_line(&run.lines).collect() });
            let proof = Proof {
                format: FORMAT.into(),
                hand_overs: hand_overs.to_vec(),
                runs: runs.collect(),
                signature: signatures
                    .cards
                    .get(&statement.card.slug)
                    .context("a proof's signature is missing")?
                    .clone(),
                statement: Statement::clone(statement),
            };
            sink(&layout::proof(&statement.card.slug), &proof.to_vec()?)
        })?;
    }
    Ok(())
}
