//! Compares URLs and paths with an interface's own, segment by segment. A `{placeholder}` matches anything.

use url::{Position, Url};

use crate::listing::{Interface, Job};

/// The longest segment, in bytes, that a placeholder can match in a document's text.
const MAX_SEGMENT: usize = 256;

/// An http or mcp interface's URL, and its path with the placeholders still in it.
#[derive(Clone, Copy)]
pub struct Address<'a> {
    pub url: &'a Url,
    pub path: &'a str,
}

impl<'a> Address<'a> {
    pub fn of(interface: &'a Interface) -> Option<Self> {
        match &interface.job {
            Job::Http(http) => Some(Self { url: &http.url, path: &http.path }),
            Job::Mcp(mcp) => Some(Self { url: &mcp.url, path: mcp.url.path() }),
            Job::Spec(_) => None,
        }
    }

    pub fn depth(&self) -> usize {
        segments(self.path).count()
    }

    /// How many path segments `other` has, if it is this URL or a prefix of it.
    pub fn based_on(&self, other: &Url) -> Option<usize> {
        if !same_origin(self.url, other) {
            return None;
        }
        let mut own = segments(self.path);
        segments(other.path()).try_fold(0, |count, segment| fits(own.next()?, segment).then_some(count + 1))
    }

    /// Whether `base` identifies this interface by more than its origin. A segment that starts with a placeholder would
    /// match any page's name, so it counts only if `base` has a placeholder there too, or the exact value that is sent.
    pub fn is_identified_by(&self, base: &Url) -> bool {
        let sent = segments(self.path).zip(segments(self.url.path()));
        sent.zip(segments(base.path())).any(|((template, sent), segment)| {
            let is_placeholder = ["%7B", ":", "$"].iter().any(|mark| segment.starts_with(mark));
            !template.starts_with('{') || is_placeholder || segment == sent
        })
    }

    /// Whether `text` contains this path, minus its first `skipped` segments, as a complete path.
    pub fn appears_in(&self, text: &str, skipped: usize) -> bool {
        let wanted: Vec<&str> = segments(self.path).skip(skipped).collect();
        let Some(first) = wanted.first() else { return false };
        let lead = format!("/{}", first.split('{').next().unwrap_or_default());
        memchr::memmem::find_iter(text.as_bytes(), &lead).any(|start| {
            // The full path may follow a host or a longer prefix. A shortened path must not continue another path.
            let stands_alone = !text[..start].ends_with(|before| is_path_character(before) || before == '/');
            (skipped == 0 || stands_alone) && starts_with_path(&text[start..], &wanted)
        })
    }
}

pub fn same_origin(one: &Url, other: &Url) -> bool {
    one.scheme() == other.scheme()
        && one[Position::BeforeHost..Position::AfterPort] == other[Position::BeforeHost..Position::AfterPort]
}

/// Whether two URLs are equal, ignoring their fragments.
pub fn same_document(one: &Url, other: &Url) -> bool {
    one[..Position::AfterQuery] == other[..Position::AfterQuery]
}

/// Whether `path` ends in `template`, as a link to a declared operation does.
pub fn ends_in(path: &str, template: &str) -> bool {
    let mut own = segments(path).rev();
    let mut wanted = segments(template).rev().peekable();
    wanted.peek().is_some() && wanted.all(|template| own.next().is_some_and(|segment| fits(template, segment)))
}

fn segments(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/').filter(|segment| !segment.is_empty())
}

fn fits(template: &str, segment: &str) -> bool {
    let (Some((before, _)), Some((_, after))) = (template.split_once('{'), template.rsplit_once('}')) else {
        return template == segment;
    };
    segment.len() > before.len() + after.len() && segment.starts_with(before) && segment.ends_with(after)
}

fn starts_with_path(mut text: &str, wanted: &[&str]) -> bool {
    for (position, template) in wanted.iter().enumerate() {
        let Some(rest) = text.strip_prefix('/') else { return false };
        let window = sealgrade_log::text::clip(rest, MAX_SEGMENT);
        let ends = |next: char| match template.contains('{') {
            true => next.is_whitespace() || "/?#\"'`)|,".contains(next),
            false => !is_path_character(next) && !template.contains(next),
        };
        let (segment, after) = rest.split_at(window.find(ends).unwrap_or(window.len()));
        let is_last = position + 1 == wanted.len();
        if !fits(template, if is_last { segment.trim_end_matches(['.', ':']) } else { segment }) {
            return false;
        }
        text = after;
    }
    !text.strip_prefix('/').is_some_and(|more| more.starts_with(|next| is_path_character(next) || "{<:".contains(next)))
}

fn is_path_character(character: char) -> bool {
    character.is_alphanumeric() || "-._~%".contains(character)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_is_a_whole_number_of_segments_on_the_same_origin() {
        let url = Url::parse("https://api.acme.example/v1/accounts/0/emails").unwrap();
        let address = Address { url: &url, path: "/v1/accounts/{id}/emails" };
        let cases = [
            ("https://api.acme.example", Some(0)),
            ("https://API.acme.example:443/v1/", Some(1)),
            ("https://api.acme.example/v1/accounts/AC12/emails?x=1", Some(4)),
            ("https://api.acme.example/v1/accounts/{Sid}/emails", Some(4)),
            ("https://api.acme.example/v", None),
            ("https://api.acme.example/v1/other", None),
            ("https://api.acme.example/v1/accounts/0/emails/1", None),
            ("https://api.acme.example:8443/v1", None),
            ("http://api.acme.example/v1", None),
            ("https://api.acme.example.evil.example/v1", None),
        ];
        for (other, depth) in cases {
            assert_eq!(address.based_on(&Url::parse(other).unwrap()), depth, "{other}");
        }
    }

    #[test]
    fn a_path_is_held_whole_with_anything_in_a_placeholders_place() {
        let url = Url::parse("https://api.acme.example").unwrap();
        let cases = [
            ("/v1/emails", "POST /v1/emails", 0, true),
            ("/v1/emails", "Call `https://api.acme.example/v1/emails/`.", 0, true),
            ("/v1/emails", "See /v1/emails.", 0, true),
            ("/v1/emails", "/v1/emails?to=x", 0, true),
            ("/v1/emails", "/v1/emails-archive /v1/emails/{id} /v1/emails.md /v1/email", 0, false),
            ("/v1/emails", "POST /emails", 1, true),
            ("/v1/emails", "/docs/emails", 1, false),
            ("/v1/a/{id}/emails", "/v1/a/<your id>/emails /v1/a/:sid/emails", 0, true),
            ("/v1/a/{id}/emails", "/v1/a//emails", 0, false),
            ("/a/{id}.json", "(/a/$SID.json)", 0, true),
            ("/v1/models/{m}:predict", "/v1/models/é:predict", 0, true),
            ("/v1/text:synthesize", "POST /v1/text:synthesize", 0, true),
        ];
        for (path, text, skipped, held) in cases {
            assert_eq!(Address { url: &url, path }.appears_in(text, skipped), held, "{path} in {text}");
        }
    }
}
