//! `kill -9` at moments chosen from a seed. A moment is either a fraction of a measured run, counted from when the
//! command locks the workspace, or a number of requests that the vendors have received. A kill that comes after the
//! command has ended is not counted.

use std::fs;
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use sealgrade_log::Digest;
use serde_json::Value;

use crate::no_loss::trial::{ADMIT, PROBE, PUBLISH, Started, Trial, bodies};

const KILLS: usize = 200;
const WORKERS: usize = 4;
const GLANCE: Duration = Duration::from_micros(200);
/// Two registrations, and three authorization requests.
const REQUESTS_FOR_CLIENTS: usize = 5;

#[test]
fn nothing_is_lost_to_two_hundred_kills() {
    let tallies: Vec<_> = scope(|scope| {
        let workers: Vec<_> = (0..WORKERS).map(|worker| scope.spawn(move || Killer::measure(worker).run())).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).collect()
    });
    let total = |part: fn(&Tally) -> usize| tallies.iter().map(part).sum::<usize>();
    println!("{tallies:?}");
    assert!(total(Tally::kills) >= KILLS, "too many kills came too late: {tallies:?}");
    for (what, count) in [
        ("an admission undone", total(|tally| tally.undone)),
        ("a probe interrupted", total(|tally| tally.interrupted)),
        ("a release half written", total(|tally| tally.half_written)),
    ] {
        assert!(count >= KILLS / 20, "only {count} kills left {what}: {tallies:?}");
    }
}

/// Releases are sealed beside the probes, by `run` and by `publish`, so many of the kills leave a probe that a release names.
#[test]
fn nothing_is_lost_when_run_is_killed_among_other_commands() {
    const SEEDS: usize = 24;
    let trial = |seed: usize| {
        let mut trial = Trial::new(format!("seed {seed}"));
        trial.workspace.set("requests_per_second", 100);
        trial.succeed(ADMIT);
        let mut running = trial.start(&[], &["run", "--out", "site"]);
        let (asked, enough) = (trial.vendors.asked.clone(), (fraction(seed, "run") * 50.0) as usize);
        until(&mut running, || asked.get() > enough / 2);
        let other = trial.start(&[], [PUBLISH, PROBE][seed % 2]);
        until(&mut running, || asked.get() > enough);
        running.child.kill().unwrap();
        assert_eq!((trial.wait(running).code, trial.wait(other).code), (None, Some(0)), "seed {seed}");
        if trial.workspace.path("site").exists() {
            trial.workspace.verify("site", &[]).succeeds();
        }
        trial.succeed(PROBE);
        let log = trial.assert_no_loss();
        // Every probe that a release named is in the log, with that start.
        let named: Vec<_> = bodies(&log, "release").flat_map(|it| it["under_way"].as_array()).flatten().collect();
        for probe in &named {
            let is_it = |start: &Value| ["slug", "started_at"].iter().all(|name| start[name] == probe[name]);
            assert!(bodies(&log, "probe").any(is_it), "seed {seed}: {probe} is lost");
        }
        !named.is_empty()
    };
    let named: usize = scope(|scope| {
        let work = |worker| move || (worker..SEEDS).step_by(WORKERS).filter(|seed| trial(*seed)).count();
        let workers: Vec<_> = (0..WORKERS).map(|worker| scope.spawn(work(worker))).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).sum()
    });
    assert!(named >= SEEDS / 6, "only {named} trials had a release beside a probe");
}

#[derive(Debug, Default)]
struct Tally {
    /// How many kills hit a running `admit`, `probe` and `publish`.
    landed: [usize; 3],
    undone: usize,
    interrupted: usize,
    half_written: usize,
}

impl Tally {
    fn kills(&self) -> usize {
        self.landed.iter().sum()
    }
}

struct Killer {
    worker: usize,
    /// How long `admit`, `probe` and `publish` each go on after they first lock the workspace.
    spans: [Duration; 3],
    /// How many requests a round sends.
    requests: usize,
    tally: Tally,
}

impl Killer {
    fn measure(worker: usize) -> Self {
        let mut trial = Trial::new("undisturbed".into());
        let spans = [ADMIT, PROBE, PUBLISH].map(|args| {
            let mut started = start_holding(&mut trial, args);
            let since = Instant::now();
            until(&mut started, || false);
            let span = since.elapsed();
            assert_eq!(trial.wait(started).code, Some(0));
            span
        });
        trial.assert_no_loss();
        Self { worker, spans, requests: trial.vendors.asked.get(), tally: Tally::default() }
    }

    fn run(mut self) -> Tally {
        for seed in (self.worker..KILLS).step_by(WORKERS) {
            if self.tally.kills() < KILLS / WORKERS {
                self.trial(seed);
            }
        }
        self.tally
    }

    fn trial(&mut self, seed: usize) {
        let mut trial = Trial::new(format!("seed {seed}"));
        let killed = self.kill_in_time(&mut trial, 0, ADMIT, fraction(seed, "admit"));
        self.tally.undone += usize::from(trial.succeed(ADMIT).stdout.contains("admitted ") && killed);
        // Skip this `publish` in some trials, so that the one killed below is sometimes the first.
        if fraction(seed, "standing") < 0.75 {
            trial.succeed(PUBLISH);
        }

        let share = fraction(seed, "probe");
        let counted = match seed % 3 {
            0 => Some((trial.vendors.asked.clone(), self.requests)),
            1 => Some((trial.vendors.asked_for_clients.clone(), REQUESTS_FOR_CLIENTS)),
            _ => None,
        };
        if let Some((counter, all)) = counted {
            let mut started = trial.start(&[], PROBE);
            until(&mut started, || counter.get() > (share * all as f64) as usize);
            self.kill(&mut trial, 1, started);
        } else {
            self.kill_in_time(&mut trial, 1, PROBE, share);
        }
        trial.succeed(PROBE);

        self.kill_in_time(&mut trial, 2, PUBLISH, fraction(seed, "publish"));
        self.tally.half_written += usize::from(trial.workspace.path(".release.publishing").exists());
        trial.assert_whole_release();
        let log = trial.assert_no_loss();
        self.tally.interrupted += usize::from(bodies(&log, "probe_end").any(|end| end["ending"] == "interrupted"));
    }

    fn kill_in_time(&mut self, trial: &mut Trial, phase: usize, args: &[&str], share: f64) -> bool {
        let mut started = start_holding(trial, args);
        let (since, wait) = (Instant::now(), self.spans[phase].mul_f64(share));
        until(&mut started, || since.elapsed() >= wait);
        let lasted = since.elapsed();
        let landed = self.kill(trial, phase, started);
        // The machine's load changes, so adjust the span: kills must keep reaching the command's end, but not pass it.
        self.spans[phase] = if landed { self.spans[phase].mul_f64(1.05) } else { lasted.max(self.spans[phase] / 4) };
        landed
    }

    fn kill(&mut self, trial: &mut Trial, phase: usize, mut started: Started) -> bool {
        started.child.kill().unwrap();
        let ended = trial.wait(started);
        assert!(matches!(ended.code, None | Some(0)), "{ended:?}");
        self.tally.landed[phase] += usize::from(ended.code.is_none());
        ended.code.is_none()
    }
}

/// Starts a command, and returns once it has locked the workspace.
fn start_holding(trial: &mut Trial, args: &[&str]) -> Started {
    let mut started = trial.start(&[], args);
    let (lock, holder) = (trial.workspace.home().join("records/lock"), format!("process {},", started.child.id()));
    until(&mut started, || fs::read_to_string(&lock).is_ok_and(|note| note.contains(&holder)));
    started
}

/// Waits until `has_come` is true or the command ends.
fn until(started: &mut Started, has_come: impl Fn() -> bool) {
    while !has_come() && started.child.try_wait().unwrap().is_none() {
        sleep(GLANCE);
    }
}

/// A pseudo-random number from 0 up to 1, the same on every run.
fn fraction(seed: usize, purpose: &str) -> f64 {
    let digest = Digest::of(format!("{purpose} {seed}").as_bytes());
    f64::from(u16::from_be_bytes([digest.as_bytes()[0], digest.as_bytes()[1]])) / 65_536.0
}
