//! Reads a letter's policy or a scorecard's from TOML, and points at the line that is wrong.

use sealgrade_method::policy::{Flaw, Pinned, PolicyError};
use sealgrade_method::scorecard::{Rubric, RubricError, Rules};
use sealgrade_model::facts::Value;

use super::diagnostic::{self, Diagnostic, Source};
use super::review::Places;
use super::text;

/// Reads a policy file as a person saved it.
pub fn read_policy(file_name: &str, bytes: &[u8]) -> Result<Pinned, Diagnostic> {
    let unreadable = |error: text::TextError| Diagnostic::error("encoding", format!("{file_name}: {error}"));
    let text = text::decode_file(bytes).map_err(unreadable)?;
    let policy = toml::from_str(&text).map_err(|error| diagnostic::from_toml(file_name, &text, &error))?;
    Pinned::new(policy).map_err(|error| {
        let found = Diagnostic::error("policy", error.to_string()).in_file(&Source::new(file_name, &text));
        let PolicyError::Flaw(flaw) = error else { return found };
        let span = match &flaw {
            Flaw::Gap(step, _) => Places::of(&text).last(Some(*step)),
            Flaw::NoLetter(_) => Places::of(&text).last(None),
            _ => {
                quoted(&flaw).and_then(|quoted| text.find(&format!("\"{quoted}\"")).map(|at| at..at + quoted.len() + 2))
            }
        };
        span.into_iter().fold(found, Diagnostic::at).help(mend(&flaw))
    })
}

/// Reads a policy file as a person saved it.
pub fn read_rubric(file_name: &str, bytes: &[u8]) -> Result<Rubric, Diagnostic> {
    let unreadable = |error: text::TextError| Diagnostic::error("encoding", format!("{file_name}: {error}"));
    let text = text::decode_file(bytes).map_err(unreadable)?;
    let rules: Rules = toml::from_str(&text).map_err(|error| diagnostic::from_toml(file_name, &text, &error))?;
    Rubric::try_from(rules).map_err(|error| {
        let found = Diagnostic::error("policy", error.to_string()).in_file(&Source::new(file_name, &text));
        let span = quoted_in_rubric(&error)
            .and_then(|word| text.rfind(&format!("\"{word}\"")).map(|at| at..at + word.len() + 2));
        span.into_iter().fold(found, Diagnostic::at).help("docs/scorecards.md lists the checks and the fields")
    })
}

/// Whether a policy file is a scorecard's, and not the letter's.
pub fn is_rubric(bytes: &[u8]) -> bool {
    let table = text::decode_file(bytes).ok().and_then(|text| text.parse::<toml::Table>().ok());
    table.is_some_and(|table| table.contains_key("scorecard"))
}

/// How to mend a flaw.
pub(super) fn mend(flaw: &Flaw) -> String {
    match flaw {
        Flaw::Format(_) => "upgrade sealgrade, or fix the format line".into(),
        Flaw::Name(_) => "use lower-case letters, digits, `_`, `-` and `.`".into(),
        Flaw::SameId(_) => "give each rule an id of its own".into(),
        Flaw::UnknownAct(_) => "add it to [acts], or fix its spelling".into(),
        Flaw::WrongValue { fact, .. } => {
            format!("use one of: {}", fact.values().iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
        }
        Flaw::ActsAndOutcome(_) => "approval, workaround and gated need an act, and no other outcome has one".into(),
        Flaw::NoMeaning(_) => "add a line for it to [meanings]".into(),
        Flaw::GivesF => "use a letter from A+ to D".into(),
        Flaw::NoTime(_) => "give it in seconds, from 1 up".into(),
        Flaw::Gap(..) => "add a rule for them, or end the step with a rule that has no `when`".into(),
        Flaw::TooIntricate => "use fewer rules, or test fewer facts in each step".into(),
        Flaw::NoLetter(_) => "add a letter rule for them, or end the list with one that has at_least = 0".into(),
    }
}

/// The string in the policy file that a diagnostic should underline.
fn quoted(flaw: &Flaw) -> Option<&str> {
    match flaw {
        Flaw::Format(text) | Flaw::Name(text) | Flaw::SameId(text) | Flaw::UnknownAct(text) => Some(text),
        Flaw::WrongValue { rule, .. } | Flaw::ActsAndOutcome(rule) => Some(rule),
        _ => None,
    }
}

fn quoted_in_rubric(error: &RubricError) -> Option<&str> {
    match error {
        RubricError::Format(word)
        | RubricError::UnknownCheck(word)
        | RubricError::Repeated(word)
        | RubricError::Weightless(word) => Some(word),
        RubricError::Shape(_) | RubricError::NotCanonical(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::shipped;

    #[test]
    fn comments_and_line_ends_do_not_change_the_digest() {
        let saved = format!("\u{feff}# mine\n{}", shipped::LETTER).replace('\n', " \r\n");
        assert_eq!(read_policy("p.toml", saved.as_bytes()).unwrap().digest(), shipped::policy().unwrap().digest());
    }

    #[test]
    fn a_wrong_policy_is_refused_with_its_line() {
        let cases = [
            ("served = true", "sold = true", "unknown variant `sold`"),
            ("served = true", "served = \"key\"", "served cannot be key"),
            ("acts = [\"locate\"]", "acts = [\"pray\"]", "\"pray\" is not among the acts"),
            ("\"pay.stated\"", "\"pay.offer\"", "two rules have the id"),
        ];
        for (old, new, says) in cases {
            let error = read_policy("p.toml", shipped::LETTER.replace(old, new).as_bytes()).unwrap_err();
            assert!(error.render(false).contains(says) && error.line() > 1, "{}", error.render(false));
        }
    }
}
