//! What the log comes to: the policies in force and each listing's state. [`Catalog::apply`] is the one fold over records.
//! The store calls it as it seals, and the verifier as it audits, so the log is the only state that there is.

mod clients;
mod confirmation;
mod entry;
mod fold;
mod history;
mod reasons;
mod scans;
mod schedule;
mod settled;
mod sharing;
mod starts;
mod time_rules;
mod trouble;
mod withholding;

pub use self::clients::KeptClient;
pub use self::entry::{Attempt, Entry, Former, Paused};
pub use self::fold::{Catalog, Event, Place, RecordError, Touched, may_be_added};
pub use self::history::{Cause, Change, Correction, MAX_HISTORY, open_correction};
pub use self::scans::{NoPin, Scans, Source};
pub use self::settled::{Settled, Silent};
pub use self::sharing::{SiteRow, site_of};
pub use self::trouble::Trouble;
pub use self::withholding::{Gap, Loss};
