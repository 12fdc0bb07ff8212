//! A vendor that is put together from named traits, and that can follow advice. It knows no mend: it only serves each sample
//! and makes each edit, as they are printed.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use url::Url;

use crate::support::following::{edit_listing, merge, parse_response};
use crate::support::{Reply, Request};

#[derive(Default)]
pub struct Vendor {
    origin: String,
    pub listing: String,
    /// The JSON documents and the text files, by path.
    documents: BTreeMap<String, Value>,
    /// HTTP responses, by `METHOD /path`.
    responses: BTreeMap<String, String>,
    /// The job's `METHOD /path`.
    job: String,
    malformed: Option<String>,
    /// `None` unless the job is an MCP tool. An entry in `responses` for the job guards the whole server.
    tools: Option<Vec<Value>>,
    tool_call: String,
}

fn http(status: u16, media_type: &str, body: impl ToString) -> String {
    format!("HTTP/1.1 {status} X\nContent-Type: {media_type}\n\n{}", body.to_string())
}

fn json(status: u16, body: Value) -> String {
    http(status, "application/json", body)
}

fn page() -> String {
    http(200, "text/html", "<!doctype html><p>A page")
}

impl Vendor {
    /// The first trait is the kind of its interface.
    pub fn new(slug: &str, origin: &str, traits: &str) -> Self {
        let host = Url::parse(origin).unwrap().host_str().unwrap().to_owned();
        let listing = format!(
            "slug = '{slug}'\nvendor = 'Acme \"$job\"'\ndomains = ['{host}']\njob = 'Send \\ it'\nsite = '{origin}'\n"
        );
        let mut vendor = Self { origin: origin.into(), listing, ..Self::default() };
        traits.split_whitespace().for_each(|name| vendor.add(name));
        vendor
    }

    fn add(&mut self, name: &str) {
        let origin = self.origin.clone();
        let (no_key, result) = (json(401, json!({"error": "no key"})), json!({"id": 1, "result": {"content": []}}));
        let tool = |required: Value| json!({"name": "send", "inputSchema": {"type": "object", "required": required}});
        match name {
            "none" => {}
            "http" => self.interface("kind = 'http'\nmethod = 'POST'", "POST /v1/send", "/v1/send"),
            "http-get" => self.interface("kind = 'http'\nmethod = 'GET'", "GET /v1/a/0", "/v1/a/{id}?b=c"),
            "http-odata" => {
                self.interface("kind = 'http'\nmethod = 'POST'", "POST /Users(0)/send", "/Users({id})/send")
            }
            "http-root" => self.interface("kind = 'http'\nmethod = 'POST'", "POST /", "/"),
            "mcp" => {
                self.interface("kind = 'mcp'\ntool = 'send'", "POST /mcp", "/mcp");
                (self.tools, self.tool_call) = (Some(vec![tool(json!(["to"]))]), no_key);
            }
            "spec" => {
                self.listing += "[[interfaces]]\nkind = 'spec'\nmethod = 'POST'\npath = '/v1/{id}/send'\n";
                self.listing += &format!("source = '{origin}'\nopenapi = '{origin}/api.json'\n");
                self.document("/api.json", json!({"openapi": "3.1.0", "paths": {}}));
            }
            "described" => self.document("/api.json", json!({"paths": {"/v1/{id}/send": {"post": {"responses": {}}}}})),

            "401" => self.respond_to_job(no_key),
            "401-text" => self.respond_to_job(http(401, "text/plain", "No")),
            "400" => self.respond_to_job(json(400, json!({"error": "no input"}))),
            "409-text" => self.respond_to_job(http(409, "text/plain", "No")),
            "to-login" => self.respond_to_job("HTTP/1.1 302 X\nLocation: /login\n\n".into()),
            "web-page" => self.respond_to_job(page()),
            "served" => {
                self.respond_to_job(json(200, json!({"sent": true})));
                self.malformed = Some(http(400, "text/plain", "No"));
            }
            "tool-served" => self.tool_call = json(200, result),
            "tool-401-text" => self.tool_call = http(401, "text/plain", "No"),
            "tool-400-text" => self.tool_call = http(400, "text/plain", "No"),
            "tool-fails" => self.tool_call = json(200, json!({"id": 1, "error": {"code": -32602, "message": "No"}})),
            "no-arguments" => self.tools = Some(vec![tool(json!([]))]),
            "unlisted" => self.tools = Some(Vec::new()),

            "llms" => {
                self.document("/llms.txt", format!("{origin}{}\n", self.job.split(' ').next_back().unwrap()).into())
            }
            "openapi" => {
                let (method, path) = self.job.split_once(' ').unwrap();
                let item = json!({method.to_lowercase(): {"responses": {}}});
                self.document("/openapi.json", json!({"openapi": "3.1.0", "paths": {path: item}}));
            }
            "names-a-404" => self.listing += &format!("openapi = '{origin}/gone.json'\n"),
            "declares" => {
                self.listing += "operations = { signup = 'PUT /accounts', revoke_key = 'POST /k/{key}/off' }\n"
            }
            "other-site" => {
                self.listing = self.listing.replacen(
                    &format!("site = '{origin}"),
                    &format!("site = '{}", origin.replace("//", "//other-")),
                    1,
                )
            }

            "server" => {
                let resource = json!({"resource": origin, "authorization_servers": [format!("{origin}/as")]});
                self.document("/.well-known/oauth-protected-resource", resource);
                self.add_to_server(
                    json!({"issuer": format!("{origin}/as"), "authorization_endpoint": format!("{origin}/allow")}),
                );
            }
            "consent" => {
                self.add_to_server(json!({"registration_endpoint": format!("{origin}/clients")}));
                self.responses.insert("POST /clients".into(), json(201, json!({"client_id": "one"})));
                self.responses.insert("GET /allow".into(), page());
            }
            "pushed" => {
                let endpoint = format!("{origin}/push");
                self.add_to_server(json!({"require_pushed_authorization_requests": true, "pushed_authorization_request_endpoint": endpoint}));
                self.responses.insert("POST /push".into(), json(401, json!({"error": "invalid_client"})));
            }
            "renewal" => self.add_to_server(json!({"grant_types_supported": ["authorization_code", "refresh_token"]})),
            "auth-md" => self.add_to_server(json!({"agent_auth": {"identity_types_supported": ["service_auth"]}})),

            // A second interface, which is no better than the first.
            "twin" => {
                self.listing += &format!(
                    "[[interfaces]]\nid = 'b'\nkind = 'http'\nmethod = 'PUT'\nurl = '{origin}/b'\nsource = '{origin}'\n"
                );
                self.responses.insert("PUT /b".into(), http(401, "text/plain", "No"));
            }
            "for-both" => self.listing += "interfaces = ['http', 'b']\n",
            "for-the-twin" => self.listing += "interfaces = ['b']\n",
            "signup-api" => {
                self.listing += &format!("[[pages]]\nrole = 'signup'\nurl = '{origin}/accounts'\n");
                self.responses.insert("GET /accounts".into(), json(405, json!({"error": "use POST"})));
            }
            lost if lost.starts_with("lost-") => {
                self.listing += &format!("[[pages]]\nrole = '{}'\nurl = '{origin}/{lost}'\n", &lost["lost-".len()..]);
            }
            role => {
                self.listing += &format!("[[pages]]\nrole = '{role}'\nurl = '{origin}/{role}'\n");
                self.responses.insert(format!("GET /{role}"), page());
            }
        }
    }

    fn interface(&mut self, fields: &str, job: &str, path: &str) {
        self.listing += &format!("[[interfaces]]\n{fields}\nurl = '{0}{path}'\nsource = '{0}/docs'\n", self.origin);
        self.job = job.into();
    }

    fn respond_to_job(&mut self, response: String) {
        self.responses.insert(self.job.clone(), response);
    }

    fn add_to_server(&mut self, members: Value) {
        self.document("/.well-known/oauth-authorization-server/as", members);
    }

    fn document(&mut self, path: &str, more: Value) {
        merge(self.documents.entry(path.into()).or_default(), more);
    }

    /// Makes one change of the advice, as `--json` gives it.
    pub fn follow(&mut self, change: &Value) {
        for sample in change["serve"].as_array().unwrap() {
            let [kind, method, url, text] =
                ["kind", "method", "url", "text"].map(|name| sample[name].as_str().unwrap());
            let path = Url::parse(url).unwrap().path().to_owned();
            let route = format!("{method} {path}");
            match kind {
                "refusal" if self.tools.is_some() && !self.responses.contains_key(&route) => {
                    self.tool_call = text.into()
                }
                "response" | "refusal" => drop(self.responses.insert(route, text.into())),
                "malformed" => self.malformed = Some(text.into()),
                "tool_call" => self.tool_call = text.into(),
                "tool" => {
                    self.tools = Some(vec![serde_json::from_str(text).unwrap()]);
                    self.responses.remove(&route);
                }
                "json" => self.document(&path, serde_json::from_str(text).expect(text)),
                "text" => self.document(&path, format!("{text}\n").into()),
                _ => panic!("nobody can serve {sample}"),
            }
        }
        for edit in change["listing"].as_array().unwrap() {
            let [remove, add] = ["remove", "add"].map(|name| edit[name].as_str().unwrap());
            self.listing = edit_listing(&self.listing, edit["interface"].as_str(), remove, add);
        }
    }

    pub fn answer(&self, request: &Request) -> Reply {
        let route = format!("{} {}", request.method, request.path);
        let is_malformed = request.body == b"{\"" || request.path.ends_with("/sealgrade-malformed");
        match (self.responses.get(&route), self.documents.get(&request.path), &self.tools) {
            _ if is_malformed && self.malformed.is_some() => parse_response(self.malformed.as_ref().unwrap()),
            (Some(response), ..) => parse_response(response),
            (_, Some(Value::String(text)), _) => Reply::text(200, text),
            (_, Some(document), _) => Reply::json(200, document.clone()),
            (.., Some(tools)) if route == self.job => self.answer_mcp(&request.json(), tools),
            _ => Reply::text(404, "Not found"),
        }
    }

    fn answer_mcp(&self, message: &Value, tools: &[Value]) -> Reply {
        let result = |result| Reply::json(200, json!({"jsonrpc": "2.0", "id": message["id"], "result": result}));
        let call =
            self.malformed.as_ref().filter(|_| message["params"]["arguments"].is_string()).unwrap_or(&self.tool_call);
        match message["method"].as_str() {
            Some("server/discover") => result(json!({"supportedVersions": ["2026-07-28"], "capabilities": {}})),
            Some("tools/list") => result(json!({"tools": tools})),
            _ => {
                let own_id = format!("\"id\": {}", message["id"]);
                parse_response(
                    &call.replace("\"id\": 1", &own_id).replace("\"id\":1", &format!("\"jsonrpc\": \"2.0\", {own_id}")),
                )
            }
        }
    }
}
