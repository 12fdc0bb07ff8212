//! The witness here is a stand-in, written from C2SP's tlog-witness and tlog-cosignature. It checks the log's signature,
//! and checks proofs by RFC 9162's algorithm rather than by this project's.

use std::fs;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use sealgrade_log::Digest;
use sealgrade_log::note::{SigningKey, VerifierKey};

use crate::commands::auditing::audit;
use crate::commands::running::{eventually, start};
use crate::commands::{host, keyed_vendor, probed};
use crate::support::{Reply, Run, Server, Workspace, read_json};

const SECONDS: u64 = 1_790_000_000;

struct Witness {
    server: Server,
    key: String,
}

impl Witness {
    fn start(name: &'static str, seed: u8, log_key: &str) -> Self {
        let secret = SigningKey::from_seed(name, [seed; 32]).unwrap();
        let mut public = STANDARD.decode(secret.verifier().to_string().splitn(3, '+').nth(2).unwrap()).unwrap();
        public[0] = 4;
        let id = hash(&[name.as_bytes(), b"\n", &public])[..4].to_vec();
        let key = format!("{name}+{}+{}", hex::encode(&id), STANDARD.encode(public));
        let (server, log, seen) = (Server::start(), log_key.parse().unwrap(), Mutex::new((0, hash(&[]))));
        server.route_with("POST /w/add-checkpoint", move |request| {
            let text = match accept(str::from_utf8(&request.body).unwrap(), &log, &mut seen.lock().unwrap()) {
                Ok(text) => text,
                Err(refusal) => return refusal,
            };
            let signature = secret.sign(format!("cosignature/v1\ntime {SECONDS}\n{text}").as_bytes());
            let line = STANDARD.encode([&id[..], &SECONDS.to_be_bytes(), &signature].concat());
            Reply::text(200, &format!("\u{2014} another.example AAAAAAAA\n\u{2014} {name} {line}\n"))
        });
        Self { server, key }
    }
}

/// The checkpoint's text, if it extends the last checkpoint that the witness has seen.
fn accept(request: &str, log: &VerifierKey, seen: &mut (u64, Vec<u8>)) -> Result<String, Reply> {
    let [head, text, signatures] = request.splitn(3, "\n\n").collect::<Vec<_>>()[..] else { panic!("{request}") };
    let [origin, size, root] = text.lines().collect::<Vec<_>>()[..] else { panic!("{text}") };
    let old: u64 = head.lines().next().unwrap().strip_prefix("old ").unwrap().parse().unwrap();
    let proof: Vec<_> = head.lines().skip(1).map(|line| STANDARD.decode(line).unwrap()).collect();
    let (text, new) = (format!("{text}\n"), (size.parse().unwrap(), STANDARD.decode(root).unwrap()));
    let is_logs = |line: &str| {
        let signature = STANDARD.decode(line.rsplit(' ').next().unwrap()).unwrap();
        signature[4..].try_into().is_ok_and(|signature| log.verify(text.as_bytes(), signature))
    };
    match () {
        () if origin != log.name() => Err(Reply::empty(404)),
        () if !signatures.lines().any(is_logs) => Err(Reply::empty(403)),
        () if old > new.0 => Err(Reply::empty(400)),
        () if old != seen.0 => Err(Reply::bytes(409, "text/x.tlog.size", format!("{}\n", seen.0))),
        () if !is_consistent(seen, &new, proof) => Err(Reply::empty(422)),
        () => {
            *seen = new;
            Ok(text)
        }
    }
}

/// RFC 9162, 2.1.4.2.
fn is_consistent(old: &(u64, Vec<u8>), new: &(u64, Vec<u8>), mut proof: Vec<Vec<u8>>) -> bool {
    if old.0 == 0 || old.0 == new.0 {
        return proof.is_empty() && (old.0 == 0 || old == new);
    }
    if old.0.is_power_of_two() {
        proof.insert(0, old.1.clone());
    }
    let Some((start, rest)) = proof.split_first() else { return false };
    let shift = (old.0 - 1).trailing_ones();
    let (mut first, mut second) = ((old.0 - 1) >> shift, (new.0 - 1) >> shift);
    let (mut old_root, mut new_root) = (start.clone(), start.clone());
    for sibling in rest {
        if second == 0 {
            return false;
        }
        if first % 2 == 1 || first == second {
            (old_root, new_root) = (hash(&[&[1], sibling, &old_root]), hash(&[&[1], sibling, &new_root]));
            while first != 0 && first % 2 == 0 {
                (first, second) = (first / 2, second / 2);
            }
        } else {
            new_root = hash(&[&[1], &new_root, sibling]);
        }
        (first, second) = (first / 2, second / 2);
    }
    second == 0 && old_root == old.1 && new_root == new.1
}

fn hash(parts: &[&[u8]]) -> Vec<u8> {
    Digest::of(&parts.concat()).as_bytes().to_vec()
}

fn publish(workspace: &Workspace, witnesses: &[&Witness]) -> Run {
    let table = |witness: &&Witness| {
        toml::Table::from_iter([
            ("url".into(), witness.server.url("/w").into()),
            ("key".into(), (&*witness.key).into()),
        ])
    };
    workspace.set("witnesses", witnesses.iter().map(table).collect::<Vec<_>>());
    workspace.run(&["publish", "--out", "site"]).succeeds()
}

fn verify(workspace: &Workspace, witnesses: &[&Witness], quorum: &str) -> Run {
    let keys = witnesses.iter().flat_map(|witness| ["--witness", &witness.key]);
    workspace.verify("site", &keys.chain(["--quorum", quorum]).collect::<Vec<_>>())
}

#[test]
fn each_release_is_cosigned_and_the_quorum_counts_the_cosigners() {
    let vendor = keyed_vendor();
    let workspace = probed(&vendor);
    let [one, two] =
        [("one.example", 1), ("two.example", 2)].map(|(name, seed)| Witness::start(name, seed, &workspace.key()));
    for _ in 0..3 {
        publish(&workspace, &[&one, &two]).says("Cosigned by two.example");
        verify(&workspace, &[&one, &two], "2").succeeds().says("one.example");
        workspace.probe();
    }
    publish(&workspace, &[&one]);
    verify(&workspace, &[&one, &two], "1").succeeds();
    verify(&workspace, &[&one, &two], "2").exits(1).says("expected 2, found 1");
}

#[test]
fn a_proof_keeps_its_releases_cosignatures_and_an_audit_can_demand_them() {
    let workspace = probed(&keyed_vendor());
    let [one, two] =
        [("one.example", 1), ("two.example", 2)].map(|(name, seed)| Witness::start(name, seed, &workspace.key()));
    let proof = |folder: &str, witness: &Witness| {
        workspace.verify_proof(&format!("{folder}/proofs/acme.json"), &["--witness", &witness.key])
    };
    publish(&workspace, &[&one]);
    publish(&workspace, &[&one]);
    proof("site", &one).succeeds().says("one.example cosigned");
    proof("site", &two).exits(1).says("expected 1, found 0");
    let server = host(&workspace);
    audit(&workspace, &server, &["--witness", &one.key, "--witness", &two.key]).exits(1).says("expected 2, found 1");
    audit(&workspace, &server, &["--witness", &one.key, "--witness", &two.key, "--quorum", "1"]).succeeds();

    let (path, forging) = ("proofs/all.signatures.json", host(&workspace));
    let mut signatures = read_json(workspace.path("site").join(path));
    let honest = signatures["checkpoints"][0].as_str().unwrap();
    signatures["checkpoints"][0] = format!("{}AAAAAAAAAA==\n", &honest[..honest.len() - 13]).into();
    forging.route(&format!("GET /grades/{path}"), Reply::json(200, signatures));
    fs::remove_dir_all(workspace.path("audited")).unwrap();
    audit(&workspace, &forging, &["--witness", &one.key]).exits(1).says("signature by the key one.example");

    fs::remove_file(workspace.home().join("records/store.sqlite")).unwrap();
    workspace.run(&["restore", &server.url("/grades")]).succeeds();
    workspace.run(&["key", "--rotate"]).succeeds();
    workspace.publish("elsewhere");
    proof("elsewhere", &one).succeeds();
}

#[test]
fn a_witness_goes_on_cosigning_after_a_record_that_it_saw_is_withheld() {
    let workspace = probed(&keyed_vendor());
    let witness = Witness::start("one.example", 1, &workspace.key());
    publish(&workspace, &[&witness]).says("Cosigned by one.example");
    workspace.run(&["redact", "3", "--reason", "Asked"]).succeeds();
    publish(&workspace, &[&witness]).says("Cosigned by one.example");
    verify(&workspace, &[&witness], "1").succeeds().says("1 record of acme, withheld");
}

#[test]
fn a_witness_that_failed_is_shown_and_asked_again_with_no_new_release() {
    let workspace = probed(&keyed_vendor());
    let (good, flaky) =
        (Witness::start("good.example", 1, &workspace.key()), Witness::start("flaky.example", 2, &workspace.key()));
    let outage = Reply::text(503, "back soon");
    // A proxy in front of the witness. `failures` is how many more requests it will fail.
    let (proxy, failures, behind) =
        (Server::start(), Arc::new(AtomicU32::new(1)), flaky.server.url("/w/add-checkpoint"));
    let left = failures.clone();
    proxy.route_with("POST /*", move |_| match left.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)) {
        Ok(_) => outage.clone(),
        Err(_) => Reply::redirect(307, &behind),
    });
    let proxied = Witness { server: proxy, key: flaky.key.clone() };
    publish(&workspace, &[&good, &proxied]).says("Cosigned by flaky.example");

    failures.store(u32::MAX, SeqCst);
    workspace.probe();
    publish(&workspace, &[&good, &proxied]).says("did not cosign");
    workspace.run(&["status"]).says("Witnesses that did not cosign: 1").says("flaky.example").says("back soon");
    let (running, asked) = (start(&workspace), good.server.requests().len());
    let metrics = || String::from_utf8(running.get("/metrics").body).unwrap();
    eventually(|| metrics().contains("failing_witnesses 1\n") && !metrics().contains("witness_failures_total 0\n"));

    failures.store(0, SeqCst);
    eventually(|| metrics().contains("failing_witnesses 0\n"));
    verify(&workspace, &[&good, &flaky], "2").succeeds();
    workspace.verify_proof("site/proofs/acme.json", &["--witness", &good.key, "--witness", &flaky.key]).succeeds();
    workspace.run_outside(&["render", "--check", "site", "--key", &workspace.key()]).succeeds();
    assert!(metrics().contains("releases_total 0\n") && good.server.requests().len() == asked);
    assert_eq!(workspace.run(&["status", "--json"]).json()["failing_witnesses"], serde_json::json!([]));
}

#[test]
fn a_witness_that_fails_is_a_warning_and_adds_no_line() {
    let workspace = probed(&keyed_vendor());
    let good = Witness::start("good.example", 1, &workspace.key());
    let stranger = Workspace::new().key();
    let start = || Witness::start("bad.example", 2, &stranger);
    let id = hex::decode(start().key.split('+').nth(1).unwrap()).unwrap();
    let forged = format!("\u{2014} bad.example {}\n", STANDARD.encode([id, vec![7; 72]].concat()));
    let cases = [
        (None, "does not trust this log's key"),
        (Some(Reply::hang_up()), "connection"),
        (Some(Reply::silence()), "did not answer in"),
        (Some(Reply::text(503, "back soon")), "503 \"back soon\""),
        (Some(Reply::text(200, &forged)), "no line of its answer verifies"),
        (Some(Reply::text(200, &"a".repeat(1 << 17))), "with more than"),
        (Some(Reply::text(409, "999999\n")), "has seen 999999 records"),
        (Some(Reply::text(409, "3\n")), "a different history"),
    ];
    let bad: Vec<_> = cases.iter().map(|_| start()).collect();
    for (witness, (reply, _)) in bad.iter().zip(&cases) {
        if let Some(reply) = reply {
            witness.server.route("POST /w/add-checkpoint", reply.clone());
        }
    }
    let run = publish(&workspace, &bad.iter().chain([&good]).collect::<Vec<_>>());
    for (witness, (_, why)) in bad.iter().zip(cases) {
        let warns = |line: &str| line.contains(&witness.server.url("/w")) && line.contains(why);
        assert!(run.stderr.lines().any(warns), "{why}: {run}");
    }
    assert_eq!(fs::read_to_string(workspace.path("site/checkpoint")).unwrap().matches('\u{2014}').count(), 2);
    verify(&workspace, &[&good, &bad[0]], "1").succeeds();
}

#[test]
fn a_witness_refuses_a_second_history() {
    let vendor = keyed_vendor();
    let (workspace, fork) = (probed(&vendor), Workspace::uninitialised());
    for file in crate::support::files_under(workspace.home()) {
        let copy = fork.home().join(file.strip_prefix(workspace.home()).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).and_then(|()| fs::copy(&file, &copy)).unwrap();
    }
    let witness = Witness::start("one.example", 1, &workspace.key());
    publish(&workspace, &[&witness]).says("Cosigned");
    fork.probe();
    publish(&fork, &[&witness]).says("a different history");
    fork.verify("site", &[]).succeeds();
    verify(&fork, &[&witness], "1").exits(1).says("expected 1, found 0");
}

#[test]
fn one_key_under_two_names_is_one_witness() {
    let workspace = probed(&keyed_vendor());
    let [one, alias] = ["one.example", "alias.example"].map(|name| Witness::start(name, 1, &workspace.key()));
    publish(&workspace, &[&one, &alias]).says("Cosigned by alias.example");
    verify(&workspace, &[&one, &alias], "1").succeeds();
    assert_ne!(verify(&workspace, &[&one, &alias], "2").code, Some(0));
}
