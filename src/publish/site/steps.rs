//! A path's six steps: who does each and why. Each step expands to show the sealed exchanges behind it.

use maud::{Markup, html};
use sealgrade_log::Digest;

use sealgrade_method::cited::Cited;
use sealgrade_method::policy::{Policy, Step};
use sealgrade_verifier::release::{StepView, Twin};

use super::exchanges::Exchanges;
use super::parts::{question, sign, text, who};

/// What one card's steps are shown from.
#[derive(Clone, Copy)]
pub(super) struct Steps<'s> {
    pub twin: &'s Twin<'s>,
    pub policy: &'s Policy,
    pub exchanges: &'s Exchanges<'s>,
}

/// Each step links to its place in [`Steps::graded_path`].
pub(super) fn at_a_glance(steps: &[StepView]) -> Markup {
    html! {
        ol.glance aria-label="The six steps at a glance" {
            @for view in steps {
                li { a href={ "#" (anchor(view.step)) } { (sign(view.outcome)) div { span { (view.step.title()) } " " small { (who(view.outcome)) } } } }
            }
        }
    }
}

fn anchor(step: Step) -> String {
    format!("step-{step}")
}

impl Steps<'_> {
    pub fn graded_path(self) -> Markup {
        html! { ol.path { @for view in &self.twin.steps { li class=(view.outcome) id=(anchor(view.step)) { (self.step(view)) } } } }
    }

    pub fn other_path(self, steps: &[StepView]) -> Markup {
        html! { ol.path { @for view in steps { li class=(view.outcome) { (self.step(view)) } } } }
    }

    /// The exchange that a note or a path cites, in a collapsed `details` element.
    pub fn cited(self, evidence: Option<Digest>) -> Markup {
        html! {
            @if let Some(cited) = evidence.and_then(|address| self.twin.exchange(address)) {
                details { summary { (self.exchanges.count(1, "exchange")) } (self.exchanges.show(cited)) }
            }
        }
    }

    fn step(self, view: &StepView) -> Markup {
        let mut cited: Vec<&Cited> = view.evidence.iter().filter_map(|address| self.twin.exchange(*address)).collect();
        cited.sort_by_key(|cited| cited.seq);
        let acts: Vec<_> = view.acts.iter().map(|act| text(self.policy.act_in_words(act))).collect();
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
                    p.aside { "This is based on a page that the listing names. The probe checks whether it is there, not what it says." }
                }
                @if !cited.is_empty() {
                    details {
                        summary { (self.exchanges.count(cited.len(), "exchange")) span.unseen { " behind " (view.step.title()) } }
                        @for cited in cited { (self.exchanges.show(cited)) }
                        p.aside { "Rule " code { (text(view.rule)) } " of the pinned policy." }
                    }
                }
            }
        }
    }
}
