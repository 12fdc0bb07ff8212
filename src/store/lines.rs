//! The lines of the log as the store keeps them, some of which may be stubs.

use std::collections::BTreeMap;

use sealgrade_log::Digest;
use sealgrade_log::chain::Envelope;
use sealgrade_verifier::record::Kind;

use super::{Result, damaged, parse_exchange};

/// Stubs, without line ends, by the `seq` of the record that each stands for.
pub(super) type Stubs = BTreeMap<u64, Vec<u8>>;

/// Each line, without its line end.
pub fn each_line(lines: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', lines).chain([lines.len()]);
    ends.map(move |end| &lines[std::mem::replace(&mut start, end + 1)..end]).filter(|line| !line.is_empty())
}

/// The records in lines that came from the store, stubs included.
pub fn records(lines: &[u8]) -> Result<Vec<Envelope<'_>>> {
    each_line(lines).map(|line| Envelope::split_or_stub(line).map_err(damaged)).collect()
}

/// The private body that each exchange names, with the exchange's `seq`. A stub names none.
pub fn bodies_in(lines: &[u8]) -> Result<Vec<(u64, Digest)>> {
    let is_exchange = |record: &Envelope| record.kind == Kind::Exchange.as_str() && record.withheld.is_none();
    let named = records(lines)?
        .into_iter()
        .filter(is_exchange)
        .map(|record| Ok(body_of(record.body)?.map(|body| (record.seq, body))));
    named.filter_map(Result::transpose).collect()
}

pub(super) fn body_of(exchange: &[u8]) -> Result<Option<Digest>> {
    Ok(parse_exchange(exchange)?.response().and_then(|response| response.body.digest))
}

/// The lines that start at `first`, with each stub in the place of its record.
pub(super) fn with_stubs(first: u64, lines: &[u8], stubs: &Stubs) -> Vec<u8> {
    let lines = (first..).zip(each_line(lines)).map(|(seq, line)| stubs.get(&seq).map_or(line, Vec::as_slice));
    lines.flat_map(|line| [line, b"\n"]).collect::<Vec<_>>().concat()
}
