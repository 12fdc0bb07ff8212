//! What lasts for as long as a process is a workspace's one prober: the lock that says so, its threads, and what it has
//! learnt of outside services and of the clock.

use std::sync::Arc;

use anyhow::Result;
use sealgrade_model::guard::Network;

use super::clock_check::ClockCheck;
use super::errands::Errands;
use super::load::Load;
use super::queue::Task;
use super::services::Services;
use super::workers::Workers;
use crate::workspace::{Busy, Lock, Workspace, Writer};

pub struct Station {
    pub(super) workers: Workers,
    pub(super) load: Load,
    pub(super) services: Arc<Services>,
    pub(super) errands: Errands,
    /// `None` on loopback, where servers share our clock.
    pub(super) clock_check: Option<ClockCheck>,
    _lock: Lock,
}

impl Station {
    /// The inner error names the process that is the prober already.
    pub fn open(workspace: &Workspace, writer: &mut Writer) -> Result<Result<Self, Busy>> {
        let lock = match writer.become_the_prober()? {
            Ok(lock) => lock,
            Err(busy) => return Ok(Err(busy)),
        };
        let load = Load::new();
        Ok(Ok(Self {
            workers: Workers::start(load.max_probes)?,
            load,
            services: Arc::default(),
            errands: Errands::new(workspace.records()),
            clock_check: (workspace.settings.probing.network == Network::Public).then(ClockCheck::default),
            _lock: lock,
        }))
    }

    /// The tasks that other commands have handed over since the last call. They must all be given to a shift.
    pub fn new_errands(&mut self) -> Vec<Task> {
        self.errands.take_new()
    }
}
