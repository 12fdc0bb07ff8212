//! Notes: things that a probe noticed but that do not count against the vendor.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub exchange: Option<u8>,
    pub interface: Option<String>,
    pub kind: NoteKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NoteKind {
    AnswerCut,
    AuthorizationRefused,
    ClientDocumentsStated,
    ClientReplaced,
    DocumentCut,
    HtmlForDocument,
    IssuerMismatch,
    JobGotPage,
    JobMoved,
    JobSilent,
    OldTransport,
    OpenapiLacksJob,
    OpenapiUnread,
    OtherResource,
    PageBehindBotWall,
    PageMissing,
    PkceNotStated,
    RegistrationRefused,
    RenamedChallenge,
    ResourceMismatch,
    ResourceRefused,
    ScopeRefused,
    TestNetwork,
    ToolListIncomplete,
    ToolNotListed,
    WrongContentType,
}

impl NoteKind {
    pub fn text(self) -> &'static str {
        match self {
            Self::AnswerCut => "The answer was longer than the limit, so only its status and headers count.",
            Self::AuthorizationRefused => "The authorization server refused the authorization request.",
            Self::ClientDocumentsStated => {
                "The server states that it takes client ID metadata documents. This operator has none to send, so the \
                 statement counts as reaching consent."
            }
            Self::ClientReplaced => "The server no longer took the kept OAuth client, so a new one stood in for it.",
            Self::DocumentCut => "A document was longer than the limit, and is unread.",
            Self::HtmlForDocument => "The site gave a web page where a file was asked for. HTML is never a document.",
            Self::IssuerMismatch => "The authorization server states another issuer than the one that led to it.",
            Self::JobGotPage => "The job's request got a web page, so the steps rest on OpenAPI.",
            Self::JobMoved => "The job's request was redirected.",
            Self::JobSilent => "The job's request gets no answer, so the steps rest on OpenAPI.",
            Self::OldTransport => "The MCP server speaks only the HTTP+SSE transport of 2024-11-05.",
            Self::OpenapiLacksJob => "The named OpenAPI document does not cover the job's request.",
            Self::OpenapiUnread => {
                "The named OpenAPI document, or the job's part of it, is missing or could not be read."
            }
            Self::OtherResource => "Protected-resource metadata for another interface on this origin was ignored.",
            Self::PageBehindBotWall => "A named page is behind a bot wall. It counts as there.",
            Self::PageMissing => "A page that the listing names is not there.",
            Self::PkceNotStated => "The authorization server does not state PKCE with S256. Some clients stop at that.",
            Self::RegistrationRefused => "The authorization server refused to register a client.",
            Self::RenamedChallenge => "A gateway renamed the WWW-Authenticate header. Many clients will miss it.",
            Self::ResourceMismatch => "The protected-resource metadata states another resource than this very URL.",
            Self::ResourceRefused => "The authorization server refused the resource parameter, so it was left out.",
            Self::ScopeRefused => "The authorization server refused the stated scope, so it was left out.",
            Self::TestNetwork => "The payment offer is on a test network.",
            Self::ToolListIncomplete => "The list of tools could not be read to its end.",
            Self::ToolNotListed => "The server's list of tools lacks the job's tool.",
            Self::WrongContentType => "The answer is JSON under another content type. It was read as JSON.",
        }
    }
}
