//! `scan` beside a rival scanner, on one static site behind nginx on loopback. docs/performance.md has the method.

use std::fmt::Write as _;
use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

const USAGE: &str = "usage: cargo bench --bench scan -- PATH/TO/agent-ready, after tests/interop/install";
const ROUNDS: usize = 21;

struct Nginx(Child);

#[derive(Default)]
struct Costs {
    seconds: Vec<f64>,
    kilobytes: u64,
    requests: usize,
}

fn main() -> Result<()> {
    let rival = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).context(USAGE)?;
    let (folder, port) = (tempfile::tempdir()?, TcpListener::bind("127.0.0.1:0")?.local_addr()?.port());
    let (folder, url) = (folder.path(), format!("http://127.0.0.1:{port}"));
    write_site(&folder.join("site"), &url)?;
    let _nginx = Nginx::start(folder, port)?;

    let scan = [env!("CARGO_BIN_EXE_sealgrade"), "scan", &url, "--loopback", "--json"];
    let commands: [(&str, &[&str], &str); 2] =
        [("sealgrade scan", &scan, "\"discoverability\""), ("the rival", &[&rival, "--json", &url], "\"score\"")];
    let mut costs = [Costs::default(), Costs::default()];
    for _ in 0..ROUNDS {
        for ((_, command, proof), costs) in commands.iter().zip(&mut costs) {
            costs.measure(folder, command, proof)?;
        }
    }
    for ((name, ..), costs) in commands.iter().zip(&costs) {
        let (milliseconds, mebibytes) = (costs.median() * 1e3, costs.kilobytes as f64 / 1024.0);
        println!("{name:<15} {milliseconds:6.1} ms  {mebibytes:5.1} MiB  {} requests", costs.requests);
    }
    let [ours, theirs] = costs;
    println!("time    {:.2} of the rival's (target: at most 0.20)", ours.median() / theirs.median());
    println!("memory  {:.2} of the rival's (target: under 1)", ours.kilobytes as f64 / theirs.kilobytes as f64);
    Ok(())
}

impl Costs {
    /// Runs the command once. `proof` is text that its output must contain, to show that the scan really ran.
    fn measure(&mut self, folder: &Path, command: &[&str], proof: &str) -> Result<()> {
        let logged = || fs::read_to_string(folder.join("access.log")).map(|log| log.lines().count());
        let (before, mut timed) = (logged()?, Command::new("/usr/bin/time"));
        timed.args(["--quiet", "--format=%M", "--output=memory"]).args(command).current_dir(folder);
        timed.env("no_proxy", "*").stdin(Stdio::null());
        let start = Instant::now();
        let output = timed.output().context("GNU time is needed, as /usr/bin/time")?;
        self.seconds.push(start.elapsed().as_secs_f64());
        let (printed, complaint) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        ensure!(printed.contains(proof), "{} gave no result: {complaint}", command[0]);
        self.kilobytes = self.kilobytes.max(fs::read_to_string(folder.join("memory"))?.trim().parse()?);
        self.requests = logged()? - before;
        Ok(())
    }

    fn median(&self) -> f64 {
        let mut seconds = self.seconds.clone();
        seconds.sort_by(f64::total_cmp);
        seconds[seconds.len() / 2]
    }
}

impl Nginx {
    fn start(folder: &Path, port: u16) -> Result<Self> {
        let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|name| format!("{name}_temp_path tmp;"));
        let types = "types { text/html html; text/plain txt; application/json json; application/xml xml; }";
        let server = format!("server {{ listen 127.0.0.1:{port}; root site; }}");
        let http = format!("http {{ access_log access.log; {} {types} {server} }}", scratch.concat());
        fs::write(
            folder.join("nginx.conf"),
            format!("daemon off; master_process off; user nobody nogroup; pid pid; events {{}} {http}"),
        )?;
        let program = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/interop/servers/.conda/sbin/nginx");
        let started = Command::new(program)
            .args(["-e", "stderr", "-c", "nginx.conf", "-p"])
            .arg(folder)
            .stderr(Stdio::null())
            .spawn();
        let (nginx, since) = (Self(started.context(USAGE)?), Instant::now());
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            ensure!(since.elapsed() < Duration::from_secs(10), "nginx did not start");
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(nginx)
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait().map(drop)).unwrap_or(());
    }
}

/// Writes an average site. It has the common files and none of the rare ones, so most searches try every location.
fn write_site(site: &Path, url: &str) -> Result<()> {
    let mut page = String::from(
        "<!doctype html><html lang=en><meta charset=utf-8><title>Acme</title>\
         <meta name=description content='Acme sends messages for programs and for the people who run them.'>\
         <script type=application/ld+json>{\"@type\":\"Organization\",\"name\":\"Acme\"}</script>\
         <nav><a href=/docs/>Docs</a> <a href=/signup>Sign up</a> <a href=/terms>Terms</a></nav><main><h1>Acme</h1>",
    );
    for number in 0..150 {
        let words = "Messages reach their readers in the order that they were sent in. ".repeat(3);
        write!(page, "<section class=card><h2>Feature {number}</h2><p>{words}<a href=/f/{number}>More</a></section>")?;
    }
    let files = [
        ("index.html", page.clone()),
        ("docs/index.html", page + "<pre>npm install acme</pre>"),
        ("robots.txt", format!("User-agent: *\nAllow: /\nSitemap: {url}/sitemap.xml\n")),
        ("sitemap.xml", format!("<?xml version=\"1.0\"?><urlset><url><loc>{url}/</loc></url></urlset>")),
        ("llms.txt", "# Acme\n\n> Acme sends messages.\n\n- [Docs](/docs/): how to send one\n".into()),
    ];
    fs::create_dir_all(site.join("docs"))?;
    files.iter().try_for_each(|(name, content)| Ok(fs::write(site.join(name), content)?))
}
