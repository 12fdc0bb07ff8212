//! Shows a sealed exchange: the request as it was sent, then the response's status, sealed headers and meaning.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use maud::{Markup, html};
use sealgrade_log::text::{clip, count};
use sealgrade_method::cited::Cited;
use sealgrade_model::exchange::Exchange;
use sealgrade_model::headers::REDACTED;
use sealgrade_verifier::catalog::Entry;
use serde::Serialize;

use super::parts::{outside_link, text};
use crate::store;

/// The most bytes that a page shows of a URL, a header or a request's body. The record has the rest.
const MAX_SHOWN: usize = 320;

/// Gives these records of the log, as a segment has them.
pub type Log<'l> = &'l mut dyn FnMut(Range<u64>) -> Result<Vec<u8>>;

/// The records of the probe and the scan that a listing's pages rest on. The catalog keeps each exchange only in brief, so
/// its headers and its body come from here.
pub(super) struct Sealed {
    lines: Vec<u8>,
}

/// The body of each of those records, by its `seq`. `None` for a probe or a scan that is in no log.
pub(super) struct Exchanges<'s>(Option<BTreeMap<u64, &'s [u8]>>);

impl Sealed {
    pub fn runs(entry: &Entry) -> impl Iterator<Item = Range<u64>> {
        entry.records_in_use().map(|span| span.first..span.last + 1)
    }

    pub fn read(entry: &Entry, log: Log) -> Result<Self> {
        Ok(Self { lines: Self::runs(entry).map(log).collect::<Result<Vec<_>>>()?.concat() })
    }

    pub fn exchanges(&self) -> Result<Exchanges<'_>> {
        Ok(Exchanges(Some(store::records(&self.lines)?.into_iter().map(|record| (record.seq, record.body)).collect())))
    }
}

impl Exchanges<'_> {
    pub fn unsealed() -> Self {
        Self(None)
    }

    /// Such as "2 sealed exchanges".
    pub fn count(&self, number: usize, noun: &str) -> String {
        count(number as u64, &format!("{}{noun}", if self.0.is_some() { "sealed " } else { "" }))
    }

    pub fn show(&self, cited: &Cited) -> Markup {
        // A record that was withheld while the page was being made is no exchange. That page is made again.
        let sealed = self.0.as_ref().and_then(|records| Exchange::parse(records.get(&cited.seq)?).ok());
        let received =
            sealed.as_ref().and_then(Exchange::response).into_iter().flat_map(|response| &response.headers.0);
        // Link only to pages and documents. Following a job's URL or an authorization request would have side effects.
        let is_for_reading = ["page/", "document/", "link/"].iter().any(|place| cited.place.starts_with(place));
        // A URL with a part that is held, or that was cut, is not the one that was asked.
        let url = &cited.url;
        let is_whole = url.len() <= MAX_SHOWN && !url.ends_with('…') && !url.contains(REDACTED);
        html! {
            div.exchange {
                p.request { b { (cited.method) } " " @if is_for_reading && is_whole { (outside_link(url)) } @else { (brief(url)) } }
                @if let Some(Exchange { request, .. }) = &sealed {
                    @for (name, value) in &request.headers { p.wire { (text(name)) ": " (brief(value)) } }
                    @if let Some(body) = request.body.as_deref().filter(|body| !body.is_empty()) { p.wire.body { (brief(body)) } }
                }
                p.answer { @if let Some(status) = cited.status { b.status { (status) } " " } (text(&cited.says)) }
                @for (name, values) in received {
                    @for value in values.lines() { p.wire { (std::fmt::from_fn(|f| name.serialize(f))) ": " (brief(value)) } }
                }
                @if self.0.is_some() { p.record { "record " (cited.seq) " · " (cited.address) } }
            }
        }
    }
}

fn brief(whole: &str) -> Markup {
    html! { (text(clip(whole, MAX_SHOWN))) @if whole.len() > MAX_SHOWN { "…" } }
}

#[cfg(test)]
mod tests {
    use sealgrade_log::Digest;
    use sealgrade_model::exchange::Kind;
    use sealgrade_model::http::Method;

    use super::*;

    #[test]
    fn only_a_whole_url_is_a_link_and_a_long_one_is_cut() {
        let long = "é".repeat(MAX_SHOWN);
        for (path, is_link) in [("docs", true), ("(held)/docs", false), ("docs…", false), (&long, false)] {
            let (place, says, url) = ("link/0".into(), String::new(), format!("https://acme.example/{path}"));
            let (address, answer, method) = (Digest::of(b""), Kind::Page, Method::Get);
            let cited = Cited { address, answer, method, place, says, seq: 0, status: None, url };
            let page = Exchanges::unsealed().show(&cited).into_string();
            assert_eq!((page.contains("href"), page.contains(&long)), (is_link, false), "{path}");
        }
    }
}
