//! A2A agent cards and MCP server cards, in their standards' current shapes and in the older ones that are still deployed.

use sealgrade_model::json::Json;
use sealgrade_model::reading::scan::file::{Manifest, Trait};
use url::Url;

use super::manifest::{MAX_DEPTH, each_has, holds_address, is_address};
use crate::short;

pub(super) fn read(body: &Json, url: &Url, manifest: &mut Manifest) {
    let is_for_a_card =
        |entry: &&Json| entry.get_any(&["type", "mediaType"]).text().is_some_and(|kind| kind.contains("mcp-server"));
    let entries = || body.get("entries").each().iter().filter(is_for_a_card);
    let inline = || entries().map(|entry| entry.get("data"));
    manifest.server_card = entries().find_map(|entry| short(url.join(entry.get("url").text()?).ok()?.as_str()));

    let interfaces = body.get("supportedInterfaces");
    let has_url = is_address(body.get("url"));
    let are_whole = ["protocolBinding", "transport"].iter().any(|protocol| each_has(interfaces, ["url", protocol]));
    let traits = [
        (Trait::Address, inline().any(|card| holds_address(card, false, MAX_DEPTH))),
        (Trait::Interfaces, has_url || interfaces.each().iter().any(|one| is_address(one.get("url")))),
        (Trait::ServerCard, is_a_server_card(body) || inline().any(is_a_server_card)),
        (Trait::WholeInterfaces, are_whole || (has_url && interfaces.is_empty())),
    ];
    manifest.traits.extend(traits.into_iter().filter_map(|(one, holds)| holds.then_some(one)));
}

fn is_a_server_card(card: &Json) -> bool {
    let parts = ["remotes", "packages", "serverInfo", "transport", "mcpServers", "servers"];
    let is_named = !card.get("name").is_empty() && holds_address(card, false, MAX_DEPTH);
    is_named || parts.iter().any(|name| !card.get(name).is_empty())
}

#[cfg(test)]
mod tests {
    use sealgrade_model::reading::scan::file::Trait::*;

    use super::*;

    #[test]
    fn a_card_counts_in_each_shape_that_is_deployed() {
        let cases: &[(&str, &[Trait], Option<&str>)] = &[
            (
                r#"{"supportedInterfaces": [{"url": "/a2a", "protocolBinding": "JSONRPC"}]}"#,
                &[Interfaces, WholeInterfaces],
                None,
            ),
            (r#"{"supportedInterfaces": [{"url": "/a2a"}]}"#, &[Interfaces], None),
            (r#"{"url": "https://a.example/a2a"}"#, &[Interfaces, WholeInterfaces], None),
            (r#"{"remotes": [{"type": "streamable-http", "url": "/mcp"}]}"#, &[ServerCard], None),
            (r#"{"transport": {"endpoint": "/mcp"}}"#, &[ServerCard], None),
            (r#"{"name": "A", "remotes": []}"#, &[], None),
            (
                r#"{"entries": [{"type": "application/mcp-server-card+json", "data": {"remotes": [{"url": "/m"}]}}]}"#,
                &[Address, ServerCard],
                None,
            ),
            (
                r#"{"entries": [{"type": "application/mcp-server-card+json", "url": "/c"}]}"#,
                &[],
                Some("https://a.example/c"),
            ),
            (r#"{"entries": [{"type": "application/a2a-agent-card+json", "url": "/c"}]}"#, &[], None),
        ];
        for (text, traits, linked) in cases {
            let mut manifest = Manifest::default();
            read(&Json::parse(text).unwrap(), &"https://a.example".parse().unwrap(), &mut manifest);
            assert_eq!(
                (&*Vec::from_iter(manifest.traits), manifest.server_card.as_deref()),
                (*traits, *linked),
                "{text}"
            );
        }
    }
}
