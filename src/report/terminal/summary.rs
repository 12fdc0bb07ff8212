//! The result of a scan or a card, for a CI job: a summary in Markdown, and outputs as `NAME=VALUE` lines.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use sealgrade_log::text::{count, printable};
use sealgrade_method::policy::{Letter, Policy};
use sealgrade_method::scan::CheckResult;
use sealgrade_method::scorecard::{CheckView, Mend, Score};
use sealgrade_verifier::release::{ScanTwin, Twin};

use super::scores::{self, in_order, to_measure};
use crate::report::advice::Advice;
use crate::system::files;

#[derive(Args)]
pub struct ForCi {
    /// Add a summary in Markdown to this file, such as $GITHUB_STEP_SUMMARY
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Add the result as NAME=VALUE lines to this file, such as $GITHUB_OUTPUT
    #[arg(long, value_name = "FILE")]
    outputs: Option<PathBuf>,
}

impl ForCi {
    pub fn scan(&self, twin: &ScanTwin, min: Option<u8>) -> Result<()> {
        let all = || in_order(&twin.scorecards);
        let shown = |score: Option<u8>| score.map(|score| score.to_string()).unwrap_or_default();
        // A missing score (`None`) counts as lower than any score.
        let lowest = all().map(|(_, result)| result.score).min().flatten();
        let mut summary = format!("## Scorecards of {}\n\n", plain(&twin.scan.site));
        summary += &verdict(min.map(|min| (min, lowest >= Some(min))));
        summary += "| Scorecard | Score | Grade | Measured checks passed |\n|---|--:|---|--:|\n";
        let mut outputs = format!("score={}\n", shown(lowest));
        for (name, result) in all() {
            let (score, grade) = (shown(result.score), plain(&result.grade.unwrap_or("no score").replace('_', " ")));
            let (passed, measured) = result.passed_of_measured();
            summary += &format!("| {name} | {score} | {grade} | {passed} of {measured} |\n");
            outputs += &format!("{name}={score}\n");
        }
        summary.extend(all().map(|(name, result)| scorecard(name.as_str(), &result.by_task())));
        self.write(&summary, &outputs)
    }

    pub fn card(&self, twin: &Twin, policy: &Policy, advice: &[Advice], min: Option<Letter>) -> Result<()> {
        let (name, job) = (plain(twin.product.unwrap_or(twin.vendor)), plain(twin.job));
        let mut summary = format!("## {name}: {} for “{job}”\n\n{}\n\n", twin.letter, plain(&twin.headline(policy)));
        summary += &verdict(min.map(|min| (min, twin.letter <= min)));
        summary += "| Step | Outcome | Why | A person must |\n|---|---|---|---|\n";
        for view in &twin.steps {
            let acts: Vec<_> = view.acts.iter().map(|act| plain(policy.acts.get(act).unwrap_or(act))).collect();
            let (outcome, reason) = (view.outcome.to_string().replace('_', " "), plain(view.reason));
            summary += &format!("| {} | {outcome} | {reason} | {} |\n", view.step.title(), acts.join("; "));
        }
        if let Some(nearest) = advice.first() {
            summary += &format!("\n### To reach {}\n\n", nearest.letter);
            summary.extend(nearest.changes.iter().map(|one| format!("- **{}.** {}\n", one.title, prose(&one.how))));
        }
        self.write(&summary, &format!("letter={}\n", twin.letter))
    }

    pub fn pending(&self, reason: &str) -> Result<()> {
        self.write(&format!("## No letter yet\n\nThe probe is pending: {}.\n", plain(reason)), "letter=\n")
    }

    fn write(&self, summary: &str, outputs: &str) -> Result<()> {
        self.summary.iter().try_for_each(|file| append(file, &format!("{summary}\n")))?;
        self.outputs.iter().try_for_each(|file| append(file, outputs))
    }
}

fn append(path: &Path, text: &str) -> Result<()> {
    let file = OpenOptions::new().create(true).append(true).open(path);
    Ok(file.and_then(|mut file| file.write_all(text.as_bytes())).map_err(files::failed("write", path))?)
}

fn verdict(min: Option<(impl std::fmt::Display, bool)>) -> String {
    let said = |(min, is_met)| format!("**The minimum of {min} is {}.**\n\n", if is_met { "met" } else { "not met" });
    min.map(said).unwrap_or_default()
}

fn scorecard(name: &str, result: &Score) -> String {
    let lines = |wanted: &[CheckResult]| -> Vec<String> {
        result.checks.iter().filter(|check| wanted.contains(&check.result)).map(line).collect()
    };
    let (short, unmeasured) = (lines(&[CheckResult::Fail, CheckResult::Partial]), lines(&[CheckResult::Unmeasured]));
    let mut text = format!("\n### {name}\n\n");
    text.extend(scores::cap(result).map(|cap| format!("{cap}\n\n")));
    text.extend(to_measure(result).into_iter().map(|mend| format!("To have more measured: {}\n\n", prose(mend))));
    if !result.mends.is_empty() {
        let after = result.after_mends.map(|score| format!(", which would bring {score}")).unwrap_or_default();
        text += &format!("Best mends{after}:\n\n");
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
        &if short.is_empty() { "No check fell short.\n".into() } else { format!("Fell short:\n\n{}", short.concat()) };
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

/// Escapes text so that it is shown literally in one line of Markdown, including in a table cell.
fn plain(text: &str) -> String {
    let escaped = |one: char| match one {
        // GitHub detects mentions and email addresses after it removes escapes, so break them with a word joiner.
        '@' => "@&#8288;".to_owned(),
        _ if one.is_ascii_punctuation() && !",;'\"?%/".contains(one) => format!("\\{one}"),
        _ => one.to_string(),
    };
    printable(text).chars().map(escaped).collect()
}

/// Like `plain`, but backticks mark code. Do not use it in a table, where a `|` ends the cell even inside code.
fn prose(text: &str) -> String {
    let line = text.lines().collect::<Vec<_>>().join(" ");
    let parts = line.split('`').zip([false, true].into_iter().cycle()).filter(|(part, _)| !part.is_empty());
    parts.map(|(part, is_code)| if is_code { format!("`{}`", printable(part)) } else { plain(part) }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sites_text_stays_text_in_markdown() {
        let cases = [
            ("![a](https://b.example)", r"\!\[a\]\(https\://b\.example\)"),
            ("<img src=x> &amp; *a* | $b$", r"\<img src\=x\> \&amp; \*a\* \| \$b\$"),
            ("a\n# b\r\n- c", r"a \# b \- c"),
            ("@someone", "@&#8288;someone"),
            ("add `<b>` to \\`x", r"add `<b>` to \\`x`"),
            ("``<b>``", r"\<b\>"),
        ];
        cases.iter().for_each(|(text, written)| assert_eq!(prose(text), *written));
    }
}
