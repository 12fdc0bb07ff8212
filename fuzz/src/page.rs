//! The page model. Any markup must give a consistent tree, and the same text however the file was saved.

use sealgrade_model::edition::Edition;
use sealgrade_model::headers::Headers;
use sealgrade_model::reading::Reader;
use sealgrade_model::reading::scan::ScanReader;
use sealgrade_model::reading::scan::flow::Step;
use sealgrade_readers::Received;
use sealgrade_readers::html::Document;

use crate::prober::LISTING;
use crate::{Seed, Target, files_at, pick, script};

pub const TARGET: Target = Target {
    name: "page",
    check,
    seeds,
    sources: &["verifier/readers/src/html", "verifier/readers/src/scan/page", "verifier/readers/src/scan/flow"],
};

const PARSERS: [fn(&str); 6] = [
    whole,
    |html| assert_consistent(&Document::parse_head(html)),
    |text| assert_consistent(&Document::of_text(text)),
    |html| scan(html, ScanReader::Site),
    |html| scan(html, ScanReader::Flow(Step::Page)),
    |html| scan(html, ScanReader::Flow(Step::Account)),
];

fn check(choice: u8, input: &[u8]) {
    pick(&PARSERS, choice)(&String::from_utf8_lossy(input));
}

fn seeds() -> Vec<Seed> {
    let scripts = ["signup", "site"].map(script::seed);
    let bodies = scripts.iter().flat_map(|all| script::answers(all)).map(|answer| answer.body().to_vec());
    let pages = bodies.filter(|body| body.starts_with(b"<")).chain(files_at("fuzz/seeds/pages"));
    pages.flat_map(|page| (0..PARSERS.len()).map(move |choice| (choice, page.clone()))).collect()
}

fn whole(html: &str) {
    let document = Document::parse(html);
    assert_consistent(&document);
    if !html.contains('\r') && !document.is_partial {
        let resaved = Document::parse(&format!("\u{feff}{}", html.replace('\n', "\r\n")));
        assert_eq!((resaved.text, resaved.unseen_text), (document.text, document.unseen_text));
    }
}

fn assert_consistent(document: &Document) {
    for element in document.elements() {
        let (position, inside) = (element.position(), element.positions());
        assert!(inside.contains(&position));
        if let Some(parent) = element.parent() {
            assert!(parent.position() < position && inside.end <= parent.positions().end);
        }
        assert!(element.next_sibling().is_none_or(|next| next.position() == inside.end));
        assert!(element.span().is_none_or(|span| document.text[span].trim() == element.content()));
        assert!(element.form().is_none_or(|form| form.name() == "form"));
        assert!(element.label().len() <= 160);
    }
    assert!(document.main_length <= document.text.chars().count());
    assert_eq!(document.text_without(usize::MAX, |_| false), document.text);
    assert_eq!(document.text_without(usize::MAX, |element| element.name() == "a").len(), document.text.len());
}

/// An auditor reads the page again, so the reading must be the same each time.
fn scan(html: &str, reader: ScanReader) {
    let headers = Headers::allowed(&[("content-type".to_owned(), "text/html".to_owned())]);
    let (edition, url, body) = (Edition::CURRENT, &LISTING.site, html.as_bytes());
    let received = Received { edition, url, status: 200, headers: &headers, body, cut: false };
    let read = || sealgrade_readers::read(Reader::Scan(reader), &LISTING, &received);
    assert_eq!(read(), read());
}
