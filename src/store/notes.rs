//! Notes: state that the store keeps outside the log. Auditors do not need them, and releases do not contain them.
//! Losing one only means that some work is repeated or delayed.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Result, Sealing, Store, from_json};

/// A kind of note. There is at most one of a kind about each subject, such as a slug or a domain.
pub trait Note: Serialize + DeserializeOwned {
    const KIND: &str;
}

impl Store {
    pub fn note<N: Note>(&self, subject: &str) -> Result<Option<N>> {
        self.value(&name::<N>(subject))
    }

    /// Every note of this kind, with its subject.
    pub fn notes<N: Note>(&self) -> Result<Vec<(String, N)>> {
        let sql = "SELECT substr(name, length(?1) + 1), value FROM state WHERE name GLOB ?1 || '*' ORDER BY name";
        let mut select = self.db.prepare_cached(sql)?;
        let rows = select.query_map([name::<N>("")], |row| Ok((row.get(0)?, row.get::<_, Vec<u8>>(1)?)))?;
        rows.map(|row| row.map_err(Into::into).and_then(|(subject, json)| Ok((subject, from_json(&json)?)))).collect()
    }
}

impl Sealing<'_> {
    pub fn remember<N: Note>(&self, subject: &str, note: &N) -> Result<()> {
        self.set(&name::<N>(subject), note)
    }

    pub fn forget<N: Note>(&self, subject: &str) -> Result<()> {
        self.store.db.prepare_cached("DELETE FROM state WHERE name = ?")?.execute([name::<N>(subject)])?;
        Ok(())
    }
}

pub(super) fn name<N: Note>(subject: &str) -> String {
    format!("{}/{subject}", N::KIND)
}
