//! Measures a command's time and memory.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    /// Peak resident memory, as last seen before the process ended.
    pub megabytes: f64,
}

/// Watches a process's peak memory.
struct Peak {
    stop: mpsc::Sender<()>,
    watcher: JoinHandle<f64>,
}

impl Peak {
    fn watch(child: &Child) -> Self {
        let (status_file, (stop, stopped)) = (format!("/proc/{}/status", child.id()), mpsc::channel());
        let watcher = std::thread::spawn(move || {
            let mut peak = 0.0;
            while stopped.recv_timeout(Duration::from_millis(4)) == Err(RecvTimeoutError::Timeout) {
                peak = peak_kilobytes(&status_file).unwrap_or(peak);
            }
            peak
        });
        Self { stop, watcher }
    }

    fn megabytes(self) -> f64 {
        drop(self.stop);
        self.watcher.join().unwrap_or_default() * 1024.0 / 1e6
    }
}

impl Cost {
    pub fn min(self, other: Self) -> Self {
        Self { seconds: self.seconds.min(other.seconds), megabytes: self.megabytes.max(other.megabytes) }
    }
}

pub fn run(command: &mut Command) -> Result<Cost> {
    let start = Instant::now();
    let child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
    let peak = Peak::watch(&child);
    let (output, seconds) = (child.wait_with_output()?, start.elapsed().as_secs_f64());
    ensure!(output.status.success(), "{:?} failed: {}", command.get_program(), String::from_utf8_lossy(&output.stderr));
    Ok(Cost { seconds, megabytes: peak.megabytes() })
}

/// The cost until the command has printed `lines` lines that `counts` accepts. It is killed then.
pub fn until_printed(command: &mut Command, lines: usize, counts: impl Fn(&str) -> bool) -> Result<Cost> {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let (peak, mut output) = (Peak::watch(&child), BufReader::new(child.stdout.take().context("no output")?));
    let printed = output.by_ref().lines().map_while(Result::ok).filter(|line| counts(line)).take(lines).count();
    let cost = Cost { seconds: start.elapsed().as_secs_f64(), megabytes: peak.megabytes() };
    child.kill().and_then(|()| child.wait())?;
    ensure!(printed == lines, "{:?} printed only {printed} of {lines} lines", command.get_program());
    Ok(cost)
}

/// Runs a command several times, and returns the shortest time and the highest memory use.
pub fn best_of(runs: usize, command: impl Fn() -> Command) -> Result<Cost> {
    (1..runs).try_fold(run(&mut command())?, |best, _| Ok(best.min(run(&mut command())?)))
}

pub fn size_of_tree(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| size_of_tree(&entry.path())).sum(),
        Err(_) => fs::metadata(path).map_or(0, |file| file.len()),
    }
}

fn peak_kilobytes(status_file: &str) -> Option<f64> {
    fs::read_to_string(status_file).ok()?.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
}
