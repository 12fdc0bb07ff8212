//! Checks whether the site blocks programs. Elsewhere a bot wall counts as unanswered, but here it fails the check.

use sealgrade_model::edition::{Change, Edition};
use sealgrade_model::exchange::Response;
use sealgrade_model::reading::scan::ScanReader;

use crate::asking::Draft;
use crate::scan::check::{Check, Verdict};
use crate::scan::visit::AS_PAGE;

const CURL: &str = "curl/8.5.0";

pub(super) const CHECKS: &[Check] = &[INTERSTITIAL, SNIFFING];

const INTERSTITIAL: Check = Check {
    id: "anti_bot.cloudflare_interstitial",
    title: "No bot challenge",
    passes: "The home page is not a Cloudflare, PerimeterX, Akamai or HUMAN challenge, by header or body.",
    own_choice: Some("Any other known firewall block or challenge fails too."),
    run: |visit| {
        let home = visit.home_attempt();
        match home.response.and_then(|response| wall(visit.edition(), response)) {
            Some(wall) => Ok(Verdict::fail(format!("the home page is {wall}"))),
            None => home.answered().map(|_| match visit.edition().has(Change::Explanations) {
                true => Verdict::pass("the home page is not a bot challenge"),
                false => Verdict::pass("the home page is no challenge"),
            }),
        }
    },
};

const SNIFFING: Check = Check {
    id: "anti_bot.user_agent_sniffing",
    title: "The same page for curl",
    passes: "Requested as `curl`, the home page has the same status and type, and at least half the length.",
    own_choice: Some("Half the length is enough."),
    run: |visit| {
        let home = visit.home()?;
        let draft = Draft::get(home.url, AS_PAGE).header("user-agent", CURL);
        let again = visit.send("home_as_curl".into(), draft, ScanReader::for_comparing(visit.edition()))?;
        if let Some(wall) = again.response.and_then(|response| wall(visit.edition(), response)) {
            return Ok(Verdict::fail(format!("curl gets {wall}")));
        }
        let (ours, curls) = (home.response, again.answered()?.response);
        let (our_type, curls_type) = (ours.headers.media_type(), curls.headers.media_type());
        Ok(if curls.status != ours.status {
            Verdict::fail(format!("curl gets status {}, not {}", curls.status, ours.status))
        } else if curls_type != our_type {
            Verdict::fail(format!("curl gets the type \"{curls_type}\", not \"{our_type}\""))
        } else if !curls.body.cut && curls.body.size < ours.body.size.div_ceil(2) {
            Verdict::fail(format!("curl gets {} bytes, not {}", curls.body.size, ours.body.size))
        } else {
            Verdict::pass("curl gets the same page")
        })
    },
};

fn wall(edition: Edition, response: &Response) -> Option<String> {
    Some(match response.wall(edition)? {
        _ if response.wall_in_body().is_none() && !edition.has(Change::WallTable) => {
            "a challenge, as a header says".into()
        }
        provider => format!("a challenge by {provider}"),
    })
}
