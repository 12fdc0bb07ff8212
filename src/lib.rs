//! Everything in sealgrade that acts: the transport, the store, probing, publishing and the commands. It decides no
//! fact and no letter; the crates under `verifier/` do.
//!
//! The public interface is the `sealgrade` program. The hidden modules serve its tests, and may change in any release.

mod audit;
#[doc(hidden)]
pub mod authoring;
mod commands;
#[doc(hidden)]
pub mod input;
mod net;
mod prober;
mod public_scans;
mod publish;
#[doc(hidden)]
pub mod redaction;
#[doc(hidden)]
pub mod report;
mod schedule;
mod serve;
mod store;
mod system;
#[doc(hidden)]
pub mod vendors;
mod workspace;

pub use self::commands::main;

/// The same cases on every run, and no files left behind.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
