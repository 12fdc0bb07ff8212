//! Sends the requests of a vendor's run, one after another. Nothing is journalled, and no body is stored.

use std::sync::Arc;

use anyhow::Result;
use sealgrade_method::asking::{Answers, Need};
use sealgrade_model::exchange::{Exchange, Kind};
use sealgrade_model::listing::Listing;
use sealgrade_verifier::vendor_run::{self, RunStart};

use super::collecting::Lanes;
use super::sealer::Journal;
use super::sending::{Fill, Sender};
use crate::net::transport::Session;

/// The exchanges as they are to be sealed, and the kind of the job's answer.
pub async fn do_job(
    session: Session,
    listing: &Arc<Listing>,
    start: &RunStart,
    fill: &Fill<'_>,
) -> Result<(Vec<Exchange>, Kind)> {
    let (lanes, journal, mut answers) = (Lanes::default(), Journal::default(), Answers::default());
    let sender = Sender::new(session, listing, &lanes, &journal).for_vendor_run(fill);
    loop {
        let (progress, kind) = vendor_run::progress(listing, start, &answers);
        match progress.needs.into_iter().next() {
            Some(Need::Request(ask)) => answers.exchanges.push(sender.exchange(ask).await?),
            Some(Need::Client(_) | Need::Dns(_)) | None => {
                return Ok((answers.exchanges, kind.unwrap_or(Kind::Unanswered)));
            }
        }
    }
}
