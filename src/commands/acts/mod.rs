//! The commands that ask to be listed, or reply to a card (docs/guides/vendors.md). Each makes one submission, and sends it or writes it to a file.
//! None needs a workspace.

mod delivery;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use sealgrade_log::Digest;
use sealgrade_log::note::SigningKey;
use sealgrade_model::guard::Network;
use sealgrade_model::listing::{Declared, Slug};
use sealgrade_verifier::claim::{Proof, Repository, proof_token};
use sealgrade_verifier::record::Admission;
use sealgrade_verifier::replies::{Act, Request};
use sealgrade_verifier::vendor_run::Attestation;
use url::Host;

use self::delivery::{Destination, refused};
use super::Answer;
use crate::input::listings;
use crate::report::terminal::{self, progress, say};
use crate::system::{clock, files};
use crate::vendors::submission::{self, MAX_LINE, MAX_SUBMISSION, MAX_TEXT, Proposal, Signed, Submission, tidy};
use crate::workspace::key;

/// Ask an operator to list a vendor
#[derive(Args)]
#[command(
    after_help = "Nothing is probed unless the operator admits it. To correct a listing that is already there, use\n\
    `reassess --propose`.\n\n\
    Example:\n  sealgrade propose acme-email.toml --reply-to api@acme.example --to https://grades.example"
)]
pub struct Propose {
    /// The listing, as `draft` writes it
    #[arg(value_name = "FILE")]
    listing: PathBuf,
    /// How the operator can reach you, such as an email address; this is not published
    #[arg(long, value_name = "ADDRESS", default_value = "", hide_default_value = true)]
    reply_to: String,
    #[command(flatten)]
    message: Message,
    #[command(flatten)]
    destination: Destination,
}

/// Tell an operator that a card's evidence is outdated
#[derive(Args)]
#[command(
    after_help = "Example:\n  sealgrade report acme-email --text 'Sign-up has an API now' --to https://grades.example"
)]
pub struct Report {
    /// The listing's slug
    #[arg(value_parser = super::slug)]
    slug: Slug,
    /// What has changed; only the operator reads it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    text: Option<String>,
    #[command(flatten)]
    destination: Destination,
}

/// Prove that you control a domain, and bind your key to it
#[derive(Args)]
#[command(mut_arg("to", |to| to.required_unless_present("token")), after_help = "Examples:\n  \
    sealgrade claim acme.example --key-file acme.key --to https://grades.example --token\n  \
    sealgrade claim acme.example --key-file acme.key --to https://grades.example")]
pub struct Claim {
    /// One of your listing's `domains`
    #[arg(value_parser = domain)]
    domain: String,
    /// Where you publish the token that proves you control the domain
    #[arg(long, value_name = "PLACE", value_enum, ignore_case = true, default_value = "well-known")]
    proof: Place,
    /// A GitHub repository whose workflows may attest your runs; may be repeated
    #[arg(long, value_name = "OWNER/NAME:REPO_ID:OWNER_ID", value_parser = repository)]
    repository: Vec<Repository>,
    /// Only print the token, and say where to put it
    #[arg(long, conflicts_with = "out")]
    token: bool,
    #[command(flatten)]
    signer: Signer,
}

/// Ask for your claimed listing to be probed and scanned now
#[derive(Args)]
#[command(after_help = "Example:\n  sealgrade reassess acme-email --key-file acme.key --to https://grades.example")]
pub struct Reassess {
    /// The listing's slug
    #[arg(value_parser = super::slug)]
    slug: Slug,
    /// A corrected listing, for the operator to review
    #[arg(long, value_name = "FILE")]
    propose: Option<PathBuf>,
    #[command(flatten)]
    message: Message,
    #[command(flatten)]
    signer: Signer,
}

/// Confirm that this exact revision of your listing is right
#[derive(Args)]
#[command(after_help = "Example:\n  sealgrade attest acme-email.toml --key-file acme.key --to https://grades.example")]
pub struct Attest {
    /// The operator's listings/SLUG.toml
    #[arg(value_name = "FILE")]
    listing: PathBuf,
    #[command(flatten)]
    signer: Signer,
}

/// Send an operator a vendor run's bundle, or a file from --out
#[derive(Args)]
#[command(after_help = "The file may be a proposal, a report, a claim, a reassessment or an attestation.\n\n\
    Example:\n  sealgrade submit run.bundle --key-file acme.key --to https://grades.example")]
pub struct Submit {
    /// What `vendor-run`, `propose`, `report`, `claim`, `reassess` or `attest` wrote
    file: PathBuf,
    /// Your company's signing key, to sign a bundle that is not yet attested
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    #[command(flatten)]
    destination: Destination,
}

#[derive(Args)]
struct Message {
    /// Anything that the operator should know; this is not published
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, default_value = "", hide_default_value = true)]
    message: String,
}

#[derive(Args)]
struct Signer {
    /// Your company's signing key; `claim` creates it if it is missing
    #[arg(long, value_name = "FILE")]
    key_file: PathBuf,
    /// The log's name [default: the first line of the checkpoint at --to]
    #[arg(long, value_name = "NAME")]
    origin: Option<String>,
    #[command(flatten)]
    destination: Destination,
}

#[derive(Clone, Copy, ValueEnum)]
enum Place {
    Dns,
    Meta,
    WellKnown,
}

impl Propose {
    pub(super) fn run(self) -> Result<Answer> {
        let texts = (tidy("reply address", &self.reply_to, MAX_LINE), tidy("message", &self.message.message, MAX_TEXT));
        let (reply_to, message) = match texts {
            (Ok(reply_to), Ok(message)) => (reply_to, message),
            (Err(why), _) | (_, Err(why)) => return Ok(refused(why)),
        };
        let Some(listing) = read_listing(&self.listing)? else { return Ok(Answer::No) };
        let proposal = Proposal { listing: Some(listing), reply_to, message, ..Proposal::default() };
        self.destination.deliver(&Submission::Proposal(proposal.into()))
    }
}

impl Report {
    pub(super) fn run(self) -> Result<Answer> {
        match tidy("text", &self.text.unwrap_or_default(), MAX_TEXT) {
            Ok(text) => self.destination.deliver(&Submission::Report(submission::Report { slug: self.slug, text })),
            Err(why) => Ok(refused(why)),
        }
    }
}

impl Claim {
    pub(super) fn run(self) -> Result<Answer> {
        let (origin, key, domain) = (self.signer.origin()?, self.key()?, &self.domain);
        let token = proof_token(&origin, &key.verifier());
        let (proof, place) = match self.proof {
            Place::Dns => (Proof::Dns, format!("in a TXT record at _sealgrade-claim.{domain}")),
            Place::Meta => (
                Proof::Meta,
                format!("in the head of https://{domain}/, as <meta name=\"sealgrade-claim\" content=\"{token}\">"),
            ),
            Place::WellKnown => (Proof::WellKnown, format!("at https://{domain}/.well-known/sealgrade-claim")),
        };
        if self.token {
            say(&token);
            progress(format_args!("Put this token {place}, and leave it there. Then claim again without --token."));
            return Ok(Answer::Yes);
        }
        self.signer.send(sign(Act::Claim { proof, repositories: self.repository }, origin, &key)?)
    }

    fn key(&self) -> Result<SigningKey> {
        let (path, domain) = (&self.signer.key_file, &self.domain);
        if !path.try_exists().map_err(files::failed("read", path))? {
            key::write(path, &key::generate(domain)?)?;
            progress(format_args!("Made a key for {domain} in {}. Keep it secret, and keep a copy.", path.display()));
        }
        let key = key::read(path)?;
        let name = key.verifier().name().to_owned();
        ensure!(name == *domain, "{} is the key of {name}: name another --key-file for {domain}", path.display());
        Ok(key)
    }
}

impl Reassess {
    pub(super) fn run(self) -> Result<Answer> {
        let key = key::read(&self.signer.key_file)?;
        let message = match tidy("message", &self.message.message, MAX_TEXT) {
            Ok(message) => message,
            Err(why) => return Ok(refused(why)),
        };
        let listing = match self.propose.as_deref().map(read_listing).transpose()? {
            Some(None) => return Ok(Answer::No),
            listing => listing.flatten(),
        };
        if let Some(other) = listing.as_ref().map(|listing| &listing.slug).filter(|slug| **slug != self.slug) {
            return Ok(refused(format_args!("the proposed listing has the slug {other}: it must keep {}", self.slug)));
        }
        let proposal = listing.clone().map(Admission::new).transpose()?.map(|admission| admission.revision);
        let signed = sign(Act::Reassess { proposal, slug: self.slug }, self.signer.origin()?, &key)?;
        self.signer.send(Signed { listing, message, ..signed })
    }
}

impl Attest {
    pub(super) fn run(self) -> Result<Answer> {
        let key = key::read(&self.signer.key_file)?;
        let Some(listing) = read_listing(&self.listing)? else { return Ok(Answer::No) };
        let act = Act::Attest { slug: listing.slug.clone(), revision: Admission::new(listing)?.revision };
        self.signer.send(sign(act, self.signer.origin()?, &key)?)
    }
}

impl Submit {
    pub(super) fn run(self) -> Result<Answer> {
        let mut submission = match Submission::parse(&files::read(&self.file, MAX_SUBMISSION)?) {
            Ok(submission) => submission,
            Err(why) => return Ok(refused(format_args!("{}: {why}", self.file.display()))),
        };
        if let Submission::VendorRun(bundle) = &mut submission
            && bundle.attestation.is_none()
        {
            match &self.key_file {
                Some(path) => bundle.attestation = Some(Attestation::sign(bundle.digest(), &key::read(path)?)),
                None => terminal::warn("the bundle is not attested, so no operator will accept it: pass --key-file"),
            }
        }
        self.destination.deliver(&submission)
    }
}

impl Signer {
    fn origin(&self) -> Result<String> {
        self.destination.origin(self.origin.as_deref())
    }

    fn send(&self, signed: Signed) -> Result<Answer> {
        self.destination.deliver(&Submission::Signed(signed.into()))
    }
}

fn sign(act: Act, origin: String, key: &SigningKey) -> Result<Signed> {
    let request = Request { act, at: clock::now(), nonce: Digest::from_bytes(crate::system::random::bytes()?), origin };
    Ok(Signed { signed: request.sign(key)?, listing: None, message: String::new() })
}

/// Reads a listing. None of its URLs is requested, so it may be valid for either the public network or loopback. If it
/// is valid for neither, prints its errors and returns `None`.
fn read_listing(path: &Path) -> Result<Option<Declared>> {
    let public = listings::lint_file(path, Network::Public)?;
    if public.declared.is_some() {
        return Ok(public.declared);
    }
    let loopback = listings::lint_file(path, Network::Loopback)?;
    if loopback.declared.is_none() {
        terminal::diagnostics(&std::cmp::min_by_key(public.diagnostics, loopback.diagnostics, Vec::len));
    }
    Ok(loopback.declared)
}

/// Parses a domain into the form that listings use: lower case, Punycode, and no trailing dot.
fn domain(text: &str) -> Result<String> {
    let host = Host::parse(text.trim().trim_end_matches('.')).map(|host| host.to_string());
    let is_plain = |host: &String| host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.[:]".contains(&byte));
    host.ok().filter(is_plain).context("give only a host name, such as acme.example")
}

fn repository(text: &str) -> Result<Repository> {
    let read = || {
        let [name, id, owner_id] = text.split(':').map(str::trim).collect::<Vec<_>>().try_into().ok()?;
        name.split_once('/').filter(|(owner, name)| !owner.is_empty() && !name.is_empty() && !name.contains('/'))?;
        Some(Repository { id: id.parse().ok()?, name: name.to_owned(), owner_id: owner_id.parse().ok()? })
    };
    read().context("give the name and both numeric ids, such as acme/api:1296269:583231")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_domain_is_spelled_as_a_listing_spells_it() {
        let cases = [
            (" Acme.Example. ", Some("acme.example")),
            ("bücher.example", Some("xn--bcher-kva.example")),
            ("127.0.0.1", Some("127.0.0.1")),
            ("https://acme.example", None),
            ("acme.example:443", None),
            ("*.acme.example", None),
            ("", None),
        ];
        cases.iter().for_each(|(text, want)| assert_eq!(domain(text).ok().as_deref(), *want, "{text}"));
    }

    #[test]
    fn a_repository_needs_its_name_and_both_ids() {
        assert_eq!(repository("a/b:1:2").unwrap(), Repository { id: 1, name: "a/b".into(), owner_id: 2 });
        for text in ["a/b", "a/b:1", "a:1:2", "/b:1:2", "a/b/c:1:2", "a/b:x:2", "a/b:1:2:3"] {
            assert!(repository(text).is_err(), "{text}");
        }
    }
}
