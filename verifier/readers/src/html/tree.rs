//! The tree that html5ever builds. It counts the builder's work, so that parsing can stop at a limit.

use std::borrow::Cow;
use std::cell::{Cell, Ref, RefCell};
use std::ops::Range;

use html5ever::tendril::StrTendril;
use html5ever::tree_builder::{ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::{QualName, local_name, ns};

use super::parse::{FORMATTING, MAX_TAG_ATTRIBUTES};
use super::{Attribute, keep};

pub(super) type Id = u32;
pub(super) const ROOT: Id = 0;
/// On an ordinary page there are more.
const BYTES_PER_NODE: usize = 24;

#[derive(Default)]
pub(super) struct Tree {
    pub nodes: Vec<Node>,
    pub attributes: Vec<Attribute>,
    pub pool: String,
    /// The text nodes' characters.
    pub characters: String,
    /// The attributes of each start tag. The builder is given only a tag's number here.
    pub tags: Vec<Range<usize>>,
    /// The size of every element's attributes. The builder copies a tag that is left open, so this may outgrow the page.
    pub attribute_bytes: usize,
    /// That of the element that was placed last.
    pub depth: Depth,
    pub is_partial: bool,
}

pub(super) struct Node {
    /// Blank unless it is an element.
    pub name: QualName,
    pub kind: Kind,
    pub parent: Option<Id>,
    pub first_child: Option<Id>,
    pub next: Option<Id>,
    pub previous: Option<Id>,
    last_child: Option<Id>,
    depth: Depth,
    is_formatting: bool,
}

/// How many elements a node is inside, counting itself.
#[derive(Clone, Copy, Default)]
pub(super) struct Depth {
    pub all: u32,
    pub formatting: u32,
}

#[derive(Clone)]
pub(super) enum Kind {
    Root,
    Element {
        attributes: Range<usize>,
        form: Option<Id>,
    },
    Text(Range<usize>),
    /// A comment with which React opens a part of the page that may be streamed later.
    Opens,
    Closes,
}

pub(super) struct Sink {
    pub tree: RefCell<Tree>,
    /// How often the builder has looked at an element, which is what its searches take time for.
    pub steps: Cell<usize>,
}

impl Tree {
    pub fn node(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn attribute(&self, id: Id, name: &str) -> Option<&str> {
        let Kind::Element { attributes, .. } = &self.node(id).kind else { return None };
        super::attribute(&self.pool, &self.attributes[attributes.clone()], name)
    }

    pub fn children(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(self.node(id).first_child, |child| self.node(*child).next)
    }

    pub fn clear_attributes(&mut self, id: Id) {
        self.node_mut(id).kind = Kind::Element { attributes: 0..0, form: None };
    }

    pub fn detach(&mut self, id: Id) {
        let node = self.node_mut(id);
        let (Some(parent), previous, next) = (node.parent.take(), node.previous.take(), node.next.take()) else {
            return;
        };
        *self.link_after(parent, previous) = next;
        *self.link_before(parent, next) = previous;
    }

    /// Moves a node into `parent`: before `next`, or else to the end.
    pub fn insert(&mut self, id: Id, parent: Id, next: Option<Id>) {
        self.detach(id);
        let (previous, outer) = (self.link_before(parent, next).replace(id), self.node(parent).depth);
        let depth = Depth { all: outer.all + 1, formatting: outer.formatting + u32::from(self.node(id).is_formatting) };
        *self.link_after(parent, previous) = Some(id);
        let node = self.node_mut(id);
        (node.parent, node.previous, node.next, node.depth) = (Some(parent), previous, next, depth);
        self.depth = depth;
    }

    fn place(&mut self, child: NodeOrText<Id>, parent: Id, next: Option<Id>) {
        let id = match child {
            NodeOrText::AppendNode(id) => id,
            NodeOrText::AppendText(text) => {
                let (added, previous) = (keep(&mut self.characters, &text), *self.link_before(parent, next));
                if let Some(Kind::Text(before)) = previous.map(|previous| &mut self.node_mut(previous).kind)
                    && before.end == added.start
                {
                    before.end = added.end;
                    return;
                }
                self.add(Kind::Text(added))
            }
        };
        self.insert(id, parent, next);
    }

    /// The link that leads forward from `previous`, or to the first child.
    fn link_after(&mut self, parent: Id, previous: Option<Id>) -> &mut Option<Id> {
        match previous {
            Some(previous) => &mut self.node_mut(previous).next,
            None => &mut self.node_mut(parent).first_child,
        }
    }

    /// The link that leads back from `next`, or to the last child.
    fn link_before(&mut self, parent: Id, next: Option<Id>) -> &mut Option<Id> {
        match next {
            Some(next) => &mut self.node_mut(next).previous,
            None => &mut self.node_mut(parent).last_child,
        }
    }

    fn add(&mut self, kind: Kind) -> Id {
        let name = QualName::new(None, ns!(), local_name!(""));
        let (parent, first_child, last_child, next, previous, depth, is_formatting) = Default::default();
        self.nodes.push(Node { name, kind, parent, first_child, last_child, next, previous, depth, is_formatting });
        self.nodes.len() as Id - 1
    }

    /// The attributes of the tag whose number comes first in what the builder was given.
    fn attributes_of(&mut self, given: &[html5ever::Attribute]) -> Range<usize> {
        let tag = given.first().and_then(|number| self.tags.get(number.value.parse::<usize>().ok()?));
        let range = tag.cloned().unwrap_or_default();
        self.attribute_bytes += self.attributes[range.clone()].iter().flatten().map(Range::len).sum::<usize>();
        range
    }

    fn node_mut(&mut self, id: Id) -> &mut Node {
        &mut self.nodes[id as usize]
    }
}

impl Sink {
    /// `size` is the page's. Memory that is set aside and never written costs nothing, where growing costs a copy.
    pub fn new(size: usize) -> Self {
        let (nodes, characters) = (Vec::with_capacity(size / BYTES_PER_NODE), String::with_capacity(size));
        let mut tree = Tree { nodes, characters, pool: String::with_capacity(size), ..Tree::default() };
        tree.add(Kind::Root);
        Self { tree: RefCell::new(tree), steps: Cell::new(0) }
    }

    pub fn count(&self, steps: usize) {
        self.steps.set(self.steps.get() + steps);
    }
}

impl TreeSink for Sink {
    type Handle = Id;
    type Output = Tree;
    type ElemName<'a> = Ref<'a, QualName>;

    fn finish(self) -> Tree {
        self.tree.into_inner()
    }

    fn get_document(&self) -> Id {
        ROOT
    }

    fn elem_name<'a>(&'a self, id: &'a Id) -> Ref<'a, QualName> {
        self.count(1);
        Ref::map(self.tree.borrow(), |tree| &tree.node(*id).name)
    }

    fn same_node(&self, one: &Id, other: &Id) -> bool {
        self.count(1);
        one == other
    }

    fn create_element(&self, name: QualName, given: Vec<html5ever::Attribute>, _: ElementFlags) -> Id {
        let mut tree = self.tree.borrow_mut();
        let attributes = tree.attributes_of(&given);
        let id = tree.add(Kind::Element { attributes, form: None });
        let node = tree.node_mut(id);
        (node.is_formatting, node.name) = (FORMATTING.contains(&&*name.local), name);
        id
    }

    fn create_comment(&self, text: StrTendril) -> Id {
        self.tree.borrow_mut().add(if text.starts_with('/') { Kind::Closes } else { Kind::Opens })
    }

    fn create_pi(&self, _: StrTendril, _: StrTendril) -> Id {
        self.tree.borrow_mut().add(Kind::Text(0..0))
    }

    fn append(&self, parent: &Id, child: NodeOrText<Id>) {
        self.tree.borrow_mut().place(child, *parent, None);
    }

    fn append_before_sibling(&self, sibling: &Id, child: NodeOrText<Id>) {
        let mut tree = self.tree.borrow_mut();
        if let Some(parent) = tree.node(*sibling).parent {
            tree.place(child, parent, Some(*sibling));
        }
    }

    fn append_based_on_parent_node(&self, table: &Id, fallback: &Id, child: NodeOrText<Id>) {
        let has_parent = self.tree.borrow().node(*table).parent.is_some();
        if has_parent { self.append_before_sibling(table, child) } else { self.append(fallback, child) }
    }

    fn get_template_contents(&self, template: &Id) -> Id {
        *template
    }

    /// A second `html` or `body` tag adds its attributes to the first.
    fn add_attrs_if_missing(&self, id: &Id, given: Vec<html5ever::Attribute>) {
        let tree = &mut *self.tree.borrow_mut();
        let (added, start) = (tree.attributes_of(&given), tree.attributes.len());
        if let Kind::Element { attributes, .. } = &mut tree.nodes[*id as usize].kind
            && (1..=MAX_TAG_ATTRIBUTES.saturating_sub(attributes.len())).contains(&added.len())
        {
            tree.attributes.extend_from_within(attributes.clone());
            tree.attributes.extend_from_within(added);
            *attributes = start..tree.attributes.len();
        }
    }

    /// A field belongs to the form that is open, even where a table keeps it from being inside that form.
    fn associate_with_form(&self, field: &Id, owner: &Id, _: (&Id, Option<&Id>)) {
        if let Kind::Element { form, .. } = &mut self.tree.borrow_mut().node_mut(*field).kind {
            *form = Some(*owner);
        }
    }

    fn remove_from_parent(&self, id: &Id) {
        self.tree.borrow_mut().detach(*id);
    }

    fn reparent_children(&self, from: &Id, to: &Id) {
        let mut tree = self.tree.borrow_mut();
        while let Some(child) = tree.node(*from).first_child {
            self.count(4);
            tree.insert(child, *to, None);
        }
    }

    /// Such a template stays in the tree, and is shown.
    fn allow_declarative_shadow_roots(&self, _: &Id) -> bool {
        false
    }

    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}

    fn set_quirks_mode(&self, _: QuirksMode) {}

    fn parse_error(&self, _: Cow<'static, str>) {}
}
