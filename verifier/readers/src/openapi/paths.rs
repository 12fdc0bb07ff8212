//! Finds and ranks the keys of `paths` that could match the end of each wanted path, in one pass.
//!
//! Concrete segments win over templates, from the left. The prefix that a key leaves unmatched must be
//! the base path of a server.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use sealgrade_model::sources::Wanted;

use super::document::{Document, Kind, Node};
use super::pattern::{self, ANY, HOLE, ONE, Piece};
use super::reference::Resolved;

const MAX_CANDIDATES: usize = 1024;
const MAX_KEY: usize = 2048;

/// The search for one wanted path.
pub(super) struct Search<'a> {
    /// The path with its placeholders, then with their sample values filled in, if that differs.
    forms: Vec<Vec<u8>>,
    final_slash: bool,
    query: &'a str,
    /// Path items, best first.
    candidates: BTreeMap<Rank, Node<'a>>,
    /// Some keys were not looked at.
    pub incomplete: bool,
}

pub(super) struct Candidate<'a, 's> {
    pub item: Node<'a>,
    /// The base path that the server must have. `None` if the key does not determine it.
    pub base: Option<&'s [u8]>,
    /// The key matches only under the lenient rules of some routers, such as ignoring case.
    pub loose: bool,
    /// The key has a concrete segment.
    pub specific: bool,
}

/// How well a key matches. A lower rank is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    loose: bool,
    /// Two bits a segment, the first highest: concrete, partly a template, or a template.
    shape: u64,
    concrete_bytes: Reverse<usize>,
    query: Query,
    other_final_slash: bool,
    key: Rc<str>,
    form: usize,
    base_len: Option<usize>,
}

/// Some documents distinguish operations on the same path by a query or a fragment in the key.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Query {
    AsSent,
    None,
    Other,
}

/// A key of `paths`.
struct Key<'k> {
    pattern: Vec<u8>,
    /// It has a template that some routers let span segments.
    spans: bool,
    final_slash: bool,
    query: Option<&'k str>,
}

/// Tests every key of a `paths` map against every search.
pub(super) fn scan<'a>(paths: Node<'a>, searches: &mut [Search<'a>]) {
    let document = paths.document;
    let paths = Resolved::new(paths);
    let mut incomplete = !paths.is_map();
    for layer in paths.layers.iter().rev() {
        layer.each_member(&mut |name, item| {
            let Some(name) = name.text().filter(|name| name.len() <= MAX_KEY) else { return incomplete = true };
            if name.starts_with("x-") || name == "$ref" {
                return;
            }
            // Tools that assemble a document from files put such a list where the paths belong.
            incomplete |= name == "allOf" && item.kind() == Kind::List;
            document.spend((32 + name.len()) * searches.len() / 2);
            let key = Key::new(&name);
            let mut shared: Option<Rc<str>> = None;
            for search in searches.iter_mut() {
                search.offer(&key, item, &mut || shared.get_or_insert_with(|| Rc::from(&*name)).clone());
            }
        });
    }
    searches.iter_mut().for_each(|search| search.incomplete |= incomplete || document.spent());
}

impl<'a> Search<'a> {
    pub fn new(wanted: &Wanted<'a>) -> Self {
        let form = |sampled: bool| {
            let pieces = pattern::pieces(wanted.path).map(|piece| match piece {
                Piece::Text(text) => text.as_bytes(),
                Piece::Template(name) => match name.split_once('=') {
                    Some((_, sample)) if sampled => sample.as_bytes(),
                    _ => &[HOLE],
                },
            });
            pattern::normal(&pieces.collect::<Vec<_>>().concat())
        };
        let sent = wanted.sent_to.map_or_else(|| form(true), |url| pattern::normal(url.path().as_bytes()));
        let mut forms = vec![form(false), sent];
        forms.dedup();
        let query = wanted.sent_to.and_then(|url| url.query()).unwrap_or_default();
        Self { forms, final_slash: wanted.path.ends_with('/'), query, candidates: BTreeMap::new(), incomplete: false }
    }

    /// Best first.
    pub(crate) fn candidates(&self) -> impl Iterator<Item = Candidate<'a, '_>> {
        self.candidates.iter().map(|(rank, &item)| Candidate {
            item,
            base: rank.base_len.and_then(|len| self.forms.get(rank.form)?.get(..len)),
            loose: rank.loose,
            specific: rank.concrete_bytes.0 > 0,
        })
    }

    fn offer(&mut self, key: &Key, item: Node<'a>, name: &mut dyn FnMut() -> Rc<str>) {
        let fits = self.forms.iter().enumerate().flat_map(|(form, path)| {
            key.fit(path, item.document).into_iter().flatten().map(move |fit| (form, path, fit))
        });
        for (form, path, (base_len, loose)) in fits {
            item.document.spend(256 + 4 * (key.pattern.len() + path.len()));
            let query = match key.query {
                None => Query::None,
                Some(own) if own.split('&').all(|pair| self.query.split('&').any(|sent| sent == pair)) => Query::AsSent,
                Some(_) => Query::Other,
            };
            let concrete = key.pattern.iter().filter(|&byte| *byte != b'/' && !pattern::is_wild(byte));
            let rank = Rank {
                loose,
                shape: key.shape(pattern::segments(path).count()),
                concrete_bytes: Reverse(concrete.count()),
                query,
                other_final_slash: key.final_slash != self.final_slash,
                key: name(),
                form,
                base_len,
            };
            self.candidates.insert(rank, item);
            if self.candidates.len() > MAX_CANDIDATES {
                self.candidates.pop_last();
                self.incomplete = true;
            }
        }
    }
}

impl<'k> Key<'k> {
    fn new(name: &'k str) -> Self {
        let mut marked = Vec::with_capacity(name.len());
        let (mut spans, mut query) = (false, None);
        for piece in pattern::pieces(name.trim()) {
            match piece {
                // A URI template's `{?page}`.
                Piece::Template(inner) if inner.starts_with(['?', '#']) => break,
                Piece::Template(inner) => {
                    spans |= inner.contains(['*', '+', '/']);
                    marked.push(ONE);
                }
                Piece::Text(text) => {
                    let end = text.bytes().position(|byte| matches!(byte, b'?' | b'#'));
                    marked.extend(text.bytes().take(end.unwrap_or(text.len())));
                    if end.is_some() {
                        query = name.split_once(['?', '#']).map(|(_, query)| query);
                        break;
                    }
                }
            }
        }
        let mut pattern = pattern::normal(&marked);
        if pattern.iter().any(|byte| matches!(byte, b':' | b'<')) {
            pattern = with_router_templates(&pattern);
        }
        Self { pattern, spans, final_slash: marked.ends_with(b"/"), query }
    }

    /// The ways in which the key can match the end of `path`. Each gives the length of the base path before the key,
    /// and whether the match is loose.
    fn fit(&self, path: &[u8], document: &Document) -> [Option<(Option<usize>, bool)>; 2] {
        let (mut base_len, mut loose) = (path.len(), false);
        let mut theirs = pattern::segments(path);
        let fits = pattern::segments(&self.pattern).all(|own| {
            let Some(segment) = theirs.next() else { return false };
            base_len -= segment.len() + 1;
            if pattern::matches(own, segment, document) {
                return true;
            }
            loose = true;
            own.eq_ignore_ascii_case(segment) || segment == [HOLE] && own.contains(&ONE)
        });
        let exact = fits.then_some((Some(base_len), loose));
        let spanning = self.spans && {
            let widened = self.pattern.iter().map(|&byte| if byte == ONE { ANY } else { byte });
            pattern::matches(&[ANY].into_iter().chain(widened).collect::<Vec<_>>(), path, document)
        };
        [exact, spanning.then_some((None, true))]
    }

    /// See [`Rank::shape`]. The key matches the end of a path of `length` segments, whose base counts as concrete.
    fn shape(&self, length: usize) -> u64 {
        let places = pattern::segments(&self.pattern).zip((0..length).rev());
        places.filter(|(_, place)| *place < 32).fold(0, |shape, (segment, place)| {
            let class = u64::from(segment.contains(&ONE)) + u64::from(segment == [ONE]);
            shape | class << (62 - 2 * place)
        })
    }
}

/// Treats `:id` and `<id>` as templates. Generators copy that router syntax into keys.
fn with_router_templates(path: &[u8]) -> Vec<u8> {
    let segments = path.split(|&byte| byte == b'/').map(|segment| match segment {
        [b':', _, ..] | [b'<', .., b'>'] => &[ONE],
        _ => segment,
    });
    segments.collect::<Vec<_>>().join(&b'/')
}
