//! What an auditor demands of a release or a proof, read from the text that they gave.

use sealgrade_log::Digest;
use sealgrade_log::note::{KeyError, VerifierKey};
use sealgrade_log::witness::WitnessKey;

use super::Options;

pub struct Demands {
    policies: Vec<Digest>,
    witnesses: Vec<WitnessKey>,
    quorum: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum DemandError {
    #[error("witness: {0}")]
    Witness(KeyError),
    #[error("quorum is {quorum}, but only {distinct} different witnesses are named: name more, or lower it")]
    Quorum { quorum: usize, distinct: usize },
}

impl Demands {
    /// With no `quorum`, every witness must have cosigned.
    pub fn new(policies: Vec<Digest>, witnesses: &[String], quorum: Option<usize>) -> Result<Self, DemandError> {
        let witnesses = witnesses.iter().map(|key| key.parse()).collect::<Result<Vec<WitnessKey>, _>>();
        let witnesses = witnesses.map_err(DemandError::Witness)?;
        let is_new = |at: &usize| !witnesses[..*at].iter().any(|earlier| earlier.is_same_witness(&witnesses[*at]));
        let distinct = (0..witnesses.len()).filter(is_new).count();
        match quorum.unwrap_or(distinct) {
            quorum if quorum > distinct => Err(DemandError::Quorum { quorum, distinct }),
            quorum => Ok(Self { policies, witnesses, quorum }),
        }
    }

    pub fn options<'o>(&'o self, key: &'o VerifierKey) -> Options<'o> {
        Options { policies: &self.policies, witnesses: &self.witnesses, quorum: self.quorum, ..Options::new(key) }
    }
}
