//! One domain's claim, and its recent requests, for replay protection and the daily quota.

use sealgrade_log::{Digest, Time};
use serde::{Deserialize, Serialize};

use super::request::{Act, SignedRequest};
use super::{Refusal, SealContext};
use crate::claim::{CLOCK_SKEW, Claim, VALID_FOR};

const DAY: u64 = 86_400;
const REPLIES_PER_DAY: usize = 50;
const MAX_REPOSITORIES: usize = 16;
const MAX_NAME: usize = 140;

/// One domain's state. It is kept after the claim lapses, so that old requests still cannot be replayed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Company {
    claim: Option<Claim>,
    /// When the latest claim was signed.
    claimed_as_of: Option<Time>,
    /// The digest and time of each admitted request or bundle, kept for as long as it could be replayed.
    spent: Vec<(Digest, Time)>,
    /// When one of its replies was last withheld. `spent` cannot know that one, so nothing from before then is admitted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    redacted_at: Option<Time>,
}

impl Company {
    pub fn claim(&self) -> Option<&Claim> {
        self.claim.as_ref()
    }

    /// Checks that a request is authentic and authorized. If it is a claim, also records the claim.
    pub(super) fn admit(
        &mut self,
        signed: &SignedRequest,
        SealContext { origin, mark }: SealContext,
    ) -> Result<(), Refusal> {
        let (digest, request, now) = (signed.verify().ok_or(Refusal::BadSignature)?, &signed.request, mark.at);
        if request.origin != origin {
            return Err(Refusal::OtherOrigin { expected: origin.to_owned(), found: request.origin.clone() });
        }
        if request.at > now.plus_seconds(CLOCK_SKEW) || now > request.at.plus_seconds(VALID_FOR) {
            return Err(Refusal::OutOfTime { signed: request.at, now });
        }
        self.check_made_at(request.at)?;
        let own = self.claim.as_ref().filter(|claim| claim.key == signed.key);
        let Act::Claim { proof, repositories } = &request.act else {
            let domain = signed.key.name().to_owned();
            own.ok_or(if self.claim.is_some() {
                Refusal::NotTheClaimant(domain)
            } else {
                Refusal::NotClaimed(domain)
            })?;
            return self.spend(digest, now);
        };
        if repositories.len() > MAX_REPOSITORIES
            || repositories.iter().any(|repository| repository.name.len() > MAX_NAME)
        {
            return Err(Refusal::Repositories(MAX_REPOSITORIES));
        }
        if self.claimed_as_of.is_some_and(|latest| request.at <= latest) {
            return Err(Refusal::Replayed);
        }
        let (since, seq) = own.map_or((now, mark.seq), |claim| (claim.since, claim.seq));
        // A claim by a new key resets the daily quota, if the old claim is at least an hour old. Otherwise someone who
        // stole the old key could lock the owner out by using up the quota.
        if own.is_none() && self.claim.as_ref().is_some_and(|claim| now >= claim.since.plus_seconds(DAY / 24)) {
            self.spent
                .iter_mut()
                .for_each(|(_, at)| *at = (*at).min(Time::from_unix_ms(now.unix_ms() - 1000 * DAY as i64)));
        }
        self.spend(digest, now)?;
        self.claim =
            Some(Claim { key: signed.key.clone(), proof: *proof, repositories: repositories.clone(), since, seq });
        self.claimed_as_of = Some(request.at);
        Ok(())
    }

    /// Keeps anyone who has a copy of a withheld reply from having it sealed again.
    pub(crate) fn refuse_until(&mut self, redacted_at: Time) {
        self.redacted_at = Some(redacted_at);
    }

    pub(super) fn check_made_at(&self, made_at: Time) -> Result<(), Refusal> {
        self.redacted_at.filter(|at| made_at <= *at).map_or(Ok(()), |at| Err(Refusal::BeforeRedaction(at)))
    }

    pub(crate) fn drop_claim(&mut self) {
        self.claim = None;
    }

    pub(super) fn lapse(&mut self, domain: &str) -> Result<(), Refusal> {
        self.claim.take().map(drop).ok_or_else(|| Refusal::NotClaimed(domain.to_owned()))
    }

    /// Records a request or bundle as used. Refuses a repeat, and anything over the daily quota.
    pub(super) fn spend(&mut self, digest: Digest, now: Time) -> Result<(), Refusal> {
        self.spent.retain(|(_, at)| now <= at.plus_seconds(VALID_FOR + 2 * DAY));
        if self.spent.iter().any(|(spent, _)| *spent == digest) {
            return Err(Refusal::Replayed);
        }
        let until = self.spent.iter().rev().nth(REPLIES_PER_DAY - 1).map(|(_, at)| at.plus_seconds(DAY));
        if let Some(until) = until.filter(|until| now < *until) {
            return Err(Refusal::Quota { what: "50 requests a day", until });
        }
        self.spent.push((digest, now));
        Ok(())
    }
}
