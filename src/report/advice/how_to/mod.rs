//! Words each change for one vendor, with what to serve at its own URLs and the revision of its listing.

mod job;
mod oauth;
mod openapi;
mod pages;

use sealgrade_method::cited::Cited;
use sealgrade_method::probe::findings::Finding;
use sealgrade_model::facts::{Fact, Facts};
use sealgrade_model::http::Method;
use sealgrade_model::listing::{Declared, DeclaredInterface, Interface, Job, Kind, Role};
use sealgrade_model::sources::with_path;
use url::{Position, Url};

use super::ladder::Way;
use super::mends::{Mend, Situation};
use super::probed::Probed;
use super::samples::{self, Sample};
use super::{HowTo, edits};

/// Goes through the changes of one way to a letter, so that each builds on those before it.
pub(super) struct Guide<'g> {
    probed: Probed<'g, 'g>,
    /// `None` for an interface that the vendor has yet to add.
    finding: Option<&'g Finding>,
    interface: Interface,
    /// The interface's position in the listing.
    position: usize,
    /// The listing and the situation, after the changes so far.
    revised: Declared,
    now: Situation,
    /// Where the interface's declared operations are looked up, once it has such a document.
    openapi: Option<Url>,
    /// Where a document that covers its job is, once there is one.
    covering: Option<Url>,
    /// Where its authorization server's metadata is, once it has one.
    server: Option<Url>,
    /// What the current change serves.
    serve: Vec<Sample>,
}

impl<'g> Guide<'g> {
    pub fn new(probed: Probed<'g, 'g>, declared: &Declared, &Way { finding, .. }: &Way<'g>) -> Option<Self> {
        let (position, interface) = match finding {
            Some(finding) => {
                let mut all = probed.listing.interfaces.iter().enumerate();
                all.find(|(_, one)| one.id == finding.id).map(|(position, one)| (position, one.clone()))?
            }
            None => {
                let interfaces = Some(vec![first_interface(&probed.listing.site)]);
                (0, Declared { interfaces, ..declared.clone() }.resolve().ok()?.interfaces.pop()?)
            }
        };
        Some(Self {
            probed,
            finding,
            position,
            revised: declared.clone(),
            now: probed.situation(finding),
            openapi: interface.openapi.clone().or_else(|| probed.covering_document(finding?)),
            covering: finding.and_then(|finding| probed.covering_document(finding)),
            server: finding.and_then(|finding| probed.server_metadata(finding)),
            interface,
            serve: Vec::new(),
        })
    }

    pub fn how_to(&mut self, mend: Mend) -> HowTo {
        let before = self.revised.clone();
        let (title, how) = match mend {
            Mend::AddInterface => ("Offer the job to programs", self.add_interface()),
            Mend::ShowNoAccount => ("Show that no account is needed", self.show_no_account()),
            Mend::Document => ("Say where the job is", self.document()),
            Mend::TypeFailures => ("Make failures readable", self.type_failures()),
            Mend::DropSales => (
                "Give access without a sales call",
                self.drop_page(Role::Sales, "Let a new customer reach this job without talking to anyone."),
            ),
            Mend::DropReview => (
                "Give access without a review",
                self.drop_page(Role::Review, "Let a new account do this job at once, with limits if need be."),
            ),
            Mend::DropEnable => (
                "Turn access on by default",
                self.drop_page(Role::Enable, "Let an account use this interface without switching on a setting first."),
            ),
            Mend::DropClaim => ("Let the agent start before a person claims its account", self.drop_claim()),
            Mend::AddOauth => ("Let the agent start OAuth", self.add_oauth()),
            Mend::AddRenewal => ("Let tokens be renewed", self.add_renewal()),
            Mend::AddRevocation => ("Let tokens be revoked", self.add_revocation()),
            Mend::AddSignupApi => ("Let the agent sign up", self.add_signup()),
            Mend::AddAuthMd => ("Let the agent register itself", self.add_auth_md()),
            Mend::AddKeyOperations => ("Manage keys by API", self.add_key_operations()),
            Mend::DropKeyExpiry => (
                "Offer keys that need no manual renewal",
                self.drop_page(Role::KeyRenewal, "Offer keys that last until they are revoked."),
            ),
            Mend::DropManualTopUp => ("Top up automatically", self.drop_manual_top_up()),
            Mend::DropCard => ("Require no payment card", self.drop_card()),
            Mend::StatePayment => ("Let the agent pay", self.state_payment()),
            Mend::MakeOffer => ("Charge per call", self.make_offer()),
        };
        self.now = mend.apply(self.now);
        let (serve, listing) = (std::mem::take(&mut self.serve), edits::between(&before, &self.revised));
        HowTo { mend, title, how, serve, listing }
    }

    fn facts(&self) -> Facts {
        self.now.facts
    }

    /// The exchange that best showed a fact in the probe.
    fn shown(&self, fact: Fact) -> Option<&'g Cited> {
        self.probed.shown(self.finding?, fact)
    }

    fn revise_interface(&mut self, revise: impl FnOnce(&mut DeclaredInterface)) {
        self.revised.interfaces.iter_mut().flatten().nth(self.position).map(revise);
    }

    fn serve(&mut self, kind: samples::Kind, (method, url): (Method, Url), place: String, text: String) {
        self.serve.push(Sample { kind, method, url, place, text });
    }

    /// The response to a request other than the job's.
    fn respond(&mut self, method: Method, url: Url, text: String) {
        let place = format!("The answer to {}", code(&format!("{method} {url}")));
        self.serve(samples::Kind::Response, (method, url), place, text);
    }

    /// The job's request as a probe sends it. A `spec` interface has none, and no sample asks for it.
    fn request(&self) -> (Method, Url) {
        let method = if let Job::Http(http) = &self.interface.job { http.method } else { Method::Post };
        (method, self.url().clone())
    }

    /// The interface's URL, or the site's for a `spec`.
    fn url(&self) -> &Url {
        self.interface.url().unwrap_or(&self.probed.listing.site)
    }

    fn at_site(&self, path: &str) -> Url {
        with_path(&self.probed.listing.site, path)
    }

    /// The job, for use within a sentence.
    fn job(&self) -> String {
        match &self.interface.job {
            Job::Http(http) => code(&format!("{} {}{}", http.method, origin(&http.url), http.path)),
            Job::Mcp(mcp) => format!("the tool {} at {}", code(&mcp.tool), code(&mcp.url[..Position::AfterPath])),
            Job::Spec(operation) => code(&format!("{} {}", operation.method, operation.path)),
        }
    }
}

/// An interface for a listing that has none, at a URL that is only an example.
fn first_interface(site: &Url) -> DeclaredInterface {
    let url = Some(with_path(site, "/api/jobs").into());
    DeclaredInterface { method: Some(Method::Post), url, ..DeclaredInterface::new(Kind::Http, site.to_string()) }
}

fn origin(url: &Url) -> &str {
    &url[..Position::BeforePath]
}

/// Marks a vendor's text as code. It must hold no backtick, which would end the mark.
fn code(text: &str) -> String {
    format!("`{}`", text.replace('`', "%60"))
}
