//! What the home page's HTML says about the site, to a reader that runs no JavaScript.

use sealgrade_model::reading::scan::page::Page;

use super::of_members;
use crate::scan::check::{Check, Verdict};
use crate::scan::locate::Uncertainty;
use crate::scan::visit::{Checking, Visit};

const SOFTWARE: [&str; 4] = ["WebAPI", "SoftwareApplication", "WebApplication", "MobileApplication"];
const GENERAL: [&str; 7] =
    ["Organization", "Corporation", "Article", "NewsArticle", "TechArticle", "BlogPosting", "FAQPage"];

pub(super) const CHECKS: &[Check] = &[DESCRIPTION, JSON_LD, OPEN_GRAPH];

const DESCRIPTION: Check = Check {
    id: "html_meta.description",
    title: "Meta description",
    passes: "The home page's meta description has 50 to 300 characters. An empty app shell without one is skipped.",
    own_choice: Some("Another length earns half."),
    run: |visit| {
        of_home(visit, |page| match page.description_length {
            0 if page.is_shell => Verdict::not_applicable("the home page is an empty app shell"),
            0 => Verdict::fail("the home page has no meta description"),
            length @ 50..=300 => Verdict::pass(format!("the description has {length} characters")),
            length => Verdict::half(format!("the description's length is {length}, not 50 to 300")),
        })
    },
};

const JSON_LD: Check = Check {
    id: "html_meta.json_ld",
    title: "JSON-LD",
    passes: "The home page's JSON-LD has a `WebAPI` or a `SoftwareApplication`. An `Organization`, an `Article`, an \
             `FAQPage` or a malformed block earns half.",
    own_choice: Some("schema.org subtypes count."),
    run: |visit| {
        of_home(visit, |page| {
            let among = |types: &[&'static str]| types.iter().copied().find(|name| page.json_ld.has_type(name));
            match (among(&SOFTWARE), among(&GENERAL)) {
                (Some(name), _) => Verdict::pass(format!("the JSON-LD has the type {name}")),
                (_, Some(name)) => {
                    Verdict::half(format!("the JSON-LD has {name}, and no WebAPI or SoftwareApplication"))
                }
                _ if page.json_ld.malformed > 0 => Verdict::half(match page.json_ld.fault {
                    Some(place) => format!("a block of JSON-LD does not parse, at its {place}"),
                    None => "a block of JSON-LD is malformed".into(),
                }),
                _ if page.json_ld.parsed > 0 => Verdict::fail("the JSON-LD has none of the types that count"),
                _ => Verdict::fail("the home page has no JSON-LD"),
            }
        })
    },
};

const OPEN_GRAPH: Check = Check {
    id: "html_meta.open_graph",
    title: "Open Graph",
    passes: "The home page has `og:title`, `og:description` and `og:type`. Some of them earn half.",
    own_choice: None,
    run: |visit| {
        of_home(visit, |Page { open_graph: tags, .. }| {
            let tags = [("og:title", tags.title), ("og:description", tags.description), ("og:type", tags.r#type)];
            of_members("the home page", &tags)
        })
    },
};

fn of_home(visit: &mut Visit, judge: fn(&Page) -> Verdict) -> Checking<Verdict> {
    let (seen, page) = visit.home_page()?;
    Uncertainty::of(&seen).qualify(judge(page))
}
