//! `[judge]`: the language model that a sign-up scan may ask, and its prices. Its key comes only from the environment.

use std::ops::{Range, RangeInclusive};

use sealgrade_method::asking::inputs::{Api, Judge};
use serde::Deserialize;
use toml::Spanned;
use url::Url;

use crate::input::diagnostic::Diagnostic;
use crate::redaction::ProbeSecrets;

/// The most that may be spent on the judge for one host in a day, in millionths of a dollar.
pub const DAILY_BUDGET: u32 = 50_000;
const KEY_VARIABLE: &str = "SEALGRADE_JUDGE_KEY";
const MAX_MODEL: usize = 100;
/// In dollars for a million tokens.
const MAX_PRICE: f64 = 4000.0;
/// With fewer tokens, not even a bare answer and its quotation would fit.
const OUTPUT_LIMITS: RangeInclusive<u32> = 100..=1_000_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `api`, `url`, `model`, `input_price` and `output_price`")]
pub struct Written {
    api: Api,
    url: Spanned<String>,
    model: Spanned<String>,
    input_price: Spanned<f64>,
    output_price: Spanned<f64>,
    max_output_tokens: Option<Spanned<u32>>,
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
            let help = format!("write the API's full https URL with no query, and put its key in {KEY_VARIABLE}");
            wrong(self.url.span(), "this URL is invalid here", &help)
        })?;
        let model = self.model.get_ref().trim();
        if model.is_empty() || model.len() > MAX_MODEL {
            return Err(wrong(
                self.model.span(),
                "this is not a model name",
                "write the name that the API knows it by",
            ));
        }
        let price = |price: &Spanned<f64>| match *price.get_ref() {
            dollars @ 0.0..=MAX_PRICE => Ok((dollars * 1e6).round() as u32),
            _ => Err(wrong(price.span(), "this price is invalid", "write dollars per million tokens, 0 if it is free")),
        };
        let (input_price, output_price) = (price(&self.input_price)?, price(&self.output_price)?);
        if let Some(limit) = self.max_output_tokens.as_ref().filter(|limit| !OUTPUT_LIMITS.contains(limit.get_ref())) {
            let help = format!("write a number of tokens from {} to {}", OUTPUT_LIMITS.start(), OUTPUT_LIMITS.end());
            return Err(wrong(limit.span(), "this limit is invalid", &help));
        }
        let url = endpoint(self.api, url);
        let judge = Judge {
            allowance: 0,
            api: self.api,
            has_key: false,
            input_price,
            max_output_tokens: self.max_output_tokens.as_ref().map(|limit| *limit.get_ref()),
            model: model.to_owned(),
            output_price,
            url: url.to_string(),
        };
        if !fits_the_budget(&judge) {
            let span = self.max_output_tokens.as_ref().map_or(self.output_price.span(), Spanned::span);
            let (message, help) = over_budget(&judge);
            return Err(wrong(span, &message, &help));
        }
        Ok(Configured { judge, url })
    }
}

/// Whether a day's budget pays for both of a scan's calls, each with the least text that is worth one.
fn fits_the_budget(judge: &Judge) -> bool {
    judge.least_call() <= DAILY_BUDGET / 2
}

/// What is wrong with a judge that does not fit the budget, and the mend.
fn over_budget(judge: &Judge) -> (String, String) {
    let dollars = |millionths: u32| f64::from(millionths) / 1e6;
    let message = format!(
        "at these prices a scan's two calls could cost ${:.3} even with their text cut, and a host's budget is ${} a day",
        2.0 * dollars(judge.least_call()),
        dollars(DAILY_BUDGET)
    );
    let fits = |limit: &u32| fits_the_budget(&Judge { max_output_tokens: Some(*limit), ..judge.clone() });
    let limits: Vec<u32> = (*OUTPUT_LIMITS.start()..judge.output_limit()).step_by(10).collect();
    let help = match limits[..limits.partition_point(fits)].last() {
        Some(limit) => format!("set max_output_tokens = {limit} or less, or name a cheaper model"),
        None => "name a cheaper model".to_owned(),
    };
    (message, help)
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
            ("= 2", "= 2\nmax_output_tokens = 0", 7),
            ("= 2", "= 2\nmax_output_tokens = -1", 7),
            ("= 2", "= 2\nmax_output_tokens = 20000", 7),
            ("= 2", "= 75", 6),
        ];
        for (old, new, line) in cases {
            assert_eq!(Outside::parse("sealgrade.toml", &TABLE.replace(old, new)).unwrap_err().line(), line, "{new}");
        }
    }
}
