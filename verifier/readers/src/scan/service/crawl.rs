//! Common Crawl's index server: the list of indexes, how many pages a query has, and a page of captures, one a line.

use std::collections::BTreeSet;

use sealgrade_model::json::Json;
use sealgrade_model::reading::scan::service::{CAPTURES_ASKED, ResultPage};

use super::owner::{Owner, parsed};
use super::{asked, list, whole};
use crate::Received;

pub(super) fn read(text: &str, json: Option<&Json>, owner: &Owner, received: &Received) -> Option<ResultPage> {
    let is_query = asked(received, "url").is_some();
    match received.status {
        200 if !is_query => newest_index(json?),
        200 if asked(received, "showNumPages").is_some() => {
            Some(ResultPage { count: whole(json?.get("pages"))?, ..ResultPage::default() })
        }
        200 => captures(text, owner),
        // A missing index also gives a 404, so check the message.
        404 if is_query => {
            json?.get_any(&["message", "error"]).text()?.starts_with("No Captures").then(ResultPage::default)
        }
        _ => None,
    }
}

/// Finds the newest index, as ids sort by year and week. An id is later put in a URL path, so its form is checked.
fn newest_index(json: &Json) -> Option<ResultPage> {
    let is_date = |date: &str| date.len() == "2026-01".len() && date.bytes().all(|b| b.is_ascii_digit() || b == b'-');
    let ids = list(json)?.iter().filter_map(|index| index.get("id").text());
    let newest = ids.filter(|id| id.strip_prefix("CC-MAIN-").is_some_and(is_date)).max()?;
    Some(ResultPage { names: vec![newest.to_owned()], ..ResultPage::default() })
}

/// Counts the site's distinct pages. A page may be captured many times, over HTTP or HTTPS, and robots.txt is left out
/// because it is captured for every host.
fn captures(text: &str, owner: &Owner) -> Option<ResultPage> {
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).take(CAPTURES_ASKED).collect();
    let mut pages = BTreeSet::new();
    for line in &lines {
        let url = parsed(Json::parse(line)?.get("url").text()?);
        pages.extend(url.filter(|url| owner.has_url(url) && url.path() != "/robots.txt"));
    }
    Some(ResultPage { count: pages.len() as u32, incomplete: lines.len() == CAPTURES_ASKED, ..ResultPage::default() })
}
