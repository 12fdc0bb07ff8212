//! The pages that tell vendors and auditors what they can do, and the one that the prober's User-Agent links to.

use anyhow::Result;
use maud::{Markup, html};

use super::frame::Page;
use super::parts::{code_block, outside_link, quoted, text};
use super::{Sink, Site, method, scan_field};
use crate::workspace::operator::PROBER_PAGE;

pub const VENDORS: &str = "vendors.html";
pub const AUDITORS: &str = "auditors.html";
pub(super) const PROBER: &str = PROBER_PAGE;

pub(super) fn write(site: &Site, sink: Sink) -> Result<()> {
    let write = |path, title, description, main: Markup| {
        let main = html! { div.prose { h1 { (title) } p.lede { (description) } (main) } };
        sink(path, Page { path, title, description }.around(&site.frame, main).as_bytes())
    };
    write(VENDORS, "For vendors", "Get listed, claim your card, dispute it, or stop the probes.", vendors(site))?;
    write(AUDITORS, "For auditors", "Every letter here can be derived again from the published log.", auditors(site))?;
    write(
        PROBER,
        "About the prober",
        "If you found sealgrade in your access log, this is what it was doing.",
        prober(site),
    )
}

/// "the operator", with the way to reach them if the site states one.
pub(super) fn the_operator(site: &Site) -> Markup {
    site.frame
        .contact("the operator")
        .unwrap_or_else(|| html! { "the operator of the log " bdi { (text(site.heading.origin)) } })
}

/// The site's URL, if commands can send to it.
fn intake_url<'s>(site: &Site<'s>) -> Option<&'s str> {
    site.statement.base_url.as_deref().filter(|_| site.statement.intake)
}

/// The flags that deliver a command's request: to the site, or else to a file.
fn delivery(site: &Site, file: &str) -> String {
    intake_url(site).map_or_else(|| format!("--out {file}"), |url| format!("--to {}", quoted(url)))
}

/// The flags of a signed request. Without the site's URL, it must be told the log's name.
fn signed(site: &Site) -> String {
    let origin = intake_url(site).is_none().then(|| format!(" --origin {}", quoted(site.heading.origin)));
    format!("--key-file your.key{}", origin.unwrap_or_default())
}

fn vendors(site: &Site) -> Markup {
    let (signed, claim) = (signed(site), delivery(site, "claim.json"));
    let for_token = if intake_url(site).is_some() { format!("{claim} --token") } else { "--token".to_owned() };
    let then_send = html! {
        @if intake_url(site).is_none() {
            p {
                "Then send that file to " (the_operator(site)) "."
                @if site.statement.intake { " Or send it at once, with " code { "--to" } " and this site's address in place of " code { "--out" } "." }
            }
        }
    };
    html! {
        p { "The commands need " a href={ (AUDITORS) "#get" } { "sealgrade" } ". In them, put your own domain and your card's name, as in its URL." }
        h2 #get-listed { "Get listed" }
        p { "A listing names one job at your API, and the request that does it. Nothing is probed (sent test requests) until the operator, who runs this site, admits the listing." }
        @if site.statement.intake {
            p { a.button href="intake/propose" rel="nofollow" { "Ask to be listed" } }
            p { "The form needs only your site, the job and a reply address. Or write the listing, see its letter first, and propose it:" }
        } @else {
            p { "Write the listing, see its letter first, and propose it:" }
        }
        (code_block(&format!(
            "sealgrade draft https://your.example --out your.toml\nsealgrade check your.toml\n\
             sealgrade propose your.toml --reply-to you@your.example {}",
            delivery(site, "proposal.json")
        )))
        (then_send)
        h2 #claim { "Claim your card" }
        p {
            "A claim proves that you control the card's domain, and lets you ask for probes and propose corrections. The first "
            "command makes your key, prints a token, and says where on your site to put it. Once it is there, the second command makes the claim."
        }
        (code_block(&format!("sealgrade claim your.example {signed} {for_token}")))
        (code_block(&format!("sealgrade claim your.example {signed} {claim}")))
        (then_send)
        h2 #dispute { "Dispute a letter" }
        p {
            "Only a probe changes a letter, so show the probe what it missed. Each step of your card expands to show the requests "
            "and answers behind it."
        }
        ul {
            li { strong { "If your API has changed," } " use “Report outdated evidence” on the card. Anyone can, and the next probe comes sooner." }
            li { strong { "If the listing is wrong," } " download it from the card, correct it, and propose it with the command below. This needs a claim." }
            li { strong { "If the mistake was the operator's," } " the operator can seal a correction. The card's history and the feed then say so." }
        }
        (code_block(&format!(
            "sealgrade reassess your-card --propose your-card.toml --message 'What was wrong' {signed} {}",
            delivery(site, "reassess.json")
        )))
        (then_send)
        (how_to_stop(site))
    }
}

fn how_to_stop(site: &Site) -> Markup {
    html! {
        h2 #stop { "Stop the probes" }
        p {
            "Ask " (the_operator(site)) " to pause your listing"
            @if site.statement.intake { ", or write that under “Report outdated evidence” on your card" } ". "
            "A paused listing gets no probe and no scan. Its card says so, keeps its letter, and eventually becomes stale. The "
            "operator can also remove the card. What is in the log stays there."
        }
        @if site.statement.public_scans {
            p { "While a listing is paused, no visitor can have its domains scanned. If you are not listed, ask the operator to exclude your domain." }
        }
        p { "Blocking the prober does not stop its requests. A firewall block or bot challenge earns no letter: the listing stays pending, or keeps its old card." }
    }
}

fn auditors(site: &Site) -> Markup {
    let policies = method::policy_flags(site.heading);
    html! {
        h2 #get { "Get the verifier" }
        p {
            code { "sealgrade-verify" } " checks a copy of this site offline, and " code { "sealgrade" } " fetches one. "
            "These pages were made by version " (text(&site.statement.made_by)) "."
        }
        @match &site.statement.source_url {
            Some(url) => p { "Both are at " (outside_link(url)) ", with their source and how to install them." },
            None => p { "This site does not say where to get them. Ask " (the_operator(site)) "." },
        }
        p { "A verifier from the operator is only as trustworthy as the operator, so build it from source that you have read or that others vouch for." }
        h2 #key { "Get the key" }
        (code_block(&text(&site.statement.key)))
        (method::key_from_elsewhere())
        h2 #site { "Check the whole site" }
        p {
            "This replays every probe, and derives every card again"
            @if site.statement.base_url.is_some() { ". It also compares the live pages and badges with the log." } @else { ". Run it in the release's folder." }
        }
        (code_block(&method::command(site)))
        @if site.statement.proofs {
            h2 #card { "Check one card" }
            p { "Each card has a small proof to download, from which the verifier derives its letter." }
            (code_block(&format!("sealgrade-verify --proof the-card.json --key {}{policies}", quoted(&site.statement.key))))
        }
        h2 #limits { "What a log cannot prove" }
        p { "It cannot prove that a vendor really sent those bytes, or that no probe was left out of the log. To test the first, probe some listings from your own machine." }
        @if site.statement.base_url.is_some() { (code_block(&format!("{} --reprobe 10", method::command(site)))) }
    }
}

fn prober(site: &Site) -> Markup {
    html! {
        h2 #who { "How it identifies itself" }
        p {
            "Every request has a " code { "User-Agent" } " that starts with " code { "sealgrade/" } " and the version, and says "
            "whose prober it is. It also calls itself " code { "sealgrade" } " to an MCP server, and as an OAuth client."
        }
        p { "Anyone can run sealgrade, or copy its " code { "User-Agent" } ". The requests that are behind this site's cards are in its log." }
        h2 #probe { "What a probe sends" }
        p {
            "A probe requests one listed job at your API, as an agent with no account would. It repeats about every "
            (method::span(site.heading.policy.times.due_after)) ", and sooner after an outage, a change or a report."
        }
        ul {
            li { "It sends the job's request with no key, and an empty body or empty arguments. If that succeeds, it sends one malformed request." }
            li { "It reads your OAuth metadata, API descriptions and the pages that the listing names." }
            li { "If you offer dynamic client registration, it registers a client, and keeps it for later probes. It never signs in or pays." }
        }
        h2 #scan { "What a scan sends" }
        p {
            "A scan scores a whole site. It reads the home page, " code { "robots.txt" } ", the well-known files and a few linked "
            "pages, and posts a GraphQL introspection query to the usual paths. It calls no job. It submits a sign-up form only where the site's owner has published a token that allows it."
        }
        @if site.statement.public_scans {
            p { "Any visitor can " a href=(scan_field::ROUTE) rel="nofollow" { "ask for a scan" } " of any site, a few times a day at most for each host." }
        }
        (how_to_stop(site))
    }
}
