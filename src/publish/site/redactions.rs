//! Says on a listing's pages how many of its records were withheld, and why.

use maud::{Markup, html};
use sealgrade_log::text::count;
use sealgrade_verifier::redaction::Redacted;

use super::parts::{date, text};

pub(super) fn panel(redactions: &[Redacted]) -> Markup {
    let total = redactions.iter().map(|redacted| redacted.records).sum();
    html! {
        @if !redactions.is_empty() {
            section.panel #withheld {
                h2 { (count(total, "record")) " withheld" }
                ol.history {
                    @for Redacted { at, reason, records, seq } in redactions.iter().rev() {
                        li {
                            div {
                                bdi { (text(reason)) }
                                small { (count(*records, "record")) " on " (date(*at)) ", by record " (seq) }
                            }
                        }
                    }
                }
                p.aside.after { "The operator removed their contents from the log. No letter or score depends on them." }
            }
        }
    }
}
