//! Detects likely credentials. A published listing can never be withdrawn, so the linter rejects anything that looks
//! like a credential, and never quotes it.
//!
//! These are heuristics on names and shapes, which is why only the linter uses them.

use super::tree::Span;

/// Suffixes of credential names, in lower case and without punctuation.
#[rustfmt::skip]
const NAME_ENDS: [&str; 13] = [
    "accesskeyid", "authentication", "authorization", "bearer", "cookie", "credential", "credentials", "jwt", "passwd",
    "password", "secret", "sessionid", "signature",
];
/// Words that come before `key` in a credential's name. Any other `key` in a query, such as `project_key`, is taken to
/// identify a record.
#[rustfmt::skip]
const KINDS_OF_KEY: [&str; 18] = [
    "access", "account", "admin", "api", "app", "application", "auth", "client", "consumer", "developer", "license",
    "master", "private", "secret", "service", "subscription", "user", "write",
];
/// Words that come before `key` or `token` in names that are not credentials.
#[rustfmt::skip]
const HARMLESS: [&str; 11] =
    ["cache", "continuation", "cursor", "idempotency", "next", "page", "pagination", "partition", "routing", "sort", "sync"];
/// Prefixes of well-known issuers' keys, and of JSON Web Tokens.
#[rustfmt::skip]
const KEY_STARTS: [&str; 17] = [
    "AIza", "AKIA", "eyJhbGci", "eyJ0eXAi", "gho_", "ghp_", "ghs_", "github_pat_", "glpat-", "rk_live_", "sk-ant-",
    "sk-or-", "sk-proj-", "sk_live_", "sk_test_", "xoxb-", "xoxp-",
];
const SHORTEST_KEY: usize = 20;
const LONGEST_USER_INFO: usize = 1024;

pub(super) fn is_parameter_name(name: &str) -> bool {
    let squashed = squash(name);
    let last_word = name.rsplit(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
    let follows = |words: &[&str], start: &str| words.iter().any(|word| start.ends_with(word));
    follows(&NAME_ENDS, &squashed)
        || ["auth", "pwd", "sig"].iter().any(|word| last_word.eq_ignore_ascii_case(word))
        || squashed.strip_suffix("key").is_some_and(|start| start.is_empty() || follows(&KINDS_OF_KEY, start))
        || squashed.strip_suffix("token").is_some_and(|start| !follows(&HARMLESS, start))
}

pub(super) fn is_header_name(name: &str) -> bool {
    let is_key = |start: &str| !HARMLESS.iter().any(|word| start.ends_with(word));
    is_parameter_name(name) || squash(name).strip_suffix("key").is_some_and(is_key)
}

/// Whether a header's value looks like a credential, whatever the header is called.
pub(super) fn is_header_value(value: &str) -> bool {
    value.split_once(' ').is_some_and(|(scheme, _)| is_scheme(scheme)) || holds_key(value)
}

/// Whether some word of `text` has the shape of a well-known issuer's key.
pub(super) fn holds_key(text: &str) -> bool {
    words(text).any(|(_, word)| is_key(word))
}

/// The spans of a file that diagnostics must mask. This does not parse the file, so it also works on one with syntax
/// errors.
pub(super) fn spans(text: &str) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut covered = 0;
    for (start, word) in words(text) {
        let end = start + word.len();
        if start < covered {
            continue;
        }
        let after = &text[end..];
        let span = if is_key(word) {
            Some(start..end + length_until(after, |c| !is_word_char(c) && c != '.'))
        } else if let Some(authority) = after.strip_prefix("://").or_else(|| after.strip_prefix(":\\/\\/")) {
            let from = text.len() - authority.len();
            user_info_length(authority).map(|length| from..from + length)
        } else if is_scheme(word) && after.starts_with(' ') {
            Some(end + 1..end + length_until(after, |c| "\"'\n".contains(c)))
        } else if is_header_name(word) && !["job_key", "create_key", "revoke_key"].contains(&word) {
            assigned_value(text, end, text[..start].ends_with(['?', '&']))
        } else {
            None
        };
        if let Some(span) = span {
            covered = span.end;
            spans.push(span);
        }
    }
    spans
}

/// A name in lower case, without punctuation.
pub(super) fn squash(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// The length of the user info at the start of `after_scheme`, the text that follows a `://`. `None` if there is none.
fn user_info_length(after_scheme: &str) -> Option<usize> {
    let near = Some(sealgrade_log::text::clip(after_scheme, LONGEST_USER_INFO)).filter(|near| near.contains('@'))?;
    let url = near.split(['"', '\n']).next()?;
    let authority = url.split(['/', '?', '#']).next()?;
    // A password may contain an unescaped `/`, so also look for the `@` past the first slash.
    authority.rfind('@').or_else(|| url.rfind('@').filter(|_| authority.contains(':')))
}

/// The value given, by `=` or `:`, to a name that ends at `name_end`.
fn assigned_value(text: &str, name_end: usize, is_in_query: bool) -> Option<Span> {
    let value = text[name_end..].trim_start_matches(['"', '\'', ' ', '\t']).strip_prefix(['=', ':'])?;
    let (value, ends) = match value.trim_start() {
        _ if is_in_query => (value, "&\"\n"),
        value if value.starts_with('"') => (value.trim_start_matches('"'), "\"\n"),
        value if value.starts_with('\'') => (value.trim_start_matches('\''), "'\n"),
        value => (value, "\n"),
    };
    let start = text.len() - value.len();
    Some(start..start + length_until(value, |c| ends.contains(c)))
}

/// The offset of the first character that matches `is_end` and is not escaped by a backslash, or else the text's
/// length.
fn length_until(text: &str, is_end: impl Fn(char) -> bool) -> usize {
    let mut is_escaped = false;
    let mut ends = text.char_indices().filter(|&(_, c)| {
        let ends_here = !is_escaped && is_end(c);
        is_escaped = !is_escaped && c == '\\';
        ends_here
    });
    ends.next().map_or(text.len(), |(at, _)| at)
}

fn is_scheme(word: &str) -> bool {
    ["basic", "bearer", "token"].iter().any(|scheme| word.eq_ignore_ascii_case(scheme))
}

fn is_key(word: &str) -> bool {
    word.len() >= SHORTEST_KEY && KEY_STARTS.iter().any(|start| word.starts_with(start))
}

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// Each word, and where it starts.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let pieces = text.split_inclusive(|c| !is_word_char(c)).scan(0, |at, piece| {
        let start = std::mem::replace(at, *at + piece.len());
        Some((start, piece.trim_end_matches(|c| !is_word_char(c))))
    });
    pieces.filter(|(_, word)| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_is_known_by_its_name() {
        for name in ["key", "api_key", "apiKey", "hapikey", "access_token", "client_secret", "sig", "X-Amz-Signature"] {
            assert!(is_parameter_name(name), "{name}");
        }
        for name in ["keyword", "author", "pageToken", "max_tokens", "project_key", "design", "api-version"] {
            assert!(!is_parameter_name(name), "{name}");
        }
        for name in ["X-Auth", "Private-Token", "DD-APPLICATION-KEY", "Fastly-Key", "x-goog-api-key"] {
            assert!(is_header_name(name), "{name}");
        }
        for name in ["Idempotency-Key", "Accept", "x-goog-project-id", "Notion-Version"] {
            assert!(!is_header_name(name), "{name}");
        }
    }
}
