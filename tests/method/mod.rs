//! The method against scripted vendors and sites in memory, along the path of a real probe: the procedure, the readers,
//! redaction, the replay and the catalog. No socket is opened.

mod answer_kinds;
mod catalog;
mod confirming;
mod mends;
mod one_bad_answer;
mod probe;
mod redaction;
mod replies;
mod samples;
mod scan;
mod scorecards;
mod vendor;
mod workspace;
