//! The ways to each better letter. Each change expands to show what to serve, and what to change in the listing.

use maud::{Markup, html};

use super::parts::{code_block, letter, with_code};
use crate::report::advice::{Advice, HowTo};
use crate::report::formats::lines;

/// `names_interfaces` is for a listing that has more than one.
pub(super) fn ladder(ladder: &[Advice], names_interfaces: bool) -> Markup {
    html! {
        p.lede { "The smallest changes that reach each better letter. Each option is enough by itself." }
        @for advice in ladder {
            div.advice {
                h3 {
                    "To reach " (letter(advice.letter))
                    @if let Some(condition) = advice.condition() { " " (condition) }
                    @if let Some(interface) = advice.interface.filter(|_| names_interfaces) { " " small { "by " code { (interface) } } }
                }
                ul { @for one in &advice.changes { li { (change(one)) } } }
            }
        }
    }
}

fn change(HowTo { title, how, serve, listing, .. }: &HowTo) -> Markup {
    html! {
        strong { (title) "." } " " (with_code(how))
        details {
            summary { "What to change" span.unseen { ": " (title) } }
            @for sample in serve { (placed(&sample.place, &sample.text)) }
            @for edit in listing { (placed(&edit.place, &edit.as_diff())) }
        }
    }
}

pub(super) fn placed(place: &str, code: &str) -> Markup {
    html! { p.place { (with_code(place)) ":" } (code_block(&lines(code))) }
}
