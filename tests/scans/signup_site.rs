//! A site that does everything that `signup` asks for, and a stand-in for the judge.

use serde_json::{Value, json};

use crate::support::{Reply, Request, Server};

pub const CSRF: &str = "c5rf+t0ken/0f-the-f0rm";
pub const VISITOR: &str = "v1s1tor-c00kie-value";
pub const MEMBER: &str = "m3mber-c00kie-value";
pub const API_KEY: &str = "sk_live_4f9a8b7c6d5e4f3a2b1c";
pub const JUDGE_KEY: &str = "the-judge-s-own-k3y";
pub const FIELDS: &str = "<input type=email name=email><input type=password name=password>";

pub fn form(action: &str, fields: &str) -> Reply {
    let csrf = format!("<input type=hidden name=_csrf value='{CSRF}'>");
    Reply::html(200, &format!("<form method=post action='{action}'>{csrf}{fields}<button>Sign up</button></form>"))
        .header("Set-Cookie", &format!("sid={VISITOR}; Path=/; HttpOnly"))
}

/// A site that passes every check, but does not serve a proof of ownership yet.
pub fn perfect() -> Server {
    let site = Server::start();
    let for_members = |markup: String| {
        move |request: &Request| match request.header("cookie") {
            Some(cookie) if cookie.contains(MEMBER) => {
                Reply::html(200, &format!("<a href=/logout>Log out</a>{markup}"))
            }
            _ => Reply::redirect(302, "/login"),
        }
    };
    let terms = "<label><input type=checkbox name=agree> I accept the <a href=/terms>terms</a></label>";
    let paths = json!({"/send": {"post": {"responses": {"200": {"description": "Sent"}}}}});
    let openapi = json!({"openapi": "3.1.0", "info": {"title": "Acme", "version": "1"}, "paths": paths});
    site.route("GET /", Reply::html(200, "<h1>Acme</h1><a href=/signup>Sign up</a> <a href=/docs>Docs</a>"))
        .route("GET /signup", form("/users", &format!("{FIELDS}{terms}")))
        .route_with("POST /users", |request| {
            let has_session = request.header("cookie").is_some_and(|cookie| cookie.contains(VISITOR));
            if !has_session || request.parameter("_csrf").as_deref() != Some(CSRF) {
                return Reply::html(403, "Forbidden");
            }
            Reply::redirect(302, "/home").header("Set-Cookie", &format!("sid={MEMBER}; Path=/"))
        })
        .route_with("GET /home", for_members("<a href=/keys>API keys</a>".into()))
        .route_with("GET /keys", for_members(format!("<a href=/keys/new>Create API key</a> Your key: {API_KEY}")))
        .route("GET /terms", Reply::html(200, "<p>Anyone may open an account, and so may their agent."))
        .route("GET /docs", Reply::html(200, "<p>Make an API key under Keys, and send it as a bearer token."))
        .route("GET /llms.txt", Reply::text(200, "# Acme\n\n> Sends messages.\n\n- [Docs](/docs)\n"))
        .route("GET /openapi.json", Reply::json(200, openapi));
    site
}

/// A judge that answers yes in either API's format, quotes the whole text, and reports 1,000 tokens in and 1,000 out.
pub fn judge() -> Server {
    let judge = Server::start();
    let ruling = |text: &Value| json!({"answer": "yes", "quotation": text}).to_string();
    judge.route_with("POST /v1/messages", move |request| {
        if request.header("x-api-key") != Some(JUDGE_KEY) || request.header("anthropic-version").is_none() {
            return Reply::empty(401);
        }
        let content = json!([{"type": "text", "text": ruling(&request.json()["messages"][0]["content"])}]);
        Reply::json(200, json!({"content": content, "usage": {"input_tokens": 1000, "output_tokens": 1000}}))
    });
    judge.route_with("POST /v1/chat/completions", move |request| {
        if request.header("authorization") != Some(&format!("Bearer {JUDGE_KEY}")) {
            return Reply::empty(401);
        }
        let choices = json!([{"message": {"content": ruling(&request.json()["messages"][1]["content"])}}]);
        Reply::json(200, json!({"choices": choices, "usage": {"prompt_tokens": 1000, "completion_tokens": 1000}}))
    });
    judge
}
