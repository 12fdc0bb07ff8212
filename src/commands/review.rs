//! What a reviewer reads before an admission: each field that changed, and the requests that a probe would begin with.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::sync::Arc;

use anyhow::Result;
use sealgrade_log::text::{count, printable};
use sealgrade_method::asking::Ask;
use sealgrade_model::listing::{Declared, Scorecard};
use serde_json::Value;
use url::Url;

use crate::prober;
use crate::report::terminal::{BOLD, DIM};
use crate::workspace::settings::Probing;

pub struct Review {
    before: Fields,
    after: Fields,
    requests: Vec<Ask>,
    scorecards: Vec<Scorecard>,
}

/// A listing's values as JSON, keyed by their paths, such as `interfaces[0].url`.
type Fields = BTreeMap<String, String>;

impl Review {
    pub fn new(before: Option<&Declared>, after: &Declared, probing: &Probing) -> Result<Self> {
        Ok(Self {
            before: before.map(fields).transpose()?.unwrap_or_default(),
            after: fields(after)?,
            requests: prober::first_requests(after, probing)?,
            scorecards: after.scorecards().to_vec(),
        })
    }

    /// Each field that was added or changed, and holds a URL.
    pub fn new_urls(&self) -> impl Iterator<Item = (&str, Url)> {
        let changed = self.after.iter().filter(|(path, value)| self.before.get(*path) != Some(value));
        let url = |value: &str| Url::parse(&serde_json::from_str::<String>(value).ok()?).ok().filter(Url::has_host);
        changed.filter_map(move |(path, value)| Some((path.as_str(), url(value)?)))
    }
}

impl Display for Review {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for path in self.before.keys().chain(self.after.keys()).collect::<BTreeSet<_>>() {
            let change = match (self.before.get(path), self.after.get(path)) {
                (Some(old), Some(new)) if old != new => format!("~ {path}: {old} → {new}"),
                (Some(old), None) => format!("- {path}: {old}"),
                (None, Some(new)) => format!("+ {path}: {new}"),
                _ => continue,
            };
            writeln!(f, "  {}", printable(&change))?;
        }
        writeln!(f, "\n  The first round would send {}:", count(self.requests.len() as u64, "request"))?;
        for Ask { request, .. } in &self.requests {
            writeln!(f, "  {BOLD}{} {}{BOLD:#}", request.method, printable(&request.url))?;
            for (name, value) in &request.headers {
                writeln!(f, "      {DIM}{}: {}{DIM:#}", printable(name), printable(value))?;
            }
            request.body.iter().try_for_each(|body| writeln!(f, "      {}", printable(body)))?;
        }
        for scorecard in &self.scorecards {
            let acts =
                if *scorecard == Scorecard::Signup { ", which submits a form if the site allows it" } else { "" };
            writeln!(f, "  Its site would also be scanned for {scorecard}{acts}.")?;
        }
        Ok(())
    }
}

/// The fields that `offered` changes back to what they were in one of the `earlier` revisions.
pub fn reverted_fields(earlier: &[Arc<Declared>], current: &Declared, offered: &Declared) -> Result<Vec<String>> {
    let earlier = earlier.iter().map(|listing| fields(listing)).collect::<Result<Vec<_>>>()?;
    let (current, offered) = (fields(current)?, fields(offered)?);
    let is_taken_back = |path: &&String| {
        offered.get(*path) != current.get(*path) && earlier.iter().any(|old| old.get(*path) == offered.get(*path))
    };
    Ok(current
        .keys()
        .chain(offered.keys())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .filter(is_taken_back)
        .cloned()
        .collect())
}

fn fields(listing: &Declared) -> Result<Fields> {
    let mut fields = Fields::new();
    flatten(String::new(), &serde_json::to_value(listing)?, &mut fields);
    Ok(fields)
}

fn flatten(path: String, value: &Value, fields: &mut Fields) {
    match value {
        Value::Object(members) if !members.is_empty() => {
            let dot = if path.is_empty() { "" } else { "." };
            members.iter().for_each(|(name, member)| flatten(format!("{path}{dot}{name}"), member, fields));
        }
        Value::Array(items) if !items.is_empty() => {
            items.iter().enumerate().for_each(|(position, item)| flatten(format!("{path}[{position}]"), item, fields));
        }
        _ => drop(fields.insert(path, value.to_string())),
    }
}
