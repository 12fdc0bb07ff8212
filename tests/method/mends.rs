//! A scorecard's mends: what each gains, and that following them brings what they promise.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use proptest::prelude::*;
use sealgrade_method::scan::{self, CheckResult, Credit, Part, Verdict};
use sealgrade_method::scorecard::tasks::{self, Effect};
use sealgrade_method::scorecard::*;
use sealgrade_model::edition::Edition;
use sealgrade_model::listing::Scorecard::{self, Discoverability, Manifest, Signup, Site};

use crate::method::samples::rubric as shipped;
use crate::method::scorecards::{Changed, fail, share, skip, unseen, verdicts};

/// The score, and each mend as `TASK+GAIN=AFTER`.
fn promised(scorecard: Scorecard, changed: Changed) -> String {
    let rubric = shipped(scorecard);
    let observed = verdicts(&rubric, changed);
    let Score { score, mends, .. } = score::of(Edition::CURRENT, &rubric, &observed);
    let shown = |score: Option<u8>| score.map_or("?".into(), |score| score.to_string());
    mends
        .iter()
        .fold(shown(score), |all, mend| format!("{all} {}+{}={}", mend.task.unwrap(), mend.gain, shown(mend.after)))
}

fn of_parts(parts: &[(CheckResult, u32)]) -> Verdict {
    with_parts(parts.iter().map(|&(result, worth)| Part { result, worth, ..Part::even("", false) }).collect())
}

/// As in a scan, a check is unmeasured if a part is, and no part fails.
fn with_parts(parts: Vec<Part>) -> Verdict {
    let has = |result| parts.iter().any(|part| part.result == result);
    let is_unmeasured = has(CheckResult::Unmeasured) && !has(CheckResult::Fail);
    let verdict = Verdict::of_parts(parts, "");
    if is_unmeasured { Verdict { result: CheckResult::Unmeasured, ..verdict } } else { verdict }
}

#[test]
fn a_mend_gains_all_that_it_serves_and_promises_no_more() {
    use CheckResult::{Fail, Unmeasured};
    let cases: &[(Scorecard, Changed, &str)] = &[
        // Three tasks serve `capabilities`, and only the first gains it.
        (
            Manifest,
            &[("", fail())],
            "0 openapi+36=36 agent-manifest+15=51 llms-txt+12=63 agent-card+12=75 mcp-card+12=87 pricing+8=95 https+5=100",
        ),
        (Manifest, &[("agent_manifest", fail()), ("capabilities", fail())], "77 agent-manifest+23=100"),
        (Manifest, &[("capabilities", share(1, 2))], "96 openapi+4=100"),
        // Two thirds of a point each: rounded by themselves, they would add up to 3.
        (
            Site,
            &[
                ("readability.language", share(2, 3)),
                ("discovery.canonical", share(2, 3)),
                ("action.terms", share(2, 3)),
            ],
            "98 canonical+1=99 language+0=99 terms-links+1=100",
        ),
        // The first blocker only raises the cap, and the second lifts it.
        (Site, &[("access.https", fail()), ("access.user_agents", fail())], "39 robots-agents+6=45 https+55=100"),
        // The card's own check then counts, so the group goes from 28 of 46 to 46 of 54.
        (
            Discoverability,
            &[("well_known.agent_json", fail()), ("protocols.a2a", skip()), ("well_known.mcp_json", fail())],
            "90 agent-card+6=96 mcp-card+4=100",
        ),
        // What does not apply is offered only where it gains a point.
        (Discoverability, &[("crawl.sitemap", skip()), ("crawl.feed", skip())], "100"),
        // The group goes from 0 of 21 to 10 of 31. Other people decide the rest of it.
        (
            Discoverability,
            &[
                ("crawl.sitemap", skip()),
                ("llm_training.", fail()),
                ("crawl.", unseen()),
                ("root_", unseen()),
                ("html_", unseen()),
            ],
            "85 sitemap+5=90 common-crawl+0=90 hacker-news+0=90 wikipedia+0=90",
        ),
        // A key is of no use to a sign-up that does not complete.
        (Signup, &[("completes", share(1, 2)), ("key_minting", fail())], "70 sign-in-at-once+10=80 create-key+20=100"),
        (
            Signup,
            &[("no_captcha", fail()), ("completes", unseen()), ("key_minting", fail())],
            "45 no-captcha+15=60 create-key+0=60",
        ),
        (Signup, &[("docs", of_parts(&[(Fail, 4), (Fail, 3), (Unmeasured, 3)]))], "90 llms-txt+4=94 openapi+3=97"),
        // The pages behind a wall are taken to fail, and the main text among them is a blocker.
        (Site, &[("access.home_page", fail()), ("readability.", unseen())], "45 admit-bots+0=45"),
        (Site, &[("access.home_page", fail()), ("access.", share(1, 1)), ("", unseen())], "45 admit-bots+0=?"),
        // A bad certificate hides the site, and a missing header does not.
        (Discoverability, &[("identity.tls", fail()), ("anti_bot.", unseen())], "95 https+0=?"),
        (Discoverability, &[("identity.tls", share(1, 2)), ("docs.sdk", unseen())], "98 https+2=100"),
        (Manifest, &[("https", unseen()), ("pricing", fail())], "? pricing+8=?"),
    ];
    let found: Vec<_> = cases.iter().map(|(scorecard, changed, _)| promised(*scorecard, changed)).collect();
    assert_eq!(found, cases.iter().map(|(.., wanted)| *wanted).collect::<Vec<_>>());
}

#[test]
fn edition_1_keeps_a_mend_for_each_check_and_people_are_shown_tasks() {
    let changed = [
        ("access.https", fail()),
        ("access.user_agents", share(1, 7)),
        ("discovery.sitemap", fail().with_mend("Turn it on in the shop's settings.")),
        ("discovery.canonical", fail()),
    ];
    let rubric = shipped(Site);
    let observed = verdicts(&rubric, &changed);
    let old = score::of(Edition::One, &rubric, &observed);
    let gains = |score: &Score| score.mends.iter().map(|mend| format!("{} {}", mend.id, mend.gain)).collect::<Vec<_>>();
    assert_eq!(gains(&old), ["access.https 5", "access.user_agents 6", "discovery.sitemap 4", "discovery.canonical 2"]);
    assert_eq!((old.score, old.cap, old.cap_cost, old.after_mends), (Some(45), Some(45), None, Some(98)));
    let sealed = serde_json::json!({
        "blocker": false, "gain": 4, "id": "discovery.sitemap", "text": "Turn it on in the shop's settings.",
    });
    assert_eq!(serde_json::json!(old.mends[2]), sealed);

    let new = old.by_task();
    assert_eq!(
        gains(&new),
        ["access.https 43", "access.user_agents 6", "discovery.sitemap 4", "discovery.canonical 2"]
    );
    assert_eq!((new.score, new.cap, new.cap_cost, new.after_mends), (Some(45), Some(45), Some(38), Some(98)));
    let general = tasks::named("sitemap").unwrap().text;
    assert_eq!(new.mends[2].text, format!("{general} Turn it on in the shop's settings."));
}

#[test]
fn every_check_has_a_task_and_every_task_names_real_checks_and_has_a_sample() {
    let ids: Vec<_> = Scorecard::ALL.into_iter().flat_map(scan::checks).map(|check| check.id).collect();
    assert_eq!(BTreeSet::from_iter(&ids).len(), ids.len(), "tasks take an id to name one check in all scorecards");
    ids.iter().for_each(|id| assert_ne!(tasks::for_check(id).count(), 0, "{id}"));
    for task in tasks::all() {
        assert!(std::ptr::eq(tasks::named(task.name).unwrap(), task), "{} is named twice", task.name);
        assert!(!task.samples.is_empty() && task.text.ends_with('.'), "{}", task.name);
        for effect in task.effects {
            let is_real = match effect {
                Effect::Uncovers(starts) | Effect::UncoversWith(_, starts) => {
                    starts.iter().all(|start| ids.iter().any(|id| id.starts_with(start)))
                }
                Effect::Needs(id) => ids.contains(id),
                _ => ids.contains(&effect.serves().unwrap()),
            };
            assert!(is_real, "{}: {effect:?}", task.name);
        }
    }
}

/// Any verdict, and for a check of parts, any verdict of those.
fn any_verdicts() -> impl Strategy<Value = (Verdict, Verdict)> {
    let part = || {
        prop::sample::select(&[CheckResult::Pass, CheckResult::Fail, CheckResult::Fail, CheckResult::Unmeasured][..])
    };
    let parts = move || [part(), part(), part()].prop_map(|[a, b, c]| of_parts(&[(a, 4), (b, 3), (c, 3)]));
    let any = prop_oneof![
        8 => Just(share(1, 1)),
        8 => Just(fail()),
        4 => (1..8u32, 1..8u32).prop_map(|(earned, of)| share(earned, of)),
        1 => any::<(u32, u32)>().prop_map(|(earned, of)| share(earned, of)),
        2 => Just(skip()),
        1 => Just(unseen()),
        1 => parts(),
    ];
    (any, parts())
}

/// Changes the verdicts as doing the mend would. What it uncovers turns out as `uncovered`.
fn follow(
    mend: &Mend,
    observed: &mut BTreeMap<String, Observed>,
    unmeasured: &mut BTreeSet<String>,
    uncovered: &Verdict,
) {
    let effects = tasks::named(mend.task.unwrap()).unwrap().effects;
    if effects.iter().any(|one| matches!(one, Effect::Needs(id) if observed[*id].verdict.result != CheckResult::Pass)) {
        return;
    }
    let was_out_of_reach = unmeasured.contains("anti_bot.cloudflare_interstitial");
    for (id, Observed { verdict, .. }) in observed.iter_mut() {
        let own = effects.iter().find(|effect| effect.serves() == Some(id)).filter(|_| mend.checks.contains(&&**id));
        let uncovers = |effect: &Effect| match effect {
            Effect::UncoversWith(..) if !was_out_of_reach => false,
            Effect::Uncovers(all) | Effect::UncoversWith(_, all) => all.iter().any(|one| id.starts_with(one)),
            _ => false,
        };
        match own {
            None if effects.iter().any(uncovers) && unmeasured.remove(id) => *verdict = uncovered.clone(),
            None | Some(Effect::Helps(_)) => {}
            Some(_) if verdict.parts.is_empty() || !verdict.result.is_measured() => {
                unmeasured.remove(id);
                *verdict = share(1, 1);
            }
            Some(effect) => {
                let is_served = |position| !matches!(effect, Effect::MendsPart(_, only) if *only != position);
                let mut parts = verdict.parts.clone();
                let failed = parts
                    .iter_mut()
                    .enumerate()
                    .filter(|(at, part)| is_served(*at) && part.result == CheckResult::Fail);
                failed.for_each(|(_, part)| part.result = CheckResult::Pass);
                *verdict = with_parts(parts);
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 256, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn gains_add_up_and_following_the_mends_brings_what_they_promise(
        drawn in prop::collection::vec(any_verdicts(), 31),
        uncovered in prop::sample::select(vec![fail(), share(1, 2), share(1, 1), skip()]),
    ) {
        static RUBRICS: LazyLock<[Rubric; 4]> = LazyLock::new(|| Scorecard::ALL.map(shipped));
        for rubric in &*RUBRICS {
            let observe = |((_, check), (any, parts)): ((_, &Weighted), &(Verdict, Verdict))| {
                let verdict = if check.id == "docs" { parts } else { any };
                (check.id.clone(), Observed { verdict: verdict.clone(), evidence: Vec::new() })
            };
            let observed: BTreeMap<_, _> = rubric.checks().zip(&drawn).map(observe).collect();
            let result = score::of(Edition::CURRENT, rubric, &observed);
            assert_figures_add_up(&result);
            assert_promises_are_kept(rubric, &observed, &result, &uncovered);
        }
    }
}

fn assert_figures_add_up(result: &Score) {
    let (mut sum, mut after_best) = (result.score, result.score);
    for (position, mend) in result.mends.iter().enumerate() {
        sum = sum.and(mend.after).and_then(|_| Some(sum? + mend.gain));
        assert_eq!(mend.after, sum, "{result:#?}");
        after_best = if position < BEST_MENDS { sum } else { after_best };
        assert!(mend.checks.contains(&mend.id), "{mend:?}");
    }
    assert_eq!(result.after_mends, after_best);
    assert!(result.mends.is_sorted_by_key(|mend| !mend.blocker), "{result:#?}");
    for check in &result.checks {
        let has_a_fault = check.parts.is_empty() || check.parts.iter().any(|part| part.result == CheckResult::Fail);
        let is_short = has_a_fault && matches!(check.result, CheckResult::Fail | CheckResult::Partial);
        let mends = result.mends.iter().filter(|mend| mend.checks.contains(&check.id)).count();
        assert!(mends >= usize::from(is_short) && (mends <= 1 || check.id == "docs"), "{check:?} has {mends} mends");
    }
    // The checks' points, each within half a tenth, make the score and what its cap costs.
    let Some(score) = result.score else { return };
    let tenths = |credit: fn(&CheckView) -> Credit| -> u32 {
        result.checks.iter().zip(result.worths()).filter_map(|(check, worth)| Some(worth?.tenths(credit(check)))).sum()
    };
    let (before_cap, slack) = (u32::from(score + result.cap_cost.unwrap_or(0)), result.checks.len() as u32 / 2 + 1);
    assert!(tenths(|check| check.credit).abs_diff(10 * before_cap) <= slack + 5, "{result:#?}");
    assert!(tenths(|_| Credit { earned: 1, of: 1 }).abs_diff(1000) <= slack, "{result:#?}");
}

fn assert_promises_are_kept(
    rubric: &Rubric,
    observed: &BTreeMap<String, Observed>,
    result: &Score,
    uncovered: &Verdict,
) {
    let unmeasured = result.checks.iter().filter(|check| check.result == CheckResult::Unmeasured);
    let (mut observed, mut unmeasured) = (observed.clone(), unmeasured.map(|check| check.id.to_owned()).collect());
    for mend in result.mends.iter().filter(|mend| mend.after.is_some()) {
        follow(mend, &mut observed, &mut unmeasured, uncovered);
        let brought = score::of(Edition::One, rubric, &observed).score;
        assert!(brought >= mend.after, "{mend:?} brings {brought:?}: {result:#?}");
    }
}

#[test]
fn what_was_not_measured_has_no_score_and_no_mend() {
    let parts = [CheckResult::Pass, CheckResult::Fail, CheckResult::Unmeasured].map(|result| (result, 1));
    // Whether the first category has a score, the score after the mends, and their gains.
    let cases: &[(Scorecard, Changed, _, &[u8])] = &[
        (Manifest, &[("https", unseen())], (false, None), &[]),
        // With its failed part mended, the check is unmeasured, and then there is no score.
        (Manifest, &[("llms_txt", of_parts(&parts))], (true, None), &[4]),
        (Site, &[("access.", skip())], (false, Some(100)), &[]),
    ];
    for (scorecard, changed, shown, gains) in cases {
        let rubric = shipped(*scorecard);
        let observed = verdicts(&rubric, changed);
        let score = score::of(Edition::CURRENT, &rubric, &observed);
        assert_eq!((score.categories[0].score.is_some(), score.after_mends), *shown, "{changed:?}");
        assert_eq!(score.mends.iter().map(|mend| mend.gain).collect::<Vec<_>>(), *gains, "{changed:?}");
    }
}
