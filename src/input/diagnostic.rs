//! An error or warning about a file that a person wrote: what is wrong, where, and how to fix it.
//!
//! The files are untrusted, so none of their content reaches a terminal unescaped.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use sealgrade_log::text::{clip, is_unprintable, printable, trim};

/// Help for any syntax error. These causes are hard to see, and come with text that was pasted or typed on Windows.
pub const HIDDEN_CAUSES: &str = "if the line looks right, check for curly quotes, a no-break space, a Markdown code fence, \
    a lone carriage return, or a backslash that is not doubled";
/// The limit on a quoted line, which is more than a terminal shows. A whole JSON file may be on a single line.
const MAX_QUOTED_BYTES: usize = 1024;

/// A file as diagnostics quote it. Cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Source {
    name: Arc<str>,
    /// The text with hidden and unprintable characters replaced. Byte offsets are the same as in the original.
    shown: Arc<str>,
}

impl Source {
    pub fn new(file_name: &str, text: &str) -> Self {
        Self::hiding(file_name, text, Vec::new())
    }

    /// A source that shows stars in place of the `hidden` byte ranges.
    pub fn hiding(file_name: &str, text: &str, mut hidden: Vec<Range<usize>>) -> Self {
        hidden.sort_by_key(|range| range.start);
        let mut hidden = hidden.into_iter().peekable();
        let mut shown = String::with_capacity(text.len());
        for (at, c) in text.char_indices() {
            while hidden.next_if(|range| range.end <= at).is_some() {}
            let stand_in = match c {
                '\n' => None,
                _ if hidden.peek().is_some_and(|range| range.contains(&at)) => Some('*'),
                '\t' => None,
                '\r' => Some(' '),
                _ => is_unprintable(c).then_some('?'),
            };
            match stand_in {
                Some(stand_in) => shown.extend(std::iter::repeat_n(stand_in, c.len_utf8())),
                None => shown.push(c),
            }
        }
        Self { name: printable(file_name).into(), shown: shown.into() }
    }
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    is_error: bool,
    id: &'static str,
    message: Box<str>,
    source: Box<Source>,
    span: Option<Range<usize>>,
    label: Option<String>,
    help: Option<String>,
}

impl Diagnostic {
    pub fn error(id: &'static str, message: impl AsRef<str>) -> Self {
        let message = printable(message.as_ref()).into();
        Self { is_error: true, id, message, source: Box::default(), span: None, label: None, help: None }
    }

    pub fn warning(id: &'static str, message: impl AsRef<str>) -> Self {
        Self { is_error: false, ..Self::error(id, message) }
    }

    pub fn in_file(self, source: &Source) -> Self {
        Self { source: Box::new(source.clone()), ..self }
    }

    /// Underlines a byte range of the file's text, as far as the end of its first line.
    pub fn at(self, span: Range<usize>) -> Self {
        Self { span: Some(span), ..self }
    }

    /// A few words beside the underline.
    pub fn label(self, label: impl AsRef<str>) -> Self {
        Self { label: Some(printable(label.as_ref()).into_owned()), ..self }
    }

    /// Says how to fix the problem.
    pub fn help(self, help: impl AsRef<str>) -> Self {
        Self { help: Some(printable(help.as_ref()).into_owned()), ..self }
    }

    pub fn is_error(&self) -> bool {
        self.is_error
    }

    pub fn id(&self) -> &'static str {
        self.id
    }

    pub fn message(&self) -> &str {
        &self.message
    }

    /// The line number, counted from 1. A diagnostic about the whole file is reported on line 1.
    pub fn line(&self) -> usize {
        self.source.shown.bytes().take(self.offset()).filter(|byte| *byte == b'\n').count() + 1
    }

    /// Several lines for a terminal, with no line end after the last.
    pub fn render(&self, color: bool) -> String {
        let level = if self.is_error { Level::ERROR } else { Level::WARNING };
        let title = level.primary_title(&*self.message).id(self.id);
        let group = match self.excerpt() {
            Some((line, span)) => {
                let underline = AnnotationKind::Primary.span(span).label(self.label.as_deref());
                let snippet = Snippet::source(line).line_start(self.line()).path(&*self.source.name);
                title.element(snippet.annotation(underline))
            }
            None => title.element(Origin::path(&*self.source.name).line(self.line())),
        };
        let group = group.elements(self.help.iter().map(|help| Level::HELP.message(help)));
        let renderer = if color { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group])
    }

    pub fn offset(&self) -> usize {
        self.span.as_ref().map_or(0, |span| span.start)
    }

    /// The line on which the span starts, and the span within it.
    fn excerpt(&self) -> Option<(&str, Range<usize>)> {
        let span = self.span.as_ref()?;
        let text = &*self.source.shown;
        let start = text.floor_char_boundary(span.start);
        let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
        let rest = clip(&text[start..], MAX_QUOTED_BYTES);
        let line_end = start + rest.find('\n').unwrap_or(rest.len());
        let end = text.ceil_char_boundary(span.end.clamp(start, line_end));
        (line_start < line_end).then(|| (&text[line_start..line_end], start - line_start..end - line_start))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}

/// Turns a TOML syntax or deserialization error into a diagnostic that points into the parsed `text`.
pub fn from_toml(file_name: &str, text: &str, error: &toml::de::Error) -> Diagnostic {
    let diagnostic = Diagnostic::error("invalid-toml", error.message().trim()).in_file(&Source::new(file_name, text));
    let span = error.span();
    let mend = match span.clone() {
        Some(_) if text.parse::<toml::Table>().is_err() => Some(HIDDEN_CAUSES.to_owned()),
        Some(span) => text.get(span).and_then(|written| respelling(written, error.message())),
        None => None,
    };
    mend.into_iter().fold(Diagnostic { span, ..diagnostic }, Diagnostic::help)
}

/// Help for a word that differs from an expected one only in letter case or spaces.
fn respelling(written: &str, message: &str) -> Option<String> {
    let word = format!("`{}`", trim(written.trim_matches(['"', '\''])).to_lowercase().replace([' ', '-'], "_"));
    message.split_once(", expected")?.1.contains(&word).then(|| format!("write {word}, spelled exactly like that"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_toml_error_is_underlined_in_its_file() {
        let text = "a = 1\nb = \"two\"\n";
        let error = toml::from_str::<std::collections::BTreeMap<String, u8>>(text).unwrap_err();
        let want = "\
error[invalid-toml]: invalid type: string \"two\", expected u8
 --> policy.toml:2:5
  |
2 | b = \"two\"
  |     ^^^^^";
        assert_eq!(from_toml("policy.toml", text, &error).render(false), want);
    }

    #[test]
    fn no_part_of_a_diagnostic_steers_a_terminal() {
        let nasty = "a\x1b[2J\u{9b}\u{202e}\rb";
        let diagnostic = Diagnostic::warning("id", nasty).in_file(&Source::new(nasty, nasty));
        let shown = diagnostic.at(0..1).label(nasty).help(nasty).render(false);
        assert!(!shown.contains(|c| c != '\n' && is_unprintable(c)), "{shown:?}");
    }

    #[test]
    fn any_span_renders_with_its_file_and_line() {
        let text = "é\t一\n\n😀";
        let source = Source::new("file", text);
        for start in 0..text.len() + 2 {
            for end in 0..text.len() + 2 {
                let diagnostic = Diagnostic::error("id", "message").in_file(&source).at(start..end);
                let place = format!("file:{}", diagnostic.line());
                assert!(diagnostic.render(false).contains(&place), "{start}..{end}");
            }
        }
    }
}
