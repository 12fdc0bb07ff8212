//! Edition 1's advice, which is one sentence for each check.

use std::collections::BTreeMap;
use std::sync::LazyLock;

static MENDS: LazyLock<BTreeMap<String, String>> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../words/edition1-mends.json")).unwrap_or_default());

/// The advice for a check whose verdict has none of its own.
pub fn mend(check: &str) -> &'static str {
    MENDS.get(check).map_or("", String::as_str)
}
