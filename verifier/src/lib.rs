//! The audit: the kinds of record, the fold over them, the release that follows from a log, and the check that a
//! published release is that one. Nothing here touches a network, a database, a clock or randomness.
//!
//! The public interface is the `sealgrade-verify` program. The hidden modules serve `sealgrade` of the very same version,
//! and may change in any release.

#[doc(hidden)]
pub mod catalog;
#[doc(hidden)]
pub mod claim;
#[doc(hidden)]
pub mod compare;
#[doc(hidden)]
pub mod explain;
#[doc(hidden)]
pub mod outline;
#[doc(hidden)]
pub mod record;
#[doc(hidden)]
pub mod redaction;
#[doc(hidden)]
pub mod release;
#[doc(hidden)]
pub mod replies;
#[doc(hidden)]
pub mod rereading;
#[doc(hidden)]
pub mod shell;
#[doc(hidden)]
pub mod site;
#[doc(hidden)]
pub mod vendor_run;
#[doc(hidden)]
pub mod verify;

pub use self::shell::main;
