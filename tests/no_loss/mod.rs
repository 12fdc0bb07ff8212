//! Whatever stops a command, nothing that it acknowledged is lost, and the next command just works.
//! A wrong clock and a disk that is really full need outside programs, and are in tests/interop.

mod full_disk;
mod killing;
mod redacting;
mod rivals;
pub mod trial;
