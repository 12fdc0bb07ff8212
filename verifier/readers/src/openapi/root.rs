//! The document's root, and the choice of one operation among a search's candidates.
//!
//! An operation is reported absent only if every part of the document that could contain it was read.

use sealgrade_model::reading::openapi::Match;
use sealgrade_model::sources::Wanted;

use super::document::{Document, Kind, Node};
use super::paths::{self, Candidate, Search};
use super::reference::{End, Resolved};
use super::servers::{Base, Fit};
use super::{operation, sniff};

pub struct Root<'a> {
    document: &'a Document<'a>,
    swagger: bool,
    /// Whether a security scheme is defined. `None` if that could not be read.
    pub schemes: Option<bool>,
}

impl<'a> Root<'a> {
    /// `None` unless the document states a version.
    pub fn new(document: &'a Document<'a>) -> Option<Self> {
        let version = |key| sniff::major_version(document.root().get_indexed(key)?.text()?.trim().as_bytes());
        let swagger = version("openapi").or_else(|| version("swagger"))? == 2;
        let mut root = Self { document, swagger, schemes: None };
        root.schemes = root.defines_a_scheme().filter(|_| !document.spent());
        Some(root)
    }

    pub(super) fn scan(&self, searches: &mut [Search<'a>]) {
        let paths = self.get("paths");
        // Only a document of webhooks has a reason to leave its paths out.
        let missing = paths.is_none() && self.get("webhooks").is_none();
        for paths in [paths, self.get("x-ms-paths")].into_iter().flatten() {
            paths::scan(paths, searches);
        }
        searches.iter_mut().for_each(|search| search.incomplete |= missing || self.document.spent());
    }

    pub(super) fn find(&self, wanted: &Wanted<'a>, search: &Search<'a>) -> Match {
        let mut doubt = search.incomplete;
        for candidate in search.candidates() {
            let item = Resolved::new(candidate.item);
            let operation = operation_in(&item, wanted).map(Resolved::new);
            if operation.is_none() && item.is_map() {
                continue;
            }
            let fit = self.fit(wanted, &candidate, operation.iter().chain([&item]));
            let elsewhere = operation.as_ref().unwrap_or(&item).end != End::Read;
            match operation {
                _ if self.document.spent() => return Match::Unread,
                Some(operation) if fit == Fit::Yes && operation.is_map() => {
                    let mut found = operation::read(&operation, &item, self.get("security"));
                    found.unread |= self.schemes.is_none() || self.document.spent();
                    return Match::Found(found);
                }
                // This candidate could not be read, and it outranks every later one.
                _ if fit == Fit::Yes && elsewhere => return Match::Unread,
                // A `$ref` target that could not be read may declare its own servers, so it might still match.
                _ => doubt |= fit != Fit::No || elsewhere && candidate.specific,
            }
        }
        if doubt || self.document.spent() { Match::Unread } else { Match::Absent }
    }

    fn get(&self, key: &str) -> Option<Node<'a>> {
        self.document.root().get_indexed(key).filter(|value| value.kind() != Kind::Null)
    }

    /// `levels` are the operation and its path item.
    fn fit<'r>(&self, wanted: &Wanted, candidate: &Candidate, levels: impl Iterator<Item = &'r Resolved<'a>>) -> Fit
    where
        'a: 'r,
    {
        let Some(path) = candidate.base else { return Fit::Maybe };
        let base = Base { document: self.document, sent_to: wanted.sent_to, path };
        let key = if self.swagger { "schemes" } else { "servers" };
        let lists = levels.filter_map(|level| level.get(key)).chain(self.get(key));
        let fit = if wanted.sent_to.is_none() && path.is_empty() {
            Fit::Yes
        } else if self.swagger {
            base.fits_host(self.get("host"), self.get("basePath"), lists)
        } else {
            base.fits_servers(lists)
        };
        if candidate.loose { fit.min(Fit::Maybe) } else { fit }
    }

    fn defines_a_scheme(&self) -> Option<bool> {
        let components = self.get("components").map(Resolved::new);
        let mut read = components.as_ref().is_none_or(|components| components.end == End::Read);
        let maps = [components.and_then(|all| all.get("securitySchemes")), self.get("securityDefinitions")];
        for schemes in maps.into_iter().flatten().map(Resolved::new) {
            if schemes.members().any(|(_, scheme)| scheme.kind() == Kind::Map) {
                return Some(true);
            }
            read &= schemes.end == End::Read;
        }
        read.then_some(false)
    }
}

/// The path item's member for the method, even a null one.
fn operation_in<'a>(item: &Resolved<'a>, wanted: &Wanted) -> Option<Node<'a>> {
    let upper = wanted.method.as_str();
    let lower = upper.to_ascii_lowercase();
    let own = [&lower, upper, "x-amazon-apigateway-any-method"].into_iter().find_map(|key| item.get(key));
    own.or_else(|| item.get("additionalOperations")?.get(upper)).or_else(|| item.target()?.get(&lower))
}
