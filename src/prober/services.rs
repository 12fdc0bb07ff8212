//! Enforces each outside service's rate limit (docs/lookups.md) across all concurrent scans: one request at a time, a
//! minimum interval between requests, and none while the service has asked us to back off.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use sealgrade_log::Time;
use sealgrade_model::headers::Headers;
use sealgrade_model::http::{Cause, NoResponse};
use sealgrade_model::reading::scan::service::Service;
use tokio::sync::OwnedMutexGuard;
use tokio::time::{Instant, sleep_until};

use crate::net::transport::Failure;

/// The back-off after a refusal with no `Retry-After`. It is also the minimum, because npm asks for a wait of 0 and
/// then refuses again.
const MIN_BACK_OFF: Duration = Duration::from_secs(60);
const MAX_BACK_OFF: Duration = Duration::from_secs(24 * 3600);

#[derive(Default)]
pub(super) struct Services {
    gates: Mutex<BTreeMap<Service, Arc<tokio::sync::Mutex<Gate>>>>,
}

/// The operator's settings that decide how often a service may be asked.
#[derive(Clone, Copy, Default)]
pub(super) struct Pacing {
    /// If false, which only loopback allows, there is no interval between requests.
    pub is_on: bool,
    /// The `User-Agent` says how to reach the operator.
    pub has_contact: bool,
}

#[derive(Default)]
struct Gate {
    opens: Option<Instant>,
    rests_until: Option<Instant>,
}

/// No other request goes to the service until this is dropped.
pub(super) struct ServiceTurn {
    gate: OwnedMutexGuard<Gate>,
    interval: Duration,
}

impl Services {
    /// Waits for the service's next turn. During a back-off it fails at once, so the scan's look-up goes unanswered.
    pub async fn turn(&self, service: Service, has_token: bool, pacing: Pacing) -> Result<ServiceTurn, Failure> {
        let gate = self.gates.lock().unwrap_or_else(PoisonError::into_inner).entry(service).or_default().clone();
        let gate = gate.lock_owned().await;
        if gate.rests_until.is_some_and(|end| end > Instant::now()) {
            let detail = "not asked, since it had just stated a rate limit".to_owned();
            return Err(Failure::Vendor(NoResponse { cause: Cause::ProbeLimit, detail }));
        }
        if let Some(opens) = gate.opens.filter(|opens| *opens > Instant::now()) {
            sleep_until(opens).await;
        }
        Ok(ServiceTurn { gate, interval: interval(service, has_token, pacing) })
    }
}

impl ServiceTurn {
    /// Starts a back-off if the response is a rate limit. Besides 429, GitHub and Glama use 403 for that, and Common
    /// Crawl uses 503.
    pub fn end(mut self, status: u16, headers: &Headers, now: Time) {
        if matches!(status, 403 | 429 | 503) {
            let asked = Duration::from_secs(headers.retry_after(now).unwrap_or(0));
            self.gate.rests_until = Some(Instant::now() + asked.clamp(MIN_BACK_OFF, MAX_BACK_OFF));
        }
    }
}

impl Drop for ServiceTurn {
    fn drop(&mut self) {
        self.gate.opens = Some(Instant::now() + self.interval);
    }
}

/// From the end of one request to the start of the next.
fn interval(service: Service, has_token: bool, pacing: Pacing) -> Duration {
    Duration::from_millis(match service {
        _ if !pacing.is_on => 0,
        Service::Github if has_token => 2000,
        Service::Github => 6000,
        Service::HackerNews => 360,
        // Wikimedia allows 200 requests a minute to a client that gives a contact, and 10 to any other.
        Service::Wikipedia if pacing.has_contact => 300,
        Service::Wikipedia => 6000,
        _ => 1000,
    })
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn each_service_has_its_own_pace() {
        let (services, start) = (&Services::default(), Instant::now());
        let asked = [Service::Github, Service::Github, Service::Npm, Service::Npm, Service::Github];
        let turns = asked.map(|service| async move {
            drop(services.turn(service, false, Pacing { is_on: true, has_contact: false }).await);
            start.elapsed().as_secs()
        });
        assert_eq!(join_all(turns).await, [0, 6, 0, 1, 12]);
    }

    #[test]
    fn wikipedia_is_paced_by_whether_a_contact_is_sent() {
        let a_minute =
            |has_contact| 60_000 / interval(Service::Wikipedia, false, Pacing { is_on: true, has_contact }).as_millis();
        assert_eq!([false, true].map(a_minute), [10, 200]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_service_that_refuses_is_left_alone_for_as_long_as_it_asks() {
        let now: Time = "2026-12-25T10:00:00.000Z".parse().unwrap();
        let cases = [(429, "300", 300), (429, "0", 60), (403, "", 60), (503, "99999999999999999999", 86_400)];
        for (status, wait, rest) in cases {
            let services = Services::default();
            let turn = |service| services.turn(service, false, Pacing::default());
            turn(Service::Npm).await.unwrap().end(
                status,
                &Headers::allowed(&[("retry-after".into(), wait.into())]),
                now,
            );
            tokio::time::advance(Duration::from_secs(rest - 1)).await;
            assert!(turn(Service::Npm).await.is_err() && turn(Service::Pypi).await.is_ok(), "{status} {wait}");
            tokio::time::advance(Duration::from_secs(1)).await;
            assert!(turn(Service::Npm).await.is_ok(), "{status} {wait}");
        }
    }
}
