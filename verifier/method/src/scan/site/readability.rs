//! Whether an agent that runs no JavaScript can read the home page.

use sealgrade_log::text::count;
use sealgrade_model::edition::Change;
use sealgrade_model::headers::Header;
use sealgrade_model::reading::format::Format;
use sealgrade_model::reading::scan::ScanReader;
use sealgrade_model::reading::scan::page::{Headings, Sign};

use super::pages::on_home;
use super::{both, share_of};
use crate::asking::Draft;
use crate::scan::check::{Check, Verdict};
use crate::scan::locate::{self, Uncertainty};
use crate::scan::visit::Seen;

const VEILED: &str = "the only text in the page's HTML is hidden until a script shows it, or may be a notice";

pub(super) const CHECKS: &[Check] = &[MAIN_TEXT, TITLE, HEADINGS, LANGUAGE, MARKDOWN, ALT_TEXT];

const MAIN_TEXT: Check = Check {
    id: "readability.main_text",
    title: "The main text is there without JavaScript",
    passes: "The home page's text is in its HTML. It fails with no text, or as an empty app shell: scripts, an empty \
             mount point, and under 200 characters outside its menus and footer. Streamed text counts. Text hidden \
             until a script runs is unmeasured.",
    own_choice: None,
    run: |visit| {
        on_home(visit, |page, _| {
            let text = count(page.text_length.into(), "character");
            if page.is_veiled {
                return Verdict::unmeasured(VEILED);
            }
            if page.is_shell {
                return Verdict::fail(format!("the home page is an app shell, with {text} of text"));
            }
            Verdict::share(page.text_length, 1, format!("the HTML holds {text} of text"))
        })
    },
};

const TITLE: Check = Check {
    id: "readability.title",
    title: "Title and description",
    passes: "Two parts: the home page has a `title`; it has a meta description.",
    own_choice: None,
    run: |visit| {
        on_home(visit, |page, _| {
            both([("a title", page.title_length > 0), ("a description", page.description_length > 0)])
        })
    },
};

const HEADINGS: Check = Check {
    id: "readability.headings",
    title: "One h1 and ordered headings",
    passes: "Two parts: the home page has exactly one `h1`; it has headings, and none is more than one level below the \
             one before. Hidden headings do not count, nor does a copy of the `h1`.",
    own_choice: None,
    run: |visit| {
        on_home(visit, |page, _| {
            let Headings { all, h1, skips } = page.headings;
            if page.is_veiled {
                return Verdict::unmeasured(VEILED);
            }
            both([("exactly one h1", h1 == 1), ("headings in order", all > 0 && skips == 0)])
        })
    },
};

const LANGUAGE: Check = Check {
    id: "readability.language",
    title: "Language and charset",
    passes: "Two parts: the home page declares its language; it declares its charset. Markup or a header counts.",
    own_choice: None,
    run: |visit| {
        on_home(visit, |page, seen| {
            let header = |name| seen.response.headers.first(name).unwrap_or_default().to_ascii_lowercase();
            both([
                ("a language", page.has(Sign::Language) || !header(Header::ContentLanguage).is_empty()),
                ("a charset", page.has(Sign::Charset) || header(Header::ContentType).contains("charset=")),
            ])
        })
    },
};

const MARKDOWN: Check = Check {
    id: "readability.markdown",
    title: "Markdown on request",
    passes: "The home page answers `Accept: text/markdown` with markdown or plain text, or names a markdown version by \
             `rel=alternate`, in a `Link` header or a working `link` element.",
    own_choice: None,
    run: |visit| {
        let ((seen, page), mut uncertainty) = (visit.home_page()?, Uncertainty::default());
        if visit.edition().has(Change::StandardPlaces) && seen.response.headers.links_to_markdown() {
            return Ok(Verdict::pass("a Link header names the home page's markdown"));
        }
        let asked = visit.send(
            "markdown".into(),
            Draft::get(seen.url, "text/markdown"),
            ScanReader::for_comparing(visit.edition()),
        )?;
        if uncertainty.tolerate(asked.answered().map(|answer| is_markdown(&answer)))? {
            return Ok(Verdict::pass("the home page answers in markdown when asked"));
        }
        let named = locate::first(visit, &page.markdown, |file| file.text)?;
        uncertainty.qualify(Verdict::either(
            named.is_some(),
            "the home page links to its markdown",
            "no markdown is offered",
        ))
    },
};

fn is_markdown(answer: &Seen) -> bool {
    answer.is_success() && answer.response.reading.format == Format::Text
}

const ALT_TEXT: Check = Check {
    id: "readability.alt_text",
    title: "Images have alt text",
    passes: "The share of the home page's images that have an `alt`. An empty one (decorative) counts. Hidden images \
             and tracking pixels are ignored. Not applicable without images.",
    own_choice: None,
    run: |visit| on_home(visit, |page, _| share_of(page.images, "image", "alt text")),
};
