//! The messages of one MCP session, in the form that each revision requires.

use sealgrade_model::edition::Change;
use sealgrade_model::exchange::Kind;
use sealgrade_model::headers::{Header, REDACTED};
use sealgrade_model::http::Method;
use sealgrade_model::listing::{Interface, McpJob};
use sealgrade_model::reading::mcp::{Outcome, Reply, header_value};
use sealgrade_model::reading::{Awaits, McpReader, Reader};
use serde_json::{Value, json};
use url::Url;

use crate::asking::{Answer, Asker, Asking, Draft, TimeRule};

pub(super) const STATELESS: &str = super::MCP_REVISIONS[0];
/// The first revision that sends the `MCP-Protocol-Version` header.
const FIRST_WITH_HEADER: &str = "2025-06-18";
const ACCEPT: &str = "application/json, text/event-stream";
const MAX_RESUMPTIONS: usize = 3;
const MAX_DEFERRALS: usize = 3;
/// The codes with which the SDKs' transports refuse a session.
const SESSION_ERRORS: [i32; 3] = [-32000, -32001, -32600];
/// The stage of the malformed call.
pub(super) const REPEAT: &str = "repeat";

pub(super) struct Session<'l> {
    /// The interface's id.
    pub id: &'l str,
    pub revision: Revision,
    /// The server assigned a session id. Only the prober knows its value, which is never sealed.
    pub has_id: bool,
    /// The server refused the first message that was sent in the session.
    pub was_disowned: bool,
    /// Where messages go under the 2024-11-05 transport.
    pub endpoint: Option<Url>,
    position: usize,
    job: &'l McpJob,
    last_message: u32,
}

pub(super) enum Revision {
    Stateless,
    /// The revision that `initialize` returned. `None` before that, or if the server named none.
    Agreed(Option<String>),
}

impl<'l> Session<'l> {
    pub fn new(position: usize, interface: &'l Interface, job: &'l McpJob) -> Self {
        Self {
            id: &interface.id,
            revision: Revision::Stateless,
            has_id: false,
            was_disowned: false,
            endpoint: None,
            position,
            job,
            last_message: 0,
        }
    }

    pub fn discover<'a>(&mut self, asker: &mut Asker<'a>) -> Asking<Answer<'a>> {
        self.request(asker, "discover", "server/discover", json!({}))
    }

    pub fn initialize<'a>(&mut self, asker: &mut Asker<'a>, stage: &str, version: &str) -> Asking<Answer<'a>> {
        self.revision = Revision::Agreed(None);
        let params = json!({"capabilities": {}, "clientInfo": client_info(asker), "protocolVersion": version});
        self.request(asker, stage, "initialize", params)
    }

    pub(crate) fn notify<'a>(&self, asker: &mut Asker<'a>) -> Asking<Answer<'a>> {
        let draft = self.post(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        self.ask(asker, "initialized", draft, Awaits::Nothing, false)
    }

    pub fn stream<'a>(&self, asker: &mut Asker<'a>) -> Asking<Answer<'a>> {
        self.ask(asker, "stream", Draft::get(self.job.url.clone(), "text/event-stream"), Awaits::Endpoint, false)
    }

    pub fn list<'a>(&mut self, asker: &mut Asker<'a>, page: usize, cursor: Option<&str>) -> Asking<Answer<'a>> {
        let params = cursor.map_or_else(|| json!({}), |cursor| json!({"cursor": cursor}));
        self.request(asker, &format!("tools-{page}"), "tools/list", params)
    }

    pub fn call<'a>(&mut self, asker: &mut Asker<'a>, stage: &str, arguments: Value) -> Asking<Answer<'a>> {
        let mut answer =
            self.request(asker, stage, "tools/call", json!({"arguments": arguments, "name": self.job.tool}))?;
        // A body cut at the size limit cannot be parsed as a reply, but the tool did return output.
        if !answer.response.is_some_and(|response| response.body.cut) {
            self.require_reply(asker, &mut answer);
        }
        Ok(answer)
    }

    /// Ends the session, if it has an id. The server's response sets no fact.
    pub fn close(&self, asker: &mut Asker) -> Asking<()> {
        if self.has_id && self.endpoint.is_none() {
            let draft = self.in_session(Draft { method: Method::Delete, ..Draft::get(self.job.url.clone(), ACCEPT) });
            asker.ask(format!("close/{}", self.id), draft, self.reader(Awaits::Nothing, false), TimeRule::None)?;
        }
        Ok(())
    }

    /// Marks a 2xx that is not an MCP reply as unanswered. It may come from a server that answers every path alike, so
    /// it shows nothing about the job.
    pub(crate) fn require_reply(&self, asker: &mut Asker, answer: &mut Answer) {
        if answer.kind == Kind::Success && answer.response.is_some_and(|response| response.mcp_outcome().is_none()) {
            let why = match asker.edition.has(Change::Explanations) {
                true => "an answer that is not an MCP reply",
                false => "an answer that is no MCP reply",
            };
            asker.disregard(answer, why);
        }
    }

    /// Sends a request, and sends it again for as long as the server only sheds load.
    fn request<'a>(
        &mut self,
        asker: &mut Asker<'a>,
        stage: &str,
        method: &'static str,
        mut params: Value,
    ) -> Asking<Answer<'a>> {
        let is_deferred =
            |answer: &Answer| answer.answered().and_then(|one| one.mcp_outcome()) == Some(Outcome::Deferred);
        let mut answer = self.send(asker, stage, method, params.clone())?;
        if is_deferred(&answer) {
            params["requestState"] = json!(REDACTED);
            let first = answer.clone();
            for number in 1..=MAX_DEFERRALS {
                if is_deferred(&answer) {
                    answer = self.send(asker, &format!("{stage}-again-{number}"), method, params.clone())?;
                }
            }
            answer = asker.replace(&first, &answer);
        }
        if is_deferred(&answer) {
            asker.disregard(&mut answer, "the server asked four times for the call to be retried");
        } else if asker.edition.has(Change::MissingEndpoint) && self.is_lost(&answer, stage) {
            asker.disregard(&mut answer, "the server lost the MCP session that it had just opened");
        }
        Ok(answer)
    }

    /// Whether the server no longer knows the session, as when a balancer needs a cookie. MCP says to answer 404 then.
    /// Several SDKs answer 400, before they have read the message.
    fn is_lost(&self, answer: &Answer, stage: &str) -> bool {
        let is_in_session = self.has_id || self.endpoint.is_some();
        let refusal = answer.response.filter(|_| is_in_session && matches!(answer.kind, Kind::Error | Kind::Page));
        let Some(refusal) = refusal else { return false };
        let is_the_transports =
            |reply: &Reply| matches!(reply.outcome, Some(Outcome::Error(code)) if SESSION_ERRORS.contains(&code));
        let is_unread = refusal.reading.mcp.as_deref().is_none_or(|reply| reply.unread || is_the_transports(reply));
        match refusal.status {
            404 => true,
            // A server is right to refuse the malformed call unread.
            _ if stage == REPEAT => false,
            410 => true,
            400 => is_unread || self.was_disowned,
            _ => false,
        }
    }

    fn send<'a>(
        &mut self,
        asker: &mut Asker<'a>,
        stage: &str,
        method: &'static str,
        mut params: Value,
    ) -> Asking<Answer<'a>> {
        self.last_message += 1;
        let (awaits, calls_tool) = (Awaits::Response(self.last_message), method == "tools/call");
        let is_stateless = matches!(self.revision, Revision::Stateless);
        if is_stateless {
            params["_meta"] = json!({
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": client_info(asker),
                "io.modelcontextprotocol/protocolVersion": STATELESS,
            });
        }
        let mut draft =
            self.post(&json!({"id": self.last_message, "jsonrpc": "2.0", "method": method, "params": params}));
        if is_stateless {
            draft = draft.header("mcp-method", method);
            draft.headers.extend(calls_tool.then(|| ("mcp-name".into(), header_value(&self.job.tool).into())));
        }

        let mut answer = self.ask(asker, stage, draft, awaits, calls_tool)?;
        let mut after_ms = 0;
        for number in 1..=MAX_RESUMPTIONS {
            let Some(response) = answer.answered() else { break };
            let can_resume = !is_stateless && self.endpoint.is_none();
            let Some(reply) = response.reading.mcp.as_ref().filter(|reply| reply.resumable && can_resume) else {
                break;
            };
            self.has_id |= response.headers.first(Header::McpSessionId).is_some();
            let draft =
                self.in_session(Draft::get(answer.url.clone(), "text/event-stream").header("last-event-id", REDACTED));
            // A stream's `retry` holds until another replaces it.
            after_ms = if reply.retry_ms > 0 { reply.retry_ms } else { after_ms };
            let draft = Draft { after_ms, ..draft };
            answer = self.ask(asker, &format!("{stage}-resumed-{number}"), draft, awaits, calls_tool)?;
            if answer.kind != Kind::Unanswered && answer.status().is_some_and(|status| status >= 400) {
                asker.disregard(&mut answer, "a stream that closed early and could not be resumed");
            }
        }
        Ok(answer)
    }

    fn ask<'a>(
        &self,
        asker: &mut Asker<'a>,
        stage: &str,
        draft: Draft,
        awaits: Awaits,
        calls_tool: bool,
    ) -> Asking<Answer<'a>> {
        asker.ask(format!("{stage}/{}", self.id), draft, self.reader(awaits, calls_tool), TimeRule::Other)
    }

    fn reader(&self, awaits: Awaits, calls_tool: bool) -> Reader {
        Reader::Mcp(McpReader { interface: self.position, awaits, calls_tool, on_stream: self.endpoint.is_some() })
    }

    fn post(&self, message: &Value) -> Draft {
        let url = self.endpoint.as_ref().unwrap_or(&self.job.url).clone();
        // Sort the keys, so that the bytes do not depend on which serde_json features the build enables.
        let mut message = message.clone();
        message.sort_all_objects();
        self.in_session(Draft::post(url, ACCEPT, "application/json", message.to_string()))
    }

    fn in_session(&self, draft: Draft) -> Draft {
        let draft = if self.has_id { draft.header("mcp-session-id", REDACTED) } else { draft };
        match &self.revision {
            Revision::Stateless => draft.header("mcp-protocol-version", STATELESS),
            Revision::Agreed(Some(version)) if version.as_str() >= FIRST_WITH_HEADER => {
                draft.header("mcp-protocol-version", version.clone())
            }
            Revision::Agreed(_) => draft,
        }
    }
}

/// MCP's `clientInfo`: the name and version at the start of the sealed User-Agent.
fn client_info(asker: &Asker) -> Value {
    let product = asker.inputs.user_agent.split(' ').next().unwrap_or_default();
    let (name, version) = product.split_once('/').unwrap_or((product, "0"));
    json!({"name": name, "version": version})
}
