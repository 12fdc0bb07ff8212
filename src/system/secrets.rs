//! Secrets come from the environment, since command-line flags are visible in the process list.

use sealgrade_log::text;

/// The variable's value, trimmed of any byte order mark or line ending that came from a file. `None` if it is unset or
/// blank, since CI systems set an undefined secret to the empty string.
pub fn read(variable: &str) -> Option<String> {
    let value = std::env::var_os(variable)?;
    Some(text::trim(&value.to_string_lossy()).to_owned()).filter(|value| !value.is_empty())
}
