//! What each of a probe's stand-ins, such as `(held)3`, stands for.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sealgrade_model::exchange::Request;
use sealgrade_model::headers::REDACTED;
use sealgrade_model::holding::{replace_stand_ins, stand_in};
use sealgrade_model::reading::Reader;
use url::{Url, form_urlencoded};

/// `(held)` inside a parameter's value.
const ENCODED: &str = "%28held%29";
/// The headers in which a request repeats a vendor's value.
const REPEATING_HEADERS: [&str; 3] = ["mcp-protocol-version", "origin", "referer"];

/// Clones share one table, since responses are read side by side and a value must get one number.
#[derive(Clone, Default)]
pub(super) struct StandIns(Arc<Mutex<Table>>);

#[derive(Default)]
struct Table {
    values: Vec<Arc<str>>,
    numbers: HashMap<Arc<str>, usize>,
    /// For a redirect's sealed target, the URL that its chain of redirects began at.
    origins_of_redirects: HashMap<String, Url>,
}

impl StandIns {
    pub fn of(&self, value: &str) -> String {
        let Table { values, numbers, .. } = &mut *self.table();
        stand_in(*numbers.entry(value.into()).or_insert_with_key(|value| {
            values.push(value.clone());
            values.len()
        }))
    }

    /// Notes that `from` redirects to `to`, both as sealed, and returns the URL that was first asked for.
    pub fn note_redirect(&self, from: &Url, to: &str) -> Url {
        let redirects = &mut self.table().origins_of_redirects;
        let first = redirects.get(from.as_str()).unwrap_or(from).clone();
        redirects.insert(to.to_owned(), first.clone());
        first
    }

    pub fn fill(&self, reader: Reader, request: &mut Request) {
        request.url = self.fill_url(&request.url);
        for name in REPEATING_HEADERS {
            if let Some(value) = request.headers.get_mut(name) {
                *value = self.fill_url(value).into();
            }
        }
        let Some(body) = &mut request.body else { return };
        match reader {
            Reader::Push => *body = self.replace(body, ENCODED, form_encoded),
            Reader::Registration | Reader::Mcp(_) => *body = self.replace(body, REDACTED, inside_json_string),
            _ => {}
        }
    }

    pub fn real_url(&self, sealed: &Url) -> Url {
        Url::parse(&self.fill_url(sealed.as_str())).unwrap_or_else(|_| sealed.clone())
    }

    /// Encoding leaves no `(held)` in a value, so no value is taken for a stand-in.
    fn fill_url(&self, sealed: &str) -> String {
        self.replace(&self.replace(sealed, ENCODED, form_encoded), REDACTED, str::to_owned)
    }

    fn replace(&self, text: &str, mark: &str, encode: fn(&str) -> String) -> String {
        let value = |number: usize| self.table().values.get(number.checked_sub(1)?).map(|value| encode(value));
        replace_stand_ins(text, mark, value).into_owned()
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn form_encoded(value: &str) -> String {
    form_urlencoded::byte_serialize(value.as_bytes()).collect()
}

fn inside_json_string(value: &str) -> String {
    let quoted = serde_json::Value::from(value).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}
