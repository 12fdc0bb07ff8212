//! What kind of body a response has.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Empty,
    Html,
    Json,
    Xml,
    /// Server-sent events.
    Events,
    Text,
    Binary,
}
