//! Makes writes fail by limiting the size of files, which needs no privilege.

use crate::no_loss::trial::{ADMIT, Ended, PROBE, PUBLISH, Trial};

#[test]
fn a_command_that_cannot_write_says_so_and_loses_nothing() {
    let mut refused = [0; 3];
    for kib in [0, 8, 12, 20, 40, 56, 96, 160, 400] {
        let mut trial = Trial::new(format!("files of {kib} KiB"));
        trial.vendors.add_large_document();
        // The store's index file takes 32 KiB. An open reader keeps that file in place, so that a smaller limit is hit
        // during a commit rather than on opening the store.
        let _reader = (12..32).contains(&kib).then(|| reader(&trial));
        for (args, refused) in [ADMIT, PROBE, PUBLISH].into_iter().zip(&mut refused) {
            let ended = limited(&mut trial, kib, args);
            if ended.code != Some(0) {
                let says_why = ["disk", "File too large"].iter().any(|words| ended.stderr.contains(words));
                assert!(ended.code == Some(2) && says_why, "{args:?} at {kib} KiB: {ended:?}");
                *refused += 1;
            }
            trial.assert_whole_release();
            trial.succeed(args);
            if args == ADMIT {
                trial.succeed(PUBLISH);
            }
        }
        trial.assert_no_loss();
    }
    assert!(refused.iter().all(|count| *count >= 3), "too few commands met the limit: {refused:?}");
}

#[test]
fn a_store_that_takes_no_record_registers_no_client() {
    let mut trial = Trial::new("no room for a commit".into());
    trial.succeed(ADMIT);
    // An open reader keeps the write-ahead log from being emptied, so the store opens but its next commit exceeds the
    // limit.
    let reader = reader(&trial);
    for _ in 0..3 {
        trial.succeed(PUBLISH);
    }
    for _ in 0..5 {
        assert_eq!(limited(&mut trial, 32, PROBE).code, Some(2));
    }
    assert_eq!(trial.vendors.asked_for_clients.get(), 0);
    drop(reader);
    trial.succeed(PROBE);
    trial.assert_no_loss();
}

fn reader(trial: &Trial) -> rusqlite::Connection {
    let reader = rusqlite::Connection::open(trial.workspace.home().join("records/store.sqlite")).unwrap();
    reader.execute_batch("BEGIN; SELECT count(*) FROM runs").unwrap();
    reader
}

fn limited(trial: &mut Trial, kib: u32, args: &[&str]) -> Ended {
    // `sh` counts in blocks of 512 bytes. With the signal ignored, the write fails as it would on a full disk.
    let script = format!("trap '' XFSZ; ulimit -f {}; exec \"$@\"", kib * 2);
    trial.attempt(&["sh", "-c", &script, "sh"], args)
}
