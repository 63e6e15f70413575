//! Damaged and forged input for Framelight's own parsers. Internal to Framelight.
//!
//! The seeded tests in this package and the fuzzers in `tests/fuzz` run the same [`targets`].

pub mod forged;
mod mutate;
mod parts;
pub mod pipe;
pub mod seeds;
pub mod targets;

pub use fastrand::Rng;
pub use framelight_file::FORMAT_VERSION;
pub use parts::Parts;
