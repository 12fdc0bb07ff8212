//! Sends a submission to an operator's server, or writes it to a file. The server's answer is untrusted text.

use std::fmt::Display;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::Args;
use sealgrade_log::note;
use sealgrade_log::text::{clip, printable};
use serde::Deserialize;
use url::Url;

use crate::commands::{Answer, RootsFlag};
use crate::net::remote::{self, Remote};
use crate::prober;
use crate::publish::mirror::Site;
use crate::report::terminal::{progress, say};
use crate::system::files;
use crate::vendors::submission::{Receipt, Submission};

/// Long, because the operator's server may have to look up a domain's proof before it answers.
const ANSWER_TIME: Duration = Duration::from_secs(60);
const MAX_ANSWER: usize = 64 << 10;
const MAX_SHOWN: usize = 1000;
const BY_FILE: &str = "if it is a static site, pass --out FILE instead of --to, and send its operator the file";

#[derive(Args)]
pub(super) struct Destination {
    /// Send it to the operator's site
    #[arg(long, value_name = "URL", value_parser = site, required_unless_present = "out")]
    to: Option<Url>,
    /// Write it to a file, for the operator's `inbox add`
    #[arg(long, value_name = "FILE", conflicts_with = "to")]
    out: Option<PathBuf>,
    #[command(flatten)]
    roots: RootsFlag,
}

#[derive(Deserialize)]
struct Problem {
    detail: String,
}

pub(super) fn refused(why: impl Display) -> Answer {
    progress(format_args!("Refused: {}", shown(&why.to_string())));
    Answer::No
}

impl Destination {
    /// The log's origin: `given` if there is one, or else the origin in the site's checkpoint.
    pub fn origin(&self, given: Option<&str>) -> Result<String> {
        if let Some(origin) = given.map(str::trim) {
            note::check_name(origin).context("--origin")?;
            return Ok(origin.to_owned());
        }
        let url = self.to.as_ref().context("pass --origin NAME, which is the first line of the site's `checkpoint`")?;
        let checkpoint = Site::new(url, self.roots.ca_file.as_deref())?.checkpoint()?;
        let checkpoint = checkpoint.with_context(|| format!("{url} has no checkpoint: check it, or pass --origin"))?;
        Ok(checkpoint.unverified().origin.clone())
    }

    pub fn deliver(&self, submission: &Submission) -> Result<Answer> {
        let text = submission.to_text()?;
        let Some(url) = &self.to else {
            let path = self.out.as_ref().context("pass --to URL or --out FILE")?;
            files::write(path, text.as_bytes())?;
            let expires = matches!(submission, Submission::Signed(_) | Submission::VendorRun(_));
            let by_when = if expires { " within 7 days" } else { "" };
            progress(format_args!("Wrote {}. Send it to the operator{by_when}.", path.display()));
            return Ok(Answer::Yes);
        };
        let (status, body) = prober::runtime()?
            .block_on(self.post(url, submission.route(), text.as_bytes()))
            .with_context(|| format!("cannot send it to {url}"))?;
        match (status, serde_json::from_slice(&body), serde_json::from_slice(&body)) {
            (200..300, Ok(Receipt { detail, lookup, .. }), _) => {
                say(shown(&detail));
                let site = remote::as_folder(url.clone());
                lookup.iter().for_each(|path| say(format_args!("Track its status at {site}{}", shown(path))));
                Ok(Answer::Yes)
            }
            (400..500, _, Ok(Problem { detail })) => Ok(refused(detail)),
            (500.., _, Ok(Problem { detail })) => bail!("{url} answered {status}: {}", clip(&detail, MAX_SHOWN)),
            _ => bail!("{url} answered {status}, with no receipt: {BY_FILE}"),
        }
    }

    async fn post(&self, url: &Url, route: &str, body: &[u8]) -> Result<(u16, Vec<u8>)> {
        let remote = Remote::new(url, self.roots.ca_file.as_deref())?;
        let mut response = remote.ask(route, Some(body), ANSWER_TIME).await?;
        let answer = response.body.at_most(MAX_ANSWER).await?;
        Ok((response.status, answer.with_context(|| format!("its answer is too long to be a receipt: {BY_FILE}"))?))
    }
}

fn shown(text: &str) -> String {
    printable(clip(text, MAX_SHOWN)).into_owned()
}

fn site(text: &str) -> Result<Url> {
    let url = text.trim().parse().ok().context("give a full URL, such as https://grades.example")?;
    remote::network_of(&url)?;
    Ok(url)
}
