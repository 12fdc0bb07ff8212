//! Reads Hacker News search. It matches words and ignores what is between and around them, so each hit is checked for
//! the site's host.

use sealgrade_model::json::Json;
use sealgrade_model::reading::scan::service::ResultPage;

use super::owner::Owner;
use super::{list, whole, with_page_after};

pub(super) fn read(json: &Json, owner: &Owner) -> Option<ResultPage> {
    let mentions = list(json.get("hits"))?.iter().filter(|hit| {
        let mut texts = ["title", "story_text", "comment_text"].into_iter().filter_map(|name| hit.get(name).text());
        hit.get("url").text().is_some_and(|link| owner.has_link(link)) || texts.any(|text| owner.is_named_in(text))
    });
    let found = ResultPage { count: mentions.count() as u32, ..ResultPage::default() };
    Some(with_page_after(found, whole(json.get("page"))?, whole(json.get("nbPages"))?.saturating_sub(1)))
}
