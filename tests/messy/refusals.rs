use serde_json::json;

use crate::messy::cases::*;
use crate::support::Reply;

#[test]
fn a_code_asks_for_credentials_at_any_status() {
    let bodies = [
        (200, json!({"status": "REQUEST_DENIED", "error_message": "x"})),
        (400, json!({"error": {"details": [{"reason": "API_KEY_INVALID"}]}})),
        (200, json!({"code": 401, "msg": "x"})),
        (200, json!({"meta": {"status": 401}, "data": {}})),
        (200, json!({"statusCode": 401})),
        (200, json!({"success": "False", "error": {"type": "missing_access_key"}})),
        (400, json!({"code": "ERR_AUTH_TOKEN_REQUIRED"})),
        (422, json!({"errors": [{"code": "ApiKeyNotProvided"}]})),
    ];
    let cases = bodies.map(|(status, body)| Case::http(&body.to_string(), KEYED).on(JOB, Reply::json(status, body)));
    let workspace = check(&cases);
    let exchanges = workspace.publish("release").records_of("exchange");
    let jobs: Vec<_> = exchanges.iter().filter(|record| record["body"]["place"] == "job/http").collect();
    assert_eq!(jobs.len(), cases.len());
    for job in jobs {
        assert_eq!(job["body"]["result"]["response"]["reading"]["failure"]["asks_credentials"], true, "{job}");
    }
}

#[test]
fn a_wall_or_a_limit_that_headers_state_is_no_answer() {
    let walled = |status, name, value| {
        let wall = Reply::html(status, "Checking your browser").header(name, value);
        Case::http(name, PENDING).on(JOB, wall)
    };
    let mut page = Case::http("a walled page", "D m hand_over_key sales ? m replace_key")
        .on("GET /sales", Reply::html(403, "Wait").header("cf-mitigated", "challenge"))
        .noting("page_behind_bot_wall");
    page.listing += &format!("[[pages]]\nrole = \"sales\"\nurl = \"{}\"\n", page.server.url("/sales"));
    check(&[
        walled(403, "cf-mitigated", "challenge").because("bot wall"),
        walled(202, "x-amzn-waf-action", "challenge").because("bot wall"),
        walled(403, "X-RateLimit-Remaining", "0").because("rate limit"),
        walled(403, "X-RateLimit-Remaining-Minute", "0").because("rate limit"),
        Case::http("429 on every path", PENDING).on("* /*", Reply::html(429, "Wait")),
        Case::http("a 500 for an empty body", PENDING).on(JOB, Reply::empty(500)).because("500"),
        Case::http("a limit in the body alone", KEYED).on(JOB, Reply::json(403, json!({"message": "rate limit"}))),
        Case::http("robots.txt", KEYED).on("GET /robots.txt", Reply::text(200, "User-agent: *\nDisallow: /")),
        page,
    ]);
}
