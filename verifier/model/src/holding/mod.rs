//! Keeps a vendor's secrets out of the log (docs/probing.md, "What it keeps"). The log is public for good, so this names
//! what is kept. Any other part of a URL or a value gives way to a stand-in such as `(held)3`. The prober remembers what
//! each number stands for, and sends the real value. The method sees only stand-ins, which differ where the values do.

mod headers;
mod plain;
mod reading;
#[cfg(test)]
pub(crate) mod tests;

use std::borrow::Cow;

use url::{Position, Url};

pub use self::plain::{is_plain, looks_random};
pub use self::reading::names_anything;
use crate::headers::REDACTED;
use crate::listing::Listing;

/// If the sealed path and query would be longer, they have one stand-in.
const MAX_URL: usize = 1024;
/// A query with more parameters has one stand-in for all of them.
const MAX_PARAMETERS: usize = 8;
/// Clouds give ordinary hosts short random names, which an auditor should see.
const MIN_HELD_LABEL: usize = 16;
/// The endings that say how a file is asked for and read.
const FILE_ENDINGS: [&str; 8] = [".html", ".json", ".md", ".mdx", ".txt", ".xml", ".yaml", ".yml"];

/// Makes the sealed forms of one response's values.
pub struct Holder<'h> {
    listing: &'h Listing,
    /// The request's URL, as sealed.
    asked: &'h Url,
    stand_in_for: &'h mut dyn FnMut(&str) -> String,
    /// How many values it has held. What is sealed may depend on this, and never on a stand-in's number, which an auditor
    /// cannot derive.
    held: usize,
}

pub fn stand_in(number: usize) -> String {
    format!("{REDACTED}{number}")
}

/// Replaces each stand-in that is written `mark` and a number, where `value` knows that number.
pub fn replace_stand_ins<'t>(text: &'t str, mark: &str, value: impl Fn(usize) -> Option<String>) -> Cow<'t, str> {
    let Some((start, rest)) = text.split_once(mark) else { return text.into() };
    let pieces = rest.split(mark).map(|piece| {
        let after = piece.trim_start_matches(|next: char| next.is_ascii_digit());
        match piece[..piece.len() - after.len()].parse().ok().and_then(&value) {
            Some(value) => value + after,
            None => [mark, piece].concat(),
        }
    });
    pieces.fold(start.to_owned(), |all, piece| all + &piece).into()
}

/// A text with a bare `(held)` for each stand-in. The numbers depend on the order in which answers came, so nothing that
/// is compared across probes may keep them.
pub fn without_numbers(text: &str) -> Cow<'_, str> {
    replace_stand_ins(text, REDACTED, |_| Some(REDACTED.to_owned()))
}

impl<'h> Holder<'h> {
    /// `stand_in_for` is given each value that is held.
    pub fn new(listing: &'h Listing, asked: &'h Url, stand_in_for: &'h mut dyn FnMut(&str) -> String) -> Self {
        Self { listing, asked, stand_in_for, held: 0 }
    }

    /// The sealed form of any URL that a vendor supplies. It has the origin, the path's plain segments and the query's
    /// plain names, and whatever the listing or the request has made public already. User info and a fragment are
    /// dropped, so they are never sent.
    pub fn url(&mut self, real: &Url) -> String {
        if !matches!(real.scheme(), "http" | "https") {
            let scheme = if is_plain(real.scheme()) { real.scheme() } else { "other" };
            return format!("{scheme}:{}", self.hold(&real[Position::AfterScheme..Position::AfterQuery][1..]));
        }
        let origin = self.origin(real);
        let rest = &real[Position::BeforePath..Position::AfterQuery];
        let mut sealed = origin.clone();
        // The length is judged with the widest stand-ins, so that it does not depend on their numbers.
        let mut width = 0;
        for (separator, part) in self.parts_of(real) {
            sealed.push_str(separator);
            width += separator.len() + part.width();
            if width > MAX_URL {
                return format!("{origin}/{}", self.hold(&rest[1..]));
            }
            match part {
                Part::Kept(text) => sealed.push_str(text),
                Part::Held(value) => sealed.push_str(&self.hold(value)),
            }
        }
        sealed
    }

    /// A URL's origin, which is `null` unless it is a web URL. A subdomain that may be a token is held.
    pub fn origin(&mut self, real: &Url) -> String {
        let Some(domain) = real.domain().filter(|_| matches!(real.scheme(), "http" | "https")) else {
            return match real.scheme() {
                "http" | "https" => real.origin().ascii_serialization(),
                _ => "null".to_owned(),
            };
        };
        let subdomains = domain.trim_end_matches('.').split('.').count().saturating_sub(2);
        let labels = domain.split('.').enumerate().map(|(number, label)| {
            let is_short = label.len() < MIN_HELD_LABEL && label.bytes().filter(u8::is_ascii_digit).count() < 8;
            let is_kept = number >= subdomains
                || (is_short && !label.contains(REDACTED))
                || is_plain(label)
                || label.starts_with("xn--")
                || self.public_hosts().any(|host| host.split('.').any(|own| own == label));
            if is_kept { label.to_owned() } else { self.hold(label) }
        });
        let host = labels.collect::<Vec<_>>().join(".");
        format!("{}://{host}{}", real.scheme(), &real[Position::AfterHost..Position::AfterPort])
    }

    /// The sealed form of a URL as the vendor wrote it, which may be relative. Where nothing is held it stays as written, since
    /// an issuer or a resource is compared letter for letter.
    pub fn written_url(&mut self, text: &str) -> String {
        let Ok(real) = self.asked.join(text) else { return self.hold(text) };
        let (held_before, sealed) = (self.held, self.url(&real));
        // Parsing drops some of what was written, such as the segment before a `..`.
        let is_whole = text.split('/').all(|piece| sealed.contains(piece) || is_plain(piece.trim_end_matches(":443")));
        let is_unchanged = self.held == held_before && sealed == real.as_str();
        if is_unchanged && is_whole && text.len() <= MAX_URL { text.to_owned() } else { sealed }
    }

    /// A name, such as a protocol's revision.
    pub fn name(&mut self, name: &str) -> String {
        if is_plain(name) { name.to_owned() } else { self.hold(name) }
    }

    /// OAuth scopes, separated by spaces. If any may be a secret, they all share one stand-in, but for the one that the
    /// method reads.
    pub fn scopes(&mut self, scopes: &str) -> String {
        const READ: &str = "offline_access";
        if scopes.split([' ', ':', '/', '*', ',']).all(is_plain) {
            return scopes.to_owned();
        }
        let (read, others): (Vec<_>, Vec<_>) = scopes.split(' ').partition(|name| *name == READ);
        let held = self.hold(&others.join(" "));
        if read.is_empty() { held } else { format!("{held} {READ}") }
    }

    fn hold(&mut self, value: &str) -> String {
        self.held += 1;
        (self.stand_in_for)(value)
    }

    /// All that follows the origin, as pieces with the separator before each.
    fn parts_of<'u>(&self, real: &'u Url) -> Vec<(&'static str, Part<'u>)> {
        let mut parts = Vec::new();
        for segment in real.path().split('/').skip(1) {
            let is_kept = |segment: &str| {
                is_plain(segment) || self.public_urls().any(|url| url.path().split('/').any(|own| own == segment))
            };
            let ending = FILE_ENDINGS.iter().find(|ending| segment.ends_with(*ending)).map_or(0, |ending| ending.len());
            let (stem, ending) = segment.split_at(segment.len() - ending);
            match segment.split_once(';') {
                _ if is_kept(segment) => parts.push(("/", Part::Kept(segment))),
                Some((name, parameters)) if is_kept(name) => {
                    parts.extend([("/", Part::Kept(name)), (";", Part::Held(parameters))])
                }
                _ => parts.extend([("/", Part::Held(stem)), ("", Part::Kept(ending))]),
            }
        }
        let Some(query) = real.query() else { return parts };
        if query.split('&').count() > MAX_PARAMETERS {
            parts.push(("?", Part::Held(query)));
            return parts;
        }
        for (number, pair) in query.split('&').enumerate() {
            let separator = if number == 0 { "?" } else { "&" };
            let is_public = |url: &Url| url.query().is_some_and(|own| own.split('&').any(|own| own == pair));
            match pair.split_once('=') {
                _ if pair.is_empty() || self.public_urls().any(is_public) => parts.push((separator, Part::Kept(pair))),
                Some((name, value)) if is_plain(name) => {
                    let value = if value.is_empty() { Part::Kept("") } else { Part::Held(value) };
                    parts.extend([(separator, Part::Kept(name)), ("=", value)]);
                }
                _ => parts.push((separator, Part::Held(pair))),
            }
        }
        parts
    }

    fn public_hosts(&self) -> impl Iterator<Item = &str> {
        self.public_urls().filter_map(Url::domain).chain(self.listing.domains.iter().map(String::as_str))
    }

    fn public_urls(&self) -> impl Iterator<Item = &Url> {
        std::iter::once(self.asked).chain(self.listing.urls())
    }
}

enum Part<'u> {
    Kept(&'u str),
    Held(&'u str),
}

impl Part<'_> {
    fn width(&self) -> usize {
        match self {
            Self::Kept(text) => text.len(),
            Self::Held(_) => WIDEST_STAND_IN.len(),
        }
    }
}

/// No probe holds so many values that a stand-in is longer.
pub const WIDEST_STAND_IN: &str = "(held)99999999";
