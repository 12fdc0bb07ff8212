//! Chooses the job: by a flag, or at a numbered prompt that can be searched.

use std::io::{self, BufRead, IsTerminal, Write};

use anyhow::{Context, Result, bail, ensure};
use sealgrade_log::text::{clip, printable};
use sealgrade_model::http::Method;

use super::Choice;
use super::links::Tool;
use super::survey::Survey;
use crate::report::terminal::{progress, say};

const SHOWN: usize = 30;

pub enum Wanted {
    Operation(Method, String),
    Tool(String),
    Unsaid,
}

pub fn pick(survey: &Survey, wanted: &Wanted) -> Result<Choice> {
    let choices = &survey.choices;
    let exact = choices.iter().find(|choice| matches(choice, wanted, |a, b| a == b));
    if let Some(choice) = exact.or_else(|| choices.iter().find(|choice| matches(choice, wanted, is_alike))) {
        return Ok(choice.clone());
    }
    match (wanted, survey.locked.first()) {
        (Wanted::Tool(name), Some(server)) => {
            let tool = Tool { name: name.clone(), ..Tool::default() };
            return Ok(Choice::Tool { server: server.clone(), tool, is_listed: false });
        }
        (_, Some(server)) if choices.is_empty() => bail!("{server} keeps its tools private: name one with --tool NAME"),
        _ => ensure!(
            !choices.is_empty(),
            "no operation or tool was found from {}: give the URL of the OpenAPI document, or that of the MCP server \
            with --tool NAME",
            survey.start
        ),
    }
    if matches!(wanted, Wanted::Unsaid) && io::stdin().is_terminal() && io::stderr().is_terminal() {
        return prompt(choices, io::stdin().lock(), io::stderr())?.cloned().context("no job was chosen");
    }
    for choice in choices {
        let flag = if matches!(choice, Choice::Tool { .. }) { "--tool" } else { "--operation" };
        let summary = choice.summary().map(|summary| format!("  # {summary}")).unwrap_or_default();
        say(format_args!("{flag} '{}'{summary}", printable(&choice.name()).replace('\'', r"'\''")));
    }
    progress("");
    match wanted {
        Wanted::Unsaid => bail!("choose the job: run this again with one of the flags above"),
        Wanted::Operation(method, path) => bail!("there is no operation {method} {path}: pass one of the flags above"),
        Wanted::Tool(name) => bail!("there is no tool {name}: pass one of the flags above"),
    }
}

/// An operation's path may be given with or without its server's base path.
fn matches(choice: &Choice, wanted: &Wanted, same: fn(&str, &str) -> bool) -> bool {
    match (choice, wanted) {
        (Choice::Tool { tool, .. }, Wanted::Tool(name)) => same(&tool.name, name),
        (Choice::Operation { offered, .. }, Wanted::Operation(method, path)) if offered.method == *method => {
            let base = offered.server.as_ref().map_or("", |server| server.path().trim_end_matches('/'));
            same(&offered.path, path) || same(&format!("{base}{}", offered.path), path)
        }
        _ => false,
    }
}

fn is_alike(one: &str, other: &str) -> bool {
    one.trim_end_matches('/').eq_ignore_ascii_case(other.trim_end_matches('/'))
}

/// `None` at the end of the input. A choice keeps its number through every search.
fn prompt(choices: &[Choice], input: impl BufRead, mut out: impl Write) -> io::Result<Option<&Choice>> {
    let line =
        |choice: &Choice| format!("{}  {}", printable(clip(&choice.name(), 200)), choice.summary().unwrap_or_default());
    let (mut answers, mut search) = (input.lines(), String::new());
    loop {
        let holds = |text: &str| search.split_whitespace().all(|word| text.to_lowercase().contains(word));
        let found: Vec<_> = (1..).zip(choices.iter().map(line)).filter(|(_, text)| holds(text)).collect();
        for (number, text) in found.iter().take(SHOWN) {
            writeln!(out, "{number:>5}  {}", text.trim_end())?;
        }
        write!(
            out,
            "{} of {} shown. Type the job's number, or words to search: ",
            found.len().min(SHOWN),
            choices.len()
        )?;
        out.flush()?;
        let Some(answer) = answers.next().transpose()? else { return Ok(None) };
        search = answer.trim().to_lowercase();
        if let Some(choice) = search.parse::<usize>().ok().and_then(|number| choices.get(number.checked_sub(1)?)) {
            return Ok(Some(choice));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_narrows_the_list_and_a_number_chooses() {
        let choices = ["list_mail", "send_mail", "ring\u{7}"].map(|name| Choice::Tool {
            server: "https://a.example/mcp".parse().unwrap(),
            tool: Tool { name: name.into(), ..Tool::default() },
            is_listed: true,
        });
        let cases = [
            ("1\n", Some("list_mail"), "3 of 3"),
            (" SEND\r\n2\n", Some("send_mail"), "1 of 3"),
            ("0\n4\n", None, "0 of 3"),
        ];
        for (typed, chosen, shown) in cases {
            let mut out = Vec::new();
            assert_eq!(prompt(&choices, typed.as_bytes(), &mut out).unwrap().map(Choice::name).as_deref(), chosen);
            let out = String::from_utf8(out).unwrap();
            assert!(out.contains(shown) && !out.contains('\u{7}'), "{out}");
        }
    }
}
