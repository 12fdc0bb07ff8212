//! Sends the form: once, only to the proved domain, and never past a CAPTCHA.

use sealgrade_log::text::clip;
use sealgrade_model::headers::REDACTED;
use sealgrade_model::reading::scan::flow::{Captcha, Form, Sign, Step, Takes};
use url::{Url, form_urlencoded};

use super::form::{self, SignupRoute};
use super::permission::Permission;
use super::{Page, open, send};
use crate::asking::Draft;
use crate::scan::visit::{AS_PAGE, Checking, Visit, unmeasured};

const BOUNDARY: &str = "sealgrade-form-boundary";
const MULTIPART: &str = "multipart/form-data; boundary=sealgrade-form-boundary";

pub(super) enum Outcome<'a> {
    /// Contains the pages that the new user has been shown.
    SignedIn(Vec<Page<'a>>),
    AskedToVerify,
    Refused {
        status: u16,
        captcha: Option<Captcha>,
    },
}

pub(super) fn submit<'a>(visit: &mut Visit<'_, 'a>, permission: &Permission) -> Checking<Outcome<'a>> {
    let not_sent = |why: &str| unmeasured(format!("nothing was submitted: {why}"));
    let SignupRoute { page, lapse, .. } = form::way(visit)?;
    let form = page.flow.form.as_ref().ok_or_else(|| not_sent("there are only OAuth buttons"))?;
    if let Some(captcha) = page.flow.captcha {
        return Err(not_sent(&format!("{captcha} guards the form")));
    }
    if let Some(why) =
        lapse.as_deref().or(page.flow.is_partial.then_some("the page is larger or deeper than a scan reads"))
    {
        return Err(not_sent(why));
    }
    let action = form.action.as_deref().and_then(|action| Url::parse(action).ok());
    let action = action.ok_or_else(|| not_sent("only a script can send the form"))?;
    if form.needs_more {
        return Err(not_sent("the form requires a field that a scan cannot fill in, such as a telephone number"));
    }
    if let Some(other) = [&action, &page.url].into_iter().find(|url| !permission.covers(url)) {
        let origin = other.origin().ascii_serialization();
        return Err(not_sent(&format!("the form is at {}, off the proved domain", clip(&origin, 100))));
    }
    let kind = if form.is_multipart { MULTIPART } else { "application/x-www-form-urlencoded" };
    let draft = Draft::post(action, AS_PAGE, kind, body(form, clip(&visit.inputs.nonce.hex(), 12)));
    let draft = draft.header("origin", page.url.origin().ascii_serialization()).header("referer", page.url.to_string());
    let reply = send(visit, Step::Account, "submit", draft)?;
    outcome(visit, permission, &page, reply)
}

fn outcome<'a>(
    visit: &mut Visit<'_, 'a>,
    permission: &Permission,
    from: &Page,
    reply: Page<'a>,
) -> Checking<Outcome<'a>> {
    let shows = |sign| reply.flow.shows(sign);
    let is_member = |page: &Page| page.flow.shows(Sign::SignOut) && permission.covers(&page.url);
    let is_back = shows(Sign::SignUpForm) && !shows(Sign::SignOut);
    let refused = Outcome::Refused { status: reply.status, captcha: reply.flow.captcha };
    if shows(Sign::Credential) && reply.is_there() && !is_back {
        return Ok(Outcome::SignedIn(vec![reply]));
    }
    if shows(Sign::AsksToVerify) && !(is_back && (shows(Sign::Error) || !reply.is_there())) {
        return Ok(Outcome::AskedToVerify);
    }
    let is_inside = shows(Sign::Dashboard) || shows(Sign::CreateKey);
    let is_welcome = is_inside && !is_back && !shows(Sign::PasswordField) && !shows(Sign::Error);
    if is_member(&reply) || (is_welcome && reply.is_there() && permission.covers(&reply.url)) {
        return Ok(Outcome::SignedIn(vec![reply]));
    }
    // An inconclusive reply may still have started a session. If so, the home page will show it.
    let root = from.url.join("/").map_err(|_| unmeasured("the site has no root"))?;
    if !is_back && reply.url != root {
        let home = open(visit, Step::Account, &root)?;
        if is_member(&home) {
            return Ok(Outcome::SignedIn(vec![reply, home]));
        }
    }
    // The form may be shown again under a message that asks to verify.
    if let Some(why) = form::why_unread(&reply).filter(|_| reply.is_there() && !shows(Sign::Error)) {
        return Err(why);
    }
    if is_back || shows(Sign::Error) || !reply.is_there() || reply.flow.captcha.is_some() {
        return Ok(refused);
    }
    Err(unmeasured("the form was taken, but what followed shows no session, no refusal and no request to verify"))
}

/// The form's body as it is sealed, with placeholders. The prober substitutes the real values when it sends it.
fn body(form: &Form, nonce: &str) -> String {
    let name = format!("sealgrade-probe-{nonce}");
    let encoded = |text: &str| match text {
        _ if form.is_multipart || text == REDACTED => text.to_owned(),
        _ => form_urlencoded::byte_serialize(text.as_bytes()).collect(),
    };
    let pairs = form.fields.iter().map(|field| {
        let value = match field.takes {
            Takes::Email => &format!("{name}@example.com"),
            // Many sites allow only letters and digits in a user name, and at most twenty of them.
            Takes::UserName => &format!("sealgrade{}", clip(nonce, 10)),
            Takes::Name => "Sealgrade Probe",
            Takes::Password | Takes::Given => REDACTED,
        };
        (encoded(&field.name), encoded(value))
    });
    if !form.is_multipart {
        return pairs.map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("&");
    }
    let parts = pairs.map(|(name, value)| {
        format!("--{BOUNDARY}\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n")
    });
    parts.chain([format!("--{BOUNDARY}--\r\n")]).collect()
}
