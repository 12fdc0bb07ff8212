//! Firewalls and bot walls, which answer in a vendor's place. One table, `words/walls.json`, serves probes and scans.
//!
//! A row holds when all of its signs do. The signs come from each maker's docs and from public reports of its responses.
//! What a CDN adds to ordinary responses, such as its name, a request id or a sensor script, is no sign.

use std::fmt;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::edition::Edition;
use crate::headers::{Header, Headers, REDACTED};

static TABLE: LazyLock<Vec<Row>> =
    LazyLock::new(|| serde_json::from_str(include_str!("../words/walls.json")).unwrap_or_default());
static BY_HEADER_ALONE: LazyLock<Vec<&Row>> = LazyLock::new(|| TABLE.iter().filter(|row| row.body.is_none()).collect());

/// The [bits](names_in) of the headers that those rows name. `None` if some row needs no header.
static TELLING_HEADERS: LazyLock<Option<u64>> =
    LazyLock::new(|| BY_HEADER_ALONE.iter().try_fold(0, |names, row| Some(names | bit_of(row.header.as_ref()?.name))));

/// The maker of a wall.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wall {
    Akamai,
    Anubis,
    Aws,
    Azure,
    Cloudflare,
    Datadome,
    DdosGuard,
    F5,
    Fastly,
    Human,
    Imperva,
    Kasada,
    Modsecurity,
    /// HUMAN's earlier name, which only edition 1 gives.
    Perimeterx,
    Radware,
    Siteground,
    Sucuri,
    Vercel,
    Wordfence,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    wall: Wall,
    since: Edition,
    /// The lowest and the highest status. Several makers use one template for a block and for an outage.
    statuses: Option<[u16; 2]>,
    header: Option<HeaderSign>,
    body: Option<BodySigns>,
}

/// With neither `is` nor `holds`, any value will do.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HeaderSign {
    name: Header,
    /// The value is one of these.
    is: Option<Vec<String>>,
    /// The value contains this.
    holds: Option<String>,
}

/// What a wall's body holds, all in lower case. Each sign must also be in the raw bytes, so none may contain a character
/// that its maker escapes.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BodySigns {
    /// How an HTML page's title starts.
    pub title: Option<String>,
    /// In an HTML page's scripts or attributes, where a page that only writes about a wall does not have it.
    pub markup: Vec<String>,
    /// In an HTML page's visible text, or anywhere in another body.
    pub text: Vec<String>,
    /// The page has neither a title nor any visible text.
    pub bare: bool,
    /// How a body other than HTML starts.
    pub starts: Option<String>,
    /// Names of a JSON object's own members.
    pub members: Vec<String>,
}

/// The wall that the status and the headers alone show.
pub fn in_headers(edition: Edition, status: u16, headers: &Headers) -> Option<Wall> {
    let names = names_in(headers);
    if TELLING_HEADERS.is_some_and(|telling| telling & names == 0) {
        return None;
    }
    BY_HEADER_ALONE.iter().find(|row| row.fits(edition, status, headers, names)).map(|row| row.wall)
}

/// The walls that this response may be, each with what its body would then hold.
pub fn in_bodies(edition: Edition, status: u16, headers: &Headers) -> impl Iterator<Item = (Wall, &'static BodySigns)> {
    // No wall asks for credentials, so a body that comes with a challenge only looks like one's.
    let may_be_one = headers.first(Header::WwwAuthenticate).is_none();
    let names = names_in(headers);
    let fitting = TABLE.iter().filter(move |row| may_be_one && row.fits(edition, status, headers, names));
    fitting.filter_map(|row| Some((row.wall, row.body.as_ref()?)))
}

/// What the rows look for in this header, of which `value` has each. These are sealed in the value's place.
pub(crate) fn signs_in(header: Header, value: &str) -> impl Iterator<Item = String> {
    let signs = TABLE.iter().flat_map(|row| &row.header).filter(move |sign| sign.name == header && sign.fits(value));
    signs.map(|sign| match (&sign.is, &sign.holds) {
        (Some(_), _) => value.to_ascii_lowercase(),
        (None, part) => part.as_deref().unwrap_or(REDACTED).to_owned(),
    })
}

/// A bit for each header that is there. Most rows name one that is not, and this rules them out with no look-up.
fn names_in(headers: &Headers) -> u64 {
    headers.0.keys().fold(0, |names, name| names | bit_of(*name))
}

fn bit_of(name: Header) -> u64 {
    1_u64.rotate_left(name as u32)
}

impl Row {
    fn fits(&self, edition: Edition, status: u16, headers: &Headers, names: u64) -> bool {
        edition >= self.since
            && self.statuses.is_none_or(|[lowest, highest]| (lowest..=highest).contains(&status))
            && self.header.as_ref().is_none_or(|sign| {
                names & bit_of(sign.name) != 0 && headers.all(sign.name).any(|value| sign.fits(value))
            })
    }
}

impl HeaderSign {
    fn fits(&self, value: &str) -> bool {
        self.is.as_ref().is_none_or(|any| any.iter().any(|one| value.eq_ignore_ascii_case(one)))
            && self.holds.as_ref().is_none_or(|part| value.to_ascii_lowercase().contains(part))
    }
}

impl BodySigns {
    pub fn all(&self) -> impl Iterator<Item = &String> {
        self.title.iter().chain(&self.starts).chain(&self.markup).chain(&self.text).chain(&self.members)
    }
}

impl fmt::Display for Wall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Akamai => "Akamai",
            Self::Anubis => "Anubis",
            Self::Aws => "AWS WAF",
            Self::Azure => "Azure WAF",
            Self::Cloudflare => "Cloudflare",
            Self::Datadome => "DataDome",
            Self::DdosGuard => "DDoS-Guard",
            Self::F5 => "F5",
            Self::Fastly => "Fastly",
            Self::Human => "HUMAN",
            Self::Imperva => "Imperva",
            Self::Kasada => "Kasada",
            Self::Modsecurity => "ModSecurity",
            Self::Perimeterx => "PerimeterX",
            Self::Radware => "Radware",
            Self::Siteground => "SiteGround",
            Self::Sucuri => "Sucuri",
            Self::Vercel => "Vercel",
            Self::Wordfence => "Wordfence",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_parses_and_has_a_sign_in_lower_case() {
        let rows: Vec<Row> = serde_json::from_str(include_str!("../words/walls.json")).unwrap();
        for row in rows {
            let signs: Vec<_> = row.body.iter().flat_map(BodySigns::all).collect();
            assert_eq!(row.body.is_some(), !signs.is_empty(), "{}", row.wall);
            assert!(row.header.is_some() || row.body.is_some(), "{}", row.wall);
            assert!(signs.iter().all(|sign| !sign.is_empty() && **sign == sign.to_lowercase()), "{signs:?}");
        }
    }

    #[test]
    fn a_row_counts_from_its_edition() {
        let (denied, challenged) = (("x-vercel-mitigated", "deny"), ("cf-mitigated", "Challenge"));
        let found = |edition, header| in_headers(edition, 403, &Headers::of(&[header]));
        assert_eq!([found(Edition::One, denied), found(Edition::Two, denied)], [None, Some(Wall::Vercel)]);
        assert_eq!(found(Edition::One, challenged), Some(Wall::Cloudflare));
        assert_eq!(found(Edition::Two, ("server", "cloudflare")), None);
    }
}
