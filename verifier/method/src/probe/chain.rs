//! Follows the authority chain after an `authority` or `error` answer: first the protected-resource metadata, then the
//! metadata of its authorization server, and then auth.md or OAuth.

use sealgrade_model::headers::Header;
use sealgrade_model::listing::{Interface, Job};
use sealgrade_model::paths::{Address, same_origin};
use sealgrade_model::reading::Reader;
use sealgrade_model::reading::oauth::{AgentAuth, ResourceMetadata, ServerMetadata};
use sealgrade_model::sources::with_path;
use url::Url;

use super::client::{self, Granted};
use crate::asking::notes::NoteKind;
use crate::asking::{Answer, Asker, Asking, Draft, TimeRule};

const RESOURCE: &str = "/.well-known/oauth-protected-resource";
const OAUTH_SERVER: &str = "/.well-known/oauth-authorization-server";
const OPENID_SERVER: &str = "/.well-known/openid-configuration";
const POINTERS: [&str; 3] = ["resource_metadata", "resource_metadata_uri", "resource_metadata_url"];
const MAX_POINTERS: usize = 4;
/// The longest challenge parameter that is used. Servers reject longer request lines, and records should stay small.
const MAX_PARAMETER: usize = 4096;

#[derive(Default)]
pub(super) struct Chain {
    pub resource: Option<Resource>,
    /// The exchange that gave the server's metadata.
    pub server: Option<Option<u8>>,
    pub agent_auth: Option<AgentAuth>,
    pub oauth: Granted,
    pub renewal: bool,
    pub revocation: bool,
    /// Endpoints that a probe never calls.
    pub forbidden: Vec<String>,
}

/// What the protected-resource metadata shows when it is counted as one of the vendor's documents.
#[derive(Clone, Copy)]
pub(super) struct Resource {
    pub exchange: Option<u8>,
    /// The metadata is for this interface, and was served from the vendor's hosts.
    pub names: bool,
    pub holds_path: bool,
}

/// What the OAuth requests need to know.
pub(super) struct Context<'c> {
    pub interface: &'c str,
    pub server: &'c ServerMetadata,
    pub server_exchange: Option<u8>,
    pub resource: String,
    pub scope: Option<&'c str>,
}

pub(super) fn follow(asker: &mut Asker, interface: &Interface, refusal: &Answer) -> Asking<Chain> {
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

    let mut chain = Chain { resource: found.as_ref().map(|(resource, ..)| *resource), ..Chain::default() };
    let metadata = found.as_ref().map(|(_, metadata, _)| *metadata);
    let issuer = match (metadata.and_then(|metadata| metadata.issuer.as_deref()), &interface.job) {
        (Some(issuer), _) => Url::parse(issuer).or_else(|_| refusal.url.join(issuer)).ok(),
        (None, Job::Mcp(job)) => Some(with_path(&job.url, "/")),
        (None, _) => None,
    };
    let Some(issuer) = issuer else { return Ok(chain) };
    let Some((server, server_exchange)) = server_metadata(asker, id, &issuer)? else { return Ok(chain) };
    if server.issuer.as_deref().is_some_and(|stated| !is_same_issuer(stated, metadata, &issuer)) {
        asker.note(NoteKind::IssuerMismatch, Some(id), server_exchange);
    }
    (chain.server, chain.agent_auth) = (Some(server_exchange), server.agent_auth);
    chain.forbidden =
        server.forbidden.iter().chain(&server.authorization).chain(&server.registration).cloned().collect();
    if server.agent_auth.is_some() {
        return Ok(chain);
    }

    let challenged = challenges.iter().flat_map(|one| one.values("scope")).find(|scope| scope.len() <= MAX_PARAMETER);
    let scope = challenged.or(metadata.and_then(|metadata| metadata.scope.as_deref()));
    let resource =
        found.and_then(|(.., resource)| resource).unwrap_or_else(|| address.url[..url::Position::AfterPath].to_owned());
    chain.oauth = client::authorize(asker, &Context { interface: id, server, server_exchange, resource, scope })?;
    chain.renewal = server.refresh_grant == Some(true)
        || chain.oauth.refresh_grant
        || server.offline_access
        || scope.is_some_and(|scope| scope.split(' ').any(|name| name == "offline_access"));
    chain.revocation = server.revocation;
    Ok(chain)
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
        if !holds_path {
            asker.note(NoteKind::ResourceMismatch, Some(id), answer.exchange);
        }
        let names = (own.is_some() || metadata.resources.is_empty()) && asker.listing.is_vendor_host(&answer.url);
        let resource = own.map(|(text, _)| text).or(metadata.resources.first()).cloned();
        return Ok(Some((Resource { exchange: answer.exchange, names, holds_path }, metadata, resource)));
    }
    Ok(None)
}

fn server_metadata<'a>(
    asker: &mut Asker<'a>,
    id: &str,
    issuer: &Url,
) -> Asking<Option<(&'a ServerMetadata, Option<u8>)>> {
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
        asker.name_for_time_rules(&answer, format!("server-{number}/{id}"));
        if let Some(metadata) = answer.reading().and_then(|reading| reading.server.as_deref()) {
            return Ok(Some((metadata, answer.exchange)));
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
fn is_same_issuer(stated: &str, resource: Option<&ResourceMetadata>, asked: &Url) -> bool {
    match resource.and_then(|resource| resource.issuer.as_deref()) {
        Some(named) => named == stated,
        None => stated.trim_end_matches('/') == asked.as_str().trim_end_matches('/'),
    }
}
