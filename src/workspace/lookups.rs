//! `[lookups]`: the address of each outside service that a scan may ask.

use std::collections::BTreeMap;
use std::ops::Range;

use sealgrade_method::asking::inputs::ServiceAddress;
use sealgrade_model::reading::scan::service::Service;
use toml::Spanned;
use url::Url;

use crate::input::diagnostic::Diagnostic;
use crate::net::remote::as_folder;
use crate::redaction::ProbeSecrets;

pub(super) type Written = BTreeMap<Service, Spanned<String>>;

#[derive(Clone, Debug, Default)]
pub struct Lookups(BTreeMap<Service, Url>);

impl Lookups {
    pub(super) fn read(
        written: &Written,
        wrong: impl Fn(Range<usize>, &str, &str) -> Diagnostic,
    ) -> Result<Self, Diagnostic> {
        let read = |(service, value): (&Service, &Spanned<String>)| {
            let url = Url::parse(value.get_ref().trim()).ok();
            // The address is sealed in the public log, so it must not contain a credential.
            let is_bare = |url: &Url| url.username().is_empty() && url.password().is_none();
            let url = url.filter(|url| matches!(url.scheme(), "http" | "https") && is_bare(url));
            let wrong = || wrong(value.span(), "this is not a URL that will do", "write the service's whole https URL");
            Ok((*service, as_folder(url.ok_or_else(wrong)?)))
        };
        written.iter().map(read).collect::<Result<_, _>>().map(Self)
    }

    /// The addresses in the form that a scan seals. Each service's token is read from the environment into `held`, and
    /// is not sealed.
    pub fn addresses(&self, held: &mut ProbeSecrets) -> BTreeMap<Service, ServiceAddress> {
        let address = |(service, url): (&Service, &Url)| {
            let token = token(*service);
            let address = ServiceAddress { has_token: token.is_some(), url: url.to_string() };
            token.into_iter().for_each(|token| held.store_token(*service, url, token));
            (*service, address)
        };
        self.0.iter().map(address).collect()
    }
}

/// The service's token from the environment. The package registries get none: they do not need one, and with a token
/// npm would list private packages.
fn token(service: Service) -> Option<String> {
    if matches!(service, Service::Npm | Service::Pypi) {
        return None;
    }
    let name = toml::Value::try_from(service).ok()?.as_str()?.to_ascii_uppercase();
    crate::system::secrets::read(&format!("SEALGRADE_{name}_TOKEN"))
}
