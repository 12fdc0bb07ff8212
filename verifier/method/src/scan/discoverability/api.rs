//! Whether a program can learn the API from the site: OpenAPI, GraphQL introspection, and errors in JSON.

use sealgrade_model::reading::format::Format;
use sealgrade_model::reading::openapi::Extent;
use sealgrade_model::reading::scan::ScanReader;
use sealgrade_model::reading::scan::file::{File, Graphql};

use crate::asking::Draft;
use crate::scan::check::{Check, Verdict};
use crate::scan::locate::{self, Uncertainty};
use crate::scan::visit::{Checking, Visit, first_of};

const JSON: &str = "application/json";
const INTROSPECTION: &str = r#"{"query":"{__schema{queryType{name}}}"}"#;

pub(super) const CHECKS: &[Check] = &[OPENAPI, WELL_KNOWN_OPENAPI, GRAPHQL, JSON_ERROR];

const OPENAPI: Check = Check {
    id: "api.openapi_discovery",
    title: "OpenAPI at a common path",
    passes: "An OpenAPI 3.x document, in JSON or YAML, is at one of nine common paths.",
    own_choice: Some(
        "The paths are `/openapi.json`, `/.well-known/openapi.json`, `/.well-known/openapi.yaml`, `/openapi.yaml`, \
         `/swagger.json`, `/api/openapi.json`, `/v1/openapi.json`, `/docs/openapi.json` and `/v3/api-docs`.",
    ),
    run: |visit| {
        openapi_at(visit, &locate::OPENAPI_PATHS, "there is no OpenAPI 3 document at any of the nine usual paths")
    },
};

const WELL_KNOWN_OPENAPI: Check = Check {
    id: "well_known.openapi",
    title: "OpenAPI under /.well-known",
    passes: "An OpenAPI 3.x document is at `/.well-known/openapi.json` or `/.well-known/openapi.yaml`.",
    own_choice: Some("The id is this project's. It also passes `api.openapi_discovery`."),
    run: |visit| openapi_at(visit, &locate::OPENAPI_WELL_KNOWN, "there is no OpenAPI 3 document under /.well-known"),
};

const GRAPHQL: Check = Check {
    id: "api.graphql_introspection",
    title: "GraphQL introspection",
    passes: "`/graphql`, `/api/graphql` or `/query` answers introspection with its query type. Introspection turned \
             off earns half. Not applicable without GraphQL.",
    own_choice: Some("The query is a POST. An error counts only in GraphQL's format, and not as a 404."),
    run: |visit| {
        let tries = ["/graphql", "/api/graphql", "/query"].into_iter();
        Ok(match first_of(tries.map(|path| Ok(introspect(visit, path)?.map(|answer| (path, answer)))))? {
            Some((path, Graphql::Introspects)) => Verdict::pass(format!("{path} names its query type")),
            Some((path, Graphql::Refuses)) => Verdict::half(format!("{path} answers, and refuses introspection")),
            None => Verdict::not_applicable("no GraphQL endpoint answers"),
        })
    },
};

const JSON_ERROR: Check = Check {
    id: "api.json_error_body",
    title: "Errors in JSON",
    passes: "A JSON request for a random missing path gets a JSON error.",
    own_choice: None,
    run: |visit| {
        let draft = Draft::get(visit.at(&visit.missing_path("json")), JSON);
        let seen = visit.send("missing_json".into(), draft, ScanReader::Site)?.answered()?;
        let (status, reading) = (seen.response.status, &seen.response.reading);
        Uncertainty::of(&seen).qualify(Verdict::either(
            reading.format == Format::Json && reading.failure.is_some(),
            format!("a missing path gets an error in JSON (status {status})"),
            format!("a missing path gets status {status}, and no error in JSON"),
        ))
    },
};

fn openapi_at(visit: &mut Visit, paths: &[&str], if_not: &'static str) -> Checking<Verdict> {
    let holds = |file: &File| file.openapi.filter(|api| api.version == 3 && api.extent != Extent::Broken);
    let found = locate::first(visit, paths, holds)?;
    Ok(found.map_or(Verdict::fail(if_not), |found| Verdict::pass(format!("OpenAPI 3 is at {}", found.url.path()))))
}

fn introspect(visit: &mut Visit, path: &str) -> Checking<Option<Graphql>> {
    let draft = Draft::post(visit.at(path), JSON, JSON, INTROSPECTION.into());
    let attempt = visit.send(format!("graphql{path}"), draft, ScanReader::Site)?;
    // A static file server answers any POST with 501, which means that there is no GraphQL here.
    if attempt.response.is_some_and(|response| response.status == 501) {
        return Ok(None);
    }
    let seen = attempt.answered()?;
    match seen.content.file.as_ref().and_then(|file| file.graphql) {
        Some(Graphql::Refuses) if visit.is_catch_all(&seen)? => Ok(None),
        answer => Ok(answer),
    }
}
