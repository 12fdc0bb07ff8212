//! The lists that several of a sign-up's readers share.

use crate::words::Phrases;

pub(super) static CREDENTIALS: Phrases = phrases!("flow/credentials");
pub(super) static KEYS: Phrases = phrases!("flow/keys");
/// Kinds of key that are not API keys.
pub(super) static OTHER_KEYS: Phrases = phrases!("flow/other-keys");
pub(super) static SIGN_IN: Phrases = phrases!("flow/sign-in");
pub(super) static SIGN_OUT: Phrases = phrases!("flow/sign-out");
pub(super) static SIGN_UP: Phrases = phrases!("flow/sign-up");
pub(super) static START: Phrases = phrases!("flow/start");
pub(super) static TERMS: Phrases = phrases!("flow/terms");
