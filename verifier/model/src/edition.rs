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
    WallTable,
    UnknownBytes,
    MissingEndpoint,
    Envelopes,
    PaymentHeaders,
    PatientMcp,
    RedirectTargets,
    CapableClient,
    AgentCards,
    CredentialWords,
    SplitDocuments,
    Explanations,
    ConfirmedChanges,
    SealingBudget,
    HeldUrls,
    BareReadings,
    BoundedLinks,
    StandardHtml,
    ShownFaults,
    OwnHost,
    StandardPlaces,
    MendsByTask,
    SharedScans,
    OutsideServices,
    FittedJudge,
    NamedEndpoint,
    FullerIndex,
    Corrections,
    LastingPages,
    WholeWords,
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
    pub fn since(self) -> Edition {
        match self {
            // A body is decoded by its byte order mark or else its declared charset, as clients decode it. Edition 1
            // guessed from the bytes, and so could credit a document that no client can read.
            Self::DeclaredCharset => Edition::Two,
            // A scan's plan holds the site's registrable domain. Edition 1 took it from the Public Suffix List that was
            // built in, so updating that list could have changed how a sealed scan replays. For the same reason, whose a
            // link is follows from fixed word lists.
            Self::SealedDomain => Edition::Two,
            // One table knows firewalls by header or body. Edition 1 took a block in JSON or text for the vendor's refusal,
            // and a walled sales page for none.
            Self::WallTable => Edition::Two,
            // A body of no known kind is no answer. Edition 1 took any 2xx for a job that was done.
            Self::UnknownBytes => Edition::Two,
            // A 404, 405 or 410 may set an interface aside, and so does an MCP session that was lost. Edition 1 read each
            // as a demand for a key.
            Self::MissingEndpoint => Edition::Two,
            // A failure that the body's own protocol states outranks the status: an envelope's code, a SOAP fault, a
            // gRPC-web trailer, or an MCP result that is an error.
            Self::Envelopes => Edition::Two,
            // A 402 with a payment header is never a web page, and an offer to registered members only is no offer.
            Self::PaymentHeaders => Edition::Two,
            // The MCP client calls again when a server sheds load, waits before it resumes a stream, knows a missing
            // capability from missing arguments, and sends the headers that a tool's schema asks for.
            Self::PatientMcp => Edition::Two,
            // A redirect to sign in asks for authority, and one to an error page refuses. Edition 1 followed the first to
            // a web page, and took the second for consent.
            Self::RedirectTargets => Edition::Two,
            // OAuth tries other servers, redirect URIs, kinds of client and scopes before it concludes that a key is needed.
            Self::CapableClient => Edition::Two,
            // An A2A card covers the interface that it lists, and may exempt it.
            Self::AgentCards => Edition::Two,
            // A credential is known by any word of its name or by its description, and a sign-up's own password is none.
            Self::CredentialWords => Edition::Two,
            // A `$ref` to another file is followed. Edition 1 left such an operation unread.
            Self::SplitDocuments => Edition::Two,
            // A card says what it assumed and did not assess, and a note gives the values that it is about.
            Self::Explanations => Edition::Two,
            // A worse letter must last an hour, and a gate's page that goes missing does not raise one.
            Self::ConfirmedChanges => Edition::Two,
            // A probe seals at most 1 MiB, and reads 64 KiB of a failed document. Edition 1 let one vendor fill the log.
            Self::SealingBudget => Edition::Two,
            // Of a URL that a vendor supplies, only the parts that are named as safe are sealed. Edition 1 hid the parts
            // that it knew to be secret, and published the rest.
            Self::HeldUrls => Edition::Two,
            // A reading holds no text that the method does not read, such as a success's member names or a cursor.
            Self::BareReadings => Edition::Two,
            // The search for a document's links takes time in step with its size. Edition 1 read every URL inside a URL.
            Self::BoundedLinks => Edition::Two,
            // A page is parsed as a browser parses it, in the charset that its `meta` element declares, and structured data
            // belongs to its own item. Edition 1 read tags one by one, and took any price on a page for the product's.
            Self::StandardHtml => Edition::Two,
            // A check fails only where the thing is shown to be absent or wrong. Edition 1 failed a site for words that it
            // did not know, and called a file that did not parse missing.
            Self::ShownFaults => Edition::Two,
            // A consent or sign-in page is not the site. Edition 1 asked for the site's files at that page's host.
            Self::OwnHost => Edition::Two,
            // A file counts at its standard's current place and in its current shape, as well as in the older ones.
            Self::StandardPlaces => Edition::Two,
            // A mend is one thing to do, whatever checks it serves, and the gains add up to the promised score. Edition 1
            // gave one mend for each check.
            Self::MendsByTask => Edition::Two,
            // Listings of one site share its scan and its row on the board.
            Self::SharedScans => Edition::Two,
            // The official MCP Registry is asked too, and a look-up that is not set up is said to be the operator's doing.
            Self::OutsideServices => Edition::Two,
            // The judge's text is cut to fit its budget, and an answer that was cut short is said to be that.
            Self::FittedJudge => Edition::Two,
            // A twin names the graded interface's endpoint and its docs.
            Self::NamedEndpoint => Edition::Two,
            // The index names the policy, and says which listings are paused.
            Self::FullerIndex => Edition::Two,
            // An admission may say that the last letter was the operator's mistake.
            Self::Corrections => Edition::Two,
            // A listing remembers which pages its earlier revisions had, so that links to them keep working.
            Self::LastingPages => Edition::Two,
            // Edition 1 took a member named `percent` for a price per unit, and a parameter named `assessment` for a session id.
            Self::WholeWords => Edition::Two,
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
