//! What became of each request, as the time rules see it.

use std::borrow::Cow;

use sealgrade_model::edition::{Change, Edition};
use sealgrade_model::exchange::{Kind, Response};
use sealgrade_model::reading::format::Format;
use sealgrade_model::reading::{Reader, is_success};

/// One request that the procedure made, identified by its `place`, and whether it got an answer.
#[derive(Clone, Debug)]
pub struct Asked {
    pub place: String,
    pub time_rule: TimeRule,
    /// The position of the last hop's exchange. `None` if the probe had already reached a limit.
    pub exchange: Option<u8>,
    /// Why there was no answer.
    pub unanswered: Option<Cow<'static, str>>,
    pub obstacle: Option<Obstacle>,
    /// Whether the answer is a 2xx that counts by its status alone, because its body is in no form that the method
    /// reads. `None` for a request where that makes no difference.
    pub is_plain: Option<bool>,
    pub(super) watched_as: Option<String>,
}

/// What kept a response from showing the vendor's answer, where someone can do something about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Wall,
    UnknownBytes,
}

/// Which of the time rules an unanswered request falls under.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeRule {
    /// A document that can matter to Discover alone.
    Discovery,
    /// A named OpenAPI document, or OAuth metadata.
    Document,
    Other,
    /// The request sets no fact, so the probe can settle without its answer.
    None,
}

impl Asked {
    /// The name by which the time rules track this request from one probe to the next.
    pub fn name(&self) -> &str {
        self.watched_as.as_deref().unwrap_or(&self.place)
    }

    pub(super) fn new(place: String, time_rule: TimeRule, unanswered: Option<Cow<'static, str>>) -> Self {
        Self { place, time_rule, exchange: None, unanswered, obstacle: None, is_plain: None, watched_as: None }
    }

    /// Adds what the last hop's response shows.
    pub(super) fn see(&mut self, edition: Edition, reader: Reader, kind: Kind, response: &Response) {
        self.obstacle = match response.wall(edition) {
            Some(_) => Some(Obstacle::Wall),
            // No `Accept` header makes a body the JSON that its label says it is.
            None if kind != Kind::Unanswered || response.headers.media_type().ends_with("json") => None,
            None => is_unknown_bytes(response).then_some(Obstacle::UnknownBytes),
        };
        let format = response.reading.format;
        let is_unstructured = match reader {
            Reader::Job => Some(kind == Kind::Success && format == Format::Text),
            Reader::Resource | Reader::Server => Some(format != Format::Json),
            _ => None,
        };
        self.is_plain = is_unstructured.map(|is_unstructured| is_unstructured && is_success(response.status));
    }
}

pub(super) fn why_unanswered(edition: Edition, response: &Response) -> Cow<'static, str> {
    match (response.wall(edition), response.status) {
        (Some(wall), _) if edition.has(Change::WallTable) => format!("a bot wall ({wall})").into(),
        (Some(_), _) => "a bot wall".into(),
        (None, status) if is_unknown_bytes(response) => {
            format!("status {status} with a body in an unrecognised format").into()
        }
        (None, status @ (403 | 429)) => format!("a rate limit ({status})").into(),
        (None, status @ 300..400) if edition.has(Change::Explanations) => {
            format!("status {status} with no redirect to follow").into()
        }
        (None, status @ 300..400) => format!("status {status} with nowhere to go").into(),
        (None, status) => format!("status {status}").into(),
    }
}

fn is_unknown_bytes(response: &Response) -> bool {
    response.reading.opaque && !matches!(response.status, 408 | 429 | 500..)
}
