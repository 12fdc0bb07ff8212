//! Downloads from a published site. Each download has a size limit and a time limit, and the total size is limited too.

use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::stream::{self, StreamExt, TryStreamExt};
use sealgrade_log::checkpoint::SignedCheckpoint;
use sealgrade_log::layout::CHECKPOINT;
use sealgrade_model::headers::Headers;
use sealgrade_model::http::{Cause, NoResponse};
use sealgrade_verifier::release::layout;
use tokio::runtime::Runtime;
use tokio::time::Instant;
use url::Url;

use super::MirrorError;
use crate::net::FetchError;
use crate::net::remote::{NO_RELEASE, PAUSES, Remote};
use crate::net::transport::Failure;
use crate::system::clock::{self, Skew};

const AT_ONCE: usize = 4;
const WAIT: Duration = Duration::from_secs(30);
/// Each byte received extends the deadline by this much, so a download must average about 16 kB a second.
const TIME_PER_BYTE: Duration = Duration::from_micros(60);
/// The most seconds, in total, that one download waits because of `Retry-After`.
const MAX_WAIT: u64 = 300;
const MAX_TOTAL: u64 = 64 << 30;
/// The disk space counted for each file, even an empty one.
const BLOCK: u64 = 4096;

pub struct Site {
    remote: Remote,
    runtime: Runtime,
    files: AtomicU64,
    bytes: AtomicU64,
    state: Mutex<SiteState>,
}

/// State learned from the site's responses.
#[derive(Default)]
struct SiteState {
    /// No download starts before this.
    resume_at: Option<Instant>,
    skew: Option<Skew>,
}

impl Site {
    pub fn new(url: &Url, ca_file: Option<&Path>) -> anyhow::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self {
            remote: Remote::new(url, ca_file)?,
            runtime,
            files: 0.into(),
            bytes: 0.into(),
            state: Mutex::default(),
        })
    }

    /// The live checkpoint, with no signature checked. `None` where nothing is published.
    pub fn checkpoint(&self) -> Result<Option<SignedCheckpoint>, MirrorError> {
        Ok(self.checkpoint_file()?.map(|(checkpoint, _)| checkpoint))
    }

    /// How many files have been downloaded, and how many bytes they hold.
    pub fn downloaded(&self) -> (u64, u64) {
        (self.files.load(Relaxed), self.bytes.load(Relaxed))
    }

    /// Our clock's skew from the site's, measured on its last response.
    pub fn skew(&self) -> Option<Skew> {
        self.state().skew
    }

    fn state(&self) -> MutexGuard<'_, SiteState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn checkpoint_file(&self) -> Result<Option<(SignedCheckpoint, Vec<u8>)>, MirrorError> {
        let file = self.runtime.block_on(self.download(CHECKPOINT, layout::MAX_CHECKPOINT, || Ok(Vec::new())))?;
        let parse = |file: Vec<u8>| match SignedCheckpoint::parse(&file) {
            Ok(checkpoint) => Ok((checkpoint, file)),
            Err(error) => Err(self.bad_file(CHECKPOINT, error)),
        };
        file.map(parse).transpose()
    }

    /// Runs the jobs a few at a time, and stops at the first failure.
    pub fn run(
        &self,
        jobs: impl IntoIterator<Item = impl Future<Output = Result<(), MirrorError>>>,
    ) -> Result<(), MirrorError> {
        self.runtime.block_on(stream::iter(jobs).buffer_unordered(AT_ONCE).try_collect())
    }

    /// Downloads into the writer that `open` returns, calling it again for each retry. `None` if the site has no such
    /// file.
    pub async fn download<W: Write>(
        &self,
        path: &str,
        limit: u64,
        open: impl Fn() -> io::Result<W>,
    ) -> Result<Option<W>, MirrorError> {
        let (mut pauses, mut max_wait) = (PAUSES.into_iter(), MAX_WAIT);
        loop {
            let resume_at = self.state().resume_at;
            if let Some(resume_at) = resume_at.filter(|moment| *moment > Instant::now()) {
                tokio::time::sleep_until(resume_at).await;
                continue;
            }
            match self.try_once(path, limit, &open).await {
                Err(MirrorError::Busy { seconds, .. }) if seconds <= max_wait => {
                    max_wait -= seconds;
                    let mut state = self.state();
                    state.resume_at = state.resume_at.max(Some(Instant::now() + Duration::from_secs(seconds)));
                }
                Err(error) if is_transient(&error) => tokio::time::sleep(pauses.next().ok_or(error)?).await,
                outcome => return outcome,
            }
        }
    }

    pub fn url(&self, path: &str) -> String {
        self.remote.url(path).into()
    }

    pub(super) fn bad_file(&self, path: &str, why: impl ToString) -> MirrorError {
        MirrorError::BadFile { url: self.url(path), why: why.to_string() }
    }

    async fn try_once<W: Write>(
        &self,
        path: &str,
        limit: u64,
        open: impl Fn() -> io::Result<W>,
    ) -> Result<Option<W>, MirrorError> {
        let unreachable = |source| MirrorError::Unreachable { url: self.url(path), source };
        let unwritable = |source| MirrorError::Unwritable { path: path.to_owned(), source };
        let mut response = self.remote.ask(path, None, WAIT).await.map_err(unreachable)?;
        let has_no_release = response.headers.iter().any(|(name, value)| (&**name, &**value) == NO_RELEASE);
        self.state().skew = Skew::over(&response.headers, clock::now());
        let retry_after =
            || Headers::allowed(&response.headers).retry_after(clock::now()).filter(|seconds| *seconds > 0);
        match response.status {
            200 => {}
            404 | 410 => return Ok(None),
            503 if has_no_release && path == CHECKPOINT => return Ok(None),
            status @ (429 | 503) if let Some(seconds) = retry_after().filter(|_| !has_no_release) => {
                return Err(MirrorError::Busy { url: self.url(path), status, seconds });
            }
            status => return Err(MirrorError::Status { url: self.url(path), status }),
        }
        let (mut sink, mut size) = (open().map_err(unwritable)?, 0);
        let overhead = self.files.fetch_add(1, Relaxed) * BLOCK;
        while let Some(piece) = response.body.chunk().await.map_err(|failure| unreachable(failure.into()))? {
            size += piece.len() as u64;
            if size > limit {
                return Err(self.bad_file(path, format_args!("the file is larger than the limit of {limit} bytes")));
            }
            if self.bytes.fetch_add(piece.len() as u64, Relaxed) + overhead > MAX_TOTAL {
                return Err(
                    self.bad_file("", format_args!("the release is larger than the limit of {MAX_TOTAL} bytes"))
                );
            }
            sink.write_all(&piece).map_err(unwritable)?;
            response.body.postpone_deadline(TIME_PER_BYTE * piece.len() as u32);
        }
        if size == 0 { Err(self.bad_file(path, "the file is empty")) } else { Ok(Some(sink)) }
    }
}

fn is_transient(error: &MirrorError) -> bool {
    match error {
        MirrorError::Unreachable { source: FetchError::Failed(Failure::Vendor(NoResponse { cause, .. })), .. } => {
            *cause == Cause::Connection
        }
        MirrorError::Status { status, .. } => matches!(status, 429 | 500 | 502..=504),
        _ => false,
    }
}
