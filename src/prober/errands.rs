//! A workspace has one prober at a time, so that requests are paced and clients registered in one place. A `probe` that
//! finds another at work hands it an errand: a file of tasks, which is locked for as long as that command waits. The
//! prober adds a line to a second file for each outcome. If it stops, whoever probes next does what is left.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File, TryLockError};
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use sealgrade_method::policy::Letter;
use sealgrade_model::listing::Slug;
use serde::{Deserialize, Serialize};

use super::Probed;
use super::queue::Task;
use crate::store::Store;
use crate::system::files;

/// Git ignores files in `records/` that begin so.
const PREFIX: &str = ".tmp-probe-";
const TASKS: &str = "tasks";
const OUTCOMES: &str = "outcomes";

/// The side of the command that waits. Dropping it takes the errand back.
pub struct Errand {
    path: PathBuf,
    _lock: File,
    left: Left,
    /// How many bytes of outcomes have been read.
    read: u64,
}

/// The prober's side.
pub(super) struct Errands {
    folder: PathBuf,
    /// By number.
    taken: BTreeMap<usize, (PathBuf, File)>,
    next_number: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Probed {
        slug: Slug,
        is_scan: bool,
        letter_before: Option<Letter>,
        failure: Option<String>,
        flaw: Option<String>,
        dropped: Option<String>,
    },
    Finished(Slug),
}

/// The tasks of an errand that are still to do.
struct Left {
    tasks: Vec<Task>,
    probed: HashSet<Slug>,
    finished: HashSet<Slug>,
}

impl Errand {
    pub fn hand_over(folder: &Path, tasks: Vec<Task>) -> Result<Self> {
        // It gets its name only once it is whole and locked.
        let draft = folder.join(format!("{PREFIX}{}", hex::encode(&crate::system::random::bytes()?[..8])));
        let (path, json) = (draft.with_extension(TASKS), serde_json::to_vec(&tasks)?);
        let write = || {
            let lock = fs::write(&draft, json).and_then(|()| File::open(&draft))?;
            lock.lock_shared().and_then(|()| fs::rename(&draft, &path)).map(|()| lock)
        };
        let lock = write().inspect_err(|_| fs::remove_file(&draft).unwrap_or(()));
        Ok(Self { _lock: lock.map_err(files::failed("write", &path))?, path, left: Left::of(tasks), read: 0 })
    }

    /// The probes that have ended since the last call.
    pub fn news(&mut self, store: &Store) -> Result<Vec<Probed>> {
        let mut news = Vec::new();
        for outcome in self.left.catch_up(&self.path, &mut self.read) {
            if let Outcome::Probed { slug, is_scan, letter_before, failure, flaw, dropped } = outcome {
                let entry = store.entry(&slug)?.with_context(|| format!("{slug} is not admitted"))?;
                let failure = failure.map(|failure| anyhow!(failure));
                news.push(Probed { entry, is_scan, letter_before, failure, flaw, dropped });
            }
        }
        Ok(news)
    }

    pub fn is_done(&self) -> bool {
        self.left.finished.len() >= self.left.tasks.len()
    }

    pub fn left(&self) -> Vec<Task> {
        self.left.tasks()
    }
}

impl Drop for Errand {
    fn drop(&mut self) {
        remove(&self.path);
    }
}

impl Errands {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, taken: BTreeMap::new(), next_number: 0 }
    }

    /// The tasks of the errands that have come since the last call. It also forgets those whose command has gone.
    pub fn take_new(&mut self) -> Vec<Task> {
        let Ok(files) = fs::read_dir(&self.folder) else { return Vec::new() };
        let paths = files.flatten().map(|file| file.path());
        let (mut paths, mut tasks): (Vec<_>, _) = (paths.filter(|path| is_errand(path)).collect(), Vec::new());
        paths.extract_if(.., |path| is_abandoned(path)).for_each(|path| remove(&path));
        self.taken.retain(|_, (path, _)| paths.contains(path));
        paths.retain(|path| self.taken.values().all(|(taken, _)| taken != path));
        for path in paths {
            // One that cannot be read just now is tried again at the next call.
            let Ok((left, outcomes)) = open(&path) else { continue };
            tasks.extend(left.tasks().into_iter().map(|task| Task { errand: Some(self.next_number), ..task }));
            self.taken.insert(self.next_number, (path, outcomes));
            self.next_number += 1;
        }
        tasks
    }

    /// Whether anybody still waits for the task.
    pub fn is_wanted(&self, task: &Task) -> bool {
        task.errand.is_none_or(|number| self.taken.contains_key(&number))
    }

    pub fn tell_probed(&mut self, task: &Task, probed: &Probed) -> Result<()> {
        let Probed { is_scan, letter_before, .. } = *probed;
        let (slug, failure) = (task.slug.clone(), probed.failure.as_ref().map(|failure| format!("{failure:#}")));
        let (flaw, dropped) = (probed.flaw.clone(), probed.dropped.clone());
        self.tell(task, &Outcome::Probed { slug, is_scan, letter_before, failure, flaw, dropped })
    }

    pub fn tell_finished(&mut self, task: &Task) -> Result<()> {
        self.tell(task, &Outcome::Finished(task.slug.clone()))
    }

    fn tell(&mut self, task: &Task, outcome: &Outcome) -> Result<()> {
        let Some((path, outcomes)) = task.errand.and_then(|number| self.taken.get_mut(&number)) else { return Ok(()) };
        let line = serde_json::to_string(outcome)? + "\n";
        Ok(outcomes.write_all(line.as_bytes()).map_err(files::failed("write", &path.with_extension(OUTCOMES)))?)
    }
}

impl Left {
    fn of(tasks: Vec<Task>) -> Self {
        Self { tasks, probed: HashSet::new(), finished: HashSet::new() }
    }

    /// Takes in the whole lines of outcomes after the first `read` bytes, and returns them.
    fn catch_up(&mut self, errand: &Path, read: &mut u64) -> Vec<Outcome> {
        let open = |mut file: File| file.seek(SeekFrom::Start(*read)).map(|_| BufReader::new(file));
        let Ok(mut file) = File::open(errand.with_extension(OUTCOMES)).and_then(open) else { return Vec::new() };
        let (mut outcomes, mut line) = (Vec::new(), Vec::new());
        while file.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
            *read += line.len() as u64;
            outcomes.extend(serde_json::from_slice(&std::mem::take(&mut line)));
        }
        for outcome in &outcomes {
            match outcome {
                Outcome::Probed { slug, is_scan: false, dropped: None, .. } => self.probed.insert(slug.clone()),
                Outcome::Probed { slug, .. } | Outcome::Finished(slug) => self.finished.insert(slug.clone()),
            };
        }
        outcomes
    }

    fn tasks(&self) -> Vec<Task> {
        let left = self.tasks.iter().filter(|task| !self.finished.contains(&task.slug));
        left.map(|task| Task { is_scan: task.is_scan || self.probed.contains(&task.slug), ..task.clone() }).collect()
    }
}

fn open(errand: &Path) -> Result<(Left, File)> {
    let mut left = Left::of(serde_json::from_slice(&fs::read(errand)?)?);
    let mut outcomes = File::options().create(true).append(true).open(errand.with_extension(OUTCOMES))?;
    // An earlier prober may have been killed in the middle of a line.
    outcomes.write_all(b"\n")?;
    left.catch_up(errand, &mut 0);
    Ok((left, outcomes))
}

fn is_errand(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == TASKS)
        && path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(PREFIX.as_bytes()))
}

fn is_abandoned(errand: &Path) -> bool {
    File::open(errand).is_ok_and(|file| !matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
}

fn remove(errand: &Path) {
    [TASKS, OUTCOMES].into_iter().for_each(|ending| fs::remove_file(errand.with_extension(ending)).unwrap_or(()));
}
