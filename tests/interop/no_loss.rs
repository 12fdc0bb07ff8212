//! The cases of tests/no_loss that need an outside program: a wrong clock, and a disk that is really full.

use std::process::Command;
use std::{env, fs, io};

use sealgrade_log::Digest;

use crate::no_loss::trial::{ADMIT, Ended, PROBE, PROBE_ALL, PUBLISH, SLUGS, Trial, bodies};
use crate::support::keyed::{keyed_vendor, listing};
use crate::support::{Reply, Run, Workspace};

/// Set for the copy of the test that runs with a small disk as its temporary folder.
const ON_SMALL_DISK: &str = "NO_LOSS_ON_SMALL_DISK";

#[test]
#[ignore = "needs faketime"]
fn a_clock_set_back_by_a_minute_stops_nothing_and_no_record_goes_back() {
    let commands = [ADMIT, PROBE, PUBLISH, PROBE_ALL, PUBLISH];
    for set_back_at in 0..commands.len() {
        let mut trial = Trial::new(format!("set back before command {set_back_at}"));
        for (number, args) in commands.into_iter().enumerate() {
            let ended = at(&mut trial, if number < set_back_at { "+0" } else { "-1m" }, args);
            assert_eq!(ended.code, Some(0), "{args:?}: {ended:?}");
            trial.assert_whole_release();
        }
        let log = trial.assert_no_loss();
        assert!(log.iter().map(|record| record["at"].as_str().unwrap()).is_sorted());
        assert_eq!(bodies(&log, "probe").count(), 2 * SLUGS.len());
    }
}

#[test]
#[ignore = "needs faketime"]
fn a_clock_far_from_the_logs_seals_nothing_unless_it_is_accepted() {
    for (offset, how) in [("-6m", "more than 5 minutes behind"), ("+91d", "more than 90 days ahead")] {
        let mut trial = Trial::new(offset.into());
        for args in [ADMIT, PROBE, PUBLISH] {
            let asked = trial.vendors.asked.get();
            let ended = at(&mut trial, offset, args);
            let says_why = ended.stderr.contains(how) && ended.stderr.contains("--accept-clock");
            assert!(ended.code == Some(2) && says_why, "{args:?}: {ended:?}");
            assert_eq!(trial.vendors.asked.get(), asked);
            trial.succeed(args);
        }
        let log = trial.assert_no_loss();
        assert_eq!((bodies(&log, "probe").count(), bodies(&log, "release").count()), (SLUGS.len(), 2));

        assert_eq!(at(&mut trial, offset, &["--accept-clock", "probe", "--all"]).code, Some(0));
        assert_eq!(at(&mut trial, offset, &[&["--accept-clock"], PUBLISH].concat()).code, Some(0));
        trial.assert_whole_release();
    }
    for offset in ["-4m", "+89d"] {
        assert_eq!(at(&mut Trial::new(offset.into()), offset, ADMIT).code, Some(0), "{offset}");
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs unshare, and a system that lets it make user and mount namespaces"]
fn a_disk_that_is_really_full_loses_nothing() {
    if has_run_on_a_small_disk("a_disk_that_is_really_full_loses_nothing") {
        return;
    }
    let mut refused = [0; 3];
    for kib in [8, 24, 48, 64, 96, 160, 256, 400, 640] {
        let mut trial = Trial::new(format!("{kib} KiB free"));
        trial.vendors.add_large_document();
        for (args, refused) in [ADMIT, PROBE, PUBLISH].into_iter().zip(&mut refused) {
            let (room, ballast) = (trial.workspace.write("room", vec![1; kib << 10]), fill_the_disk(&trial.workspace));
            fs::remove_file(room).unwrap();
            let ended = trial.attempt(&[], args);
            if ended.code != Some(0) {
                let says_why = ["is full", "No space left"].iter().any(|words| ended.stderr.contains(words));
                assert!(ended.code == Some(2) && says_why, "{args:?} with {kib} KiB free: {ended:?}");
                *refused += 1;
            }
            trial.assert_whole_release();
            fs::remove_file(ballast).unwrap();
            trial.succeed(args);
            if args == ADMIT {
                trial.succeed(PUBLISH);
            }
        }
        trial.assert_no_loss();
    }
    assert!(refused.iter().all(|count| *count >= 3), "too few commands met the full disk: {refused:?}");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs unshare, and a system that lets it make user and mount namespaces"]
fn prune_makes_room_on_a_disk_that_has_none() {
    if has_run_on_a_small_disk("prune_makes_room_on_a_disk_that_has_none") {
        return;
    }
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    workspace.admit("acme", &listing("acme", &vendor));
    for round in 0..12 {
        let noise: String = (0..8000).map(|line| Digest::of(format!("{round} {line}").as_bytes()).hex()).collect();
        vendor.route("GET /llms.txt", Reply::text(200, &noise));
        workspace.probe();
    }
    let size = || fs::metadata(workspace.home().join("records/store.sqlite")).unwrap().len();
    let (before, _ballast) = (size(), fill_the_disk(&workspace));
    workspace.run(&["probe", "--all"]).exits(2);
    workspace.run(&["prune", "--older-than", "0"]).succeeds().says("Dropped 11 bodies");
    assert!(size() < before / 4, "{} of {before}", size());
    workspace.probe();
    workspace.run(&["doctor"]).succeeds();
}

/// Runs the named test again, on a disk of 8 MB, and returns true. Inside that second run, returns false.
#[cfg(target_os = "linux")]
fn has_run_on_a_small_disk(test: &str) -> bool {
    if env::var_os(ON_SMALL_DISK).is_some() {
        return false;
    }
    let (disk, mut command) = (tempfile::tempdir().unwrap(), Command::new("unshare"));
    let script = r#"mount -t tmpfs -o size=8m tmpfs "$TMPDIR" && exec "$@""#;
    command.args(["--map-root-user", "--mount", "sh", "-c", script, "sh"]).arg(env::current_exe().unwrap());
    command.args(["--ignored", "--exact", &format!("interop::no_loss::{test}")]);
    Run::of(command.env("TMPDIR", disk.path()).env(ON_SMALL_DISK, "1")).succeeds().says("1 passed");
    true
}

/// Fills the disk with one file, and returns its path.
#[cfg(target_os = "linux")]
fn fill_the_disk(workspace: &Workspace) -> std::path::PathBuf {
    let ballast = workspace.path("ballast");
    let full = io::copy(&mut io::Read::take(io::repeat(1), 16 << 20), &mut fs::File::create(&ballast).unwrap());
    assert_eq!(full.unwrap_err().kind(), io::ErrorKind::StorageFull);
    ballast
}

fn at(trial: &mut Trial, offset: &str, args: &[&str]) -> Ended {
    // Timed waits never end if the monotonic clock is moved too.
    trial.attempt(&["env", "FAKETIME_DONT_FAKE_MONOTONIC=1", "faketime", "-m", "-f", offset], args)
}
