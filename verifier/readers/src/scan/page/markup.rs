//! Tokenizes a page once, into its elements and the text that a reader without JavaScript gets. No tree is built: an
//! element knows the stretch of text that it covers, and the few kinds of ancestor that matter.

use std::ops::Range;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, State, Tokenizer, naive_next_state};
use sealgrade_log::text::clip;

const MAX_ELEMENTS: usize = 150_000;
const MAX_ATTRIBUTES: usize = 48;
/// A longer value is an inline image or an app's data.
const MAX_VALUE: usize = 2048;
/// How many unclosed elements an end tag may close.
const MAX_UNCLOSED: usize = 48;
const MAX_LABEL: usize = 160;

const VOID: [&str; 13] =
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"];
const INLINE: [&str; 11] = ["span", "b", "strong", "i", "em", "u", "bdi", "font", "small", "mark", "wbr"];
const CLOSED_BY_THE_NEXT: [&str; 7] = ["a", "p", "li", "option", "td", "dt", "dd"];

#[derive(Default)]
pub(crate) struct Document {
    /// The page's text. Each run of white space becomes one space, or one newline where a block ends.
    pub text: String,
    /// The number of characters of `text` outside any `nav`, `header` or `footer`.
    pub main_length: usize,
    nodes: Vec<Node>,
    attributes: Vec<[Range<usize>; 2]>,
    /// Names, values, and the source of scripts and titles.
    pool: String,
}

#[derive(Clone, Copy)]
pub(crate) struct Element<'d> {
    document: &'d Document,
    node: &'d Node,
}

/// The kinds of element that enclose an element, counting the element itself.
#[derive(Clone, Copy, Default)]
pub(crate) struct Within {
    pub hidden: bool,
    pub label: bool,
    pub navigation: bool,
    /// A link that has an `href`.
    pub link: bool,
    pub svg: bool,
    footer: bool,
    noscript: bool,
    template: bool,
    form: Option<u32>,
}

#[derive(Default)]
struct Node {
    name: Range<usize>,
    attributes: Range<usize>,
    /// A range in the document's `pool` if `is_raw`, and otherwise in its `text`.
    content: Range<usize>,
    is_raw: bool,
    within: Within,
}

#[derive(Default)]
struct Builder {
    document: Document,
    open: Vec<usize>,
    /// The start tag that is being read.
    tag: Option<Node>,
    takes_value: bool,
}

impl Document {
    pub fn parse(html: &str) -> Self {
        let mut builder = Builder::default();
        let emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| builder.take(event));
        let mut tokenizer = Tokenizer::new_with_emitter(html, emitter);
        while let Some(Ok(state)) = tokenizer.next() {
            tokenizer.set_state(state);
        }
        drop(tokenizer);
        builder.close_down_to(0);
        builder.document
    }

    /// The elements in the order of their start tags, except those inside a `template`.
    pub fn elements(&self) -> impl Iterator<Item = Element<'_>> {
        self.nodes.iter().filter(|node| !node.within.template).map(|node| Element { document: self, node })
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = Element<'_>> {
        self.elements().filter(move |element| element.name() == name)
    }

    pub fn title(&self) -> &str {
        self.named("title").find(|title| !title.within().svg).map_or("", Element::content)
    }

    /// The non-blank `content` values of the `meta` elements with this name or property.
    pub fn meta(&self, name: &str) -> impl Iterator<Item = &str> {
        let is_wanted = move |meta: &Element| ["name", "property", "http-equiv"].iter().any(|key| meta.is(key, name));
        self.named("meta").filter(is_wanted).map(|meta| meta.value("content")).filter(|content| !content.is_empty())
    }

    fn push_text(&mut self, text: &str, is_main: bool) {
        for c in text.chars().filter(|c| !matches!(c, '\u{200b}' | '\u{feff}' | '\u{ad}')) {
            if !c.is_whitespace() {
                self.text.push(c);
            } else if self.text.ends_with(|last: char| !last.is_whitespace()) {
                self.text.push(if c == '\n' { c } else { ' ' });
            } else {
                continue;
            }
            self.main_length += usize::from(is_main);
        }
    }

    fn keep(&mut self, text: &str) -> Range<usize> {
        self.pool.push_str(text);
        self.pool.len() - text.len()..self.pool.len()
    }
}

impl<'d> Element<'d> {
    pub fn name(self) -> &'d str {
        &self.document.pool[self.node.name.clone()]
    }

    pub fn attribute(self, name: &str) -> Option<&'d str> {
        let (pool, all) = (&self.document.pool, &self.document.attributes[self.node.attributes.clone()]);
        let [_, value] = all.iter().find(|[key, _]| key.len() == name.len() && pool[key.clone()] == *name)?;
        Some(&pool[value.clone()])
    }

    /// An attribute, trimmed. One that is missing reads as blank.
    pub fn value(self, name: &str) -> &'d str {
        self.attribute(name).unwrap_or_default()
    }

    pub fn is(self, attribute: &str, value: &str) -> bool {
        self.value(attribute).eq_ignore_ascii_case(value)
    }

    /// Whether a list such as `class` or `rel` holds this word.
    pub fn lists(self, attribute: &str, word: &str) -> bool {
        self.value(attribute).split_ascii_whitespace().any(|listed| listed.eq_ignore_ascii_case(word))
    }

    /// Its text, or a script's source.
    pub fn content(self) -> &'d str {
        let all = if self.node.is_raw { &self.document.pool } else { &self.document.text };
        all[self.node.content.clone()].trim()
    }

    /// The start of a link's or a control's label.
    pub fn label(self) -> &'d str {
        let shown = if self.name() == "input" { self.value("value") } else { self.content() };
        let names = [shown, self.value("aria-label"), self.value("title")];
        clip(names.into_iter().find(|name| !name.is_empty()).unwrap_or_default(), MAX_LABEL)
    }

    pub fn within(self) -> Within {
        self.node.within
    }

    /// Which form it is in. Many fields may share one, so what is read from the form is best kept under this number.
    pub fn form_number(self) -> Option<u32> {
        self.node.within.form
    }

    /// The form that it is in.
    pub fn form(self) -> Option<Self> {
        Some(Self { node: self.document.nodes.get(self.node.within.form? as usize)?, ..self })
    }

    /// Where a link leads, if it leads anywhere without JavaScript.
    pub fn target(self) -> Option<&'d str> {
        let href = self.value("href");
        let is_script = clip(href, 11).eq_ignore_ascii_case("javascript:");
        (!is_script && !matches!(href, "" | "#") && !href.starts_with("#/") && !href.starts_with("#!")).then_some(href)
    }

    fn is_hidden(self) -> bool {
        let is_none = |(_, rest): (_, &str)| rest.trim_start_matches([' ', ':']).starts_with("none");
        self.attribute("hidden").is_some()
            || self.is("aria-hidden", "true")
            || self.value("style").split_once("display").is_some_and(is_none)
    }
}

impl Builder {
    /// Handles one event. Returns the state that the tokenizer must switch to, if a start tag changes it.
    fn take(&mut self, event: CallbackEvent<'_>) -> Option<State> {
        let text = |bytes| str::from_utf8(bytes).unwrap_or_default();
        let document = &mut self.document;
        match event {
            _ if document.nodes.len() >= MAX_ELEMENTS => {}
            CallbackEvent::OpenStartTag { name } => {
                let (name, first) = (document.keep(text(name)), document.attributes.len());
                self.tag = Some(Node { name, attributes: first..first, ..Node::default() });
            }
            CallbackEvent::AttributeName { name } => {
                let tag = self.tag.as_mut().filter(|tag| tag.attributes.len() < MAX_ATTRIBUTES);
                self.takes_value = tag.is_some();
                tag?.attributes.end += 1;
                let name = document.keep(text(name));
                document.attributes.push([name, 0..0]);
            }
            CallbackEvent::AttributeValue { value } if self.takes_value => {
                let value = document.keep(clip(text(value).trim(), MAX_VALUE));
                document.attributes.last_mut()?[1] = value;
            }
            CallbackEvent::CloseStartTag { self_closing } => return self.start(self_closing),
            CallbackEvent::EndTag { name } => self.end(text(name)),
            CallbackEvent::String { value } => self.characters(text(value)),
            _ => {}
        }
        None
    }

    fn start(&mut self, self_closing: bool) -> Option<State> {
        let mut node = self.tag.take()?;
        let name = self.document.pool[node.name.clone()].to_owned();
        let name = name.as_str();
        if CLOSED_BY_THE_NEXT.contains(&name) && self.open.last().is_some_and(|last| self.name_of(*last) == name) {
            self.end(name);
        }
        node.within = self.within(Element { document: &self.document, node: &node });
        let is_empty = VOID.contains(&name) || (self_closing && node.within.svg);
        // To a reader without JavaScript, `noscript` holds markup.
        let state = naive_next_state(name.as_bytes()).filter(|_| !is_empty && name != "noscript");
        self.separate(name);
        node.is_raw = state.is_some();
        let start = if node.is_raw { self.document.pool.len() } else { self.document.text.len() };
        node.content = start..start;
        self.open.extend((!is_empty).then_some(self.document.nodes.len()));
        self.document.nodes.push(node);
        state
    }

    fn within(&self, element: Element) -> Within {
        let outer = self.open.last().map(|parent| self.document.nodes[*parent].within).unwrap_or_default();
        let name = element.name();
        Within {
            // Ignore hiding on `html` and `body`: such a page is only hidden until its styles load.
            hidden: outer.hidden || (!matches!(name, "html" | "body") && element.is_hidden()),
            label: outer.label || name == "label",
            navigation: outer.navigation || matches!(name, "nav" | "header") || element.is("role", "navigation"),
            link: outer.link || (name == "a" && element.target().is_some()),
            svg: outer.svg || name == "svg",
            footer: outer.footer || name == "footer",
            noscript: outer.noscript || name == "noscript",
            template: outer.template || (name == "template" && element.attribute("shadowrootmode").is_none()),
            form: if name == "form" { u32::try_from(self.document.nodes.len()).ok() } else { outer.form },
        }
    }

    fn end(&mut self, name: &str) {
        let mut innermost = self.open.iter().enumerate().rev().take(MAX_UNCLOSED);
        if let Some((depth, _)) = innermost.find(|(_, open)| self.name_of(**open) == name) {
            self.close_down_to(depth);
        }
        self.separate(name);
    }

    fn close_down_to(&mut self, depth: usize) {
        let Document { nodes, text, pool, .. } = &mut self.document;
        for open in self.open.drain(depth..) {
            nodes[open].content.end = if nodes[open].is_raw { pool.len() } else { text.len() };
        }
    }

    fn separate(&mut self, name: &str) {
        if !INLINE.contains(&name) {
            self.document.push_text(if matches!(name, "a" | "sup") { " " } else { "\n" }, false);
        }
    }

    fn characters(&mut self, text: &str) {
        let parent = self.open.last().map(|parent| &self.document.nodes[*parent]);
        let (is_raw, within) = parent.map(|parent| (parent.is_raw, parent.within)).unwrap_or_default();
        if is_raw {
            if parent.is_some_and(|parent| matches!(&self.document.pool[parent.name.clone()], "script" | "title")) {
                self.document.keep(text);
            }
        } else if !(within.template || (within.noscript && text.to_ascii_lowercase().contains("javascript"))) {
            self.document.push_text(text, !within.navigation && !within.footer);
        }
    }

    fn name_of(&self, node: usize) -> &str {
        &self.document.pool[self.document.nodes[node].name.clone()]
    }
}
