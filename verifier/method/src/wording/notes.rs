//! The wording of notes. One with values quotes a vendor's text, which whoever shows it must escape.

use std::borrow::Cow;

use sealgrade_model::edition::{Change, Edition};

use crate::asking::notes::{Note, NoteKind};

const STRICT: &str = "Strict clients will refuse it.";

/// A note of edition 1 has no values.
pub fn note(edition: Edition, note: &Note) -> Cow<'static, str> {
    let quoted = |value: &str| if value.is_empty() { "none".to_owned() } else { format!("\"{value}\"") };
    Cow::Owned(match (note.kind, note.values.as_slice()) {
        (NoteKind::IssuerMismatch, [stated, expected]) => {
            format!(
                "The authorization server states its issuer as \"{stated}\", but \"{expected}\" led to it. {STRICT}"
            )
        }
        (NoteKind::ResourceMismatch, [stated, asked]) => format!(
            "The protected-resource metadata states its resource as {}, but the request was for \"{asked}\". {STRICT}",
            quoted(stated)
        ),
        (NoteKind::PkceNotStated, [listed]) => {
            format!("The authorization server lists {} for PKCE, where \"S256\" is needed. {STRICT}", quoted(listed))
        }
        (NoteKind::OperationNotFound, [slot, declared, nearest]) => {
            let nearest = if nearest.is_empty() { String::new() } else { format!(" Its nearest is {nearest}.") };
            format!("The OpenAPI document lacks the listing's {slot} operation, {declared}.{nearest}")
        }
        (NoteKind::OperationUnread, [slot, declared, _]) => {
            format!("The listing's {slot} operation, {declared}, could not be read in the OpenAPI document.")
        }
        (NoteKind::ClientReplaced, _) if edition.has(Change::Explanations) => {
            return "The server no longer accepted the saved OAuth client, so a new one was used.".into();
        }
        (NoteKind::JobGotPage, _) if edition.has(Change::AgentCards) => {
            return "The job's request got a web page, so the steps are based on OpenAPI or an A2A card.".into();
        }
        (NoteKind::HtmlForDocument, _) if edition.has(Change::Explanations) => {
            return "The site returned a web page instead of a machine-readable file. HTML does not count.".into();
        }
        (kind, _) => return plain(kind).into(),
    })
}

/// The wording with no values.
fn plain(kind: NoteKind) -> &'static str {
    match kind {
        NoteKind::AnswerCut => "The answer was longer than the limit, so only its status and headers count.",
        NoteKind::AuthorizationRefused => "The authorization server refused the authorization request.",
        NoteKind::ClientDocumentRefused => {
            "The authorization server refused the operator's client ID metadata document."
        }
        NoteKind::KeyAssumed => {
            "A key is assumed. Nothing asked for authority and no document states any, but nothing showed that the job \
             needs no account."
        }
        NoteKind::OperationNotFound => "The OpenAPI document lacks a declared operation.",
        NoteKind::OperationUnread => "A declared operation could not be read in the OpenAPI document.",
        NoteKind::ClientDocumentsStated => {
            "The server states that it takes client ID metadata documents. This operator has none to send, so the \
                 statement counts as reaching consent."
        }
        NoteKind::ClientReplaced => "The server no longer took the kept OAuth client, so a new one stood in for it.",
        NoteKind::DocumentCut => "A document was longer than the limit, and is unread.",
        NoteKind::HtmlForDocument => "The site gave a web page where a file was asked for. HTML is never a document.",
        NoteKind::IssuerMismatch => "The authorization server states another issuer than the one that led to it.",
        NoteKind::JobGotPage => "The job's request got a web page, so the steps rest on OpenAPI.",
        NoteKind::JobMoved => "The job's request was redirected.",
        NoteKind::JobSilent => "The job's request gets no answer, so the steps rest on OpenAPI.",
        NoteKind::OldTransport => "The MCP server speaks only the HTTP+SSE transport of 2024-11-05.",
        NoteKind::OpenapiLacksJob => "The named OpenAPI document does not cover the job's request.",
        NoteKind::OpenapiUnread => {
            "The named OpenAPI document, or the job's part of it, is missing or could not be read."
        }
        NoteKind::OtherResource => "Protected-resource metadata for another interface on this origin was ignored.",
        NoteKind::PageBehindBotWall => "A named page is behind a bot wall. It counts as there.",
        NoteKind::PageMissing => "A page that the listing names is not there.",
        NoteKind::PkceNotStated => "The authorization server does not state PKCE with S256. Some clients stop at that.",
        NoteKind::RegistrationRefused => "The authorization server refused to register a client.",
        NoteKind::RenamedChallenge => "A gateway renamed the WWW-Authenticate header. Many clients will miss it.",
        NoteKind::ResourceMismatch => "The protected-resource metadata states another resource than this very URL.",
        NoteKind::ResourceRefused => "The authorization server refused the resource parameter, so it was left out.",
        NoteKind::ScopeRefused => "The authorization server refused the stated scope, so it was left out.",
        NoteKind::TestNetwork => "The payment offer is on a test network.",
        NoteKind::ToolListIncomplete => "The list of tools could not be read to its end.",
        NoteKind::ToolNotListed => "The server's list of tools lacks the job's tool.",
        NoteKind::WrongContentType => "The answer is JSON under another content type. It was read as JSON.",
    }
}
