//! What a probe finds: each interface's reachability and facts, with the exchanges that show them.

use schemars::JsonSchema;
use sealgrade_model::exchange::Kind;
use sealgrade_model::facts::{Fact, Facts};
use sealgrade_model::listing;
use serde::{Deserialize, Serialize};

use super::documents::Documents;
use super::observations::Observations;
use super::pages::Pages;
use super::path::Path;
use crate::asking::notes::Note;
use crate::asking::{Asked, Asker, TimeRule};
use crate::cited::Cited;

#[derive(Clone, Debug)]
pub struct Findings {
    pub interfaces: Vec<Finding>,
    pub asked: Vec<Asked>,
    pub notes: Vec<Note>,
    /// The positions of the interfaces for which no OpenAPI document was read, so no declared operation was looked up.
    pub without_openapi: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// For each fact, the positions of the exchanges that show it, strongest evidence first.
    pub evidence: Vec<(Fact, u8)>,
    /// The exchange that decided whether the interface is reachable.
    pub exchange: Option<u8>,
    pub facts: Facts,
    pub id: String,
    pub kind: listing::Kind,
    #[serde(rename = "standing")]
    pub reachability: Reachability,
}

impl Finding {
    /// The exchange that best shows a fact.
    pub fn shown_by(&self, fact: Fact) -> Option<u8> {
        self.evidence.iter().find(|(shown, _)| *shown == fact).map(|(_, exchange)| *exchange)
    }

    /// The exchange in which the job's request succeeded, if it did. `cited` has the probe's exchanges, with their
    /// positions.
    pub fn success<'c>(&self, cited: &'c [(u8, Cited)]) -> Option<&'c Cited> {
        let served = self.shown_by(Fact::Served)?;
        cited.iter().find(|(at, one)| *at == served && one.answer == Kind::Success).map(|(_, one)| one)
    }
}

/// Whether an interface has a path to grade, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Standing")]
pub enum Reachability {
    Reachable,
    ToolMissing,
    OperationMissing,
    /// Its request got a web page. That makes it no interface once the time rules have seen a second.
    OnlyPages,
    /// As `OnlyPages`, with an HTML 403.
    Firewalled,
    /// As `OnlyPages`, with a named OpenAPI document that could not be read.
    PagesAndUnread,
    Unread,
    Unanswered,
    /// Its endpoint has gone, or was never at this URL.
    Missing,
}

impl Reachability {
    /// Whether the probe showed that this is not a machine interface. Any other unreachable interface is only set
    /// aside.
    pub fn is_no_interface(self) -> bool {
        matches!(self, Self::ToolMissing | Self::OperationMissing | Self::OnlyPages)
    }

    pub fn is_page(self) -> bool {
        matches!(self, Self::OnlyPages | Self::Firewalled | Self::PagesAndUnread)
    }
}

impl Findings {
    /// Whether an answer to this request could change a fact. No further document can, once the Discover step's facts
    /// are true for every interface.
    pub fn needs(&self, asked: &Asked) -> bool {
        let is_discovered =
            |finding: &Finding| finding.facts.holds(Fact::Named) && finding.facts.holds(Fact::Described);
        match asked.time_rule {
            TimeRule::None => false,
            TimeRule::Discovery => !self.interfaces.iter().all(is_discovered),
            TimeRule::Document | TimeRule::Other => true,
        }
    }
}

pub(super) fn of(asker: &mut Asker, paths: &[Path], pages: &Pages, documents: &Documents) -> Findings {
    let (edition, listing) = (asker.edition, asker.listing);
    let mut without_openapi = Vec::new();
    let interfaces = listing.interfaces.iter().zip(paths).enumerate().map(|(position, (interface, path))| {
        let (named, covering, card) =
            (documents.named(position), documents.covering(position), documents.agent_card(position));
        let found = Observations { edition, listing, interface, path, pages, named, covering, card };
        let finding = found.finding(documents, position);
        found.add_notes(asker, &finding);
        without_openapi.extend(found.declared().is_none_or(|document| !document.is_read()).then_some(position));
        finding
    });
    let interfaces = interfaces.collect();
    Findings { interfaces, asked: asker.take_asked(), notes: std::mem::take(&mut asker.notes), without_openapi }
}
