//! Whole probes of scripted vendors, from a listing to its card.

mod chain;
mod clients;
mod discovery;
mod mcp;
mod requests;
mod steps;
