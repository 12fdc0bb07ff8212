//! A card for a terminal: the letter, and for each step the reason and the request that showed it.

use std::fmt::{self, Display};

use anstyle::{AnsiColor, Style};
use sealgrade_log::text::printable;
use sealgrade_method::policy::{Letter, Outcome, Policy};
use sealgrade_verifier::release::{StepView, Twin};

use super::{BOLD, DIM};

/// Indents to the column where a step's reason starts.
const INDENT: &str = "                               ";

pub struct Card<'c> {
    pub twin: &'c Twin<'c>,
    pub policy: &'c Policy,
}

/// A letter on a background of its colour, four columns wide.
pub struct Badge(pub Letter);

impl Display for Badge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colour = match self.0 {
            Letter::APlus | Letter::A => AnsiColor::Green,
            Letter::BPlus | Letter::B => AnsiColor::Cyan,
            Letter::C => AnsiColor::Yellow,
            Letter::D | Letter::F => AnsiColor::Red,
        };
        let style = colour.on_default().bold().invert();
        write!(f, "{style} {:<2} {style:#}", self.0)
    }
}

impl Display for Card<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let twin = self.twin;
        let name = printable(twin.name());
        let by = twin.interface.map(|interface| format!(" {DIM}(by {interface}){DIM:#}")).unwrap_or_default();
        writeln!(f, "{} {BOLD}{name}: {}{BOLD:#}{by}", Badge(twin.letter), printable(twin.job))?;
        writeln!(f, "     {}", printable(&twin.headline(self.policy)))?;
        twin.replies.in_words().try_for_each(|reply| writeln!(f, "     {DIM}{}{DIM:#}", printable(&reply)))?;
        if twin.interface.is_some() {
            writeln!(f)?;
            twin.steps.iter().try_for_each(|step| self.step(f, step))?;
        } else if twin.paths.is_empty() {
            writeln!(f, "     The listing declares none, so no step is assessed.")?;
        }

        let paths = twin.paths.iter().map(|path| {
            let acts: Vec<_> = path.steps.iter().flat_map(|step| step.acts).map(String::as_str).collect();
            let verdict = match path.letter {
                Some(Letter::F) => format!("does not count as an interface: {}", path.reason),
                Some(letter) if acts.is_empty() => format!("gets {letter}"),
                Some(letter) => format!("gets {letter}: {}", acts.join(", ")),
                None => format!("is set aside: {}", path.reason),
            };
            (format!("The interface {} {verdict}.", path.interface), path.evidence)
        });
        let notes = twin.notes.iter().map(|note| (printable(&note.text).to_string(), note.evidence));
        let silent = twin.silent.iter().map(|silent| {
            ("A request still gets no answer, so what it asks for is treated as absent.".to_owned(), silent.evidence)
        });
        for (number, (text, evidence)) in paths.chain(notes).chain(silent).enumerate() {
            writeln!(f, "{}  · {text}", if number == 0 { "\n" } else { "" })?;
            evidence
                .and_then(|address| twin.exchange(address))
                .iter()
                .try_for_each(|cited| writeln!(f, "    {DIM}{cited}{DIM:#}"))?;
        }
        Ok(())
    }
}

impl Card<'_> {
    fn step(&self, f: &mut fmt::Formatter<'_>, step: &StepView) -> fmt::Result {
        let (sign, style) = match step.outcome {
            Outcome::Machine => ('✓', AnsiColor::Green.on_default()),
            Outcome::Approval => ('!', AnsiColor::Cyan.on_default()),
            Outcome::Workaround => ('!', AnsiColor::Yellow.on_default()),
            Outcome::Gated => ('✗', AnsiColor::Red.on_default()),
            Outcome::NotApplicable => ('–', Style::new()),
            Outcome::NotAssessed => ('?', Style::new()),
        };
        let (title, outcome) = (step.step.title(), step.outcome.to_string().replace('_', " "));
        writeln!(
            f,
            "  {style}{sign}{style:#} {BOLD}{title:<10}{BOLD:#} {style}{outcome:<15}{style:#} {}",
            printable(step.reason)
        )?;
        let acts: Vec<_> = step.acts.iter().map(|act| printable(self.policy.act_in_words(act))).collect();
        if !acts.is_empty() {
            writeln!(f, "{INDENT}{style}A person must {}.{style:#}", acts.join(", and "))?;
        }
        let shown_by = step.evidence.first().and_then(|address| self.twin.exchange(*address));
        shown_by.iter().try_for_each(|cited| writeln!(f, "{INDENT}{DIM}{cited}{DIM:#}"))
    }
}
