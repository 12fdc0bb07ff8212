//! The judge of `signup`: what it is sent at a given price, and when its answer counts.

use serde_json::{Value, json};

use crate::scans::check;
use crate::scans::signup_site::{FIELDS, form, perfect};
use crate::support::signup::{scan, token};
use crate::support::{Reply, Run, Server, Workspace};

const OTHER: &str = "You agree to pay the fees that are due at the end of each month. ";
const BAN: &str = "You may not open an account by automated means.";
const HOW: &str = "Make an API key under Keys, and send it as a bearer token.";
const DEAR: &str = "input_price = 5\noutput_price = 25";

struct World {
    site: Server,
    judge: Server,
    folder: Workspace,
}

impl World {
    /// A site that allows a sign-up, and a judge that answers by what it is sent and reports no token counts, so that
    /// each call costs the most that it could.
    fn new(api: &str, settings: &str) -> Self {
        let (site, judge, folder) = (perfect(), Server::start(), Workspace::uninitialised());
        site.route("GET /.well-known/sealgrade-signup", Reply::text(200, &token(&folder, &site.url("/"))));
        let table = format!("[judge]\napi = '{api}'\nurl = '{}'\nmodel = 'm1'\n{settings}", judge.url(""));
        folder.write("workspace/sealgrade.toml", table);
        judge.route_with("POST /v1/messages", |request| {
            let asked = request.json();
            let text = asked["messages"][0]["content"].as_str().unwrap();
            let is_on_terms = asked["system"].as_str().unwrap().contains("terms");
            let found = Some(if is_on_terms { BAN } else { HOW }).filter(|sentence| text.contains(sentence));
            let answer = if found.is_some() == is_on_terms { "no" } else { "yes" };
            let said = json!({"answer": answer, "quotation": found.unwrap_or(&text[..20])});
            Reply::json(
                200,
                json!({"content": [{"type": "text", "text": said.to_string()}], "stop_reason": "end_turn"}),
            )
        });
        Self { site, judge, folder }
    }

    fn page(&self, path: &str, markup: &str) -> &Self {
        self.site.route(&format!("GET {path}"), Reply::html(200, &format!("<p>{markup}")));
        self
    }

    fn scan(&self) -> Value {
        scan(&self.folder, &self.site.url("/"))
    }
}

/// The results of the two judged parts: the terms, and the docs.
fn results(twin: &Value) -> [&Value; 2] {
    [&check(twin, "signup", "terms_allow_agents")["result"], &check(twin, "signup", "docs")["parts"][2]["result"]]
}

fn says<'t>(twin: &'t Value, id: &str) -> &'t str {
    check(twin, "signup", id)["says"].as_str().unwrap()
}

#[test]
fn at_five_and_twenty_five_dollars_both_calls_fit_with_the_sentences_that_matter() {
    let world = World::new("anthropic", DEAR);
    world.page("/terms", &(OTHER.repeat(300) + BAN)).page("/docs", &(OTHER.repeat(300) + HOW));
    let url = world.site.url("/");
    let twin =
        world.folder.run(&["scan", &url, "--loopback", "--json", "--scorecard", "signup", "--out", "sealed"]).json();
    assert_eq!(results(&twin), ["fail", "pass"], "{twin:#}");
    assert_eq!(says(&twin, "terms_allow_agents"), format!("m1 says no of an excerpt, quoting \"{BAN}\""));
    let worst: usize = world.judge.requests().iter().map(|call| 5 * call.body.len() + 25 * 512).sum();
    assert!((45_000..=50_000).contains(&worst), "{worst}");
    let key = twin["release"]["key"].as_str().unwrap();
    Run::of(world.folder.command("sealgrade-verify").args(["sealed", "--key", key])).succeeds();

    assert!(says(&world.scan(), "terms_allow_agents").starts_with("not asked: this scanner has too little left"));
    assert_eq!(world.judge.requests().len(), 2);
}

#[test]
fn silence_in_a_cut_text_counts_only_if_nothing_on_the_topic_was_cut() {
    let german = "Der Kunde zahlt die Gebuehren binnen zehn Tagen. ".repeat(100);
    let on_both = "The key to the plan is that we renew it automatically for you. ".repeat(60);
    let cases = [
        (OTHER.repeat(300), ["pass", "fail"], 2),
        (format!("{on_both}{BAN} {HOW}"), ["unmeasured"; 2], 1),
        (format!("{HOW} {on_both}"), ["unmeasured", "pass"], 1),
        (german, ["unmeasured"; 2], 1),
    ];
    for (number, (text, wanted, calls)) in cases.into_iter().enumerate() {
        let world = World::new("anthropic", DEAR);
        let twin = world.page("/terms", &text).page("/docs", &text).scan();
        assert_eq!(results(&twin), wanted, "{number}");
        assert_eq!(world.judge.requests().len(), calls, "{number}");
    }
}

#[test]
fn docs_fail_only_where_no_other_page_may_explain_keys() {
    let html = |markup: &str| Reply::html(200, markup);
    let two_links = "<p>Welcome to the docs. <a href=/auth>Authentication</a> <a href=/docs/api-keys>API keys</a>";
    let cases = [
        (html("<p>You will need an API key for every call."), "fail", "m1 says no"),
        (Reply::html(404, "Not found"), "fail", "/docs answers 404"),
        (html(two_links), "unmeasured", "also covers keys"),
        (Reply::html(401, "Sign in"), "unmeasured", "/docs returned no text that a scan can read (status 401)"),
        (html("<div id=root></div><script src=/app.js></script>"), "unmeasured", "no text"),
    ];
    for (docs, result, words) in cases {
        let world = World::new("anthropic", DEAR);
        world.page("/auth", "Every call needs an API key of yours.").site.route("GET /docs", docs);
        world.site.route("GET /llms.txt", Reply::empty(404));
        let twin = world.scan();
        assert!(
            results(&twin)[1] == result && says(&twin, "docs").contains(words),
            "{}",
            check(&twin, "signup", "docs")
        );
    }
}

#[test]
fn an_answer_that_was_cut_short_is_said_to_be_that_even_if_it_holds_a_draft() {
    let draft = format!("<think>{}", json!({"answer": "no", "quotation": "Anyone may open an account"}));
    let cases = [
        ("anthropic", json!({"content": [{"type": "thinking", "thinking": "Hm"}], "stop_reason": "max_tokens"})),
        ("openai", json!({"choices": [{"message": {"content": draft}, "finish_reason": "length"}]})),
    ];
    for (api, reply) in cases {
        let world = World::new(api, "input_price = 1\noutput_price = 5\nmax_output_tokens = 4000");
        for path in ["/v1/messages", "/v1/chat/completions"] {
            world.judge.route(&format!("POST {path}"), Reply::json(200, reply.clone()));
        }
        let twin = world.scan();
        assert_eq!(results(&twin), ["unmeasured"; 2]);
        assert!(says(&twin, "terms_allow_agents").contains("cut short: this scanner's `max_output_tokens` is 4000"));
        assert_eq!(world.judge.requests()[0].json()["max_tokens"], 4000);
    }
}

#[test]
fn prices_at_which_nothing_useful_fits_are_refused_with_a_mend_that_works() {
    let refused = |settings: &str| {
        let world = World::new("anthropic", settings);
        let asked = world.site.requests().len();
        let run = world.folder.run(&["scan", &world.site.url("/"), "--loopback", "--scorecard", "signup"]);
        assert_eq!(world.site.requests().len(), asked);
        run.exits(2).says("sealgrade.toml").says("$0.05 a day")
    };
    refused("input_price = 15\noutput_price = 75").says("help: name a cheaper model");
    refused(&format!("{DEAR}\nmax_output_tokens = 4000")).says("set max_output_tokens = 660 or less");
    let world = World::new("anthropic", &format!("{DEAR}\nmax_output_tokens = 660"));
    world.page("/terms", &(OTHER.repeat(300) + BAN)).page("/docs", &(OTHER.repeat(300) + HOW));
    assert_eq!(results(&world.scan()), ["fail", "pass"]);
}

#[test]
fn a_missing_judge_is_the_scanner_s_choice_and_a_wrong_file_is_not_called_missing() {
    let world = World::new("anthropic", DEAR);
    world.folder.write("workspace/sealgrade.toml", "");
    world.site.route("GET /openapi.json", Reply::json(200, json!({"name": "Acme"})));
    let wanted = "/llms.txt is there; /openapi.json is there, but is not an OpenAPI document; not asked: this scanner has \
                  no judge set up";
    assert_eq!(says(&world.scan(), "docs"), wanted);
}

#[test]
fn the_method_cuts_a_text_by_the_same_words_as_the_reader() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("verifier");
    for list in ["on-automation.json", "on-credentials.json"] {
        let read = |folder: &str| std::fs::read_to_string(root.join(folder).join(list)).unwrap();
        assert_eq!(read("method/words"), read("readers/words/flow"), "copy the readers' {list} to the method");
    }
}

#[test]
fn a_page_in_an_unknown_language_is_not_said_to_lack_docs_or_terms() {
    let world = World::new("anthropic", DEAR);
    let swahili =
        "<p>Tunatengeneza birika imara kwa mikono, kisha tunazirekebisha kwa muda wote ambao zinatumika kila siku.";
    world.site.route("GET /", form("/users", &format!("{FIELDS}{swahili}"))).route("GET /llms.txt", Reply::empty(404));
    let twin = world.scan();
    assert_eq!([results(&twin)[1], &check(&twin, "signup", "terms_in_flow")["result"]], ["unmeasured"; 2], "{twin:#}");
}
