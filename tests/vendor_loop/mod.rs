//! A vendor's loop: following the advice, and guarding the result with a gate.

mod baselines;
pub mod formats;
mod gating;
mod promises;
mod resolving;
mod scripted;
