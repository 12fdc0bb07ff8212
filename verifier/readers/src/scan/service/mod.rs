//! Reads what an outside service says about the site (docs/lookups.md). An answer that is not in the service's
//! documented shape gives no reading, so it is never mistaken for an empty result.

mod crawl;
mod directories;
mod edition1;
mod github;
mod news;
mod owner;
mod packages;
mod wikipedia;

use sealgrade_model::json::Json;
use sealgrade_model::reading::is_success;
use sealgrade_model::reading::scan::service::{ResultPage, Service};
use url::form_urlencoded;

pub(super) use self::owner::Owner;
use crate::{Received, short};

pub(super) fn read(
    service: Service,
    text: &str,
    json: Option<&Json>,
    owner: Owner,
    received: &Received,
) -> Option<ResultPage> {
    if received.cut {
        return None;
    }
    match service {
        Service::CommonCrawl => crawl::read(text, json, &owner, received),
        // A 404 means that there is no such package, unless it is HTML, which did not come from the registry.
        Service::Npm | Service::Pypi if received.status == 404 => {
            (!text.trim_start().starts_with('<')).then(ResultPage::default)
        }
        Service::Github if received.url.path().ends_with("/repos") => github::account(json?, &owner, received),
        _ if !is_success(received.status) => None,
        Service::Github => github::search(json?, &owner, received),
        Service::Glama => directories::glama(json?, &owner),
        Service::HackerNews => news::read(json?, &owner),
        Service::McpRegistry => directories::official(json?, &owner),
        Service::Npm => packages::npm(json?, &owner, received),
        Service::Pulsemcp => directories::pulsemcp(json?, &owner),
        Service::Pypi => packages::pypi(json?, &owner),
        Service::Smithery => directories::smithery(json?, &owner),
        Service::Wikipedia => wikipedia::read(json?, &owner, received),
    }
}

fn continued_by(found: ResultPage, parameters: &[(&str, &str)]) -> ResultPage {
    let next = short(&form_urlencoded::Serializer::new(String::new()).extend_pairs(parameters).finish());
    let next = next.filter(|next| !next.is_empty());
    ResultPage { incomplete: found.incomplete || next.is_none(), next, ..found }
}

fn with_page_after(found: ResultPage, page: u32, last: u32) -> ResultPage {
    if page < last { continued_by(found, &[("page", &(page + 1).to_string())]) } else { found }
}

/// A list's items. Unlike [`Json::each`], this distinguishes an empty list from a missing one.
fn list(json: &Json) -> Option<&[Json]> {
    if let Json::List(items) = json { Some(items) } else { None }
}

fn whole(json: &Json) -> Option<u32> {
    json.number().filter(|number| *number >= 0.0).map(|number| number as u32)
}

/// A parameter of the request that is being answered.
fn asked(received: &Received, name: &str) -> Option<String> {
    received.url.query_pairs().find(|(sent, _)| sent == name).map(|(_, value)| value.into_owned())
}
