//! The account holder's key. It comes only from the environment, since command-line flags are visible in the process
//! list.

use anyhow::{Context, Result, ensure};
use reqwest::header::HeaderName;
use sealgrade_log::text::printable;
use sealgrade_verifier::vendor_run::Credential;

const VARIABLE: &str = "SEALGRADE_VENDOR_KEY";
/// Headers that the request itself uses, and that therefore cannot carry the key.
const TAKEN_HEADERS: [&str; 11] = [
    "accept",
    "connection",
    "content-length",
    "content-type",
    "host",
    "last-event-id",
    "mcp-method",
    "mcp-name",
    "mcp-protocol-version",
    "mcp-session-id",
    "transfer-encoding",
];

pub struct VendorKey {
    pub credential: Credential,
    /// The key with its prefix, such as `Bearer `.
    pub(super) value: String,
}

impl VendorKey {
    /// Reads the key. With no `credential` and no `prefix`, it is sent as a bearer token.
    pub fn from_environment(credential: Option<Credential>, prefix: Option<&str>) -> Result<Self> {
        let key = crate::system::secrets::read(VARIABLE);
        let key = key.with_context(|| format!("there is no key: set {VARIABLE} to an account's key at the vendor"))?;
        let prefix = prefix.unwrap_or(if credential.is_none() { "Bearer " } else { "" });
        let value = format!("{prefix}{key}");
        ensure!(
            !value.contains(char::is_control),
            "{VARIABLE} or --key-prefix holds a line break or a control character"
        );

        let credential = credential.unwrap_or_else(|| Credential::Header("authorization".into()));
        match &credential {
            Credential::Header(name) => ensure!(
                HeaderName::try_from(name).is_ok() && !TAKEN_HEADERS.contains(&name.as_str()),
                "--key-header takes only the name of a header that can carry a key, such as X-Api-Key"
            ),
            Credential::Query(name) | Credential::Member(name) => ensure!(
                !name.is_empty() && !name.contains('=') && printable(name) == *name,
                "--key-query and --key-member take only a name, such as api_key"
            ),
        }
        Ok(Self { credential, value })
    }
}
