//! What a vendor's answers may put in a release: no secret, and no more than a probe's budget.

mod budget;
mod planted;
mod sent_whole;
