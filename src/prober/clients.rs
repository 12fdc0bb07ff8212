//! Looks up OAuth clients for concurrent probes. Only one probe at a time may register at a server. The others wait,
//! and then reuse the client that it registered.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use anyhow::Result;
use sealgrade_log::Time;
use sealgrade_method::asking::clients::{ClientOutcome, Kept, Query, Server};
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::KeptClient;
use tokio::sync::OwnedMutexGuard;

type Load = Box<dyn Fn(&Server) -> Result<Option<KeptClient>> + Send + Sync>;
type Slot = tokio::sync::Mutex<Option<KeptClient>>;

pub(super) struct Clients {
    load: Load,
    servers: Mutex<HashMap<Server, Weak<Slot>>>,
}

/// Keeps in memory the clients that one probe has looked up. It must last until the store has what that probe did with
/// them. Once no probe uses a client, it is loaded afresh.
#[derive(Default)]
pub struct InUse(Mutex<Vec<Arc<Slot>>>);

/// The exclusive turn to register a client at a server. Other look-ups for that server wait until it is dropped.
pub(super) struct Registering(OwnedMutexGuard<Option<KeptClient>>);

impl Clients {
    pub fn new(load: Load) -> Self {
        Self { load, servers: Mutex::default() }
    }

    /// The kept client, or else the turn to register one.
    pub async fn look_up(
        &self,
        query: &Query,
        slug: &Slug,
        now: Time,
        in_use: &InUse,
    ) -> Result<(Option<Kept>, Option<Registering>)> {
        let slot = self.slot(&query.server)?;
        in_use.0.lock().unwrap_or_else(PoisonError::into_inner).push(slot.clone());
        let slot = slot.lock_owned().await;
        Ok(match slot.as_ref().and_then(|kept| kept.offer(slug, query.instead_of.as_deref(), now)) {
            Some(kept) => (Some(kept), None),
            None => (None, Some(Registering(slot))),
        })
    }

    fn slot(&self, server: &Server) -> Result<Arc<Slot>> {
        let mut servers = self.servers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(slot) = servers.get(server).and_then(Weak::upgrade) {
            return Ok(slot);
        }
        if servers.len() == servers.capacity() {
            servers.retain(|_, slot| slot.strong_count() > 0);
        }
        let slot = Arc::new((self.load)(server)?.into());
        servers.insert(server.clone(), Arc::downgrade(&slot));
        Ok(slot)
    }
}

impl Registering {
    pub fn end(mut self, happened: &ClientOutcome, slug: &Slug, at: Time) {
        KeptClient::apply(&mut self.0, happened, slug, at);
    }
}
