//! When a response is the file that was asked for, and what is said of one that is not.

use sealgrade_log::text::clip;
use sealgrade_model::edition::Change;
use sealgrade_model::reading::format::Format;
use sealgrade_model::reading::scan::page::Page;

use super::check::{CheckResult, Verdict};
use super::visit::{Checking, Seen, Stop, Visit, first_of, unmeasured};

/// What a check met where it looked for a file. Its verdict quotes that, unless it passes.
#[derive(Clone, Default)]
pub(super) struct Sightings {
    /// The first file that does not parse, and where.
    broken: Option<String>,
    /// The first answer that was neither a file nor a plain "not found".
    instead: Option<String>,
}

impl Sightings {
    pub fn quoted_in(self, verdict: Verdict) -> Verdict {
        let (result, says) = match (verdict.result, self.broken, self.instead) {
            (CheckResult::Fail | CheckResult::NotApplicable, Some(broken), _) => (CheckResult::Fail, broken),
            (CheckResult::Partial, Some(seen), _) | (CheckResult::Fail, None, Some(seen)) => {
                (verdict.result, format!("{} ({seen})", verdict.says))
            }
            _ => return verdict,
        };
        Verdict { result, says: says.into(), ..verdict }
    }
}

impl<'a> Visit<'_, 'a> {
    /// Fetches a file. `None` if the response is HTML, empty, an error, or what the site returns for every path.
    pub fn file(&mut self, target: &str) -> Checking<Option<Seen<'a>>> {
        let seen = self.get(target)?;
        let (reading, file) = (&seen.response.reading, seen.content.file.as_ref());
        let fails = reading.failure.is_some() && !file.is_some_and(|file| file.describes_a_service());
        let instead = match (seen.response.status, reading.format) {
            (404 | 410, _) => return Ok(None),
            (status, _) if !seen.is_success() => self.refusal(&seen).map(|()| format!("with status {status}"))?,
            (_, Format::Html) => "with a web page".into(),
            (_, Format::Empty) => "with nothing".into(),
            _ if fails => "with an error".into(),
            _ if self.is_catch_all(&seen)? => "as every path does".into(),
            _ => {
                let fault = file.and_then(|file| file.fault);
                let broken = fault.map(|place| format!("{} does not parse, at {place}", clip(seen.url.path(), 80)));
                self.sightings.broken = self.sightings.broken.take().or(broken);
                return Ok(Some(seen));
            }
        };
        self.sightings.instead.get_or_insert_with(|| format!("{} answers {instead}", clip(target, 80)));
        Ok(None)
    }

    /// Many servers refuse every path that they lack. One that refuses only this path may well have the file.
    fn refusal(&mut self, seen: &Seen) -> Checking<()> {
        let status = seen.response.status;
        if !matches!(status, 401 | 403 | 451) || !self.edition().has(Change::ShownFaults) {
            return Ok(());
        }
        let name = seen.url.path().rsplit('/').next().unwrap_or_default();
        let ending = name.rfind('.').map_or("", |dot| clip(&name[dot..], 8));
        let neighbour = seen.url.join(&format!(".{}{ending}", self.missing_path("file")));
        match neighbour.map(|neighbour| self.get(neighbour.as_str())) {
            Ok(control) if control.as_ref().map_err(Clone::clone)?.response.status == status => Ok(()),
            _ => Err(unmeasured(format!("{} may be there, but is refused ({status})", clip(seen.url.path(), 80)))),
        }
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
                None => {
                    self.sightings
                        .instead
                        .get_or_insert_with(|| format!("{} holds something else", clip(target.as_ref(), 80)));
                    Ok(None)
                }
                found => Ok(found),
            }
        }))
    }
}

impl Seen<'_> {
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
