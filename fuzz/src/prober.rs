//! Probes a scripted vendor through the same code as a real probe: the procedure, the address guard, and redaction.

use std::sync::LazyLock;

use sealgrade::input::lint;
use sealgrade::redaction::{LiveResponse, ProbeSecrets};
use sealgrade_log::Digest;
use sealgrade_method::asking::inputs::{Inputs, Plan};
use sealgrade_method::asking::lookup::Lookup;
use sealgrade_method::asking::{Answers, Ask, MAX_REQUESTS, Need};
use sealgrade_model::exchange::{Exchange, Reply, Response};
use sealgrade_model::guard::Network;
use sealgrade_model::http::{Cause, NoResponse};
use sealgrade_model::listing::{Declared, Listing};
use sealgrade_model::reading::Reader;
use sealgrade_model::reading::scan::ScanReader;
use sealgrade_model::reading::scan::service::Service;
use serde_json::Value;

use crate::script::{self, Answer};

/// A listing that uses a little of every feature.
pub static DECLARED: LazyLock<Declared> = LazyLock::new(|| {
    let linted = lint::lint("acme.toml", include_bytes!("../seeds/acme.toml"), Network::Public);
    linted.declared.unwrap_or_else(|| panic!("{:?}", linted.diagnostics))
});
pub static LISTING: LazyLock<Listing> = LazyLock::new(|| DECLARED.resolve().unwrap());

/// Each service, with the first label of its host name in the scripts.
pub const SERVICES: [(Service, &str); 10] = [
    (Service::CommonCrawl, "crawl"),
    (Service::Github, "github"),
    (Service::Glama, "glama"),
    (Service::HackerNews, "news"),
    (Service::McpRegistry, "registry"),
    (Service::Npm, "npm"),
    (Service::Pulsemcp, "pulsemcp"),
    (Service::Pypi, "pypi"),
    (Service::Smithery, "smithery"),
    (Service::Wikipedia, "wikipedia"),
];

pub fn inputs(scan: Option<Plan>) -> Inputs {
    let (client_id_url, nonce) = (Some("https://grades.example/client.json".into()), Digest::of(b"nonce"));
    Inputs { client_id_url, network: Network::Public, nonce, scan, user_agent: "sealgrade/1.0 (fuzz)".into() }
}

/// Answers the procedure's needs from the script until none is left. `take` reads a response, and also returns the
/// secrets to keep from then on.
pub fn gather(
    script: &[u8],
    needs: impl Fn(&Answers) -> Vec<Need>,
    mut take: impl FnMut(&ProbeSecrets, &Ask, LiveResponse) -> (Response, ProbeSecrets),
) -> Answers {
    let script: Vec<_> = script::answers(script).chain([Answer::new(b"\n404\n\nNot found")]).collect();
    let (mut answers, mut held) = (Answers::default(), ProbeSecrets::default());
    held.store_password("Sg7!password".into());
    loop {
        let needs = needs(&answers);
        if needs.is_empty() {
            return answers;
        }
        for need in needs {
            match need {
                Need::Request(ask) => {
                    let result = send(&script, &held, &ask).map_or_else(Reply::None, |arrived| {
                        let (response, learnt) = take(&held, &ask, arrived);
                        held.absorb(learnt);
                        Reply::Response(response)
                    });
                    let Ask { place, hop, request, .. } = ask;
                    answers.exchanges.push(Exchange { hop, place, request, result, sent_ms: 0, took_ms: 0 });
                }
                Need::Client(query) => answers.lookups.push(Lookup::Client { kept: None, query }),
                // Two checks may need one name at once.
                Need::Dns(name) if answers.lookups.iter().any(|one| is_of(one, &name)) => {}
                Need::Dns(name) => {
                    let records = script.iter().find(|answer| answer.is_for(&format!("TXT {name}")));
                    let texts = records.map(|answer| String::from_utf8_lossy(answer.body()));
                    answers.lookups.push(Lookup::dns(name, texts.map(|all| all.lines().map(Into::into).collect())));
                }
            }
        }
        assert!(answers.exchanges.len().max(answers.lookups.len()) <= MAX_REQUESTS, "the procedure does not end");
    }
}

fn send(script: &[Answer], held: &ProbeSecrets, ask: &Ask) -> Result<LiveResponse, NoResponse> {
    let failed = |cause| NoResponse { cause, detail: "the script has no answer".into() };
    let guarded = match ask.reader {
        Reader::Scan(ScanReader::PlainRoot) => Network::Public.check_plain_root(&ask.url),
        _ => Network::Public.check_url(&ask.url),
    };
    guarded.map_err(|_| failed(Cause::Guard))?;
    let request = held.fill(ask.reader, &ask.request);
    let body = request.body.unwrap_or_default();
    let (line, message) = (format!("{} {} {}$ {body}", ask.place, request.method, request.url), body.parse::<Value>());
    let answer = script.iter().find(|answer| answer.is_for(&line));
    answer.and_then(|one| one.arrived(&message.unwrap_or_default()["id"].to_string())).ok_or(failed(Cause::Connection))
}

fn is_of(lookup: &Lookup, wanted: &str) -> bool {
    matches!(lookup, Lookup::Dns { name, .. } if name == wanted)
}
