//! What in the inbox waits for a person, for `status`, the schedule's log and the metrics.

use std::collections::BTreeMap;

use anyhow::Result;
use sealgrade_log::Time;
use sealgrade_log::text::printable;
use serde::Serialize;
use tracing::info;

use super::Metrics;
use crate::store::Store;

/// An item in brief. It holds none of what its sender wrote.
#[derive(Serialize)]
pub struct OpenItem {
    pub id: i64,
    pub kind: &'static str,
    pub about: String,
    pub since: Time,
}

/// When each item that has been logged came in, by its id.
#[derive(Default)]
pub(super) struct InboxWatch(BTreeMap<i64, Time>);

impl OpenItem {
    pub fn read(store: &Store, id: i64) -> Result<Option<Self>> {
        Ok(store.item(id)?.map(|item| Self {
            id,
            kind: item.kind(),
            about: item.about().into(),
            since: item.received_at,
        }))
    }
}

impl InboxWatch {
    /// Logs each item once, and brings the metrics up to date.
    pub fn look(&mut self, store: &Store, metrics: &Metrics) -> Result<()> {
        let open = store.open_item_ids()?;
        self.0.retain(|id, _| open.binary_search(id).is_ok());
        for id in &open {
            if !self.0.contains_key(id)
                && let Some(OpenItem { id, kind, about, since }) = OpenItem::read(store, *id)?
            {
                info!(
                    id,
                    kind,
                    about = &*printable(&about),
                    open = open.len(),
                    "an item in the inbox waits for a person"
                );
                self.0.insert(id, since);
            }
        }
        let waited = self.0.values().min().map(|since| store.now().map(|now| now.seconds_since(*since))).transpose()?;
        let mut figures = metrics.figures();
        (figures.open_items, figures.open_seconds) = (open.len() as u64, waited.unwrap_or(0).max(0).unsigned_abs());
        Ok(())
    }
}
