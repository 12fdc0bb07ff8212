//! The verifier's shell: the only code in this crate that touches files or the clock.

pub mod flags;
mod folder;
pub mod manual;
mod program;
pub mod state_file;

pub use self::folder::Folder;
pub use self::program::{definition, main};
