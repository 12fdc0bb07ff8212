//! How checks make requests. A URL is requested once, however many checks want it, and each check cites what it looked
//! at. An unanswered request ends a check as `unmeasured`. Only a check that inspects the raw [`Attempt`] can turn one
//! into a failure.

use std::borrow::Cow;
use std::collections::HashMap;

use sealgrade_log::text::clip;
use sealgrade_model::edition::{Change, Edition};
use sealgrade_model::exchange::{Kind, Response};
use sealgrade_model::http::Cause;
use sealgrade_model::listing::Listing;
use sealgrade_model::reading::format::Format;
use sealgrade_model::reading::scan::page::Page;
use sealgrade_model::reading::scan::{Content, ScanReader};
use sealgrade_model::reading::{Reader, is_success};
use url::Url;

use super::Source;
use super::check::Verdict;
use crate::asking::inputs::{Inputs, Plan};
use crate::asking::{Asker, Asking, Draft, Missing, TimeRule};

pub(super) const AS_PAGE: &str = "text/html,application/xhtml+xml,*/*;q=0.8";
/// A page with a refresh to another URL and less text than this is treated as just a redirect notice.
const MAX_NOTICE: u32 = 300;
/// The statuses with which firewalls block a client.
const REFUSALS: [u16; 5] = [403, 406, 412, 418, 451];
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
    /// The root of the origin that serves the home page, if that origin is the vendor's. Otherwise, the root of the
    /// listing's `site`.
    pub root: Url,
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
        let has_moved = home.response.is_some() && asker.may_redirect(&listing.site, &home.url);
        let mut root = if has_moved { home.url.clone() } else { listing.site.clone() };
        root.set_path("/");
        root.set_query(None);
        let fetched = [&listing.site, &home.url].map(|url| (url.to_string(), Some(home.clone()))).into();
        Ok(Self { plan, listing, inputs, root, asker, home, fetched, sources: Vec::new() })
    }

    /// Runs a check, and says which records it looked at.
    pub fn citing(&mut self, check: fn(&mut Visit) -> Checking<Verdict>) -> (Checking<Verdict>, Vec<Source>) {
        (check(self), std::mem::take(&mut self.sources))
    }

    /// Runs `look` without citing its requests. Use it for requests that only decide whether a check applies, and are
    /// not evidence for its verdict.
    pub(crate) fn uncited<T>(&mut self, look: impl FnOnce(&mut Self) -> T) -> T {
        let cited = self.sources.len();
        let found = look(self);
        self.sources.truncate(cited);
        found
    }

    pub(crate) fn home_attempt(&mut self) -> Attempt<'a> {
        self.cite(self.home.clone())
    }

    /// The home page. If that only sends a browser on to another page of the site, returns that page instead.
    pub fn home(&mut self) -> Checking<Seen<'a>> {
        let home = self.home_attempt().answered()?;
        match home.page().and_then(moves_to).filter(|target| self.is_own(target)) {
            Some(target) => self.get(target.as_str()).map(|next| if next.page().is_some() { next } else { home }),
            None => Ok(home),
        }
    }

    /// Like [`home`](Self::home), with the parsed page. Unmeasured if the site has no HTML home page to examine.
    pub fn home_page(&mut self) -> Checking<(Seen<'a>, &'a Page)> {
        let home = self.home()?;
        match home.page() {
            None => Err(unmeasured(format!("the site shows no home page in HTML (status {})", home.response.status))),
            Some(page) if moves_to(page).is_some_and(|target| target != home.url) => {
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

    /// Fetches a file. `None` if the response is HTML, empty, an error, or what the site returns for every path.
    pub fn file(&mut self, target: &str) -> Checking<Option<Seen<'a>>> {
        let seen = self.get(target)?;
        let reading = &seen.response.reading;
        let fails =
            reading.failure.is_some() && !seen.content.file.as_ref().is_some_and(|file| file.describes_a_service());
        if !seen.is_success() || matches!(reading.format, Format::Html | Format::Empty) || fails {
            return Ok(None);
        }
        Ok((!self.is_catch_all(&seen)?).then_some(seen))
    }

    /// Whether a path that cannot exist gets the same answer as `seen`. A site may treat missing files and missing
    /// pages differently, so both are tried if `seen` is not a page.
    pub(crate) fn is_catch_all(&mut self, seen: &Seen) -> Checking<bool> {
        let file = seen.content.page.is_none().then(|| self.missing_path("file") + ".txt");
        let paths = [Some(self.missing_path("page")), file].into_iter().flatten();
        let controls: Vec<_> = paths.map(|path| (self.uncited(|visit| visit.get(&path)), path)).collect();
        for (control, path) in controls {
            if !matches!(control, Err(Stop::Unmeasured(_))) && control?.is_like(seen) {
                return self.get(&path).map(|_| true);
            }
        }
        Ok(false)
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

    /// A path that no site has. It contains part of the nonce, so a site cannot predict it.
    pub(crate) fn missing_path(&self, name: &str) -> String {
        format!("/sealgrade-missing-{name}-{}", clip(&self.inputs.nonce.hex(), 12))
    }

    /// Tries `targets` in order, and returns the first `Some` from `holds`. Later targets are not requested.
    pub(crate) fn first_file<T>(
        &mut self,
        targets: impl IntoIterator<Item = impl AsRef<str>>,
        holds: impl Fn(&Seen<'a>) -> Option<T>,
    ) -> Checking<Option<T>> {
        first_of(targets.into_iter().map(|target| {
            let Some(seen) = self.file(target.as_ref())? else { return Ok(None) };
            match holds(&seen) {
                None if seen.response.body.cut => Err(unmeasured("a file is larger than a scan reads")),
                found => Ok(found),
            }
        }))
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
        let mut sent = attempt(self.asker, place, draft, reader)?;
        let refusal = |one: &Attempt| one.response.map(|it| it.status).filter(|status| REFUSALS.contains(status));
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
            return Err(unmeasured("no DNS server is configured"));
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

    /// Whether this is a success that matches `other`, allowing for a page that repeats the requested path in its text.
    fn is_like(&self, other: &Seen) -> bool {
        let (ours, theirs) = (self.response, other.response);
        let step = self.url.path().len().abs_diff(other.url.path().len());
        let echoes = |one: u32, other: u32| (0..=2).any(|times| one.abs_diff(other) as usize == times * step);
        let rest = |page: &Page| Page { canonical: None, text_length: 0, title_length: 0, ..page.clone() };
        let is_same_page = |(one, other): (&Page, &Page)| {
            echoes(one.text_length, other.text_length)
                && echoes(one.title_length, other.title_length)
                && rest(one) == rest(other)
        };
        let is_same_body = ours.body.digest.is_some() && ours.body.digest == theirs.body.digest;
        self.is_success()
            && (is_same_body
                || ours.reading == theirs.reading
                || self.page().zip(other.page()).is_some_and(is_same_page))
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

fn moves_to(page: &Page) -> Option<Url> {
    page.moves_to.as_ref().filter(|_| page.text_length < MAX_NOTICE)?.parse().ok()
}

fn accept_for(url: &Url) -> &'static str {
    let name = url.path().rsplit('/').next().unwrap_or_default();
    let is_file = url.path().starts_with("/.well-known/") || (name.contains('.') && !name.ends_with(".html"));
    if is_file { AS_FILE } else { AS_PAGE }
}
