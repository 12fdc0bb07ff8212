//! Fills in the placeholders of a job's URL. Each takes the value given for it, else the argument of the same name,
//! else the listing's sample. Values are escaped, so they cannot change the rest of the URL.

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

use super::Arguments;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// `written` is the URL of a listing that has passed its lints, and `given` are `NAME=VALUE`. The parameter `key_query`
/// needs no value, since the key takes its place. Also returns the names of the arguments that were used.
pub(super) fn fill<'w>(
    written: &'w str,
    given: &[String],
    arguments: &Arguments,
    key_query: Option<&str>,
) -> Result<(Url, Vec<&'w str>)> {
    let given = given.iter().map(|pair| pair.split_once('=').map(|(name, value)| (name.trim(), value.trim())));
    let given: Vec<_> = given.collect::<Option<_>>().context("--placeholder takes NAME=VALUE")?;
    let mut pieces = written.trim().split('{');
    let (mut url, mut names, mut used) = (pieces.next().unwrap_or_default().to_owned(), Vec::new(), Vec::new());
    for piece in pieces {
        let (placeholder, literal) = piece.split_once('}').context("the listing's URL has an unclosed placeholder")?;
        let (name, sample) = match placeholder.split_once('=') {
            Some((name, sample)) => (name.trim(), Some(sample.trim())),
            None => (placeholder.trim(), None),
        };
        names.push(name);
        let is_the_key =
            key_query.is_some_and(|key| ["?", "&"].iter().any(|lead| url.ends_with(&format!("{lead}{key}="))));
        let flagged = given.iter().rfind(|(given, _)| *given == name).map(|(_, value)| (*value).to_owned());
        match (flagged.or_else(|| arguments.scalar(name).inspect(|_| used.push(name))), sample) {
            _ if is_the_key => {}
            (Some(value), _) => {
                // URL parsers resolve `.` and `..` even when percent-encoded, which would give another job's URL.
                let is_value = url.contains('?') || !matches!(value.as_str(), "" | "." | "..");
                ensure!(is_value, "the value for the placeholder {{{name}}} is empty, or only dots");
                url.extend(utf8_percent_encode(&value, RESERVED));
            }
            (None, Some(sample)) => url += &sample.replace('?', "%3F").replace('&', "%26").replace('#', "%23"),
            (None, None) => {
                bail!(
                    "the placeholder {{{name}}} has no value: add --placeholder {name}=VALUE, or an argument of that name"
                )
            }
        }
        url += literal;
    }
    ensure!(
        given.iter().all(|(name, _)| names.contains(name)),
        "a --placeholder matches none of the URL's placeholders, which are: {}",
        if names.is_empty() { "none".into() } else { names.join(", ") }
    );
    let mut url = Url::parse(&url).context("the URL is not valid with its placeholders' values")?;
    url.set_fragment(None);
    Ok((url, used))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_takes_its_flag_then_its_argument_then_its_sample() {
        let cases: &[(&str, &[&str], Result<&str, &str>)] = &[
            ("/{id=s}", &["id=a/b?c#d é"], Ok("/a%2Fb%3Fc%23d%20%C3%A9")),
            ("/{id=s}/x?n={id}", &[], Ok("/7/x?n=7")),
            ("/{file=a/b}?q={q=x&y}", &[], Ok("/a/b?q=x%26y")),
            ("/x?key={secret}&q={q}", &["q="], Ok("/x?key=&q=")),
            ("/{other}", &[], Err("{other} has no value")),
            ("/{id}/x", &["id=.."], Err("only dots")),
            ("/{id}", &["di=1"], Err("which are: id")),
            ("/{id}", &["id"], Err("NAME=VALUE")),
        ];
        let arguments = Arguments::parse(br#"{"id": 7}"#).unwrap();
        for (path, given, want) in cases {
            let (written, given) = (format!("https://a.example{path}"), given.iter().map(|pair| pair.to_string()));
            match (fill(&written, &given.collect::<Vec<_>>(), &arguments, Some("key")), want) {
                (Ok((url, _)), Ok(want)) => assert_eq!(url.as_str(), format!("https://a.example{want}")),
                (Err(error), Err(want)) => assert!(error.to_string().contains(want), "{error}"),
                (found, _) => panic!("{path}: {found:?}"),
            }
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_value_stays_inside_its_placeholder(value in r"([./?#&=%@{}\\é ]|%2e|[a-z]){0,4}") {
            let (given, arguments) = ([format!("id={value}")], Arguments::parse(b"{}").unwrap());
            match fill("https://a.example/x/{id}/y?q={id}", &given, &arguments, None) {
                Ok((url, _)) => {
                    let segments: Vec<_> = url.path().split('/').collect();
                    assert!(matches!(segments[..], ["", "x", _, "y"]), "{url}");
                    assert_eq!(url.query_pairs().collect::<Vec<_>>(), [("q".into(), value.trim().into())]);
                }
                Err(_) => assert!(matches!(value.trim(), "" | "." | "..")),
            }
        }
    }
}
