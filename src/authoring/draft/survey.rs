//! Finds what a vendor offers, from a site, an OpenAPI document or an MCP server. A URL gets a POST only if there is a
//! sign that it is an MCP server, since a POST to any other URL might really do a job.

use std::collections::{BTreeSet, VecDeque};
use std::path::PathBuf;

use anyhow::{Context, Result};
use sealgrade_model::guard::Network;
use sealgrade_model::listing::Declared;
use url::Url;

use super::fetcher::{Fetched, Fetcher};
use super::links::{self, LinkKind};
use super::{Choice, Wanted, operations, tools};
use crate::input::listing_file;
use crate::report::terminal;

const MAX_GETS: usize = 24;
const MAX_SERVERS: usize = 3;
const WELL_KNOWN: [&str; 9] = [
    "/llms.txt",
    "/openapi.json",
    "/openapi.yaml",
    "/swagger.json",
    "/.well-known/api-catalog",
    "/.well-known/ai-catalog.json",
    "/.well-known/mcp/server-card.json",
    "/.well-known/mcp.json",
    "/",
];

pub struct Survey {
    pub start: Url,
    /// `start` is a page of the vendor's site, and not an OpenAPI document or MCP server, which might be hosted
    /// anywhere.
    pub is_site: bool,
    pub choices: Vec<Choice>,
    /// MCP servers that would not list their tools.
    pub locked: Vec<Url>,
    pub links: Vec<(LinkKind, Url)>,
}

pub async fn survey(start: Url, wanted: &Wanted, network: Network, ca_file: Option<PathBuf>) -> Result<Survey> {
    let fetcher = Fetcher::new(network, ca_file)?;
    let first = fetcher.get(&start).await.with_context(|| format!("cannot read {start}"))?;
    let mut found = Survey { start, is_site: false, choices: Vec::new(), locked: Vec::new(), links: Vec::new() };
    found.read(&first);
    let (start, wants_tool) = (found.start.clone(), matches!(wanted, Wanted::Tool(_)));
    let speaks_mcp = first.is_stream || first.status >= 400 && first.text.contains("\"jsonrpc\"");
    let is_server = speaks_mcp || links::link_kind(&start) == Some(LinkKind::Mcp) || wants_tool && first.status >= 400;
    if found.choices.is_empty() && is_server {
        found.list_tools(&fetcher, &start).await;
    }
    found.is_site = found.choices.is_empty() && found.locked.is_empty();
    if found.is_site && first.status >= 400 {
        terminal::warn(format_args!("{start} answered with status {}", first.status));
    }

    let (domain, site) = home(&start);
    let (base, paths) = if found.is_site { (&first.url, &WELL_KNOWN[..]) } else { (&site, &["/", "/llms.txt"][..]) };
    let mut queue: VecDeque<_> = paths.iter().filter_map(|path| base.join(path).ok()).collect();
    let domains = [domain, home(&first.url).0];
    let mut seen = BTreeSet::from([start.clone(), first.url.clone()]);
    let mut followed = 0;
    while seen.len() < MAX_GETS {
        for (lead, url) in found.links.iter().skip(followed).filter(|_| found.is_site) {
            match lead {
                // An OpenAPI document is often on a code host, so links off the domain are followed too, but later.
                LinkKind::OpenApi if network.check_url(url).is_ok() && is_on(&domains, url) => {
                    queue.push_front(url.clone())
                }
                LinkKind::OpenApi if network.check_url(url).is_ok() => queue.push_back(url.clone()),
                LinkKind::Guide if is_on(&domains, url) => queue.push_back(url.clone()),
                _ => {}
            }
        }
        followed = found.links.len();
        let Some(url) = std::iter::from_fn(|| queue.pop_front()).find(|url| seen.insert(url.clone())) else { break };
        match fetcher.get(&url).await {
            Ok(fetched) if found.is_site => found.read(&fetched),
            Ok(fetched) => found.read_links(&fetched),
            Err(error) => terminal::warn(format_args!("cannot read {url}: {error:#}")),
        }
    }

    if found.is_site && !matches!(wanted, Wanted::Operation(..)) {
        let named = found.links.iter().filter(|(lead, url)| *lead == LinkKind::Mcp && is_on(&domains, url));
        let mut servers: BTreeSet<_> = named.map(|(_, url)| url.clone()).collect();
        if servers.is_empty() && wants_tool {
            servers.insert(start.clone());
        }
        for server in servers.iter().filter(|server| !is_server || **server != start).take(MAX_SERVERS) {
            found.list_tools(&fetcher, server).await;
        }
    }
    Ok(found)
}

/// Guesses the vendor's domain and site from one of its URLs.
pub fn home(url: &Url) -> (String, Url) {
    let mut url = url.clone();
    let host = url.host_str().unwrap_or_default().to_owned();
    if let Some(("docs" | "developer" | "developers", rest)) = host.split_once('.') {
        // Swap in `www`, because `for_url` knows when that first label can be dropped.
        url.set_host(Some(&format!("www.{rest}"))).unwrap_or(());
    }
    let Declared { domains, site, .. } = listing_file::for_url(&url.origin().ascii_serialization(), None, None);
    let domain = domains.into_iter().next().filter(|domain| host.ends_with(domain.as_str()));
    match domain.zip(site.and_then(|site| site.parse().ok())) {
        Some(home) => home,
        None => {
            url.set_host(Some(&host)).unwrap_or(());
            (host, url.join("/").unwrap_or(url))
        }
    }
}

pub fn is_on(domains: &[String], url: &Url) -> bool {
    let host = format!(".{}", url.host_str().unwrap_or_default());
    domains.iter().any(|domain| host.ends_with(&format!(".{domain}")))
}

impl Survey {
    fn read(&mut self, fetched: &Fetched) {
        let document = (fetched.status < 300).then(|| operations::list(&fetched.text, &fetched.url)).flatten();
        let Some(contents) = document else { return self.read_links(fetched) };
        if !contents.is_whole {
            terminal::warn(format_args!("some operations of {} could not be listed", fetched.url));
        }
        // One document is often served as both JSON and YAML.
        let known: BTreeSet<_> = self.choices.iter().map(Choice::name).collect();
        let choices = contents.operations.into_iter().map(|offered| Choice::Operation {
            document: fetched.url.clone(),
            title: contents.title.as_deref().and_then(super::prose),
            offered,
        });
        self.choices.extend(choices.filter(|choice| !known.contains(&choice.name())));
    }

    fn read_links(&mut self, fetched: &Fetched) {
        if fetched.status < 300 {
            self.links.extend(links::links(&fetched.text, &fetched.media_type, &fetched.url));
        }
    }

    async fn list_tools(&mut self, fetcher: &Fetcher, server: &Url) {
        match tools::list(fetcher, server).await {
            Ok(tools) => {
                let choice = |tool| Choice::Tool { server: server.clone(), tool, is_listed: true };
                self.choices.extend(tools.into_iter().map(choice));
            }
            Err(error) => {
                self.locked.extend(error.is::<tools::Locked>().then(|| server.clone()));
                terminal::warn(format_args!("cannot list the tools of {server}: {error:#}"));
            }
        }
    }
}
