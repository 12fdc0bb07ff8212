//! Randomness, from the system.

use anyhow::{Result, anyhow};
use sealgrade_log::Digest;

pub fn bytes() -> Result<[u8; 32]> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| anyhow!("the system gave no random bytes: {error}"))?;
    Ok(bytes)
}

/// Up to `wanted` of the items, each as likely as any other, in a random order. No two may have the same `name`.
pub fn sample<T>(mut items: Vec<T>, wanted: usize, name: impl Fn(&T) -> &str) -> Result<Vec<T>> {
    let seed = bytes()?;
    items.sort_by_cached_key(|item| *Digest::of(&[&seed, name(item).as_bytes()].concat()).as_bytes());
    items.truncate(wanted);
    Ok(items)
}
