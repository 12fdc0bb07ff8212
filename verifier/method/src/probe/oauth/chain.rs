//! Follows the metadata after an `authority` or `error` answer: first the protected resource's, then that of each of its
//! authorization servers.

use std::ops::Range;

use sealgrade_model::challenge::{MAX_PARAMETER, MAX_POINTERS, POINTERS};
use sealgrade_model::edition::Change;
use sealgrade_model::headers::Header;
use sealgrade_model::listing::{Interface, Job};
use sealgrade_model::paths::{Address, same_origin};
use sealgrade_model::reading::Reader;
use sealgrade_model::reading::oauth::{MAX_SERVERS, ResourceMetadata, ServerMetadata};
use sealgrade_model::sources::with_path;
use url::Url;

use super::access::{self, Access};
use crate::asking::notes::NoteKind;
use crate::asking::{Answer, Asker, Asking, Draft, TimeRule};

const RESOURCE: &str = "/.well-known/oauth-protected-resource";
const OAUTH_SERVER: &str = "/.well-known/oauth-authorization-server";
const OPENID_SERVER: &str = "/.well-known/openid-configuration";
const LABELS: [&str; MAX_SERVERS] = ["", "-at-second", "-at-third"];

#[derive(Default)]
pub(in crate::probe) struct Chain<'a> {
    pub resource: Option<Resource>,
    /// What a client gets from the best of the servers.
    pub access: Access,
    /// Endpoints that a probe never calls.
    pub forbidden: Vec<String>,
    pub(super) servers: Vec<Listed<'a>>,
    /// For each issuer that was looked up, its label and the stretch of the asker's trail that it took.
    pub(super) searches: Vec<(&'static str, Range<usize>)>,
    /// The `resource` and the `scope` to ask for.
    pub(super) target: String,
    pub(super) scope: Option<String>,
}

/// An authorization server whose metadata was found.
pub(super) struct Listed<'a> {
    pub metadata: &'a ServerMetadata,
    pub exchange: Option<u8>,
    pub served_from: Url,
    pub label: &'static str,
    /// The issuer that led to it, if its metadata states another.
    pub mismatched_issuer: Option<String>,
}

/// What the protected-resource metadata shows when it is counted as one of the vendor's documents.
#[derive(Clone, Copy)]
pub(in crate::probe) struct Resource {
    pub exchange: Option<u8>,
    /// The metadata is for this interface, and was served from the vendor's hosts.
    pub names: bool,
    pub holds_path: bool,
}

pub(in crate::probe) fn follow<'a>(
    asker: &mut Asker<'a>,
    interface: &Interface,
    refusal: &Answer,
) -> Asking<Chain<'a>> {
    let (Some(address), Some(response)) = (Address::of(interface), refusal.response) else {
        return Ok(Chain::default());
    };
    let (id, challenges) = (interface.id.as_str(), response.challenges());
    if response.headers.first(Header::XAmznRemappedWwwAuthenticate).is_some() {
        asker.note(NoteKind::RenamedChallenge, Some(id), refusal.exchange);
    }
    let pointers = challenges
        .iter()
        .flat_map(|one| POINTERS.iter().flat_map(|name| one.values(name)))
        .filter(|pointer| pointer.len() <= MAX_PARAMETER);
    let pointers: Vec<Url> = pointers.filter_map(|pointer| refusal.url.join(pointer).ok()).take(MAX_POINTERS).collect();
    let found = resource_metadata(asker, id, address, &refusal.url, pointers)?;

    let metadata = found.as_ref().map(|(_, metadata, _)| *metadata);
    let challenged = challenges.iter().flat_map(|one| one.values("scope")).find(|scope| scope.len() <= MAX_PARAMETER);
    let mut chain = Chain {
        resource: found.as_ref().map(|(resource, ..)| *resource),
        target: found.and_then(|(.., target)| target).unwrap_or_else(|| address.url[..url::Position::AfterPath].into()),
        scope: challenged.or(metadata.and_then(|metadata| metadata.scope.as_deref())).map(String::from),
        ..Chain::default()
    };
    let issuers = issuers(interface, metadata, &refusal.url).into_iter().zip(LABELS);
    let searched = issuers.map(|((named, issuer), label)| chain.add_server(asker, id, label, named, &issuer));
    searched.collect::<Vec<_>>().into_iter().collect::<Asking<()>>()?;
    if !asker.edition.has(Change::CapableClient) {
        chain.access = access::in_edition_1(asker, id, &chain)?;
    }
    Ok(chain)
}

/// The issuers to look up, each with the text that named it. An MCP server that names none may be its own.
fn issuers<'m>(
    interface: &Interface,
    metadata: Option<&'m ResourceMetadata>,
    base: &Url,
) -> Vec<(Option<&'m str>, Url)> {
    let named: Vec<_> = metadata.iter().flat_map(|one| one.issuer.iter().chain(&one.other_issuers)).collect();
    if let (Job::Mcp(job), true) = (&interface.job, named.is_empty()) {
        return vec![(None, with_path(&job.url, "/"))];
    }
    let parsed = |text: &str| Url::parse(text).or_else(|_| base.join(text)).ok();
    named.into_iter().filter_map(|text| Some((Some(text.as_str()), parsed(text)?))).collect()
}

impl<'a> Chain<'a> {
    fn add_server(
        &mut self,
        asker: &mut Asker<'a>,
        id: &str,
        label: &'static str,
        named: Option<&str>,
        issuer: &Url,
    ) -> Asking<()> {
        let (found, stretch) = asker.traced(|asker| server_metadata(asker, id, label, issuer))?;
        self.searches.push((label, stretch));
        let Some((metadata, Answer { exchange, url: served_from, .. })) = found else { return Ok(()) };
        let endpoints = metadata.forbidden.iter().chain(&metadata.authorization).chain(&metadata.registration);
        self.forbidden.extend(endpoints.cloned());
        // Issuers with a path often fall back on the same metadata, at their host's root.
        if self.servers.iter().all(|known| known.metadata != metadata) {
            let is_other = metadata.issuer.as_deref().is_some_and(|stated| !is_same_issuer(stated, named, issuer));
            let mismatched_issuer = is_other.then(|| named.unwrap_or(issuer.as_str()).to_owned());
            self.servers.push(Listed { metadata, exchange, served_from, label, mismatched_issuer });
        }
        Ok(())
    }
}

/// Returns the first protected-resource metadata found, and the `resource` value for the authorization request.
fn resource_metadata<'a>(
    asker: &mut Asker<'a>,
    id: &str,
    address: Address,
    answered_at: &Url,
    pointers: Vec<Url>,
) -> Asking<Option<(Resource, &'a ResourceMetadata, Option<String>)>> {
    let moved = Address { url: answered_at, path: answered_at.path() };
    let mut places: Vec<(Url, bool)> = pointers.into_iter().map(|url| (url, true)).collect();
    for url in std::iter::once(address.url).chain(Some(answered_at).filter(|url| !same_origin(url, address.url))) {
        for path in [url.path().trim_end_matches('/'), if url.path() == "/" { "" } else { url.path() }, ""] {
            let place = with_path(url, &format!("{RESOURCE}{path}"));
            if places.iter().all(|(known, _)| *known != place) {
                places.push((place, false));
            }
        }
    }
    for (number, (url, pointed)) in places.into_iter().enumerate() {
        let answer = get(asker, "resource", url, Reader::Resource)?;
        asker.name_for_time_rules(&answer, format!("resource-{number}/{id}"));
        let Some(metadata) = answer.reading().and_then(|reading| reading.resource.as_ref()) else { continue };
        let stated: Vec<_> =
            metadata.resources.iter().filter_map(|text| Some((text, Url::parse(text).ok()?))).collect();
        let depth = |url| {
            address.based_on(url).map(|depth| (depth, address)).or(moved.based_on(url).map(|depth| (depth, moved)))
        };
        let own =
            stated.iter().filter_map(|(text, url)| Some((*text, depth(url)?))).max_by_key(|(_, (depth, _))| *depth);
        if own.is_none()
            && !pointed
            && stated.iter().any(|(_, url)| same_origin(url, &answer.url) || same_origin(url, address.url))
        {
            asker.note(NoteKind::OtherResource, Some(id), answer.exchange);
            continue;
        }
        let holds_path = own.is_some_and(|(_, (depth, address))| depth == address.depth());
        let resource = own.map(|(text, _)| text).or(metadata.resources.first()).cloned();
        if !holds_path {
            let values = [resource.as_deref().unwrap_or_default(), &address.url[..url::Position::AfterPath]];
            asker.note_values(NoteKind::ResourceMismatch, Some(id), answer.exchange, &values);
        }
        let names = (own.is_some() || metadata.resources.is_empty()) && asker.listing.is_vendor_host(&answer.url);
        return Ok(Some((Resource { exchange: answer.exchange, names, holds_path }, metadata, resource)));
    }
    Ok(None)
}

fn server_metadata<'a>(
    asker: &mut Asker<'a>,
    id: &str,
    label: &str,
    issuer: &Url,
) -> Asking<Option<(&'a ServerMetadata, Answer<'a>)>> {
    let path = issuer.path().trim_end_matches('/');
    let under_path = [
        format!("{OAUTH_SERVER}{path}"),
        format!("{OPENID_SERVER}{path}"),
        format!("{path}{OPENID_SERVER}"),
        format!("{path}{OAUTH_SERVER}"),
    ];
    // Some resources give the URL of the metadata itself where the issuer belongs.
    let is_metadata = path.contains(OAUTH_SERVER) || path.contains(OPENID_SERVER);
    let under_path = under_path.iter().map(String::as_str).filter(|_| !path.is_empty() && !is_metadata);
    let under_path =
        (is_metadata && ![OAUTH_SERVER, OPENID_SERVER].contains(&path)).then_some(path).into_iter().chain(under_path);
    for (number, place) in under_path.chain([OAUTH_SERVER, OPENID_SERVER]).enumerate() {
        let answer = get(asker, "server", with_path(issuer, place), Reader::Server)?;
        asker.name_for_time_rules(&answer, format!("server-{number}{label}/{id}"));
        if let Some(metadata) = answer.reading().and_then(|reading| reading.server.as_deref()) {
            return Ok(Some((metadata, answer)));
        }
    }
    Ok(None)
}

/// Fetches metadata. The request's place contains the URL, so interfaces that share metadata fetch it only once.
fn get<'a>(asker: &mut Asker<'a>, what: &str, mut url: Url, reader: Reader) -> Asking<Answer<'a>> {
    url.set_fragment(None);
    asker.ask(format!("{what}/{url}"), Draft::get(url, "application/json"), reader, TimeRule::Document)
}

/// Strict clients compare issuers as exact strings, so even a different trailing slash deserves a note.
fn is_same_issuer(stated: &str, named: Option<&str>, asked: &Url) -> bool {
    match named {
        Some(named) => named == stated,
        None => stated.trim_end_matches('/') == asked.as_str().trim_end_matches('/'),
    }
}
