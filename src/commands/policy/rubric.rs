//! The `policy` command for a scorecard's policy file. A new policy rescores the sealed verdicts and sends no request.

use anyhow::Result;
use sealgrade_log::Digest;
use sealgrade_log::text::count;
use sealgrade_method::scorecard::{Rubric, Rubrics};
use sealgrade_model::listing::{Scorecard, Slug};
use serde::Serialize;

use super::Change;
use crate::commands::Home;
use crate::report::terminal::{self, say};

#[derive(Serialize)]
struct Diff<'a> {
    scorecard: Scorecard,
    policy: Change<Option<Digest>>,
    changes: Vec<ScoreChange<'a>>,
}

#[derive(Serialize)]
struct ScoreChange<'a> {
    slug: &'a Slug,
    score: Change<Option<u8>>,
    grade: Change<Option<&'a str>>,
}

pub(super) fn proved(rubric: &Rubric) {
    let (checks, digest) = (count(rubric.checks().count() as u64, "check"), rubric.digest());
    say(format_args!(
        "Every combination of verdicts on its {checks} gives a result for {}.\nPolicy {digest}.",
        rubric.scorecard
    ));
}

pub(super) fn pin(home: &Home, rubric: Rubric) -> Result<()> {
    let ((_, mut writer), scorecard, digest) = (home.write("policy pin")?, rubric.scorecard, rubric.digest());
    if writer.ledger.store().rubrics()?.get(scorecard).is_some_and(|pinned| pinned.digest() == digest) {
        say(format_args!("{digest} is already pinned for {scorecard}."));
    } else {
        writer.ledger.seal(|sealing| sealing.pin_rubric(rubric))?;
        say(format_args!("Pinned {digest} for {scorecard}. The next release scores by it."));
    }
    if !sealgrade_method::scorecard::is_shipped(digest) {
        say(format_args!("Auditors accept it with --policy {digest}."));
    }
    Ok(())
}

pub(super) fn diff(home: &Home, rubric: Rubric, json: bool) -> Result<()> {
    let store = home.open()?.reader()?.frozen()?;
    let (scorecard, before, mut after, entries) =
        (rubric.scorecard, store.rubrics()?, Rubrics::default(), store.entries()?);
    let policy = Change { from: before.get(scorecard).map(Rubric::digest), to: Some(rubric.digest()) };
    after.pin(rubric);
    let changes = entries.iter().filter_map(|(slug, entry)| {
        let scan = entry.scan_for(scorecard)?;
        let (from, to) = scan.score(scorecard, &before).zip(scan.score(scorecard, &after))?;
        let (score, grade) = (Change { from: from.score, to: to.score }, Change { from: from.grade, to: to.grade });
        ((from.score, from.grade) != (to.score, to.grade)).then_some(ScoreChange { slug, score, grade })
    });
    let diff = Diff { scorecard, policy, changes: changes.collect() };
    if json {
        return terminal::json(&diff);
    }
    let shown = |score: Option<u8>, grade: Option<&str>| {
        score.zip(grade).map_or("no score".to_owned(), |(score, grade)| format!("{score} ({})", grade.escape_debug()))
    };
    for ScoreChange { slug, score, grade } in &diff.changes {
        say(format_args!("{slug}: {} → {}", shown(score.from, grade.from), shown(score.to, grade.to)));
    }
    say(format_args!(
        "It would change {} for {scorecard}. Nothing was sealed.",
        count(diff.changes.len() as u64, "result")
    ));
    Ok(())
}
