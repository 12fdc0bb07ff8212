//! Sends the requests for one part of a probe, one after another: a vendor's run of its job, or a server's list of tools.
//! Nothing is journalled, and no body is stored.

use std::sync::Arc;

use anyhow::Result;
use sealgrade_method::asking::inputs::Inputs;
use sealgrade_method::asking::{Answers, Need};
use sealgrade_method::procedure::{self, Progress};
use sealgrade_model::edition::Edition;
use sealgrade_model::exchange::{Exchange, Kind};
use sealgrade_model::listing::Listing;
use sealgrade_verifier::vendor_run::{self, RunStart};

use super::journal::Journal;
use super::reading::Lanes;
use super::sending::{Fill, Observe, Sender};
use crate::net::transport::Session;

/// The exchanges as they are to be sealed, and the kind of the job's answer.
pub async fn do_job(
    session: Session,
    listing: &Arc<Listing>,
    start: &RunStart,
    fill: &Fill<'_>,
) -> Result<(Vec<Exchange>, Kind)> {
    let (lanes, journal) = (Lanes::default(), Journal::default());
    let sender = Sender::new(session, listing, &lanes, &journal).for_vendor_run(fill);
    send_in_order(&sender, |answers| vendor_run::progress(listing, start, answers)).await
}

/// Asks the listing's MCP server for its tools. A reading holds none of their names, so `observe` gets each response.
pub async fn list_tools(
    session: Session,
    listing: &Arc<Listing>,
    inputs: &Inputs,
    observe: &Observe<'_>,
) -> Result<(Vec<Exchange>, Kind)> {
    let (lanes, journal) = (Lanes::default(), Journal::default());
    let sender = Sender::new(session, listing, &lanes, &journal).with_observer(observe);
    send_in_order(&sender, |answers| procedure::list_tools(Edition::CURRENT, listing, inputs, answers)).await
}

async fn send_in_order(
    sender: &Sender<'_>,
    procedure: impl Fn(&Answers) -> (Progress, Option<Kind>),
) -> Result<(Vec<Exchange>, Kind)> {
    let mut answers = Answers::default();
    loop {
        let (progress, kind) = procedure(&answers);
        match progress.needs.into_iter().next() {
            Some(Need::Request(ask)) => answers.exchanges.extend(sender.exchange(ask).await?),
            Some(Need::Client(_) | Need::Dns(_)) | None => {
                return Ok((answers.exchanges, kind.unwrap_or(Kind::Unanswered)));
            }
        }
    }
}
