//! Checks that the files of a log are the log that was signed, in whole or in part. Nothing here knows what a record means.

mod excerpt;
mod fault;
pub mod files;
mod lines;
mod partial;
mod seals;

pub use self::excerpt::Excerpt;
pub use self::fault::{LogError, LogProblem};
pub use self::files::{Files, Names, PathKind};
pub use self::lines::{Batch, Lines};
pub use self::partial::Partial;
pub use self::seals::{Record, Seals};
