//! An OAuth client that was registered by a probe that could not be sealed, as when its listing was paused meanwhile. The
//! log lacks that registration, so the client is kept as a note. Otherwise the next probe would register another.

use sealgrade_method::asking::clients::{ClientEvent, ClientOutcome, Server};
use sealgrade_method::replay::ProbeStart;
use sealgrade_verifier::catalog::KeptClient;
use serde::{Deserialize, Serialize};

use super::{Note, Result, Sealing, Store};

#[derive(Serialize, Deserialize)]
struct UnsealedClient(KeptClient);

impl Note for UnsealedClient {
    const KIND: &str = "unsealed_client";
}

impl Store {
    /// The client that the next probe is to use, whether or not the log has its registration.
    pub fn latest_client(&self, server: &Server) -> Result<Option<KeptClient>> {
        match self.note(&subject(server))? {
            Some(UnsealedClient(client)) => Ok(Some(client)),
            None => self.client(server),
        }
    }
}

impl Sealing<'_> {
    /// For a probe that is not sealed.
    pub(super) fn keep_unsealed_clients(&self, start: &ProbeStart, events: &[ClientEvent]) -> Result<()> {
        for event in events.iter().filter(|event| matches!(event.happened, ClientOutcome::Registered(Some(_)))) {
            self.apply_to_note(self.store.latest_client(&event.query.server)?, start, event)?;
        }
        Ok(())
    }

    /// For a probe that has been sealed. A note is needed no longer once the log gives its client, or a newer one.
    pub(super) fn update_unsealed_clients(&self, start: &ProbeStart, events: &[ClientEvent]) -> Result<()> {
        let id_of = |kept: &KeptClient| kept.offer(&start.slug, None, start.started_at).map(|kept| kept.client.id);
        for event in events {
            let (server, subject) = (&event.query.server, subject(&event.query.server));
            let Some(UnsealedClient(noted)) = self.store.note(&subject)? else { continue };
            if matches!(event.happened, ClientOutcome::Registered(Some(_)))
                || self.store.client(server)?.is_some_and(|sealed| id_of(&sealed) == id_of(&noted))
            {
                self.forget::<UnsealedClient>(&subject)?;
            } else {
                self.apply_to_note(Some(noted), start, event)?;
            }
        }
        Ok(())
    }

    /// For a record that is being withheld: forgets each client whose id or server it names.
    pub(super) fn forget_unsealed_clients_in(&self, body: &[u8]) -> Result<()> {
        let names = |text: &str| memchr::memmem::find(body, text.as_bytes()).is_some();
        for (subject, UnsealedClient(client)) in self.store.notes()? {
            if names(client.id()) || subject.split(' ').take(2).any(names) {
                self.forget::<UnsealedClient>(&subject)?;
            }
        }
        Ok(())
    }

    fn apply_to_note(&self, mut kept: Option<KeptClient>, start: &ProbeStart, event: &ClientEvent) -> Result<()> {
        KeptClient::apply(&mut kept, &event.happened, &start.slug, start.started_at);
        kept.map_or(Ok(()), |kept| self.remember(&subject(&event.query.server), &UnsealedClient(kept)))
    }
}

fn subject(server: &Server) -> String {
    server.key().join(" ")
}
