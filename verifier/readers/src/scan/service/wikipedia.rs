//! A MediaWiki search, with each article's links to the site. An article that merely cites the site is not about it.

use sealgrade_model::edition::Change;
use sealgrade_model::json::Json;
use sealgrade_model::reading::scan::service::{Entry, Ownership, ResultPage};

use super::owner::{Owner, parsed, squashed};
use super::{asked, continued_by};
use crate::Received;

const CONTINUED_BY: [&str; 4] = ["continue", "elcontinue", "gsroffset", "ppcontinue"];
const LEGAL_FORMS: &[&str] = word_list!("service/legal-forms");

pub(super) fn read(json: &Json, owner: &Owner, received: &Received) -> Option<ResultPage> {
    // An error has status 200, and neither `batchcomplete` nor `continue`. A search with no hits has only
    // `batchcomplete`.
    let more = json.get("continue");
    if json.get("batchcomplete").is_null() && more.is_null() {
        return None;
    }
    let by_title = asked(received, "gsrsearch")?.starts_with("intitle:");
    let mut articles: Vec<&Json> = json.get("query").get("pages").each().iter().collect();
    articles.sort_by_key(|article| article.get("index").number().map(|rank| rank as u32));
    let found = ResultPage::among(articles.into_iter().filter_map(|article| entry(article, by_title, owner)));
    let written = |value: &Json| value.text().map(String::from).or_else(|| Some(value.number()?.to_string()));
    let parameters: Vec<_> = CONTINUED_BY.iter().filter_map(|name| Some((*name, written(more.get(name))?))).collect();
    let parameters: Vec<_> = parameters.iter().map(|(name, value)| (*name, value.as_str())).collect();
    Some(if more.is_null() { found } else { continued_by(found, &parameters) })
}

fn entry(article: &Json, by_title: bool, owner: &Owner) -> Option<Entry> {
    let title = article.get("title").text().filter(|_| article.get("pageprops").get("disambiguation").is_null())?;
    let subject = title.split(" (").next().unwrap_or(title);
    let subject = LEGAL_FORMS.iter().find_map(|form| subject.strip_suffix(form)).unwrap_or(subject);
    let links = article.get("extlinks").each().iter().filter_map(|link| parsed(link.get("url").text()?));
    let links: Vec<_> = links.filter(|url| owner.has_url(url)).collect();
    let is_called = owner.is_called(subject);
    let opens_with_name = subject.split(' ').next().is_some_and(|word| squashed(word) == squashed(owner.site.name));
    // A title search also finds the article that the name redirects to, whose own title may be quite different.
    let links_home = links.iter().any(|url| url.path() == "/");
    let is_redirected_to = by_title && links_home;
    let is_linked = !links.is_empty() && (is_called || opens_with_name || is_redirected_to);
    let tie = if is_linked {
        Ownership::Domain
    } else if is_called {
        Ownership::Name
    } else if links_home && owner.edition.has(Change::OutsideServices) {
        Ownership::HomeLink
    } else {
        return None;
    };
    Some(Entry::new(title, tie))
}
