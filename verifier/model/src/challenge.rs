//! Reads `WWW-Authenticate` (RFC 9110 section 11), as leniently as real servers need: an unquoted URL is a value,
//! parameters may be separated by spaces or semicolons, and the scheme may be missing.

use crate::headers::{Header, Headers};

/// The parameters that point to protected-resource metadata, and how many such pointers are followed.
pub const POINTERS: [&str; 3] = ["resource_metadata", "resource_metadata_uri", "resource_metadata_url"];
pub const MAX_POINTERS: usize = 4;
/// The longest parameter that is used. Servers reject longer request lines, and records should stay small.
pub const MAX_PARAMETER: usize = 4096;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Challenge {
    /// In lower case, like the parameters' names. Empty where the server gave none.
    pub scheme: String,
    parameters: Vec<(String, String)>,
}

impl Challenge {
    /// The values of a parameter that are not empty.
    pub fn values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let named = self.parameters.iter().filter(move |(key, value)| key == name && !value.is_empty());
        named.map(|(_, value)| value.as_str())
    }

    pub fn has(&self, name: &str) -> bool {
        self.values(name).next().is_some()
    }
}

/// The challenges in `WWW-Authenticate`, and in the header that Amazon API Gateway renames it to.
pub fn in_headers(headers: &Headers) -> Vec<Challenge> {
    headers
        .all(Header::WwwAuthenticate)
        .chain(headers.all(Header::XAmznRemappedWwwAuthenticate))
        .flat_map(read)
        .collect()
}

pub fn read(value: &str) -> Vec<Challenge> {
    let mut challenges: Vec<Challenge> = Vec::new();
    let (mut rest, mut after_comma) = (value, true);
    while let Some(next) = rest.chars().next() {
        if !is_token(next) {
            after_comma |= next == ',';
            rest = if next == '"' { quoted(&rest[1..]).1 } else { &rest[next.len_utf8()..] };
            continue;
        }
        let (token, after) = rest.split_at(rest.find(|next| !is_token(next)).unwrap_or(rest.len()));
        let token = token.to_ascii_lowercase();
        rest = after;
        if let Some(after) = after.trim_start().strip_prefix('=') {
            let (value, after) = parameter_value(after.trim_start());
            rest = after;
            if challenges.is_empty() {
                challenges.push(Challenge::default());
            }
            challenges.last_mut().into_iter().for_each(|last| last.parameters.push((token.clone(), value.clone())));
        } else if after_comma {
            challenges.push(Challenge { scheme: token, parameters: Vec::new() });
        }
        after_comma = false;
    }
    challenges
}

fn parameter_value(text: &str) -> (String, &str) {
    if let Some(text) = text.strip_prefix('"') {
        return quoted(text);
    }
    let (value, rest) =
        text.split_at(text.find(|next: char| next == ',' || next.is_whitespace()).unwrap_or(text.len()));
    (value.trim_end_matches(';').trim_matches(['\'', '"', '\\', '<', '>']).to_owned(), rest)
}

/// Reads up to the closing quote, or to the end where it is missing.
fn quoted(text: &str) -> (String, &str) {
    let (mut value, mut characters) = (String::new(), text.chars());
    while let Some(next) = characters.next() {
        match next {
            '"' => break,
            '\\' => value.extend(characters.next()),
            other => value.push(other),
        }
    }
    (value, characters.as_str())
}

/// A token's characters, and the `/` of a token68.
fn is_token(character: char) -> bool {
    character.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~/".contains(character)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn challenges_are_split_outside_quotes() {
        let cases: &[(&str, &[&str])] = &[
            ("Bearer", &["bearer"]),
            (r#"Negotiate YWJj==, Basic realm="a, \"b\", Fake""#, &["negotiate", "basic"]),
            (r#", Payment id="1", request="e30", Payment id="2",, L402 token="x""#, &["payment", "payment", "l402"]),
            (r#"error="invalid_token""#, &[""]),
            (r#"Bearer realm="never closed, Basic"#, &["bearer"]),
            (" , ", &[]),
        ];
        for (value, schemes) in cases {
            assert_eq!(read(value).iter().map(|one| one.scheme.as_str()).collect::<Vec<_>>(), *schemes, "{value}");
        }
    }

    #[test]
    fn a_parameter_is_found_however_it_is_written() {
        let cases = [
            r#"Bearer resource_metadata="https://a.example/m?x=1""#,
            r#"bearer scope="a b", Resource_Metadata = "https://a.example/m?x=1""#,
            "Bearer resource_metadata=https://a.example/m?x=1, scope=a",
            "Bearer resource_metadata='https://a.example/m?x=1'",
            r#"Bearer realm="x" resource_metadata="https://a.example/m?x=1""#,
            r#"Bearer realm=x; resource_metadata="https:\/\/a.example/m?x=1""#,
            r#"Bearer, resource_metadata="https://a.example/m?x=1""#,
            r#"resource_metadata="https://a.example/m?x=1""#,
        ];
        for value in cases {
            let challenges = read(value);
            let found: Vec<_> = challenges.iter().flat_map(|one| one.values("resource_metadata")).collect();
            assert_eq!(found, ["https://a.example/m?x=1"], "{value}");
        }
    }
}
