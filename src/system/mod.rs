//! What the operating system provides: the time, files, random bytes, and secrets in the environment.

pub mod clock;
pub mod files;
pub mod random;
pub mod secrets;
