//! Finds the tokens that prove control of a domain. The body of a page may contain users' text, so a meta tag counts
//! only in the head, which ends where a browser would end it.

use sealgrade_model::reading::scan::flow::{PROOF_NAME, bare};

use crate::html::Document;

const MAX_PROOFS: usize = 32;
const MAX_PROOF: usize = 100;

pub(super) fn read(text: &str, is_html: bool) -> Vec<String> {
    let in_head = if is_html { meta_in_head(text, PROOF_NAME) } else { Vec::new() };
    // Servers give any `Content-Type` to a file with no extension, so it counts as a page only if it has markup.
    let lines = text.split(['\r', '\n']).filter({
        let is_page = is_html && text.contains('<');
        move |_| !is_page
    });
    let found = in_head.iter().map(String::as_str).chain(lines).map(bare);
    let is_token = |text: &&str| {
        text.len() <= MAX_PROOF && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '='))
    };
    let tokens = found.filter(is_token).map(str::to_ascii_lowercase).filter(|token| token.starts_with(PROOF_NAME));
    tokens.take(MAX_PROOFS).collect()
}

/// The contents of the head's meta tags of this name.
pub fn meta_in_head(page: &str, name: &str) -> Vec<String> {
    let head = Document::parse_head(page);
    let tags = head.named("meta").filter(|meta| meta.parent().is_some_and(|parent| parent.name() == "head"));
    tags.filter(|meta| meta.is("name", name)).map(|meta| meta.value("content").to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tag_counts_only_as_an_element_of_the_head() {
        let cases = [
            ("<!doctype html><html><head><title>a < b</title><script>'<p>'</script>TAG</head>", true),
            ("\u{feff}<template><p>x</p></template>\r\nTAG", true),
            ("<HEAD><META CONTENT=' t=1 ' NAME=Sealgrade-Claim />", true),
            ("<head><meta name=sealgrade-claim content=t=2>TAG", true),
            ("<head><meta name=sealgrade-claim content=t=12>", false),
            ("<head><meta name=description content='TAG'>", false),
            ("<head><!-- TAG -->", false),
            ("<head><title>TAG</title>", false),
            ("<head><script>'TAG'</script>", false),
            ("<head><template>TAG</template>", false),
            ("<head><noscript><img src=/pixel></noscript>TAG", true),
            ("<head></head>TAG", false),
            ("<head><body>TAG", false),
            ("<title>Forum</title><p>TAG", false),
            ("<title>Forum</title>A user wrote TAG", false),
        ];
        for (page, wanted) in cases {
            let page = page.replace("TAG", r#"<meta name="sealgrade-claim" content="t=1">"#);
            assert_eq!(meta_in_head(&page, "sealgrade-claim").contains(&"t=1".into()), wanted, "{page}");
        }
    }
}
