//! Look-ups: what a probe needs other than HTTP requests (stored OAuth clients and DNS records), sealed with the
//! answer.

use sealgrade_log::text::clip;
use serde::{Deserialize, Serialize};

use super::clients::{Kept, Query};

const MAX_TEXTS: usize = 24;
const MAX_TEXT: usize = 512;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lookup {
    Client {
        kept: Option<Kept>,
        query: Query,
    },
    /// A name's TXT records. `texts` is `None` if the DNS server gave no usable answer.
    Dns {
        name: String,
        texts: Option<Vec<String>>,
    },
}

impl Lookup {
    /// Builds a DNS look-up of bounded size. A domain may have dozens of verification tokens for other services, so the
    /// records that a check reads are sorted first and survive truncation.
    pub fn dns(name: String, texts: Option<Vec<String>>) -> Self {
        let is_read = |text: &str| {
            let text = text.trim_start().to_ascii_lowercase();
            text.starts_with("v=") || text.contains("sealgrade")
        };
        let texts = texts.map(|mut texts| {
            texts.sort_by_cached_key(|text| (!is_read(text), text.clone()));
            texts.iter().take(MAX_TEXTS).map(|text| clip(text, MAX_TEXT).to_owned()).collect()
        });
        Self::Dns { name, texts }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_policy_record_outlasts_a_crowd_of_tokens() {
        let mut all: Vec<_> = (0..99).map(|number| format!("a-verification={number}")).collect();
        all.push(format!("v=spf1 {}", "x".repeat(999)));
        let Lookup::Dns { texts: Some(kept), .. } = Lookup::dns("acme.example".into(), Some(all)) else { panic!() };
        assert_eq!((kept.len(), kept[0].len(), &kept[0][..6]), (MAX_TEXTS, MAX_TEXT, "v=spf1"));
    }
}
