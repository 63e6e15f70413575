//! Runs a shader on the CPU.

mod host;

pub use host::*;
