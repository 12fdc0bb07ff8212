//! Finds a wall by its body, with the model's table of signs.

use sealgrade_model::edition::Change;
use sealgrade_model::json::Json;
use sealgrade_model::reading::format::Format;
use sealgrade_model::reading::{Reader, Reading};
use sealgrade_model::wall::{self, BodySigns};

use crate::html::Document;
use crate::{Received, format};

/// No wall is larger, even with its scripts and images inline.
const MAX_BODY: usize = 512 << 10;
/// A wall has only a few lines to read. A body with more is content, whatever it mentions or loads.
const MAX_TEXT: usize = 2500;
/// A refusal in JSON may carry a whole page, or a long URL.
const MAX_REFUSAL: usize = 64 << 10;

/// A body's parts, in lower case.
#[derive(Default)]
struct Seen {
    is_html: bool,
    title: String,
    markup: String,
    text: String,
    members: Vec<String>,
}

/// The hashes of each four bytes in a row of a text. One pass over a text thus rules out nearly every sign, each of
/// which would otherwise need a search of its own.
struct Sieve(Vec<bool>);

/// The whole reading of a response that is a wall's.
pub(crate) fn read(text: &str, reader: Reader, received: &Received) -> Option<Reading> {
    let (edition, status, headers) = (received.edition, received.status, received.headers);
    if !edition.has(Change::WallTable) || text.len() > MAX_BODY {
        return None;
    }
    let is_short = text.len() <= if status >= 400 { MAX_REFUSAL } else { MAX_TEXT };
    let json = if is_short { Json::parse(text) } else { None };
    let format = if json.is_some() { Format::Json } else { format::of(text, &headers.media_type(), status) };
    // The target of an authorization's redirect is not sealed, so only its reading can show a wall there.
    let by_header = (reader == Reader::Authorization).then(|| wall::in_headers(edition, status, headers)).flatten();
    let wall = by_header.or_else(|| {
        let raw = (format == Format::Html || is_short).then(|| text.to_ascii_lowercase())?;
        // Nearly no page holds all of a row's signs anywhere, so nearly none is parsed.
        let sieve = Sieve::of(raw.as_bytes());
        let holds = |sign: &String| {
            sieve.may_hold(sign.as_bytes()) && memchr::memmem::find(raw.as_bytes(), sign.as_bytes()).is_some()
        };
        let mut likely =
            wall::in_bodies(edition, status, headers).filter(|(_, signs)| signs.all().all(holds)).peekable();
        likely.peek()?;
        let seen = if format == Format::Html { Seen::in_page(text) } else { Seen::in_text(&raw, json.as_ref()) };
        likely.find(|(_, signs)| seen.has(signs)).map(|(wall, _)| wall)
    })?;
    Some(Reading { format, wall: Some(wall), ..Reading::default() })
}

impl Sieve {
    const MAX_SLOTS: usize = 1 << 16;

    fn of(text: &[u8]) -> Self {
        let mut sieve = Self(vec![false; (4 * text.len()).next_power_of_two().min(Self::MAX_SLOTS)]);
        for bytes in text.array_windows() {
            let slot = sieve.slot(bytes);
            sieve.0[slot] = true;
        }
        sieve
    }

    fn may_hold(&self, sign: &[u8]) -> bool {
        sign.array_windows().all(|bytes| self.0[self.slot(bytes)])
    }

    fn slot(&self, bytes: &[u8; 4]) -> usize {
        (u32::from_le_bytes(*bytes).wrapping_mul(0x9e37_79b1) >> 16) as usize & (self.0.len() - 1)
    }
}

impl Seen {
    fn in_page(html: &str) -> Self {
        let document = Document::parse(html);
        let markup = document.elements().flat_map(|element| match element.name() {
            "script" => [element.value("id"), element.value("src"), element.content()],
            "meta" => [element.value("content"), "", ""],
            "div" | "span" | "iframe" | "img" | "form" | "link" => {
                [element.value("id"), element.value("class"), element.attribute("src").unwrap_or(element.value("href"))]
            }
            // A heading's id is made from its prose.
            _ => [""; 3],
        });
        Self {
            is_html: true,
            title: document.title().trim().to_ascii_lowercase(),
            markup: markup.collect::<Vec<_>>().join("\n").to_ascii_lowercase(),
            // A challenge hides its lines until its script has run.
            text: [&*document.text, &document.unseen_text].join("\n").to_ascii_lowercase(),
            members: Vec::new(),
        }
    }

    fn in_text(text: &str, json: Option<&Json>) -> Self {
        let members = json.into_iter().flat_map(Json::members).filter(|(_, value)| value.flag() != Some(false));
        let members = members.map(|(name, _)| name.to_ascii_lowercase()).collect();
        Self { text: text.trim().to_owned(), members, ..Self::default() }
    }

    fn has(&self, signs: &BodySigns) -> bool {
        (self.text.len() <= MAX_TEXT || !signs.members.is_empty())
            && (!signs.bare || (self.title.is_empty() && self.text.trim().is_empty()))
            && signs.title.as_ref().is_none_or(|start| self.title.starts_with(start))
            && signs.starts.as_ref().is_none_or(|start| !self.is_html && self.text.starts_with(start))
            && signs.markup.iter().all(|part| self.markup.contains(part))
            && signs.text.iter().all(|part| self.text.contains(part))
            && signs.members.iter().all(|name| self.members.contains(name))
    }
}
