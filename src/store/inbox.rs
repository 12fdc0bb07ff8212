//! The operator's private queue: replies that wait to be sealed, the texts of reports, proposed listings, and
//! requests to be listed. It is not derived from the log. Anyone may add to it without the workspace's lock, so it is bounded.

use std::path::Path;

use rusqlite::{Params, Transaction, TransactionBehavior, params};
use sealgrade_log::{Digest, Time};
use sealgrade_model::listing::{Declared, Slug};
use sealgrade_verifier::replies::{Act, Refusal, Reply};
use serde::{Deserialize, Serialize};

use super::ledger::to_json;
use super::{Ledger, Result, Sealing, Store, from_json, schema};

/// How many pending items a listing may have, and how many closed ones are remembered. Reports are counted separately,
/// so that strangers cannot crowd out the vendor's own items. A site that asks to be listed has a share too.
const SHARE: i64 = 20;
/// Strangers can name any number of sites, so the requests to be listed also have these limits in all.
const PENDING_APPLICATIONS: i64 = 200;
const CLOSED_APPLICATIONS: i64 = 1000;
/// An application is filed under this and its host. No slug or domain has a slash.
const APPLICATION: &str = "new/";
const PENDING: &str = "state IN ('waiting', 'open')";

/// A handle that writes only to the inbox, and so does not need the workspace's lock.
pub struct Inbox(Store);

#[derive(Serialize, Deserialize)]
pub struct Item {
    pub received_at: Time,
    #[serde(flatten)]
    pub matter: Matter,
    /// A report's text, or a proposal's message.
    pub text: String,
    pub proposal: Option<Declared>,
    pub state: State,
    /// The number of its record, once it is sealed.
    pub seq: Option<u64>,
    /// Why it was refused when a writer tried to seal it.
    pub refusal: Option<String>,
    /// Why the operator dismissed it, for its sender to read.
    #[serde(default)]
    pub reason: Option<String>,
    /// Whoever knows this may look up what became of it.
    #[serde(default)]
    pub secret: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Matter {
    Reply(Reply),
    /// It is never sealed.
    Application(Application),
}

/// Someone asks for a vendor to be listed.
#[derive(Serialize, Deserialize)]
pub struct Application {
    pub host: String,
    pub site: String,
    pub job: String,
    /// Empty if the sender gave no way to reply, and once it is dismissed.
    pub reply_to: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// To be sealed by the next writer.
    Waiting,
    /// It has a text to read, or a proposal to review.
    Open,
    Done,
    Refused,
    Accepted,
    Dismissed,
}

pub enum Added {
    As(i64),
    /// This identical item is already pending.
    Twice(i64),
    Full,
}

impl State {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Open => "open",
            Self::Done => "done",
            Self::Refused => "refused",
            Self::Accepted => "accepted",
            Self::Dismissed => "dismissed",
        }
    }
}

impl Item {
    pub fn new(received_at: Time, matter: Matter, state: State, secret: String) -> Self {
        let (text, secret) = (String::new(), Some(secret));
        Self { received_at, matter, text, proposal: None, state, seq: None, refusal: None, reason: None, secret }
    }

    pub fn reply(&self) -> Option<&Reply> {
        if let Matter::Reply(reply) = &self.matter { Some(reply) } else { None }
    }

    pub fn application(&self) -> Option<&Application> {
        if let Matter::Application(application) = &self.matter { Some(application) } else { None }
    }

    /// Its listing's slug or, for a claim or an application, the domain.
    pub fn about(&self) -> &str {
        match &self.matter {
            Matter::Reply(reply) => reply.slug().map(Slug::as_str).or(reply.domain()).unwrap_or_default(),
            Matter::Application(application) => &application.host,
        }
    }

    pub fn kind(&self) -> &'static str {
        match self.reply() {
            None => "proposal",
            Some(Reply::Report { .. }) => "report",
            Some(Reply::Signed(signed)) => match signed.request.act {
                Act::Claim { .. } => "claim",
                Act::Reassess { .. } => "reassess",
                Act::Attest { .. } => "attest",
            },
            Some(Reply::Lapse { .. }) => "lapse",
            Some(Reply::VendorRun(_)) => "vendor_run",
        }
    }

    pub fn is_report(&self) -> bool {
        matches!(self.reply(), Some(Reply::Report { .. }))
    }

    pub fn needs_a_person(&self) -> bool {
        !self.text.is_empty() || self.proposal.is_some() || self.application().is_some()
    }

    /// A digest for detecting duplicates.
    fn digest(&self) -> Result<Digest> {
        Ok(match &self.matter {
            Matter::Reply(Reply::VendorRun(run)) => Digest::of(run.bundle.as_bytes()),
            // A signature does not cover the message, so a request with another message is the same request.
            Matter::Reply(reply @ Reply::Signed(_)) => Digest::of(&to_json(&(reply, ""))?),
            Matter::Reply(reply) => Digest::of(&to_json(&(reply, &self.text))?),
            Matter::Application(application) => Digest::of(&to_json(&(application, &self.proposal, &self.text))?),
        })
    }
}

impl Inbox {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self(Store { db: schema::open(path)? }))
    }

    pub fn add(&self, item: &Item) -> Result<Added> {
        let db = Transaction::new_unchecked(&self.0.db, TransactionBehavior::Immediate)?;
        let is_application = item.application().is_some();
        let about = &format!("{}{}", if is_application { APPLICATION } else { "" }, item.about());
        let (is_report, digest) = (item.is_report(), item.digest()?);
        let share = "FROM inbox WHERE about = ?1 AND is_report = ?2";
        let sql = format!("SELECT count(*), min(id) FILTER (WHERE digest = ?3) {share} AND {PENDING}");
        let (pending, same): (i64, Option<i64>) =
            db.query_row(&sql, params![about, is_report, digest.as_bytes()], |row| Ok((row.get(0)?, row.get(1)?)))?;
        if let Some(id) = same {
            return Ok(Added::Twice(id));
        }
        if is_application {
            let all = format!("FROM inbox WHERE about GLOB '{APPLICATION}*'");
            if db.query_row(&format!("SELECT count(*) >= {PENDING_APPLICATIONS} {all} AND {PENDING}"), [], |row| {
                row.get(0)
            })? {
                return Ok(Added::Full);
            }
            let old =
                format!("SELECT id {all} AND NOT {PENDING} ORDER BY id DESC LIMIT -1 OFFSET {CLOSED_APPLICATIONS}");
            db.execute(&format!("DELETE FROM inbox WHERE id IN ({old})"), [])?;
        }
        // A report with no text is accepted even when the share is full. Duplicates are refused, so only one can be
        // pending.
        if pending >= SHARE && (!is_report || item.needs_a_person()) {
            return Ok(Added::Full);
        }
        let old = format!("SELECT id {share} AND NOT {PENDING} ORDER BY id DESC LIMIT -1 OFFSET {SHARE}");
        db.execute(&format!("DELETE FROM inbox WHERE id IN ({old})"), params![about, is_report])?;
        db.execute(
            "INSERT INTO inbox (about, is_report, digest, state, item) VALUES (?, ?, ?, ?, ?)",
            params![about, is_report, digest.as_bytes(), item.state.as_str(), to_json(item)?],
        )?;
        let id = db.last_insert_rowid();
        db.commit()?;
        Ok(Added::As(id))
    }

    /// Dismisses an item and erases its text, its proposal and the way to reply. If it was still waiting, it is never sealed.
    /// Returns false if it was not pending.
    pub fn dismiss(&self, id: i64, reason: Option<&str>) -> Result<bool> {
        let transaction = Transaction::new_unchecked(&self.0.db, TransactionBehavior::Immediate)?;
        let Some(mut item) = self.0.item(id)?.filter(|item| matches!(item.state, State::Waiting | State::Open)) else {
            return Ok(false);
        };
        if let Matter::Application(application) = &mut item.matter {
            application.reply_to.clear();
        }
        let reason = reason.map(String::from);
        self.0.put_item(id, &Item { state: State::Dismissed, text: String::new(), proposal: None, reason, ..item })?;
        transaction.commit()?;
        Ok(true)
    }
}

impl Store {
    pub fn item(&self, id: i64) -> Result<Option<Item>> {
        Ok(self.items_where("id = ?", [id])?.pop().map(|(_, item)| item))
    }

    /// Oldest first.
    pub fn items(&self, closed_too: bool) -> Result<Vec<(i64, Item)>> {
        self.items_where(if closed_too { "true" } else { PENDING }, [])
    }

    /// The items that wait for a person, oldest first.
    pub fn open_item_ids(&self) -> Result<Vec<i64>> {
        let mut select = self.db.prepare_cached("SELECT id FROM inbox WHERE state = 'open' ORDER BY id")?;
        Ok(select.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
    }

    pub fn has_waiting(&self) -> Result<bool> {
        Ok(self.db.prepare_cached("SELECT 1 FROM inbox WHERE state = 'waiting'")?.exists([])?)
    }

    fn items_where(&self, condition: &str, parameters: impl Params) -> Result<Vec<(i64, Item)>> {
        let mut select = self.db.prepare(&format!("SELECT id, item FROM inbox WHERE {condition} ORDER BY id"))?;
        let rows = select.query_map(parameters, |row| Ok((row.get(0)?, row.get::<_, Vec<u8>>(1)?)))?;
        rows.map(|row| row.map_err(Into::into).and_then(|(id, json)| Ok((id, from_json(&json)?)))).collect()
    }

    fn put_item(&self, id: i64, item: &Item) -> Result<()> {
        let row = params![item.state.as_str(), to_json(item)?, id];
        self.db.prepare_cached("UPDATE inbox SET state = ?, item = ? WHERE id = ?")?.execute(row)?;
        Ok(())
    }
}

impl Ledger {
    /// Seals the waiting items in order of arrival. Each is checked again, against the log as it is now.
    pub fn seal_waiting(&mut self) -> Result<()> {
        if !self.store().has_waiting()? {
            return Ok(());
        }
        self.seal(|sealing| {
            for (id, mut item) in sealing.store.items_where("state = 'waiting'", [])? {
                item.state = if item.needs_a_person() { State::Open } else { State::Done };
                match item.reply().map(|reply| sealing.reply(reply)).transpose()? {
                    Some(Ok(seq)) => item.seq = Some(seq),
                    None | Some(Err(Refusal::AlreadyReported(_))) => {}
                    Some(Err(refusal)) => {
                        (item.state, item.refusal, item.proposal) = (State::Refused, Some(refusal.to_string()), None)
                    }
                }
                sealing.store.put_item(id, &item)?;
            }
            Ok(())
        })
    }
}

impl Sealing<'_> {
    /// Call this in the same transaction that admits the item's proposal.
    pub fn mark_accepted(&self, id: i64, item: Item) -> Result<()> {
        self.store.put_item(id, &Item { state: State::Accepted, ..item })
    }
}
