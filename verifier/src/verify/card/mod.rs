//! Checks one card without the rest of the log: from its [proof](verify_proof), or from its [twin](verify) in a partial
//! copy of a release. Both show that the card's records are in the signed log, and replay them in the same way. What depends
//! on other records, such as there being no later probe, is the operator's word, and the report says so.

mod proof;
mod replay;
mod replies;
mod report;
mod twin;

use sealgrade_method::policy::Pinned;

pub use self::proof::verify_proof;
pub use self::report::CardReport;
pub use self::twin::{files_needed, verify};
use crate::catalog::Entry;

pub struct VerifiedCard {
    pub report: CardReport,
    pub entry: Entry,
    pub policy: Pinned,
}
