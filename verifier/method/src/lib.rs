//! The method: what a probe or a scan asks, and which facts, letter and scores follow from the readings.
//!
//! It never sees a body, and depends on no parser of one. So a flaw in a parser can make a verifier refuse a release, but
//! cannot change what it derives.

pub mod asking;
pub mod cited;
pub mod policy;
pub mod probe;
pub mod procedure;
pub mod replay;
pub mod scan;
pub mod scorecard;
pub mod wording;
