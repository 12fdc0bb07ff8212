//! The fixed sentences in twins. A twin is derived byte for byte, so its wording follows the edition of the probe that it
//! describes. To reword a sentence, keep the old one in an arm for the editions that had it.

mod exchanges;
mod unsettled;

use sealgrade_model::edition::Edition;

pub(crate) use self::exchanges::summary;
pub use self::unsettled::Unsettled;
use crate::asking::notes::NoteKind;
use crate::probe::findings::Reachability;
use crate::scan::Check;

/// Why an interface is graded, or is set aside.
pub fn reachability(edition: Edition, reachability: Reachability) -> &'static str {
    match (reachability, edition) {
        (Reachability::Reachable, _) => "it answers as an API, or OpenAPI covers it",
        (Reachability::ToolMissing, _) => {
            "the server's complete list of tools lacks the job's tool, and calling it fails"
        }
        (Reachability::OperationMissing, _) => "the OpenAPI document lacks the operation",
        (Reachability::OnlyPages, _) => "the job's request gets only web pages",
        (Reachability::Firewalled, _) => "the job's request gets an HTML 403, which may be a firewall's",
        (Reachability::PagesAndUnread, _) => {
            "the job's request gets a web page, and its OpenAPI document is missing or unread"
        }
        (Reachability::Unread, _) => "its OpenAPI document is missing, or the job's part of it could not be read",
        (Reachability::Unanswered, _) => "the job's request gets no answer",
    }
}

pub fn note(edition: Edition, kind: NoteKind) -> &'static str {
    match (kind, edition) {
        (NoteKind::AnswerCut, _) => "The answer was longer than the limit, so only its status and headers count.",
        (NoteKind::AuthorizationRefused, _) => "The authorization server refused the authorization request.",
        (NoteKind::ClientDocumentsStated, _) => {
            "The server states that it takes client ID metadata documents. This operator has none to send, so the \
                 statement counts as reaching consent."
        }
        (NoteKind::ClientReplaced, _) => {
            "The server no longer took the kept OAuth client, so a new one stood in for it."
        }
        (NoteKind::DocumentCut, _) => "A document was longer than the limit, and is unread.",
        (NoteKind::HtmlForDocument, _) => {
            "The site gave a web page where a file was asked for. HTML is never a document."
        }
        (NoteKind::IssuerMismatch, _) => "The authorization server states another issuer than the one that led to it.",
        (NoteKind::JobGotPage, _) => "The job's request got a web page, so the steps rest on OpenAPI.",
        (NoteKind::JobMoved, _) => "The job's request was redirected.",
        (NoteKind::JobSilent, _) => "The job's request gets no answer, so the steps rest on OpenAPI.",
        (NoteKind::OldTransport, _) => "The MCP server speaks only the HTTP+SSE transport of 2024-11-05.",
        (NoteKind::OpenapiLacksJob, _) => "The named OpenAPI document does not cover the job's request.",
        (NoteKind::OpenapiUnread, _) => {
            "The named OpenAPI document, or the job's part of it, is missing or could not be read."
        }
        (NoteKind::OtherResource, _) => "Protected-resource metadata for another interface on this origin was ignored.",
        (NoteKind::PageBehindBotWall, _) => "A named page is behind a bot wall. It counts as there.",
        (NoteKind::PageMissing, _) => "A page that the listing names is not there.",
        (NoteKind::PkceNotStated, _) => {
            "The authorization server does not state PKCE with S256. Some clients stop at that."
        }
        (NoteKind::RegistrationRefused, _) => "The authorization server refused to register a client.",
        (NoteKind::RenamedChallenge, _) => "A gateway renamed the WWW-Authenticate header. Many clients will miss it.",
        (NoteKind::ResourceMismatch, _) => {
            "The protected-resource metadata states another resource than this very URL."
        }
        (NoteKind::ResourceRefused, _) => {
            "The authorization server refused the resource parameter, so it was left out."
        }
        (NoteKind::ScopeRefused, _) => "The authorization server refused the stated scope, so it was left out.",
        (NoteKind::TestNetwork, _) => "The payment offer is on a test network.",
        (NoteKind::ToolListIncomplete, _) => "The list of tools could not be read to its end.",
        (NoteKind::ToolNotListed, _) => "The server's list of tools lacks the job's tool.",
        (NoteKind::WrongContentType, _) => "The answer is JSON under another content type. It was read as JSON.",
    }
}

/// The advice for a check whose verdict has none of its own. The current text stands beside the check.
pub(crate) fn mend(edition: Edition, check: &Check) -> &'static str {
    match edition {
        Edition::One | Edition::Two => check.mend,
    }
}
