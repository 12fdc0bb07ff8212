use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use proptest::prelude::*;
use sealgrade::input::policy_file;
use sealgrade_method::scan::{self, CheckResult, Credit, Part, Verdict};
use sealgrade_method::scorecard::tasks::{self, Effect};
use sealgrade_method::scorecard::*;
use sealgrade_model::edition::Edition;
use sealgrade_model::listing::Scorecard::{self, Discoverability, Manifest, Signup, Site};

use crate::method::samples::{rubric as shipped, rubric_text as text};

/// A check whose id starts with one of the prefixes gets the first such verdict, and every other passes.
fn verdicts(rubric: &Rubric, changed: &[(&str, Verdict)]) -> BTreeMap<String, Observed> {
    let of = |id: &str| changed.iter().find(|(prefix, _)| id.starts_with(prefix)).map(|(_, verdict)| verdict.clone());
    let observed = |id| Observed { verdict: of(id).unwrap_or(Verdict::pass("")), evidence: Vec::new() };
    rubric.checks().map(|(_, check)| (check.id.clone(), observed(&check.id))).collect()
}

fn result(scorecard: Scorecard, changed: &[(&str, Verdict)]) -> String {
    let rubric = shipped(scorecard);
    let observed = verdicts(&rubric, changed);
    let Score { score, grade, .. } = score::of(Edition::CURRENT, &rubric, &observed);
    score.zip(grade).map_or("none".into(), |(score, grade)| format!("{score} {grade}"))
}

type Changed<'c> = &'c [(&'c str, Verdict)];

fn share(earned: u32, of: u32) -> Verdict {
    Verdict::share(earned, of, "")
}

fn fail() -> Verdict {
    Verdict::fail("")
}

fn unseen() -> Verdict {
    Verdict::unmeasured("")
}

fn skip() -> Verdict {
    Verdict::not_applicable("")
}

#[test]
fn each_shipped_policy_is_listed_and_weighs_every_check() {
    for (scorecard, checks, weight) in
        [(Manifest, 10, 100), (Discoverability, 31, 223), (Site, 27, 100), (Signup, 7, 100)]
    {
        let rubric = shipped(scorecard);
        assert!(is_shipped(rubric.digest()), "{scorecard}: {}", rubric.digest());
        assert_eq!((rubric.checks().count(), scan::checks(scorecard).count()), (checks, checks), "{scorecard}");
        assert_eq!(rubric.checks().map(|(_, check)| check.weight).sum::<u16>(), weight, "{scorecard}");
    }
}

#[test]
fn a_perfect_site_scores_100_on_all_four() {
    let results = Scorecard::ALL.map(|scorecard| result(scorecard, &[("action.guest_checkout", unseen())]));
    assert_eq!(results, ["100 A", "100 A", "100 agent_ready", "100 A"]);
}

#[test]
fn sixty_seven_point_07_of_90_gives_75() {
    // 10 of the weight is unmeasured, 20 fails, and 2.93 of the alt text's 3 is lost.
    let changed = [
        ("action.guest_checkout", unseen()),
        ("facts.price", unseen()),
        ("facts.stock", unseen()),
        ("discovery.", fail()),
        ("facts.json_ld", fail()),
        ("readability.alt_text", share(7, 300)),
    ];
    let rubric = shipped(Site);
    let observed = verdicts(&rubric, &changed);
    let score = score::of(Edition::CURRENT, &rubric, &observed);
    assert_eq!((score.measured, score.score), (90, Some(75)));
    let categories: Vec<_> = score.categories.iter().map(|category| category.score).collect();
    assert_eq!(categories, [100, 87, 0, 64, 100].map(Some));
}

#[test]
fn failed_blockers_cap_the_score_and_too_little_weight_gives_none() {
    let cases: &[(Changed, &str)] = &[
        (&[("access.https", fail())], "45 partly_ready"),
        (&[("access.https", fail()), ("readability.main_text", fail())], "39 hard_to_read"),
        (&[("access.", fail())], "39 hard_to_read"),
        (&[("access.https", share(1, 2))], "98 agent_ready"),
        (&[("access.https", unseen())], "100 agent_ready"),
        (&[("access.https", fail()), ("access.", share(1, 1)), ("", fail())], "25 hard_to_read"),
        // Access weighs 30; with the sitemap in place of the 3 and 2 below, 29.
        (&[("access.", share(1, 1)), ("", unseen())], "100 partly_ready"),
        (
            &[("access.real_404", unseen()), ("access.", share(1, 1)), ("discovery.canonical", fail()), ("", skip())],
            "none",
        ),
        // Access, readability and facts weigh 70.
        (&[("discovery.", unseen()), ("action.", unseen())], "100 agent_ready"),
        (
            &[("discovery.canonical", fail()), ("discovery.", skip()), ("action.", skip()), ("facts.stock", skip())],
            "97 partly_ready",
        ),
    ];
    for (changed, wanted) in cases {
        assert_eq!(result(Site, changed), *wanted, "{changed:?}");
    }
}

#[test]
fn each_band_starts_at_its_edge_and_a_half_rounds_up() {
    let bands: [(_, &[(u32, &str)], _); 4] = [
        (Manifest, &[(80, "A"), (60, "B"), (40, "C"), (20, "D")], "F"),
        (Discoverability, &[(85, "A"), (70, "B"), (55, "C"), (40, "D")], "F"),
        (Signup, &[(85, "A"), (70, "B"), (55, "C"), (40, "D")], "F"),
        (Site, &[(80, "agent_ready"), (40, "partly_ready")], "hard_to_read"),
    ];
    for (scorecard, edges, lowest) in bands {
        for (position, (edge, grade)) in edges.iter().enumerate() {
            let below = edges.get(position + 1).map_or(lowest, |(_, grade)| grade);
            let at = |thousandths| result(scorecard, &[("", share(thousandths, 100_000))]);
            assert_eq!(at(edge * 1000 - 500), format!("{edge} {grade}"), "{scorecard}");
            assert_eq!(at(edge * 1000 - 501), format!("{} {below}", edge - 1), "{scorecard}");
        }
    }
}

#[test]
fn each_scorecard_treats_the_unmeasured_in_its_own_way() {
    let cases: &[(Scorecard, Changed, &str)] = &[
        (Manifest, &[("pricing", unseen())], "none"),
        (Manifest, &[("https", share(1, 2))], "98 A"),
        (Manifest, &[("pricing", share(1, 3)), ("schemas", share(1, 3)), ("capabilities", share(1, 3))], "84 A"),
        (Signup, &[("terms_allow_agents", unseen())], "95 A"),
        (Signup, &[("", unseen())], "none"),
        (Discoverability, &[("anti_bot.", fail())], "90 A"),
        // Without the registries the shares total 95, and only the share of trust is lost.
        (Discoverability, &[("anti_bot.", fail()), ("registries.github", unseen()), ("registries.", skip())], "89 A"),
        // A group keeps its share, however few of its checks are scored.
        (Discoverability, &[("identity.email_auth", unseen()), ("onboarding.", share(1, 2))], "90 A"),
        (Discoverability, &[("", unseen())], "none"),
    ];
    for (scorecard, changed, wanted) in cases {
        assert_eq!(result(*scorecard, changed), *wanted, "{scorecard} {changed:?}");
    }
}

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
fn a_failed_blocker_bars_only_a_band_that_says_so() {
    let uncapped = policy_file::read_rubric("own.toml", text(Site).replace("[45, 39]", "[99, 39]").as_bytes()).unwrap();
    let observed = verdicts(&uncapped, &[("access.https", fail())]);
    let Score { score, grade, .. } = score::of(Edition::CURRENT, &uncapped, &observed);
    assert_eq!((score, grade), (Some(95), Some("partly_ready")));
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

#[test]
fn a_policy_that_cannot_score_is_refused_with_its_cause() {
    let cases = [
        (Manifest, "\"pricing\"", "\"prices\"", "no check \"prices\""),
        (Manifest, "\"pricing\"", "\"https\"", "named twice"),
        (Manifest, "weight = 5", "weight = 0", "no weight"),
        (Manifest, "from = 0", "from = 1", "the last band"),
        (Manifest, "from = 60 ", "from = 90 ", "highest down"),
        (Manifest, "scorecard/1", "scorecard/2", "this version reads"),
        (Discoverability, "share = 20\n", "", "every group a share"),
        (Site, "[45, 39]", "[39, 45]", "the caps"),
    ];
    for (scorecard, from, to, cause) in cases {
        let error = policy_file::read_rubric("own.toml", text(scorecard).replacen(from, to, 1).as_bytes()).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn the_manual_lists_every_check_as_it_is() {
    let mut tables = String::new();
    for rubric in Scorecard::ALL.map(shipped) {
        tables += &format!("\n### {}\n\n| Group | Check | Weight | Passes |\n|---|---|---|---|\n", rubric.scorecard);
        for (group, weighted) in rubric.checks() {
            let share = group.share.map(|share| format!(", {share}%")).unwrap_or_default();
            let group = if group.checks[0] == *weighted { format!("{}{share}", group.name) } else { String::new() };
            let check = scan::check(rubric.scorecard, &weighted.id).unwrap();
            let passes = [check.passes].into_iter().chain(check.own_choice).collect::<Vec<_>>().join(" † ");
            let blocker = if weighted.blocker { ", blocker" } else { "" };
            tables += &format!(
                "| {group} | `{}` | {}{blocker} | {} |\n",
                check.id,
                weighted.weight,
                passes.replace('|', "\\|")
            );
        }
    }
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/scorecards.md");
    let manual = std::fs::read_to_string(file).unwrap();
    let (prose, found) = manual.split_once("-->\n").unwrap();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(file, format!("{prose}-->\n{tables}")).unwrap();
    }
    assert!(found == tables, "docs/scorecards.md is out of date: run this test with UPDATE_DOCS=1");
}
