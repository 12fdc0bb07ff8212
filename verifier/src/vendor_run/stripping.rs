//! Redacts a response for a bundle. A server may echo the API key or an argument anywhere, in any encoding, so
//! searching for secrets would be unreliable. Instead, only values from fixed sets are kept, and none of the server's
//! text.

use url::Url;

use crate::exchange::{Body, Exchange, Reply, Response};
use crate::headers::{HELD, Header, Headers};
use crate::keeping::{Arrived, Held};
use crate::listing::Listing;
use crate::paths::same_origin;
use crate::procedure::{Ask, MCP_REVISIONS};
use crate::readers::mcp::{self, Outcome};
use crate::readers::sources::with_path;
use crate::readers::{Reading, is_success};

const RESERVED_CODES: std::ops::RangeInclusive<i32> = -32768..=-32000;
const MAX_DETAIL: usize = 200;

/// Reads the response to `ask`, whose real URL was `sent_to`. Returns the redacted response to seal, and the private
/// values that later requests need. A redirect or an endpoint on another origin is dropped, so the API key is never
/// sent there.
pub fn take(held: &Held, ask: &Ask, listing: &Listing, sent_to: &Url, arrived: Arrived) -> (Response, Held) {
    let location = arrived
        .headers
        .iter()
        .find(|(name, _)| name == "location")
        .and_then(|(_, target)| sent_to.join(target.trim()).ok());
    let (mut response, _, mut learnt) = held.take(ask.reader, listing, sent_to, arrived);
    response.headers.0.remove(&Header::Location);
    if let Some(real) = location.filter(|real| same_origin(real, sent_to) && (300..400).contains(&response.status)) {
        let stand_in = next_hop(&ask.url, ask.hop);
        learnt.hold_url(ask.reader, stand_in.clone(), real.into());
        response.headers.0.insert(Header::Location, stand_in);
    }
    (strip(&response, &ask.url, ask.hop), learnt)
}

/// Whether an exchange contains only what [`take`] would keep. `own` is the interface's URL.
pub(super) fn is_stripped(exchange: &Exchange, own: &Url) -> bool {
    match &exchange.result {
        Reply::Response(response) => *response == strip(response, own, exchange.hop),
        Reply::None(silence) => silence.detail.len() <= MAX_DETAIL,
    }
}

fn strip(response: &Response, own: &Url, hop: u8) -> Response {
    let (all, reading) = (&response.headers, &response.reading);
    let kept = [
        (Header::CfMitigated, all.name_a_bot_wall().then(|| "challenge".to_owned())),
        (Header::GrpcStatus, (all.grpc_status() > 0).then(|| all.grpc_status().min(16).to_string())),
        (Header::Location, all.first(Header::Location).map(|_| next_hop(own, hop))),
        (Header::McpSessionId, all.first(Header::McpSessionId).map(|_| HELD.to_owned())),
        // A success means that the key was accepted, so a challenge sent with it is ignored.
        (
            Header::WwwAuthenticate,
            (!is_success(response.status) && !response.challenges().is_empty()).then(|| "Bearer".to_owned()),
        ),
    ];
    let mcp = reading.mcp.as_ref().map(|reply| mcp::Reply {
        asks_credentials: reply.asks_credentials || !reply.challenges.is_empty(),
        endpoint: reply.endpoint.clone().filter(|endpoint| *endpoint == mcp::endpoint_stand_in(own)),
        outcome: reply.outcome.map(|outcome| match outcome {
            Outcome::Error(code) if !RESERVED_CODES.contains(&code) => Outcome::Error(0),
            outcome => outcome,
        }),
        resumable: reply.resumable,
        versions: MCP_REVISIONS
            .into_iter()
            .filter(|known| reply.versions.iter().any(|version| version == known))
            .map(String::from)
            .collect(),
        ..mcp::Reply::default()
    });
    Response {
        body: Body { digest: None, ..response.body },
        headers: Headers(kept.into_iter().filter_map(|(header, value)| Some((header, value?))).collect()),
        reading: Reading {
            failure: reading.failure,
            format: reading.format,
            mcp: mcp.map(Box::new),
            offer: response.offer(),
            ..Reading::default()
        },
        ..*response
    }
}

fn next_hop(own: &Url, hop: u8) -> String {
    with_path(own, &format!("/{HELD}/{}", hop.saturating_add(1))).into()
}
