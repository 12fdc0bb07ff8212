//! The part of `sealgrade.toml` that names the services that a scan may ask besides the site. It can be parsed without
//! the other settings, since `scan` needs no workspace.

use std::net::SocketAddr;

use serde::Deserialize;
use toml::Spanned;

use super::judge;
use super::lookups::{self, Lookups};
use crate::input::diagnostic::{self, Diagnostic, Source};

#[derive(Clone, Debug, Default)]
pub struct Outside {
    /// The server to ask for TXT records, in place of the system's resolver.
    pub dns_server: Option<SocketAddr>,
    pub lookups: Lookups,
    pub judge: Option<judge::Configured>,
}

#[derive(Deserialize)]
struct Written {
    dns_server: Option<Spanned<String>>,
    #[serde(default)]
    lookups: lookups::Written,
    judge: Option<judge::Written>,
}

impl Outside {
    pub fn parse(name: &str, text: &str) -> Result<Self, Diagnostic> {
        let written: Written = toml::from_str(text).map_err(|error| diagnostic::from_toml(name, text, &error))?;
        let wrong = |span, message: &str, help: &str| {
            Diagnostic::error("setting", message).in_file(&Source::new(name, text)).at(span).help(help)
        };
        let dns_server = written.dns_server.as_ref().map(|server| {
            let text = server.get_ref().trim();
            let address = text.parse().or_else(|_| text.parse().map(|address| SocketAddr::new(address, 53)));
            address.map_err(|_| {
                wrong(server.span(), "this is not a DNS server's address", "write IP:PORT, as in \"127.0.0.1:53\"")
            })
        });
        let judge = written.judge.map(|judge| judge.read(wrong)).transpose()?;
        Ok(Self { dns_server: dns_server.transpose()?, lookups: Lookups::read(&written.lookups, wrong)?, judge })
    }
}
