//! The vendor's documents: whether they name each interface and describe its job, and what OpenAPI says of it.

use std::cmp::Reverse;

use sealgrade_model::listing::{Interface, Job, Listing};
use sealgrade_model::paths::same_document;
use sealgrade_model::reading::document::{Document, Link, MAX_LINKS};
use sealgrade_model::reading::format::Format;
use sealgrade_model::reading::openapi::{Match, OpenApi, Operation};
use sealgrade_model::reading::{Reader, Reading, is_success};
use sealgrade_model::sources::{self, Expected, Slot};
use url::Url;

use super::path::Path;
use crate::asking::notes::NoteKind;
use crate::asking::{Asker, Asking, Draft, TimeRule};

pub(super) struct Documents<'a> {
    listing: &'a Listing,
    fetched: Vec<Fetched<'a>>,
}

struct Fetched<'a> {
    url: Url,
    exchange: Option<u8>,
    reading: Option<&'a Reading>,
    /// It was served from the vendor's hosts.
    is_vendors: bool,
}

/// An OpenAPI document, viewed for one interface.
#[derive(Clone, Copy)]
pub(super) struct Described<'a> {
    pub exchange: Option<u8>,
    /// `None` if the document is missing, went unanswered, or could not be read as OpenAPI.
    openapi: Option<&'a OpenApi>,
    listing: &'a Listing,
    position: usize,
}

/// The Discover step's two facts. Each is `None` if it is false, and otherwise contains the exchange that shows it.
#[derive(Clone, Copy, Default)]
pub(super) struct Discovery {
    pub named: Option<Option<u8>>,
    pub described: Option<Option<u8>>,
}

impl Discovery {
    pub fn is_complete(&self) -> bool {
        self.named.is_some() && self.described.is_some()
    }
}

impl Described<'_> {
    pub fn find(&self, wanted: Slot) -> Match {
        let index = sources::operations(self.listing)
            .position(|(position, slot, _)| position == self.position && slot == wanted);
        self.openapi
            .zip(index)
            .and_then(|(openapi, index)| openapi.operations.get(index).copied())
            .unwrap_or(Match::Unread)
    }

    pub fn operation(&self, wanted: Slot) -> Option<Operation> {
        if let Match::Found(operation) = self.find(wanted) { Some(operation) } else { None }
    }

    pub fn covers(&self) -> bool {
        self.operation(Slot::Job).is_some()
    }

    pub(crate) fn defines_schemes(&self) -> bool {
        self.openapi.is_some_and(|openapi| openapi.schemes)
    }
}

pub(super) fn ask<'a>(asker: &mut Asker<'a>) -> Asking<Documents<'a>> {
    let listing = asker.listing;
    let fetched = sources::documents(listing).into_iter().enumerate().map(|(number, (url, expected))| {
        let is_named = listing.interfaces.iter().any(|interface| names(interface, &url));
        fetch(
            asker,
            format!("document/{number}"),
            url,
            expected,
            if is_named { TimeRule::Document } else { TimeRule::Discovery },
        )
    });
    Ok(Documents { listing, fetched: fetched.collect::<Vec<_>>().into_iter().collect::<Asking<_>>()? })
}

impl<'a> Documents<'a> {
    /// Fetches linked documents one at a time, most promising first, until the Discover step's facts are all
    /// established.
    pub(crate) fn follow_links(&mut self, asker: &mut Asker<'a>, paths: &[Path]) -> Asking<()> {
        let is_open = |documents: &Self| {
            let is_spec = |position: usize| matches!(documents.listing.interfaces[position].job, Job::Spec(_));
            paths
                .iter()
                .enumerate()
                .any(|(position, path)| !is_spec(position) && !documents.discovery(position, path).is_complete())
        };
        if !is_open(self) {
            return Ok(());
        }
        let mut links: Vec<&Link> =
            self.fetched.iter().filter_map(Fetched::document).flat_map(|document| &document.links).collect();
        links.sort_by_key(|link| Reverse(link.rank));
        let is_forbidden = |url: &Url| {
            paths.iter().flat_map(|path| &path.chain.forbidden).any(|one| *one == url[..url::Position::AfterPath])
        };
        let listed = self.fetched.len();
        for url in links.into_iter().filter_map(|link| Url::parse(&link.url).ok()) {
            let number = self.fetched.len() - listed;
            if number == MAX_LINKS || !is_open(self) {
                break;
            }
            if self.listing.is_vendor_host(&url)
                && !is_forbidden(&url)
                && self.fetched.iter().all(|known| known.url != url)
            {
                self.fetched.push(fetch(asker, format!("link/{number}"), url, Expected::Text, TimeRule::Discovery)?);
            }
        }
        Ok(())
    }

    /// The OpenAPI document that the interface names, whether or not it could be fetched and read.
    pub fn named(&self, position: usize) -> Option<Described<'a>> {
        let interface = self.listing.interfaces.get(position)?;
        self.fetched
            .iter()
            .find(|fetched| names(interface, &fetched.url))
            .map(|fetched| self.describe(position, fetched))
    }

    /// A document that covers the job: the named one, else one that the listing or the vendor's hosts led to.
    pub fn covering(&self, position: usize) -> Option<Described<'a>> {
        let named = self.named(position).filter(Described::covers);
        if matches!(self.listing.interfaces.get(position)?.job, Job::Spec(_)) {
            return named;
        }
        named.or_else(|| self.fetched.iter().map(|fetched| self.describe(position, fetched)).find(Described::covers))
    }

    pub fn discovery(&self, position: usize, path: &Path) -> Discovery {
        let Some(interface) = self.listing.interfaces.get(position) else { return Discovery::default() };
        let covering = self.covering(position).map(|document| document.exchange);
        if matches!(interface.job, Job::Spec(_)) {
            return Discovery { named: covering, described: covering };
        }
        let covers = |(_, fetched): &(usize, &Fetched<'a>)| self.describe(position, fetched).covers();
        let all_covering: Vec<_> = self.fetched.iter().enumerate().filter(covers).collect();
        let holds = |fetched: &Fetched, list: fn(&Document) -> &Vec<String>| {
            fetched.is_vendors && fetched.document().is_some_and(|document| list(document).contains(&interface.id))
        };
        let naming = self.fetched.iter().filter(|fetched| {
            let is_or_links_to = |(number, openapi): &(usize, &Fetched)| {
                openapi.url == fetched.url || fetched.links_to(*number, openapi)
            };
            holds(fetched, |document| &document.holds_url)
                || (fetched.is_vendors && all_covering.iter().any(is_or_links_to))
        });
        let naming: Vec<&Fetched> = naming.collect();
        let resource = path.chain.resource.filter(|resource| resource.names);

        let described = match interface.job {
            Job::Mcp(_) if path.tools.job.is_some() => Some(path.tools.exchange),
            Job::Mcp(_) if path.tools.guarded => path.answer.as_ref().map(|answer| answer.exchange),
            Job::Mcp(_) => self
                .fetched
                .iter()
                .find(|fetched| holds(fetched, |document| &document.lists_tool))
                .map(|card| card.exchange),
            _ => {
                let text = naming.iter().find(|fetched| holds(fetched, |document| &document.holds_path));
                let metadata = resource.filter(|resource| resource.holds_path);
                covering.or(text.map(|text| text.exchange)).or(metadata.map(|metadata| metadata.exchange))
            }
        };
        let best = naming.iter().find(|fetched| Some(fetched.exchange) == described).or(naming.first());
        Discovery {
            named: best.map(|fetched| fetched.exchange).or(resource.map(|resource| resource.exchange)),
            described,
        }
    }

    /// The exchanges for the documents that an agent would try first: `llms.txt`, the interface's `source` page and its
    /// OpenAPI document.
    pub(crate) fn first_places(&self, interface: &Interface) -> impl Iterator<Item = Option<u8>> {
        let is_first =
            |url: &Url| url.path() == "/llms.txt" || same_document(url, &interface.source) || names(interface, url);
        self.fetched.iter().filter(move |fetched| is_first(&fetched.url)).map(|fetched| fetched.exchange)
    }

    fn describe(&self, position: usize, fetched: &Fetched<'a>) -> Described<'a> {
        let openapi = fetched.reading.and_then(|reading| reading.openapi.as_ref());
        Described { exchange: fetched.exchange, openapi, listing: self.listing, position }
    }
}

impl<'a> Fetched<'a> {
    fn document(&self) -> Option<&'a Document> {
        self.reading?.document.as_deref()
    }

    /// Whether this document links to `other`, whose position among the fetched documents is `number`.
    fn links_to(&self, number: usize, other: &Fetched) -> bool {
        self.document().is_some_and(|document| {
            document.links_listed.iter().any(|listed| usize::from(*listed) == number)
                || document.links.iter().any(|link| link.url == other.url.as_str())
        })
    }
}

fn fetch<'a>(
    asker: &mut Asker<'a>,
    place: String,
    url: Url,
    expected: Expected,
    time_rule: TimeRule,
) -> Asking<Fetched<'a>> {
    let accept = match expected {
        Expected::Text => "text/markdown, text/plain;q=0.9, */*;q=0.5",
        Expected::Json => "application/json, */*;q=0.5",
        Expected::OpenApi => "application/json, application/yaml, */*;q=0.5",
    };
    let answer = asker.ask(place, Draft::get(url.clone(), accept), Reader::Document(expected), time_rule)?;
    let response = answer.answered().filter(|response| is_success(response.status));
    if let Some(response) = response {
        // HTML is normal for an interface's `source` page. But HTML in place of a file is an app's catch-all page.
        let is_file = expected != Expected::Text || url.path().ends_with(".txt") || url.path().ends_with(".md");
        if response.body.cut && response.reading.format != Format::Html {
            asker.note(NoteKind::DocumentCut, None, answer.exchange);
        } else if response.reading.format == Format::Html && is_file {
            asker.note(NoteKind::HtmlForDocument, None, answer.exchange);
        }
    }
    let is_vendors = asker.listing.is_vendor_host(&answer.url);
    Ok(Fetched { url, exchange: answer.exchange, reading: response.map(|response| &response.reading), is_vendors })
}

fn names(interface: &Interface, url: &Url) -> bool {
    interface.openapi.as_ref().is_some_and(|named| same_document(named, url))
}
