//! Reads GitHub's lists of repositories. A search also returns those that only have the name inside a longer word.

use sealgrade_model::json::Json;
use sealgrade_model::reading::scan::service::{Entry, Ownership, ResultPage};

use super::owner::{Owner, Signs};
use super::{asked, list, whole, with_page_after};
use crate::Received;

const AGENT_TOPICS: &[&str] = word_list!("service/agent-topics");

pub(super) fn search(json: &Json, owner: &Owner, received: &Received) -> Option<ResultPage> {
    let number = |name| asked(received, name).and_then(|number| number.parse::<u32>().ok());
    let last = whole(json.get("total_count"))?.div_ceil(number("per_page")?.max(1));
    let found = ResultPage::among(list(json.get("items"))?.iter().filter_map(|repository| entry(repository, owner)));
    let incomplete = json.get("incomplete_results").flag() == Some(true);
    Some(with_page_after(ResultPage { incomplete, ..found }, number("page").unwrap_or(1), last))
}

/// The repositories of one account, without its forks of other people's. A 404 means that there is no such account.
pub(super) fn account(json: &Json, owner: &Owner, received: &Received) -> Option<ResultPage> {
    match received.status {
        200 => {
            let own = list(json)?.iter().filter(|repository| repository.get("fork").flag() != Some(true));
            Some(ResultPage::among(own.filter_map(|repository| entry(repository, owner))))
        }
        404 => (json.get("message").text()? == "Not Found").then(ResultPage::default),
        _ => None,
    }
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
    let topics = AGENT_TOPICS.iter().copied().filter(|topic| topics.contains(topic)).map(String::from).collect();
    (is_named || tie <= Ownership::Account).then(|| Entry { topics, ..Entry::new(full_name, tie) })
}
