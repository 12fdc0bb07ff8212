//! The list of public scans, in a SQLite file of its own. Several servers of one workspace may share it.

use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use rusqlite::{Connection, Params, Row, TransactionBehavior, params};
use sealgrade_log::Time;

use super::limits::{self, Asked, DAY, Exceeded, Limit};
use super::{Id, Scan, Stage};
use crate::workspace::scan_limits::ScanLimits;

const FILE: &str = "register.sqlite";
const TABLES: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA secure_delete = ON;
    -- `client` is kept only until the scan ends.
    CREATE TABLE IF NOT EXISTS scans (
        number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, host TEXT NOT NULL, client TEXT,
        asked_at INTEGER NOT NULL, stage TEXT NOT NULL, bytes INTEGER NOT NULL, scan TEXT NOT NULL
    ) STRICT;
    CREATE INDEX IF NOT EXISTS scans_of_a_host ON scans (host);
    CREATE INDEX IF NOT EXISTS scans_at_a_stage ON scans (stage);
    -- The last day's requests, for the limits. They count even if their scans are dropped.
    CREATE TABLE IF NOT EXISTS requests (at INTEGER NOT NULL, host TEXT, client TEXT) STRICT;
";

pub(super) struct Register(Connection);

pub(super) enum Entered {
    /// It is queued now, or the same scan was already queued or running.
    UnderWay(Scan),
    Earlier(Scan),
    Refused(Exceeded),
}

impl Register {
    pub fn open(folder: &Path) -> Result<Self> {
        let open = || {
            let db = Connection::open(folder.join(FILE))?;
            db.busy_timeout(Duration::from_secs(10))?;
            db.execute_batch(TABLES).map(|()| Self(db))
        };
        open().with_context(|| {
            format!("cannot open {FILE}; if it is damaged, remove {} to start again", folder.display())
        })
    }

    pub fn enter(&mut self, scan: Scan, client: IpAddr, limits: &ScanLimits) -> Result<Entered> {
        let db = self.0.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let asked = Asked { at: scan.asked_at, host: Some(scan.host().name), client: Some(client.to_string()) };
        let mut alike = select(&db, "host = ? AND stage != 'failed' ORDER BY number DESC", [&asked.host])?;
        alike.retain(|other| {
            other.host() == scan.host() && scan.scorecards.iter().all(|one| other.scorecards.contains(one))
        });
        if let Some(under_way) = alike.iter().find(|other| other.sealed().is_none()) {
            return Ok(Entered::UnderWay(under_way.clone()));
        }
        let queued = db.query_row("SELECT count(*) FROM scans WHERE stage = 'queued'", [], |row| row.get(0))?;
        let exceeded = limits::exceeded(&asked, &requests(&db)?, queued, limits);
        let latest = alike.into_iter().next().filter(|_| exceeded.iter().any(|one| one.limit == Limit::Host));
        match (latest, exceeded.into_iter().max_by_key(|one| one.wait)) {
            (Some(latest), _) => return Ok(Entered::Earlier(latest)),
            (None, Some(exceeded)) => return Ok(Entered::Refused(exceeded)),
            (None, None) => {}
        }
        let Asked { at, host, client } = asked;
        db.execute("INSERT INTO requests VALUES (?, ?, ?)", params![at.unix_ms(), host, client])?;
        db.execute(
            "INSERT INTO scans VALUES (NULL, ?, ?, ?, ?, 'queued', 0, ?)",
            params![scan.id.as_str(), host, client, at.unix_ms(), serde_json::to_string(&scan)?],
        )?;
        db.commit()?;
        Ok(Entered::UnderWay(scan))
    }

    /// Counts a scan against a host that it was led to. Returns false if that host has had its scans for the day.
    pub fn count_visit(&self, host: String, at: Time, limits: &ScanLimits) -> Result<bool> {
        let asked = Asked { at, host: Some(host), client: None };
        let has_room =
            limits::exceeded(&asked, &requests(&self.0)?, 0, limits).iter().all(|one| one.limit != Limit::Host);
        if has_room {
            self.0.execute("INSERT INTO requests VALUES (?, ?, NULL)", params![at.unix_ms(), asked.host])?;
        }
        Ok(has_room)
    }

    /// Stops counting a scan against its host. It still counts against its client.
    pub fn excuse(&self, scan: &Scan) -> Result<()> {
        let sql = "UPDATE requests SET host = NULL WHERE at = ? AND host = ?";
        Ok(self.0.execute(sql, params![scan.asked_at.unix_ms(), scan.host().name]).map(drop)?)
    }

    pub fn scan(&self, id: &Id) -> Result<Option<Scan>> {
        Ok(select(&self.0, "id = ?", [id.as_str()])?.pop())
    }

    /// Newest first.
    pub fn completed(&self, host: &str) -> Result<Vec<Scan>> {
        select(&self.0, "host = ? AND stage = 'completed' ORDER BY number DESC", [host])
    }

    pub fn running(&self) -> Result<Vec<Scan>> {
        select(&self.0, "stage = 'running'", [])
    }

    pub fn ahead_of(&self, id: &Id) -> Result<u64> {
        let sql =
            "SELECT count(*) FROM scans WHERE stage = 'queued' AND number < (SELECT number FROM scans WHERE id = ?)";
        Ok(self.0.query_row(sql, [id.as_str()], |row| row.get::<_, u32>(0))?.into())
    }

    /// Marks the next scan as running. A client who has one running goes last, so that one client's slow sites hold up
    /// nobody else for long.
    pub fn start_next(&self) -> Result<Option<Scan>> {
        let next =
            "stage = 'queued' ORDER BY client IN (SELECT client FROM scans WHERE stage = 'running'), number LIMIT 1";
        let Some(scan) = select(&self.0, next, [])?.pop() else { return Ok(None) };
        let scan = Scan { stage: Stage::Running, starts: scan.starts.saturating_add(1), ..scan };
        self.save(&scan).map(|()| Some(scan))
    }

    pub fn save(&self, scan: &Scan) -> Result<()> {
        let sql = "UPDATE scans SET stage = ?1, bytes = ?2, scan = ?3, client = iif(?1 IN ('queued', 'running'), client, NULL) \
                   WHERE id = ?4";
        let bytes = scan.sealed().map_or(0, |sealed| sealed.bytes);
        self.0.execute(sql, params![scan.stage.as_str(), bytes, serde_json::to_string(scan)?, scan.id.as_str()])?;
        Ok(())
    }

    /// Forgets the scans that are too old, and then the oldest until the rest fit. Returns them, for their files to be removed.
    pub fn drop_what_is_due(&self, now: Time, limits: &ScanLimits) -> Result<Vec<Id>> {
        let before = |days: u32| now.unix_ms() - i64::from(days) * DAY as i64 * 1000;
        self.0.execute("DELETE FROM requests WHERE at <= ?", [before(1)])?;
        let sql = "DELETE FROM scans WHERE stage != 'running' AND (asked_at <= ?1 OR bytes > 0 AND number IN (
            SELECT number FROM (SELECT number, sum(bytes) OVER (ORDER BY number DESC) AS with_newer FROM scans) WHERE with_newer > ?2
        )) RETURNING id";
        let (mut delete, room) = (self.0.prepare_cached(sql)?, i64::from(limits.disk_mb.get()) * 1_000_000);
        let ids = delete.query_map([before(limits.keep_days.get()), room], |row| row.get::<_, String>(0))?;
        Ok(ids.collect::<Result<Vec<_>, _>>()?.iter().filter_map(|id| Id::parse(id)).collect())
    }
}

/// Oldest first.
fn requests(db: &Connection) -> Result<Vec<Asked>> {
    let read = |row: &Row| Ok(Asked { at: Time::from_unix_ms(row.get(0)?), host: row.get(1)?, client: row.get(2)? });
    Ok(db.prepare_cached("SELECT * FROM requests ORDER BY at")?.query_map([], read)?.collect::<Result<_, _>>()?)
}

fn select(db: &Connection, condition: &str, parameters: impl Params) -> Result<Vec<Scan>> {
    let mut select = db.prepare_cached(&format!("SELECT scan FROM scans WHERE {condition}"))?;
    select.query_map(parameters, |row| row.get::<_, String>(0))?.map(|json| Ok(serde_json::from_str(&json?)?)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_with_a_scan_running_lets_the_others_go_first() {
        let folder = tempfile::tempdir().unwrap();
        let mut register = Register::open(folder.path()).unwrap();
        for (host, client) in [("a", 1), ("b", 1), ("c", 1), ("d", 2)] {
            let scan = Scan::new(format!("https://{host}.example").parse().unwrap(), Vec::new(), Time::from_unix_ms(0));
            register.enter(scan.unwrap(), [192, 0, 2, client].into(), &ScanLimits::default()).unwrap();
        }
        let started: Vec<_> =
            std::iter::from_fn(|| register.start_next().unwrap()).map(|scan| scan.host().name).collect();
        assert_eq!(started, ["a.example", "d.example", "b.example", "c.example"]);
    }
}
