//! The pieces of Markdown that the job summary and the task list share. A vendor's text stays text in each.

use sealgrade_log::text::printable;

use super::{Card, MADE_LISTING, Results, lines};
use crate::report::advice::{Advice, HowTo};

/// The title, the cautions and the gate's verdict. `failure` starts the line of each thing that fails the gate.
pub(super) fn opening(results: &Results, heading: &str, failure: &str) -> String {
    let mut text = format!("{heading} {}\n\n", plain(&results.title()));
    text.extend(results.cautions.iter().map(|caution| format!("> {}\n\n", prose(caution))));
    if let Some(gate) = results.gate {
        text += &format!("**{}**\n\n", gate.headline());
        for finding in &gate.findings {
            let start = if finding.kind.fails() { failure } else { "-" };
            text += &format!("{start} **{}:** {}\n", finding.kind.label(), prose(&finding.text));
        }
        text += "\n";
    }
    text
}

pub(super) fn to_reach(advice: &Advice) -> String {
    advice.heading() + &advice.interface.map(|id| format!(", by `{id}`")).unwrap_or_default()
}

/// One change as an item of a list, which `start` opens.
pub(super) fn change(start: &str, HowTo { title, how, serve, listing, .. }: &HowTo) -> String {
    let samples = serve.iter().map(|sample| placed(&sample.place, sample.language(), &sample.text));
    let edits = listing.iter().map(|edit| placed(&edit.place, "diff", &edit.as_diff()));
    item(start, &format!("**{title}.** {}\n\n{}", prose(how), samples.chain(edits).collect::<String>()))
}

pub(super) fn made_listing(card: Card) -> String {
    card.made_listing.map(|listing| placed(MADE_LISTING, "toml", listing)).unwrap_or_default()
}

/// An item of a list, whose later lines are indented to stay within it.
pub(super) fn item(start: &str, body: &str) -> String {
    let indented =
        body.trim_end().lines().map(|line| if line.is_empty() { String::new() } else { format!("  {line}") });
    format!("{start} {}\n\n", indented.collect::<Vec<_>>().join("\n").trim_start())
}

/// Code, after the words that say where it goes. The fence is longer than any run of backticks within.
pub(super) fn placed(place: &str, language: &str, code: &str) -> String {
    let longest = code.split(|one| one != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    format!("{}:\n\n{fence}{language}\n{}\n{fence}\n\n", prose(place), lines(code))
}

/// Escapes text so that it is shown literally within a line of Markdown, or a table cell. It escapes no more than
/// that needs, since a task list is often read as it is.
pub(super) fn plain(text: &str) -> String {
    let text = printable(text);
    let escaped = |(at, one): (usize, char)| {
        let (before, after) = (&text[..at], &text[at + one.len_utf8()..]);
        let is_markup = match one {
            // GitHub detects mentions and email addresses after it removes escapes, so break them with a word joiner.
            '@' => return "@&#8288;".to_owned(),
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '|' | '~' | '$' | '#' => true,
            // A URL, or an emoji's name.
            ':' => after.starts_with(|next| next != ' '),
            '.' => before.bytes().rev().take(3).filter(|byte| byte.eq_ignore_ascii_case(&b'w')).count() == 3,
            _ => false,
        };
        if is_markup { format!("\\{one}") } else { one.to_string() }
    };
    text.char_indices().map(escaped).collect()
}

/// Like `plain`, but backticks mark code. Do not use it in a table, where a `|` ends the cell even inside code.
pub(super) fn prose(text: &str) -> String {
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
            ("![a](https://b.example)", r"!\[a\](https\://b.example)"),
            ("WWW.b.example :x: A+: a-b.", r"WWW\.b.example \:x: A+: a-b."),
            ("<img src=x> &amp; *a* | $b$", r"\<img src=x\> \&amp; \*a\* \| \$b\$"),
            ("a\n# b\r\n- c", r"a \# b - c"),
            ("@someone", "@&#8288;someone"),
            ("add `<b>` to \\`x", r"add `<b>` to \\`x`"),
            ("``<b>``", r"\<b\>"),
        ];
        cases.iter().for_each(|(text, written)| assert_eq!(prose(text), *written));
    }

    #[test]
    fn code_cannot_close_its_fence() {
        assert_eq!(placed("Here", "", "a\n```\n# b"), "Here:\n\n````\na\n```\n# b\n````\n\n");
    }
}
