//! Gives one response to one reader. The reading must be within the size limit, survive sealing unchanged, and be
//! reproducible from the stored body and headers.

use std::sync::LazyLock;

use sealgrade::authoring::draft::links;
use sealgrade::redaction::{LiveResponse, ProbeSecrets};
use sealgrade_log::{Digest, Time, canonical};

use sealgrade_model::edition::Edition;
use sealgrade_model::exchange::{Body, Response};
use sealgrade_model::headers::Headers;
use sealgrade_model::holding;
use sealgrade_model::reading::scan::ScanReader;
use sealgrade_model::reading::scan::flow::Step;
use sealgrade_model::reading::{Awaits, McpReader, Reader};
use sealgrade_model::sources::Expected;
use sealgrade_readers::{Awaiting, Received};
use sealgrade_verifier::claim::Proof;
use url::Url;

use crate::prober::{LISTING, SERVICES};
use crate::script::{self, Answer};
use crate::{Seed, Target, files_at, pick};

pub const TARGET: Target = Target {
    name: "readers",
    check,
    seeds,
    sources: &[
        "verifier/readers/src",
        "verifier/readers/words",
        "verifier/model/words",
        "src/redaction",
        "verifier/model/src/headers.rs",
    ],
};

const MAX_READING: usize = 16 << 10;
const COOKIE: &str = "c00kie-0f-a-visit";

static READERS: LazyLock<Vec<Reader>> = LazyLock::new(|| {
    let documents = [Expected::Text, Expected::Json, Expected::OpenApi, Expected::Parts].map(Reader::Document);
    let mcp = |awaits| Reader::Mcp(McpReader { interface: 1, awaits, calls_tool: false, on_stream: false });
    let steps = [Step::Proof, Step::Page, Step::Account, Step::Terms, Step::Docs, Step::Judge];
    let services = SERVICES.map(|(service, _)| ScanReader::Service { service, domain_labels: 2 });
    let site =
        [ScanReader::Site, ScanReader::OpenApi, ScanReader::ForSignup, ScanReader::Glance, ScanReader::PlainRoot];
    let scans = site.into_iter().chain(steps.map(ScanReader::Flow)).chain(services).map(Reader::Scan);
    let oauth = [Reader::Resource, Reader::Server, Reader::Registration, Reader::Push, Reader::Authorization];
    let others = [Reader::Job, Reader::Page, mcp(Awaits::Response(1)), mcp(Awaits::Endpoint)];
    others.into_iter().chain(documents).chain(oauth).chain(scans).collect()
});

fn seeds() -> Vec<Seed> {
    let scripts = ["documents", "oauth", "offers", "open", "services", "signup", "site"].map(script::seed);
    let mut texts: Vec<_> = scripts.iter().flat_map(|all| script::answers(all)).map(|one| one.text.to_vec()).collect();
    let files = ["fuzz/seeds/openapi", "records/sample/pending.html", "records/sample/llms.txt"];
    texts.extend(files.into_iter().flat_map(files_at).map(|file| [b"/\n200\n\n", &file[..]].concat()));
    texts.iter().flat_map(|text| (0..READERS.len()).map(|choice| (choice, text.clone()))).collect()
}

fn check(choice: u8, input: &[u8]) {
    let (reader, answer) = (*pick(&READERS, choice), Answer::new(input));
    let url = answer.route.split(' ').next().and_then(|path| LISTING.site.join(path).ok());
    // A request's URL has passed the address guard.
    let url = url.filter(|url| url.scheme() == "https").unwrap_or(LISTING.site.clone());
    let Some(arrived) = answer.arrived("1") else { return };
    awaits_alike_in_pieces(reader, &arrived);
    if reader == Reader::Page {
        read_for_people(&String::from_utf8_lossy(&arrived.body), &url);
    }
    let has_cookie = arrived.headers.first() == Some(&("set-cookie".into(), format!("sid={COOKIE}")));

    let (response, kept, _) = ProbeSecrets::default().take(reader, &LISTING, &url, arrived);
    assert!(canonical::to_vec(&response.reading).unwrap().len() <= MAX_READING);
    assert_eq!(canonical::parse::<Response>(&canonical::to_vec(&response).unwrap()).unwrap(), response);
    assert_eq!(response.body.digest, kept.as_deref().map(Digest::of));
    response.headers.retry_after(Time::from_unix_ms(0));
    let Some(body) = kept else { return };
    assert!(!(has_cookie && String::from_utf8_lossy(&body).contains(COOKIE)));
    // An auditor must get the same reading, or a vendor could make a release fail its audit.
    let Response { headers, status, body: Body { cut, .. }, .. } = &response;
    let received = Received { edition: Edition::CURRENT, url: &url, status: *status, headers, body: &body, cut: *cut };
    let again = sealgrade_readers::read_to_seal(reader, &LISTING, &received, &mut |_| holding::stand_in(0));
    let [again, sealed] = [&again, &response.reading].map(|reading| serde_json::to_string(reading).unwrap());
    assert_eq!(holding::without_numbers(&again), holding::without_numbers(&sealed));
}

/// Whether the awaited message is found must not depend on how the network splits the stream.
fn awaits_alike_in_pieces(reader: Reader, LiveResponse { status, headers, body, .. }: &LiveResponse) {
    let new = || Awaiting::new(reader, *status, &Headers::allowed(headers));
    let (whole, mut awaiting) = (new().found_in(body), new());
    let in_pieces = (0..body.len()).step_by(7).chain([body.len()]).find_map(|end| awaiting.found_in(&body[..end]));
    assert_eq!(whole.is_some(), in_pieces.is_some());
    assert!(whole.into_iter().chain(in_pieces).all(|range| body.get(range).is_some()));
}

/// Runs the parsers that `draft` and a claim use. Nothing that they read is sealed.
fn read_for_people(text: &str, url: &Url) {
    assert!(links::links(text, "", url).iter().all(|(_, url)| url.fragment().is_none()));
    assert!(links::tools(text, 1, url).is_empty() || text.contains('{'));
    assert!(!Proof::Meta.is_shown_in(text, "sealgrade-claim=0123") || text.contains('<'));
}
