//! The data that a probe is made of: a listing, an exchange, and the reading of its body. The readers write readings and
//! the method decides from them, and this crate is all that the two share.

pub mod challenge;
pub mod edition;
pub mod exchange;
pub mod facts;
pub mod guard;
pub mod headers;
pub mod holding;
pub mod http;
pub mod json;
pub mod listing;
pub mod offer;
pub mod paths;
pub mod reading;
pub mod redirects;
pub mod site_name;
pub mod sources;
pub mod wall;
