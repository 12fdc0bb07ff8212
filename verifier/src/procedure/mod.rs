//! The probe, as one pure function (docs/method.md). Given a listing, the sealed inputs and the answers so far, it
//! returns the requests still needed, or its findings. The prober sends what is needed and calls it again. The verifier
//! calls it with the log's answers, and so proves that they are exactly those that the method asks for.
//!
//! It uses only readings, and never reads the policy. An unanswered request is treated here as if the resource were
//! absent. The time rules decide later whether such a probe can settle.

mod asking;
mod authorization;
mod chain;
mod client;
mod documents;
mod findings;
mod http;
mod lookup;
mod mcp;
mod notes;
mod pages;
mod path;
pub mod scan;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use self::asking::{Answers, Ask, MAX_REQUESTS, Mismatch, Need};
pub(crate) use self::asking::{Asked, Patience};
use self::asking::{Asker, Asking};
pub use self::client::{ClientEvent, Happened, Kept, Query, Server, Verdict};
pub(crate) use self::findings::Findings;
pub use self::findings::{Finding, Standing};
pub use self::lookup::Lookup;
pub use self::mcp::MCP_REVISIONS;
pub use self::notes::{Note, NoteKind};
use crate::exchange::Kind;
use crate::guard::Network;
use crate::listing::{Job, Listing};
use crate::readers::Reader;
use crate::sealing::Digest;

/// The edition of this procedure and its readers. Any change to what is sent, read or derived makes a new one.
pub const EDITION: u32 = 1;

/// Everything that a probe depends on, apart from its listing and the answers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inputs {
    /// The URL of the operator's client ID metadata document.
    pub client_id_url: Option<String>,
    pub network: Network,
    /// Random. OAuth's `state` and PKCE challenge come from it.
    pub nonce: Digest,
    /// If present, this is a scan of the listing's site instead of a probe of its job.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scan: Option<scan::Plan>,
    pub user_agent: String,
}

/// How far a probe has come.
pub struct Progress {
    /// Empty once the probe is complete.
    pub needs: Vec<Need>,
    /// The OAuth client registrations and authorization attempts so far.
    pub clients: Vec<ClientEvent>,
    /// For each exchange, how it is read; `None` if the method never asked for it.
    pub(crate) readers: Vec<Option<Reader>>,
    pub(crate) mismatch: Option<Mismatch>,
    pub(crate) found: Option<Found>,
}

impl Progress {
    /// The position of the first exchange that the method never asked for.
    pub fn first_unasked(&self) -> Option<usize> {
        self.readers.iter().position(Option::is_none)
    }
}

/// The result of a complete probe or scan.
pub(crate) enum Found {
    Job(Findings),
    Site(Vec<scan::Checked>),
}

pub fn run(listing: &Listing, inputs: &Inputs, answers: &Answers) -> Progress {
    let mut asker = Asker::new(listing, inputs, answers);
    let found = match &inputs.scan {
        Some(plan) => scan::run(&mut asker, plan).map(Found::Site),
        None => probe(&mut asker).map(Found::Job),
    };
    asker.finish(found.ok())
}

/// A vendor's run: sends only the job's request, on one interface, and also returns the kind of its answer. The key and
/// the arguments appear as placeholders, so they are never sealed.
pub(crate) fn run_job(
    listing: &Listing,
    inputs: &Inputs,
    interface: &str,
    key_header: Option<&str>,
    answers: &Answers,
) -> (Progress, Option<Kind>) {
    let mut asker = Asker::new(listing, inputs, answers);
    asker.key_header = key_header;
    let chosen = listing.interfaces.iter().enumerate().find(|(_, one)| one.id == interface);
    let kind = chosen.and_then(|(position, interface)| match &interface.job {
        Job::Http(job) => http::run(&mut asker, interface, job).ok(),
        Job::Mcp(job) => mcp::run(&mut asker, position, interface, job).ok(),
        Job::Spec(_) => None,
    });
    (asker.finish(None), kind)
}

/// Runs each independent part before propagating `Missing`, so that all their requests can be sent at once.
fn probe(asker: &mut Asker) -> Asking<Findings> {
    let listing = asker.listing;
    let paths = listing.interfaces.iter().enumerate().map(|(position, interface)| match &interface.job {
        Job::Http(job) => http::path(asker, interface, job),
        Job::Mcp(job) => mcp::path(asker, position, interface, job),
        Job::Spec(_) => Ok(path::Path::default()),
    });
    let paths: Vec<_> = paths.collect();
    let (pages, documents) = (pages::ask(asker), documents::ask(asker));
    let paths = paths.into_iter().collect::<Asking<Vec<_>>>()?;
    let mut documents = documents?;
    documents.follow_links(asker, &paths)?;
    Ok(findings::of(asker, &paths, &pages?, &documents))
}
