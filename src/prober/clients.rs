//! Looks up OAuth clients for concurrent probes. Only one probe at a time may register at a server. The others wait,
//! and then reuse the client that it registered.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use sealgrade_log::Time;
use sealgrade_method::asking::clients::{ClientOutcome, Kept, Query, Server};
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::KeptClient;
use tokio::sync::OwnedMutexGuard;

type Load = Box<dyn Fn(&Server) -> Result<Option<KeptClient>> + Send + Sync>;
type Slot = Arc<tokio::sync::Mutex<Option<KeptClient>>>;

pub(super) struct Clients {
    load: Load,
    servers: Mutex<HashMap<Server, Slot>>,
}

/// The exclusive turn to register a client at a server. Other look-ups for that server wait until it is dropped.
pub(super) struct Registering(OwnedMutexGuard<Option<KeptClient>>);

impl Clients {
    pub fn new(load: Load) -> Self {
        Self { load, servers: Mutex::default() }
    }

    /// The kept client, or else the turn to register one.
    pub async fn look_up(&self, query: &Query, slug: &Slug, now: Time) -> Result<(Option<Kept>, Option<Registering>)> {
        let slot = self.slot(&query.server)?.lock_owned().await;
        Ok(match slot.as_ref().and_then(|kept| kept.offer(slug, query.instead_of.as_deref(), now)) {
            Some(kept) => (Some(kept), None),
            None => (None, Some(Registering(slot))),
        })
    }

    fn slot(&self, server: &Server) -> Result<Slot> {
        let mut servers = self.servers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(slot) = servers.get(server) {
            return Ok(slot.clone());
        }
        Ok(servers.entry(server.clone()).or_insert(Arc::new((self.load)(server)?.into())).clone())
    }
}

impl Registering {
    pub fn end(mut self, happened: &ClientOutcome, slug: &Slug, at: Time) {
        KeptClient::apply(&mut self.0, happened, slug, at);
    }
}
