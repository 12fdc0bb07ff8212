//! Everything in sealgrade that acts: the transport, the store, probing, publishing and the commands. It decides no
//! fact and no letter; `sealgrade-verifier` does.

pub mod authoring;
mod commands;
#[doc(hidden)]
pub mod input;
mod net;
mod prober;
mod publish;
#[doc(hidden)]
pub mod redaction;
pub mod report;
mod schedule;
mod serve;
mod store;
mod system;
pub mod vendors;
mod workspace;

pub use self::commands::main;

/// The same cases on every run, and no files left behind.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
