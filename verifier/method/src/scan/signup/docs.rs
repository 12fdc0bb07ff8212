//! The docs check: whether `/llms.txt` and `/openapi.json` exist, and whether the docs tell a program how to get and
//! send credentials.

use sealgrade_model::reading::scan::flow::{Leads, Step};
use url::Url;

use super::judge::{self, Judgement, Question};
use super::permission::{self, Permission};
use super::{Page, form, open, terms};
use crate::scan::visit::{Checking, Stop, Visit};
use crate::scan::{Check, Part, Verdict};

const MAX_PAGES: usize = 5;
const EXPLAINS: &str = "the docs tell a program how to get and send credentials";
const QUESTION: Question = Question {
    name: "docs",
    asks: "The text is from a service's documentation. Does it tell a program both how to get credentials and how to \
           send them with a request? If yes, quote the sentence that says how to send them. If no, quote the sentence \
           that comes closest.",
};

pub(super) const DOCS: Check = Check {
    id: "docs",
    title: "Docs for programs",
    passes: "`/llms.txt` exists (4), `/openapi.json` is an OpenAPI document (3) and, model-judged, the docs tell a \
             program how to get and send credentials (3).",
    own_choice: Some(
        "The judge reads one page: the first that speaks of keys, of the linked docs, their pages on authentication \
         and `/llms.txt`.",
    ),
    run: |visit| permission::require(visit, docs),
};

/// The docs page for the judge to read: the first that mentions keys, or else the first with any text. A page about
/// keys is preferred to the page that links to it.
pub(super) fn text<'a>(visit: &mut Visit<'_, 'a>) -> Checking<Option<Page<'a>>> {
    let urls = |page: &Page, leads| page.flow.links_to(leads).filter_map(|link| Url::parse(link).ok()).collect();
    let mut indexes: Vec<Url> = urls(&form::first_page(visit)?, Leads::Docs);
    indexes.truncate(2);
    let (mut first, mut unseen, mut opened) = (None, None, Vec::new());
    for index in indexes.into_iter().map(Some).chain([None]) {
        let index = if index.is_some() { index } else { visit.file("/llms.txt")?.map(|file| file.url) };
        let (mut waiting, mut best) = (Vec::from_iter(index), None::<Page>);
        while let Some(url) = waiting.pop().filter(|url| !opened.contains(url) && opened.len() < MAX_PAGES) {
            match open(visit, Step::Docs, &url) {
                Ok(page) if page.is_there() && page.flow.text.len() >= judge::MIN_TEXT => {
                    waiting.extend(urls(&page, Leads::Keys).into_iter().take(usize::from(best.is_none())));
                    best = best.filter(|_| !page.flow.names_keys).or(Some(page));
                }
                Ok(_) => {}
                Err(Stop::Missing) => return Err(Stop::Missing),
                Err(why) => unseen = unseen.or(Some(why)),
            }
            opened.push(url);
        }
        if best.as_ref().is_some_and(|page| page.flow.names_keys) {
            return Ok(best);
        }
        first = first.or(best);
    }
    unseen.map_or(Ok(first), Err)
}

fn docs(visit: &mut Visit, permission: &Permission) -> Checking<Verdict> {
    let index = visit.first_file(["/llms.txt"], |seen| seen.content.file.as_ref()?.text.as_ref().map(drop));
    let openapi = visit.first_file(["/openapi.json"], |seen| seen.content.file.as_ref()?.openapi.map(drop));
    let explains = explains(visit, permission);
    let file = |name: &'static str, worth, found: Checking<Option<()>>| match found.map(|hit| hit.is_some()) {
        Ok(is_there) => {
            let says = format!("{name} is {}", if is_there { "there" } else { "missing" });
            Ok((Part { worth, ..Part::even(name, is_there) }, says))
        }
        Err(stop) => judge::part(name, worth, Err(stop)),
    };
    let explains = match explains.transpose() {
        Some(said) => judge::part(EXPLAINS, 3, said)?,
        None => (Part { worth: 3, ..Part::even(EXPLAINS, false) }, "no docs are linked".into()),
    };
    let found = [file("/llms.txt", 4, index)?, file("/openapi.json", 3, openapi)?, explains];
    let (parts, says): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    Ok(Verdict::of_parts(parts, says.join("; ")))
}

/// Asks the judge about the docs. This is the scan's second call: it waits for the one about the terms, and may spend
/// only what remains of the allowance.
fn explains(visit: &mut Visit, permission: &Permission) -> Checking<Option<Judgement>> {
    let judge = judge::configured(permission)?;
    let spent = visit.uncited(|visit| terms::ruled(visit, permission));
    let Some(page) = text(visit)? else { return Ok(None) };
    let spent = match spent {
        Err(Stop::Missing) => return Err(Stop::Missing),
        ruled => ruled.map_or(0, |ruled| ruled.cost),
    };
    judge.ask(visit, &QUESTION, &page.flow.text, judge.allowance.saturating_sub(spent))?.verdict.map(Some)
}
