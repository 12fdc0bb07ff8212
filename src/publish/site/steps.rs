//! A path's six steps: who does each and why. Each step expands to show the sealed exchanges behind it.

use maud::{Markup, html};
use sealgrade_log::Digest;
use sealgrade_log::text::{clip, count};
use sealgrade_method::cited::Cited;
use sealgrade_method::policy::Policy;
use sealgrade_model::headers::REDACTED;
use sealgrade_verifier::release::{StepView, Twin};

use super::parts::{outside_link, question, sign, text, who};

/// The most bytes of a URL that a page shows. Its record has the rest.
const MAX_URL: usize = 320;

pub(super) fn path(steps: &[StepView], twin: &Twin, policy: &Policy) -> Markup {
    html! { ol.path { @for view in steps { li class=(view.outcome) { (step(view, twin, policy)) } } } }
}

pub(super) fn at_a_glance(steps: &[StepView]) -> Markup {
    html! {
        ol.glance aria-label="The six steps at a glance" {
            @for view in steps { li { (sign(view.outcome)) div { (view.step.title()) " " small { (who(view.outcome)) } } } }
        }
    }
}

fn step(view: &StepView, twin: &Twin, policy: &Policy) -> Markup {
    let cited: Vec<&Cited> = view.evidence.iter().filter_map(|address| twin.exchange(*address)).collect();
    let acts: Vec<_> = view.acts.iter().map(|act| text(policy.acts.get(act).unwrap_or(act))).collect();
    html! {
        (sign(view.outcome))
        div.step {
            div.step-head {
                h3 { (view.step.title()) }
                span.who { (who(view.outcome)) }
            }
            p.question { (question(view.step)) }
            p { (text(view.reason)) @if !acts.is_empty() { " " strong { "A person must " (acts.join(", and ")) "." } } }
            @if cited.iter().any(|cited| cited.place.starts_with("page/")) {
                p.aside { "This rests on a page that the listing names. The probe checks whether it is there, not what it says." }
            }
            @if !cited.is_empty() {
                details {
                    summary { (count(cited.len() as u64, "sealed exchange")) span.unseen { " behind " (view.step.title()) } }
                    @for cited in cited { (exchange(cited)) }
                    p.aside { "Rule " code { (text(view.rule)) } " of the pinned policy." }
                }
            }
        }
    }
}

/// The exchange that a note or a path cites, in a collapsed `details` element.
pub(super) fn cited(evidence: Option<Digest>, twin: &Twin) -> Markup {
    html! {
        @if let Some(cited) = evidence.and_then(|address| twin.exchange(address)) {
            details { summary { "1 sealed exchange" } (exchange(cited)) }
        }
    }
}

pub(super) fn exchange(cited: &Cited) -> Markup {
    // Link only to pages and documents. Following a job's URL or an authorization request would have side effects.
    let is_for_reading = ["page/", "document/", "link/"].iter().any(|place| cited.place.starts_with(place));
    // A URL with a part that is held, or that was cut, is not the one that was asked.
    let (url, is_cut) = (clip(&cited.url, MAX_URL), cited.url.len() > MAX_URL);
    let is_whole = !is_cut && !url.ends_with('…') && !url.contains(REDACTED);
    html! {
        div.exchange {
            p.request {
                b { (cited.method) } " "
                @if is_for_reading && is_whole { (outside_link(url)) } @else { (text(url)) @if is_cut { "…" } }
            }
            p { @if let Some(status) = cited.status { b.status { (status) } " " } (text(&cited.says)) }
            p.record { "record " (cited.seq) " · " (cited.address) }
        }
    }
}

#[cfg(test)]
mod tests {
    use sealgrade_model::exchange::Kind;
    use sealgrade_model::http::Method;

    use super::*;

    #[test]
    fn only_a_whole_url_is_a_link_and_a_long_one_is_cut() {
        let long = "é".repeat(MAX_URL);
        for (path, is_link) in [("docs", true), ("(held)/docs", false), ("docs…", false), (&long, false)] {
            let (place, says, url) = ("link/0".into(), String::new(), format!("https://acme.example/{path}"));
            let (address, answer, method) = (Digest::of(b""), Kind::Page, Method::Get);
            let page =
                exchange(&Cited { address, answer, method, place, says, seq: 0, status: None, url }).into_string();
            assert_eq!((page.contains("href"), page.contains(&long)), (is_link, false), "{path}");
        }
    }
}
