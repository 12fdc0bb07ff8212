use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::{Answer, Home};
use crate::report::terminal::{progress, say, warn};
use crate::serve::{self, Additions, Intake, Scans, Server, Source};
use crate::workspace::Workspace;

pub(super) const DEFAULT_ADDRESS: &str = "127.0.0.1:8080";

/// Serve a release over HTTP, and to agents over MCP
#[derive(Args)]
#[command(
    after_help = "On a workspace, it also accepts forms and scans sites if `intake` or `public_scans` is set.\n\n\
    Examples:\n  \
    sealgrade -C grades serve\n  \
    sealgrade serve site --listen 0.0.0.0:8080"
)]
pub struct Serve {
    /// A release's folder [default: wherever the workspace last published]
    release: Option<PathBuf>,
    /// Where to serve: HOST:PORT, or a port on this machine; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = DEFAULT_ADDRESS, value_parser = address)]
    listen: SocketAddr,
}

impl Serve {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let (source, workspace) = match self.release {
            Some(folder) => (Source::Release(std::path::absolute(folder)?), None),
            None => home.open().map(|workspace| (Source::Workspace(workspace.folder.clone()), Some(workspace)))?,
        };
        source.check()?;
        let stated = source.frame().statement;
        match workspace.as_ref().map(|workspace| &workspace.settings) {
            Some(own) if (stated.intake, stated.public_scans) != (own.intake, own.public_scans) => {
                warn("the pages were published with other settings for `intake` or `public_scans`: publish again")
            }
            None if stated.intake || stated.public_scans => warn(
                "the pages have forms, which work only if you serve the workspace: run `sealgrade -C WORKSPACE serve`",
            ),
            _ => {}
        }
        let server = Server::bind(self.listen, source)?;
        let additions = workspace.map(|workspace| additions(workspace, home.accept_clock, Additions::default()));
        until_stopped(server.with(additions.transpose()?.unwrap_or_default()))
    }
}

/// Adds the `base_url`, intake and public scans from the workspace's settings to `others`.
pub(super) fn additions(workspace: Workspace, accept_clock: bool, others: Additions) -> Result<Additions> {
    let (base_url, scans) = (workspace.settings.base_url.clone(), Scans::of(&workspace)?);
    Ok(Additions { base_url, scans, intake: Intake::of(workspace, accept_clock), ..others })
}

/// Prints the server's URL, and runs it until Ctrl-C or SIGTERM.
fn until_stopped(server: Server) -> Result<Answer> {
    serve::runtime()?.block_on(async {
        let (stop, url) = (serve::stop_signal()?, server.url()?);
        say(&url);
        progress(format_args!("Serving the site there, and MCP at {url}mcp. Ctrl-C stops it."));
        server.run(stop).await.map(|()| Answer::Yes)
    })
}

pub(super) fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let on_loopback = text.trim().parse().ok().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into());
    on_loopback
        .or_else(|| text.trim().to_socket_addrs().ok()?.min_by_key(SocketAddr::is_ipv6))
        .ok_or("give a host and a port, such as 127.0.0.1:8080")
}
