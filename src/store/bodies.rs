//! The private bodies: each stored once, by its digest, and compressed.

use rusqlite::params;
use sealgrade_log::Digest;
use sealgrade_model::reading::MAX_OPENAPI_BODY;

use super::{Result, Sealing, Store, damaged, packing};

const PART: usize = 2 << 20;
/// The largest body that is compressed in advance. A larger one and its compressed copy could together take more memory
/// than the largest allowed body.
const PACKED_AHEAD: usize = MAX_OPENAPI_BODY / 2;

/// A body that is ready to be stored, so that the one writer need not spend its time compressing.
pub struct PackedBody {
    digest: Digest,
    parts: Parts,
}

enum Parts {
    Packed(Vec<Vec<u8>>),
    /// Too large to compress in advance. The writer compresses it, one part at a time.
    Whole(Vec<u8>),
}

impl PackedBody {
    pub fn new(digest: Digest, body: Vec<u8>) -> Result<Self> {
        let parts = if body.len() > PACKED_AHEAD {
            Parts::Whole(body)
        } else {
            Parts::Packed(body.chunks(PART).map(packing::pack).collect::<Result<_>>()?)
        };
        Ok(Self { digest, parts })
    }

    /// How much memory it takes.
    pub fn size(&self) -> usize {
        match &self.parts {
            Parts::Packed(parts) => parts.iter().map(Vec::len).sum(),
            Parts::Whole(bytes) => bytes.len(),
        }
    }
}

impl Sealing<'_> {
    pub fn keep(&self, body: &PackedBody) -> Result<()> {
        let mut insert = self.store.db.prepare_cached("INSERT OR IGNORE INTO bodies VALUES (?, ?, ?)")?;
        let mut keep = |number: u32, part: &[u8]| -> Result<()> {
            insert.execute(params![body.digest.as_bytes(), number, part])?;
            Ok(())
        };
        match &body.parts {
            Parts::Packed(parts) => (0..).zip(parts).try_for_each(|(number, part)| keep(number, part)),
            Parts::Whole(bytes) => {
                (0..).zip(bytes.chunks(PART)).try_for_each(|(number, part)| keep(number, &packing::pack(part)?))
            }
        }
    }
}

impl Store {
    pub fn body(&self, digest: Digest) -> Result<Option<Vec<u8>>> {
        let mut select = self.db.prepare_cached("SELECT bytes FROM bodies WHERE digest = ? ORDER BY part")?;
        let mut body = Vec::new();
        for part in select.query_map([digest.as_bytes()], |row| row.get::<_, Vec<u8>>(0))? {
            body.extend(packing::unpack(&part?)?);
        }
        match Digest::of(&body) {
            _ if body.is_empty() => Ok(None),
            found if found == digest => Ok(Some(body)),
            _ => Err(damaged(format!("the body {digest} has changed"))),
        }
    }

    pub fn body_digests(&self) -> Result<Vec<Digest>> {
        let mut select = self.db.prepare("SELECT digest FROM bodies WHERE part = 0")?;
        Ok(select.query_map([], |row| row.get(0).map(Digest::from_bytes))?.collect::<rusqlite::Result<_>>()?)
    }
}
