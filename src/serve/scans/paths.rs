//! The routes of public scans, for the OpenAPI document.

use serde_json::{Value, json};

use super::{ARCHIVE, HOST_PAGE, PAGE, SCAN, SCANS, WEBSITE};
use crate::serve::openapi::{operation, too_many};

const JSON: &str = "application/json";

pub fn paths() -> Vec<(&'static str, Value)> {
    let scan = |description| json!({"description": description, "content": {JSON: {"schema": schema(true)}}});
    let mut ask = operation("createScan", "Scan a site. Only the scheme, host and port of the URL are used.", JSON);
    let signup = json!({
        "type": "boolean",
        "default": false,
        "description": "Adds the signup scorecard, which submits a form only if the site shows this server's token.",
    });
    let request = json!({
        "type": "object",
        "required": ["url"],
        "properties": {"url": {"type": "string", "examples": ["acme.example"]}, "signup": signup},
        "additionalProperties": false,
    });
    ask["requestBody"] = json!({"required": true, "content": {JSON: {"schema": request}}});
    ask["responses"]["202"] = scan("It is queued or running. Location says where to ask again.");
    ask["responses"]["200"] = scan("The host has reached its daily limit of scans, and this is its latest.");
    ask["responses"]["429"] = too_many();

    let mut one =
        get("getScanStatus", "A scan's status and, once it is completed, its result (its JSON twin).", JSON, "id");
    one["get"]["responses"]["200"] = scan("The scan.");
    let mut site = schema(true);
    site["required"] = json!(["host", "earlier", "cards"]);
    site["properties"]["host"] = json!({"type": "string"});
    site["properties"]["earlier"] = json!({"type": "array", "items": schema(false), "description": "Newest first."});
    site["properties"]["cards"] = json!({"type": "array", "items": {"type": "object"}, "description": "The host's cards, in the same form as find_cards returns."});
    let mut website = get("getWebsite", "A host's latest scan, if it has one, and its cards.", JSON, "host");
    website["get"]["responses"]["200"]["content"][JSON]["schema"] = site;
    vec![
        (SCANS, json!({"post": ask})),
        (SCAN, one),
        (WEBSITE, website),
        (PAGE, get("getReport", "A scan's progress, and then its report.", "text/html", "id")),
        (HOST_PAGE, get("getHostReport", "A host's latest report, with its earlier scores.", "text/html", "host")),
        (
            "/scan/{id}/release.tar.gz",
            get("getScanRelease", "A completed scan's release, for the verifier.", "application/gzip", "id"),
        ),
    ]
}

fn get(id: &str, summary: &str, media_type: &str, parameter: &str) -> Value {
    let mut get = operation(id, summary, media_type);
    get["parameters"] = json!([{"name": parameter, "in": "path", "required": true, "schema": {"type": "string"}}]);
    json!({"get": get})
}

/// A scan, as [`super::Described`] writes it.
pub fn schema(with_twin: bool) -> Value {
    let text = |description: &str| json!({"type": "string", "description": description});
    let release = json!({
        "archive": text(&format!("The path of its {ARCHIVE}.")),
        "digest": text("The digest of its release.json."),
        "key": text("The verifier key, which signs this scan alone."),
    });
    let mut properties = json!({
        "id": {"type": "string"},
        "status": {"enum": ["queued", "running", "completed", "failed"]},
        "url": text("The root of the site."),
        "asked_at": {"type": "string", "format": "date-time"},
        "report": text("The path of its page."),
        "error": text("Why it failed."),
        "scores": {"type": "object", "additionalProperties": {"type": ["integer", "null"]}},
        "release": {"type": "object", "required": ["archive", "digest", "key"], "properties": release},
    });
    if with_twin {
        properties["scan"] = json!({"type": "object", "description": "Its result (its JSON twin), once completed. /schemas/scan.json is its schema."});
    }
    json!({"type": "object", "required": ["id", "status", "url", "asked_at", "report"], "properties": properties})
}
