//! Whether the site is in the text that language models learn from: Common Crawl, Hacker News and Wikipedia.

use sealgrade_log::text::count;
use sealgrade_model::edition::Change;
use sealgrade_model::reading::scan::service::{CAPTURES_ASKED, Entry, Ownership, Service};
use url::Url;

use super::search::{MAX_PAGES, Question, Tally, has_more, owner, require_searchable};
use crate::scan::visit::{Checking, Visit, unmeasured};
use crate::scan::{Check, Verdict};

const ENOUGH_PAGES: u32 = 10;
const ENOUGH_MENTIONS: u32 = 3;

pub(super) const COMMON_CRAWL: Check = Check {
    id: "llm_training.common_crawl",
    title: "In Common Crawl",
    passes: "The newest index has 10 or more pages of the site's domain. Fewer earn half.",
    own_choice: Some("A page is a distinct URL on the domain or a subdomain that answered 200, except robots.txt."),
    run: common_crawl,
};

pub(super) const HACKER_NEWS: Check = Check {
    id: "llm_training.hn_mentions",
    title: "Mentioned on Hacker News",
    passes: "Three stories or comments link or name the site's domain. Fewer earn half. Not applicable with none.",
    own_choice: Some("Three mentions pass. The bare name does not count."),
    run: hacker_news,
};

pub(super) const WIKIPEDIA: Check = Check {
    id: "llm_training.wikipedia",
    title: "An article on Wikipedia",
    passes: "An article on the site's name links its domain. One that does not earns half.",
    own_choice: Some(
        "Half for no link. A disambiguation page does not count. An article with another title that links the home \
         page is unmeasured.",
    ),
    run: wikipedia,
};

fn common_crawl(visit: &mut Visit) -> Checking<Verdict> {
    let (service, domain) = (Service::CommonCrawl, owner(visit)?.domain);
    // Common Crawl asks that this list be cached, but a scan must replay from its own records alone.
    let indexes = Question { service, place: "common_crawl/indexes", path: "collinfo.json", query: &[] }.ask(visit)?;
    let index = indexes.names.first().ok_or_else(|| unmeasured("Common Crawl names no index"))?;
    let (path, limit) = (&format!("{index}-index"), &CAPTURES_ASKED.to_string());
    let query =
        &[("url", domain), ("matchType", "domain"), ("output", "json"), ("filter", "=status:200"), ("limit", limit)];
    let captures = Question { service, place: "common_crawl/captures", path, query };
    let mut tally = Tally::default();
    tally.add(service, Ok(captures.ask(visit)?))?;
    if tally.count < ENOUGH_PAGES {
        // The index is paged before it is filtered, so a short page need not be the last.
        let query = &[query[0], query[1], ("showNumPages", "true")];
        let pages = Question { place: "common_crawl/pages", query, ..captures }.ask(visit)?.count;
        tally.gap = tally.gap.or_else(|| (pages > MAX_PAGES).then(|| has_more(service)));
        for page in 1..pages.min(MAX_PAGES) {
            if tally.count < ENOUGH_PAGES {
                tally.add(service, captures.page(visit, page, Some(&format!("page={page}"))))?;
            }
        }
    }
    let none = Verdict::fail(format!("{index} has no page of {domain}"));
    counted(&tally, ENOUGH_PAGES, "page", |pages| format!("{index} has {pages} of {domain}"), none)
}

fn hacker_news(visit: &mut Visit) -> Checking<Verdict> {
    let domain = owner(visit)?.domain;
    // Quotation marks turn off the search's typo tolerance.
    let phrase = format!("\"{domain}\"");
    let query = &[("query", phrase.as_str()), ("hitsPerPage", "50")];
    let question = Question { service: Service::HackerNews, place: "hacker_news", path: "search", query };
    let tally = question.search(visit, |tally| tally.count >= ENOUGH_MENTIONS)?;
    let none = Verdict::not_applicable(format!("Hacker News has no mention of {domain}"));
    counted(&tally, ENOUGH_MENTIONS, "mention", |mentions| format!("Hacker News has {mentions} of {domain}"), none)
}

fn counted(tally: &Tally, enough: u32, noun: &str, says: impl Fn(&str) -> String, none: Verdict) -> Checking<Verdict> {
    let counted = count(tally.count.into(), noun);
    if tally.count >= enough {
        return Ok(Verdict::pass(says(&format!("at least {counted}"))));
    }
    tally.whole()?;
    Ok(if tally.count == 0 { none } else { Verdict::half(says(&counted)) })
}

fn wikipedia(visit: &mut Visit) -> Checking<Verdict> {
    let owner = owner(visit)?;
    let (name, domain) = (owner.name, owner.domain);
    let mut search = |place, terms: String| {
        let linked = format!("*.{domain}");
        let query = &[
            ("action", "query"),
            ("format", "json"),
            ("formatversion", "2"),
            ("generator", "search"),
            ("gsrsearch", &terms),
            ("gsrlimit", "50"),
            ("prop", "extlinks|pageprops"),
            ("elquery", &linked),
            ("ellimit", "max"),
            ("ppprop", "disambiguation"),
        ];
        let question = Question { service: Service::Wikipedia, place, path: "api.php", query };
        question.search(visit, |tally| tally.has(Ownership::Domain))
    };
    let by_title = search("wikipedia/title", format!("intitle:\"{name}\""))?;
    // A domain joins a name's words (`acmemail`) and a title does not, so also search article sources for the domain.
    let by_source = if by_title.has(Ownership::Domain) {
        Tally::default()
    } else {
        search("wikipedia/source", format!("insource:\"{domain}\""))?
    };
    match Entry::best(by_title.best.iter().chain(&by_source.best).cloned()) {
        Some(article) if article.tie == Ownership::Domain => {
            Ok(Verdict::pass(format!("the article \"{}\" links {domain}", article.name)))
        }
        Some(article) if article.tie == Ownership::HomeLink => Err(unmeasured(format!(
            "the article \"{}\" links the home page, but its title does not show that it is about the site",
            article.name
        ))),
        Some(article) => {
            by_source.whole().or(by_title.whole())?;
            Ok(Verdict::half(format!("the article \"{}\" does not link {domain}", article.name)))
        }
        None => {
            by_title.whole().and(by_source.whole())?;
            no_article(visit, name)
        }
    }
}

/// Each language has a Wikipedia of its own, so the verdict names the one that was searched.
fn no_article(visit: &Visit, name: &str) -> Checking<Verdict> {
    if !visit.edition().has(Change::OutsideServices) {
        return Ok(Verdict::fail(format!("Wikipedia has no article on \"{name}\"")));
    }
    require_searchable(name)?;
    let address = visit.plan.services.get(&Service::Wikipedia).and_then(|address| Url::parse(&address.url).ok());
    let wiki = address.as_ref().and_then(Url::host_str).unwrap_or("Wikipedia");
    Ok(Verdict::fail(format!("a search of {wiki} finds no article on \"{name}\"")))
}
