//! The docs check: whether `/llms.txt` and `/openapi.json` exist, and whether the docs tell a program how to get and
//! send credentials.

use sealgrade_log::text::clip;
use sealgrade_model::edition::Change;
use sealgrade_model::reading::scan::flow::{Leads, Step};
use url::Url;

use super::excerpt::Topic;
use super::judge::{self, JudgeCall, Question};
use super::permission::{self, Permission};
use super::{Page, form, open, terms};
use crate::asking::inputs::Judge;
use crate::scan::visit::{Checking, Seen, Stop, Visit, unmeasured};
use crate::scan::{Check, Part, Verdict};

const MAX_PAGES: usize = 5;
const NO_DOCS: &str = "no docs are linked";
const EXPLAINS: &str = "the docs tell a program how to get and send credentials";
pub(super) const QUESTION: Question = Question {
    name: "docs",
    asks: "The text is from a service's documentation. Does it tell a program both how to get credentials and how to \
           send them with a request? If yes, quote the sentence that says how to send them. If no, quote the sentence \
           that comes closest.",
    topic: Topic::Credentials,
    is_met_by_a_sentence: true,
};

pub(super) const DOCS: Check = Check {
    id: "docs",
    title: "Docs for programs",
    passes: "`/llms.txt` exists (4), `/openapi.json` is an OpenAPI document (3) and, model-judged, the docs tell a \
             program how to get and send credentials (3).",
    own_choice: Some(
        "The judge reads the first page that mentions keys among the linked docs, their authentication pages and \
         `/llms.txt`. A no is unmeasured if the docs say more on keys than it saw.",
    ),
    run: |visit| permission::require(visit, docs),
};

/// What a search for the docs met.
#[derive(Default)]
struct Search<'a> {
    /// The page for the judge: the first that mentions keys, or else the first with any text. A page about keys is
    /// preferred to the page that links to it.
    chosen: Option<Page<'a>>,
    asked: Vec<Url>,
    /// Every page that answered, whatever its status.
    answered: Vec<Page<'a>>,
    /// Why a page gave no answer.
    unseen: Option<Stop>,
}

/// The docs page for the judge to read.
pub(super) fn text<'a>(visit: &mut Visit<'_, 'a>) -> Checking<Option<Page<'a>>> {
    Ok(search(visit)?.chosen)
}

/// What the call about the docs cost.
pub(super) fn spent(visit: &mut Visit, judge: &Judge) -> Checking<u32> {
    let page = text(visit).and_then(|page| page.ok_or_else(|| unmeasured(NO_DOCS)));
    judge::spent_on(page.and_then(|page| ruled(visit, judge, &page)))
}

fn search<'a>(visit: &mut Visit<'_, 'a>) -> Checking<Search<'a>> {
    let mut indexes = links(&form::first_page(visit)?, Leads::Docs);
    indexes.truncate(2);
    let mut met = Search::default();
    for index in indexes.into_iter().map(Some).chain([None]) {
        let index = if index.is_some() { index } else { visit.file("/llms.txt")?.map(|file| file.url) };
        let (mut waiting, mut best) = (Vec::from_iter(index), None::<Page>);
        while let Some(url) = waiting.pop().filter(|url| !met.asked.contains(url) && met.asked.len() < MAX_PAGES) {
            match open(visit, Step::Docs, &url) {
                Ok(page) => {
                    if has_text(&page) {
                        waiting.extend(links(&page, Leads::Keys).into_iter().take(usize::from(best.is_none())));
                        best = best.filter(|_| !page.flow.names_keys).or(Some(page.clone()));
                    }
                    met.answered.push(page);
                }
                Err(Stop::Missing) => return Err(Stop::Missing),
                Err(why) => met.unseen = met.unseen.or(Some(why)),
            }
            met.asked.push(url);
        }
        if best.as_ref().is_some_and(|page| page.flow.names_keys) {
            return Ok(Search { chosen: best, ..met });
        }
        met.chosen = met.chosen.or(best);
    }
    met.unseen.clone().map_or(Ok(met), Err)
}

impl Search<'_> {
    /// Unmeasured if a page other than the chosen one may say what that does not.
    fn require_no_other_page(&self) -> Checking<()> {
        self.unseen.clone().map_or(Ok(()), Err)?;
        let is_chosen = |url: &Url| self.chosen.as_ref().is_some_and(|chosen| chosen.url == *url);
        for page in &self.answered {
            if !has_text(page) && !matches!(page.status, 404 | 410) {
                return Err(unreadable(page));
            }
            let linked = links(page, Leads::Keys).into_iter().filter(|url| has_text(page) && !self.asked.contains(url));
            let mut on_keys = linked.chain((has_text(page) && page.flow.names_keys).then(|| page.url.clone()));
            if let Some(other) = on_keys.find(|url| !is_chosen(url)) {
                return Err(unmeasured(format!(
                    "the judge reads one page, and {} also covers keys",
                    clip(other.path(), 80)
                )));
            }
        }
        Ok(())
    }
}

/// Links are told by their words, so that none was found shows nothing unless the whole page could be read.
fn require_known_links(page: &Page) -> Checking<()> {
    let why = match (page.flow.is_partial, page.flow.has_unknown_words) {
        (true, _) => "is longer than a scan reads",
        (_, true) => "is in a language in which a scan cannot recognise links to docs about keys",
        _ => return Ok(()),
    };
    Err(unmeasured(format!("{} {why}", clip(page.url.path(), 80))))
}

fn links(page: &Page, leads: Leads) -> Vec<Url> {
    page.flow.links_to(leads).filter_map(|link| Url::parse(link).ok()).collect()
}

fn has_text(page: &Page) -> bool {
    page.is_there() && page.flow.text.len() >= judge::MIN_TEXT
}

fn unreadable(page: &Page) -> Stop {
    unmeasured(format!("{} returned no text that a scan can read (status {})", clip(page.url.path(), 80), page.status))
}

fn docs(visit: &mut Visit, permission: &Permission) -> Checking<Verdict> {
    let is_text = |seen: &Seen| seen.content.file.as_ref()?.text.as_ref().map(drop);
    let is_openapi = |seen: &Seen| seen.content.file.as_ref()?.openapi.map(drop);
    let index = file(visit, "/llms.txt", 4, "plain text", is_text);
    let openapi = file(visit, "/openapi.json", 3, "an OpenAPI document", is_openapi);
    let explains = explains(visit, permission).or_else(|stop| judge::part(EXPLAINS, 3, Err(stop)));
    let (parts, says): (Vec<_>, Vec<_>) = [index?, openapi?, explains?].into_iter().unzip();
    Ok(Verdict::of_parts(parts, says.join("; ")))
}

/// The part that a file of this `kind` earns, and a sentence that describes it.
fn file(
    visit: &mut Visit,
    path: &'static str,
    worth: u32,
    kind: &str,
    holds: fn(&Seen) -> Option<()>,
) -> Checking<(Part, String)> {
    let is_there = match visit.first_file([path], holds) {
        Ok(found) => found.is_some(),
        Err(stop) => return judge::part(path, worth, Err(stop)),
    };
    let says = if is_there {
        format!("{path} is there")
    } else if visit.edition().has(Change::FittedJudge) && visit.file(path)?.is_some() {
        format!("{path} is there, but is not {kind}")
    } else {
        format!("{path} is missing")
    };
    Ok((Part { worth, ..Part::even(path, is_there) }, says))
}

fn explains(visit: &mut Visit, permission: &Permission) -> Checking<(Part, String)> {
    let judge = judge::configured(visit, permission)?;
    if !visit.edition().has(Change::FittedJudge) {
        return explains_in_edition_1(visit, permission, judge);
    }
    let met = search(visit)?;
    let Some(page) = &met.chosen else {
        let first = form::first_page(visit)?;
        if !first.is_there() || first.flow.is_shell {
            return Err(unreadable(&first));
        }
        require_known_links(&first)?;
        met.require_no_other_page()?;
        let broken = met.answered.first().map(|page| format!("{} answers {}", clip(page.url.path(), 80), page.status));
        return Ok(unexplained(broken.as_deref().unwrap_or(NO_DOCS)));
    };
    let said = ruled(visit, judge, page)?.verdict?;
    if !said.is_yes {
        judge::require_whole_topic(said.coverage)?;
        require_known_links(page)?;
        met.require_no_other_page()?;
    }
    judge::part(EXPLAINS, 3, Ok(said))
}

/// The first of a scan's two calls to the judge.
fn ruled(visit: &mut Visit, judge: &Judge, page: &Page) -> Checking<JudgeCall> {
    judge.ask(visit, &QUESTION, page.flow, judge.first_share())
}

/// Edition 1 asked about the terms first, and took any no for a failure.
fn explains_in_edition_1(visit: &mut Visit, permission: &Permission, judge: &Judge) -> Checking<(Part, String)> {
    let spent = judge::spent_on(visit.uncited(|visit| terms::ruled(visit, permission)));
    let Some(page) = text(visit)? else { return Ok(unexplained(NO_DOCS)) };
    let call = judge.ask(visit, &QUESTION, page.flow, judge.allowance.saturating_sub(spent?))?;
    judge::part(EXPLAINS, 3, call.verdict)
}

fn unexplained(why: &str) -> (Part, String) {
    (Part { worth: 3, ..Part::even(EXPLAINS, false) }, why.to_owned())
}
