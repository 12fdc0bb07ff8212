use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Args};
use sealgrade_log::{Digest, note};
use sealgrade_method::asking::inputs::Inputs;
use sealgrade_model::edition::Edition;
use sealgrade_model::exchange::Kind;
use sealgrade_verifier::record::Admission;
use sealgrade_verifier::vendor_run::{Attestation, Bundle, Credential, RunStart};

use super::{Answer, NetworkFlag, RootsFlag};
use crate::input::lint::Linted;
use crate::input::listings;
use crate::net::transport::{self, Transport};
use crate::prober;
use crate::report::terminal::{self, progress, say};
use crate::system::{clock, files};
use crate::vendors::vendor_run::{self, Arguments, Filling, TokenService, VendorKey};
use crate::workspace::key;
use crate::workspace::settings::Probing;

const AFTER_HELP: &str = "The job really runs, once, with the key in SEALGRADE_VENDOR_KEY. The key is sent as \
    `Authorization: Bearer KEY` unless a --key flag says otherwise, and only to the interface's own origin: a redirect \
    to another origin fails the job.\n\n\
    The arguments are a tool's arguments for mcp. For http they are the JSON body or the form's fields, as the \
    listing's content_type says, or the query where the job has no body. In a form or a query, a list repeats its name \
    and an object is written a[b]. A placeholder in the URL takes its value from --placeholder, else from the argument \
    of its name (which an http job then does not send again), else from the listing's sample.\n\n\
    The bundle holds each request's shape and each answer's status, size and kind. It holds no key, argument, \
    placeholder value or text from the server. A failed job exits 1 and writes no bundle. With neither --sign nor \
    --github it is unattested, and `sealgrade submit BUNDLE --key-file FILE` can sign it. Submit a signed bundle \
    within 7 days, and one from --github at once, since its token lasts only minutes.\n\n\
    Example:\n  \
    sealgrade vendor-run acme-email.toml --origin grades.example.org/log --arguments email.json \\\n    --sign \
    acme.key --out run.bundle";

/// Run a listing's job with a real API key, and record it in a bundle
#[derive(Args)]
#[command(after_help = AFTER_HELP, group(ArgGroup::new("credential")))]
pub struct VendorRun {
    /// The listing, in the exact revision that the operator has admitted
    #[arg(value_name = "FILE")]
    listing: PathBuf,
    /// The log's name, which is the first line of the operator's checkpoint
    #[arg(long, value_name = "NAME")]
    origin: String,
    /// The job's arguments, as a JSON object
    #[arg(long, value_name = "FILE")]
    arguments: PathBuf,
    /// Write the bundle to this file
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The interface to run [default: the first that can be run]
    #[arg(long, value_name = "ID")]
    interface: Option<String>,
    /// The value of a placeholder in the URL, not yet percent-encoded; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    placeholder: Vec<String>,
    /// Send the key in this header
    #[arg(long, value_name = "NAME", group = "credential")]
    key_header: Option<String>,
    /// Send the key in this query parameter
    #[arg(long, value_name = "NAME", group = "credential")]
    key_query: Option<String>,
    /// Send the key as this member of the body, or of the tool's arguments
    #[arg(long, value_name = "NAME", group = "credential")]
    key_member: Option<String>,
    /// What goes before the key, with its space, such as "Basic " [default: "Bearer ", or nothing with another --key flag]
    #[arg(long, value_name = "TEXT")]
    key_prefix: Option<String>,
    #[command(flatten)]
    roots: RootsFlag,
    /// Attest the bundle with your company's signing key, the --key-file of `claim`
    #[arg(long, value_name = "FILE")]
    sign: Option<PathBuf>,
    /// Attest the bundle with this GitHub Actions job's OIDC token; the job needs `id-token: write`
    #[arg(long, conflicts_with = "sign")]
    github: bool,
    #[command(flatten)]
    network: NetworkFlag,
}

impl VendorRun {
    /// The job may cost money, so every possible check is made before the job is run.
    pub(super) fn run(self) -> Result<Answer> {
        let (network, origin) = (self.network.network(), self.origin.trim().to_owned());
        note::check_name(&origin).context("--origin")?;
        ensure!(!self.out.is_dir(), "--out names a folder, {}: name a file", self.out.display());
        let Linted { declared, diagnostics } = listings::lint_file(&self.listing, network)?;
        terminal::diagnostics(diagnostics.iter().filter(|diagnostic| diagnostic.is_error()));
        let Admission { listing: declared, revision, .. } =
            Admission::new(declared.context("the listing has errors, so nothing was sent")?)?;
        let listing = Arc::new(declared.resolve()?);
        let (position, interface) = vendor_run::choose(&listing, self.interface.as_deref())?;
        let vendor_key = VendorKey::from_environment(self.credential(), self.key_prefix.as_deref())?;
        let (credential, arguments) = (vendor_key.credential.clone(), Arguments::read(&self.arguments)?);
        let filling = Filling::new(&declared, (position, interface), vendor_key, arguments, &self.placeholder)?;
        let signer = self.sign.as_deref().map(key::read).transpose()?;
        let tokens = self.github.then(|| TokenService::from_environment(self.roots.ca_file.as_deref())).transpose()?;
        files::check_writable(&self.out)?;

        let user_agent = concat!("sealgrade/", env!("CARGO_PKG_VERSION"), " (vendor run)").to_owned();
        let transport = Transport::new(transport::Settings {
            network,
            requests_per_second: Probing::new(network).requests_per_second,
            for_a_stranger: None,
            reroutes: Default::default(),
            ca_file: self.roots.ca_file.clone(),
            user_agent: user_agent.clone(),
        })?;
        let start = RunStart {
            credential,
            edition: Edition::CURRENT,
            inputs: Inputs {
                client_id_url: None,
                network,
                nonce: Digest::from_bytes(crate::system::random::bytes()?),
                scan: None,
                user_agent,
            },
            interface: interface.id.clone(),
            origin,
            revision,
            slug: listing.slug.clone(),
            started_at: clock::now(),
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let fill = |ask: &_, request| filling.fill(ask, request);
        let (exchanges, kind) = runtime.block_on(prober::do_job(transport.session(), &listing, &start, &fill))?;
        if kind != Kind::Success {
            progress(format_args!(
                "The job failed, so no bundle is written: {}.",
                vendor_run::why_failed(&exchanges, kind)
            ));
            return Ok(Answer::No);
        }

        let mut bundle = Bundle::new(start, exchanges)?;
        bundle.attestation = signer.map(|signer| Attestation::sign(bundle.digest(), &signer));
        // The job may have cost money, so its bundle is on disk before anything else can fail.
        files::replace(&self.out, bundle.file()?.as_bytes(), false)?;
        let out = self.out.display();
        if let Some(tokens) = tokens {
            bundle.attestation = Some(runtime.block_on(tokens.attest(bundle.digest())).with_context(|| {
                format!(
                    "the job was done, and its bundle is {out}, unattested (`sealgrade submit {out} --key-file FILE` \
                     signs it), as the token service gave no token"
                )
            })?);
            files::replace(&self.out, bundle.file()?.as_bytes(), false)?;
        }
        let signing = if bundle.attestation.is_some() { "" } else { " --key-file FILE" };
        say(format_args!("The job was done over {}. Its bundle is {out} ({}).", interface.id, bundle.digest()));
        progress(format_args!("Next: sealgrade submit {out}{signing} --to URL"));
        Ok(Answer::Yes)
    }

    fn credential(&self) -> Option<Credential> {
        let name = |flag: &Option<String>| flag.as_deref().map(|name| name.trim().to_owned());
        let header = name(&self.key_header).map(|name| Credential::Header(name.to_ascii_lowercase()));
        header.or(name(&self.key_query).map(Credential::Query)).or(name(&self.key_member).map(Credential::Member))
    }
}
