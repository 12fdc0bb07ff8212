//! Compression for stored values. Creating a zstd context costs more than compressing a small body, so each thread
//! reuses one.

use std::cell::RefCell;

use zstd::bulk::{Compressor, Decompressor};

use super::{Result, damaged};

const LEVEL: i32 = 1;
/// Most values are this small, and building entropy tables for each would take a tenth of a probe's time.
const SMALL: usize = 4 << 10;
const LEVEL_WHEN_SMALL: i32 = -3;
/// More than any run of records, entry or part of a body.
const MAX_UNPACKED: u64 = 256 << 20;

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

pub(super) fn pack(bytes: &[u8]) -> Result<Vec<u8>> {
    let packed = COMPRESSOR.with_borrow_mut(|zstd| {
        zstd.set_compression_level(if bytes.len() <= SMALL { LEVEL_WHEN_SMALL } else { LEVEL })?;
        zstd.include_checksum(true)?;
        zstd.compress(bytes)
    });
    let mut packed = packed.map_err(|error| super::StoreError::Record(error.to_string()))?;
    packed.shrink_to_fit();
    Ok(packed)
}

pub(super) fn unpack(packed: &[u8]) -> Result<Vec<u8>> {
    let size = zstd::zstd_safe::get_frame_content_size(packed).ok().flatten().filter(|size| *size <= MAX_UNPACKED);
    let size = size.ok_or_else(|| damaged("a compressed value has no size"))?;
    DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(packed, size as usize)).map_err(damaged)
}
