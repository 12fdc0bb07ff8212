//! Everything that leaves this machine: HTTP behind the address guard, and DNS.

pub mod dns;
pub mod remote;
pub mod transport;
