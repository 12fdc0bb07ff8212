//! The one model of a web page, for every check, the sign-up, claims, walls and `draft`. It holds the page's elements in
//! document order, and the text that a reader without JavaScript sees.

mod edition1;
mod layout;
mod parse;
mod streaming;
#[cfg(test)]
mod tests;
mod tree;
mod visibility;

use std::ops::Range;

use sealgrade_log::text::clip;
use sealgrade_model::reading::MAX_BODY;
use url::Url;

use self::parse::Extent;

/// A longer value is an inline image or an app's data.
const MAX_VALUE: usize = 2048;
const MAX_LABEL: usize = 160;
/// How many of an element's ancestors are looked at, so that a deep page takes no longer than a shallow one.
const MAX_ANCESTORS: usize = 8;

#[derive(Default)]
pub struct Document {
    /// What a reader sees. Each run of white space is one space, or one newline where a block ends.
    pub text: String,
    /// Likewise, the text that the page's own markup hides.
    pub unseen_text: String,
    /// The number of characters of `text` outside any `nav`, `header` or `footer`.
    pub main_length: usize,
    /// The page goes on past a limit, so what is not here may yet be on it.
    pub is_partial: bool,
    nodes: Vec<Node>,
    attributes: Vec<Attribute>,
    /// Names, values, and the source of scripts and titles.
    pool: String,
}

#[derive(Clone, Copy)]
pub struct Element<'d> {
    document: &'d Document,
    at: usize,
}

/// The kinds of element that enclose an element, counting the element itself.
#[derive(Clone, Copy, Default)]
pub struct Within {
    /// Surely or probably hidden.
    pub hidden: bool,
    /// Surely hidden. Its text is in `unseen_text`.
    pub unseen: bool,
    /// The position of the innermost element that keeps it from the eye, if only by moving it off the screen.
    pub hidden_by: Option<u32>,
    pub footer: bool,
    pub label: bool,
    /// A link that has an `href`.
    pub link: bool,
    pub navigation: bool,
    pub svg: bool,
    noscript: bool,
    template: bool,
    form: Option<u32>,
}

/// A name and a value, in the pool.
type Attribute = [Range<usize>; 2];

#[derive(Default)]
struct Node {
    name: Range<usize>,
    attributes: Range<usize>,
    /// A range in the pool if `is_raw`, and otherwise in the text or the unseen text.
    content: Range<usize>,
    is_raw: bool,
    within: Within,
    parent: Option<u32>,
    /// The position of the first element after it that it does not enclose.
    end: u32,
}

impl Document {
    /// Parses as a browser that runs no script does, so `noscript` holds markup.
    pub fn parse(html: &str) -> Self {
        let mut document = Self::of_extent(html, Extent::Whole);
        document.is_partial |= html.len() > MAX_BODY;
        document
    }

    /// Parses up to the end of the head, as a browser that runs scripts does: an image in a `noscript` does not end it.
    pub fn parse_head(html: &str) -> Self {
        Self::of_extent(html, Extent::Head)
    }

    /// Plain text or markdown, whose links become `a` elements.
    pub fn of_text(text: &str) -> Self {
        layout::of_text(clip(text, MAX_BODY))
    }

    fn of_extent(html: &str, extent: Extent) -> Self {
        let mut tree = parse::parse(clip(html.trim_start_matches('\u{feff}'), MAX_BODY), extent);
        streaming::move_into_place(&mut tree);
        layout::of_tree(tree)
    }

    /// The elements in document order, except those inside a `template`.
    pub fn elements(&self) -> impl Iterator<Item = Element<'_>> + Clone {
        (0..self.nodes.len()).map(|at| Element { document: self, at }).filter(|element| !element.within().template)
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = Element<'_>> {
        self.elements().filter(move |element| element.node().name.len() == name.len() && element.name() == name)
    }

    /// What relative URLs resolve against: the first valid `<base href>`, or else the page's own URL.
    pub fn base(&self, url: &Url) -> Url {
        self.named("base").find_map(|base| url.join(base.attribute("href")?).ok()).unwrap_or_else(|| url.clone())
    }

    pub fn title(&self) -> &str {
        self.named("title").find(|title| !title.within().svg).map_or("", Element::content)
    }

    /// The non-blank `content` values of the `meta` elements with this name or property.
    pub fn meta(&self, name: &str) -> impl Iterator<Item = &str> {
        let is_wanted = move |meta: &Element| ["name", "property", "http-equiv"].iter().any(|key| meta.is(key, name));
        self.named("meta").filter(is_wanted).map(|meta| meta.value("content")).filter(|content| !content.is_empty())
    }

    /// The text with line breaks in place of some elements' own, so that every span stays where it is. Only the first `most`
    /// bytes of the rest are kept.
    pub fn text_without(&self, most: usize, is_left_out: impl Fn(Element) -> bool) -> String {
        let (mut text, mut room) = (String::new(), most);
        let mut copy_up_to = |text: &mut String, end: usize| {
            let copied = clip(&self.text[text.len()..end], room);
            room -= copied.len();
            text.push_str(copied);
        };
        for element in self.elements() {
            let span = element.span().filter(|span| span.start >= text.len() && !span.is_empty());
            if let Some(span) = span.filter(|_| is_left_out(element)) {
                copy_up_to(&mut text, span.start);
                text.extend(std::iter::repeat_n('\n', span.end - text.len()));
            }
        }
        copy_up_to(&mut text, self.text.len());
        text
    }

    fn element(&self, at: u32) -> Option<Element<'_>> {
        ((at as usize) < self.nodes.len()).then_some(Element { document: self, at: at as usize })
    }
}

impl<'d> Element<'d> {
    /// Its place in document order.
    pub fn position(self) -> usize {
        self.at
    }

    /// Its own position, and those of the elements inside it.
    pub fn positions(self) -> Range<usize> {
        self.at..self.node().end as usize
    }

    pub fn name(self) -> &'d str {
        &self.document.pool[self.node().name.clone()]
    }

    /// An attribute as it is written.
    pub fn attribute(self, name: &str) -> Option<&'d str> {
        attribute(&self.document.pool, &self.document.attributes[self.node().attributes.clone()], name)
    }

    pub fn has(self, attribute: &str) -> bool {
        self.attribute(attribute).is_some()
    }

    /// The start of an attribute, trimmed. One that is missing reads as blank.
    pub fn value(self, name: &str) -> &'d str {
        self.attribute(name).map_or("", |value| clip(value, MAX_VALUE).trim())
    }

    pub fn is(self, attribute: &str, value: &str) -> bool {
        self.value(attribute).eq_ignore_ascii_case(value)
    }

    /// Whether a list such as `class` or `rel` holds this word.
    pub fn lists(self, attribute: &str, word: &str) -> bool {
        self.value(attribute).split_ascii_whitespace().any(|listed| listed.eq_ignore_ascii_case(word))
    }

    /// Its text, or a script's source. That of a shown element leaves out what is hidden inside it.
    pub fn content(self) -> &'d str {
        let (document, node) = (self.document, self.node());
        let all = match (node.is_raw, node.within.unseen) {
            (true, _) => &document.pool,
            (false, true) => &document.unseen_text,
            (false, false) => &document.text,
        };
        all[node.content.clone()].trim()
    }

    /// Where its text lies in the document's `text`. `None` if it is not there.
    pub fn span(self) -> Option<Range<usize>> {
        Some(self.node()).filter(|node| !node.is_raw && !node.within.unseen).map(|node| node.content.clone())
    }

    /// The start of a link's or a control's label.
    pub fn label(self) -> &'d str {
        let shown = if self.name() == "input" { self.value("value") } else { self.content() };
        let named = || ["aria-label", "title"].map(|name| self.value(name)).into_iter().find(|name| !name.is_empty());
        clip(if shown.is_empty() { named().unwrap_or_default() } else { shown }, MAX_LABEL)
    }

    pub fn within(self) -> Within {
        self.node().within
    }

    pub fn parent(self) -> Option<Self> {
        self.document.element(self.node().parent?)
    }

    /// Its nearest ancestors, from the parent up.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |element| element.parent()).take(MAX_ANCESTORS)
    }

    pub fn next_sibling(self) -> Option<Self> {
        self.document.element(self.node().end).filter(|next| next.node().parent == self.node().parent)
    }

    /// The elements inside it.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        self.positions().skip(1).map(move |at| Self { at, ..self })
    }

    /// Which form it belongs to. Many fields may share one, so what is read from the form is best kept under this number.
    pub fn form_number(self) -> Option<u32> {
        self.within().form
    }

    /// The form that it belongs to.
    pub fn form(self) -> Option<Self> {
        self.document.element(self.form_number()?)
    }

    /// Where a link leads, if it leads anywhere without JavaScript.
    pub fn target(self) -> Option<&'d str> {
        let href = self.value("href");
        let is_script = clip(href, 11).eq_ignore_ascii_case("javascript:");
        (!is_script && !matches!(href, "" | "#") && !href.starts_with("#/") && !href.starts_with("#!")).then_some(href)
    }

    /// Whether it sends its form when pressed.
    pub fn is_submit(self) -> bool {
        match self.name() {
            "button" => !self.is("type", "button") && !self.is("type", "reset"),
            "input" => self.is("type", "submit") || self.is("type", "image"),
            _ => false,
        }
    }

    fn node(self) -> &'d Node {
        &self.document.nodes[self.at]
    }
}

/// Of two attributes with one name, the first counts.
fn attribute<'p>(pool: &'p str, among: &[Attribute], name: &str) -> Option<&'p str> {
    let [_, value] = among.iter().find(|[key, _]| key.len() == name.len() && pool[key.clone()] == *name)?;
    Some(&pool[value.clone()])
}

fn keep(pool: &mut String, text: &str) -> Range<usize> {
    pool.push_str(text);
    pool.len() - text.len()..pool.len()
}
