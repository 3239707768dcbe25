//! Audits, watches and batches in virtual time, over the recorded settlements of the devnet.

mod nodes;
mod once;
mod requests;
mod sharing;
mod watch;
mod world;
