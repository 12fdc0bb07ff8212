//! Checks whether the site lets an agent in. An outage or a rate limit says nothing about that, so it never fails a
//! blocker check.

use sealgrade_model::edition::Change;
use sealgrade_model::guard::Network;
use sealgrade_model::headers::Header;
use sealgrade_model::reading::scan::page::{Sign, directives_for_all};
use sealgrade_model::reading::scan::robots::{Admission, Purpose};

use super::pages::on_home;
use crate::scan::check::{Check, Verdict};
use crate::scan::https::{self, Served};
use crate::scan::locate;
use crate::scan::visit::{Checking, Visit, unmeasured};

pub(super) const CHECKS: &[Check] = &[HOME_PAGE, USER_AGENTS, SEARCH_CRAWLERS, HTTPS, INDEXABLE, REAL_404];

const HOME_PAGE: Check = Check {
    id: "access.home_page",
    title: "The home page answers a bot",
    passes: "The home page answers a self-identified bot with a success. A firewall block, bot challenge or refusal \
             fails. A 429, a 5xx, a timeout, or a consent or sign-in page is unmeasured.",
    own_choice: None,
    run: |visit| {
        let home = visit.home_attempt();
        if let Some(response) = home.response.filter(|response| !matches!(response.status, 408 | 429 | 500..))
            && let Some(provider) = response.wall(visit.edition())
        {
            return Ok(match visit.edition().has(Change::WallTable) || response.wall_in_body().is_some() {
                true => Verdict::fail(format!("the home page is a bot wall ({provider})")),
                false => Verdict::fail("the home page is a bot wall"),
            });
        }
        let home = visit.landing()?;
        Ok(Verdict::share(home.is_success().into(), 1, format!("the home page answers {}", home.response.status)))
    },
};

const USER_AGENTS: Check = Check {
    id: "access.user_agents",
    title: "robots.txt allows agents that fetch for a user",
    passes: "robots.txt (RFC 9309) is absent, or allows ChatGPT-User, Claude-User and Perplexity-User on `/`. Each \
             earns a share; it fails only if all are blocked.",
    own_choice: None,
    run: |visit| admits(visit, Purpose::User),
};

const SEARCH_CRAWLERS: Check = Check {
    id: "access.search_crawlers",
    title: "robots.txt allows AI search crawlers",
    passes: "robots.txt (RFC 9309) is absent, or allows OAI-SearchBot, Claude-SearchBot and PerplexityBot on `/`. Each \
             earns a share.",
    own_choice: None,
    run: |visit| admits(visit, Purpose::Search),
};

fn admits(visit: &mut Visit, purpose: Purpose) -> Checking<Verdict> {
    let Some(robots) = locate::robots(visit)? else { return Ok(Verdict::pass("no robots.txt bars anyone")) };
    let Admission { admitted, barred } = robots.admission(&[purpose]);
    let (verb, named) = if barred.is_empty() { ("admits", &admitted) } else { ("bars", &barred) };
    let says = format!("robots.txt {verb} {}", named.join(", "));
    Ok(Verdict::share(admitted.len() as u32, (admitted.len() + barred.len()) as u32, says))
}

const HTTPS: Check = Check {
    id: "access.https",
    title: "Valid HTTPS",
    passes: "The home page is served over HTTPS with a valid certificate. Plain HTTP on loopback is unmeasured.",
    own_choice: None,
    run: |visit| {
        if visit.inputs.network != Network::Public && visit.home_attempt().url.scheme() == "http" {
            return Err(unmeasured("the site is plain HTTP on loopback"));
        }
        Ok(match https::served(visit)? {
            Served::Securely(_) => Verdict::pass("the certificate is valid"),
            Served::Not(why) => Verdict::fail(why),
        })
    },
};

const INDEXABLE: Check = Check {
    id: "access.indexable",
    title: "No noindex or nosnippet",
    passes: "Neither the home page's robots `meta` element nor its `X-Robots-Tag` header says `noindex`, `none`, \
             `nosnippet` or `max-snippet:0`. A directive for one named crawler does not count.",
    own_choice: None,
    run: |visit| {
        on_home(visit, |page, seen| {
            let in_headers: Vec<_> =
                seen.response.headers.all(Header::XRobotsTag).flat_map(directives_for_all).collect();
            let bans = [(Sign::NoIndex, "noindex"), (Sign::NoSnippet, "nosnippet")];
            match bans.into_iter().find(|(sign, _)| page.has(*sign) || in_headers.contains(sign)) {
                Some((_, name)) => Verdict::fail(format!("the home page says {name}")),
                None => Verdict::pass("the home page may be indexed and quoted"),
            }
        })
    },
};

const REAL_404: Check = Check {
    id: "access.real_404",
    title: "A missing page is a real 404",
    passes: "A random missing path ends in a 404 or 410. Another 4xx earns half.",
    own_choice: None,
    run: |visit| {
        let missing = visit.missing_page()?;
        let says = format!("a missing page answers {}", missing.response.status);
        match missing.response.status {
            404 | 410 => Ok(Verdict::pass(says)),
            _ if missing.is_success() => Ok(Verdict::fail(says)),
            _ if visit.home()?.is_success() => Ok(Verdict::half(says)),
            _ => Err(unmeasured("the site refuses the home page too")),
        }
    },
};
