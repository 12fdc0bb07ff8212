//! How edition 1 builds a page: tag by tag, with no tree, so an element knows neither its parent nor what it holds. It is
//! here for stored evidence, and never changes.

use std::ops::Range;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, State, Tokenizer, naive_next_state};
use sealgrade_log::text::clip;
use sealgrade_model::reading::MAX_BODY;

use super::{Document, Element, MAX_VALUE, Node, Within, keep};

const MAX_ELEMENTS: usize = 150_000;
const MAX_ATTRIBUTES: usize = 48;
/// How many unclosed elements an end tag may close.
const MAX_UNCLOSED: usize = 48;

const VOID: [&str; 13] =
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"];
const INLINE: [&str; 11] = ["span", "b", "strong", "i", "em", "u", "bdi", "font", "small", "mark", "wbr"];
const CLOSED_BY_THE_NEXT: [&str; 7] = ["a", "p", "li", "option", "td", "dt", "dd"];

#[derive(Default)]
struct Builder {
    document: Document,
    open: Vec<usize>,
    /// The start tag that is being read.
    tag: Option<Node>,
    takes_value: bool,
}

impl Document {
    pub(crate) fn parse_as_edition1(html: &str) -> Self {
        let mut builder = Builder::default();
        let emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| builder.take(event));
        let mut tokenizer = Tokenizer::new_with_emitter(clip(html, MAX_BODY), emitter);
        while let Some(Ok(state)) = tokenizer.next() {
            tokenizer.set_state(state);
        }
        drop(tokenizer);
        builder.close_down_to(0);
        builder.document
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
        keep(&mut self.pool, text)
    }
}

impl Element<'_> {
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
        let node = self.tag.take()?;
        let name = self.document.pool[node.name.clone()].to_owned();
        let name = name.as_str();
        if CLOSED_BY_THE_NEXT.contains(&name) && self.open.last().is_some_and(|last| self.name_of(*last) == name) {
            self.end(name);
        }
        let at = self.document.nodes.len();
        self.document.nodes.push(node);
        let within = self.within(Element { document: &self.document, at });
        let mut node = Node { within, ..self.document.nodes.pop()? };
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
            form: if name == "form" { u32::try_from(element.at).ok() } else { outer.form },
            ..Within::default()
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
