//! The gate for a card: its letter, each interface's steps, and whether all that its listing names was found.

use std::cmp::Reverse;

use sealgrade_method::asking::TimeRule;
use sealgrade_method::asking::notes::NoteKind;
use sealgrade_method::policy::{Letter, Outcome, Pinned};
use sealgrade_method::replay::Report;
use sealgrade_model::listing::Listing;
use sealgrade_model::reading::is_success;
use sealgrade_model::sources::{self, Slot};
use sealgrade_verifier::release::{StepView, Twin};

use super::{Finding, Gate, Kind, may_pass, unlike};
use crate::input::baseline::{EarlierCard, EarlierStep};
use crate::report::compare::outcome_with_acts;

pub struct Demands {
    pub min: Option<Letter>,
    pub baseline: Option<EarlierCard>,
}

impl Demands {
    /// `None` if nothing is demanded.
    pub fn judge(&self, twin: &Twin, policy: &Pinned, listing: &Listing, report: &Report) -> Option<Gate> {
        let letter = twin.letter;
        let by_minimum = self.min.map(|min| match letter <= min {
            true => Finding::new(Kind::Met, "letter", format!("The minimum of {min} is met, with {letter}.")),
            false => Finding::new(Kind::UnderMinimum, "letter", format!("{letter} is under the minimum, {min}.")),
        });
        let changes = self.baseline.iter().flat_map(|baseline| changes(baseline, twin, policy, listing));
        let not_found = missing_pages(twin, listing).chain(missing_operations(twin, listing, report));
        self.are_any().then(|| Gate::new(by_minimum.into_iter().chain(changes).chain(not_found).collect()))
    }

    pub fn are_any(&self) -> bool {
        self.min.is_some() || self.baseline.is_some()
    }

    /// Why a request that could bear on the letter got no answer, if one did and another try might get one.
    pub fn passing_fault(&self, listing: &Listing, report: &Report) -> Option<String> {
        let findings = &report.findings;
        // A probe settles without the documents that it only tries. One may yet be the OpenAPI document that shows that no
        // key is needed, or that holds the declared operations.
        let lacks_operations = sources::operations(listing)
            .any(|(at, wanted)| wanted.slot != Slot::Job && findings.without_openapi.contains(&at));
        let lacks_a_document = lacks_operations || findings.notes.iter().any(|note| note.kind == NoteKind::KeyAssumed);
        let earlier = || self.baseline.iter().flat_map(|baseline| &baseline.exchanges);
        findings.asked.iter().filter(|asked| asked.obstacle.is_none()).find_map(|asked| {
            let (why, cited) =
                (asked.unanswered.as_ref()?, report.cited(asked.exchange).filter(|cited| may_pass(cited))?);
            let was_evidence = earlier().any(|one| one.url == cited.url && one.status.is_some_and(is_success));
            let matters =
                findings.needs(asked) || (asked.time_rule == TimeRule::Discovery && (lacks_a_document || was_evidence));
            let url = cited.url.split('?').next().unwrap_or_default();
            matters.then(|| format!("{} {url} got no answer: {why}", cited.method))
        })
    }
}

fn missing_pages<'t>(twin: &'t Twin, listing: &'t Listing) -> impl Iterator<Item = Finding> + 't {
    let missing = twin.notes.iter().filter(|note| note.kind == NoteKind::PageMissing);
    missing.filter_map(|note| twin.exchange(note.evidence?)).map(|cited| {
        let page =
            cited.place.strip_prefix("page/").and_then(|number| listing.pages.get(number.parse::<usize>().ok()?));
        let role = page.map_or("no_card", |page| page.role.as_str());
        let text = format!("The listing's {role} page is not there, so the letter may be wrong: {cited}.");
        Finding::new(Kind::NotFound, format!("page/{role}"), text)
    })
}

fn missing_operations<'t>(
    twin: &'t Twin,
    listing: &'t Listing,
    report: &'t Report,
) -> impl Iterator<Item = Finding> + 't {
    let noted =
        twin.notes.iter().filter(|note| matches!(note.kind, NoteKind::OperationNotFound | NoteKind::OperationUnread));
    let noted = noted.map(|note| (note.interface.unwrap_or_default(), note.text.to_string()));
    let unsought = sources::operations(listing).filter_map(|(position, wanted)| {
        let interface =
            listing.interfaces.get(position).filter(|_| report.findings.without_openapi.contains(&position))?;
        let why = match &interface.openapi {
            Some(url) => format!("{url} could not be read as OpenAPI"),
            None => "the interface names no `openapi` document".into(),
        };
        let (slot, method, path) = (wanted.slot.as_str(), wanted.method, wanted.path);
        let text = format!("The listing's {slot} operation, {method} {path}, was not found: {why}.");
        (wanted.slot != Slot::Job).then_some((interface.id.as_str(), text))
    });
    noted.chain(unsought).map(|(interface, text)| Finding::new(Kind::NotFound, format!("{interface}/operations"), text))
}

fn changes(baseline: &EarlierCard, twin: &Twin, policy: &Pinned, listing: &Listing) -> Vec<Finding> {
    let (then, now) = (baseline.letter, twin.letter);
    let mut found = vec![match then == now {
        true => Finding::new(Kind::Met, "baseline", format!("The letter is {now}, as in the baseline.")),
        false => {
            Finding::new(Kind::of_change(now.cmp(&then)), "letter", format!("The letter was {then}, and is {now}."))
        }
    }];
    found.extend(unlike("listing", baseline.slug.as_str(), twin.slug.as_str()));
    found.extend(unlike("edition", baseline.edition, twin.edition));
    found.extend(unlike("policy", baseline.digests.policy, twin.digests.policy));

    let graded = baseline.interface.as_deref().map(|id| (id, &baseline.steps[..]));
    let earlier: Vec<_> =
        graded.into_iter().chain(baseline.paths.iter().map(|path| (&*path.interface, &path.steps[..]))).collect();
    let graded = twin.interface.map(|id| (id, &twin.steps[..], ""));
    let later: Vec<_> = graded
        .into_iter()
        .chain(twin.paths.iter().map(|path| (path.interface, &path.steps[..], path.reason)))
        .collect();
    // An interface that has gone is compared with one that is new, which has most likely taken its place.
    let mut new: Vec<_> = later.iter().filter(|(id, ..)| earlier.iter().all(|(known, _)| known != id)).collect();
    new.sort_by_key(|(id, ..)| listing.interfaces.iter().position(|interface| interface.id == *id));
    let mut new = new.into_iter();
    for (old_id, earlier) in earlier.iter().filter(|(_, steps)| !steps.is_empty()) {
        let Some((id, steps, why_none)) = later.iter().find(|(id, ..)| id == old_id).or_else(|| new.next()) else {
            found.push(Finding::new(Kind::Changed, *old_id, format!("The interface {old_id} is no longer listed.")));
            continue;
        };
        if id != old_id {
            let text = format!("The interface {old_id} is no longer listed, so it is compared with {id}.");
            found.push(Finding::new(Kind::Changed, *old_id, text));
        }
        if steps.is_empty() {
            found.push(Finding::new(Kind::Worse, *id, format!("The interface {id} is no longer graded: {why_none}.")));
        }
        let pairs = earlier.iter().filter_map(|then| Some((then, steps.iter().find(|now| now.step == then.step)?)));
        found.extend(pairs.filter_map(|(then, now)| step_change(id, then, now, twin, policy)));
    }
    found
}

fn step_change(interface: &str, then: &EarlierStep, now: &StepView, twin: &Twin, policy: &Pinned) -> Option<Finding> {
    let (was, is) = (outcome_with_acts(then.outcome, &then.acts), outcome_with_acts(now.outcome, now.acts));
    let cited = now.evidence.first().and_then(|address| twin.exchange(*address));
    let shown_by = cited.map(|cited| format!(" {cited}")).unwrap_or_default();
    let (kind, detail) =
        match Kind::of_change(cost(now.outcome, now.acts, policy).cmp(&cost(then.outcome, &then.acts, policy))) {
            Kind::Better if now.outcome == Outcome::NotAssessed => {
                (Kind::Changed, " If a person is still needed there, the letter is too high.".into())
            }
            kind => (kind, shown_by),
        };
    let text = format!("{} (by {interface}) was {was}, and is {is}. {}{detail}", now.step.title(), now.reason);
    (was != is).then(|| Finding::new(kind, format!("{interface}/{}", now.step), text))
}

/// What a step asks of a person: first by its outcome, then by its heaviest act, then by how many acts it has. A step that
/// is no longer assessed has lost its evidence, so that is worse than one that needs nobody.
fn cost(outcome: Outcome, acts: &[String], policy: &Pinned) -> impl Ord + use<> {
    let rank = match outcome {
        Outcome::Machine | Outcome::NotApplicable => 0,
        Outcome::NotAssessed => 1,
        Outcome::Approval => 2,
        Outcome::Workaround => 3,
        Outcome::Gated => 4,
    };
    // The policy lists its letters from the worst.
    (rank, Reverse(policy.letter_rule(acts.iter().map(String::as_str))), acts.len())
}
