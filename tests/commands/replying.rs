//! Vendors' replies, from the command line and over HTTP: each answer is typed, the limits are enforced, and the form
//! needs no script.

use std::fs;

use serde_json::{Value, json};

use crate::commands::{KEYED, keyed_vendor, listing, probed};
use crate::support::{ORIGIN, Reply, Run, Server, Serving, Workspace, files_holding, read_json};

const FORM: &str = "content-type: application/x-www-form-urlencoded";
const PROBLEM: &str = "application/problem+json";
const LISTING: &str = "submitted/acme.toml";
const ROUTES: [&str; 5] = ["reports", "claims", "reassessments", "attestations", "runs"];

struct Operator {
    server: Serving,
    workspace: Workspace,
    vendor: Server,
}

impl Operator {
    fn start() -> Self {
        Self::behind(&[])
    }

    fn behind(proxies: &[&str]) -> Self {
        let vendor = keyed_vendor();
        let workspace = probed(&vendor);
        workspace.set("trusted_proxy", proxies.to_vec());
        workspace.set("intake", true);
        workspace.publish("site");
        Self { server: Serving::start(workspace.sealgrade(&["serve"])), workspace, vendor }
    }

    fn send(&self, args: &[&str]) -> Run {
        self.workspace.run_outside(&[args, &["--key-file", "acme.key", "--to", &self.server.url]].concat())
    }

    fn claim(&self) {
        let token = self.send(&["claim", "127.0.0.1", "--token"]).succeeds().stdout;
        self.vendor.route("GET /.well-known/sealgrade-claim", Reply::text(200, &token));
        self.send(&["claim", "127.0.0.1"]).succeeds().says("Sealed as record");
    }

    fn signed(&self, args: &[&str], key: &str, origin: &str) -> String {
        let flags = ["--key-file", key, "--origin", origin, "--out", "act.json"];
        self.workspace.run_outside(&[args, &flags].concat()).succeeds();
        fs::read_to_string(self.workspace.path("act.json")).unwrap()
    }
}

#[test]
fn intake_is_off_until_the_operator_turns_it_on() {
    let workspace = probed(&keyed_vendor());
    workspace.publish("site");
    let off = Serving::start(workspace.sealgrade(&["serve"]));
    workspace.set("intake", true);
    for server in [off, Serving::start(workspace.sealgrade(&["serve", "site"]))] {
        for line in ROUTES.map(|route| format!("POST /intake/{route}")).iter().chain([&"GET /intake/report".into()]) {
            let got = server.send(line, &[], b"");
            assert_eq!((got.status, got.header("content-type")), (404, PROBLEM), "{line}");
        }
        assert!(!server.get("/openapi.json").json().to_string().contains("/intake/"));
        workspace.run_outside(&["report", "acme", "--to", &server.url]).exits(1).says("Intake is off");
    }
    let running = Serving::start(workspace.sealgrade(&["run", "--out", "site"]));
    workspace.run_outside(&["report", "acme", "--to", &running.url]).succeeds();
}

#[test]
fn each_outcome_has_its_status_and_no_act_changes_the_card() {
    let operator = Operator::start();
    let Operator { server, workspace, vendor } = &operator;
    operator.claim();
    let other = workspace.write("other.toml", listing("acme", vendor).replace("a message", "a letter"));
    let signed = |args: &[&str]| operator.signed(args, "acme.key", ORIGIN);
    let (attest, report) = (signed(&["attest", LISTING]), json!({"slug": "acme", "text": "hush-hush"}).to_string());
    let cases = [
        ("reports", report.clone(), 201),
        ("reports", report, 202),
        ("reports", json!({"slug": "nobody"}).to_string(), 404),
        ("reports", json!({"slug": "acme", "text": "a".repeat(2001)}).to_string(), 413),
        ("runs", " ".repeat(600_000), 413),
        ("runs", "{\"at\":".into(), 400),
        ("claims", attest.clone(), 400),
        ("claims", operator.signed(&["claim", "127.0.0.1"], "stranger.key", ORIGIN), 403),
        ("attestations", operator.signed(&["attest", LISTING], "stranger.key", ORIGIN), 403),
        ("attestations", operator.signed(&["attest", LISTING], "acme.key", "other.example"), 422),
        ("attestations", signed(&["attest", &other]), 409),
        ("attestations", attest.clone(), 201),
        ("attestations", attest, 409),
        ("reassessments", signed(&["reassess", "acme", "--propose", &other]), 201),
        ("reassessments", signed(&["reassess", "acme"]), 201),
        ("reassessments", signed(&["reassess", "acme"]), 201),
        ("reassessments", signed(&["reassess", "acme"]), 429),
    ];
    for (route, body, status) in cases {
        // `FORM` is the content type that `curl --data` sends.
        let got = server.send(&format!("POST /intake/{route}"), &[FORM], body.as_bytes());
        let media_type = if status < 400 { "application/json" } else { PROBLEM };
        assert_eq!((got.status, got.header("content-type")), (status, media_type), "{route}: {}", got.json());
        assert_eq!(got.json()["seq"].is_u64(), status == 201, "{}", got.json());
        assert_eq!(got.header("retry-after").parse().is_ok_and(|wait: u64| wait > 6 * 86_400), status == 429);
    }
    let release = workspace.publish_verified();
    assert_eq!(release.card("acme"), KEYED);
    assert!(files_holding(&release, "hush-hush").is_empty());
}

#[test]
fn the_openapi_document_describes_what_is_really_sent() {
    let operator = Operator::start();
    let paths = operator.server.get("/openapi.json").json()["paths"].take();
    let fits = |holder: &Value, value: &Value| {
        let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
        compiler.add_resource("urn:schema", holder["content"]["application/json"]["schema"].clone()).unwrap();
        let schema = compiler.compile("urn:schema", &mut schemas).unwrap();
        schemas.validate(value, schema).is_ok()
    };
    let signed = |args: &[&str]| operator.signed(args, "acme.key", ORIGIN).parse::<Value>().unwrap();
    let bodies = [
        json!({"slug": "acme"}),
        signed(&["claim", "127.0.0.1", "--repository", "acme/api:1:2"]),
        signed(&["reassess", "acme", "--propose", LISTING]),
        signed(&["attest", LISTING]),
    ];
    let post = |route: &str| &paths[format!("/intake/{route}")]["post"];
    for (own, route) in ROUTES.iter().enumerate().take(bodies.len()) {
        for (number, body) in bodies.iter().enumerate() {
            assert_eq!(fits(&post(route)["requestBody"], body), own == number, "{route}: {body}");
        }
    }
    let receipt = operator.server.send("POST /intake/reports", &[], bodies[0].to_string().as_bytes()).json();
    assert!(ROUTES.iter().all(|route| fits(&post(route)["responses"]["201"], &receipt)), "{receipt}");
}

#[test]
fn a_client_is_limited_whoever_it_says_it_is() {
    let Operator { server, workspace, .. } = &Operator::start();
    let send = |number| server.send("POST /intake/claims", &[&format!("x-forwarded-for: 192.0.2.{number}")], b"?");
    let (number, got) = (0..200).map(|number| (number, send(number))).find(|(_, got)| got.status != 400).unwrap();
    assert_eq!((got.status, got.header("content-type")), (429, PROBLEM));
    assert!(number >= 30 && (1..=10).contains(&got.header("retry-after").parse().unwrap()));
    assert_eq!(server.get("/index.json").status, 200);
    assert!(workspace.publish_verified().records_of("reply").is_empty());
}

#[test]
fn behind_a_trusted_proxy_each_caller_has_its_own_limit() {
    let Operator { server, .. } = &Operator::behind(&["10.0.0.0/8", "127.0.0.1"]);
    let send = |hops: &str| server.send("POST /intake/reports", &[&format!("x-forwarded-for: {hops}")], b"?").status;
    let taken = (0..200).take_while(|number| send(&format!("198.51.100.{number}, 192.0.2.1, 10.1.1.1")) == 400).count();
    assert!((30..200).contains(&taken), "{taken}");
    assert_eq!(send("192.0.2.1, 192.0.2.2"), 400);
}

#[test]
fn neither_reports_nor_strangers_signatures_use_up_a_vendors_budget() {
    let operator = Operator::start();
    let use_up = |route: &str, body: &str| {
        assert!(
            (0..200)
                .any(|_| operator.server.send(&format!("POST /intake/{route}"), &[], body.as_bytes()).status == 429)
        );
    };
    use_up("reports", r#"{"slug": "acme"}"#);
    use_up("claims", "?");
    operator.claim();
    use_up("reassessments", &operator.signed(&["reassess", "acme"], "acme.key", "another.example/log"));
    operator.send(&["reassess", "acme"]).succeeds().says("Sealed");
}

#[test]
fn a_browser_reports_through_a_plain_form() {
    let Operator { server, workspace, .. } = &Operator::start();
    let form = server.get("/intake/report?slug=acme");
    assert!(form.header("content-security-policy").contains("form-action 'self'"));
    let page = String::from_utf8(form.body).unwrap();
    for part in [r#"method="post" action="reports""#, r#"name="slug" value="acme""#, r#"name="text""#, "../site.css"] {
        assert!(page.contains(part), "{part} is not in {page}");
    }
    let cases = [
        ("GET /intake/report?slug=%3Cscript%3E", "", 400),
        ("POST /intake/reports", "slug=acme&text=%3Cscript%3Enew+sign-up", 201),
        ("POST /intake/reports", "slug=acme&text=", 202),
        ("POST /intake/reports", "slug=nobody", 404),
        ("POST /intake/reports", "text=a", 400),
    ];
    for (line, body, status) in cases {
        let got = server.send(line, &[FORM], body.as_bytes());
        assert_eq!((got.status, got.header("content-type")), (status, "text/html; charset=utf-8"), "{line} {body}");
        assert!(!String::from_utf8_lossy(&got.body).contains("<script"));
    }
    workspace.run(&["inbox"]).succeeds().says("new sign-up");
}

#[test]
fn a_token_makes_a_private_key_once_and_says_where_it_goes() {
    let scratch = Workspace::uninitialised();
    let claim = |args: &[&str]| scratch.run_outside(&[&["claim", "--key-file", "acme.key"], args].concat());
    claim(&["acme.example", "--token"]).exits(2).says("--origin");
    claim(&["acme.example", "--origin", ORIGIN]).exits(2).says("--to");
    assert!(!scratch.path("acme.key").exists());
    let places = [("dns", "_sealgrade-claim.acme.example"), ("meta", "<meta name="), ("well-known", "/.well-known/")];
    let tokens = places.map(|(proof, place)| {
        claim(&["Acme.Example", "--origin", ORIGIN, "--token", "--proof", proof]).succeeds().says(place).stdout
    });
    assert!(tokens.iter().all(|token| *token == tokens[0] && token.starts_with("sealgrade-claim=")), "{tokens:?}");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(scratch.path("acme.key")).unwrap()) & 0o777, 0o600);
    claim(&["other.example", "--origin", ORIGIN, "--token"]).exits(2).says("is the key of acme.example");
}

#[test]
fn a_file_is_submitted_and_a_servers_words_stay_text() {
    let (scratch, site) = (Workspace::uninitialised(), Server::start());
    scratch.run_outside(&["report", "ACME", "--text", "new", "--out", "report.json"]).succeeds();
    assert_eq!(read_json(scratch.path("report.json")), json!({"slug": "acme", "text": "new"}));
    let cases = [
        (Reply::json(202, json!({"status": "queued", "seq": null, "detail": "soon\u{1b}[2J"})), 0, "soon\\u{1b}"),
        (Reply::json(403, json!({"detail": "no\u{1b}[2J"})), 1, "Refused: no\\u{1b}"),
        (Reply::json(500, json!({"detail": "oops\u{1b}[2J"})), 2, "oops\\u{1b}"),
        (Reply::html(405, "Not allowed"), 2, "--out FILE"),
        (Reply::html(200, "Welcome"), 2, "no receipt"),
    ];
    for (number, (reply, code, words)) in cases.into_iter().enumerate() {
        site.route(&format!("POST /{number}/intake/reports"), reply);
        scratch
            .run_outside(&["submit", "report.json", "--to", &site.url(&format!("/{number}"))])
            .exits(code)
            .says(words);
    }
}
