//! Editions of the method (docs/compatibility.md). A sealed probe must always replay as it did when it was sealed, so any
//! change to what is sent, read or derived belongs to a new edition, and the old behaviour stays for stored logs.
//!
//! Code asks for a change by name, as in `edition.has(Change::DeclaredCharset)`, and never compares numbers. Code that
//! only edition 1 needs lies in modules named `edition1`.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// In JSON, its number. Where the member is missing, as in all that edition 1 wrote, it is the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub enum Edition {
    #[default]
    One = 1,
    Two = 2,
}

/// One way in which an edition differs from those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    DeclaredCharset,
    SealedDomain,
}

#[derive(Debug, thiserror::Error)]
#[error("edition {0}, which this version does not know")]
pub struct UnknownEdition(pub u32);

impl Edition {
    /// The edition that every new probe, scan and vendor run has.
    pub const CURRENT: Self = Self::Two;

    pub fn has(self, change: Change) -> bool {
        self >= change.since()
    }

    /// Fails if this JSON object names an edition that only a later version knows. Its other members may then have any
    /// form, so ask this before reporting that the object is malformed.
    pub fn check_known_in(json: &[u8]) -> Result<(), UnknownEdition> {
        #[derive(Deserialize)]
        struct Stated {
            edition: u32,
        }
        serde_json::from_slice(json).map_or(Ok(()), |Stated { edition }| Self::try_from(edition).map(drop))
    }
}

impl Change {
    /// The one table of changes: the edition that made each, and why.
    fn since(self) -> Edition {
        match self {
            // A body is decoded by its byte order mark or else its declared charset, as clients decode it. Edition 1
            // guessed from the bytes, and so could credit a document that no client can read.
            Self::DeclaredCharset => Edition::Two,
            // A scan's plan holds the site's registrable domain. Edition 1 took it from the Public Suffix List that was
            // built in, so updating that list could have changed how a sealed scan replays. For the same reason, whose a
            // link is follows from fixed word lists.
            Self::SealedDomain => Edition::Two,
        }
    }
}

impl TryFrom<u32> for Edition {
    type Error = UnknownEdition;

    fn try_from(number: u32) -> Result<Self, UnknownEdition> {
        match number {
            1 => Ok(Self::One),
            2 => Ok(Self::Two),
            _ => Err(UnknownEdition(number)),
        }
    }
}

impl From<Edition> for u32 {
    fn from(edition: Edition) -> Self {
        edition as Self
    }
}

impl fmt::Display for Edition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        u32::from(*self).fmt(f)
    }
}

impl JsonSchema for Edition {
    fn schema_name() -> Cow<'static, str> {
        "Edition".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"description": "An edition of the method.", "type": "integer", "minimum": 1})
    }
}
