//! Obtains an OAuth client. A workspace registers once with each authorization server and keeps the client. A client
//! that the server once accepted is replaced, once, if it is now refused or gets a 5xx in two consecutive probes. If no
//! client can be registered and the server supports client ID metadata documents, the operator's document is used.

use sealgrade_model::exchange::Kind;
use sealgrade_model::facts::WayIn;
use sealgrade_model::reading::Reader;
use sealgrade_model::reading::oauth::{Client, REDIRECT_URI};
use serde::Serialize;
use url::Url;

use super::authorization::{self, Attempt};
use super::chain::Context;
use crate::asking::clients::{ClientEvent, ClientOutcome, Kept, Query, Server, Verdict};
use crate::asking::notes::NoteKind;
use crate::asking::{Answer, Asker, Asking, Draft, TimeRule};

/// The result of the OAuth attempt.
#[derive(Clone, Copy, Default)]
pub(super) struct Granted {
    pub way_in: Option<WayIn>,
    /// The kept client has the `refresh_token` grant.
    pub refresh_grant: bool,
    /// The exchange that decided the result.
    pub exchange: Option<u8>,
}

/// Registration gave no client.
#[derive(Default)]
struct NoClient<'a> {
    /// The exchange in which it failed.
    exchange: Option<u8>,
    /// The answer to the stored client's authorization request, if registration was meant to replace that client.
    forgotten: Option<Answer<'a>>,
}

#[derive(Serialize)]
struct Registration<'r> {
    application_type: &'r str,
    client_name: &'r str,
    grant_types: &'r [&'r str],
    redirect_uris: [&'r str; 1],
    response_types: [&'r str; 1],
    #[serde(skip_serializing_if = "Option::is_none")]
    scope: Option<&'r str>,
    token_endpoint_auth_method: &'r str,
}

pub(super) fn authorize(asker: &mut Asker, context: &Context) -> Asking<Granted> {
    let Some(endpoint) = &context.server.authorization else { return Ok(Granted::default()) };
    if !context.server.pkce {
        asker.note(NoteKind::PkceNotStated, Some(context.interface), context.server_exchange);
    }
    let mut lack = NoClient::default();
    if let Some(registration) = context.server.registration.clone() {
        let server = Server { authorization: endpoint.clone(), registration };
        let query = Query { instead_of: None, interface: context.interface.to_owned(), server };
        match with_registered_client(asker, context, query)? {
            Ok(granted) => return Ok(granted),
            Err(found) => lack = found,
        }
    }
    match (context.server.client_documents, &asker.inputs.client_id_url) {
        (false, _) => Ok(Granted { exchange: lack.exchange.or(context.server_exchange), ..Granted::default() }),
        (true, Some(url)) => {
            let suffix = if lack.forgotten.is_some() { "-by-document" } else { "" };
            let attempt = authorization::attempt(asker, context, url, suffix)?;
            stand_in(asker, context, lack.forgotten.as_ref(), &attempt);
            Ok(conclude(asker, context, &attempt, None))
        }
        (true, None) => {
            asker.note(NoteKind::ClientDocumentsStated, Some(context.interface), context.server_exchange);
            Ok(Granted { way_in: Some(WayIn::OauthConsent), refresh_grant: false, exchange: context.server_exchange })
        }
    }
}

fn with_registered_client<'a>(
    asker: &mut Asker<'a>,
    context: &Context,
    query: Query,
) -> Asking<Result<Granted, NoClient<'a>>> {
    let kept = match obtain(asker, context, &query)? {
        Ok(kept) => kept,
        Err(exchange) => return Ok(Err(NoClient { exchange, forgotten: None })),
    };
    let first = authorization::attempt(asker, context, &kept.client.id, suffix(&query))?;
    let is_forgotten = first.verdict == Verdict::Refused || (first.verdict == Verdict::Failed && kept.failed_last);
    if !(kept.accepted && is_forgotten) {
        return Ok(Ok(conclude_with(asker, context, query, kept.client, &first)));
    }
    // Do not record the old client's verdict. Then, if registering a new one fails now, the next probe tries again.
    let query = Query { instead_of: Some(kept.client.id), ..query };
    let new = match obtain(asker, context, &query)? {
        Ok(new) => new.client,
        Err(exchange) => return Ok(Err(NoClient { exchange, forgotten: first.answer })),
    };
    let second = authorization::attempt(asker, context, &new.id, suffix(&query))?;
    stand_in(asker, context, first.answer.as_ref(), &second);
    Ok(Ok(conclude_with(asker, context, query, new, &second)))
}

/// Makes the new client's answer replace the one given to the old client, which the server has forgotten.
fn stand_in(asker: &mut Asker, context: &Context, forgotten: Option<&Answer>, attempt: &Attempt) {
    if let (Some(earlier), Some(later)) = (forgotten, &attempt.answer) {
        asker.replace(earlier, later);
        asker.note(NoteKind::ClientReplaced, Some(context.interface), earlier.exchange);
    }
}

/// Returns the stored client, or else registers a new one. The inner `Err` is the exchange in which registration
/// failed.
fn obtain(asker: &mut Asker, context: &Context, query: &Query) -> Asking<Result<Kept, Option<u8>>> {
    if let Some(kept) = asker.kept_client(query.clone())? {
        return Ok(Ok(kept.clone()));
    }
    let client_in = |answer: &Option<Answer>| answer.as_ref()?.reading()?.client.clone();
    let is_refusal = |answer: &Option<Answer>| {
        client_in(answer).is_none() && answer.as_ref().is_some_and(|one| one.kind != Kind::Unanswered)
    };
    let mut answer = register(asker, context, query, "register", context.scope)?;
    if is_refusal(&answer) && context.scope.is_some() {
        answer = register(asker, context, query, "register-unscoped", None)?;
    }
    let (client, exchange) = (client_in(&answer), answer.as_ref().and_then(|answer| answer.exchange));
    if is_refusal(&answer) {
        asker.note(NoteKind::RegistrationRefused, Some(context.interface), exchange);
    }
    asker.clients.push(ClientEvent { query: query.clone(), happened: ClientOutcome::Registered(client.clone()) });
    Ok(client.map(|client| Kept { accepted: false, client, failed_last: false }).ok_or(exchange))
}

/// Returns `None` if the registration endpoint is not a valid URL.
fn register<'a>(
    asker: &mut Asker<'a>,
    context: &Context,
    query: &Query,
    stage: &str,
    scope: Option<&str>,
) -> Asking<Option<Answer<'a>>> {
    let Ok(url) = Url::parse(&query.server.registration) else { return Ok(None) };
    let grants = ["authorization_code", "refresh_token"];
    let registration = Registration {
        application_type: "native",
        client_name: "sealgrade",
        grant_types: if context.server.refresh_grant == Some(false) { &grants[..1] } else { &grants },
        redirect_uris: [REDIRECT_URI],
        response_types: ["code"],
        scope,
        token_endpoint_auth_method: "none",
    };
    let draft = Draft::post(
        url,
        "application/json",
        "application/json",
        serde_json::to_string(&registration).unwrap_or_default(),
    );
    let place = format!("{stage}{}/{}", suffix(query), context.interface);
    let answer = asker.ask(place, draft, Reader::Registration, TimeRule::Other)?;
    asker.name_for_time_rules(&answer, format!("{stage}/{}", context.interface));
    Ok(Some(answer))
}

/// Like [`conclude`], and also reports the client's verdict to the workspace.
fn conclude_with(asker: &mut Asker, context: &Context, query: Query, client: Client, attempt: &Attempt) -> Granted {
    let granted = conclude(asker, context, attempt, Some(&client));
    asker.clients.push(ClientEvent { query, happened: ClientOutcome::Tried(client, attempt.verdict) });
    granted
}

fn conclude(asker: &mut Asker, context: &Context, attempt: &Attempt, client: Option<&Client>) -> Granted {
    let exchange = attempt.answer.as_ref().and_then(|answer| answer.exchange);
    if attempt.verdict == Verdict::Refused {
        asker.note(NoteKind::AuthorizationRefused, Some(context.interface), exchange);
    }
    let refresh_grant = client.is_some_and(|client| client.grants.iter().any(|grant| grant == "refresh_token"));
    Granted { way_in: attempt.way_in, refresh_grant, exchange }
}

/// The suffix that distinguishes the places of a replacement client's requests from those of the old client's.
fn suffix(query: &Query) -> &'static str {
    if query.instead_of.is_some() { "-anew" } else { "" }
}
