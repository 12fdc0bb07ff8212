//! Writes the log's segments and tiles. A full one changes only when one of its records is withheld, so those of the
//! existing release are reused.

use std::io::Write;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;
use sealgrade_log::layout::{self, SEGMENT};
use sealgrade_log::tiles::{TileId, WIDTH};
use sealgrade_verifier::release::Milestones;

use crate::publish::staging::Staging;
use crate::store::Ledger;
use crate::system::files;

/// Bounds the memory, since a segment is a few megabytes.
const PACKED_AT_ONCE: usize = 8;

/// `existing` is the size of the log that is being replaced, which this one is known to extend.
pub(super) fn write(ledger: &Ledger, staging: &Staging, existing: u64, compress: bool) -> Result<()> {
    let size = ledger.size();
    let (withheld, mut unpacked) = (ledger.store().withheld_since(existing)?, Vec::new());
    for number in 0..size.div_ceil(SEGMENT) {
        let records = number * SEGMENT..(number + 1) * SEGMENT;
        let is_packed = compress && records.end <= size;
        let path = if is_packed { layout::compressed_segment(number) } else { layout::segment(number) };
        let is_unchanged = records.end <= existing && withheld.range(records.clone()).next().is_none();
        if !(is_unchanged && staging.reuse(&path)) {
            let lines = ledger.store().lines(records)?;
            if is_packed { unpacked.push((path, lines)) } else { staging.write(&path, &lines)? }
        }
        if unpacked.len() >= rayon::current_num_threads().min(PACKED_AT_ONCE) {
            pack(staging, &mut unpacked)?;
        }
    }
    pack(staging, &mut unpacked)?;
    let is_reused = |id: &TileId| {
        let records_under_it = (WIDTH as u64).saturating_pow(u32::from(id.level) + 1).saturating_mul(id.index + 1);
        records_under_it <= existing && staging.reuse(&id.path())
    };
    let to_write: Vec<_> = Vec::from_iter(TileId::all(size)).into_par_iter().filter(|id| !is_reused(id)).collect();
    to_write.into_iter().try_for_each(|id| Ok(staging.write_if_changed(&id.path(), &ledger.tile(id)?)?))
}

/// A client that holds an earlier checkpoint asks for the tiles of that size, so each partial tile stays until its full tile
/// exists. They are cut from the present tiles, which must have been staged.
pub(super) fn write_earlier_tiles(milestones: &Milestones, staging: &Staging) -> Result<()> {
    milestones.earlier_tiles().into_iter().try_for_each(|(earlier, present)| {
        let mut hashes = files::read(&staging.path(&present.path()), WIDTH * 32)?;
        hashes.truncate(usize::from(earlier.width) * 32);
        Ok(staging.write_if_changed(&earlier.path(), &hashes)?)
    })
}

/// The gzip header holds no time and no name, so the same lines always give the same file.
fn pack(staging: &Staging, segments: &mut Vec<(String, Vec<u8>)>) -> Result<()> {
    segments.par_drain(..).try_for_each(|(path, lines)| {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
        gzip.write_all(&lines)?;
        Ok(staging.write(&path, &gzip.finish()?)?)
    })
}
