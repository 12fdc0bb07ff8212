//! The intake routes, for the OpenAPI document.

use serde_json::{Value, json};

use super::{ATTESTATIONS, CLAIMS, LOOKUP, PROPOSAL_FORM, PROPOSALS, REASSESSMENTS, REPORT_FORM, REPORTS, RUNS};
use crate::serve::openapi::{operation, too_many};
use crate::serve::pages;
use crate::vendors::submission::{MAX_LINE, MAX_TEXT};

const JSON: &str = "application/json";

pub fn paths() -> Vec<(&'static str, Value)> {
    let slug = json!({"type": "string", "pattern": "^[a-z0-9][a-z0-9-]{0,62}$"});
    let text = json!({"type": "string", "maxLength": MAX_TEXT, "description": "Only the operator sees this."});
    let report = json!({"schema": object(json!({"slug": slug, "text": text}), &["text"])});
    let reports = with_form(post("report", "Report that a card's evidence is outdated.", JSON, report.clone()), report);

    let listing =
        json!({"type": "object", "description": "The proposed listing. /schemas/listing.json is its schema."});
    let line = json!({"type": "string", "maxLength": MAX_LINE});
    let in_brief =
        object(json!({"site": {"type": "string"}, "job": line, "reply_to": line, "message": text}), &["message"]);
    let in_full = object(json!({"listing": listing, "reply_to": line, "message": text}), &["reply_to", "message"]);
    let proposal = json!({"schema": {"oneOf": [in_brief, in_full]}});
    let summary = "Ask for a vendor to be listed. Nothing is probed unless the operator admits it.";
    let mut proposals = with_form(post("propose", summary, JSON, proposal), json!({"schema": in_brief}));
    // A proposal is never sealed.
    proposals["post"]["responses"].as_object_mut().map(|responses| responses.remove("201"));
    let mut lookup =
        operation("getItem", "The status of a proposal or a message, by the `lookup` in its receipt.", JSON);
    lookup["parameters"] = json!([{"name": "ticket", "in": "path", "required": true, "schema": {"type": "string"}}]);

    let id = json!({"type": "integer", "minimum": 0});
    let repository = object(json!({"id": id, "name": {"type": "string"}, "owner_id": id}), &[]);
    let repositories = json!({"type": "array", "items": repository});
    let claim =
        signed("claim", json!({"proof": {"enum": ["dns", "meta", "well_known"]}, "repositories": repositories}));
    let mut reassess = signed("reassess", json!({"proposal": {"anyOf": [digest(), {"type": "null"}]}, "slug": slug}));
    reassess["schema"]["properties"]["listing"] = listing;
    reassess["schema"]["properties"]["message"] = text;
    let attest = signed("attest", json!({"revision": digest(), "slug": slug}));
    let bundle = json!({"schema": {"type": "string", "description": "As `sealgrade vendor-run` wrote it, attested."}});

    let mut page = operation("getReportForm", "The report, as a form for a browser.", "text/html");
    page["parameters"] = json!([{"name": "slug", "in": "query", "required": true, "schema": slug}]);
    vec![
        (REPORT_FORM, json!({"get": page})),
        (
            PROPOSAL_FORM,
            json!({"get": operation("getProposalForm", "The proposal, as a form for a browser.", "text/html")}),
        ),
        (PROPOSALS, proposals),
        (LOOKUP, json!({"get": lookup})),
        (REPORTS, reports),
        (CLAIMS, post("claim", "Bind a key and repositories to a domain that has published its token.", JSON, claim)),
        (
            REASSESSMENTS,
            post("reassess", "Ask for a probe and a scan now, and perhaps propose a listing.", JSON, reassess),
        ),
        (ATTESTATIONS, post("attest", "Confirm one exact revision of a listing.", JSON, attest)),
        (RUNS, post("submitRun", "Submit the bundle of a vendor's own run.", "text/plain", bundle)),
    ]
}

/// Lets a route take these fields from a form too, and answer that with a page.
fn with_form(mut path: Value, fields: Value) -> Value {
    path["post"]["requestBody"]["content"][pages::FORM] = fields;
    for status in ["201", "202"] {
        path["post"]["responses"][status]["content"]["text/html"] = json!({"schema": {"type": "string"}});
    }
    path
}

fn post(id: &str, summary: &str, media_type: &str, body: Value) -> Value {
    let status = json!({"enum": ["sealed", "queued", "noted", "received"]});
    let lookup = json!({"type": "string", "description": "The path at which to track its status."});
    let receipt =
        json!({"status": status, "seq": {"type": ["integer", "null"]}, "detail": {"type": "string"}, "lookup": lookup});
    let receipt = json!({JSON: {"schema": object(receipt, &["lookup"])}});
    let problem = json!({"$ref": "#/components/responses/Problem"});
    json!({"post": {
        "operationId": id,
        "summary": summary,
        "requestBody": {"required": true, "content": {media_type: body}},
        "responses": {
            "201": {"description": "It was appended to the log.", "content": receipt},
            "202": {"description": "It is waiting to be logged or read, or the card was already reported.", "content": receipt},
            "413": problem,
            "429": too_many(),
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
