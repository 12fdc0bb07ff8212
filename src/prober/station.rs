//! What lasts for as long as a process is a workspace's one prober: the lock that says so, its runtime, and what it has
//! learnt of outside services and of the clock.

use std::sync::Arc;

use anyhow::Result;
use sealgrade_model::guard::Network;
use tokio::runtime::{Handle, Runtime};

use super::clock_check::ClockCheck;
use super::errands::Errands;
use super::queue::Task;
use super::services::Services;
use crate::workspace::{Busy, Lock, Workspace, Writer};

pub struct Station {
    /// `None` only while the station is dropped.
    runtime: Option<Runtime>,
    pub(super) handle: Handle,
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
        let runtime = super::runtime()?;
        Ok(Ok(Self {
            handle: runtime.handle().clone(),
            runtime: Some(runtime),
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

impl Drop for Station {
    fn drop(&mut self) {
        // A body may still be being parsed for a probe that was given up, and nothing needs the result.
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
