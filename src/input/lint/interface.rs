//! Lints an interface: it must have the fields of its kind, and declare a request that is safe to send and to publish.

use std::collections::{BTreeMap, BTreeSet};

use sealgrade_log::text::trim;
use sealgrade_model::http::Method;
use sealgrade_model::listing::headers::{self, Forbidden};
use sealgrade_model::listing::resolve::{NO_BODY, is_id};
use sealgrade_model::listing::{DeclaredInterface, DeclaredOperations, Kind, address};

use super::fields::Table;
use super::tree::{self, Entry, Node, Value};
use super::{Linter, credentials};
use crate::input::diagnostic::Diagnostic;

const FIELDS: [&str; 11] =
    ["id", "kind", "method", "url", "path", "tool", "source", "openapi", "content_type", "headers", "operations"];
const SENT_METHODS: [Method; 4] = [Method::Get, Method::Post, Method::Put, Method::Patch];

impl Linter {
    pub(super) fn interface(&mut self, node: &Node) -> Option<DeclaredInterface> {
        let table = self.table(node, "an interface", &FIELDS)?;
        let kind = self.required(&table, "kind").and_then(|node| self.choice(node, "kind", &Kind::ALL));
        if let Some(kind) = kind {
            self.check_fields_of(kind, &table);
        }
        let get = |field| table.get(field).filter(|_| kind.is_none_or(|kind| !kind.refuses().contains(&field)));

        let id = get("id").and_then(|node| self.id(node));
        let claimed = if get("id").is_some() { id.as_deref() } else { kind.map(Kind::as_str) };
        self.claim_id(claimed, get("id").or(get("kind")).unwrap_or(node));

        let source = self.required(&table, "source").and_then(|node| self.url(node));
        let content_type = get("content_type").and_then(|node| self.content_type(node));
        let headers = table.get("headers").and_then(|node| self.headers(node));
        let method = get("method").and_then(|node| self.method(node, kind));
        let openapi = get("openapi").and_then(|node| self.url(node));
        let operations = get("operations").and_then(|node| self.operations(node));
        let path = get("path").and_then(|node| self.path(node));
        let tool = get("tool").and_then(|node| self.text(node));
        let url = table.get("url").and_then(|node| self.job_url(node));
        let (kind, source) = (kind?, source?);
        Some(DeclaredInterface {
            content_type,
            headers,
            id,
            kind,
            method,
            openapi,
            operations,
            path,
            source,
            tool,
            url,
        })
    }

    pub(super) fn id(&mut self, node: &Node) -> Option<String> {
        let id = self.string(node)?;
        if !is_id(id) {
            return self.refuse(
                node,
                "invalid-id",
                "this is not an id",
                "use 1 to 63 letters, digits, `-`, `_` and `.`",
            );
        }
        Some(id.to_owned())
    }

    fn check_fields_of(&mut self, kind: Kind, table: &Table<'_>) {
        for field in kind.needs() {
            self.required(table, field);
        }
        for entry in kind.refuses().iter().filter_map(|field| table.entry(field)) {
            let message = format!("an interface of kind `{kind}` takes no `{}`", entry.key);
            let error = Diagnostic::error("field-of-another-kind", message).at(entry.key_span.clone());
            self.report(error.help("remove it, or change `kind`"));
        }
    }

    /// Records an interface's id, and reports a duplicate. `None` means that the id could not be read.
    fn claim_id(&mut self, id: Option<&str>, node: &Node) {
        let Some(id) = id else {
            self.has_unread_id = true;
            return;
        };
        if !self.ids.insert(id.to_owned()) {
            let mend = "give each interface its own `id`; without one, its id is its kind";
            self.refuse::<()>(node, "duplicate-id", format!("two interfaces have the id `{id}`"), mend);
        }
    }

    fn method(&mut self, node: &Node, kind: Option<Kind>) -> Option<Method> {
        if Method::parse(self.string(node)?) != Some(Method::Delete) {
            return self.choice(node, "method for a job", &SENT_METHODS);
        }
        if kind == Some(Kind::Http) {
            let error = Diagnostic::error("forbidden-method", "an http interface cannot use DELETE");
            let error = error.at(node.span.clone()).label("a probe really sends this request");
            self.report(error.help("list a job that uses GET, POST, PUT or PATCH"));
        }
        Some(Method::Delete)
    }

    fn content_type(&mut self, node: &Node) -> Option<String> {
        let text = self.text(node)?;
        if text.eq_ignore_ascii_case(NO_BODY) {
            return Some(NO_BODY.to_owned());
        }
        if !headers::is_media_type(&text) {
            let mend = "write it like \"application/json\", or \"none\" to send no body";
            return self.refuse(node, "invalid-content-type", "this is not a media type", mend);
        }
        Some(text)
    }

    fn path(&mut self, node: &Node) -> Option<String> {
        let text = self.text(node)?;
        self.check_parameters(node, &text);
        if address::operation_path(&text).is_none() {
            let mend = "write it as the OpenAPI document does, such as \"/v1/keys/{id}\"";
            return self.refuse(node, "invalid-operation", "this is not a path", mend);
        }
        Some(text)
    }

    fn operations(&mut self, node: &Node) -> Option<DeclaredOperations> {
        let table = self.table(node, "`operations`", &["signup", "top_up", "create_key", "revoke_key"])?;
        self.has_way_to_pay |= table.get("top_up").is_some();
        let mut read = |field| table.get(field).and_then(|node| self.operation(node));
        Some(DeclaredOperations {
            create_key: read("create_key"),
            revoke_key: read("revoke_key"),
            signup: read("signup"),
            top_up: read("top_up"),
        })
    }

    fn operation(&mut self, node: &Node) -> Option<String> {
        let text = self.text(node)?;
        self.check_parameters(node, &text);
        match address::operation(&text).zip(text.split_once(char::is_whitespace)) {
            Some((operation, (_, path))) => Some(format!("{} {}", operation.method, path.trim_start())),
            None => {
                let mend = "write it like \"POST /v1/keys\"";
                self.refuse(node, "invalid-operation", "this is not a method and a path", mend)
            }
        }
    }

    fn headers(&mut self, node: &Node) -> Option<BTreeMap<String, String>> {
        let mut seen = BTreeSet::new();
        let mut headers = BTreeMap::new();
        for entry in self.entries(node, "`headers`")? {
            let name = trim(&entry.key);
            if !seen.insert(name.to_ascii_lowercase()) {
                self.report(
                    tree::duplicate_key(entry.key_span.clone()).label("letter case does not matter in a header"),
                );
            }
            headers.extend(self.header(name, entry).map(|value| (name.to_owned(), value)));
        }
        Some(headers)
    }

    fn header(&mut self, name: &str, entry: &Entry) -> Option<String> {
        let node = &entry.node;
        let written = if let Value::Text(text) = &node.value { trim(text) } else { "" };
        let is_secret = credentials::is_header_name(name) || credentials::is_header_value(written);
        let forbidden = headers::forbidden(name).or(is_secret.then_some(Forbidden::Credential));
        if is_secret || forbidden == Some(Forbidden::Payment) {
            self.hide(node, written);
        }
        if let Some(forbidden) = forbidden {
            self.report(forbidden_header(forbidden).at(entry.key_span.clone()));
            return None;
        }
        if !headers::is_name(name) {
            let error = Diagnostic::error("invalid-header", "this is not a header's name").at(entry.key_span.clone());
            self.report(error.help("use letters, digits and `-`, with no space or colon"));
        }
        let value = self.text(node)?;
        if !headers::is_value(&value) {
            return self.refuse(
                node,
                "invalid-header",
                "a header's value must be ASCII",
                "encode the other characters",
            );
        }
        Some(value)
    }
}

fn forbidden_header(forbidden: Forbidden) -> Diagnostic {
    let (message, mend) = match forbidden {
        Forbidden::Credential => {
            let mend = "remove it, and revoke it if it is real: a listing is public, and a probe has no key";
            return Diagnostic::error("credential", "this header carries a credential").help(mend);
        }
        Forbidden::Payment => ("this header carries a payment", "remove it: a probe never pays"),
        Forbidden::Redirects => {
            ("this header would change where the request goes or comes from", "remove it, and give the real `url`")
        }
        Forbidden::ChangesMethod => {
            ("this header would change the request's method", "remove it, and give the real `method`")
        }
        Forbidden::ContentType => ("the body's type cannot be set as a header", "move it to `content_type`"),
        Forbidden::SetByProbe => ("the probe sets this header itself", "remove it"),
    };
    Diagnostic::error("forbidden-header", message).help(mend)
}
