use anyhow::{Context, Result};
use clap::Args;
use sealgrade_method::scorecard::tasks::{self, Task};
use serde::Serialize;

use super::Answer;
use crate::report::terminal::{self, BOLD, DIM, say};

/// Print a fix that a scan suggests, with sample code
#[derive(Args)]
#[command(
    after_help = "Examples:\n  sealgrade mend\n  sealgrade mend openapi\n  sealgrade mend discovery.sitemap --json"
)]
pub struct Mend {
    /// A fix's name or a check's id [default: list every fix]
    name: Option<String>,
    /// Print the fixes and their samples as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Printed {
    task: &'static str,
    title: &'static str,
    text: &'static str,
    checks: Vec<&'static str>,
    samples: Vec<PrintedSample>,
}

#[derive(Serialize)]
struct PrintedSample {
    /// Where it goes, in words.
    place: String,
    /// Where it is served, if it is a whole file.
    path: Option<&'static str>,
    text: &'static str,
}

impl Mend {
    pub(super) fn run(self) -> Result<Answer> {
        let tasks = self.name.as_deref().map_or_else(|| Ok(tasks::all().collect()), find)?;
        if self.json {
            terminal::json(&serde_json::json!({"mends": tasks.into_iter().map(printed).collect::<Vec<_>>()}))?;
        } else if self.name.is_some() {
            tasks.into_iter().for_each(show);
            say(format_args!(
                "{DIM}The samples are for a made-up site: put in your own names, addresses and facts.{DIM:#}"
            ));
        } else {
            let width = tasks.iter().map(|task| task.name.len()).max().unwrap_or(0);
            tasks.iter().for_each(|task| say(format_args!("{:<width$}  {}", task.name, task.title)));
        }
        Ok(Answer::Yes)
    }
}

fn find(name: &str) -> Result<Vec<&'static Task>> {
    let lower = name.trim().to_ascii_lowercase();
    let found = tasks::named(&lower).map_or_else(|| tasks::for_check(&lower).collect(), |task| vec![task]);
    let found = Some(found).filter(|found| !found.is_empty());
    found.with_context(|| format!("no fix or check is named {name:?}: `sealgrade mend` lists the fixes"))
}

fn show(task: &Task) {
    say(format_args!("{BOLD}{}{BOLD:#}\n{}\n{DIM}For {}.{DIM:#}\n", task.title, task.text, task.checks().join(", ")));
    task.samples.iter().for_each(|sample| say(format_args!("{BOLD}{}:{BOLD:#}\n\n{}", sample.place, sample.text)));
}

fn printed(task: &Task) -> Printed {
    let samples = task.samples.iter().map(|sample| {
        let path = if let tasks::Place::File(path, _) = sample.place { Some(path) } else { None };
        PrintedSample { place: sample.place.to_string(), path, text: sample.text }
    });
    Printed { task: task.name, title: task.title, text: task.text, checks: task.checks(), samples: samples.collect() }
}
