//! Lays a tree out as a document: the elements in order, and the text in lines, as a reader gets it.

use std::collections::HashMap;
use std::mem::take;

use sealgrade_log::text::is_unprintable;

use super::tree::{Id, Kind, ROOT, Tree};
use super::visibility::{Styles, Visibility};
use super::{Document, Element, Node, Within, keep};

const MAX_MARKDOWN_LINKS: usize = 30_000;

/// What comes between two texts. Of several in a row, the widest counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    #[default]
    None,
    /// An inline element starts or ends. That may be inside a word, but two numbers or two labels do not run together.
    Edge,
    /// A link or a control starts or ends.
    Word,
    Space,
    Line,
}

/// A text that is being written.
#[derive(Default)]
struct Lines {
    text: String,
    gap: Gap,
}

struct Layout {
    tree: Tree,
    styles: Styles,
    document: Document,
    /// The seen text, and the unseen.
    lines: [Lines; 2],
    /// The element that is being filled.
    open: Option<u32>,
    /// How many `pre` and `code` elements are open.
    preformatted: usize,
    /// The position of each form, by its node.
    forms: HashMap<Id, u32>,
}

pub(super) fn of_tree(mut tree: Tree) -> Document {
    let sheets = (0..tree.nodes.len() as Id).filter(|id| &*tree.node(*id).name.local == "style");
    let sheets = sheets.filter(|id| tree.attribute(*id, "media").is_none_or(|media| matches!(media, "all" | "screen")));
    let styles = Styles::of(sheets.flat_map(|id| tree.children(id)).map(|id| characters(&tree, id)));
    let (attributes, pool, is_partial) = (take(&mut tree.attributes), take(&mut tree.pool), tree.is_partial);
    let document =
        Document { attributes, pool, is_partial, nodes: Vec::with_capacity(tree.nodes.len()), ..Document::default() };
    let seen = Lines { text: String::with_capacity(tree.characters.len() + tree.nodes.len()), gap: Gap::None };
    let (lines, forms) = ([seen, Lines::default()], HashMap::new());
    let mut layout = Layout { tree, styles, document, lines, open: None, preformatted: 0, forms };
    layout.walk();
    adopt_named_fields(&mut layout.document);
    let [seen, unseen] = layout.lines;
    Document { text: seen.text, unseen_text: unseen.text, ..layout.document }
}

/// A field may name its form by id, wherever it stands.
fn adopt_named_fields(document: &mut Document) {
    let forms = document.named("form").filter_map(|form| Some((form.attribute("id")?, form.form_number())));
    let forms: HashMap<_, _> = forms.collect();
    let fields = document.elements().filter(|element| !forms.is_empty() && element.name() != "form");
    let owners: Vec<_> =
        fields.filter_map(|field| Some((field.position(), *forms.get(field.attribute("form")?)?))).collect();
    owners.into_iter().for_each(|(field, form)| document.nodes[field].within.form = form);
}

pub(super) fn of_text(text: &str) -> Document {
    let (mut document, mut lines) = (Document::default(), Lines::default());
    let [name, href] = ["a", "href"].map(|word| keep(&mut document.pool, word));
    for piece in text.split_inclusive('[') {
        let link = piece.split_once("](").and_then(|(label, rest)| Some((label, rest.split_once(')')?.0)));
        let Some((label, target)) = link.filter(|_| document.nodes.len() < MAX_MARKDOWN_LINKS) else {
            lines.write(piece, true);
            continue;
        };
        let (start, at) = (lines.text.len(), document.nodes.len());
        lines.write(label, true);
        document.attributes.push([href.clone(), keep(&mut document.pool, target)]);
        let (content, end) = (start..lines.text.len(), at as u32 + 1);
        document.nodes.push(Node { name: name.clone(), attributes: at..at + 1, content, end, ..Node::default() });
        lines.write(&piece[label.len()..], true);
    }
    Document { text: lines.text, ..document }
}

impl Layout {
    /// Visits each node in document order, with no recursion.
    fn walk(&mut self) {
        let mut next = self.tree.node(ROOT).first_child;
        while let Some(mut id) = next {
            next = if self.enter(id) { self.tree.node(id).first_child } else { None };
            while next.is_none() && id != ROOT {
                if matches!(self.tree.node(id).kind, Kind::Element { .. }) {
                    self.leave();
                }
                (next, id) = (self.tree.node(id).next, self.tree.node(id).parent.unwrap_or(ROOT));
            }
        }
    }

    /// Returns whether what is inside the node is laid out too.
    fn enter(&mut self, id: Id) -> bool {
        let outer = self.open.map(|at| self.document.nodes[at as usize].within).unwrap_or_default();
        let Kind::Element { attributes, form } = self.tree.node(id).kind.clone() else {
            self.write(id, outer);
            return false;
        };
        let (name, at) = (&*self.tree.node(id).name.local, self.document.nodes.len());
        let node = Node { name: keep(&mut self.document.pool, name), attributes, parent: self.open, ..Node::default() };
        self.document.nodes.push(node);
        if name == "form" {
            self.forms.insert(id, at as u32);
        }
        let element = Element { document: &self.document, at };
        let mut within = within(outer, element, self.styles.visibility(element));
        within.form = form.and_then(|form| self.forms.get(&form).copied()).or(within.form);
        let is_inert = name == "template" && !element.has("shadowrootmode");
        let is_raw = matches!(name, "script" | "title" | "textarea");
        let lines = &mut self.lines[usize::from(within.unseen)];
        lines.gap = lines.gap.max(gap_around(name));
        let start = if is_raw { self.document.pool.len() } else { lines.text.len() };
        if is_raw {
            self.document.pool.extend(self.tree.children(id).map(|child| characters(&self.tree, child)));
        }
        let node = &mut self.document.nodes[at];
        (node.within, node.is_raw, node.content) = (within, is_raw, start..start);
        self.open = Some(at as u32);
        self.preformatted += usize::from(matches!(name, "pre" | "code"));
        !is_raw && !is_inert && !matches!(name, "style" | "iframe" | "noembed")
    }

    fn leave(&mut self) {
        let (Document { nodes, pool, .. }, Some(at)) = (&mut self.document, self.open) else { return };
        let end = nodes.len() as u32;
        let node = &mut nodes[at as usize];
        let (name, lines) = (&pool[node.name.clone()], &mut self.lines[usize::from(node.within.unseen)]);
        (node.end, node.content.end) = (end, if node.is_raw { pool.len() } else { lines.text.len() });
        // Two hidden texts have nothing to do with each other.
        let is_outermost = node.within.unseen && node.within.hidden_by == Some(at);
        lines.gap = lines.gap.max(if is_outermost { Gap::Line } else { gap_around(name) });
        self.preformatted -= usize::from(matches!(name, "pre" | "code"));
        self.open = node.parent;
    }

    fn write(&mut self, id: Id, within: Within) {
        let text = characters(&self.tree, id);
        // A plea to turn JavaScript on is not the page's text.
        if within.noscript && text.to_ascii_lowercase().contains("javascript") {
            return;
        }
        let written = self.lines[usize::from(within.unseen)].write(text, self.preformatted > 0);
        self.document.main_length += if within.unseen || within.navigation || within.footer { 0 } else { written };
    }
}

impl Lines {
    /// Returns how many characters were added.
    fn write(&mut self, text: &str, keeps_lines: bool) -> usize {
        let (start, mut rest) = (self.text.len(), text);
        while !rest.is_empty() {
            let (words, after) = rest.split_at(tidy_length(rest));
            if let Some(first) = words.chars().next() {
                self.close_the_gap(first);
                self.text.push_str(words);
            }
            let mut after = after.chars();
            self.gap = self.gap.max(match after.next() {
                Some('\n') if keeps_lines => Gap::Line,
                Some(between) if between.is_whitespace() => Gap::Space,
                _ => Gap::None,
            });
            rest = after.as_str();
        }
        self.text[start..].chars().count()
    }

    fn close_the_gap(&mut self, next: char) {
        let (gap, Some(last)) = (take(&mut self.gap), self.text.chars().next_back()) else { return };
        match gap {
            Gap::Line => self.text.push('\n'),
            Gap::Space => self.text.push(' '),
            Gap::Word if last.is_alphanumeric() && next.is_alphanumeric() => self.text.push(' '),
            Gap::Edge if last.is_ascii_digit() && next.is_ascii_digit() => self.text.push(' '),
            Gap::Edge if last.is_lowercase() && next.is_uppercase() => self.text.push(' '),
            _ => {}
        }
    }
}

/// The length of the text's start that can be copied as it is: words, with single spaces between them.
fn tidy_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let is_between_words =
        |at: usize| at > 0 && bytes[at] == b' ' && bytes.get(at + 1).is_some_and(u8::is_ascii_graphic);
    let is_untidy = |c: char| !c.is_ascii_graphic() && (c.is_whitespace() || is_invisible(c));
    text.char_indices().find(|(at, c)| is_untidy(*c) && !is_between_words(*at)).map_or(text.len(), |(at, _)| at)
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}' | '\u{feff}' | '\u{ad}') || is_unprintable(c)
}

fn characters(tree: &Tree, id: Id) -> &str {
    if let Kind::Text(range) = &tree.node(id).kind { &tree.characters[range.clone()] } else { "" }
}

fn within(outer: Within, element: Element, visibility: Visibility) -> Within {
    let (name, at) = (element.name(), element.position() as u32);
    Within {
        hidden: outer.hidden || visibility >= Visibility::ProbablyHidden,
        unseen: outer.unseen || visibility == Visibility::Hidden,
        hidden_by: if visibility == Visibility::Shown { outer.hidden_by } else { Some(at) },
        footer: outer.footer || name == "footer" || element.is("role", "contentinfo"),
        label: outer.label || name == "label",
        link: outer.link || (name == "a" && element.target().is_some()),
        navigation: outer.navigation || matches!(name, "nav" | "header") || element.is("role", "navigation"),
        svg: outer.svg || name == "svg",
        noscript: outer.noscript || name == "noscript",
        template: false,
        form: if name == "form" { Some(at) } else { outer.form },
    }
}

fn gap_around(name: &str) -> Gap {
    match name {
        "wbr" | "script" | "style" | "template" | "meta" | "link" => Gap::None,
        "span" | "b" | "strong" | "i" | "em" | "u" | "bdi" | "bdo" | "font" | "small" | "big" | "mark" | "code"
        | "abbr" | "data" | "time" | "nobr" | "sub" | "q" | "cite" | "kbd" | "tt" => Gap::Edge,
        "a" | "sup" | "img" | "input" | "s" | "del" | "ins" | "strike" => Gap::Word,
        _ => Gap::Line,
    }
}
