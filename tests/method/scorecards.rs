use std::collections::BTreeMap;

use sealgrade::input::policy_file;
use sealgrade_method::scan::{self, Verdict};
use sealgrade_method::scorecard::*;
use sealgrade_model::edition::Edition;
use sealgrade_model::listing::Scorecard::{self, Discoverability, Manifest, Signup, Site};

use crate::method::samples::{rubric as shipped, rubric_text as text};

/// A check whose id starts with one of the prefixes gets the first such verdict, and every other passes.
pub fn verdicts(rubric: &Rubric, changed: &[(&str, Verdict)]) -> BTreeMap<String, Observed> {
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

pub type Changed<'c> = &'c [(&'c str, Verdict)];

pub fn share(earned: u32, of: u32) -> Verdict {
    Verdict::share(earned, of, "")
}

pub fn fail() -> Verdict {
    Verdict::fail("")
}

pub fn unseen() -> Verdict {
    Verdict::unmeasured("")
}

pub fn skip() -> Verdict {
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

#[test]
fn a_failed_blocker_bars_only_a_band_that_says_so() {
    let uncapped = policy_file::read_rubric("own.toml", text(Site).replace("[45, 39]", "[99, 39]").as_bytes()).unwrap();
    let observed = verdicts(&uncapped, &[("access.https", fail())]);
    let Score { score, grade, .. } = score::of(Edition::CURRENT, &uncapped, &observed);
    assert_eq!((score, grade), (Some(95), Some("partly_ready")));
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
