//! Reads GitHub's repository search. It also returns repositories that only have the name inside a longer word.

use sealgrade_model::json::Json;
use sealgrade_model::reading::scan::service::{Entry, Found, Tie};

use super::owner::{Owner, Signs};
use super::{asked, list, whole, with_page_after};
use crate::Received;

const AGENT_TOPICS: [&str; 10] = [
    "a2a",
    "agent",
    "agents",
    "ai-agent",
    "ai-agents",
    "llm",
    "mcp",
    "mcp-server",
    "model-context-protocol",
    "openapi",
];

pub(super) fn read(json: &Json, owner: &Owner, received: &Received) -> Option<Found> {
    let number = |name| asked(received, name).and_then(|number| number.parse::<u32>().ok());
    let last = whole(json.get("total_count"))?.div_ceil(number("per_page")?.max(1));
    let found = Found::among(list(json.get("items"))?.iter().filter_map(|repository| entry(repository, owner)));
    let incomplete = json.get("incomplete_results").flag() == Some(true);
    Some(with_page_after(Found { incomplete, ..found }, number("page").unwrap_or(1), last))
}

fn entry(repository: &Json, owner: &Owner) -> Option<Entry> {
    let full_name = repository.get("full_name").text().filter(|_| repository.get("private").flag() != Some(true))?;
    let (account, name) = full_name.split_once('/')?;
    let topics: Vec<&str> = repository.get("topics").texts().collect();
    let tie = owner.tie(&Signs {
        account: Some(account),
        links: repository.get("homepage").texts().collect(),
        texts: repository.get("description").texts().collect(),
    });
    let words = |text: &str| format!("-{}-", text.to_ascii_lowercase().replace(['_', '.'], "-"));
    let is_named = words(name).contains(&words(owner.site.name)) || topics.iter().any(|topic| owner.is_called(topic));
    let topics = AGENT_TOPICS.into_iter().filter(|topic| topics.contains(topic)).map(String::from).collect();
    (is_named || tie <= Tie::Account).then(|| Entry { topics, ..Entry::new(full_name, tie) })
}
