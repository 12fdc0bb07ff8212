//! Servers that bend their specifications, probed over real sockets. Each gets the card that a capable agent would
//! give it. The faults come from public bug reports.

mod bodies;
mod cases;
mod documents;
mod generated;
mod mcp;
mod oauth;
mod offers;
mod old_transport;
mod redirects;
mod refusals;
