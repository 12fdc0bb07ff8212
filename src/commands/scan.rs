use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use sealgrade_log::text::{count, printable};
use sealgrade_model::guard::Network;
use sealgrade_model::listing::{Declared, Scorecard};
use sealgrade_verifier::catalog::Entry;

use sealgrade_verifier::release::{Heading, ScanTwin};
use serde::Serialize;
use url::Url;

use super::ci::{CiFlags, Retries};
use super::{Answer, Home, NO_LOG, NetworkFlag, RootsFlag};
use crate::input::lint::{self, Linted};
use crate::input::listing_file::{self, ToToml};
use crate::input::{baseline, shipped, typed_site};
use crate::prober::signup::Scanner;
use crate::prober::{self, Planner};
use crate::publish::sealed_scan::{Written, scan_and_seal};
use crate::report::formats::{Graded, Results};
use crate::report::gate::Gate;
use crate::report::gate::scan::{Demands, Floor, passing_fault};
use crate::report::terminal::scores::Scores;
use crate::report::terminal::{self, BOLD, progress};
use crate::system::clock;
use crate::workspace::settings::{ForScan, Probing};
use crate::workspace::{self, Workspace};

/// The origin of a log that holds one scan, and whose key is then thrown away.
const ONE_SCAN: &str = "sealgrade.invalid/scan";

/// Score how well a site presents itself to agents
#[derive(Args)]
#[command(
    after_help = "It reads `contact`, [lookups] and [judge] (a language model) from the sealgrade.toml in the -C \
    folder, if there is one. With `keyless = true` under [lookups], it asks every outside service that needs no \
    key.\n\n\
    Examples:\n  \
    sealgrade scan acme.example\n  \
    sealgrade scan acme.example --min 60 --min manifest=80\n  \
    sealgrade scan acme.example --baseline scan.json --format sarif > scan.sarif\n  \
    sealgrade scan localhost:8080 --loopback --out sealed"
)]
pub struct Scan {
    /// The site's home page, or just its host name
    #[arg(value_name = "URL")]
    site: String,
    /// Run this scorecard; may be repeated [default: all but signup, which submits a form]
    #[arg(long = "scorecard", value_name = "NAME", value_delimiter = ',', ignore_case = true, value_parser = scorecard())]
    scorecards: Vec<Scorecard>,
    /// Exit 1 unless every score, or the named one, is this or more; may be repeated
    #[arg(long, value_name = "[NAME=]SCORE", value_delimiter = ',')]
    min: Vec<Floor>,
    /// Write the scan to this new folder, as a release that sealgrade-verify can check
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    roots: RootsFlag,
    #[command(flatten)]
    ci: CiFlags,
    #[command(flatten)]
    network: NetworkFlag,
}

#[derive(Serialize)]
struct Printed<'p> {
    #[serde(flatten)]
    twin: &'p ScanTwin<'p>,
    #[serde(skip_serializing_if = "Option::is_none")]
    release: Option<&'p Written>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gate: Option<&'p Gate>,
}

impl Scan {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let Some(listing) = self.listing() else { return Ok(Answer::No) };
        let demands = self.demands(listing.scorecards())?;
        let (probing, planner) = self.settings(home, &listing)?;
        if planner.network == Network::Public {
            let rate = probing.requests_per_second;
            progress(format_args!("Scanning {}, at {rate} requests a second…", printable(&listing.vendor)));
        }
        let (slug, policy) = (listing.slug.clone(), shipped::policy()?);
        // Another scan would submit the sign-up form again.
        let (may_repeat, mut retries) =
            (demands.are_any() && !listing.scorecards().contains(&Scorecard::Signup), Retries::default());
        let mut again = |entry: &Entry| {
            let scanned = entry.scans.current.as_ref().filter(|_| may_repeat);
            scanned.is_some_and(|scanned| retries.wait_out(passing_fault(scanned), scanned.retry_after))
        };
        let (entry, written) = match &self.out {
            Some(out) => {
                sealed(listing, (&probing, &planner), again, out).map(|(entry, written)| (entry, Some(written)))?
            }
            None => loop {
                let entry = prober::scan_once(listing.clone(), &probing, &planner, &policy)?;
                if !again(&entry) {
                    break (entry, None);
                }
            },
        };
        let origin = if written.is_some() { ONE_SCAN } else { NO_LOG };
        let heading = Heading { origin, as_of: clock::now(), policy: &policy, rubrics: &planner.rubrics };
        let twin = ScanTwin::of(&slug, &entry, heading).context("the scan did not finish")?;
        let gate = entry.scans.current.as_ref().and_then(|scanned| demands.judge(&twin, scanned));
        let (gate, target, at) = (gate.as_ref(), &twin.scan.site, heading.as_of);
        let results = Results { graded: Graded::Scan(&twin), gate, cautions: Vec::new(), target, at };
        let text = format!("{BOLD}{}{BOLD:#}\n\n{}", printable(&twin.scan.site), Scores(&twin.scorecards));
        let answer = self.ci.report(&results, text, &Printed { twin: &twin, release: written.as_ref(), gate })?;
        if let Some((out, Written { key, .. })) = self.out.as_ref().zip(written) {
            let records = count(twin.scan.records.probe.last + 2, "record");
            progress(format_args!(
                "\nSealed {records}. To check them:\n  sealgrade-verify {} --key {key}",
                out.display()
            ));
        }
        if twin.scorecards.contains_key(&Scorecard::Discoverability) {
            planner.outside.lookups.hint(planner.network).into_iter().for_each(|hint| progress(format_args!("{hint}")));
        }
        warnings(&twin).for_each(terminal::warn);
        Ok(answer)
    }

    fn demands(&self, scorecards: &[Scorecard]) -> Result<Demands> {
        if let Some(name) = self.min.iter().filter_map(|floor| floor.scorecard).find(|name| !scorecards.contains(name))
        {
            bail!("--min names {name}, which this scan does not run: add --scorecard {name}");
        }
        let baseline = self.ci.baseline.as_deref().map(|file| baseline::scan(file, scorecards)).transpose()?;
        Ok(Demands { floors: self.min.clone(), baseline })
    }

    /// Builds a listing for the site. If it does not lint, prints the error and returns `None`.
    fn listing(&self) -> Option<Declared> {
        let network = self.network.network();
        let url = typed_site::with_scheme(&self.site, network);
        let is_wanted = |one: &Scorecard| match self.scorecards.as_slice() {
            [] => *one != Scorecard::Signup,
            named => named.contains(one),
        };
        // A browser never sends the fragment, which people copy along with the address.
        let url = url.split('#').next().unwrap_or_default();
        let made = listing_file::for_site(url, Scorecard::ALL.into_iter().filter(is_wanted).collect());
        let Linted { declared, diagnostics } = lint::lint("the site to scan", made.to_toml().as_bytes(), network);
        terminal::diagnostics(diagnostics.iter().rfind(|diagnostic| diagnostic.is_error()));
        declared
    }

    /// Builds the scan's settings. If there is a workspace, its settings and policies are used, but nothing is sealed
    /// in it.
    fn settings(&self, home: &Home, listing: &Declared) -> Result<(Probing, Planner)> {
        let (network, workspace) = (self.network.network(), Workspace::open_if_it_has_a_store(&home.folder)?);
        let own = workspace.as_ref().map(|workspace| &workspace.settings.probing).filter(|own| own.network == network);
        let mut probing = own.cloned().unwrap_or_else(|| Probing::new(network));
        probing.ca_file = self.roots.ca_file.clone().or(probing.ca_file);
        let (pinned, ForScan { operator, outside }) = match &workspace {
            Some(it) => (it.reader()?.rubrics()?, it.settings.for_scan()),
            None => (Default::default(), workspace::settings_for_scan(&home.folder)?),
        };
        probing.operator = operator;
        let scanner = Scanner::Command(workspace.map(|workspace| workspace.folder));
        let rubrics = shipped::rubrics(pinned, listing.scorecards())?;
        Ok((probing, Planner { network, rubrics, outside, scanner }))
    }
}

/// Scans in a temporary workspace, which is deleted once its one release has been written to `out`.
fn sealed(
    listing: Declared,
    settings: (&Probing, &Planner),
    again: impl FnMut(&Entry) -> bool,
    out: &Path,
) -> Result<(Entry, Written)> {
    let is_free = std::fs::read_dir(out).map_or(!out.exists(), |mut entries| entries.next().is_none());
    ensure!(is_free, "{} already exists, and is not an empty folder: name another with --out", out.display());
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    scan_and_seal(listing, settings, again, ONE_SCAN, folder.path(), out)
}

/// Warnings that the score may describe a different site from the one that the user meant.
fn warnings(twin: &ScanTwin) -> impl Iterator<Item = String> {
    let asked = Url::parse(&twin.scan.site).ok();
    let home =
        twin.exchanges.iter().find(|exchange| exchange.place == "home").and_then(|home| Url::parse(&home.url).ok());
    let bare = |url: &Url| url.host_str().map(|host| host.trim_start_matches("www.").to_owned()).unwrap_or_default();
    let moved = home
        .zip(asked.clone())
        .filter(|(home, asked)| !format!(".{}", bare(home)).ends_with(&format!(".{}", bare(asked))));
    let moved =
        moved.map(|(home, _)| format!("the home page redirects to another domain: to score that one, scan {home}"));
    let nested = asked.filter(|asked| asked.path() != "/");
    let nested =
        nested.map(|_| "robots.txt and the well-known files are read from the host's root, not from this path".into());
    moved.into_iter().chain(nested)
}

pub(super) fn scorecard() -> impl TypedValueParser<Value = Scorecard> {
    PossibleValuesParser::new(Scorecard::ALL.map(Scorecard::as_str))
        .try_map(|name| Scorecard::named(&name).context("no such scorecard"))
}
