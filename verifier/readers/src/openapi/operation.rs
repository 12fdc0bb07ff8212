//! What an operation states: its security, credential-named inputs, error schemas and machine payment.

use std::collections::BTreeSet;

use sealgrade_model::reading::openapi::Operation;

use super::credential::{self, Place};
use super::document::{Kind, Node};
use super::reference::{End, Resolved};

/// The most schemas that one operation's inputs may lead to.
const MAX_SCHEMAS: usize = 50_000;

/// Keywords whose schemas describe the same value, and those whose schemas describe a value inside it.
const SAME_VALUE: &[&str] = &["allOf", "anyOf", "oneOf", "then", "else"];
const INNER_VALUE: &[&str] = &["items", "prefixItems", "additionalProperties"];

/// `security` is the document's top-level requirement, which applies if the operation has none of its own.
pub fn read<'a>(operation: &Resolved<'a>, item: &Resolved<'a>, security: Option<Node<'a>>) -> Operation {
    let secured = operation.get("security").or(security).map_or(Some(false), requires_a_scheme);
    let payment = operation.get("x-payment-info").is_some_and(states_a_payment);
    let error_schema = operation.get("responses").is_some_and(has_an_error_schema);

    let mut inputs = Inputs::default();
    for list in [item, operation].into_iter().filter_map(|level| level.get("parameters")) {
        inputs.parameters(list);
    }
    if let Some(body) = operation.get("requestBody") {
        let body = inputs.map(body);
        inputs.schemas_of(&body);
    }
    inputs.walk();

    let unread = inputs.unread || secured.is_none() || item.is_unread();
    Operation { credential: inputs.credential, error_schema, payment, secured: secured == Some(true), unread }
}

/// `None` if the list could not be read.
fn requires_a_scheme(security: Node) -> Option<bool> {
    let mut required = false;
    for alternative in Resolved::new(security).target()?.one_or_many() {
        let alternative = Resolved::new(alternative).target()?;
        if alternative.kind() == Kind::Map && alternative.members().is_empty() {
            return Some(false);
        }
        required = true;
    }
    Some(required)
}

fn states_a_payment(info: Node) -> bool {
    let is_whole = |offer: &Resolved| {
        let text = |key| offer.get(key).filter(|value| value.kind() == Kind::String).and_then(Node::text);
        let digits = |amount: &str| !amount.is_empty() && amount.bytes().all(|byte| byte.is_ascii_digit());
        // A null amount is a price that depends on the request.
        let amount = offer.layers.iter().find_map(|layer| layer.get("amount"));
        text("intent").is_some_and(|intent| intent == "charge" || intent == "session")
            && text("method").is_some_and(|method| !method.trim().is_empty())
            && amount.is_some_and(|amount| amount.kind() == Kind::Null || text("amount").is_some_and(|a| digits(&a)))
    };
    let info = Resolved::new(info);
    let offers = info.get("offers").and_then(|offers| Resolved::new(offers).target());
    is_whole(&info) || offers.is_some_and(|offers| offers.items().any(|offer| is_whole(&Resolved::new(offer))))
}

fn has_an_error_schema(responses: Node) -> bool {
    // A schema in another file counts as present, although it is not read.
    let has_schema = |holder: &Resolved| {
        let mut schemas = ["schema", "itemSchema"].into_iter().filter_map(|key| holder.get(key)).map(Resolved::new);
        schemas.any(|schema| schema.is_map() || schema.end == End::OtherFile)
    };
    let is_error = |code: &str| code.eq_ignore_ascii_case("default") || code.len() == 3 && code.starts_with('4');
    let responses = Resolved::new(responses);
    let mut errors = responses.members().filter(|(code, _)| code.text().is_some_and(|code| is_error(code.trim())));
    errors.any(|(_, response)| {
        let response = Resolved::new(response);
        let content = response.get("content").map(Resolved::new);
        has_schema(&response)
            || content.is_some_and(|content| content.members().any(|(_, media)| has_schema(&Resolved::new(media))))
    })
}

/// A search of an operation's parameters and body for a credential's name.
#[derive(Default)]
struct Inputs<'a> {
    credential: bool,
    unread: bool,
    waiting: Vec<(Node<'a>, Place)>,
    seen: BTreeSet<(u32, Place)>,
}

impl<'a> Inputs<'a> {
    fn map(&mut self, node: Node<'a>) -> Resolved<'a> {
        let resolved = Resolved::new(node);
        self.unread |= resolved.is_unread();
        resolved
    }

    fn parameters(&mut self, list: Node<'a>) {
        let Some(list) = Resolved::new(list).target() else { return self.unread = true };
        for parameter in list.one_or_many() {
            let parameter = self.map(parameter);
            let text = |key| parameter.get(key).and_then(Node::text);
            match (text("in").as_deref(), parameter.get("name")) {
                // The name of a whole body or query string is never sent.
                (Some("body" | "querystring"), _) => {}
                (Some("path"), Some(name)) => self.name(name, Place::Path),
                (_, Some(name)) => self.name(name, Place::Top),
                (_, None) => self.unread = true,
            }
            self.schemas_of(&parameter);
        }
    }

    fn name(&mut self, name: Node, place: Place) {
        // Splitting a name into words is far slower than stepping over it.
        match name.text().filter(|text| name.document.spend(16 * text.len())) {
            Some(text) => self.credential |= credential::is_named(&text, place),
            None => self.unread = true,
        }
    }

    /// Queues the schemas of a parameter or a body.
    fn schemas_of(&mut self, holder: &Resolved<'a>) {
        self.queue(holder.get("schema"), Place::Top);
        let Some(content) = holder.get("content") else { return };
        for (_, media) in self.map(content).members() {
            let media = self.map(media);
            self.queue(media.get("schema"), Place::Top);
            self.queue(media.get("itemSchema"), Place::Inner);
        }
    }

    fn queue(&mut self, schemas: Option<Node<'a>>, place: Place) {
        // `true`, `false` and a mistyped scalar have no members.
        for schema in schemas.into_iter().flat_map(Node::one_or_many).filter(|schema| schema.kind() == Kind::Map) {
            if self.seen.len() == MAX_SCHEMAS {
                return self.unread = true;
            }
            if self.seen.insert((schema.at as u32, place)) {
                self.waiting.push((schema, place));
            }
        }
    }

    fn walk(&mut self) {
        while let Some((schema, place)) = self.waiting.pop() {
            let resolved = Resolved::new(schema);
            self.unread |= resolved.end != End::Read;
            // A target is queued like any schema, so that it is read once however many `$ref`s lead to it.
            self.queue(resolved.layers.get(1).copied(), place);
            for (keyword, value) in schema.members() {
                match &*keyword.text().unwrap_or_default() {
                    "properties" => self.properties(value, place),
                    "$dynamicRef" => self.unread = true,
                    keyword if SAME_VALUE.contains(&keyword) => self.queue(Some(value), place),
                    keyword if INNER_VALUE.contains(&keyword) => self.queue(Some(value), Place::Inner),
                    _ => {}
                }
            }
        }
    }

    fn properties(&mut self, properties: Node<'a>, place: Place) {
        let properties = Resolved::new(properties);
        // PHP writes an empty map as `[]`.
        let empty = properties.target().is_some_and(|list| list.kind() == Kind::List && list.items().next().is_none());
        self.unread |= properties.is_unread() && !empty;
        for (name, schema) in properties.members() {
            // A read-only member appears only in responses.
            if schema.get("readOnly").and_then(Node::text).is_some_and(|flag| flag.eq_ignore_ascii_case("true")) {
                continue;
            }
            self.name(name, place);
            self.queue(Some(schema), Place::Inner);
        }
    }
}
