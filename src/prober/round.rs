//! Probes a fixed set of listings, and returns when all are over. If another process is the workspace's prober, it is
//! asked to do them.

use std::time::{Duration, Instant};

use anyhow::Result;
use sealgrade_model::listing::Slug;

use super::errands::Errand;
use super::{Probed, Shift, Station, Task};
use crate::report::terminal::progress;
use crate::workspace::{Busy, Workspace, Writer};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// A wait for the workspace's lock is mentioned once it has lasted this long.
const LONG_WAIT: Duration = Duration::from_secs(5);

/// Each slug must appear only once. With `only_due`, a probe or scan that is not due is skipped. The workspace is unlocked
/// afterwards.
pub fn round(
    workspace: &Workspace,
    writer: &mut Writer,
    slugs: Vec<Slug>,
    only_due: bool,
    mut over: impl FnMut(Probed),
) -> Result<()> {
    let tasks = slugs.into_iter().map(|slug| Task::new(slug, only_due, writer.ledger.accepts_clock)).collect();
    let opened = Station::open(workspace, writer)?;
    writer.unlock();
    let (mut station, tasks) = match opened {
        Ok(station) => (station, tasks),
        Err(Busy(prober)) => {
            progress(format_args!("Handing the work to {prober}, which is probing."));
            let Some(taken_over) = wait_for_errand(workspace, writer, tasks, &mut over)? else { return Ok(()) };
            taken_over
        }
    };
    work(Shift::begin(&mut station, workspace, writer)?, tasks, over)
}

/// Returns the tasks that are left, and the station to do them at, if the prober stops first.
fn wait_for_errand(
    workspace: &Workspace,
    writer: &mut Writer,
    tasks: Vec<Task>,
    mut over: impl FnMut(Probed),
) -> Result<Option<(Station, Vec<Task>)>> {
    let mut errand = Errand::hand_over(&workspace.records(), tasks)?;
    loop {
        std::thread::sleep(POLL_INTERVAL);
        let station = Station::open(workspace, writer)?.ok();
        errand.news(writer.ledger.store())?.into_iter().for_each(&mut over);
        if errand.is_done() || station.is_some() {
            return Ok(station.map(|station| (station, errand.left())));
        }
    }
}

pub(super) fn work(mut shift: Shift, tasks: Vec<Task>, mut over: impl FnMut(Probed)) -> Result<()> {
    let (mut looked_at, mut has_said, mut is_finishing) = (Instant::now(), false, false);
    shift.add(tasks);
    while shift.has_own_tasks() || shift.has_probes_under_way() {
        if looked_at.elapsed() >= POLL_INTERVAL {
            looked_at = Instant::now();
            shift.take_errands();
        }
        // Errands that have not started by the end go back to the commands that wait for them.
        shift.allow_starts(shift.has_own_tasks());
        if !shift.has_own_tasks() && !std::mem::replace(&mut is_finishing, true) {
            progress("Finishing the probes that another command handed to this one.");
        }
        shift.step()?.into_iter().filter(|(_, is_errand)| !is_errand).for_each(|(probed, _)| over(probed));
        if let Some(Busy(holder)) = shift.locked_out_for(LONG_WAIT).filter(|_| !has_said) {
            progress(format_args!("Waiting for {holder}."));
            has_said = true;
        }
    }
    Ok(())
}
