//! A page as a flat list of elements over its visible text, bounded in depth and size.

use std::collections::BTreeMap;
use std::ops::Range;

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};
use sealgrade_log::text::{clip, is_unprintable};
use url::Url;

use super::words::Words;

const MAX_ELEMENTS: usize = 30_000;
const MAX_DEPTH: usize = 128;
/// The most of an element's text, or of an attribute, that is searched for words.
const MAX_LABEL: usize = 300;
const VOID: [&str; 10] = ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta"];
const INLINE: [&str; 10] = ["a", "abbr", "b", "code", "em", "i", "mark", "small", "span", "strong"];
const UNSEEN: [&str; 6] = ["script", "style", "noscript", "template", "svg", "iframe"];
const HIDING_CLASSES: &[&str] = word_list!("flow/hiding-classes");

pub(super) struct Dom<'u> {
    pub url: &'u Url,
    /// What relative URLs resolve against.
    pub base: Url,
    /// In the order of their start tags.
    pub elements: Vec<Element>,
    /// The visible text, with one line for each block element.
    pub text: String,
    pub scripts: String,
}

#[derive(Default)]
pub(super) struct Element {
    pub name: String,
    pub parent: Option<usize>,
    /// The enclosing form.
    pub form: Option<usize>,
    /// The innermost element that hides it, which may be itself.
    pub hidden_by: Option<usize>,
    pub is_in_footer: bool,
    pub span: Range<usize>,
    attributes: BTreeMap<String, String>,
}

impl<'u> Dom<'u> {
    pub fn parse(html: &str, url: &'u Url) -> Self {
        let mut emitter = DefaultEmitter::default();
        emitter.naively_switch_states(true);
        let (mut dom, mut open, mut form) = (Self::of_text("", url), Vec::<usize>::new(), None);
        // The depth of the outermost open element whose text is not shown, such as a `script`.
        let mut unseen_from = None;
        for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
            match token {
                Token::StartTag(_) if dom.elements.len() == MAX_ELEMENTS => break,
                Token::StartTag(tag) => {
                    let (at, is_closed) = (dom.elements.len(), tag.self_closing && tag.name == b"svg");
                    form = form.or((tag.name == b"form").then_some(at));
                    dom.start(tag, open.last().copied(), form);
                    let name = dom.elements[at].name.as_str();
                    if !VOID.contains(&name) && !is_closed && open.len() < MAX_DEPTH {
                        unseen_from = unseen_from.or(UNSEEN.contains(&name).then_some(open.len()));
                        open.push(at);
                    }
                }
                Token::EndTag(tag) => {
                    form = form.filter(|_| tag.name != b"form");
                    if let Some(depth) = open.iter().rposition(|at| dom.elements[*at].name.as_bytes() == *tag.name) {
                        open.drain(depth..).for_each(|at| dom.end(at));
                        unseen_from = unseen_from.filter(|from| *from < depth);
                    }
                }
                Token::String(text) if unseen_from.is_none() => dom.add(&String::from_utf8_lossy(&text), false),
                Token::String(text) if open.last().is_some_and(|at| dom.elements[*at].name == "script") => {
                    dom.scripts += &String::from_utf8_lossy(&text);
                }
                _ => {}
            }
        }
        open.into_iter().for_each(|at| dom.end(at));
        let base = dom.all("base").find_map(|base| url.join(base.short("href")).ok());
        Self { base: base.unwrap_or(dom.base), ..dom }
    }

    /// Builds a `Dom` from plain text. Each markdown link becomes an `a` element.
    pub(crate) fn of_text(text: &str, url: &'u Url) -> Self {
        let mut dom =
            Self { url, base: url.clone(), elements: Vec::new(), text: String::new(), scripts: String::new() };
        for piece in text.split_inclusive('[') {
            let start = dom.text.len();
            let link = piece.split_once("](").and_then(|(label, rest)| Some((label, rest.split_once(')')?.0)));
            let Some((label, href)) = link.filter(|_| dom.elements.len() < MAX_ELEMENTS) else {
                dom.add(piece, true);
                continue;
            };
            dom.add(label, true);
            let (attributes, span) = ([("href".into(), href.into())].into(), start..dom.text.len());
            dom.elements.push(Element { name: "a".into(), attributes, span, ..Element::default() });
            dom.add(&piece[label.len()..], true);
        }
        dom
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &Element> {
        self.elements.iter().filter(move |element| element.name == name)
    }

    /// Links and buttons.
    pub fn controls(&self) -> impl Iterator<Item = &Element> {
        self.elements.iter().filter(|one| {
            matches!(one.name.as_str(), "a" | "button" | "summary")
                || (one.name == "input" && matches!(one.kind().as_str(), "submit" | "button" | "image"))
        })
    }

    /// The start of an element's text.
    pub fn text_of(&self, element: &Element) -> &str {
        clip(&self.text[element.span.clone()], MAX_LABEL).trim()
    }

    /// The words that label a control.
    pub fn label(&self, control: &Element) -> Words {
        let value = if control.name == "input" { control.short("value") } else { "" };
        Words::of_all([self.text_of(control), value, control.short("aria-label"), control.short("title")])
    }

    /// The words that describe the page's subject: its path, title and main headings.
    pub fn subject(&self) -> Words {
        let headings = self.elements.iter().filter(|one| matches!(one.name.as_str(), "title" | "h1"));
        Words::of_all(headings.take(4).map(|heading| self.text_of(heading)).chain([self.url.path()]))
    }

    pub fn resolve(&self, target: &str) -> Option<Url> {
        let mut url = self.base.join(target.trim()).ok()?;
        url.set_fragment(None);
        matches!(url.scheme(), "http" | "https").then_some(url)
    }

    fn start(&mut self, tag: StartTag<()>, parent: Option<usize>, form: Option<usize>) {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let attributes = tag.attributes.iter().map(|(name, value)| (text(name), text(value))).collect();
        let mut element = Element { name: text(&tag.name), parent, form, attributes, ..Element::default() };
        let above = parent.map(|at| &self.elements[at]);
        element.hidden_by = element.hides().then_some(self.elements.len()).or(above.and_then(|one| one.hidden_by));
        element.is_in_footer = element.name == "footer" || above.is_some_and(|one| one.is_in_footer);
        if !INLINE.contains(&element.name.as_str()) {
            self.add("\n", true);
        }
        element.span = self.text.len()..self.text.len();
        self.elements.push(element);
    }

    fn end(&mut self, at: usize) {
        self.elements[at].span.end = self.text.len();
        if !INLINE.contains(&self.elements[at].name.as_str()) {
            self.add("\n", true);
        }
    }

    fn add(&mut self, text: &str, keeps_lines: bool) {
        for c in text.chars() {
            if c == '\n' && keeps_lines {
                self.text.extend((!self.text.ends_with('\n')).then_some('\n'));
            } else if c.is_whitespace() || is_unprintable(c) {
                self.text.extend((!self.text.ends_with([' ', '\n'])).then_some(' '));
            } else {
                self.text.push(c);
            }
        }
    }
}

impl Element {
    pub fn get(&self, attribute: &str) -> Option<&str> {
        self.attributes.get(attribute).map(String::as_str)
    }

    pub fn has(&self, attribute: &str) -> bool {
        self.attributes.contains_key(attribute)
    }

    /// The start of an attribute's value, or an empty string if it is missing.
    pub fn short(&self, attribute: &str) -> &str {
        clip(self.get(attribute).unwrap_or_default(), MAX_LABEL).trim()
    }

    pub fn words(&self, attributes: &[&str]) -> Words {
        Words::of_all(attributes.iter().map(|attribute| self.short(attribute)))
    }

    /// Its `type`.
    pub fn kind(&self) -> String {
        self.short("type").to_ascii_lowercase()
    }

    fn hides(&self) -> bool {
        let style = self.short("style").to_ascii_lowercase().replace(' ', "");
        self.has("hidden")
            || self.name == "template"
            || self.short("aria-hidden") == "true"
            || ["display:none", "visibility:hidden", "left:-"].iter().any(|rule| style.contains(rule))
            || self.short("class").split_whitespace().any(|class| HIDING_CLASSES.contains(&class))
    }
}
