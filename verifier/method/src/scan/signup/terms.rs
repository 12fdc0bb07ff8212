//! Checks on the terms of service: how the sign-up presents them, and whether they let a program have an account.

use sealgrade_model::edition::Change;
use sealgrade_model::reading::scan::flow::{Consent, Leads, Step};
use url::Url;

use super::excerpt::Topic;
use super::judge::{self, JudgeCall, Question};
use super::permission::{self, Permission};
use super::{docs, form, open};
use crate::scan::visit::{Checking, Stop, Visit, first_of, unmeasured};
use crate::scan::{Check, Verdict};

const MAX_LINKS: usize = 3;
pub(super) const QUESTION: Question = Question {
    name: "terms",
    asks: "The text is from a service's terms. Do these terms leave a program or an AI agent free to open and use an \
           account? Answer no only if they forbid automated, bot or non-human accounts or sign-ups, and quote that \
           rule. Otherwise answer yes, and quote the sentence that comes closest to saying who may have an account.",
    topic: Topic::Automation,
    is_met_by_a_sentence: false,
};

pub(super) const IN_FLOW: Check = Check {
    id: "terms_in_flow",
    title: "The sign-up shows the terms",
    passes: "The form has a checkbox for the terms (10). Wording such as \"by signing up\" earns 8, and a link alone 4.",
    own_choice: None,
    run: |visit| permission::require(visit, |visit, _| in_flow(visit)),
};

pub(super) const ALLOW_AGENTS: Check = Check {
    id: "terms_allow_agents",
    title: "The terms allow agents",
    passes: "Model-judged: the terms do not forbid automated accounts.",
    own_choice: Some(
        "Unmeasured if no terms are linked. In long terms, sentences on automation are read first; unmeasured unless \
         the judge can read them all.",
    ),
    run: |visit| permission::require(visit, allow_agents),
};

/// Asks the judge about the terms. This call waits for the one about the docs, which mostly costs far less than its
/// share: terms can be judged only with every sentence on automation. In edition 1 it came first.
pub(super) fn ruled(visit: &mut Visit, permission: &Permission) -> Checking<JudgeCall> {
    let judge = judge::configured(visit, permission)?;
    let way = match form::way(visit) {
        Err(Stop::Missing) => return Err(Stop::Missing),
        way => way.ok().map(|way| way.page),
    };
    let pages = way.into_iter().chain([form::first_page(visit)?]);
    let links = pages.flat_map(|page| page.flow.links_to(Leads::Terms)).filter_map(|link| Url::parse(link).ok());
    let readable = links.take(MAX_LINKS).map(|url| {
        let page = open(visit, Step::Terms, &url)?;
        Ok(Some(page.flow).filter(|flow| page.is_there() && flow.text.len() >= judge::MIN_TEXT))
    });
    let terms = first_of(readable)?.ok_or_else(|| unmeasured("no terms that can be read are linked"))?;
    let spent = match visit.edition().has(Change::FittedJudge) {
        true => visit.uncited(|visit| docs::spent(visit, judge))?,
        false => 0,
    };
    judge.ask(visit, &QUESTION, terms, judge.allowance.saturating_sub(spent))
}

fn in_flow(visit: &mut Visit) -> Checking<Verdict> {
    let flow = form::way(visit)?.page.flow;
    Ok(match flow.consent {
        Some(Consent::Checkbox) => Verdict::share(10, 10, "the form has a checkbox for the terms"),
        Some(Consent::Wording) => Verdict::share(8, 10, "the page says that signing up accepts the terms"),
        _ if flow.has_unknown_words => {
            Verdict::unmeasured("the sign-up page is in a language that this check does not know")
        }
        _ if flow.is_partial => Verdict::unmeasured("the sign-up page is longer than a scan reads"),
        Some(Consent::Link) => Verdict::share(4, 10, "the page only links the terms"),
        None => Verdict::share(0, 10, "the sign-up page does not mention the terms"),
    })
}

fn allow_agents(visit: &mut Visit, permission: &Permission) -> Checking<Verdict> {
    let JudgeCall { verdict, .. } = ruled(visit, permission)?;
    let (part, says) = judge::part("the terms do not forbid automated accounts", 5, verdict)?;
    Ok(Verdict::of_parts(vec![part], says))
}
