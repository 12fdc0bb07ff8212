//! Who sends a probe, as its `User-Agent` tells the vendor.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use url::Url;

/// The site's page that says what the prober does.
pub const PROBER_PAGE: &str = "prober.html";
/// These would end the header's comment, or escape from it.
const OUTSIDE_A_COMMENT: &AsciiSet = &CONTROLS.add(b'(').add(b')').add(b'\\');

/// With no workspace, all may be unknown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Operator {
    pub base_url: Option<Url>,
    /// Set only if it is not the `base_url`.
    pub contact: Option<Url>,
    /// The log's name.
    pub origin: Option<String>,
}

impl Operator {
    pub fn can_be_reached(&self) -> bool {
        self.base_url.is_some() || self.contact.is_some()
    }

    /// Links to the contact and to the site's page on the prober. With neither, it names the log.
    pub fn user_agent(&self) -> String {
        let page = self.base_url.as_ref().and_then(|url| url.join(PROBER_PAGE).ok());
        let links = self.contact.iter().chain(&page).map(|url| format!("; +{url}"));
        let log = self.origin.iter().filter(|_| !self.can_be_reached()).map(|origin| format!("; for the log {origin}"));
        let about: String = links.chain(log).collect();
        let about = utf8_percent_encode(&about, OUTSIDE_A_COMMENT);
        format!("sealgrade/{} (agent-readiness probe{about})", env!("CARGO_PKG_VERSION"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_user_agent_says_all_that_is_known_of_the_operator() {
        let (site, mail, origin) = ("https://g.example/(us)/", "mailto:us@g.example", Some("g.example/(é)".to_owned()));
        let cases = [
            ("", "", None, "probe)"),
            ("", "", origin.clone(), "probe; for the log g.example/%28%C3%A9%29)"),
            ("", mail, origin.clone(), "probe; +mailto:us@g.example)"),
            (site, "", origin.clone(), "probe; +https://g.example/%28us%29/prober.html)"),
            (site, mail, origin, "probe; +mailto:us@g.example; +https://g.example/%28us%29/prober.html)"),
        ];
        for (base_url, contact, origin, ending) in cases {
            let sent = Operator { base_url: base_url.parse().ok(), contact: contact.parse().ok(), origin }.user_agent();
            assert!(sent.ends_with(ending), "{sent}");
        }
    }
}
