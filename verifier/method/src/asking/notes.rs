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
