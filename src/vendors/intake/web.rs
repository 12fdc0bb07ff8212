//! The GETs that intake makes. They go through the workspace's address guard, and keep to its pace.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use sealgrade_model::edition::Edition;
use sealgrade_verifier::claim::{PageAnswer, stays_on_domain};
use url::Url;

use crate::net::transport::Transport;
use crate::net::{FetchError, fetch};
use crate::workspace::settings::Probing;

const MAX_BODY: usize = 1 << 20;
/// The time limit for one GET, including its redirects and its waits for pacing.
const TIME_LIMIT: Duration = Duration::from_secs(20);

pub(super) struct Web(Transport);

/// Must not be called from a thread that is running async tasks.
pub(super) fn block_on<T>(work: impl Future<Output = T>) -> Result<T> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work))
}

impl Web {
    pub fn new(probing: &Probing) -> Result<Self> {
        static SHARED: Mutex<Option<(Probing, Transport)>> = Mutex::new(None);
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, transport)) = shared.as_ref().filter(|(made_for, _)| made_for == probing) {
            return Ok(Self(transport.clone()));
        }
        let transport = probing.transport()?;
        *shared = Some((probing.clone(), transport.clone()));
        Ok(Self(transport))
    }

    /// Asks for a page, and reads the first `MAX_BODY` bytes of a 200. Redirects are followed only within the domain.
    pub async fn page(&self, url: &Url) -> PageAnswer {
        match tokio::time::timeout(TIME_LIMIT, self.get(url)).await {
            Ok(Ok(page)) => page,
            Ok(Err(FetchError::RedirectRefused(_))) => PageAnswer::OffDomain,
            Ok(Err(error)) => PageAnswer::NoAnswer(error.to_string()),
            Err(_) => PageAnswer::NoAnswer("no answer came in time".into()),
        }
    }

    async fn get(&self, url: &Url) -> Result<PageAnswer, FetchError> {
        let check = |next: &Url| if stays_on_domain(url, next) { Ok(()) } else { Err("outside the domain".to_owned()) };
        let (session, mut bytes) = (self.0.session(), Vec::new());
        let (_, mut response) = fetch(&session, url.clone(), None, TIME_LIMIT, check).await?;
        if response.status != 200 {
            return Ok(PageAnswer::Status(response.status));
        }
        response.body.read_past(MAX_BODY, &mut bytes).await?;
        bytes.truncate(MAX_BODY);
        let text = sealgrade_readers::text::decode(Edition::CURRENT, &bytes, response.header("content-type"));
        Ok(PageAnswer::Text(text.unwrap_or_default().into_owned()))
    }
}

/// The page's text, or else why it has none, in words for a person.
pub(super) fn text_of(page: PageAnswer) -> Result<String, String> {
    match page {
        PageAnswer::Text(text) => Ok(text),
        PageAnswer::Status(status) => Err(format!("it answers with status {status}")),
        PageAnswer::OffDomain => Err("it redirects outside the domain".into()),
        PageAnswer::NoAnswer(why) => Err(why),
    }
}
