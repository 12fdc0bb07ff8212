//! A JSON object in which a site describes itself: an agent manifest or card, a plugin manifest, `mcp.json`, resource
//! metadata or an API catalog. They share most of their members, so one reading serves all.

use sealgrade_model::edition::{Change, Edition};
use sealgrade_model::json::Json;
use sealgrade_model::reading::scan::file::{Manifest, Trait};
use url::Url;

use super::{cards, inside, is_stated, plain, pricing};

pub(super) const MAX_DEPTH: usize = 4;
/// Top-level members, by their [`plain`] names, and the trait that each one gives.
const MEMBERS: [(Trait, &[&str]); 13] = [
    (Trait::Api, &["api"]),
    (Trait::Capabilities, &["capabilities"]),
    (Trait::Catalog, &["linkset"]),
    (Trait::Description, &["description"]),
    (Trait::DescriptionForModel, &["descriptionformodel"]),
    (Trait::Endpoints, &["endpoints"]),
    (Trait::Name, &["name"]),
    (Trait::NameForHuman, &["nameforhuman"]),
    (Trait::NameForModel, &["nameformodel"]),
    (Trait::Server, &["server"]),
    (Trait::Skills, &["skills"]),
    (Trait::Tools, &["tools"]),
    (Trait::Version, &["version"]),
];
/// These members may also be one level down, as in `provider.contact` or `api.rate_limit`.
const DECLARATIONS: [(Trait, &[&str]); 3] = [
    (Trait::Authentication, &["auth", "authentication", "authorization", "security", "securityschemes"]),
    (Trait::Contact, &["contact", "contacts", "contactemail", "contacturl", "email", "support", "supportemail"]),
    (Trait::RateLimits, &["ratelimit", "ratelimits", "ratelimiting", "limits"]),
];
/// Members that contain an address, either directly or nested.
const ADDRESSES: &[&str] = word_list!("file/address-members");
/// The members of [`ADDRESSES`] that are maps with keys chosen by the vendor.
const KEYED: [&str; 4] = ["endpoints", "servers", "mcpservers", "transports"];
const INPUTS: [&str; 5] = ["inputschema", "input", "inputs", "parameters", "requestschema"];
const OUTPUTS: [&str; 5] = ["outputschema", "output", "outputs", "returns", "responseschema"];

pub(super) fn read(edition: Edition, body: &Json, url: &Url) -> Option<Manifest> {
    if !body.is_object() {
        return None;
    }
    let lists = ["skills", "capabilities", "tools"].map(|name| body.get(name));
    let any_offers = |names| {
        let is_schema = |value: &Json| is_stated(value) && (value.is_object() || is_address(value));
        let mut offers = lists.iter().flat_map(|list| inside(list));
        offers.any(|(_, offer)| named(offer, names).any(|value| value.each().iter().any(is_schema)))
    };
    let about = ["resource", "resource_name", "resource_documentation", "scopes_supported"];
    let speaks_of_mcp = || about.iter().flat_map(|name| body.get(name).texts()).any(mentions_mcp);
    let is_resource = body.get("resource").each().iter().any(is_address);
    let derived = [
        (Trait::Address, holds_address(body, false, MAX_DEPTH)),
        (Trait::Described, lists.iter().any(|list| is_mostly_described(list))),
        (Trait::InputSchema, any_offers(&INPUTS)),
        (Trait::McpResource, is_resource && speaks_of_mcp()),
        (Trait::OutputSchema, any_offers(&OUTPUTS)),
        (Trait::Resource, is_resource),
        (Trait::WholeEndpoints, each_has(body.get("endpoints"), ["url", "type"])),
        (Trait::WholeSkills, each_has(body.get("skills"), ["name", "description"])),
    ];
    let states = |holder, names| named(holder, names).any(is_stated);
    let members = MEMBERS.map(|(one, names)| (one, states(body, names)));
    let declared = DECLARATIONS
        .map(|(one, names)| (one, states(body, names) || inside(body).any(|(_, inner)| states(inner, names))));
    let traits = derived.into_iter().chain(members).chain(declared).filter(|(_, holds)| *holds).map(|(one, _)| one);
    let pricing = pricing::read(edition, body.get("pricing"));
    let mut manifest = Manifest { pricing, server_card: None, traits: traits.collect() };
    if edition.has(Change::StandardPlaces) {
        cards::read(body, url, &mut manifest);
    }
    Some(manifest)
}

fn named<'a>(object: &'a Json, names: &'a [&str]) -> impl Iterator<Item = &'a Json> {
    object.members().iter().filter(|(name, _)| names.contains(&&*plain(name))).map(|(_, value)| value)
}

pub(super) fn each_has(list: &Json, names: [&str; 2]) -> bool {
    let is_whole = |(_, item): (_, &Json)| names.iter().all(|name| item.get(name).text().is_some());
    inside(list).next().is_some() && inside(list).all(is_whole)
}

/// Whether most entries have a description. In a map, an entry's value may itself be the description.
fn is_mostly_described(list: &Json) -> bool {
    let is_described = |(name, offer): &(&str, &Json)| {
        offer.get_any(&["description", "summary"]).text().is_some()
            || !name.is_empty() && offer.text().is_some_and(|text| text.contains(' '))
    };
    inside(list).filter(is_described).count() * 2 > inside(list).count()
}

/// Whether `holder` contains an address. If `is_keyed`, any member may be an address, whatever its name.
pub(super) fn holds_address(holder: &Json, is_keyed: bool, depth: usize) -> bool {
    inside(holder).any(|(name, value)| {
        let name = plain(name);
        // A server that runs on the caller's machine has a command instead of an address.
        let is_command = name == "command" && value.text().is_some();
        let may_hold = is_keyed || name.is_empty() || ADDRESSES.contains(&&*name);
        let holds = || is_address(value) || depth > 0 && holds_address(value, KEYED.contains(&&*name), depth - 1);
        is_command || may_hold && holds()
    })
}

pub(super) fn is_address(value: &Json) -> bool {
    value.text().is_some_and(|text| !text.contains(' ') && (text.starts_with('/') || text.contains("://")))
}

fn mentions_mcp(text: &str) -> bool {
    text.split(|next: char| !next.is_ascii_alphanumeric()).any(|word| word.eq_ignore_ascii_case("mcp"))
}

#[cfg(test)]
mod tests {
    use sealgrade_model::reading::scan::file::Trait::*;

    use super::*;

    #[test]
    fn a_manifest_has_the_traits_that_it_states() {
        let cases: &[(&str, &[Trait])] = &[
            (r#"{"name": " ", "skills": [], "capabilities": {}, "url": "soon", "auth": null}"#, &[]),
            (r#"{"name": "A", "capabilities": {"tools": {}}}"#, &[Capabilities, Name]),
            (r#"{"capabilities": ["send mail"], "homepage": "https://a.example"}"#, &[Capabilities]),
            (r#"{"capabilities": {"send": "Sends an email"}}"#, &[Capabilities, Described]),
            (r#"{"skills": [{"name": "a", "description": "b"}, {"name": "c"}]}"#, &[Skills]),
            (r#"{"skills": [{"name": "a", "description": "b"}]}"#, &[Described, Skills, WholeSkills]),
            (r#"{"skills": [{"input_schema": {"type": "object"}, "output": "text"}]}"#, &[InputSchema, Skills]),
            (r#"{"tools": [{"outputSchema": {"type": "object"}}]}"#, &[OutputSchema, Tools]),
            (r#"{"endpoints": [{"url": "/a2a", "type": "jsonrpc"}]}"#, &[Address, Endpoints, WholeEndpoints]),
            (r#"{"supportedInterfaces": [{"url": "https://a.example/a2a"}]}"#, &[Address]),
            (r#"{"mcpServers": {"acme": {"url": "https://a.example/mcp"}}}"#, &[Address]),
            (r#"{"server": {"name": "acme", "docs": "https://a.example"}}"#, &[Server]),
            (r#"{"resource": "https://mcp.a.example"}"#, &[McpResource, Resource]),
            (r#"{"resource": "https://mcpherson.example/api"}"#, &[Resource]),
            (r#"{"provider": {"email": "a@a.example"}, "rateLimit": 60}"#, &[Contact, RateLimits]),
            (r#"{"auth": {"type": "none"}}"#, &[Authentication]),
        ];
        for (text, traits) in cases {
            let manifest = read(Edition::One, &Json::parse(text).unwrap(), &"https://a.example".parse().unwrap());
            assert_eq!(Vec::from_iter(manifest.unwrap().traits), *traits, "{text}");
        }
    }
}
