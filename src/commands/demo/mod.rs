pub mod market;
use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use sealgrade_log::layout;
use sealgrade_log::note::VerifierKey;
use sealgrade_model::guard::Network;
use sealgrade_verifier::record::Admission;
use sealgrade_verifier::shell::Folder;
use sealgrade_verifier::verify::{self, Options, Verified, VerifyError};

use super::{Answer, evidence, run, serve};
use crate::commands::demo::market::Vendors;
use crate::input::listings;
use crate::prober;
use crate::publish::publish;
use crate::report::terminal::card::Card;
use crate::report::terminal::{BOLD, say};
use crate::serve::{Server, Source};
use crate::system::files;
use crate::workspace::Workspace;
use crate::workspace::settings::{self, Settings};

const ORIGIN: &str = "demo.localhost/log";

/// Grade sample vendors on this machine, then publish and verify
#[derive(Args)]
#[command(after_help = "Examples:\n  sealgrade demo\n  sealgrade demo --serve")]
pub struct Demo {
    /// Write the demo's workspace to this folder [default: a new temporary folder]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Then serve the demo's site, with its forms and public scans, until Ctrl-C
    #[arg(long)]
    serve: bool,
    /// Where to serve: HOST:PORT, or a port on this machine; port 0 picks a free one; needs --serve
    #[arg(long, value_name = "ADDR", default_value = serve::DEFAULT_ADDRESS, value_parser = serve::address, requires = "serve")]
    listen: SocketAddr,
}

impl Demo {
    pub(super) fn run(self) -> Result<Answer> {
        let folder = match self.out {
            Some(folder) => folder,
            None => tempfile::Builder::new()
                .prefix("sealgrade-demo-")
                .tempdir()
                .context("cannot make a temporary folder")?
                .keep(),
        };
        let (release, evidence) = (folder.join("site"), folder.join("evidence"));
        // Bound first, so that a port in use is reported before the work and not after it.
        let bind = || Server::bind(self.listen, Source::Release(release.clone()));
        let server = self.serve.then(bind).transpose()?;
        heading("1. Seven sample vendors start on this machine, and are admitted, probed and published.");
        let (vendors, url) = (Vendors::start()?, server.as_ref().map(Server::url).transpose()?);
        let key = grade(&vendors, &folder, url.as_deref(), &release, &evidence)?;

        let bodies = Folder::at(&evidence)?;
        let verified =
            verify::verify(&Folder::at(&release)?, Options { evidence: Some(&bodies), ..Options::new(&key) })?;
        print_cards(&verified);
        heading("2. The verifier replays the release offline, with nothing but the key.");
        say(&verified.report);
        heading("3. One byte of a copy is altered: a vendor's 401 becomes a 201.");
        tamper(&release, &key)?;

        heading("4. Try it yourself.");
        let front_page = release.join("index.html");
        let (sealgrade, verifier, shown) = (program("sealgrade"), program("sealgrade-verify"), release.display());
        say(format_args!("The release is in {shown}\n\nVerify it:\n  {verifier} {shown} --key {key}"));
        say(format_args!(
            "Grade an API of your own:\n  {sealgrade} check https://api.example.com/v1/things --method POST"
        ));
        say(format_args!("Read the report cards in a browser:\n  {}", front_page.display()));
        let Some(server) = server else {
            say(format_args!(
                "Or serve them, with forms, scans on request, and MCP for agents:\n  {sealgrade} demo --serve"
            ));
            return Ok(Answer::Yes);
        };
        say(format_args!(
            "On the served site, scan a sample vendor, or ask for it to be listed:\n  {}",
            vendors.unlisted_site()
        ));
        say(format_args!("See what comes in:\n  {sealgrade} -C {} inbox", folder.display()));
        say("The site is served here, with MCP at /mcp, until Ctrl-C:");
        run::keep_running(fs::canonicalize(&folder)?, fs::canonicalize(&release)?, Some(server), false, true)
    }
}

/// `served_at` is the site's URL, if it is to be served. Then the sites are scanned too, and every form is turned on.
fn grade(
    vendors: &Vendors,
    folder: &Path,
    served_at: Option<&str>,
    release: &Path,
    evidence: &Path,
) -> Result<VerifierKey> {
    let mut workspace = Workspace::init_with_own_key(folder, ORIGIN, Network::Loopback)?;
    if let Some(url) = served_at {
        let file = folder.join(settings::FILE);
        let text =
            format!("{}\nbase_url = \"{url}\"\nintake = true\npublic_scans = true\n", fs::read_to_string(&file)?);
        files::write(&file, text.as_bytes())?;
        workspace.settings = Settings { offline: true, ..Settings::parse(&file, text.as_bytes())? };
    }
    let scorecards = if served_at.is_some() { "scorecards = [\"manifest\", \"site\"]\n" } else { "" };
    for (slug, text) in vendors.listings() {
        files::write(&folder.join(format!("listings/{slug}.toml")), format!("{scorecards}{text}").as_bytes())?;
    }
    let batch = listings::lint(&[folder.join("listings")], Network::Loopback)?;
    let slugs = batch.listings.iter().map(|listing| listing.slug.clone()).collect();
    let mut writer = workspace.write("demo", false)?;
    writer.ledger.seal(|sealing| {
        batch
            .listings
            .into_iter()
            .try_for_each(|listing| anyhow::Ok(sealing.admit(Admission::new(listing)?).map(drop)?))
    })?;
    prober::round(&workspace, &mut writer, slugs, false, drop)?;
    publish(&workspace, &mut writer, release)?;
    evidence::export(writer.ledger.store(), &[], evidence)?;
    Ok(writer.ledger.store().key()?)
}

/// Prints the cards that the verifier derived, best letter first.
fn print_cards(verified: &Verified) {
    let mut twins: Vec<_> = verified.twins().collect();
    twins.sort_by_key(|twin| twin.letter);
    twins.iter().for_each(|twin| say(Card { twin, policy: &verified.policy }));
}

fn tamper(release: &Path, key: &VerifierKey) -> Result<()> {
    let copy = tempfile::tempdir()?;
    copy_tree(release, copy.path())?;
    let segment = copy.path().join(layout::segment(0));
    fs::write(&segment, fs::read_to_string(&segment)?.replacen("\"status\":401", "\"status\":201", 1))?;
    match verify::verify(&Folder::at(copy.path())?, Options::new(key)) {
        Err(VerifyError::Refused(fault)) => say(format_args!("Refused: {fault}\n")),
        Err(error) => bail!(error),
        Ok(_) => bail!("the verifier accepted an altered release"),
    }
    Ok(())
}

fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    for entry in fs::read_dir(from)? {
        let (from, to) = entry.map(|entry| (entry.path(), to.join(entry.file_name())))?;
        if from.is_dir() { copy_tree(&from, &to)? } else { files::write(&to, &fs::read(from)?)? }
    }
    Ok(())
}

/// The command that runs the program `name`: through cargo if this process was, or else from the same folder.
fn program(name: &str) -> String {
    if std::env::var_os("CARGO_PKG_NAME").is_some() {
        return format!("cargo run -q --bin {name} --");
    }
    PathBuf::from(std::env::args_os().next().unwrap_or_default()).with_file_name(name).display().to_string()
}

fn heading(text: &str) {
    say(format_args!("{BOLD}{text}{BOLD:#}\n"));
}
