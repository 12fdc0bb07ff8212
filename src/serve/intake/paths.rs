//! The intake routes, for the OpenAPI document.

use serde_json::{Value, json};

use super::{ATTESTATIONS, CLAIMS, FORM, REASSESSMENTS, REPORTS, RUNS, form};
use crate::serve::openapi::operation;
use crate::vendors::submission::MAX_REPORT;

const JSON: &str = "application/json";

pub fn paths() -> Vec<(&'static str, Value)> {
    let slug = json!({"type": "string", "pattern": "^[a-z0-9][a-z0-9-]{0,62}$"});
    let text = json!({"type": "string", "maxLength": MAX_REPORT, "description": "For the operator alone."});
    let report = json!({"schema": object(json!({"slug": slug, "text": text}), &["text"])});
    let mut reports = post("report", "Report that a card's evidence is outdated.", JSON, report.clone());
    reports["post"]["requestBody"]["content"][form::MEDIA_TYPE] = report;
    for status in ["201", "202"] {
        reports["post"]["responses"][status]["content"]["text/html"] = json!({"schema": {"type": "string"}});
    }

    let id = json!({"type": "integer", "minimum": 0});
    let repository = object(json!({"id": id, "name": {"type": "string"}, "owner_id": id}), &[]);
    let repositories = json!({"type": "array", "items": repository});
    let claim =
        signed("claim", json!({"proof": {"enum": ["dns", "meta", "well_known"]}, "repositories": repositories}));
    let mut reassess = signed("reassess", json!({"proposal": {"anyOf": [digest(), {"type": "null"}]}, "slug": slug}));
    reassess["schema"]["properties"]["listing"] =
        json!({"type": "object", "description": "The proposed listing. /schemas/listing.json is its schema."});
    let attest = signed("attest", json!({"revision": digest(), "slug": slug}));
    let bundle = json!({"schema": {"type": "string", "description": "As `sealgrade vendor-run` wrote it, attested."}});

    let mut page = operation("getReportForm", "The report, as a form for a browser.", "text/html");
    page["parameters"] = json!([{"name": "slug", "in": "query", "required": true, "schema": slug}]);
    vec![
        (FORM, json!({"get": page})),
        (REPORTS, reports),
        (CLAIMS, post("claim", "Bind a key and repositories to a domain that shows its token.", JSON, claim)),
        (REASSESSMENTS, post("reassess", "Ask for a probe now, and perhaps propose a listing.", JSON, reassess)),
        (ATTESTATIONS, post("attest", "Confirm one exact revision of a listing.", JSON, attest)),
        (RUNS, post("submitRun", "Submit the bundle of a vendor's own run.", "text/plain", bundle)),
    ]
}

fn post(id: &str, summary: &str, media_type: &str, body: Value) -> Value {
    let status = json!({"enum": ["sealed", "queued", "noted"]});
    let receipt = json!({"status": status, "seq": {"type": ["integer", "null"]}, "detail": {"type": "string"}});
    let receipt = json!({JSON: {"schema": object(receipt, &[])}});
    let problem = json!({"$ref": "#/components/responses/Problem"});
    json!({"post": {
        "operationId": id,
        "summary": summary,
        "requestBody": {"required": true, "content": {media_type: body}},
        "responses": {
            "201": {"description": "It is sealed.", "content": receipt},
            "202": {"description": "It waits to be sealed, or the card was already reported.", "content": receipt},
            "413": problem,
            "429": {
                "description": "A limit or a quota is used up.",
                "headers": {"Retry-After": {"description": "In seconds.", "schema": {"type": "integer"}}},
                "content": {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}},
            },
            "4XX": problem,
            "default": problem,
        },
    }})
}

fn signed(act: &str, members: Value) -> Value {
    let text = |description: &str| json!({"type": "string", "description": description});
    let request = json!({
        "act": object(json!({act: object(members, &[])}), &[]),
        "at": {"type": "string", "format": "date-time"},
        "nonce": digest(),
        "origin": text("The first line of /checkpoint."),
    });
    let signed = json!({
        "key": text("The company's verifier key, named for its domain."),
        "request": object(request, &[]),
        "signature": text("Ed25519, in base64, of `sealgrade request/1`, LF, and the request's canonical JSON."),
    });
    json!({"schema": object(json!({"signed": object(signed, &[])}), &[])})
}

fn object(properties: Value, optional: &[&str]) -> Value {
    let names = properties.as_object().into_iter().flat_map(|members| members.keys());
    let required: Vec<_> = names.filter(|name| !optional.contains(&name.as_str())).collect();
    json!({"type": "object", "required": required, "properties": properties, "additionalProperties": false})
}

fn digest() -> Value {
    json!({"type": "string", "pattern": "^sha256:[0-9a-f]{64}$"})
}
