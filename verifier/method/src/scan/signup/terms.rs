//! Checks on the terms of service: how the sign-up presents them, and whether they let a program have an account.

use sealgrade_model::reading::scan::flow::{Consent, Leads, Step};
use url::Url;

use super::judge::{self, JudgeCall, Question};
use super::permission::{self, Permission};
use super::{form, open};
use crate::scan::visit::{Checking, Stop, Visit, first_of, unmeasured};
use crate::scan::{Check, Verdict};

const MAX_LINKS: usize = 3;
const QUESTION: Question = Question {
    name: "terms",
    asks: "The text is from a service's terms. Do these terms leave a program or an AI agent free to open and use an \
           account? Answer no only if they forbid automated, bot or non-human accounts or sign-ups, and quote that \
           rule. Otherwise answer yes, and quote the sentence that comes closest to saying who may have an account.",
};

pub(super) const IN_FLOW: Check = Check {
    id: "terms_in_flow",
    title: "The terms are in the flow",
    passes: "The form has a checkbox for the terms (10). Wording such as \"by signing up\" earns 8, and a link alone 4.",
    own_choice: None,
    run: |visit| permission::require(visit, |visit, _| in_flow(visit)),
};

pub(super) const ALLOW_AGENTS: Check = Check {
    id: "terms_allow_agents",
    title: "The terms allow agents",
    passes: "Model-judged: the terms do not forbid automated accounts.",
    own_choice: Some(
        "With no terms linked, it is unmeasured. Of long terms, the sentences on automation are read first.",
    ),
    run: |visit| permission::require(visit, allow_agents),
};

/// Asks the judge about the terms. This is the first of a scan's two calls to it.
pub(super) fn ruled(visit: &mut Visit, permission: &Permission) -> Checking<JudgeCall> {
    let judge = judge::configured(permission)?;
    let way = match form::way(visit) {
        Err(Stop::Missing) => return Err(Stop::Missing),
        way => way.ok().map(|way| way.page),
    };
    let pages = way.into_iter().chain([form::first_page(visit)?]);
    let links = pages.flat_map(|page| page.flow.links_to(Leads::Terms)).filter_map(|link| Url::parse(link).ok());
    let texts = links.take(MAX_LINKS).map(|url| {
        let page = open(visit, Step::Terms, &url)?;
        Ok(Some(page.flow.text.as_str()).filter(|text| page.is_there() && text.len() >= judge::MIN_TEXT))
    });
    let text = first_of(texts)?.ok_or_else(|| unmeasured("no terms that can be read are linked"))?;
    judge.ask(visit, &QUESTION, text, judge.allowance)
}

fn in_flow(visit: &mut Visit) -> Checking<Verdict> {
    Ok(match form::way(visit)?.page.flow.consent {
        Some(Consent::Checkbox) => Verdict::share(10, 10, "the form has a checkbox for the terms"),
        Some(Consent::Wording) => Verdict::share(8, 10, "the page says that signing up accepts the terms"),
        Some(Consent::Link) => Verdict::share(4, 10, "the page only links the terms"),
        None => Verdict::share(0, 10, "the sign-up page does not mention the terms"),
    })
}

fn allow_agents(visit: &mut Visit, permission: &Permission) -> Checking<Verdict> {
    let JudgeCall { verdict, .. } = ruled(visit, permission)?;
    let (part, says) = judge::part("the terms do not forbid automated accounts", 5, verdict)?;
    Ok(Verdict::of_parts(vec![part], says))
}
