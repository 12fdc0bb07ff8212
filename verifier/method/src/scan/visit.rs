//! How checks make requests. A URL is requested once, however many checks want it, and each check cites what it looked
//! at. An unanswered request ends a check as `unmeasured`. Only a check that inspects the raw [`Attempt`] can turn one
//! into a failure.

use std::borrow::Cow;
use std::collections::HashMap;

use sealgrade_log::text::clip;
use sealgrade_model::edition::{Change, Edition};
use sealgrade_model::exchange::{Kind, Response};
use sealgrade_model::headers::Header;
use sealgrade_model::http::Cause;
use sealgrade_model::listing::Listing;
use sealgrade_model::reading::scan::page::Page;
use sealgrade_model::reading::scan::{Content, ScanReader};
use sealgrade_model::reading::{Reader, is_success};
use sealgrade_model::sources::with_path;
use url::Url;

use super::check::Verdict;
use super::files::Sightings;
use super::{Source, landing};
use crate::asking::inputs::{Inputs, Plan};
use crate::asking::{Asker, Asking, Draft, Missing, TimeRule};

pub(super) const AS_PAGE: &str = "text/html,application/xhtml+xml,*/*;q=0.8";
/// A page with a refresh to another URL and less text than this is treated as just a redirect notice.
const MAX_NOTICE: u32 = 300;
/// The statuses with which firewalls block a client.
const REFUSALS: [u16; 5] = [403, 406, 412, 418, 451];
const GATE: &str = "asks for consent, a sign-in or a check first, so the site itself was not seen";
const AS_FILE: &str = "*/*";

#[derive(Clone, Debug)]
pub(super) enum Stop {
    /// A request or look-up that the check needs has not been answered yet.
    Missing,
    Unmeasured(Cow<'static, str>),
}

pub(super) type Checking<T> = Result<T, Stop>;

pub(super) struct Visit<'v, 'a> {
    pub plan: &'a Plan,
    pub listing: &'a Listing,
    pub inputs: &'a Inputs,
    /// Where the site's files are asked for: the root of the listing's `site`, unless the whole site has moved to another
    /// of the vendor's origins.
    pub root: Url,
    pub sightings: Sightings,
    /// The request for the home page ended at a consent or sign-in page.
    is_gated: bool,
    asker: &'v mut Asker<'a>,
    home: Attempt<'a>,
    fetched: HashMap<String, Option<Attempt<'a>>>,
    sources: Vec<Source>,
}

/// The final result of a request after its redirects, whether or not it was answered.
#[derive(Clone)]
pub(super) struct Attempt<'a> {
    pub url: Url,
    /// Present even if the response counts as unanswered, as a 503 or a bot wall does.
    pub response: Option<&'a Response>,
    /// Why there was no response at all.
    pub cause: Option<Cause>,
    /// Why the request counts as unanswered.
    pub unanswered: Option<Cow<'static, str>>,
    exchange: Option<u8>,
}

/// The response to an answered request, whatever its status.
#[derive(Clone)]
pub(super) struct Seen<'a> {
    pub url: Url,
    pub response: &'a Response,
    pub content: &'a Content,
}

impl<'v, 'a> Visit<'v, 'a> {
    pub fn edition(&self) -> Edition {
        self.asker.edition
    }

    /// Starts a visit by fetching the home page, whose redirects determine the root for all other requests.
    pub fn open(asker: &'v mut Asker<'a>, plan: &'a Plan) -> Asking<Self> {
        let (listing, inputs) = (asker.listing, asker.inputs);
        let home = attempt(asker, "home".into(), Draft::get(listing.site.clone(), AS_PAGE), ScanReader::Site)?;
        let knows_gates = asker.edition.has(Change::OwnHost);
        let ask_elsewhere = |asker: &mut Asker<'a>| {
            let elsewhere = Draft::get(with_path(&listing.site, &missing_path(inputs, "host")), AS_PAGE);
            attempt(asker, "host".into(), elsewhere, ScanReader::Site)
        };
        let is_gated = knows_gates
            && (landing::is_a_gate(&listing.site, &home)
                || (landing::is_only_a_form(&home) && landing::is_only_a_form(&ask_elsewhere(asker)?)));
        let mut has_moved = home.response.is_some() && asker.may_redirect(&listing.site, &home.url);
        if has_moved && knows_gates && !landing::is_the_same_site(&listing.site, &home.url) {
            // A host that has moved as a whole redirects every path, and not only its home page.
            has_moved = !is_gated && ask_elsewhere(asker)?.url.host() == home.url.host();
        }
        let mut root = if has_moved { home.url.clone() } else { listing.site.clone() };
        root.set_path("/");
        root.set_query(None);
        let fetched = [&listing.site, &home.url].map(|url| (url.to_string(), Some(home.clone()))).into();
        let (sightings, sources) = Default::default();
        Ok(Self { plan, listing, inputs, root, sightings, is_gated, asker, home, fetched, sources })
    }

    /// Runs a check, and says which records it looked at.
    pub fn citing(&mut self, check: fn(&mut Visit) -> Checking<Verdict>) -> (Checking<Verdict>, Vec<Source>) {
        let (verdict, sightings) = (check(self), std::mem::take(&mut self.sightings));
        let quotes = self.edition().has(Change::ShownFaults);
        (
            verdict.map(|verdict| if quotes { sightings.quoted_in(verdict) } else { verdict }),
            std::mem::take(&mut self.sources),
        )
    }

    /// Runs `look` without citing its requests. Use it for requests that only decide whether a check applies, and are
    /// not evidence for its verdict.
    pub(crate) fn uncited<T>(&mut self, look: impl FnOnce(&mut Self) -> T) -> T {
        let (cited, sightings) = (self.sources.len(), self.sightings.clone());
        let found = look(self);
        self.sources.truncate(cited);
        self.sightings = sightings;
        found
    }

    pub(crate) fn home_attempt(&mut self) -> Attempt<'a> {
        self.cite(self.home.clone())
    }

    /// The answer to the request for the home page, unless that is a page in front of the site.
    pub fn landing(&mut self) -> Checking<Seen<'a>> {
        let home = self.home_attempt().answered()?;
        if self.is_gated {
            let place = format!("{}{}", home.url.host_str().unwrap_or_default(), home.url.path());
            return Err(unmeasured(format!("{} {GATE}", clip(&place, 120))));
        }
        Ok(home)
    }

    /// The home page. If that only sends a browser on to another page of the site, returns that page instead.
    pub fn home(&mut self) -> Checking<Seen<'a>> {
        let home = self.landing()?;
        match home.page().and_then(moves_to).filter(|target| self.is_own(target)) {
            Some(target) => self.get(target.as_str()).map(|next| if next.page().is_some() { next } else { home }),
            None => Ok(home),
        }
    }

    /// Like [`home`](Self::home), with the parsed page. Unmeasured if the site has no HTML home page to examine.
    pub fn home_page(&mut self) -> Checking<(Seen<'a>, &'a Page)> {
        let home = self.home()?;
        let has_a_refresh = home.response.headers.first(Header::Refresh).is_some();
        match home.page() {
            None => Err(unmeasured(format!("the site shows no home page in HTML (status {})", home.response.status))),
            Some(page)
                if moves_to(page).is_some_and(|target| target != home.url)
                    || (has_a_refresh && page.text_length < MAX_NOTICE) =>
            {
                Err(unmeasured("the home page only sends a browser elsewhere"))
            }
            Some(page) => Ok((home, page)),
        }
    }

    /// GETs a path from the root, or a whole URL.
    pub fn get(&mut self, target: &str) -> Checking<Seen<'a>> {
        self.get_attempt(target)?.answered()
    }

    pub(crate) fn get_attempt(&mut self, target: &str) -> Checking<Attempt<'a>> {
        let mut url = self.root.join(target).map_err(|_| unmeasured("the site names no valid URL"))?;
        url.set_fragment(None);
        if let Some(known) = self.fetched.get(url.as_str()).cloned() {
            return known.map(|known| self.cite(known)).ok_or(Stop::Missing);
        }
        // The `Accept` header and the reader depend only on the URL, so it does not matter which check asks first.
        let (accept, reader) = (accept_for(&url), ScanReader::for_url(&url));
        let key = url.to_string();
        let place = match key.strip_prefix(self.root.as_str()) {
            Some(path) => format!("get/{path}"),
            None if self.edition().has(Change::HeldUrls) => format!("get-elsewhere/{key}"),
            // This is also the place of a path that spells out the URL.
            None => format!("get/{key}"),
        };
        let sent = self.send(place, Draft::get(url, accept), reader);
        self.fetched.insert(key, sent.as_ref().ok().cloned());
        sent
    }

    /// The URL of a path on the site.
    pub fn at(&self, path: &str) -> Url {
        let mut url = self.root.clone();
        url.set_path(path);
        url
    }

    pub(crate) fn missing_page(&mut self) -> Checking<Seen<'a>> {
        self.get(&self.missing_path("page"))
    }

    pub(crate) fn missing_path(&self, name: &str) -> String {
        missing_path(self.inputs, name)
    }

    /// The site's own `http://` root, whose redirect is not followed.
    pub(crate) fn plain_root(&mut self) -> Checking<Attempt<'a>> {
        let mut url = self.root.clone();
        url.set_scheme("http").map_err(|()| unmeasured("the site has no http root"))?;
        self.send("plain_root".into(), Draft::get(url, AS_PAGE), ScanReader::PlainRoot)
    }

    /// Makes any other request. Checks that pass the same `place` share one request, so they must pass the same
    /// `draft`.
    pub fn send(&mut self, place: String, draft: Draft, reader: ScanReader) -> Checking<Attempt<'a>> {
        // If the home page got no response at all, reuse that failure instead of sending some seventy more requests.
        if self.home.response.is_none() && self.home.url.host() == draft.url.host() && reader.asks_the_site() {
            return Ok(self.home_attempt());
        }
        let asked =
            (self.is_gated && matches!(reader, ScanReader::Site | ScanReader::OpenApi)).then(|| draft.url.clone());
        let mut sent = attempt(self.asker, place, draft, reader)?;
        if landing::asks_for_consent(&sent)
            || asked.is_some_and(|asked| landing::is_a_gate(&asked, &sent) || landing::is_only_a_form(&sent))
        {
            sent.unanswered.get_or_insert(format!("it {GATE}").into());
        }
        let knows_401 = self.edition().has(Change::ShownFaults);
        let refuses = |status: &u16| REFUSALS.contains(status) || (knows_401 && *status == 401);
        let refusal = |one: &Attempt| one.response.map(|it| it.status).filter(refuses);
        if let Some(status) =
            refusal(&self.home).and(refusal(&sent)).filter(|_| self.home.url.host() == sent.url.host())
        {
            sent.unanswered.get_or_insert(format!("the site refuses the scan, home page and all ({status})").into());
        }
        Ok(self.cite(sent))
    }

    /// A name's TXT records.
    pub fn texts(&mut self, name: &str) -> Checking<&'a [String]> {
        if !self.plan.dns {
            return Err(unmeasured(match self.edition().has(Change::OutsideServices) {
                true => "not asked: this scanner has no DNS server set up",
                false => "no DNS server is configured",
            }));
        }
        let (position, texts) = self.asker.texts(name)?;
        self.note(Source::Lookup(position));
        texts.ok_or_else(|| unmeasured("the DNS server gave no answer"))
    }

    /// Whether a URL is on the site's origin, or on one of the vendor's domains.
    pub fn is_own(&self, url: &Url) -> bool {
        self.asker.may_redirect(&self.root, url)
    }

    fn cite(&mut self, attempt: Attempt<'a>) -> Attempt<'a> {
        attempt.exchange.into_iter().for_each(|position| self.note(Source::Exchange(position)));
        attempt
    }

    fn note(&mut self, source: Source) {
        if !self.sources.contains(&source) {
            self.sources.push(source);
        }
    }
}

impl<'a> Attempt<'a> {
    pub fn answered(self) -> Checking<Seen<'a>> {
        let (path, content) = (clip(self.url.path(), 80), self.response.and_then(|one| one.reading.scan.as_deref()));
        match (&self.unanswered, self.response.zip(content)) {
            (Some(why), _) => Err(unmeasured(format!("no answer for {path}: {why}"))),
            (None, None) => Err(unmeasured(format!("{path} holds more than a scan reads"))),
            (None, Some((response, content))) => Ok(Seen { url: self.url, response, content }),
        }
    }
}

impl<'a> Seen<'a> {
    pub fn is_success(&self) -> bool {
        is_success(self.response.status)
    }

    /// The parsed web page, if the response is a successful one.
    pub fn page(&self) -> Option<&'a Page> {
        self.content.page.as_deref().filter(|_| self.is_success())
    }
}

impl From<Missing> for Stop {
    fn from(_: Missing) -> Self {
        Self::Missing
    }
}

pub(super) fn unmeasured(why: impl Into<Cow<'static, str>>) -> Stop {
    Stop::Unmeasured(why.into())
}

/// The first hit of a lazy search. If there is none and any try was unmeasured, so is the result, since that try might
/// have been a hit.
pub(super) fn first_of<T>(tries: impl IntoIterator<Item = Checking<Option<T>>>) -> Checking<Option<T>> {
    let mut so_far = Ok(None);
    for tried in tries {
        match tried {
            Ok(None) => {}
            Err(Stop::Unmeasured(why)) => so_far = so_far.and(Err(Stop::Unmeasured(why))),
            hit_or_missing => return hit_or_missing,
        }
    }
    so_far
}

fn attempt<'a>(asker: &mut Asker<'a>, place: String, draft: Draft, reader: ScanReader) -> Asking<Attempt<'a>> {
    let only_signs_up = asker.inputs.scan.as_ref().is_some_and(|plan| plan.signup.is_some() && plan.checks.len() == 1);
    let is_shared = matches!(reader, ScanReader::Site | ScanReader::OpenApi);
    let reader = if only_signs_up && is_shared { ScanReader::ForSignup } else { reader };
    let answer = asker.ask(place, draft, Reader::Scan(reader), TimeRule::None)?;
    let unanswered = (answer.kind == Kind::Unanswered).then(|| asker.why_unanswered(&answer));
    let cause = asker.cause(&answer);
    Ok(Attempt { url: answer.url, response: answer.response, cause, unanswered, exchange: answer.exchange })
}

/// A path that no site has. It contains part of the nonce, so a site cannot predict it.
fn missing_path(inputs: &Inputs, name: &str) -> String {
    format!("/sealgrade-missing-{name}-{}", clip(&inputs.nonce.hex(), 12))
}

fn moves_to(page: &Page) -> Option<Url> {
    page.moves_to.as_ref().filter(|_| page.text_length < MAX_NOTICE)?.parse().ok()
}

fn accept_for(url: &Url) -> &'static str {
    let name = url.path().rsplit('/').next().unwrap_or_default();
    let is_file = url.path().starts_with("/.well-known/") || (name.contains('.') && !name.ends_with(".html"));
    if is_file { AS_FILE } else { AS_PAGE }
}
