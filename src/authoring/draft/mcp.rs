//! Lists an MCP server's tools. It tries the `initialize` handshake, then a stateless request, then the 2024-11-05
//! stream.

use anyhow::{Context, Result, bail, ensure};
use sealgrade_method::probe::mcp::MCP_REVISIONS;
use sealgrade_model::headers::Headers;
use sealgrade_model::reading::{Awaits, McpReader, Reader};
use sealgrade_readers::Awaiting;
use serde_json::{Value, json};
use url::Url;

use super::leads::{self, McpResult, Tool};
use super::wire::{self, Wire};
use crate::net::transport::{Body, Incoming};

const STATELESS: &str = MCP_REVISIONS[0];
const WITH_HANDSHAKE: &str = MCP_REVISIONS[1];
const WITH_STREAM: &str = MCP_REVISIONS[MCP_REVISIONS.len() - 1];
const MAX_PAGES: usize = 20;

#[derive(Debug, thiserror::Error)]
#[error("it lists its tools only to a caller that has signed in or paid")]
pub struct Locked;

pub async fn tools(wire: &Wire, url: &Url) -> Result<Vec<Tool>> {
    let mut session = Session { wire, url: url.clone(), headers: Vec::new(), stream: None, last_message: 0 };
    if session.shake_hands(WITH_HANDSHAKE).await? {
        return session.list(json!({})).await?.context("it gives no list of tools");
    }
    session.headers = vec![pair("mcp-protocol-version", STATELESS), pair("mcp-method", "tools/list")];
    let meta = json!({
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": client_info(),
        "io.modelcontextprotocol/protocolVersion": STATELESS,
    });
    if let Some(tools) = session.list(json!({"_meta": meta})).await? {
        return Ok(tools);
    }
    session.headers.clear();
    session.open_stream().await?;
    ensure!(session.shake_hands(WITH_STREAM).await?, "it does not answer `initialize`");
    session.list(json!({})).await?.context("it gives no list of tools")
}

struct Session<'w> {
    wire: &'w Wire,
    url: Url,
    headers: Vec<(String, String)>,
    /// The 2024-11-05 stream, and the bytes received on it that have not been read.
    stream: Option<(Body, Vec<u8>)>,
    last_message: u32,
}

impl Session<'_> {
    async fn shake_hands(&mut self, version: &str) -> Result<bool> {
        let params = json!({"capabilities": {}, "clientInfo": client_info(), "protocolVersion": version});
        let Some(result) = self.request("initialize", params).await? else { return Ok(false) };
        self.headers.extend(result.version.map(|version| pair("mcp-protocol-version", &version)));
        self.post(json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).await?;
        Ok(true)
    }

    async fn list(&mut self, mut params: Value) -> Result<Option<Vec<Tool>>> {
        let mut all: Option<Vec<Tool>> = None;
        for _ in 0..MAX_PAGES {
            let page = self.request("tools/list", params.clone()).await?;
            let Some(McpResult { tools: Some(tools), cursor, .. }) = page else { break };
            all.get_or_insert_default().extend(tools);
            match cursor {
                Some(cursor) if params["cursor"] != cursor => params["cursor"] = cursor.into(),
                _ => break,
            }
        }
        Ok(all)
    }

    async fn open_stream(&mut self) -> Result<()> {
        let mut response = self.wire.send(&self.url, vec![pair("accept", "text/event-stream")], None).await?;
        let (awaiting, mut unread) = (awaiting(&response, Awaits::Endpoint), Vec::new());
        let text = wire::awaited(&mut response.body, &mut unread, awaiting).await?;
        let endpoint = leads::mcp_endpoint(&text, &self.url).context("it does not answer as an MCP server")?;
        ensure!(endpoint.origin() == self.url.origin(), "its stream names an endpoint on another host");
        (self.url, self.stream) = (endpoint, Some((response.body, unread)));
        Ok(())
    }

    async fn request(&mut self, method: &str, params: Value) -> Result<Option<McpResult>> {
        self.last_message += 1;
        let (id, awaits) = (self.last_message, Awaits::Response(self.last_message));
        let mut response = self.post(json!({"id": id, "jsonrpc": "2.0", "method": method, "params": params})).await?;
        if !(200..300).contains(&response.status) {
            return Ok(None);
        }
        if method == "initialize" {
            self.headers.extend(wire::header(&response, "mcp-session-id").map(|id| pair("mcp-session-id", id)));
        }
        let on_its_own = awaiting(&response, awaits);
        let text = match &mut self.stream {
            Some((body, unread)) => wire::awaited(body, unread, Awaiting::on_open_stream(awaits)).await?,
            None => wire::awaited(&mut response.body, &mut Vec::new(), on_its_own).await?,
        };
        Ok(leads::mcp_result(&text, id, &self.url))
    }

    /// Follows one redirect within the origin, such as one that adds a trailing slash.
    async fn post(&mut self, message: Value) -> Result<Incoming> {
        let mut headers = self.headers.clone();
        headers
            .extend([pair("accept", "application/json, text/event-stream"), pair("content-type", "application/json")]);
        let mut response = self.wire.send(&self.url, headers.clone(), Some(message.to_string())).await?;
        let next = wire::redirect(&response, &self.url).filter(|next| next.origin() == self.url.origin());
        if let Some(next) = next.filter(|_| matches!(response.status, 307 | 308)) {
            response = self.wire.send(&next, headers, Some(message.to_string())).await?;
            self.url = next;
        }
        if matches!(response.status, 401..=403) {
            bail!(Locked);
        }
        Ok(response)
    }
}

fn awaiting(response: &Incoming, awaits: Awaits) -> Awaiting {
    let reader = Reader::Mcp(McpReader { interface: 0, awaits, calls_tool: false, on_stream: false });
    Awaiting::new(reader, response.status, &Headers::allowed(&response.headers))
}

fn client_info() -> Value {
    json!({"name": "sealgrade", "version": env!("CARGO_PKG_VERSION")})
}

fn pair(name: &str, value: &str) -> (String, String) {
    (name.to_owned(), value.to_owned())
}
