//! Makes catalogs of 1,000 and 10,000 listings on a loopback server, and prints the cost of each operation beside a
//! baseline that was measured in the same run (docs/performance.md). It needs Linux, `openssl` and `curl`.
//!
//! `cargo bench --bench catalog`, or with other sizes: `cargo bench --bench catalog -- 500 5000`. With `--probing`
//! it measures only the two rows of probing, which is much quicker.

mod measure;
mod unruly;
mod vendors;
mod yardsticks;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use self::measure::{Cost, best_of, run, size_of_tree, until_printed};

const ROUNDS: usize = 10;
const WEEKS: f64 = 52.0;
/// How many times publishing is measured, and each row of probing, the latter on a new catalog each time.
const TRIES: usize = 3;
/// One more listing in this many stalls or is padded.
const ORDINARY_PER_UNRULY: usize = 50;
const ONLY_PROBING: &str = "--probing";
const ROWS: [(&str, &str); 6] = [
    ("probing and sealing", "plain reqwest, 64 at a time"),
    ("sealing 99% of them, when 2% more stall or are padded", "the same without those"),
    ("a full verify", "openssl dgst of its log and twins"),
    ("a verify with --state after 1% more", "a full verify of 10 rounds"),
    ("publish after 10 rounds and 1% more", "the first publish"),
    ("check of one vendor", "curl, in one process"),
];

/// For one catalog size: the cost of each operation and of its baseline, in the order of [`ROWS`].
type Measured = Vec<(Cost, Cost)>;

struct Catalog {
    folder: tempfile::TempDir,
    size: usize,
    key: String,
}

fn main() -> Result<()> {
    let mut arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if let [mode, requests] = arguments.as_slice()
        && mode == yardsticks::PLAIN_REQWEST
    {
        return yardsticks::send_all(Path::new(requests));
    }
    let only_probing = arguments.extract_if(.., |argument| argument == ONLY_PROBING).count() > 0;
    let sizes = if arguments.is_empty() {
        vec![1000, 10_000]
    } else {
        arguments.iter().map(|size| size.parse()).collect::<Result<_, _>>()?
    };
    build_the_verifier()?;
    let (port, _server) = vendors::start()?;

    let mut aged = Vec::new();
    if !only_probing {
        println!("Probing each catalog {ROUNDS} times, which takes minutes and is not timed");
        aged = sizes.iter().map(|size| Catalog::new(*size, 0, port)?.age()).collect::<Result<_>>()?;
    }

    // Keep every folder until the end, since deleting one would slow the disk during later measurements.
    let (mut before, mut kept, mut first_disk) = (None::<(usize, Measured)>, Vec::new(), None);
    for (position, &size) in sizes.iter().enumerate() {
        println!("\n{size} listings");
        let fresh = Catalog::new(size, 0, port)?;
        let (mut measured, first_publish) = fresh.measure_probing(port, &mut kept)?;
        if let Some(aged) = aged.get(position) {
            measured.extend(fresh.measure_the_rest(aged, first_publish)?);
            first_disk.get_or_insert_with(|| fresh.disk());
        }
        for (row, ((work, yardstick), (cost, beside))) in ROWS.iter().zip(&measured).enumerate() {
            let growth = before.as_ref().map(|(size, before)| {
                format!("; {:.1} times its time at {size}", cost.seconds / before[row].0.seconds)
            });
            let (ratio, growth) = (cost.seconds / beside.seconds, growth.unwrap_or_default());
            println!(
                "  {work}: {ratio:.2} times {yardstick} ({:.3} s and {:.3} s), {:.0} MB{growth}",
                cost.seconds, beside.seconds, cost.megabytes
            );
        }
        before = Some((size, measured));
        kept.push(fresh);
    }
    aged.first().zip(first_disk).map_or(Ok(()), |(aged, after_one)| aged.print_disk(after_one))
}

/// `cargo bench` builds only this package's programs. Naming the benchmark keeps Cargo's feature selection the same.
fn build_the_verifier() -> Result<()> {
    let Some(cargo) = std::env::var_os("CARGO") else { return Ok(()) };
    let mut build = Command::new(cargo);
    // `ring` is built again if the variables that describe this package reach it, and with it this running program.
    for (name, _) in std::env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|start| name.to_string_lossy().starts_with(start)) {
            build.env_remove(name);
        }
    }
    run(build.args(["build", "--release", "--workspace", "--bins", "--bench", "catalog"])).map(drop)
}

impl Catalog {
    fn new(size: usize, unruly: usize, port: u16) -> Result<Self> {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let mut catalog = Self { folder, size, key: String::new() };
        run(&mut catalog.sealgrade(&["init", "--origin", "bench.localhost/log", "--loopback"]))?;
        (0..size).try_for_each(|number| {
            fs::write(catalog.path(&format!("listings/v{number}.toml")), vendors::listing(number, port))
        })?;
        (0..unruly).try_for_each(|number| {
            let listing = unruly::listing(number, number * ORDINARY_PER_UNRULY, port);
            fs::write(catalog.path(&format!("listings/v{}-unruly.toml", number * ORDINARY_PER_UNRULY)), listing)
        })?;
        run(&mut catalog.sealgrade(&["admit", "listings"]))?;
        catalog.key = String::from_utf8(catalog.sealgrade(&["key"]).output()?.stdout)?;
        Ok(catalog)
    }

    fn age(self) -> Result<Self> {
        (0..ROUNDS).try_for_each(|_| run(&mut self.sealgrade(&["probe", "--all"])).map(drop))?;
        run(&mut self.sealgrade(&["publish", "--out", "site"]))?;
        run(&mut self.verify("site", &["--state", "audit.jsonl"]))?;
        Ok(self)
    }

    /// Probes and publishes this new catalog. Returns the two rows of probing, and the cost of that publish. The other
    /// catalogs that it makes go to `kept`.
    fn measure_probing(&self, port: u16, kept: &mut Vec<Self>) -> Result<(Measured, Cost)> {
        let first_probe = run(&mut self.sealgrade(&["probe", "--all"]))?;
        let first_publish = run(&mut self.sealgrade(&["publish", "--out", "site"]))?;
        let index: serde_json::Value = serde_json::from_slice(&fs::read(self.path("site/index.json"))?)?;
        ensure!(index["cards"].as_array().map(Vec::len) == Some(self.size), "not every listing got a card");
        let probes = yardsticks::requests_in(&self.path("site"))?;
        println!("  {:.1} requests a listing", probes.values().map(Vec::len).sum::<usize>() as f64 / self.size as f64);

        let mut probe_anew = |unruly, measure: &dyn Fn(&mut Command) -> Result<Cost>| {
            let catalog = Self::new(self.size, unruly, port)?;
            let cost = measure(&mut catalog.sealgrade(&["probe", "--all"]));
            kept.push(catalog);
            cost
        };
        // A listing's line is printed once its probe is durable.
        let is_ordinary = |line: &str| !line.contains("unruly") && !line.contains("pending");
        let most = |command: &mut Command| until_printed(command, self.size * 99 / 100, is_ordinary);
        let mut tries = Vec::new();
        for number in 0..TRIES {
            let probe = if number == 0 { first_probe } else { probe_anew(0, &run)? };
            let plain = run(&mut yardsticks::plain_reqwest(&probes, &self.path("requests.json"))?)?;
            let beside_unruly = probe_anew(self.size / ORDINARY_PER_UNRULY, &most)?;
            tries.push([probe, plain, beside_unruly, probe_anew(0, &most)?]);
        }
        let best = |column: usize| tries.iter().fold(tries[0][column], |best, costs| best.min(costs[column]));
        Ok((vec![(best(0), best(1)), (best(2), best(3))], first_publish))
    }

    /// This catalog has been probed and published once, and `aged` is one like it with a long log.
    fn measure_the_rest(&self, aged: &Self, mut first_publish: Cost) -> Result<Measured> {
        let probes = yardsticks::requests_in(&self.path("site"))?;
        let verify = best_of(3, || self.verify("site", &[]))?;
        let digest = best_of(3, || yardsticks::openssl(&self.path("site")))?;
        let check = best_of(20, || self.sealgrade(&["check", "listings/v0.toml", "--loopback"]))?;
        let requests = probes.get("v0").context("v0 was not probed")?;
        let curl = best_of(20, || yardsticks::curl(requests))?;

        let whole_verify = run(&mut aged.verify("site", &[]))?;
        let some: Vec<_> = (0..self.size).step_by(100).map(|number| format!("v{number}")).collect();
        let publish_again = || {
            run(aged.sealgrade(&["probe"]).args(&some))?;
            run(&mut aged.sealgrade(&["publish", "--out", "site"]))
        };
        let mut publish = publish_again()?;
        let resumed = run(&mut aged.verify("site", &["--state", "audit.jsonl"]))?;
        // A disk's speed varies from one moment to the next, so the two take turns.
        for number in 1..TRIES {
            first_publish =
                first_publish.min(run(&mut self.sealgrade(&["publish", "--out", &format!("site-{number}")]))?);
            publish = publish.min(publish_again()?);
        }
        Ok(vec![(verify, digest), (resumed, whole_verify), (publish, first_publish), (check, curl)])
    }

    fn disk(&self) -> [u64; 3] {
        ["records", "site/log", "site/tile"].map(|folder| size_of_tree(&self.path(folder)))
    }

    /// Prints the disk use per listing. The vendors' bodies do not change, so a year adds only records.
    fn print_disk(&self, after_one: [u64; 3]) -> Result<()> {
        let a_year =
            |now: u64, before: u64| (now - before) as f64 / (ROUNDS - 1) as f64 * WEEKS / self.size as f64 / 1000.0;
        let [store, log, tiles] = self.disk();
        run(&mut self.sealgrade(&["publish", "--compress", "--out", "packed"]))?;
        let (packed, tiles) = (size_of_tree(&self.path("packed/log")) as f64 / log as f64, a_year(tiles, after_one[2]));
        let (first, store, log) =
            (after_one[0] as f64 / self.size as f64 / 1000.0, a_year(store, after_one[0]), a_year(log, after_one[1]));
        println!(
            "\nA listing's disk: {first:.0} KB of store at first; each year {store:.0} KB more, and {:.0} KB of release ({:.0} KB compressed)",
            log + tiles,
            log * packed + tiles
        );
        Ok(())
    }

    fn sealgrade(&self, arguments: &[&str]) -> Command {
        self.command(Path::new(env!("CARGO_BIN_EXE_sealgrade")), arguments)
    }

    fn verify(&self, release: &str, flags: &[&str]) -> Command {
        let program = Path::new(env!("CARGO_BIN_EXE_sealgrade")).with_file_name("sealgrade-verify");
        self.command(&program, &[&[release, "--key", &self.key], flags].concat())
    }

    fn command(&self, program: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(self.folder.path())
            .env("XDG_CACHE_HOME", self.path("cache"))
            .env_remove("SEALGRADE_SIGNING_KEY");
        command
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}
