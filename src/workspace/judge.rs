//! `[judge]`: the language model that a sign-up scan may ask, and its prices. Its key comes only from the environment.

use std::ops::Range;

use sealgrade_method::asking::inputs::{Api, Judge};
use serde::Deserialize;
use toml::Spanned;
use url::Url;

use crate::input::diagnostic::Diagnostic;
use crate::redaction::ProbeSecrets;

const KEY_VARIABLE: &str = "SEALGRADE_JUDGE_KEY";
const MAX_MODEL: usize = 100;
/// In dollars for a million tokens.
const MAX_PRICE: f64 = 4000.0;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `api`, `url`, `model`, `input_price` and `output_price`")]
pub struct Written {
    api: Api,
    url: Spanned<String>,
    model: Spanned<String>,
    input_price: Spanned<f64>,
    output_price: Spanned<f64>,
}

#[derive(Clone, Debug)]
pub struct Configured {
    judge: Judge,
    url: Url,
}

impl Written {
    pub fn read(&self, wrong: impl Fn(Range<usize>, &str, &str) -> Diagnostic) -> Result<Configured, Diagnostic> {
        // The address is sealed in the public log, so it must not contain a credential.
        let is_bare = |url: &Url| url.username().is_empty() && url.password().is_none() && url.query().is_none();
        let url = Url::parse(self.url.get_ref().trim()).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https") && is_bare(url)).ok_or_else(|| {
            let help = format!("write the API's whole https URL with no query, and put its key in {KEY_VARIABLE}");
            wrong(self.url.span(), "this is not a URL that will do", &help)
        })?;
        let model = self.model.get_ref().trim();
        if model.is_empty() || model.len() > MAX_MODEL {
            return Err(wrong(self.model.span(), "this is no model's name", "write the name that the API knows it by"));
        }
        let price = |price: &Spanned<f64>| match *price.get_ref() {
            dollars @ 0.0..=MAX_PRICE => Ok((dollars * 1e6).round() as u32),
            _ => Err(wrong(
                price.span(),
                "this price will not do",
                "write dollars for a million tokens, 0 if it is free",
            )),
        };
        let (input_price, output_price) = (price(&self.input_price)?, price(&self.output_price)?);
        let (api, model, url) = (self.api, model.to_owned(), endpoint(self.api, url));
        let judge = Judge { allowance: 0, api, has_key: false, input_price, model, output_price, url: url.to_string() };
        Ok(Configured { judge, url })
    }
}

impl Configured {
    /// The judge in the form that a scan seals. Its key is read from the environment into `held`, and is not sealed.
    pub fn sealed(&self, allowance: u32, held: &mut ProbeSecrets) -> Judge {
        let key = crate::system::secrets::read(KEY_VARIABLE);
        let has_key = key.map(|key| held.store_judge_key(&self.url, key)).is_some();
        Judge { allowance, has_key, ..self.judge.clone() }
    }
}

/// The full endpoint URL. The setting may be just the host, the base URL that an SDK takes, or the whole endpoint.
fn endpoint(api: Api, mut url: Url) -> Url {
    let call = if api == Api::Anthropic { "/messages" } else { "/chat/completions" };
    let base = url.path().trim_end_matches('/').trim_end_matches(call);
    let lacks_version = base.is_empty() || (api == Api::Anthropic && !base.ends_with("/v1"));
    let is_whole = url.path().trim_end_matches('/').ends_with(call);
    url.set_path(&format!("{base}{}{call}", if lacks_version && !is_whole { "/v1" } else { "" }));
    url.set_fragment(None);
    url
}

#[cfg(test)]
mod tests {
    use crate::workspace::outside::Outside;

    const TABLE: &str =
        "[judge]\napi = 'openai'\nurl = 'https://m.example'\nmodel = 'm'\ninput_price = 0.15\noutput_price = 2";

    #[test]
    fn a_host_a_base_and_an_endpoint_name_the_same_call() {
        let cases = [
            ("openai", "", "/v1/chat/completions"),
            ("openai", "/v1/", "/v1/chat/completions"),
            ("openai", "/v1beta/openai", "/v1beta/openai/chat/completions"),
            ("openai", "/chat/completions", "/chat/completions"),
            ("anthropic", "/", "/v1/messages"),
            ("anthropic", "/v1", "/v1/messages"),
            ("anthropic", "/gateway", "/gateway/v1/messages"),
            ("anthropic", "/v1/messages", "/v1/messages"),
        ];
        for (api, written, path) in cases {
            let text = TABLE.replace("openai", api).replace("example", &format!("example{written}"));
            let configured = Outside::parse("sealgrade.toml", &text).unwrap().judge.unwrap();
            assert_eq!(configured.url.path(), path);
            assert_eq!((configured.judge.input_price, configured.judge.output_price), (150_000, 2_000_000));
        }
    }

    #[test]
    fn a_wrong_setting_is_shown_with_its_line() {
        let cases = [
            ("openai", "other", 2),
            ("m.example", "me:key@m.example", 3),
            ("m.example", "m.example?key=1", 3),
            ("'m'", "' '", 4),
            ("0.15", "-1", 5),
            ("= 2", "= nan", 6),
            ("= 2", "= 2\nkey = 'k'", 7),
        ];
        for (old, new, line) in cases {
            assert_eq!(Outside::parse("sealgrade.toml", &TABLE.replace(old, new)).unwrap_err().line(), line, "{new}");
        }
    }
}
