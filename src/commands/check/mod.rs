mod target;

use anyhow::Result;
use clap::Args;
use sealgrade_log::text::printable;
use sealgrade_method::policy::Letter;
use sealgrade_method::replay::Report;
use sealgrade_method::scorecard::Rubrics;
use sealgrade_model::guard::Network;
use sealgrade_model::listing::{Listing, Slug};
use sealgrade_verifier::catalog::Entry;
use sealgrade_verifier::release::{Heading, Twin};
use serde::Serialize;

use self::target::Target;
use super::ci::{CiFlags, Retries};
use super::{Answer, NO_LOG};
use crate::input::listing_file::ToToml;
use crate::input::{baseline, shipped};
use crate::net::transport::Reroute;
use crate::prober;
use crate::report::advice::{self, Advice, Adviser};
use crate::report::formats::{self, Graded, MADE_LISTING, Results};
use crate::report::gate::Gate;
use crate::report::gate::card::Demands;
use crate::report::terminal::advice::{Ladder, placed};
use crate::report::terminal::card::Card;
use crate::report::terminal::{BOLD, progress};
use crate::system::clock;

/// Grade one API from a URL or a listing, and show how to improve it
#[derive(Args)]
#[command(
    after_help = "With --min or --baseline, a page or an operation that the listing names must be found, and a\n\
    request that gets no answer is tried again.\n\n\
    Any OAuth client that it registers is saved, and the next check reuses it. Clients are in\nsealgrade/clients under \
    your cache folder: $XDG_CACHE_HOME or ~/.cache on Linux, ~/Library/Caches\non macOS, and %LOCALAPPDATA% on \
    Windows.\n\n\
    Examples:\n  \
    sealgrade check acme-email.toml --min B+\n  \
    sealgrade check acme-email.toml --resolve acme.example=localhost:8000 --baseline card.json\n  \
    sealgrade check acme-email.toml --min A+ --format markdown > tasks.md\n  \
    sealgrade check https://api.acme.example/v1/emails --method POST\n  \
    sealgrade check https://mcp.acme.example/mcp --tool send_email"
)]
pub struct Check {
    #[command(flatten)]
    target: Target,
    /// Exit 1 unless the letter is this or better
    #[arg(long, value_name = "LETTER")]
    min: Option<Letter>,
    #[command(flatten)]
    ci: CiFlags,
}

/// One probe, and what the gate made of it.
struct Tried {
    entry: Entry,
    report: Report,
    gate: Option<Gate>,
    /// Why there is no letter to trust.
    pending: Option<String>,
}

/// What `--json` prints.
#[derive(Serialize)]
struct Printed<'p, T> {
    #[serde(flatten)]
    result: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    gate: Option<&'p Gate>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    resolved: &'p [Reroute],
}

#[derive(Serialize)]
struct Advised<'a> {
    #[serde(flatten)]
    twin: &'a Twin<'a>,
    improvements: &'a [Advice<'a>],
    #[serde(skip_serializing_if = "Option::is_none")]
    made_listing: Option<&'a str>,
}

#[derive(Serialize)]
struct Pending<'p> {
    slug: &'p Slug,
    letter: Option<Letter>,
    pending: bool,
    reason: &'p str,
    /// The letter that the same answers would give, once enough time has passed.
    provisional: Option<Letter>,
}

impl Check {
    pub(super) fn run(self) -> Result<Answer> {
        let demands = Demands { min: self.min, baseline: self.ci.baseline.as_deref().map(baseline::card).transpose()? };
        let Some((declared, probing)) = self.target.read()? else { return Ok(Answer::No) };
        let (listing, policy) = (declared.resolve()?, shipped::policy()?);
        if probing.network == Network::Public && self.target.resolve.is_empty() {
            progress(format_args!("Probing {}, at two requests a second for each host…", printable(&listing.vendor)));
        }
        let mut retries = Retries::default();
        loop {
            let (mut entry, report) = prober::once(declared.clone(), &probing)?;
            let heading = Heading { origin: NO_LOG, as_of: clock::now(), policy: &policy, rubrics: Rubrics::none() };
            entry.probed(Some(report.clone()), &policy, heading.as_of);
            let twin = Twin::of(&listing.slug, &entry, heading);
            let gate = twin.and_then(|twin| demands.judge(&twin, &policy, &listing, &report));
            let is_failing = demands.are_any() && !gate.as_ref().is_some_and(Gate::has_passed);
            let fault = demands.passing_fault(&listing, &report).filter(|_| is_failing);
            if retries.wait_out(fault.clone(), report.retry_after) {
                continue;
            }
            let pending = entry.waiting_for().map(str::to_owned).or(fault);
            let gate = pending.as_deref().filter(|_| demands.are_any()).map(Gate::no_result).or(gate);
            return self.report(&Tried { entry, report, gate, pending }, &listing, heading);
        }
    }

    fn report(
        &self,
        Tried { entry, report, gate, pending }: &Tried,
        listing: &Listing,
        heading: Heading,
    ) -> Result<Answer> {
        let (slug, policy, gate, resolved) = (&listing.slug, heading.policy, gate.as_ref(), &self.target.resolve[..]);
        let (target, cautions) = (self.target.typed.trim(), self.target.cautions(listing));
        let results = |graded| Results { graded, gate, cautions, target, at: heading.as_of };
        let Some(mut twin) = Twin::of(slug, entry, heading).filter(|_| pending.is_none()) else {
            let (reason, mut later) = (pending.as_deref().unwrap_or_default(), entry.clone());
            let repeated = report.repeated_after(policy.times.silent_after.max(policy.times.pages_apart));
            later.probed(Some(repeated), policy, heading.as_of);
            let provisional = Twin::of(slug, &later, heading);
            let mut text = format!("{BOLD}No letter yet, as the probe is pending{BOLD:#}: {}.", printable(reason));
            // Under a gate, this card would read as a worse result.
            text.extend(provisional.iter().filter(|_| gate.is_none()).map(|twin| {
                format!(
                    "\nIf a probe an hour from now got the same responses, this would be the card:\n\n{}",
                    Card { twin, policy }
                )
            }));
            let provisional = provisional.map(|twin| twin.letter);
            let result = Pending { slug, letter: None, pending: true, reason, provisional };
            return self.ci.report(&results(Graded::Pending(reason)), text, &Printed { result, gate, resolved });
        };

        // A stand-in's card gets no digest, so nothing can take it for the card of a real probe.
        if resolved.is_empty() {
            twin.project()?;
        } else if resolved.iter().any(Reroute::is_to_this_machine) {
            twin.network = Network::Loopback;
        }
        let mut ladder = advice::of(entry, &Adviser::new(policy));
        self.min.filter(|min| *min < twin.letter).into_iter().for_each(|min| advice::lead_with(&mut ladder, min));
        let is_revised = ladder.iter().flat_map(|advice| &advice.changes).any(|change| !change.listing.is_empty());
        let made_listing = (self.target.is_a_url() && is_revised).then(|| entry.revision.listing.to_toml());
        let (twin, ladder, made_listing) = (&twin, &ladder[..], made_listing.as_deref());
        let mut text = format!("{}\n{}", Card { twin, policy }, Ladder(ladder));
        text.extend(made_listing.map(|listing| format!("\n\n{}", placed(0, MADE_LISTING, listing))));
        let result = Advised { twin, improvements: ladder, made_listing };
        let card = formats::Card { twin, policy, ladder, made_listing };
        self.ci.report(&results(Graded::Card(card)), text, &Printed { result, gate, resolved })
    }
}
