//! Brings a store of an older version up to date. It takes one transaction, so a process that is killed on the way leaves
//! the old store whole.

use rusqlite::{Transaction, TransactionBehavior, params};

use super::ledger::to_json;
use super::{Result, Store, StoreError, records, schema};

/// Version 2 has the same tables as version 1. It also keeps the log's highest edition and the time of its last release,
/// which the fold needs, and its number stops an older program from sealing edition 1 after edition 2.
pub(super) fn run(store: &Store) -> Result<()> {
    if schema::version(&store.db)? == schema::VERSION {
        return Ok(());
    }
    let transaction = Transaction::new_unchecked(&store.db, TransactionBehavior::Immediate)?;
    let set =
        |name: &str, value| transaction.execute("INSERT OR REPLACE INTO state VALUES (?, ?)", params![name, value]);
    set("edition", to_json(&store.edition()?)?)?;
    let last_release = "SELECT first, lines FROM runs WHERE kind = 'release' ORDER BY first DESC LIMIT 1";
    store.each_run(last_release, [], |_, lines| {
        for release in records(lines)? {
            set("released_at", to_json(&release.at)?)?;
        }
        Ok::<_, StoreError>(())
    })?;
    transaction.pragma_update(None, "user_version", schema::VERSION)?;
    Ok(transaction.commit()?)
}
