//! Reads the files that people write, listings and policies above all, and says what is wrong with them and where.

pub mod baseline;
pub mod diagnostic;
pub mod lint;
pub mod listing_file;
pub mod listings;
pub mod policy_file;
pub mod review;
pub mod shipped;
pub mod text;
pub mod typed_site;
