//! The directories of MCP servers. Their searches are loose, so a server counts only by its domain or its account.

use sealgrade_model::json::Json;
use sealgrade_model::reading::scan::service::{Entry, Ownership, ResultPage};

use super::owner::{Owner, Signs};
use super::{continued_by, list, whole, with_page_after};

/// The member of `_meta` that holds the official registry's own facts about a server.
const OFFICIAL: &str = "io.modelcontextprotocol.registry/official";

pub(super) fn smithery(json: &Json, owner: &Owner) -> Option<ResultPage> {
    let (servers, pagination) = (list(json.get("servers"))?, json.get("pagination"));
    let found = ResultPage::among(servers.iter().filter_map(|server| {
        let name = server.get("qualifiedName").text()?;
        entry(name, name, server, [server.get("homepage")], owner)
    }));
    Some(with_page_after(found, whole(pagination.get("currentPage"))?, whole(pagination.get("totalPages"))?))
}

pub(super) fn official(json: &Json, owner: &Owner) -> Option<ResultPage> {
    let servers = list(json.get("servers"))?;
    // The registry's earlier API had no `server` member. A list in that shape is not an empty one.
    if servers.iter().any(|listed| listed.get("server").get("name").text().is_none()) {
        return None;
    }
    let is_deleted = |listed: &Json| listed.get("_meta").get(OFFICIAL).get("status").text() == Some("deleted");
    registry_page(json, servers.iter().filter(|listed| !is_deleted(listed)), owner)
}

pub(super) fn pulsemcp(json: &Json, owner: &Owner) -> Option<ResultPage> {
    registry_page(json, list(json.get("servers"))?.iter(), owner)
}

/// A page of the MCP Registry API, version 0.1, which PulseMCP also serves.
fn registry_page<'j>(json: &Json, servers: impl Iterator<Item = &'j Json>, owner: &Owner) -> Option<ResultPage> {
    let found = ResultPage::among(servers.filter_map(|listed| {
        let server = listed.get("server");
        let name = server.get("name").text()?;
        let remotes = server.get("remotes").each().iter().map(|remote| remote.get("url"));
        entry(name, name, server, remotes.chain([server.get("websiteUrl")]), owner)
    }));
    let metadata = Some(json.get("metadata")).filter(|metadata| metadata.is_object())?;
    Some(match metadata.get("nextCursor").text() {
        Some(cursor) => continued_by(found, &[("cursor", cursor)]),
        None => found,
    })
}

/// An entry is named by the URL of its Glama page, because Glama's licence asks that the URL be shown.
pub(super) fn glama(json: &Json, owner: &Owner) -> Option<ResultPage> {
    let found = ResultPage::among(list(json.get_any(&["servers", "connectors"]))?.iter().filter_map(|server| {
        let (page, namespace) = (server.get("url").text()?, server.get("namespace").text().unwrap_or_default());
        entry(page, namespace, server, [server.get("connection").get("url")], owner)
    }));
    let page = json.get("pageInfo");
    Some(match page.get("hasNextPage").flag()? {
        true => continued_by(found, &[("after", page.get("endCursor").text()?)]),
        false => found,
    })
}

/// `id` opens with a namespace, which is an account or a domain written backwards.
fn entry<'j>(
    name: &str,
    id: &'j str,
    server: &'j Json,
    links: impl IntoIterator<Item = &'j Json>,
    owner: &Owner,
) -> Option<Entry> {
    let namespace = id.split('/').next().unwrap_or(id);
    let host = namespace.rsplit('.').collect::<Vec<_>>().join(".").to_ascii_lowercase();
    let signs = Signs {
        account: Some(namespace.strip_prefix("io.github.").unwrap_or(namespace)),
        links: links.into_iter().chain([server.get("repository").get("url")]).filter_map(Json::text).collect(),
        texts: server.get("description").texts().collect(),
    };
    let tie = if owner.has_host(&host) { Ownership::Domain } else { owner.tie(&signs) };
    (tie <= Ownership::Account).then(|| Entry::new(name, tie))
}
