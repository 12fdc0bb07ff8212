//! The baselines: plain tools that sealgrade is measured against. Those that send requests are given exactly the
//! requests that were sealed.

use std::collections::BTreeMap;
use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use sealgrade_log::chain::Envelope;
use sealgrade_method::replay::ProbeStart;
use sealgrade_model::exchange::{Exchange, Request};

/// The flag that makes this program run as the plain reqwest baseline, which then has its own process like the prober.
pub const PLAIN_REQWEST: &str = "--plain-reqwest";
const AT_A_TIME: usize = 64;

type Probes = BTreeMap<String, Vec<Request>>;

/// Each listing's requests.
pub fn requests_in(release: &Path) -> Result<Probes> {
    let (mut probes, mut slug) = (Probes::new(), String::new());
    for segment in files(&release.join("log"), "jsonl") {
        for line in fs::read_to_string(segment)?.lines() {
            match Envelope::split(line.as_bytes())? {
                Envelope { kind: "probe", body, .. } => {
                    slug = serde_json::from_slice::<ProbeStart>(body)?.slug.to_string()
                }
                Envelope { kind: "exchange", body, .. } => {
                    probes.entry(slug.clone()).or_default().push(serde_json::from_slice::<Exchange>(body)?.request)
                }
                _ => {}
            }
        }
    }
    Ok(probes)
}

pub fn openssl(release: &Path) -> Command {
    let paths = [files(&release.join("log"), "jsonl"), files(&release.join("cards"), "json")].concat();
    let mut command = Command::new("openssl");
    command
        .current_dir(release)
        .args(["dgst", "-sha256"])
        .args(paths.iter().filter_map(|path| path.strip_prefix(release).ok()));
    command
}

pub fn curl(requests: &[Request]) -> Command {
    let mut command = Command::new("curl");
    for (position, request) in requests.iter().enumerate() {
        command.args((position > 0).then_some("--next")).args([
            "--silent",
            "--noproxy",
            "*",
            "--request",
            request.method.as_str(),
            &request.url,
        ]);
        command
            .args(request.headers.iter().flat_map(|(name, value)| ["--header".to_owned(), format!("{name}: {value}")]));
        command.args(request.body.iter().flat_map(|body| ["--data-raw", body]));
    }
    command
}

pub fn plain_reqwest(probes: &Probes, file: &Path) -> Result<Command> {
    fs::write(file, serde_json::to_vec(&probes.values().collect::<Vec<_>>())?)?;
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(PLAIN_REQWEST).arg(file);
    Ok(command)
}

/// Each of 64 workers sends one listing's requests over one connection, which is the quickest way there is.
pub fn send_all(file: &Path) -> Result<()> {
    rlimit::increase_nofile_limit(u64::MAX)?;
    #[allow(deprecated, reason = "it is the provider that the prober is built with")]
    drop(rustls::crypto::ring::default_provider().install_default());
    let probes = Arc::new(Mutex::new(serde_json::from_slice::<Vec<Vec<Request>>>(&fs::read(file)?)?));
    let builder = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    let client = builder.dns_resolver(Arc::new(Loopback)).pool_idle_timeout(Duration::from_millis(200)).build()?;
    let work = || {
        let (client, probes) = (client.clone(), probes.clone());
        async move {
            while let Some(requests) = probes.lock().ok().and_then(|mut probes| probes.pop()) {
                for Request { body, headers, method, url } in requests {
                    let request = client.request(method.as_str().parse()?, url).body(body.unwrap_or_default());
                    headers
                        .iter()
                        .fold(request, |request, (name, value)| request.header(&**name, &**value))
                        .send()
                        .await?
                        .bytes()
                        .await?;
                }
            }
            anyhow::Ok(())
        }
    };
    tokio::runtime::Runtime::new()?.block_on(async {
        (0..AT_A_TIME).map(|_| work()).collect::<tokio::task::JoinSet<_>>().join_all().await.into_iter().collect()
    })
}

struct Loopback;

impl Resolve for Loopback {
    fn resolve(&self, _: Name) -> Resolving {
        Box::pin(async { Ok(Box::new(std::iter::once(SocketAddr::from(([127, 0, 0, 1], 0)))) as Addrs) })
    }
}

fn files(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut paths: Vec<_> = paths.filter(|path| path.extension().is_some_and(|found| found == ending)).collect();
    paths.sort();
    paths
}
