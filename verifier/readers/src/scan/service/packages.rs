//! Reads npm and PyPI. Anyone can register a name there, so a package's metadata is checked for who owns it.

use sealgrade_model::json::Json;
use sealgrade_model::reading::scan::service::{Entry, MAX_NAME, ResultPage};

use super::owner::{Owner, Signs};
use crate::Received;

const MAX_IN_SCOPE: usize = 3;

pub(super) fn npm(json: &Json, owner: &Owner, received: &Received) -> Option<ResultPage> {
    if received.url.path().ends_with("/package") {
        return scope(json, owner);
    }
    let name = json.get("name").text().filter(|_| json.get("version").text().is_some())?;
    let links = ["homepage", "repository", "bugs"].map(|member| json.get(member));
    let people = ["author", "maintainers", "_npmUser"].into_iter().flat_map(|member| json.get(member).each());
    let signs = Signs {
        account: None,
        links: links.into_iter().filter_map(|link| link.text().or_else(|| link.get("url").text())).collect(),
        texts: people
            .flat_map(|one| [one, one.get("email")])
            .chain([json.get("description")])
            .filter_map(Json::text)
            .collect(),
    };
    Some(ResultPage::among([Entry::new(name, owner.tie(&signs))]))
}

pub(super) fn pypi(json: &Json, owner: &Owner) -> Option<ResultPage> {
    let info = json.get("info");
    let links = info.get("project_urls").members().iter().map(|(_, link)| link).chain([info.get("home_page")]);
    let texts = ["author_email", "maintainer_email", "summary", "description"].map(|member| info.get(member));
    let signs = Signs {
        account: None,
        links: links.filter_map(Json::text).collect(),
        texts: texts.into_iter().filter_map(Json::text).collect(),
    };
    Some(ResultPage::among([Entry::new(info.get("name").text()?, owner.tie(&signs))]))
}

/// Reads npm's map from an account's packages to its access rights. Returns the packages most likely to be its SDK.
fn scope(json: &Json, owner: &Owner) -> Option<ResultPage> {
    let is_access = |access: &Json| access.text().is_some_and(|text| text.starts_with("read") || text == "write");
    if !json.is_object() || !json.members().iter().all(|(_, access)| is_access(access)) {
        return None;
    }
    let prefix = format!("@{}/", owner.site.name);
    let is_plain = |rest: &str| rest.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    let names = json.members().iter().map(|(name, _)| &**name);
    let mut names: Vec<_> =
        names.filter(|name| name.len() <= MAX_NAME && name.strip_prefix(&prefix).is_some_and(is_plain)).collect();
    names.sort_by_key(|name| (!["sdk", "mcp", "client"].iter().any(|word| name.contains(word)), name.len(), *name));
    Some(ResultPage {
        names: names.into_iter().take(MAX_IN_SCOPE).map(String::from).collect(),
        ..ResultPage::default()
    })
}
