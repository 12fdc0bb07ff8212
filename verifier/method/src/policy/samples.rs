//! The shipped policy, for unit tests.

use super::Pinned;

pub const POLICY: &str = include_str!("../../../../policies/letter.toml");

pub fn policy() -> Pinned {
    Pinned::new(toml::from_str(POLICY).unwrap()).unwrap()
}
