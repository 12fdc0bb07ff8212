//! The PKCE authorization request, pushed first where the server requires it. Its redirect is never followed. After
//! `invalid_target` or `invalid_scope` it is sent once more without that parameter.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sealgrade_model::facts::WayIn;
use sealgrade_model::reading::Reader;
use sealgrade_model::reading::oauth::{Authorization, REDIRECT_URI};
use url::{Url, form_urlencoded};

use super::chain::Context;
use super::pages::ACCEPT_HTML;
use crate::asking::clients::Verdict;
use crate::asking::notes::NoteKind;
use crate::asking::{Answer, Asker, Asking, Draft, TimeRule};

pub(super) struct Attempt<'a> {
    pub verdict: Verdict,
    pub way_in: Option<WayIn>,
    /// The last answer. `None` if the endpoint is not a valid URL.
    pub answer: Option<Answer<'a>>,
}

pub(super) fn attempt<'a>(
    asker: &mut Asker<'a>,
    context: &Context,
    client_id: &str,
    suffix: &str,
) -> Asking<Attempt<'a>> {
    let (mut resource, mut scope) = (Some(context.resource.as_str()), context.scope);
    let mut stage = suffix.to_owned();
    loop {
        let answer = send(asker, context, &stage, client_id, [("resource", resource), ("scope", scope)])?;
        let (verdict, way_in) = match (answer.as_ref().and_then(outcome), &answer) {
            (Some(Authorization::InvalidTarget), Some(refusal)) if resource.is_some() => {
                asker.note(NoteKind::ResourceRefused, Some(context.interface), refusal.exchange);
                (resource, stage) = (None, stage + "-untargeted");
                continue;
            }
            (Some(Authorization::InvalidScope), Some(refusal)) if scope.is_some() => {
                asker.note(NoteKind::ScopeRefused, Some(context.interface), refusal.exchange);
                (scope, stage) = (None, stage + "-unscoped");
                continue;
            }
            (Some(Authorization::Consent), _) => (Verdict::Accepted, Some(WayIn::OauthConsent)),
            (Some(Authorization::Granted), _) => (Verdict::Accepted, Some(WayIn::OauthGranted)),
            (Some(_), _) | (None, None) => (Verdict::Refused, None),
            (None, Some(silence)) if silence.status().is_some_and(|status| status >= 500) => (Verdict::Failed, None),
            (None, Some(_)) => (Verdict::Unknown, None),
        };
        return Ok(Attempt { verdict, way_in, answer });
    }
}

fn send<'a>(
    asker: &mut Asker<'a>,
    context: &Context,
    stage: &str,
    client_id: &str,
    optional: [(&str, Option<&str>); 2],
) -> Asking<Option<Answer<'a>>> {
    let Some(mut url) = context.server.authorization.as_deref().and_then(|url| Url::parse(url).ok()) else {
        return Ok(None);
    };
    // Use the nonce itself as the PKCE challenge. Then nobody, not even the operator, knows the code verifier that is
    // needed to redeem an authorization code.
    let challenge = URL_SAFE_NO_PAD.encode(asker.inputs.nonce.as_bytes());
    let state = sealgrade_log::Digest::of(challenge.as_bytes()).hex();
    let required = [
        ("response_type", "code"),
        ("client_id", client_id),
        ("redirect_uri", REDIRECT_URI),
        ("state", &state[..32]),
        ("code_challenge", &challenge),
        ("code_challenge_method", "S256"),
    ];
    let parameters = required.into_iter().chain(optional.into_iter().filter_map(|(name, value)| Some((name, value?))));

    if let Some(push_to) = context.server.push_to.as_deref().and_then(|url| Url::parse(url).ok()) {
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(parameters).finish();
        let draft = Draft::post(push_to, "application/json", "application/x-www-form-urlencoded", form);
        let pushed = asker.ask(format!("push{stage}/{}", context.interface), draft, Reader::Push, TimeRule::Other)?;
        let Some(Authorization::Pushed(uri)) = outcome(&pushed) else { return Ok(Some(pushed)) };
        url.query_pairs_mut().extend_pairs([("client_id", client_id), ("request_uri", uri)]);
    } else {
        url.query_pairs_mut().extend_pairs(parameters);
    }
    let place = format!("authorize{stage}/{}", context.interface);
    asker.ask(place, Draft::get(url, ACCEPT_HTML), Reader::Authorization, TimeRule::Other).map(Some)
}

fn outcome<'a>(answer: &Answer<'a>) -> Option<&'a Authorization> {
    answer.reading()?.authorization.as_ref()
}
