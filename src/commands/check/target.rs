//! What `check` is to probe: a listing's file or a bare URL, and the servers that stand in for its hosts.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use sealgrade_model::guard::Network;
use sealgrade_model::http::Method;
use sealgrade_model::listing::{Declared, Interface, Listing};
use url::Position;

use crate::commands::{NetworkFlag, RootsFlag};
use crate::input::lint::{self, Linted};
use crate::input::listing_file::{self, ToToml};
use crate::input::listings;
use crate::net::transport::{Reroute, Reroutes};
use crate::report::terminal;
use crate::workspace::settings::Probing;

const BARE_URL: &str = "A bare URL cannot show sales, review or billing pages, so the real letter may be worse. A listing \
    names them: `sealgrade draft` writes one.";

#[derive(Args)]
pub(super) struct Target {
    /// A listing, or the URL of one interface
    #[arg(value_name = "FILE|URL", value_hint = clap::ValueHint::FilePath)]
    pub typed: String,
    /// The job's HTTP method, which is really sent; only with a URL [default: GET]
    #[arg(long, value_parser = method)]
    method: Option<Method>,
    /// The MCP tool that does the job; only with the server's URL
    #[arg(long, value_name = "NAME", conflicts_with = "method")]
    tool: Option<String>,
    /// Send the requests for a host and its subdomains, or for one origin, to another server; may be repeated
    #[arg(long, value_name = "FROM=TO")]
    pub resolve: Vec<Reroute>,
    #[command(flatten)]
    roots: RootsFlag,
    #[command(flatten)]
    network: NetworkFlag,
}

impl Target {
    /// The listing, and how to probe it. If it does not lint, prints the errors and returns `None`.
    pub fn read(&self) -> Result<Option<(Declared, Probing)>> {
        let mut network = self.network.network();
        let mut linted = self.lint(network)?;
        // With --resolve, --loopback says only where requests may go. The listing may have the vendor's public addresses.
        if linted.declared.is_none() && network == Network::Loopback && !self.resolve.is_empty() {
            let errors = |linted: &Linted| linted.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
            let public = self.lint(Network::Public)?;
            if errors(&public) < errors(&linted) {
                (network, linted) = (Network::Public, public);
            }
        }
        terminal::diagnostics(&linted.diagnostics);
        ensure!(!linted.has_unreviewed_write(), "nothing was sent: review the listing as shown above");
        let Some(declared) = linted.declared else { return Ok(None) };
        let (reroutes, ca_file) = (self.reroutes(&declared.resolve()?, network)?, self.roots.ca_file.clone());
        Ok(Some((declared, Probing { reroutes, ca_file, ..Probing::new(network) })))
    }

    pub fn is_a_url(&self) -> bool {
        self.typed.contains("://")
    }

    /// How this result may differ from an operator's.
    pub fn cautions(&self, listing: &Listing) -> Vec<String> {
        let resolved = (!self.resolve.is_empty()).then(|| {
            let pairs: Vec<_> = self.resolve.iter().map(|reroute| format!("`--resolve {reroute}`")).collect();
            let real = self
                .unresolved(listing)
                .map(|origins| format!(" These were probed at their real addresses: {origins}."));
            format!(
                "This result is from a test server ({}), not from the vendor's own servers. It cannot be sealed or \
                 attested.{}",
                pairs.join(" and "),
                real.unwrap_or_default()
            )
        });
        resolved.into_iter().chain(self.is_a_url().then(|| BARE_URL.into())).collect()
    }

    fn lint(&self, network: Network) -> Result<Linted> {
        let target = self.typed.trim();
        if !self.is_a_url() {
            let path = Path::new(&self.typed);
            ensure!(
                path.exists(),
                "there is no file {target}: name a listing, or write a full URL, including https://"
            );
            ensure!(
                self.method.is_none() && self.tool.is_none(),
                "--method and --tool apply only to a URL: a listing states its own"
            );
            return Ok(listings::lint_file(path, network)?);
        }
        let made = listing_file::for_url(target, self.method, self.tool.as_deref());
        let mut linted = lint::lint("the listing made from the URL", made.to_toml().as_bytes(), network);
        // The user cannot fix the warnings of a listing built from a URL, so drop them. The URL appears in that listing
        // three times, so drop repeated errors too.
        linted.diagnostics.retain(|diagnostic| diagnostic.is_error());
        linted.diagnostics.dedup_by_key(|diagnostic| diagnostic.id());
        Ok(linted)
    }

    fn reroutes(&self, listing: &Listing, network: Network) -> Result<Reroutes> {
        if self.resolve.is_empty() {
            return Ok(Reroutes::default());
        }
        let (is_loopback, unresolved) = (self.network.network() == Network::Loopback, self.unresolved(listing));
        let unused: Vec<_> =
            self.resolve.iter().filter(|reroute| !listing.urls().any(|url| reroute.is_for(url))).collect();
        let listed = unresolved.as_deref().unwrap_or_default();
        ensure!(
            unused.len() < self.resolve.len(),
            "no --resolve names a host of the listing, so the real servers would be probed: it has {listed}"
        );
        if let Some(reroute) = self.resolve.iter().find(|reroute| is_loopback && !reroute.is_to_this_machine()) {
            bail!("--resolve {reroute} points outside this machine: drop --loopback");
        }
        let are_exclusive = is_loopback && network == Network::Public;
        ensure!(
            !are_exclusive || unresolved.is_none(),
            "--loopback connects only to this machine, and no --resolve names {listed}: add one, or drop --loopback"
        );
        for reroute in unused {
            terminal::warn(format_args!(
                "--resolve {reroute} names no host of the listing, so only a link or metadata can lead there"
            ));
        }
        let interfaces = listing.interfaces.iter().filter_map(Interface::url).cloned().collect();
        Ok(Reroutes { all: self.resolve.clone(), are_exclusive, interfaces })
    }

    /// The listing's origins that have no stand-in, if there are any.
    fn unresolved(&self, listing: &Listing) -> Option<String> {
        let real = listing.urls().filter(|url| !self.resolve.iter().any(|reroute| reroute.is_for(url)));
        let origins: BTreeSet<_> = real.map(|url| &url[..Position::BeforePath]).collect();
        (!origins.is_empty()).then(|| Vec::from_iter(origins).join(", "))
    }
}

fn method(text: &str) -> Result<Method> {
    Method::parse(text.trim()).filter(|method| *method != Method::Delete).context("use GET, POST, PUT or PATCH")
}
