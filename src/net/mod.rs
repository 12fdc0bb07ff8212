//! Everything that leaves this machine: HTTP behind the address guard, and DNS.

pub mod dns;
mod fetch;
pub mod key_record;
pub mod lane;
pub mod proxy;
pub mod remote;
pub mod spool;
pub mod transport;

pub use self::fetch::{FetchError, fetch};
