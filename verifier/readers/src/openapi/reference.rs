//! Follows `$ref`s within the document. One that dangles or forms a cycle counts as unread, and so does one that names
//! another file, until that file is read.

use percent_encoding::percent_decode_str;
use sealgrade_model::edition::Change;
use sealgrade_model::holding::looks_random;
use sealgrade_model::paths::same_origin;
use sealgrade_model::reading::parts::{Reference, Role};
use url::Position;

use super::document::{Document, Kind, Node};
use crate::short;

const MAX_CHAIN: usize = 128;

/// A node together with what its `$ref` leads to.
pub struct Resolved<'a> {
    /// The node, then each target in turn. A member beside a `$ref` wins over the target's.
    pub layers: Vec<Node<'a>>,
    pub end: End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Read,
    OtherFile,
    Broken,
}

impl<'a> Resolved<'a> {
    pub fn new(mut node: Node<'a>) -> Self {
        let mut layers = vec![node];
        // A map here is a property that happens to be named `$ref`.
        while let Some(reference) = node.get("$ref").filter(|reference| reference.kind() != Kind::Map) {
            let target = reference.text().ok_or(End::Broken).and_then(|text| target(node.document, &text));
            node = match target {
                Ok(next) if layers.len() < MAX_CHAIN && layers.iter().all(|layer| layer.at != next.at) => next,
                Ok(_) => return Self { layers, end: End::Broken },
                Err(end) => return Self { layers, end },
            };
            layers.push(node);
        }
        Self { layers, end: End::Read }
    }

    /// The member, unless it is missing or null.
    pub fn get(&self, key: &str) -> Option<Node<'a>> {
        self.layers.iter().find_map(|layer| layer.get(key).filter(|value| value.kind() != Kind::Null))
    }

    /// The keys and values of every layer, without the `$ref`s themselves.
    pub fn members(&self) -> impl Iterator<Item = (Node<'a>, Node<'a>)> {
        let members = self.layers.iter().flat_map(|layer| layer.members());
        members.filter(|(name, value)| value.kind() == Kind::Map || name.text().is_none_or(|name| name != "$ref"))
    }

    /// The node that the chain ends in, if that could be read.
    pub fn target(&self) -> Option<Node<'a>> {
        self.layers.last().copied().filter(|_| self.end == End::Read)
    }

    /// Where the chain leads, if that is another file at the document's origin.
    pub(super) fn elsewhere(&self, role: Role) -> Option<Reference> {
        let last = self.layers.last().filter(|_| self.end == End::OtherFile)?;
        let own = last.document.url;
        let mut url = own.join(last.get("$ref")?.text()?.trim()).ok()?;
        let pointer = short(&percent_decode_str(url.fragment().unwrap_or_default()).decode_utf8_lossy())?;
        url.set_fragment(None);
        let is_followed = last.document.edition.has(Change::SplitDocuments)
            && same_origin(&url, own)
            // A pointer is sealed whole, since the other file is read by it.
            && !looks_random(&pointer)
            && url.username().is_empty()
            && url.password().is_none();
        Some(Reference { file: short(url.as_str()).filter(|_| is_followed)?, pointer, role })
    }

    pub(crate) fn is_map(&self) -> bool {
        self.target().is_some_and(|target| target.kind() == Kind::Map)
    }

    /// For a node that should be a map: whether it could not be resolved, or is neither a map nor null.
    pub fn is_unread(&self) -> bool {
        self.target().is_none_or(|target| !matches!(target.kind(), Kind::Map | Kind::Null))
    }
}

fn target<'a>(document: &'a Document<'a>, reference: &str) -> Result<Node<'a>, End> {
    let reference = reference.trim();
    let (file, fragment) = reference.split_once('#').unwrap_or((reference, ""));
    if !file.is_empty() {
        document.spend(16 * (file.len() + document.url.as_str().len()));
        let own = &document.url[..Position::AfterQuery];
        if !document.url.join(file).is_ok_and(|url| url.as_str() == own) {
            return Err(End::OtherFile);
        }
    }
    let pointer = percent_decode_str(fragment).decode_utf8_lossy();
    // The root cannot be a path item, parameter or schema, so an empty pointer is broken, as is a plain-name fragment.
    at_pointer(document, &pointer).filter(|_| !pointer.is_empty()).ok_or(End::Broken)
}

/// The node at a JSON pointer. An empty pointer is the root's.
pub(super) fn at_pointer<'a>(document: &'a Document<'a>, pointer: &str) -> Option<Node<'a>> {
    let mut steps = pointer.split('/');
    steps.next().filter(|before_the_slash| before_the_slash.is_empty())?;
    steps.try_fold(document.root(), |node, step| match node.kind() {
        Kind::List => node.items().nth(step.parse().ok()?),
        _ => node.get_indexed(&step.replace("~1", "/").replace("~0", "~")),
    })
}
