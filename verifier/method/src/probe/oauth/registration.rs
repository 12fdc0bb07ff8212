//! Registers a client (RFC 7591), in another form after each refusal, within the probe's limit of attempts. No reader
//! takes a client's secret, so a workspace never has one.

use sealgrade_model::edition::Change;
use sealgrade_model::exchange::Kind;
use sealgrade_model::reading::Reader;
use sealgrade_model::reading::oauth::{Client, redirect_uri};
use serde::Serialize;
use url::Url;

use super::Context;
use crate::asking::clients::{ClientEvent, ClientOutcome, Kept, Query, Server};
use crate::asking::notes::NoteKind;
use crate::asking::{Answer, Asker, Asking, Draft, TimeRule};

const MAX_ATTEMPTS: usize = 4;

/// One probe's attempts to register.
pub(super) struct Registrar<'a> {
    attempts_left: usize,
    /// The servers whose turn has not come. An attempt is saved for each.
    waiting: Vec<Server>,
    /// The last answer of each server that gave no client. Another interface does not ask it again.
    failed: Vec<(Server, Answer<'a>)>,
}

/// How a registration differs from the plainest one.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Form {
    /// Without the resource's scope, or with the server's own where the resource names none.
    other_scope: bool,
    with_secret: bool,
    localhost: bool,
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

impl<'a> Registrar<'a> {
    pub fn new(mut servers: Vec<Server>) -> Self {
        servers.sort();
        servers.dedup();
        Self { attempts_left: MAX_ATTEMPTS, waiting: servers, failed: Vec::new() }
    }

    /// Returns the stored client, or else registers a new one. The inner `Err` is the exchange in which registration
    /// failed. `localhost` says that the server is known to refuse `127.0.0.1`.
    pub fn obtain(
        &mut self,
        asker: &mut Asker<'a>,
        context: &Context,
        query: &Query,
        localhost: bool,
    ) -> Asking<Result<Kept, Option<u8>>> {
        self.waiting.retain(|server| *server != query.server);
        if let Some(kept) = asker.kept_client(query.clone())? {
            return Ok(Ok(kept.clone()));
        }
        let (client, answer) = match self.failed.iter().find(|(server, _)| *server == query.server) {
            Some((_, answer)) => {
                asker.reuse(answer);
                (None, Some(answer.clone()))
            }
            None => self.register(asker, context, query, localhost)?,
        };
        let exchange = answer.as_ref().and_then(|answer| answer.exchange);
        if let Some(answer) = answer.filter(|_| client.is_none()) {
            if answer.kind != Kind::Unanswered {
                context.note(asker, NoteKind::RegistrationRefused, exchange);
            }
            self.failed.push((query.server.clone(), answer));
        }
        asker.clients.push(ClientEvent { query: query.clone(), happened: ClientOutcome::Registered(client.clone()) });
        Ok(client.map(|client| Kept { accepted: false, client, failed_last: false }).ok_or(exchange))
    }

    /// Returns the client if one was given, and the last answer if anything was sent.
    fn register(
        &mut self,
        asker: &mut Asker<'a>,
        context: &Context,
        query: &Query,
        localhost: bool,
    ) -> Asking<(Option<Client>, Option<Answer<'a>>)> {
        let Some(Ok(url)) = context.server.registration.as_deref().map(Url::parse) else { return Ok((None, None)) };
        if self.attempts_left == 0 {
            asker.leave_unsent(context.place("register"), "the probe had used its four attempts to register");
            return Ok((None, None));
        }
        let is_capable = asker.edition.has(Change::CapableClient);
        let mut first = Form { with_secret: context.server.needs_secret, localhost, ..Form::default() };
        let (mut tried, mut last) = (Vec::new(), None);
        while let Some(form) = first.variants(context, is_capable).find(|form| !tried.contains(form)) {
            let answer = send(asker, context, query, &url, form)?;
            self.attempts_left -= 1;
            tried.push(form);
            if let Some(client) = answer.reading().and_then(|reading| reading.client.clone()) {
                return Ok((Some(Client { localhost: client.localhost || form.localhost, ..client }), Some(answer)));
            }
            if answer.reading().is_some_and(|reading| reading.redirect_refused) {
                first = Form { localhost: true, ..form };
            }
            let is_absent = is_capable && matches!(answer.status(), Some(404 | 405 | 410));
            // Such a server most likely wants a token from its owner, so the next one has more use for the attempts.
            let is_closed = !self.waiting.is_empty() && matches!(answer.status(), Some(401 | 403));
            let is_final =
                answer.kind == Kind::Unanswered || is_absent || is_closed || self.attempts_left <= self.waiting.len();
            last = Some(answer);
            if is_final {
                break;
            }
        }
        Ok((None, last))
    }
}

impl Form {
    /// This form, and those to try after it. A refusal seldom says what was wrong, so each keeps the changes before it.
    fn variants(self, context: &Context, is_capable: bool) -> impl Iterator<Item = Self> + use<> {
        let has_a_scope = context.scope.is_some() || context.server.scope.is_some();
        let rescoped = Self { other_scope: has_a_scope, ..self };
        let at_localhost = Self { localhost: true, ..rescoped };
        let others = [at_localhost, Self { with_secret: true, ..at_localhost }, Self { with_secret: true, ..rescoped }];
        [self, rescoped].into_iter().chain(others.into_iter().filter(move |_| is_capable))
    }

    fn stage(self, context: &Context) -> String {
        let scope = if context.scope.is_some() { "-unscoped" } else { "-scoped" };
        let parts = [(self.other_scope, scope), (self.with_secret, "-with-secret"), (self.localhost, "-localhost")];
        parts.into_iter().filter(|(holds, _)| *holds).fold("register".to_owned(), |stage, (_, part)| stage + part)
    }

    fn scope<'c>(self, context: &Context<'c>) -> Option<&'c str> {
        match (self.other_scope, context.scope) {
            (false, scope) => scope,
            (true, Some(_)) => None,
            (true, None) => context.server.scope.as_deref(),
        }
    }
}

fn send<'a>(asker: &mut Asker<'a>, context: &Context, query: &Query, url: &Url, form: Form) -> Asking<Answer<'a>> {
    let (grants, secret_method) = (["authorization_code", "refresh_token"], context.server.secret_method);
    let registration = Registration {
        application_type: "native",
        client_name: "sealgrade",
        grant_types: if context.server.refresh_grant == Some(false) { &grants[..1] } else { &grants },
        redirect_uris: [redirect_uri(form.localhost)],
        response_types: ["code"],
        scope: form.scope(context),
        token_endpoint_auth_method: if form.with_secret { secret_method.unwrap_or_default().as_str() } else { "none" },
    };
    let body = serde_json::to_string(&registration).unwrap_or_default();
    let draft = Draft::post(url.clone(), "application/json", "application/json", body);
    let place = context.place(&(form.stage(context) + suffix(query)));
    let answer = asker.ask(place, draft, Reader::Registration, TimeRule::Other)?;
    asker.name_for_time_rules(&answer, context.place(&form.stage(context)));
    Ok(answer)
}

/// The suffix that distinguishes the places of a replacement client's requests from those of the old client's.
pub(super) fn suffix(query: &Query) -> &'static str {
    if query.instead_of.is_some() { "-anew" } else { "" }
}
