//! What vendors send back: making a run with a real key, the files that carry replies, and the operator's intake of them.

pub mod intake;
pub mod submission;
pub mod vendor_run;
