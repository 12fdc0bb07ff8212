//! The index for other readers: `index.csv` for spreadsheets, a sitemap for crawlers, and `llms.txt` for agents.

use anyhow::Result;
use maud::html;
use sealgrade_method::policy::Letter;
use sealgrade_verifier::release::layout;

use super::atom::XML_DECLARATION;
use super::parts::text;
use super::{Sink, Site, activity, board, guides, jobs, rubrics, scan, scores};

const COLUMNS: &str = "slug,vendor,product,domains,job,job_key,letter,label,job_status,discover,authority,onboard,pay,confirm,sustain,\
    network,probed_at,fresh_until,changed_at,stale,superseded";
/// The sitemap protocol's limit.
const PER_SITEMAP: usize = 50_000;
const SITEMAP_NAMESPACE: &str = "http://www.sitemaps.org/schemas/sitemap/0.9";

pub(super) fn write(site: &Site, sink: Sink) -> Result<()> {
    sink("index.csv", csv(site).as_bytes())?;
    sink("llms.txt", llms(site).as_bytes())?;
    sitemaps(site, sink)
}

fn csv(site: &Site) -> String {
    let mut lines = format!("{COLUMNS}\r\n");
    for row in &site.index.cards {
        let theirs = [
            row.vendor,
            row.product.unwrap_or_default(),
            &row.domains.join(" "),
            row.job,
            row.job_key.unwrap_or_default(),
        ]
        .map(cell)
        .join(",");
        let outcomes = row.outcomes.in_order().map(|outcome| outcome.to_string()).join(",");
        let times = [row.probed_at, row.fresh_until, row.changed_at].map(|time| time.to_string()).join(",");
        let (slug, letter, label, status) = (row.slug, row.letter, row.label, row.job_status);
        lines += &format!(
            "{slug},{theirs},{letter},{label},{status},{outcomes},{},{times},{},{}\r\n",
            row.network, row.stale, row.superseded
        );
    }
    lines
}

/// Quotes a CSV cell. A spreadsheet runs a cell as a formula if it starts with `=`, `+`, `-`, `@` or their full-width
/// forms, so such a cell gets a leading apostrophe.
fn cell(value: &str) -> String {
    let value = text(value);
    let guard = if value.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) { "'" } else { "" };
    format!("\"{guard}{}\"", value.replace('"', "\"\""))
}

/// Builds `llms.txt`. It holds no vendor's text, because an agent may trust all of it as coming from the operator.
fn llms(site: &Site) -> String {
    let link = |name: &str, path: &str, what: &str| format!("- [{name}]({}): {what}\n", site.address(path));
    let letters: String =
        Letter::ALL.map(|letter| format!("- {letter}: {}\n", text(site.heading.policy.meaning(letter)))).concat();
    let proof = if site.statement.proofs { ", and its proof at `proofs/SLUG.json`" } else { "" };
    let mut scorecards = String::new();
    if site.heading.rubrics.all().next().is_some() {
        scorecards += "\n## Scorecards\n\nA score, 0 to 100, says how well a whole site presents itself to agents, and changes no \
            letter. A scanned site's twin is at `scans/SLUG.json`.\n\n";
        scorecards += &link("Scorecards", rubrics::LIST, "each scorecard's checks, with what passes and how to fix it");
        scorecards += &link("Scan schema", "schemas/scan.json", "the members of a scan's JSON twin");
    }
    if board::rubric(site).is_some() {
        scorecards += &link("Board", layout::BOARD, "the scanned sites, ranked by their manifest score");
    }
    format!(
        "# {}: {}\n\n> Letters, A+ to F, for how much a person must do before an AI agent can do one job at a vendor's API. \
         Each follows from sealed records that anyone can replay.\n\nThe operator chose these vendors, so they are not a representative \
         sample. Do not average letters. A card's twin is at `cards/SLUG.json`{proof}.\n\n{letters}\n## Data\n\n{}{scorecards}",
        text(site.frame.name()),
        text(site.heading.origin),
        [
            link("Index", "index.json", "every card in brief, with its slug, job_key, letter and six outcomes"),
            link("Changes", "changes.json", "changed letters, newest first"),
            link("Activity", activity::FEED, "new cards, delistings and scores, as an Atom feed"),
            link("Twin schema", "schemas/twin.json", "the members of a card's JSON twin"),
            link("Method", "method.html", "how a letter is reached, and how to verify it"),
            link("For vendors", guides::VENDORS, "how to get listed, claim a card, dispute it or stop the probes"),
        ]
        .concat()
    )
}

fn sitemaps(site: &Site, sink: Sink) -> Result<()> {
    let mut paths: Vec<_> = site.frame.sections.iter().map(|(path, _)| (*path).to_owned()).collect();
    paths.extend([guides::AUDITORS, guides::PROBER].map(String::from));
    paths.extend(jobs::every_key(site).into_keys().map(jobs::path));
    paths.extend(site.entries.iter().map(|(slug, _)| format!("cards/{slug}.html")));
    paths.extend(site.entries.iter().filter(|(_, entry)| scan::has_page(entry)).map(|(slug, _)| scores::page_of(slug)));
    paths.extend(rubrics::paths(site));
    let urlset = |paths: &[String]| html! { (XML_DECLARATION) urlset xmlns=(SITEMAP_NAMESPACE) { @for path in paths { url { loc { (site.address(path)) } } } } };
    if paths.len() <= PER_SITEMAP {
        return sink("sitemap.xml", urlset(&paths).into_string().as_bytes());
    }
    let parts: Vec<_> = (1..).map(|number| format!("sitemaps/{number}.xml")).zip(paths.chunks(PER_SITEMAP)).collect();
    parts.iter().try_for_each(|(path, paths)| sink(path, urlset(paths).into_string().as_bytes()))?;
    let index = html! { (XML_DECLARATION) sitemapindex xmlns=(SITEMAP_NAMESPACE) { @for (path, _) in &parts { sitemap { loc { (site.address(path)) } } } } };
    sink("sitemap.xml", index.into_string().as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_is_never_a_formula() {
        let cases = [
            ("=1+1", r#""'=1+1""#),
            (" @SUM(A1)", r#""' @SUM(A1)""#),
            ("－1", r#""'－1""#),
            (r#"a,"b""#, r#""a,""b""""#),
        ];
        cases.iter().for_each(|(value, written)| assert_eq!(cell(value), *written));
        assert!(!cell("\t=1\r\n=2").contains(['\t', '\r', '\n']));
    }
}
