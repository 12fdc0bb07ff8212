//! Runs html5ever's tree construction over a page, within limits.
//!
//! The tokens come from html5gum. html5ever's own tokenizer compares each attribute of a tag with all those before it, and
//! cannot be stopped inside a tag, so one tag of a few megabytes would take it minutes.

use std::collections::HashMap;
use std::ops::Range;

use html5ever::tendril::StrTendril;
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{Doctype, Tag, TagKind, Token, TokenSink, TokenSinkResult};
use html5ever::tree_builder::{TreeBuilder, TreeBuilderOpts, TreeSink};
use html5ever::{Attribute, LocalName, QualName, local_name, ns};
use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Emitter, ForwardingEmitter, Span, State, Tokenizer};

use super::keep;
use super::tree::{Id, Sink, Tree};

/// Elements and pieces of text.
const MAX_NODES: usize = 250_000;
/// The builder makes copies of tags that are left open. A short page may come to this many nodes more than it has bytes.
const SPARE_NODES: usize = 10_000;
const MAX_DEPTH: u32 = 8192;
/// A tag makes the builder search the elements that are open, so a deep page costs more steps than a wide one. These are
/// enough for about 2,000 blocks inside one another.
const STEPS: usize = 8_000_000;
const STEPS_PER_BYTE: usize = 8;
pub(super) const MAX_TAG_ATTRIBUTES: usize = 256;
const MAX_ATTRIBUTES: usize = 400_000;
const MAX_ATTRIBUTE_BYTES: usize = 8 << 20;
/// What it costs, in steps, to compare a formatting tag with one that is open.
const STEPS_TO_COMPARE: usize = 24;

/// The tags that are opened again after a block has closed them.
pub(super) const FORMATTING: [&str; 14] =
    ["a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"];
/// The attributes that tree construction itself looks at, each with its tag.
const STEERING: [(&str, &str); 4] = [("input", "type"), ("font", "color"), ("font", "face"), ("font", "size")];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    Whole,
    Head,
}

/// What the tokenizer must do after a token.
enum Next {
    SwitchTo(State),
    Stop,
}

/// Spares the tokenizer its checks for parse errors, which take a tenth of the time and change no token.
struct Quiet<E>(E);

struct Parser {
    builder: TreeBuilder<Id, Sink>,
    extent: Extent,
    /// The page's, in bytes.
    size: usize,
    /// The start tag that is being read: its name, and where its attributes start.
    tag: Option<(LocalName, usize)>,
    /// The builder reopens at most three formatting tags that are alike, so such tags must share a number.
    formatting_tags: HashMap<String, usize>,
    has_stopped: bool,
}

pub(super) fn parse(html: &str, extent: Extent) -> Tree {
    let options = TreeBuilderOpts { scripting_enabled: extent == Extent::Head, ..TreeBuilderOpts::default() };
    let builder = TreeBuilder::new(Sink::new(html.len()), options);
    let mut parser =
        Parser { builder, extent, size: html.len(), tag: None, formatting_tags: HashMap::new(), has_stopped: false };
    let emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| parser.take(event));
    let mut tokenizer = Tokenizer::new_with_emitter(html, Quiet(emitter));
    while let Some(Ok(Next::SwitchTo(state))) = tokenizer.next() {
        tokenizer.set_state(state);
    }
    drop(tokenizer);
    parser.build(Token::EOFToken);
    parser.builder.sink.finish()
}

impl<E: Emitter> ForwardingEmitter for Quiet<E> {
    type Token = E::Token;

    fn inner(&mut self) -> &mut impl Emitter<Token = E::Token> {
        &mut self.0
    }

    fn should_emit_errors(&mut self) -> bool {
        false
    }
}

impl Parser {
    fn take(&mut self, event: CallbackEvent<'_>) -> Option<Next> {
        let text = |bytes| str::from_utf8(bytes).unwrap_or_default();
        let tree = self.builder.sink.tree.get_mut();
        let token = match event {
            _ if self.has_stopped => return None,
            CallbackEvent::OpenStartTag { name } => {
                self.tag = Some((text(name).into(), tree.attributes.len()));
                return None;
            }
            CallbackEvent::AttributeName { name } => {
                if tree.attributes.len() - self.tag.as_ref()?.1 == MAX_TAG_ATTRIBUTES {
                    return self.stop(true);
                }
                tree.attributes.push([keep(&mut tree.pool, text(name)), 0..0]);
                return None;
            }
            CallbackEvent::AttributeValue { value } => {
                self.tag.as_ref()?;
                tree.attributes.last_mut()?[1] = keep(&mut tree.pool, text(value));
                return None;
            }
            CallbackEvent::CloseStartTag { self_closing } => self.start_tag(self_closing)?,
            CallbackEvent::EndTag { name: b"head" } if self.extent == Extent::Head => return self.stop(false),
            CallbackEvent::EndTag { name } => tag(TagKind::EndTag, text(name).into(), Vec::new(), false),
            CallbackEvent::String { value } => Token::CharacterTokens(text(value).into()),
            CallbackEvent::Comment { value: value @ (b"$" | b"$?" | b"$!" | b"/$") } => {
                Token::CommentToken(text(value).into())
            }
            CallbackEvent::Doctype { name, public_identifier, system_identifier, force_quirks } => {
                let [name, public_id, system_id] =
                    [Some(name), public_identifier, system_identifier].map(|part| part.map(text).map(StrTendril::from));
                Token::DoctypeToken(Doctype { name, public_id, system_id, force_quirks })
            }
            _ => return None,
        };
        let state = self.build(token);
        if self.is_past_a_limit() { self.stop(true) } else { state.map(Next::SwitchTo) }
    }

    fn start_tag(&mut self, is_self_closing: bool) -> Option<Token> {
        let (name, first) = self.tag.take()?;
        let is_formatting = FORMATTING.contains(&&*name);
        let tree = self.builder.sink.tree.get_mut();
        let own = first..tree.attributes.len();
        let mut given = Vec::new();
        if !own.is_empty() {
            let mut number = tree.tags.len();
            tree.tags.push(own.clone());
            // A link closes the link before it, so links never pile up.
            if is_formatting && name != local_name!("a") {
                number = *self.formatting_tags.entry(spelled(tree, own.clone())).or_insert(number);
            }
            given.push(given_as(local_name!("value"), &number.to_string()));
            let steering = STEERING.iter().filter(|(tag, _)| *tag == &*name).filter_map(|(_, attribute)| {
                let value = super::attribute(&tree.pool, &tree.attributes[own.clone()], attribute)?;
                Some(given_as((*attribute).into(), value))
            });
            given.extend(steering);
        }
        let compared = if is_formatting { tree.depth.formatting as usize } else { 0 };
        self.builder.sink.count(compared * STEPS_TO_COMPARE);
        Some(tag(TagKind::StartTag, name, given, is_self_closing))
    }

    /// Gives the builder a token. Returns the state in which the tokenizer must go on, if that changes.
    fn build(&mut self, token: Token) -> Option<State> {
        match self.builder.process_token(token, 1) {
            TokenSinkResult::Plaintext => Some(State::PlainText),
            TokenSinkResult::RawData(RawKind::Rcdata) => Some(State::RcData),
            TokenSinkResult::RawData(RawKind::Rawtext) => Some(State::RawText),
            TokenSinkResult::RawData(_) => Some(State::ScriptData),
            _ => None,
        }
    }

    fn is_past_a_limit(&mut self) -> bool {
        let Sink { tree, steps } = &mut self.builder.sink;
        let tree = tree.get_mut();
        steps.get() > STEPS + STEPS_PER_BYTE * self.size
            || tree.nodes.len() > MAX_NODES.min(SPARE_NODES + self.size)
            || tree.depth.all > MAX_DEPTH
            || tree.attributes.len() > MAX_ATTRIBUTES
            || tree.attribute_bytes > MAX_ATTRIBUTE_BYTES
    }

    fn stop(&mut self, is_partial: bool) -> Option<Next> {
        (self.has_stopped, self.builder.sink.tree.get_mut().is_partial) = (true, is_partial);
        Some(Next::Stop)
    }
}

fn tag(kind: TagKind, name: LocalName, attrs: Vec<Attribute>, self_closing: bool) -> Token {
    Token::TagToken(Tag { kind, name, self_closing, attrs, had_duplicate_attributes: false })
}

fn given_as(name: LocalName, value: &str) -> Attribute {
    Attribute { name: QualName::new(None, ns!(), name), value: value.into() }
}

/// A tag's attributes as one text. The tokenizer lets no NUL into a name or a value.
fn spelled(tree: &Tree, attributes: Range<usize>) -> String {
    tree.attributes[attributes].iter().flatten().flat_map(|part| [&tree.pool[part.clone()], "\0"]).collect()
}
