//! The result of a scan or a card, for a CI job: a summary in Markdown, and outputs as `NAME=VALUE` lines.

use sealgrade_log::text::count;
use sealgrade_method::scan::CheckResult;
use sealgrade_method::scorecard::{CheckView, Mend, Score};
use sealgrade_verifier::release::ScanTwin;

use super::markdown::{self, plain, prose};
use super::{Card, Graded, Results};
use crate::report::terminal::scores::{self, in_order, to_measure};

pub fn of(results: &Results) -> String {
    let body = match results.graded {
        Graded::Card(graded) => card(graded),
        Graded::Pending(_) if results.gate.is_some() => String::new(),
        Graded::Pending(reason) => format!("The probe is pending: {}.\n", plain(reason)),
        Graded::Scan(twin) => scan(twin),
    };
    format!("{}{body}\n", markdown::opening(results, "##", "-"))
}

pub fn outputs(graded: Graded) -> String {
    match graded {
        Graded::Card(card) => format!("letter={}\n", card.twin.letter),
        Graded::Pending(_) => "letter=\n".into(),
        Graded::Scan(twin) => {
            let scores = || in_order(&twin.scorecards).map(|(name, result)| (name.as_str(), result.score));
            // A missing score (`None`) counts as lower than any score.
            let lowest = ("score", scores().map(|(_, score)| score).min().flatten());
            [lowest].into_iter().chain(scores()).map(|(name, score)| format!("{name}={}\n", shown(score))).collect()
        }
    }
}

fn shown(score: Option<u8>) -> String {
    score.map(|score| score.to_string()).unwrap_or_default()
}

fn card(card @ Card { twin, policy, ladder, .. }: Card) -> String {
    let mut text = format!("{}\n\n", plain(&twin.headline(policy)));
    text += "| Step | Outcome | Why | A person must |\n|---|---|---|---|\n";
    for view in &twin.steps {
        let acts: Vec<_> = view.acts.iter().map(|act| plain(policy.act_in_words(act))).collect();
        let (outcome, reason) = (view.outcome.to_string().replace('_', " "), plain(view.reason));
        text += &format!("| {} | {outcome} | {reason} | {} |\n", view.step.title(), acts.join("; "));
    }
    text += "\n";
    for advice in ladder {
        text += &format!("### {}\n\n", markdown::to_reach(advice));
        text.extend(advice.changes.iter().map(|change| markdown::change("-", change)));
    }
    text + &markdown::made_listing(card)
}

fn scan(twin: &ScanTwin) -> String {
    let mut text = "| Scorecard | Score | Grade | Measured checks passed |\n|---|--:|---|--:|\n".to_owned();
    for (name, result) in in_order(&twin.scorecards) {
        let (score, grade) = (shown(result.score), plain(&result.grade.unwrap_or("no score").replace('_', " ")));
        let (passed, measured) = result.passed_of_measured();
        text += &format!("| {name} | {score} | {grade} | {passed} of {measured} |\n");
    }
    text.extend(in_order(&twin.scorecards).map(|(name, result)| scorecard(name.as_str(), &result.by_task())));
    text
}

fn scorecard(name: &str, result: &Score) -> String {
    let lines = |wanted: &[CheckResult]| -> Vec<String> {
        result.checks.iter().filter(|check| wanted.contains(&check.result)).map(line).collect()
    };
    let (short, unmeasured) = (lines(&[CheckResult::Fail, CheckResult::Partial]), lines(&[CheckResult::Unmeasured]));
    let mut text = format!("\n### {name}\n\n");
    text.extend(scores::cap(result).map(|cap| format!("{cap}\n\n")));
    text.extend(to_measure(result).into_iter().map(|mend| format!("To get more checks measured: {}\n\n", prose(mend))));
    if !result.mends.is_empty() {
        let after = result.after_mends.map(|score| format!(", which would bring {score}")).unwrap_or_default();
        text += &format!("Best fixes{after}:\n\n");
        let (best, rest) = scores::best_and_rest(result);
        text.extend(best.iter().zip(1..).map(|(one, number)| format!("{number}. {}\n", mend(one))));
        text += "\n";
        if let Some(all) = scores::the_rest(rest) {
            let lines: String = rest.iter().map(|one| format!("- {}\n", mend(one))).collect();
            text += &format!("<details><summary>{all}</summary>\n\n{lines}\n</details>\n\n");
        }
        text.extend(scores::no_promise(result).map(|why| format!("{why}\n\n")));
    }
    text +=
        &if short.is_empty() { "No check lost points.\n".into() } else { format!("Fell short:\n\n{}", short.concat()) };
    if !unmeasured.is_empty() {
        let checks = count(unmeasured.len() as u64, "check");
        text += &format!("\n<details><summary>{checks} unmeasured</summary>\n\n{}\n</details>\n", unmeasured.concat());
    }
    text
}

fn mend(mend: &Mend) -> String {
    let gain = scores::gain(mend).map(|gain| format!("**{gain}** ")).unwrap_or_default();
    let (text, task) = (prose(&mend.text), mend.task.unwrap_or_default());
    format!("{gain}{text} For `{}`. Sample: `sealgrade mend {task}`.", mend.checks.join("`, `"))
}

fn line(check: &CheckView) -> String {
    let blocker = if check.is_failed_blocker() { ", a blocker" } else { "" };
    let judged = if check.parts.iter().any(|part| part.judged_by.is_some()) { ", in part model-judged" } else { "" };
    format!("- `{}` ({}{blocker}{judged}): {}\n", check.id, check.result, prose(check.says))
}
