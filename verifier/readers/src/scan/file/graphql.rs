//! Reads the answer to an introspection query. Many other APIs also answer with `errors`, so an error counts as a
//! GraphQL refusal only if it uses GraphQL terms, or has exactly GraphQL's form and is not a "not found".

use sealgrade_log::text::clip;
use sealgrade_model::json::Json;
use sealgrade_model::reading::scan::file::Graphql;

const MAX_MESSAGE: usize = 400;
const OWN_WORDS: [&str; 3] = ["introspection", "__schema", "cannot query field"];
const RESPONSE_MEMBERS: [&str; 3] = ["data", "errors", "extensions"];
const ERROR_MEMBERS: [&str; 4] = ["message", "locations", "path", "extensions"];

pub(super) fn read(body: &Json, status: u16) -> Option<Graphql> {
    let data = body.get("data");
    if data.get("__schema").get("queryType").get("name").text().is_some() {
        return Some(Graphql::Introspects);
    }
    let refuses = |error: &Json| {
        let Some(message) = error.get("message").text().or(error.text()) else { return false };
        let message = clip(message, MAX_MESSAGE).to_lowercase();
        let is_missing = matches!(status, 404 | 405) || message.contains("not found");
        // A gateway may refuse every path with a bare `message`. So also require a status that GraphQL uses, or a
        // second member, such as `extensions` or `locations`, that is specific to GraphQL.
        let is_marked = matches!(status, 200 | 400) || error.members().len() > 1;
        let has_the_form = has_only(body, &RESPONSE_MEMBERS) && has_only(error, &ERROR_MEMBERS);
        OWN_WORDS.iter().any(|word| message.contains(word)) || has_the_form && is_marked && !is_missing
    };
    let is_withheld = data.members().iter().any(|(name, _)| &**name == "__schema");
    (is_withheld || body.get("errors").each().first().is_some_and(refuses)).then_some(Graphql::Refuses)
}

fn has_only(object: &Json, names: &[&str]) -> bool {
    object.is_object() && object.members().iter().all(|(name, _)| names.contains(&&**name))
}

#[cfg(test)]
mod tests {
    use sealgrade_model::reading::scan::file::Graphql::*;

    use super::*;

    #[test]
    fn a_graphql_refusal_differs_from_any_other_json_error() {
        let cases = [
            (r#"{"data": {"__schema": {"queryType": {"name": "Query"}}}}"#, 200, Some(Introspects)),
            (r#"{"data": {"__schema": null}}"#, 200, Some(Refuses)),
            (r#"{"errors": [{"message": "Introspection is disabled", "code": 7}]}"#, 403, Some(Refuses)),
            (r#"{"errors": [{"message": "Denied"}]}"#, 200, Some(Refuses)),
            (r#"{"errors": [{"message": "Log in", "extensions": {"code": "UNAUTHENTICATED"}}]}"#, 401, Some(Refuses)),
            (r#"{"errors": [{"message": "Unauthorized"}]}"#, 401, None),
            (r#"{"errors": [{"message": "No route /graphql", "extensions": {"code": "ROUTE"}}]}"#, 404, None),
            (r#"{"errors": [{"message": "Not found"}]}"#, 200, None),
            (r#"{"errors": [{"message": "Bad data", "code": 215}]}"#, 400, None),
            (r#"{"error": "Cannot POST /graphql"}"#, 404, None),
            (r#"{"data": {}}"#, 200, None),
        ];
        for (text, status, answer) in cases {
            assert_eq!(read(&Json::parse(text).unwrap(), status), answer, "{text}");
        }
    }
}
