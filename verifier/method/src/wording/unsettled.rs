//! Why a probe did not settle, as a twin or the index says it.

use sealgrade_log::text::clip;
use sealgrade_model::edition::Edition;

use crate::cited::Cited;
use crate::probe::findings::Reachability;

const MAX_URL: usize = 200;

/// Each `String` here is the wording of another variant.
pub enum Unsettled<'a> {
    NothingAnswered { example: Option<String> },
    NoAnswer { sent: Option<&'a Cited>, why: &'a str },
    OnePage { interface: &'a str },
    SetAside { interface: &'a str, reachability: Reachability, request: Option<String> },
    Waits { first: String, others: usize },
}

impl Unsettled<'_> {
    pub fn words(self, edition: Edition) -> String {
        match self {
            Self::NothingAnswered { example: None } => "nothing answered".to_owned(),
            Self::NothingAnswered { example: Some(example) } => format!("nothing answered: {example}"),
            Self::NoAnswer { sent: None, why } => format!("a request was not sent: {why}"),
            Self::NoAnswer { sent: Some(sent), why } => {
                let url = sent.url.split('?').next().unwrap_or_default();
                format!("{} {} got no answer: {why}", sent.method, clip(url, MAX_URL))
            }
            Self::OnePage { interface } => {
                format!("the interface {interface} got a web page, which a later probe must confirm")
            }
            Self::SetAside { interface, reachability, request } => {
                let request = request.map(|request| format!(" ({request})")).unwrap_or_default();
                format!(
                    "the interface {interface} is set aside: {}{request}",
                    super::reachability(edition, reachability)
                )
            }
            Self::Waits { first, others: 0 } => first,
            Self::Waits { first, others } => format!("{first} (and {others} more)"),
        }
    }
}
