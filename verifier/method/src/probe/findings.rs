//! Derives each interface's reachability and facts from the answers, and records the exchanges that show them.

use schemars::JsonSchema;
use sealgrade_model::exchange::Kind;
use sealgrade_model::facts::{Fact, Facts, Seen, Value, WayIn};
use sealgrade_model::listing::{self, Interface, Job, Listing, Role};
use sealgrade_model::reading::format::Format;
use sealgrade_model::reading::openapi::{Match, Operation};
use sealgrade_model::sources::Slot;
use serde::{Deserialize, Serialize};

use super::documents::{Described, Discovery, Documents};
use super::pages::Pages;
use super::path::{Path, failure_seen};
use crate::asking::notes::{Note, NoteKind};
use crate::asking::{Asked, Asker};
use crate::cited::Cited;

#[derive(Clone, Debug)]
pub struct Findings {
    pub interfaces: Vec<Finding>,
    pub asked: Vec<Asked>,
    pub notes: Vec<Note>,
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
    /// The exchange in which the job's request succeeded, if it did. `cited` has the probe's exchanges, with their
    /// positions.
    pub fn success<'c>(&self, cited: &'c [(u8, Cited)]) -> Option<&'c Cited> {
        let (_, served) = self.evidence.iter().find(|(fact, _)| *fact == Fact::Served)?;
        cited.iter().find(|(at, one)| at == served && one.answer == Kind::Success).map(|(_, one)| one)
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
    /// Whether the Discover step's facts are true for every interface, so that no further document could change that
    /// step.
    pub fn is_discovered(&self) -> bool {
        self.interfaces.iter().all(|finding| finding.facts.holds(Fact::Named) && finding.facts.holds(Fact::Described))
    }
}

pub(super) fn of(asker: &mut Asker, paths: &[Path], pages: &Pages, documents: &Documents) -> Findings {
    let listing = asker.listing;
    let interfaces = listing.interfaces.iter().zip(paths).enumerate().map(|(position, (interface, path))| {
        let (named, covering) = (documents.named(position), documents.covering(position));
        let found = Observations { listing, interface, path, pages, named, covering };
        found.notes().for_each(|(kind, exchange)| asker.note(kind, Some(&interface.id), exchange));
        found.finding(documents, position)
    });
    let interfaces = interfaces.collect();
    Findings { interfaces, asked: std::mem::take(&mut asker.asked), notes: std::mem::take(&mut asker.notes) }
}

/// Everything that the probe observed about one interface.
struct Observations<'f> {
    listing: &'f Listing,
    interface: &'f Interface,
    path: &'f Path<'f>,
    pages: &'f Pages,
    named: Option<Described<'f>>,
    covering: Option<Described<'f>>,
}

impl Finding {
    fn state(&mut self, fact: Fact, value: Value, shown_by: impl IntoIterator<Item = Option<u8>>) {
        self.facts.set(fact, value);
        self.evidence.extend(shown_by.into_iter().flatten().map(|exchange| (fact, exchange)));
    }

    fn flag(&mut self, fact: Fact, holds: bool, shown_by: impl IntoIterator<Item = Option<u8>>) {
        self.state(fact, Value::Flag(holds), shown_by);
    }
}

impl Observations<'_> {
    fn finding(&self, documents: &Documents, position: usize) -> Finding {
        let mut finding = Finding {
            evidence: Vec::new(),
            exchange: self.job().or(self.named.and_then(|named| named.exchange)),
            facts: Facts::default(),
            id: self.interface.id.clone(),
            kind: self.interface.job.kind(),
            reachability: self.reachability(),
        };
        let Discovery { named, described } = match (self.path.kind(), self.named.filter(Described::covers)) {
            // If the job's request is unanswered, grade it as a `spec`: its OpenAPI document both names and describes
            // it.
            (Some(Kind::Unanswered), Some(named)) => {
                Discovery { named: Some(named.exchange), described: Some(named.exchange) }
            }
            _ => documents.discovery(position, self.path),
        };
        for (fact, shown_by) in [(Fact::Named, named), (Fact::Described, described)] {
            let looked_in = documents.first_places(self.interface).filter(|_| shown_by.is_none());
            finding.flag(fact, shown_by.is_some(), shown_by.into_iter().chain(looked_in));
        }
        self.state_account(&mut finding);
        self.state_way_in(&mut finding);
        self.state_pages(&mut finding);
        self.state_failure(&mut finding);
        self.state_operations(&mut finding);
        finding
    }

    fn reachability(&self) -> Reachability {
        let in_named = self.named.map(|named| named.find(Slot::Job));
        let tools = &self.path.tools;
        match (self.path.kind(), in_named) {
            (Some(Kind::Error), _) if tools.called && tools.complete && tools.job.is_none() => {
                Reachability::ToolMissing
            }
            (Some(Kind::Success | Kind::Offer | Kind::Authority | Kind::Error), _) | (_, Some(Match::Found(_))) => {
                Reachability::Reachable
            }
            (Some(Kind::Page), _) if self.covering.is_some() => Reachability::Reachable,
            (Some(Kind::Page), _) if self.status() == Some(403) => Reachability::Firewalled,
            (Some(Kind::Page), Some(Match::Unread)) if matches!(self.interface.job, Job::Http(_)) => {
                Reachability::PagesAndUnread
            }
            (Some(Kind::Page), _) => Reachability::OnlyPages,
            (Some(Kind::Unanswered), _) => Reachability::Unanswered,
            (None, Some(Match::Absent)) => Reachability::OperationMissing,
            (None, _) => Reachability::Unread,
        }
    }

    fn state_account(&self, finding: &mut Finding) {
        let (kind, job) = (self.path.kind(), self.job());
        let served = matches!(kind, Some(Kind::Success | Kind::Offer));
        let by_openapi = self.covering.filter(|document| {
            let Some(operation) = document.operation(Slot::Job).filter(wants_no_credential) else { return false };
            let is_exempt =
                kind == Some(Kind::Error) && (document.defines_schemes() || matches!(self.status(), Some(400 | 422)));
            !served && (is_exempt || (operation.payment && kind != Some(Kind::Authority)))
        });
        let tools = &self.path.tools;
        let wants_only_arguments = kind == Some(Kind::Error)
            && tools.called
            && tools.job.is_some_and(|tool| tool.requires_arguments)
            && self.path.chain.resource.is_none()
            && self.path.chain.server.is_none()
            && !self.pages_of(Role::Signup).any(|page| page.is_there);
        let shown_by =
            [job, by_openapi.and_then(|document| document.exchange), tools.exchange.filter(|_| wants_only_arguments)];
        finding.flag(Fact::NeedsNoAccount, served || by_openapi.is_some() || wants_only_arguments, shown_by);
        finding.flag(Fact::Served, served, [job]);
        finding.flag(Fact::Offer, kind == Some(Kind::Offer), [job]);
    }

    fn state_way_in(&self, finding: &mut Finding) {
        let chain = &self.path.chain;
        let server = chain.server.flatten();
        let by_operation = self.declared().filter(|document| {
            document.defines_schemes() && document.operation(Slot::Signup).as_ref().is_some_and(wants_no_credential)
        });
        let by_page = self.pages_of(Role::Signup).find(|page| page.is_api);
        let signup_api = by_page.map(|page| page.exchange).or(by_operation.map(|document| document.exchange));
        let (way_in, shown_by) = match (chain.agent_auth, signup_api, chain.oauth.way_in) {
            (Some(_), ..) => (WayIn::AuthMd, [server, None]),
            (None, Some(exchange), _) => (WayIn::SignupApi, [exchange, None]),
            (None, None, Some(oauth)) => (oauth, [chain.oauth.exchange, server]),
            (None, None, None) => (WayIn::Key, [finding.exchange, chain.oauth.exchange]),
        };
        finding.state(Fact::WayIn, Value::WayIn(way_in), shown_by);
        finding.flag(Fact::Renewal, chain.renewal, [server]);
        finding.flag(Fact::Revocation, chain.revocation, [server]);

        let page = self.pages_of(Role::Claim).find(|page| page.is_there);
        let by_auth_md = chain.agent_auth.is_some_and(|block| !block.anonymous) && signup_api.is_none();
        let shown_by = [page.and_then(|page| page.exchange), server.filter(|_| by_auth_md)];
        finding.flag(Fact::ClaimNeeded, page.is_some() || by_auth_md, shown_by);
    }

    fn state_pages(&self, finding: &mut Finding) {
        let roles = [
            (Role::Sales, Fact::SalesPage),
            (Role::Review, Fact::ReviewPage),
            (Role::Enable, Fact::EnablePage),
            (Role::Checkout, Fact::CheckoutPage),
            (Role::TopUp, Fact::TopUpPage),
            (Role::KeyRenewal, Fact::KeyRenewalPage),
        ];
        let named = roles.map(|(role, fact)| (fact, self.pages_of(role).min_by_key(|page| !page.is_there)));
        for (fact, page) in named.into_iter().chain([(Fact::NoCardSource, self.pages.no_card)]) {
            finding.flag(fact, page.is_some_and(|page| page.is_there), page.map(|page| page.exchange));
        }
    }

    fn state_failure(&self, finding: &mut Finding) {
        let (seen, exchange) = match &self.path.answer {
            Some(refusal) if matches!(refusal.kind, Kind::Authority | Kind::Error | Kind::Offer) => {
                (failure_seen(refusal), refusal.exchange)
            }
            _ => self.path.repeat.unwrap_or((Seen::None, None)),
        };
        finding.state(Fact::Failure, Value::Failure(seen), [exchange]);
    }

    fn state_operations(&self, finding: &mut Finding) {
        let (job, declared) = (self.covering.and_then(|document| document.operation(Slot::Job)), self.declared());
        let (in_covering, in_declared) =
            (self.covering.and_then(|one| one.exchange), declared.and_then(|one| one.exchange));
        let operation = |slot| declared.and_then(|document| document.operation(slot));
        let (pays, tops_up) =
            (job.is_some_and(|job| job.payment), operation(Slot::TopUp).is_some_and(|top_up| top_up.payment));
        finding.flag(
            Fact::PaymentStated,
            pays || tops_up,
            [in_covering.filter(|_| pays), in_declared.filter(|_| tops_up)],
        );
        finding.flag(Fact::ErrorSchema, job.is_some_and(|job| job.error_schema), [in_covering]);
        let has_keys = operation(Slot::CreateKey).is_some() && operation(Slot::RevokeKey).is_some();
        finding.flag(Fact::KeyOperations, has_keys, [in_declared.filter(|_| has_keys)]);
    }

    fn notes(&self) -> impl Iterator<Item = (NoteKind, Option<u8>)> {
        let answer = self.path.answer.as_ref();
        let response = answer.and_then(|answer| answer.answered());
        let is_mislabelled = |response: &sealgrade_model::exchange::Response| {
            response.reading.format == Format::Json
                && !response.headers.media_type().contains("json")
                && response.status != 202
        };
        let (is_http, is_reachable) =
            (matches!(self.interface.job, Job::Http(_)), self.reachability() == Reachability::Reachable);
        let of_the_job = [
            (
                NoteKind::TestNetwork,
                response.and_then(|response| response.offer()).is_some_and(|offer| offer.test_network),
            ),
            (NoteKind::AnswerCut, response.is_some_and(|response| response.body.cut)),
            (NoteKind::WrongContentType, response.is_some_and(is_mislabelled)),
            (
                NoteKind::JobMoved,
                is_http
                    && answer
                        .zip(self.interface.url())
                        .is_some_and(|(answer, url)| !sealgrade_model::paths::same_document(&answer.url, url)),
            ),
            (NoteKind::JobGotPage, is_reachable && self.path.kind() == Some(Kind::Page)),
            (NoteKind::JobSilent, is_reachable && self.path.kind() == Some(Kind::Unanswered)),
        ];
        let of_openapi = self.named.filter(|_| is_http).and_then(|named| match named.find(Slot::Job) {
            Match::Absent => Some((NoteKind::OpenapiLacksJob, named.exchange)),
            Match::Unread | Match::Found(Operation { unread: true, .. }) => {
                Some((NoteKind::OpenapiUnread, named.exchange))
            }
            Match::Found(_) => None,
        });
        let job = self.job();
        of_the_job.into_iter().filter(|(_, holds)| *holds).map(move |(kind, _)| (kind, job)).chain(of_openapi)
    }

    fn job(&self) -> Option<u8> {
        self.path.answer.as_ref()?.exchange
    }

    fn status(&self) -> Option<u16> {
        self.path.answer.as_ref()?.status()
    }

    /// The document in which declared operations are looked up.
    fn declared(&self) -> Option<Described<'_>> {
        self.named.or(self.covering)
    }

    fn pages_of(&self, role: Role) -> impl Iterator<Item = super::pages::Page> {
        self.pages.with_role(self.listing, role, &self.interface.id)
    }
}

fn wants_no_credential(operation: &Operation) -> bool {
    !operation.secured && !operation.credential && !operation.unread
}
