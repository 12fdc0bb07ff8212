//! What a vendor should serve: a file of `how_to/samples/`, with the vendor's own values in place of each `$name`.

use reqwest::StatusCode;
use sealgrade_model::http::Method;
use serde::Serialize;
use url::Url;

/// One thing to serve.
#[derive(PartialEq, Serialize)]
pub struct Sample {
    pub kind: Kind,
    pub method: Method,
    pub url: Url,
    /// Where it goes, in words.
    pub place: String,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The HTTP response to a request that has no credential.
    Response,
    /// The HTTP response in place of the refusal that the job's request gets now.
    Refusal,
    /// The HTTP response to the job's malformed repeat.
    Malformed,
    /// The HTTP response to a call of the job's tool, with no credential and no arguments.
    ToolCall,
    /// An entry of `tools/list`, which needs no credential.
    Tool,
    /// Members to add to a JSON document, which is made if there is none.
    Json,
    /// Lines to add to a text file, which is made if there is none.
    Text,
}

impl Sample {
    /// The name by which Markdown highlights its text.
    pub fn language(&self) -> &'static str {
        match self.kind {
            Kind::Response | Kind::Refusal | Kind::Malformed | Kind::ToolCall => "http",
            Kind::Tool | Kind::Json => "json",
            Kind::Text => "text",
        }
    }
}

/// The text of a file in `samples/` beside the caller, with each `$name` replaced by its value as it would stand within a JSON string.
macro_rules! filled {
    ($file:literal $(, $name:ident = $value:expr)* $(,)?) => {
        $crate::report::advice::samples::fill(
            include_str!(concat!("samples/", $file)),
            &[$((stringify!($name), &$value.to_string())),*],
        )
    };
}
pub(super) use filled;

/// It makes one pass, so a `$` in a vendor's value stays as it is.
pub(super) fn fill(template: &str, values: &[(&str, &String)]) -> String {
    let mut pieces = template.trim_end().split('$');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |text, piece| {
        let name_ends = piece.find(|one: char| !one.is_ascii_lowercase() && one != '_').unwrap_or(piece.len());
        let (name, rest) = piece.split_at(name_ends);
        let value = values.iter().find(|(known, _)| *known == name).map_or(name, |(_, value)| value.as_str());
        let quoted = serde_json::Value::from(value).to_string();
        text + &quoted[1..quoted.len() - 1] + rest
    })
}

/// An HTTP response whose body is JSON. Each of `headers` ends in a line break.
pub(super) fn json_response(status: u16, headers: &str, body: &str) -> String {
    let reason = StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason()).unwrap_or_default();
    format!("HTTP/1.1 {status} {reason}\n{headers}Content-Type: application/json\n\n{body}")
}

/// A JSON object of these members, each of which is written as it would stand alone.
pub(super) fn object(members: &[String]) -> String {
    format!("{{\n  {}\n}}", members.join(",\n").replace('\n', "\n  "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vendors_value_stays_within_its_string() {
        let (tool, url) = ("\"}, $url \\".to_owned(), "b".to_owned());
        let text = fill(r#"{"name": "$tool", "url": "$url/c"}"#, &[("tool", &tool), ("url", &url)]);
        let read: serde_json::Value = serde_json::from_str(&text).unwrap();
        assert_eq!(read, serde_json::json!({"name": tool, "url": "b/c"}));
    }
}
