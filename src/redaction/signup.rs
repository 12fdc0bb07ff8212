//! The secrets that a sign-up keeps only in memory (docs/signup.md): its cookies, its password, the values that a
//! form's page supplied to be sent back, and the judge's key.

use std::collections::BTreeMap;

use sealgrade_model::edition::Edition;
use sealgrade_model::exchange::{Body, Request, Response};
use sealgrade_model::headers::{Header, Headers, REDACTED};
use sealgrade_model::holding::Holder;
use sealgrade_model::listing::Listing;
use sealgrade_model::reading::Reader;
use sealgrade_model::reading::scan::ScanReader;
use sealgrade_model::reading::scan::flow::{Step, Takes};
use sealgrade_readers::Received;
use sealgrade_readers::scan::flow::{self, LiveField};
use url::{Url, form_urlencoded};

use super::echoes::Blanked;
use super::jar::{Jar, SetCookie};
use super::{Credentials, LiveResponse, ProbeSecrets};

#[derive(Clone, Default)]
pub(super) struct Session {
    jar: Jar,
    /// The cookies that one response set. They reach the jar when that response's secrets are absorbed.
    set_cookies: Vec<SetCookie>,
    /// Each form's fields, keyed by the URL of its page, which a submission sends as its referrer.
    forms: BTreeMap<String, Vec<LiveField>>,
    password: String,
    judge: Option<Credentials>,
}

impl Session {
    pub fn fill(&self, step: Step, request: &mut Request) {
        if let Some(credentials) = self.judge.as_ref().filter(|_| step == Step::Judge) {
            credentials.fill(request);
        }
        if request.headers.remove("cookie").is_some() {
            let cookies = Url::parse(&request.url).ok().and_then(|url| self.jar.header_for(&url));
            request.headers.extend(cookies.map(|cookies| ("cookie".into(), cookies.into())));
        }
        let form = request.headers.get("referer").and_then(|page| self.forms.get(page.as_ref()));
        if let Some((body, form)) = request.body.as_mut().zip(form) {
            let is_multipart = request.headers.get("content-type").is_some_and(|kind| kind.starts_with("multipart/"));
            let mut secrets = form.iter().flat_map(|field| self.secrets_of(field)).map(|text| match is_multipart {
                true => text.to_owned(),
                false => form_urlencoded::byte_serialize(text.as_bytes()).collect(),
            });
            *body = body.split(REDACTED).map(|piece| piece.to_owned() + &secrets.next().unwrap_or_default()).collect();
        }
    }

    pub fn absorb(&mut self, other: Self) {
        other.set_cookies.into_iter().for_each(|cookie| self.jar.store(cookie));
        self.forms.extend(other.forms);
    }

    /// The real values of a field's placeholders, in order.
    fn secrets_of<'s>(&'s self, field: &'s LiveField) -> impl Iterator<Item = &'s str> {
        let value = match field.takes {
            Takes::Password => Some(self.password.as_str()),
            Takes::Given => Some(field.value.as_str()),
            Takes::Email | Takes::UserName | Takes::Name => None,
        };
        (field.sealed().name == REDACTED).then_some(field.name.as_str()).into_iter().chain(value)
    }
}

impl ProbeSecrets {
    pub fn store_password(&mut self, password: String) {
        self.echoes.add(&password);
        self.signup.password = password;
    }

    /// Stores the judge's key. It is sent only to `address`'s origin, and is blanked wherever it is echoed.
    pub fn store_judge_key(&mut self, address: &Url, key: String) {
        self.echoes.add(&key);
        self.signup.judge = Some(Credentials { origin: address.origin(), token: key, tenant: None });
    }

    /// Reads and redacts a page that was requested with cookies. A form's token may equal a cookie's value, so the body
    /// is parsed unblanked, and the reading is redacted instead. The reading contains none of the page's text.
    pub(super) fn read_in_session(
        &self,
        step: Step,
        listing: &Listing,
        url: &Url,
        came: LiveResponse,
    ) -> (Response, Self) {
        let LiveResponse { status, headers: all_headers, body, cut, peer, certificate } = came;
        let reader = Reader::Scan(ScanReader::Flow(step));
        let real = self.stand_ins.real_url(url);
        let mut learnt = self.with_headers(reader, status, &all_headers);
        learnt.signup.set_cookies = SetCookie::all_in(&all_headers, &real);

        let (mut live, mut blanked) = (Headers::allowed(&all_headers), Blanked::default());
        let target = live.first(Header::Location).filter(|_| (300..400).contains(&status));
        let target = target.and_then(|target| real.join(target).ok());
        live.0.values_mut().for_each(|value| learnt.echoes.blank_text(listing, value, &mut blanked));
        let mut headers = Holder::new(listing, url, &mut |value| self.stand_ins.of(value)).headers(&live);
        let received = Received { edition: Edition::CURRENT, url: &real, status, headers: &headers, body: &body, cut };
        let mut reading = sealgrade_readers::read(reader, listing, &received);
        if let Some(flow) = reading.scan.as_mut().and_then(|content| content.flow.as_mut()) {
            if flow.form.as_ref().is_some_and(|form| form.action.is_some()) {
                let given = flow::given_in(&received.text().unwrap_or_default(), &real);
                let tokens = given.iter().filter(|field| flow::is_opaque(&field.value));
                tokens.for_each(|field| learnt.echoes.add_token(&field.value));
                learnt.signup.forms.insert(real.to_string(), given);
            }
            flow.urls_mut().for_each(|link| learnt.echoes.blank_text(listing, link, &mut blanked));
        }
        let mut stand_in_for = |value: &str| self.stand_ins.of(&blanked.restore(value));
        let reading = sealgrade_readers::hold(reading, listing, &Received { url, ..received }, &mut stand_in_for);
        let target = target.and_then(|target| learnt.sealed_location(reader, listing, url, target));
        headers.0.extend(target.map(|target| (Header::Location, target)));
        let body = Body { cut, digest: None, size: u32::try_from(body.len()).unwrap_or(u32::MAX) };
        (Response { body, certificate, headers, peer, reading, status }, learnt)
    }
}
