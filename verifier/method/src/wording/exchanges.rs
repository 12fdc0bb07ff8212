//! Summarizes an exchange in a few words for a card. The summary never quotes the vendor's text.

use sealgrade_model::edition::{Change, Edition};
use sealgrade_model::exchange::{Exchange, Kind, Reply, Response};
use sealgrade_model::offer::Protocol;
use sealgrade_model::reading::format::Format;
use sealgrade_model::reading::mcp::Outcome;
use sealgrade_model::reading::oauth::Authorization;
use sealgrade_model::reading::{Reader, is_success};

use crate::probe::pages;

/// `unanswered` is set if the procedure treated the exchange as unanswered, and gives the reason.
pub fn summary(edition: Edition, exchange: &Exchange, reader: Reader, unanswered: Option<&str>) -> (Kind, String) {
    match (&exchange.result, unanswered) {
        (_, Some(why)) => (Kind::Unanswered, why.to_owned()),
        (Reply::None(failure), None) => (Kind::Unanswered, failure.detail.clone()),
        (Reply::Response(response), None) if response.is_unanswered(edition, reader) => {
            let wall = response.wall(edition).filter(|_| edition.has(Change::WallTable));
            (
                Kind::Unanswered,
                wall.map_or_else(|| format!("status {}", response.status), |wall| format!("a bot wall ({wall})")),
            )
        }
        (Reply::Response(response), None) => {
            let reads_targets = edition.has(Change::RedirectTargets);
            let kind = match (&response.reading.authorization, response.redirect(), reader) {
                (Some(Authorization::Consent | Authorization::Granted), Some(_), _) => Kind::Success,
                (Some(_), ..) if (300..400).contains(&response.status) => Kind::Error,
                // The procedure followed every other redirect, or gave a reason why not.
                (_, Some(_), Reader::Job | Reader::Mcp(_)) if reads_targets => Kind::Authority,
                (_, Some(_), Reader::Page) if reads_targets => Kind::Page,
                _ => response.kind(edition, reader),
            };
            (kind, words(edition, response, reader, kind).to_owned())
        }
    }
}

fn words(edition: Edition, response: &Response, reader: Reader, kind: Kind) -> &'static str {
    let reading = &response.reading;
    match reader {
        Reader::Job | Reader::Mcp(_) => of_the_job(edition, response, kind),
        Reader::Page if response.is_walled_page(edition, reader) => "the page is there, behind a bot wall",
        Reader::Page if is_success(response.status) && reading.format == Format::Json => "an API's answer",
        Reader::Page if pages::is_there(edition, response) => "the page is there",
        Reader::Page => "the page is not there",
        Reader::Resource if reading.resource.is_some() => "protected-resource metadata",
        Reader::Server if reading.server.as_ref().is_some_and(|server| server.agent_auth.is_some()) => {
            "server metadata with an agent_auth block"
        }
        Reader::Server if reading.server.is_some() => "authorization-server metadata",
        Reader::Resource | Reader::Server => "no metadata",
        Reader::Registration if reading.client.is_some() => "a client was registered",
        Reader::Registration => "registration was refused",
        Reader::Push | Reader::Authorization => match reading.authorization {
            Some(Authorization::Pushed(_)) => "the pushed request was taken",
            Some(Authorization::Consent) => "it leads to a consent page",
            Some(Authorization::Granted) => "granted with no person",
            Some(Authorization::InvalidTarget) => "refused with invalid_target",
            Some(Authorization::InvalidScope) => "refused with invalid_scope",
            Some(Authorization::InvalidRedirect) => "refused for its redirect URI",
            Some(Authorization::Refused) | None => "the request was refused",
        },
        Reader::Scan(_) => match reading.format {
            _ if (300..400).contains(&response.status) => "a redirect",
            Format::Html => "a web page",
            Format::Json => "JSON",
            Format::Xml => "XML",
            Format::Text | Format::Events => "text",
            Format::Binary if edition.has(Change::Explanations) => "a binary file",
            Format::Binary => "a file that is no text",
            Format::Empty => "an empty body",
        },
        Reader::Document(_) => match &reading.document {
            _ if !is_success(response.status) => "no document",
            _ if reading.openapi.is_some() => "an OpenAPI document",
            _ if reading.format == Format::Html => match edition.has(Change::Explanations) {
                true => "a web page, not a machine-readable document",
                false => "a web page, which is no document",
            },
            _ if !reading.parts.is_empty() => "a part of an OpenAPI document",
            Some(document) if !document.agent_exempts.is_empty() => "an A2A card that requires no security",
            Some(document) if !document.agent_covers.is_empty() => "an A2A card that requires security",
            Some(document) if !document.lists_tool.is_empty() => "a card that lists the job's tool",
            Some(document) if !document.holds_url.is_empty() => "a document that names an interface",
            Some(document) if !document.links_listed.is_empty() => {
                "a document that links to another that was asked for"
            }
            Some(_) => "a document that names no interface",
            None => "nothing that could be read",
        },
    }
}

fn of_the_job(edition: Edition, response: &Response, kind: Kind) -> &'static str {
    let tools = response.reading.mcp.as_ref().and_then(|reply| reply.tools.as_ref());
    match kind {
        Kind::Offer => match response.offer(edition).map(|offer| offer.protocol) {
            Some(Protocol::Payment) => "an offer by the Payment scheme",
            Some(Protocol::L402) => "an L402 offer",
            Some(Protocol::X402) | None => "an x402 offer",
        },
        Kind::Authority if response.mcp_outcome() == Some(Outcome::Waiting) => "it waits for a person",
        Kind::Authority if !response.challenges().is_empty() => "it asks for authority, with a challenge",
        Kind::Authority if response.redirect().is_some() => "it asks for authority, by a redirect to sign in",
        Kind::Authority if response.is_typed(edition) => "it asks for authority, in a typed failure",
        Kind::Authority => "it asks for authority, in an untyped failure",
        Kind::Error if response.is_typed(edition) => "a typed failure",
        Kind::Error => "an untyped failure",
        Kind::Page => "a web page",
        Kind::Success if tools.is_some_and(|page| page.job.is_some()) => "a list of tools with the job's tool",
        Kind::Success if tools.is_some() => "a list of tools without the job's tool",
        Kind::Success => "a success",
        Kind::Unanswered => "no answer",
    }
}
