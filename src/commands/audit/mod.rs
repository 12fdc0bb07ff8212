mod report;

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clap::Args;
use sealgrade_log::note::VerifierKey;
use sealgrade_log::text::printable;
use sealgrade_verifier::shell::flags::{self, DemandFlags};
use sealgrade_verifier::verify::{Age, Failed};
use url::Url;

use self::report::{Report, Reprobed};
use super::{Answer, NetworkFlag, RootsFlag};
use crate::audit::reprobe::Sample;
use crate::audit::{self, Audited, Auditor, KeySource};
use crate::net::remote;
use crate::publish::mirror::{MirrorError, Site};
use crate::report::terminal::bar::Bar;
use crate::report::terminal::{self, progress, say};
use crate::system::clock;
use crate::workspace::settings::Probing;

/// Check a published site: its log, its live pages, and its vendors
#[derive(Args)]
#[command(
    after_help = "A later run fetches only what is new, and refuses a log that does not extend the one that it saw.\n\n\
    Examples:\n  sealgrade audit https://grades.example\n  \
    sealgrade audit https://grades.example --key \"$KEY\" --reprobe 20\n\n\
    Exit codes: 0 verified; 1 refused, too old, a false page or a differing vendor; 2 could not tell."
)]
pub struct Audit {
    /// Where the release is published
    url: String,
    /// The operator's verifier key [default: the one pinned in DIR, or else the one in DNS]
    #[arg(long)]
    key: Option<String>,
    /// Keep the copy, the key and the audit's state in this folder [default: one in your data folder]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Check every live page and badge, instead of a sample of 200 listings
    #[arg(long)]
    all_pages: bool,
    /// Probe this many listings from this machine, chosen at random, and compare their steps
    #[arg(long, value_name = "N")]
    reprobe: Option<NonZeroUsize>,
    #[command(flatten)]
    network: NetworkFlag,
    #[command(flatten)]
    demands: DemandFlags,
    /// Refuse a release that is older than this, such as 36h or 7d [default: the policy's freshness]
    #[arg(long, value_name = "AGE", value_parser = flags::seconds)]
    max_age: Option<u64>,
    /// Ask this DNS server for the key, instead of the system's
    #[arg(long, value_name = "IP:PORT", conflicts_with = "key")]
    dns_server: Option<SocketAddr>,
    #[command(flatten)]
    roots: RootsFlag,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

impl Audit {
    pub(super) fn run(self) -> Result<Answer> {
        let error = match self.audit() {
            Ok(report) => return report,
            Err(error) => error,
        };
        let failed = match error.downcast_ref::<MirrorError>() {
            Some(MirrorError::Verify(error)) => Failed::from(error),
            Some(refusal) if refusal.is_refusal() => Failed::refusal(format!("{error:#}")),
            _ => Failed::unchecked(format!("{error:#}")),
        };
        match (self.json, failed.refused) {
            (true, _) => terminal::json(&failed)?,
            (false, true) => say(format_args!("Refused: {}", printable(&format!("{error:#}")))),
            (false, false) => {}
        }
        if failed.refused { Ok(Answer::No) } else { Err(error) }
    }

    /// The outer error comes before any report was printed. The inner result is the printed report's.
    fn audit(&self) -> Result<Result<Answer>> {
        let url = Url::parse(self.url.trim()).context("give a full URL, such as https://grades.example")?;
        remote::network_of(&url).context("this URL cannot be audited")?;
        // Parsed here and not by clap, which would print a private key that was given by mistake.
        let named = self.key.as_deref().map(str::parse::<VerifierKey>).transpose().context("--key")?;
        let demands = self.demands.demands().map_err(|why| anyhow!(why))?;
        let folder = self.dir.clone().map_or_else(|| audit::default_folder(&url), Ok)?;
        let site = Site::new(&url, self.roots.ca_file.as_deref())?;
        let auditor = Auditor { site: &site, folder: &folder, demands: &demands, all_pages: self.all_pages };
        let (key, key_source) =
            named.map_or_else(|| auditor.find_key(self.dns_server), |key| Ok((key, KeySource::Flag)))?;
        if let KeySource::Dns(name) = &key_source {
            progress(printable(&format!("No --key was given, so the key comes from the DNS record {name}: {key}")));
        }

        let bar = Bar::spinner("Auditing");
        let Audited { verified, release, live } = auditor.audit(&key)?;
        drop(bar);
        let max_age = self.max_age.unwrap_or(verified.policy.times.fresh_for.into());
        let too_old = Age::of(verified.report.as_of, clock::now()).check(max_age).err();

        let probing = Probing { ca_file: self.roots.ca_file.clone(), ..Probing::new(self.network.network()) };
        let sample = self.reprobe.map(|wanted| Sample::of(&verified, &release, wanted.get(), &probing)).transpose()?;
        sample.iter().for_each(report::announce);
        let mut probed = Vec::new();
        for chosen in sample.iter().flat_map(|sample| &sample.chosen) {
            let _bar = Bar::spinner("Probing");
            probed.push(chosen.probe(&verified)?);
        }
        let listings = probed.iter().filter_map(|probed| probed.compared(verified.heading())).collect();
        let reprobe = sample.as_ref().map(|sample| Reprobed::new(sample, listings, verified.report.cards));

        let report = Report::new(&site, &folder, (&key, key_source), &verified.report, too_old, live, reprobe);
        if self.json {
            terminal::json(&report)?
        } else {
            say(&report)
        }
        Ok(report.answer())
    }
}
