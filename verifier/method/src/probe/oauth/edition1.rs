//! Edition 1's choice of client: a registered one first, and the operator's document only if none can be registered.
//! Each interface registers without regard to the others.

use super::client::{NoClient, stand_in, with_registered_client};
use super::registration::Registrar;
use super::{Context, Granted, authorization};
use crate::asking::clients::Server;
use crate::asking::notes::NoteKind;
use crate::asking::{Asker, Asking};

pub(super) fn authorize(asker: &mut Asker, context: &Context) -> Asking<Granted> {
    let mut lack = NoClient::default();
    if let Some((authorization, registration)) =
        context.server.authorization.clone().zip(context.server.registration.clone())
    {
        let server =
            Server { authorization, held_endpoints: None, registration, served_by: None, without_refresh: false };
        match with_registered_client(asker, context, server, &mut Registrar::new(Vec::new()))? {
            Ok(granted) => return Ok(granted),
            Err(found) => lack = found,
        }
    }
    match (context.server.client_documents, &asker.inputs.client_id_url) {
        (false, _) => Ok(Granted { exchange: lack.exchange.or(context.server_exchange), ..Granted::default() }),
        (true, Some(url)) => {
            let suffix = if lack.forgotten.is_some() { "-by-document" } else { "" };
            let attempt = authorization::attempt(asker, context, url, false, suffix)?;
            stand_in(asker, context, lack.forgotten.as_ref(), &attempt);
            Ok(attempt.conclude(asker, context, NoteKind::AuthorizationRefused))
        }
        (true, None) => Ok(context.granted_by_statement(asker)),
    }
}
