//! Two commands at once: they work side by side, or the second is told who holds the workspace.

use crate::no_loss::trial::{ADMIT, PROBE, PROBE_ALL, PUBLISH, SLUGS, Trial, bodies};

type Args = &'static [&'static str];

#[test]
fn two_commands_at_once_lose_and_repeat_nothing() {
    // The set-up commands, the two concurrent commands, and how many times each listing is probed in the end.
    let cases: [(&[Args], [Args; 2], usize); 7] = [
        (&[ADMIT], [PROBE, PROBE], 1),
        (&[ADMIT], [PROBE_ALL, PROBE_ALL], 2),
        (&[ADMIT, PUBLISH], [PROBE, PUBLISH], 1),
        (&[ADMIT, PROBE], [PUBLISH, PUBLISH], 1),
        (&[ADMIT, PUBLISH, PROBE], [PUBLISH, PUBLISH], 1),
        (&[], [ADMIT, PROBE], 1),
        (&[], [ADMIT, ADMIT], 1),
    ];
    for (before, rivals, rounds) in cases {
        let mut trial = Trial::new(format!("{rivals:?} after {before:?}"));
        for args in before {
            trial.succeed(args);
        }
        let ended = rivals.map(|args| trial.start(&[], args)).map(|started| trial.wait(started));
        assert!(ended.iter().any(|ended| ended.code == Some(0)), "{rivals:?}: {ended:?}");
        trial.assert_whole_release();
        for (args, ended) in rivals.into_iter().zip(ended).filter(|(_, ended)| ended.code != Some(0)) {
            assert!(
                ended.code == Some(2) && ended.stderr.contains("the workspace is locked by"),
                "{args:?}: {ended:?}"
            );
            trial.succeed(args);
        }
        trial.succeed(PROBE);
        let log = trial.assert_no_loss();
        assert_eq!(bodies(&log, "probe").count(), rounds * SLUGS.len(), "{rivals:?}");
    }
}
