//! The probe, as one pure function (docs/method.md). Given a listing, the sealed inputs and the answers so far, it
//! returns the requests still needed, or its findings. The prober sends what is needed and calls it again. The verifier
//! calls it with the log's answers, and so proves that they are exactly those that the method asks for.
//!
//! It uses only readings, and never reads the policy. An unanswered request is treated here as if the resource were
//! absent. The time rules decide later whether such a probe can settle.

use sealgrade_model::edition::Edition;
use sealgrade_model::exchange::Kind;
use sealgrade_model::listing::Listing;
use sealgrade_model::reading::Reader;

use crate::asking::clients::ClientEvent;
use crate::asking::inputs::Inputs;
use crate::asking::{Answers, Asker, Mismatch, Need};
use crate::probe::findings::Findings;
use crate::{probe, scan};

/// How far a probe has come.
pub struct Progress {
    /// Empty once the probe is complete.
    pub needs: Vec<Need>,
    /// The OAuth client registrations and authorization attempts so far.
    pub clients: Vec<ClientEvent>,
    /// For each exchange, how it is read; `None` if the method never asked for it.
    pub readers: Vec<Option<Reader>>,
    pub mismatch: Option<Mismatch>,
    pub found: Option<Conclusion>,
}

impl Progress {
    /// The position of the first exchange that the method never asked for.
    pub fn first_unasked(&self) -> Option<usize> {
        self.readers.iter().position(Option::is_none)
    }
}

/// The result of a complete probe or scan.
pub enum Conclusion {
    Job(Findings),
    Site(Vec<scan::Checked>),
}

pub fn run(edition: Edition, listing: &Listing, inputs: &Inputs, answers: &Answers) -> Progress {
    let mut asker = Asker::new(edition, listing, inputs, answers);
    let found = match &inputs.scan {
        Some(plan) => scan::run(&mut asker, plan).map(Conclusion::Site),
        None => probe::run(&mut asker).map(Conclusion::Job),
    };
    asker.finish(found.ok())
}

/// A vendor's run: sends only the job's request, on one interface, and also returns the kind of its answer. The key and
/// the arguments appear as placeholders, so they are never sealed.
pub fn run_job(
    edition: Edition,
    listing: &Listing,
    inputs: &Inputs,
    interface: &str,
    key_header: Option<&str>,
    answers: &Answers,
) -> (Progress, Option<Kind>) {
    let mut asker = Asker::new(edition, listing, inputs, answers);
    asker.key_header = key_header;
    let kind = probe::job_only(&mut asker, interface);
    (asker.finish(None), kind)
}

/// For drafting a listing: opens a session as a probe does, and lists the server's tools without calling any.
pub fn list_tools(edition: Edition, listing: &Listing, inputs: &Inputs, answers: &Answers) -> (Progress, Option<Kind>) {
    let mut asker = Asker::new(edition, listing, inputs, answers);
    let kind = probe::tools_only(&mut asker);
    (asker.finish(None), kind)
}

impl Asker<'_> {
    fn finish(self, found: Option<Conclusion>) -> Progress {
        let unused = self.lookups_used.iter().position(|used| !used).map(|lookup| Mismatch::Lookup { lookup });
        let mismatch = self.mismatch.or(unused);
        Progress { needs: self.needs, clients: self.clients, readers: self.readers, mismatch, found }
    }
}
