//! Runs the readers again, and compares what they give with the sealed readings. This is the only place where an audit
//! parses a body, and all that can come of it is a refusal.

use sealgrade_method::asking::Answers;
use sealgrade_method::replay::{self, Position, ProbeStart, ReplayError, Replayed, Tampering, json};
use sealgrade_model::edition::Change;
use sealgrade_model::exchange::Exchange;
use sealgrade_model::holding;
use sealgrade_model::listing::Listing;
use sealgrade_model::reading::Reader;
use sealgrade_readers::Received;
use url::Url;

/// Replays a probe, and checks the reading of each empty body, which needs no evidence.
pub fn replay(listing: &Listing, start: &ProbeStart, answers: &Answers) -> Result<Replayed, ReplayError> {
    let replayed = replay::replay(listing, start, answers)?;
    for (position, (exchange, reader)) in answers.exchanges.iter().zip(&replayed.readers).enumerate() {
        // An authorization's reading also depends on its redirect, which is not kept.
        if *reader != Reader::Authorization && exchange.response().is_some_and(|response| response.body.size == 0) {
            check_body(listing, &replayed, position, exchange, b"")?;
        }
    }
    Ok(replayed)
}

/// Checks that `body` gives the reading that was sealed for the probe's exchange at `position`.
pub(crate) fn check_body(
    listing: &Listing,
    replayed: &Replayed,
    position: usize,
    exchange: &Exchange,
    body: &[u8],
) -> Result<(), ReplayError> {
    // The replay has matched the request's URL with one that the method built, so it parses.
    let (Some(reader), Some(response), Ok(url)) =
        (replayed.readers.get(position), exchange.response(), Url::parse(&exchange.request.url))
    else {
        return Ok(());
    };
    let received = Received {
        edition: replayed.edition,
        url: &url,
        status: response.status,
        headers: &response.headers,
        body,
        cut: response.body.cut,
    };
    let reading = sealgrade_readers::read_to_seal(*reader, listing, &received, &mut |_| holding::stand_in(0));
    // Only the prober knew which number each stand-in had.
    let differs_only_in_numbers = || {
        replayed.edition.has(Change::HeldUrls)
            && holding::without_numbers(&json(&reading)) == holding::without_numbers(&json(&response.reading))
    };
    if reading == response.reading || differs_only_in_numbers() {
        return Ok(());
    }
    let problem = Tampering::Reading { expected: json(&reading), found: json(&response.reading) };
    Err(ReplayError { at: Position::Exchange(position), problem: Box::new(problem) })
}
