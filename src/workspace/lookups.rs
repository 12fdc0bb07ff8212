//! `[lookups]`: the outside services that a scan may ask, and their addresses.

use std::collections::BTreeMap;
use std::ops::Range;

use sealgrade_method::asking::inputs::ServiceAddress;
use sealgrade_model::guard::Network;
use sealgrade_model::reading::scan::service::Service;
use toml::{Spanned, Value};
use url::Url;

use crate::input::diagnostic::Diagnostic;
use crate::net::remote::as_folder;
use crate::redaction::{Credentials, ProbeSecrets};
use crate::system::secrets;

/// The setting that turns on every service that needs no key.
const KEYLESS: &str = "keyless";

pub(super) type Written = BTreeMap<Spanned<String>, Spanned<Value>>;

#[derive(Clone, Debug, Default)]
pub struct Lookups(BTreeMap<Service, Address>);

#[derive(Clone, Debug)]
enum Address {
    Usual,
    Given(Url),
}

impl Lookups {
    pub(super) fn read(
        written: &Written,
        wrong: impl Fn(Range<usize>, &str, &str) -> Diagnostic,
    ) -> Result<Self, Diagnostic> {
        let mut services = BTreeMap::new();
        if let Some(keyless) = written.get(KEYLESS) {
            let is_on = keyless.get_ref().as_bool();
            if is_on
                .ok_or_else(|| wrong(keyless.span(), "this is not a boolean", "write true or false, with no quotes"))?
            {
                let keyless = Service::ALL.into_iter().filter(|service| !service.needs_key());
                services.extend(keyless.map(|service| (service, Address::Usual)));
            }
        }
        for (name, value) in written.iter().filter(|(name, _)| name.get_ref() != KEYLESS) {
            let service = Service::ALL.into_iter().find(|service| setting(*service) == *name.get_ref());
            let service = service.ok_or_else(|| {
                let names = Service::ALL.map(setting);
                let help =
                    match names.iter().find(|known| known.eq_ignore_ascii_case(&name.get_ref().replace('-', "_"))) {
                        Some(meant) => format!("write `{meant}`"),
                        None => format!(
                            "write {KEYLESS} or one of {}; other settings go above the first table",
                            names.join(", ")
                        ),
                    };
                wrong(name.span(), "there is no such look-up", &help)
            })?;
            let help = "write true for its usual address, false to leave it out, or its full https URL in quotes";
            let wrong = || wrong(value.span(), "this URL is invalid here", help);
            match value.get_ref() {
                Value::Boolean(false) => services.remove(&service),
                Value::Boolean(true) => services.insert(service, Address::Usual),
                other => services.insert(service, Address::Given(other.as_str().and_then(address).ok_or_else(wrong)?)),
            };
        }
        Ok(Self(services))
    }

    /// The addresses in the form that a scan seals. Each service's credentials are read from the environment into
    /// `held`, and are not sealed.
    pub fn addresses(&self, network: Network, held: &mut ProbeSecrets) -> BTreeMap<Service, ServiceAddress> {
        let seal = |(service, url): (Service, Url)| {
            let credentials = credentials(service, &url);
            let has_tenant = credentials.as_ref().is_some_and(|credentials| credentials.tenant.is_some());
            let address = ServiceAddress { has_tenant, has_token: credentials.is_some(), url: url.into() };
            credentials.into_iter().for_each(|credentials| held.store_credentials(service, credentials));
            (service, address)
        };
        self.on(network).map(seal).collect()
    }

    /// What the operator should know about look-ups that a scan on this network leaves out.
    pub fn hint(&self, network: Network) -> Option<&'static str> {
        if self.on(network).count() < self.0.len() {
            Some("A loopback scan stays on this machine, so it asks no outside service at its usual address.")
        } else if self.0.is_empty() && network == Network::Public {
            Some(
                "To ask the outside services that need no key, put `keyless = true` under [lookups] in sealgrade.toml.",
            )
        } else {
            None
        }
    }

    /// The services that a scan on this network asks. Every usual address is public, so loopback has none of them.
    fn on(&self, network: Network) -> impl Iterator<Item = (Service, Url)> {
        self.0.iter().filter_map(move |(&service, at)| match at {
            Address::Given(url) => Some((service, url.clone())),
            Address::Usual if network == Network::Public => Some((service, address(usual_address(service))?)),
            Address::Usual => None,
        })
    }
}

fn usual_address(service: Service) -> &'static str {
    match service {
        Service::CommonCrawl => "https://index.commoncrawl.org",
        Service::Github => "https://api.github.com",
        Service::Glama => "https://glama.ai/api/mcp",
        Service::HackerNews => "https://hn.algolia.com/api/v1",
        Service::McpRegistry => "https://registry.modelcontextprotocol.io",
        Service::Npm => "https://registry.npmjs.org",
        Service::Pulsemcp => "https://api.pulsemcp.com",
        Service::Pypi => "https://pypi.org",
        Service::Smithery => "https://api.smithery.ai",
        Service::Wikipedia => "https://en.wikipedia.org/w",
    }
}

/// The address is sealed in the public log, so it must not contain a credential.
fn address(text: &str) -> Option<Url> {
    let is_bare = |url: &Url| url.username().is_empty() && url.password().is_none();
    Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https") && is_bare(url)).map(as_folder)
}

/// The service's name in `[lookups]`.
fn setting(service: Service) -> String {
    Value::try_from(service).ok().and_then(|name| name.as_str().map(String::from)).unwrap_or_default()
}

/// The service's credentials from the environment. The registries of packages and servers get none: they do not need
/// any, and with a token npm would list private packages.
fn credentials(service: Service, address: &Url) -> Option<Credentials> {
    if matches!(service, Service::McpRegistry | Service::Npm | Service::Pypi) {
        return None;
    }
    let read = |kind: &str| secrets::read(&format!("SEALGRADE_{}_{kind}", setting(service).to_ascii_uppercase()));
    let tenant = read("TENANT").filter(|_| service == Service::Pulsemcp);
    Some(Credentials { origin: address.origin(), token: read("TOKEN")?, tenant })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::outside::Outside;

    fn lookups(table: &str) -> Lookups {
        Outside::parse("sealgrade.toml", &format!("[lookups]\n{table}")).unwrap().lookups
    }

    fn asked(table: &str, network: Network) -> String {
        lookups(table).on(network).map(|(service, _)| setting(service)).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn one_setting_turns_on_the_keyless_services_but_never_on_loopback() {
        let cases = [
            ("", "", ""),
            ("keyless = false", "", ""),
            ("keyless = true", "common_crawl github hacker_news mcp_registry npm pypi wikipedia", ""),
            (
                "github = false\nkeyless = true\nglama = true",
                "common_crawl glama hacker_news mcp_registry npm pypi wikipedia",
                "",
            ),
            ("smithery = true\npulsemcp = true\nnpm = 'http://localhost:1'", "npm pulsemcp smithery", "npm"),
        ];
        for (table, public, loopback) in cases {
            assert_eq!([Network::Public, Network::Loopback].map(|on| asked(table, on)), [public, loopback], "{table}");
        }
    }

    #[test]
    fn a_given_address_takes_the_place_of_the_usual_one() {
        let urls: BTreeMap<_, _> =
            lookups("keyless = true\nwikipedia = 'https://de.wiki.example/w'").on(Network::Public).collect();
        assert_eq!(urls[&Service::Wikipedia].as_str(), "https://de.wiki.example/w/");
        assert_eq!(urls[&Service::HackerNews].as_str(), "https://hn.algolia.com/api/v1/");
    }

    #[test]
    fn the_operator_is_told_of_look_ups_that_are_left_out() {
        let hints = |table| [Network::Public, Network::Loopback].map(|network| lookups(table).hint(network).is_some());
        assert_eq!(
            ["", "keyless = true", "npm = 'http://localhost:1'"].map(hints),
            [[true, false], [false, true], [false; 2]]
        );
    }

    #[test]
    fn a_wrong_look_up_is_shown_with_its_line() {
        for wrong in ["keyless = 'yes'", "gitlab = true", "contact = 'mailto:a@b.example'", "npm = 1", "npm = 'x'"] {
            let error = Outside::parse("sealgrade.toml", &format!("[lookups]\npypi = true\n{wrong}")).unwrap_err();
            assert_eq!(error.line(), 3, "{wrong}");
        }
    }
}
