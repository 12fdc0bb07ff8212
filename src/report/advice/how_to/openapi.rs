//! The changes to the OpenAPI document: the job's operation, and those that a listing declares.

use std::collections::BTreeMap;

use sealgrade_method::asking::notes::NoteKind;
use sealgrade_model::exchange;
use sealgrade_model::facts::Fact;
use sealgrade_model::http::Method;
use sealgrade_model::listing::{DeclaredOperations, Job, Operation};
use sealgrade_model::sources::with_path;
use serde_json::json;
use url::Url;

use super::{Guide, code, origin};
use crate::report::advice::samples::{Kind, filled, object};

const NEEDS_A_KEY: &str = r#""security": [{"apiKey": []}]"#;
const NEEDS_NOTHING: &str = r#""security": []"#;
const OWN_SCHEME: &str = "If the document has a security scheme, use that instead of `apiKey`.";

/// An operation, with the members that describe it.
type Described = (Operation, Vec<String>);

impl Guide<'_> {
    pub(super) fn add_signup(&mut self) -> String {
        let signup =
            self.declare(self.interface.operations.signup.clone(), Method::Post, "/signup", |all| &mut all.signup);
        self.add_operations(vec![(signup, vec![filled!("signup.members")])], true);
        "Add an operation that opens an account and returns a key. It must take no credential. It counts only if the document \
         defines a security scheme, so add the sample's if there is none."
            .into()
    }

    pub(super) fn add_key_operations(&mut self) -> String {
        let declared = self.interface.operations.clone();
        let create = self.declare(declared.create_key, Method::Post, "/keys", |all| &mut all.create_key);
        let revoke = self.declare(declared.revoke_key, Method::Delete, "/keys/{id}", |all| &mut all.revoke_key);
        let both = [(create, filled!("create-key.members")), (revoke, filled!("revoke-key.members"))];
        self.add_operations(both.map(|(one, members)| (one, vec![NEEDS_A_KEY.into(), members])).into(), true);
        format!("Add operations that create and revoke keys. {OWN_SCHEME}")
    }

    pub(super) fn state_payment(&mut self) -> String {
        let top_up =
            self.declare(self.interface.operations.top_up.clone(), Method::Post, "/credits", |all| &mut all.top_up);
        self.add_operations(vec![(top_up, vec![NEEDS_A_KEY.into(), filled!("top-up.members")])], true);
        format!("Add an operation that takes a machine payment, and state it with `x-payment-info`. {OWN_SCHEME}")
    }

    /// Adds the job's own operation, and returns the document's URL.
    pub(super) fn describe_job(&mut self, is_open: bool) -> Url {
        let (operation, servers) = match &self.interface.job {
            Job::Http(http) => {
                let servers = format!(r#""servers": [{{"url": {}}}]"#, json!(origin(&http.url)));
                (Some(Operation { method: http.method, path: http.path.clone() }), Some(servers))
            }
            Job::Spec(operation) => (Some(operation.clone()), None),
            Job::Mcp(_) => (None, None),
        };
        let security = if is_open { NEEDS_NOTHING } else { NEEDS_A_KEY };
        let members = servers.into_iter().chain([security.into(), filled!("job.members", job = self.revised.job)]);
        let url = self.add_operations(operation.map(|one| (one, members.collect())).into_iter().collect(), !is_open);
        self.covering.insert(url).clone()
    }

    /// The operation that the listing declares already, or else an example, which it is made to declare.
    fn declare(
        &mut self,
        declared: Option<Operation>,
        method: Method,
        path: &str,
        field: fn(&mut DeclaredOperations) -> &mut Option<String>,
    ) -> Operation {
        declared.unwrap_or_else(|| {
            self.revise_interface(|one| {
                *field(one.operations.get_or_insert_default()) = Some(format!("{method} {path}"))
            });
            Operation { method, path: path.into() }
        })
    }

    /// Adds to the interface's document, or to a new one that the listing is made to name. Returns its URL.
    fn add_operations(&mut self, operations: Vec<Described>, with_scheme: bool) -> Url {
        let (mut members, is_new) = (Vec::new(), self.openapi.is_none());
        // Of an MCP interface's document, a probe does not say whether it is there.
        let may_be_absent = is_new
            || matches!(self.interface.job, Job::Mcp(_))
            || self.finding.is_some_and(|finding| self.probed.has_note(finding, NoteKind::OpenapiUnread));
        members.extend(may_be_absent.then(|| filled!("openapi.members", vendor = self.revised.vendor)));
        members.push(format!(r#""paths": {}"#, paths(operations)));
        members.extend(with_scheme.then(|| filled!("scheme.members")));
        members.extend((with_scheme && self.would_a_scheme_exempt_the_job()).then(|| NEEDS_A_KEY.into()));

        let url = self.openapi.clone().unwrap_or_else(|| {
            let url = with_path(self.url(), "/openapi.json");
            self.revise_interface(|interface| interface.openapi = Some(url.to_string()));
            url
        });
        let (text, place) = (object(&members), format!("In the OpenAPI document at {}", code(url.as_str())));
        // A probe does not record a document's version.
        let in_swagger_2 = [
            (with_scheme, "put the scheme in `securityDefinitions`"),
            (text.contains(r#""servers": "#), "leave out `servers`, and `basePath` from the path"),
        ];
        let changes: Vec<_> =
            in_swagger_2.iter().filter(|(applies, _)| *applies && !is_new).map(|(_, change)| *change).collect();
        let place = if changes.is_empty() { place } else { format!("{place} (in Swagger 2, {})", changes.join("; ")) };
        self.serve(Kind::Json, (Method::Get, url.clone()), place, text);
        self.openapi.insert(url).clone()
    }

    /// A document that defines a scheme, and does not ask for it, says that a job which fails for another reason is open.
    fn would_a_scheme_exempt_the_job(&self) -> bool {
        let answer = self.shown(Fact::Served).map(|cited| cited.answer);
        answer == Some(exchange::Kind::Error) && !self.facts().holds(Fact::NeedsNoAccount)
    }
}

fn paths(operations: Vec<Described>) -> String {
    let mut items = BTreeMap::<String, Vec<String>>::new();
    for (Operation { method, path }, members) in operations {
        let item = items.entry(path).or_insert_with_key(|path| parameters(path).into_iter().collect());
        item.push(format!(r#""{}": {}"#, method.to_string().to_lowercase(), object(&members)));
    }
    object(&items.iter().map(|(path, item)| format!("{}: {}", json!(path), object(item))).collect::<Vec<_>>())
}

/// OpenAPI wants each of a path's placeholders declared.
fn parameters(path: &str) -> Option<String> {
    let names = path.split('{').skip(1).filter_map(|rest| rest.split_once('}')).map(|(name, _)| json!(name));
    let each = names
        .map(|name| format!(r#"{{"name": {name}, "in": "path", "required": true, "schema": {{"type": "string"}}}}"#));
    Some(each.collect::<Vec<_>>().join(", "))
        .filter(|all| !all.is_empty())
        .map(|all| format!(r#""parameters": [{all}]"#))
}
