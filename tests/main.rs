//! The one integration test program. Each folder is a suite, and a filter picks one: `cargo test --test integration scans::`.

mod auditing;
mod commands;
mod front_door;
mod frozen;
mod hostile;
mod imports;
#[cfg(unix)]
mod interop;
mod manual;
mod messy;
mod method;
#[cfg(unix)]
mod no_loss;
mod scans;
mod secrets;
mod site;
mod support;
mod vendor_loop;
