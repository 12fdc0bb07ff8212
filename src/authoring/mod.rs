//! Writes listings: drafted from a vendor's documents, or imported from another catalog.

pub mod draft;
pub mod import;
