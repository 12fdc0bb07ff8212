//! Turns a body into text.

pub mod edition1;
