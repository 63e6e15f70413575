//! Crash dumps. Internal to Framelight.
//!
//! A lost device gives nothing back, and a process that has died saves nothing. So the layer streams a [`log`] of what
//! the program does through shared memory, and the launcher keeps a [`Mirror`] of its last frames, from which it writes
//! the file. The log comes from a program that may have written over it, so nothing here trusts it.

mod addresses;
mod dump;
pub mod log;
mod mirror;
mod objects;
mod progress;
mod role;

pub use dump::Error;
pub use mirror::{Mirror, Tally};
pub use role::Role;
