//! The linter, from bytes to diagnostics.

use proptest::prelude::*;

use super::*;
use crate::input::listing_file::ToToml;
use crate::input::text::tests::utf16;

const CLEAN: &str = r#"slug = "acme-email"
vendor = "Acme"
product = "Acme Café"
domains = ["acme.example"]
job = "Send an email"
job_key = "email-send"
site = "https://acme.example"
documents = ["https://docs.acme.example/Email.md"]
no_card = { reason = "free", source = "https://acme.example/pricing" }

[[interfaces]]
id = "rest"
kind = "http"
method = "POST"
url = "https://api.acme.example/v1/{account=AC1}/emails?v=2"
source = "https://acme.example/docs/send"
content_type = "none"
headers = { Api-Version = "7" }
operations = { revoke_key = "DELETE /v1/keys/{id}" }

[[interfaces]]
kind = "mcp"
url = "https://mcp.acme.example/mcp"
tool = "send_email"
source = "https://acme.example/docs/mcp"

[[interfaces]]
kind = "spec"
method = "PUT"
path = "/v1/emails/{id}"
source = "https://acme.example/docs/spec"
openapi = "https://acme.example/openapi.json"

[[pages]]
role = "signup"
url = "https://acme.example/signup"
interfaces = ["rest", "mcp"]
"#;

const HEADER: &str = r#"Api-Version = "7""#;

/// The lint's id, a text of the clean listing, and what replaces it.
const CASES: &[(&str, &str, &str)] = &[
    ("syntax", r#""Acme""#, r#""Acme"#),
    ("duplicate-key", r#"vendor = "Acme""#, "vendor = \"Acme\"\nvendor = \"Acme\""),
    ("duplicate-key", HEADER, r#"A = "1", a = "2""#),
    ("unknown-field", "vendor =", "vendr ="),
    ("unknown-field", "job_key =", "letter ="),
    ("unknown-field", "content_type =", "outcome ="),
    ("unknown-field", "revoke_key =", "delete_key ="),
    ("missing-field", "vendor = \"Acme\"\n", ""),
    ("missing-field", "tool = \"send_email\"\n", ""),
    ("missing-field", "openapi = \"https://acme.example/openapi.json\"\n", ""),
    ("field-of-another-kind", r#"content_type = "none""#, r#"tool = "send""#),
    ("wrong-type", r#"["acme.example"]"#, r#""acme.example""#),
    ("wrong-type", r#""7""#, "7"),
    ("wrong-type", "[[pages]]", "[pages]"),
    ("unknown-value", r#""signup""#, r#""sign-up""#),
    ("unknown-value", r#""spec""#, r#""grpc""#),
    ("unknown-value", r#""POST""#, r#""HEAD""#),
    ("empty", r#""Acme""#, r#"" ""#),
    ("empty", r#"["acme.example"]"#, "[]"),
    ("empty", r#"["rest", "mcp"]"#, "[]"),
    ("control-character", "Send an", r"Send\u001b[2J an"),
    ("control-character", "Send an", "Send\u{202e} an"),
    ("control-character", r#""7""#, r#""7\r\nHost: b""#),
    ("invalid-slug", "acme-email", "../Acme"),
    ("invalid-id", "email-send", "email send"),
    ("duplicate-id", r#"kind = "spec""#, "kind = \"spec\"\nid = \"mcp\""),
    ("unknown-interface", r#"["rest", "mcp"]"#, r#"["http"]"#),
    ("invalid-domain", r#"["acme.example"]"#, r#"["acme.example", "acme.example:443"]"#),
    ("invalid-domain", r#"["acme.example"]"#, r#"["acme.example", "8.8.8.8"]"#),
    ("invalid-url", "https://acme.example/signup", "acme.example/signup"),
    ("invalid-url", "https://acme.example/signup", "javascript://acme.example/"),
    ("invalid-placeholder", "api.acme", "{tenant}.acme"),
    ("invalid-placeholder", "AC1}", "AC1"),
    ("invalid-placeholder", "/signup", "/{org}/signup"),
    ("invalid-operation", "DELETE /v1", "/v1"),
    ("invalid-operation", r#""/v1/emails"#, r#""v1/emails"#),
    ("invalid-content-type", r#""none""#, r#""json""#),
    ("invalid-header", HEADER, r#""Api Version" = "7""#),
    ("invalid-header", r#""7""#, r#""é""#),
    ("forbidden-method", r#""POST""#, r#""delete""#),
    ("method-override", "v=2", "_method=PUT"),
    ("method-override", "v=2", "v=2&%5Fmethod=DELETE"),
    ("method-override", "v=2", "$httpMethod=DELETE"),
    ("method-override", "v=2", "method={m=delete}"),
    ("forbidden-header", "Api-Version", "HOST"),
    ("forbidden-header", "Api-Version", "X_Forwarded_For"),
    ("forbidden-header", "Api-Version", "X-HTTP-Method-Override"),
    ("forbidden-header", "Api-Version", "X-Original-URL"),
    ("forbidden-header", "Api-Version", "Transfer-Encoding"),
    ("forbidden-header", "Api-Version", "Content-Type"),
    ("forbidden-header", "Api-Version", "Mcp-Session-Id"),
    ("forbidden-header", "Api-Version", "Payment-Signature"),
    ("credential", "Api-Version", "authorization"),
    ("random-segment", "/v1/{account", "/v1/zq7M00x9SECRETa1b2c3/{account"),
    ("random-segment", "v=2", "v=550e8400-e29b-41d4-a716-446655440000"),
    ("random-segment", "Email.md", "9f8e7d6c5b4a3921.md"),
    ("credential", "v=2", "apiKey={key=abc}"),
    ("forbidden-url", "https://api", "http://api"),
    ("forbidden-url", "docs.acme.example", "0x7f.1"),
    ("forbidden-url", r#"["acme.example"]"#, r#"["acme.example", "acme.localhost"]"#),
    ("no-card-conflict", r#""signup""#, r#""checkout""#),
    ("no-card-conflict", r#""signup""#, r#""top_up""#),
    ("off-domain", "docs.acme.example", "notacme.example"),
    ("no-way-to-pay", "no_card =", "# no_card ="),
];

fn changed(from: &str, to: &str) -> String {
    assert!(CLEAN.contains(from), "{from}");
    CLEAN.replacen(from, to, 1)
}

fn public(file: impl AsRef<[u8]>) -> Linted {
    lint("acme.toml", file.as_ref(), Network::Public)
}

fn ids(linted: &Linted) -> Vec<&'static str> {
    linted.diagnostics.iter().map(Diagnostic::id).collect()
}

fn rendered(linted: &Linted) -> String {
    linted.diagnostics.iter().map(|diagnostic| diagnostic.render(false) + "\n").collect()
}

fn data(toml: &str) -> Option<serde_json::Value> {
    toml::from_str(toml).ok()
}

/// The TOML itself and, if it parses, the same as JSON on one line.
fn formats(toml: String) -> impl Iterator<Item = String> {
    data(&toml).map(|data| data.to_string()).into_iter().chain([toml])
}

#[test]
fn each_fault_has_its_own_lint_in_toml_and_in_json() {
    for &(id, from, to) in CASES {
        for file in formats(changed(from, to)) {
            let linted = public(&file);
            let shown = rendered(&linted);
            assert_eq!(ids(&linted), [id], "{from} -> {to}\n{shown}");
            assert_eq!(linted.declared.is_some(), ["off-domain", "no-way-to-pay"].contains(&id));
            assert!(["acme.toml:", "^", "= help: "].iter().all(|part| shown.contains(part)), "{shown}");
        }
    }
}

#[test]
fn what_only_resembles_a_fault_is_accepted() {
    let cases = [
        ("v=2", "api_key={key}&token=&pageToken=a&method=emails.send"),
        ("Api-Version", "Idempotency-Key"),
        ("/signup", "/@acme?from=me@acme.example"),
        (r#""PUT""#, r#""DELETE""#),
    ];
    for (from, to) in cases {
        assert_eq!(rendered(&public(changed(from, to))), "", "{to}");
    }
}

#[test]
fn a_listing_past_a_limit_is_refused() {
    let page = "[[pages]]\nrole = 'sales'\nurl = 'https://acme.example'\n";
    let interface = |n| format!("[[interfaces]]\nid = 'i{n}'\nkind = 'mcp'\ntool = 't'\nurl = 'U'\nsource = 'U'\n");
    for (past, want) in [(0, &[][..]), (1, &["limit"])] {
        let files = [
            CLEAN.to_owned() + &page.repeat(15 + past),
            CLEAN.to_owned() + &(0..5 + past).map(interface).collect::<String>().replace('U', "https://acme.example"),
            changed("documents = [", &format!("documents = [{}", "'https://acme.example',".repeat(15 + past))),
            changed("Send an email", &"x".repeat(1024 + past)),
            CLEAN.to_owned() + &"#".repeat(MAX_BYTES - CLEAN.len() + past),
        ];
        for file in files {
            assert_eq!(ids(&public(file)), want);
        }
    }
}

#[test]
fn a_file_that_is_no_listing_gets_a_bounded_answer() {
    let many: String = (0..1000).map(|n| format!("field{n} = 1\n")).collect();
    assert_eq!(public(many).diagnostics.len(), MAX_DIAGNOSTICS + 1);
    let deep = 50_000;
    let cases = [
        ("encoding", b"slug = 'a'\nvendor = 'Caf\xe9'".to_vec()),
        ("missing-field", Vec::new()),
        ("wrong-type", b"[{}]".to_vec()),
        ("syntax", b"{\"slug\": \"a\",}".to_vec()),
        ("syntax", b"{\"slug\": \"\\ud800\"}".to_vec()),
        ("duplicate-key", b"{\"slug\": \"a\", \"slug\": \"b\"}".to_vec()),
        ("wrong-type", format!("{{\"domains\": {}{}}}", "[".repeat(deep), "]".repeat(deep)).into()),
        ("syntax", format!("domains = {}{}", "[".repeat(deep), "]".repeat(deep)).into()),
        ("syntax", format!("{}a = 1", "a.".repeat(deep)).into()),
    ];
    for (id, file) in cases {
        let linted = public(file);
        assert!(linted.declared.is_none() && ids(&linted).contains(&id), "{id}: {:?}", ids(&linted));
    }
}

#[test]
fn loopback_takes_only_this_machine_but_any_domain() {
    let local = CLEAN.replace("https://", "http://").replace("acme.example", "acme.localhost");
    assert_eq!(rendered(&lint("a", local.as_bytes(), Network::Loopback)), "");
    assert!(ids(&lint("a", CLEAN.as_bytes(), Network::Loopback)).iter().all(|id| *id == "forbidden-url"));
    assert!(lint("a", CLEAN.as_bytes(), Network::Loopback).declared.is_none());
    let bare = "slug = 'a'\nvendor = 'A'\njob = 'J'\ndomains = ['a.example', '127.0.0.1', '::1']";
    assert!(lint("a", bare.as_bytes(), Network::Loopback).declared.is_some());
}

#[test]
fn all_errors_are_shown_at_once_in_the_order_of_the_file() {
    let file = changed("vendor =", "letter = \"A+\"\nvendr =")
        .replace("POST", "DELETE")
        .replace(HEADER, r#"Authorization = "Bearer abc""#);
    let want = r#"error[unknown-field]: a listing has no such field
 --> acme.toml:2:1
  |
2 | letter = "A+"
  | ^^^^^^ a listing cannot state its own result
  |
  = help: remove it: a probe sets every outcome and letter
error[unknown-field]: a listing has no such field
 --> acme.toml:3:1
  |
3 | vendr = "Acme"
  | ^^^^^
  |
  = help: did you mean `vendor`?
error[forbidden-method]: an http interface cannot use DELETE
  --> acme.toml:15:10
   |
15 | method = "DELETE"
   |          ^^^^^^^^ a probe really sends this request
   |
   = help: list a job that uses GET, POST, PUT or PATCH
error[credential]: this header carries a credential
  --> acme.toml:19:13
   |
19 | headers = { Authorization = "**********" }
   |             ^^^^^^^^^^^^^
   |
   = help: remove it, and revoke it if it is real: a listing is public, and a probe has no key
"#;
    assert_eq!(rendered(&public(file)), want);
}

#[test]
fn a_fault_in_json_is_underlined_too() {
    let file = "{\n  \"slug\": \"a\", \"vendor\": \"A\", \"job\": \"J\", \"domains\": [\"a.example\"],\n  \
                \"no_card\": {\"reason\": \"per-call\", \"source\": \"https://a.example\"}\n}";
    let want = r#"error[unknown-value]: there is no such reason
 --> a.json:3:25
  |
3 |   "no_card": {"reason": "per-call", "source": "https://a.example"}
  |                         ^^^^^^^^^^
  |
  = help: did you mean `per_call`?
"#;
    assert_eq!(rendered(&lint("a.json", file.as_bytes(), Network::Public)), want);
}

#[test]
fn no_diagnostic_quotes_a_credential() {
    let cases = [
        ("https://api", "https://me:hunter2@api"),
        ("https://api", "http://hunter2@api"),
        ("https://api", "https://me:hunter2/x@api"),
        ("https://api", "me:hunter2@api"),
        ("v=2", "v=2&access_token=hunter2"),
        ("v=2", "api%5Fke%79=hunter2&_method=GET"),
        ("v=2", r"ke\u0079=\u0068unter2"),
        ("v=2", "v=2#token=hunter2"),
        ("/emails?", "/sk_live_000000000000hunter2?"),
        ("{id}", "{id}?key=hunter2"),
        (HEADER, r#"Host = "b", Cookie = "a=1; b=hunter2""#),
        (HEADER, r#"X-Vendor = "Bearer hunter2""#),
        (HEADER, r#"X-Payment = "hunter2""#),
        (HEADER, r#"X-Api-Key = ["hunter2"]"#),
        (HEADER, r#"X-Api-Key = "a", X-Api-Key = "hunter2""#),
        (HEADER, "X-Api-Key = hunter2"),
        (HEADER, r#"X-Api-Key = "a\"hunter2"#),
        (HEADER, r#""X-Api-Key: hunter2" = "a""#),
        (r#"{ Api-Version = "7" }"#, r#"[{ name = "Cookie", value = "hunter2" }]"#),
        (r#"content_type = "none""#, r#"api_key = "hunter2""#),
    ];
    for (from, to) in cases {
        for file in formats(changed(from, to)) {
            let linted = public(&file);
            let shown = format!("{} {linted:?}", rendered(&linted));
            assert!(linted.declared.is_none() && !shown.contains("unter2"), "{to}\n{shown}");
        }
    }
}

#[test]
fn what_is_sealed_is_the_canonical_json_of_the_files_own_data() {
    let bare = "slug = 'a'\nvendor = 'A \"B\" \\'\njob = 'J'\ndomains = ['a.example']\n";
    for toml in [CLEAN, bare, &format!("{bare}pages = []\ninterfaces = []\ndocuments = []")] {
        let canonical = String::from_utf8(sealgrade_log::canonical::to_vec(&data(toml).unwrap()).unwrap()).unwrap();
        for file in formats(toml.to_owned()) {
            let declared = public(file).declared.unwrap();
            assert_eq!(serde_json::to_string(&declared).unwrap(), canonical);
            assert_eq!(serde_json::from_str::<Declared>(&canonical).unwrap(), declared);
            assert_eq!(data(&declared.to_toml()), data(toml));
        }
    }
    assert_eq!(public(CLEAN).declared.unwrap().to_toml(), CLEAN);
}

#[test]
fn an_untidy_file_reads_as_the_clean_one() {
    let edits = [
        ("\n", "\r\n"),
        ("slug", "\u{feff}slug"),
        ("= \"", "= \" \t"),
        ("\"\n", "\u{a0} \"\n"),
        ("https://", "HTTPS://"),
        ("acme.example", "Acme.EXAMPLE"),
        ("[\"acme.example\"]", "[\" acme.example. \"]"),
        ("\"POST\"", "\"post\""),
        ("DELETE /", "Delete   /"),
        ("\"http\"", "\"HTTP\""),
        ("\"signup\"", "\"SignUp\""),
        ("\"free\"", "\"Free\""),
        ("\"none\"", "\"None\""),
        ("Api-Version", "\" Api-Version \""),
    ];
    let clean = public(CLEAN).declared;
    assert!(clean.is_some());
    for (from, to) in edits {
        assert!(CLEAN.contains(from), "{from}");
        for file in formats(CLEAN.replace(from, to)) {
            let marked = format!("\u{feff}{}", file.trim_start_matches('\u{feff}'));
            for bytes in [utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes), file.into()] {
                assert_eq!(public(bytes).declared, clean, "{from} -> {to}");
            }
        }
    }
}

/// The clean listing, as TOML or JSON, with a few runs of bytes replaced.
fn damaged() -> impl Strategy<Value = Vec<u8>> {
    let patch = prop_oneof![
        prop::collection::vec(any::<u8>(), 0..3),
        "[\\[\\]{}\"'=:,./?&#@%\\\\\n\t é一a0]{0,3}".prop_map(String::into_bytes),
    ];
    let edits = prop::collection::vec((any::<prop::sample::Index>(), 0..4usize, patch), 1..4);
    (prop::sample::select(formats(CLEAN.to_owned()).collect::<Vec<_>>()), edits).prop_map(|(file, edits)| {
        let mut bytes = file.into_bytes();
        for (at, length, patch) in edits {
            let start = at.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + length), patch);
        }
        bytes
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, ..crate::seeded() })]

    #[test]
    fn any_bytes_give_an_error_or_a_listing_that_resolves(
        bytes in prop_oneof![1 => prop::collection::vec(any::<u8>(), 0..200), 9 => damaged()],
    ) {
        let linted = public(bytes);
        prop_assert!(!rendered(&linted).contains(|c| c != '\n' && sealgrade_log::text::is_unprintable(c)));
        prop_assert_eq!(linted.declared.is_none(), linted.diagnostics.iter().any(Diagnostic::is_error));
        if let Some(declared) = linted.declared {
            prop_assert!(declared.resolve().is_ok());
            prop_assert_eq!(public(declared.to_toml()).declared, Some(declared));
        }
    }
}

#[test]
fn a_random_segment_passes_only_where_the_listing_names_it_and_is_never_quoted() {
    let (id, other) = ("9f8e7d6c5b4a3921", "zq7M00x9SECRETa1b2c3");
    let with = |ids: &[&str], path: &str| public(format!("public_ids = {ids:?}\n{}", CLEAN.replace("Email.md", path)));
    assert!(with(&[id], &format!("{id}.md")).declared.is_some());
    for linted in [with(&[id], &format!("{id}/{other}")), with(&["9", "M"], other)] {
        let shown: String = linted.diagnostics.iter().map(|one| format!("{one:?}")).collect();
        assert!(linted.declared.is_none() && shown.contains("public_ids") && !shown.contains(other), "{shown}");
    }
}
