//! Checks on what a crawler reads: robots.txt, a sitemap, a feed, and the text files at the root.

use sealgrade_model::reading::scan::file::{File, Xml};
use sealgrade_model::reading::scan::robots::Purpose;

use crate::scan::check::{Check, Verdict};
use crate::scan::locate;

const KILOBYTE: u32 = 1024;

pub(super) const CHECKS: &[Check] = &[ROBOTS, SITEMAP, FEED, LLMS_TXT, LLMS_FULL_TXT, AI_TXT];

const ROBOTS: Check = Check {
    id: "crawl.robots_txt",
    title: "robots.txt allows AI crawlers",
    passes: "robots.txt (RFC 9309) allows the major AI crawlers on `/`. Only some earns half.",
    own_choice: Some(
        "No file allows all. The crawlers are GPTBot, ClaudeBot, CCBot, Google-Extended, Applebot-Extended, \
         Meta-ExternalAgent, OAI-SearchBot, Claude-SearchBot and PerplexityBot.",
    ),
    run: |visit| {
        let Some(robots) = locate::robots(visit)? else {
            return Ok(Verdict::pass("there is no robots.txt, so all may read"));
        };
        let crawlers = robots.admission(&[Purpose::Training, Purpose::Search]);
        Ok(match (&*crawlers.admitted, &*crawlers.barred) {
            (_, []) => Verdict::pass("robots.txt admits every major AI crawler"),
            ([], _) => Verdict::fail("robots.txt bars every major AI crawler"),
            (_, barred) => Verdict::half(format!("robots.txt bars {}", barred.join(", "))),
        })
    },
};

const SITEMAP: Check = Check {
    id: "crawl.sitemap",
    title: "Sitemap",
    passes: "A sitemap is at `/sitemap.xml`, `/sitemap_index.xml` or `/sitemap.txt`, or is named in robots.txt or by \
             `rel=sitemap`. Not applicable without one.",
    own_choice: Some("It may be gzipped, or a URL list. The first three in robots.txt are tried."),
    run: |visit| {
        Ok(if_there(locate::sitemap(visit)?.map(|url| format!("a sitemap is at {url}")), "there is no sitemap"))
    },
};

const FEED: Check = Check {
    id: "crawl.feed",
    title: "Feed",
    passes: "An RSS or Atom feed is at the home page's alternate link, `/feed`, `/feed.xml`, `/rss` or `/atom.xml`. \
             Not applicable without one.",
    own_choice: Some("A link counts only if it leads to a feed."),
    run: |visit| {
        let is_feed = |file: &File| file.xml.filter(|kind| *kind == Xml::Feed);
        let found = locate::or_else(locate::linked(visit, |page| &page.feeds, is_feed), || {
            locate::first(visit, ["/feed", "/feed.xml", "/rss", "/atom.xml"], is_feed)
        });
        Ok(if_there(found?.map(|found| format!("a feed is at {}", found.url)), "there is no feed"))
    },
};

const LLMS_TXT: Check = Check {
    id: "root_level.llms_txt",
    title: "llms.txt",
    passes: "`/llms.txt` is a text file.",
    own_choice: None,
    run: |visit| Ok(Verdict::either(locate::llms_txt(visit)?.is_some(), "/llms.txt is there", "there is no /llms.txt")),
};

const LLMS_FULL_TXT: Check = Check {
    id: "root_level.llms_full_txt",
    title: "llms-full.txt",
    passes: "`/llms-full.txt` is text of 1 KB or more. A smaller size or wrong type earns half.",
    own_choice: Some("1 KB is 1024 bytes. The type must be plain text or markdown."),
    run: |visit| {
        let found =
            visit.first_file(["/llms-full.txt"], |seen| seen.content.file.as_ref()?.text.and(Some(seen.response)))?;
        let Some(file) = found else { return Ok(Verdict::fail("there is no /llms-full.txt")) };
        Ok(match (file.body.size, &*file.headers.media_type()) {
            (size @ ..KILOBYTE, _) => Verdict::half(format!("/llms-full.txt has only {size} bytes")),
            (_, "text/plain" | "text/markdown" | "text/x-markdown") => Verdict::pass("/llms-full.txt is there"),
            (_, other) => Verdict::half(format!("/llms-full.txt is typed \"{other}\"")),
        })
    },
};

const AI_TXT: Check = Check {
    id: "root_level.ai_txt",
    title: "ai.txt",
    passes: "`/ai.txt` is a text file. Not applicable without one.",
    own_choice: None,
    run: |visit| {
        Ok(if_there(locate::text(visit, "/ai.txt")?.map(|_| "/ai.txt is there".into()), "there is no /ai.txt"))
    },
};

fn if_there(found: Option<String>, if_not: &'static str) -> Verdict {
    found.map_or(Verdict::not_applicable(if_not), Verdict::pass)
}
