//! Framelight, a frame debugger for Vulkan programs on Linux.
//!
//! This library exists for the binary and its tests. Its interface is not stable.

mod byte_size;
mod call_sites;
pub mod cli;
mod cost_table;
pub mod demo;
mod doctor;
pub mod gui;
mod imaging;
mod integration;
mod mesh_file;
mod mesh_table;
pub mod remote;
mod source_paths;
mod stepping;
pub mod trace;
mod typed;
mod worker;

/// The library that records a program from inside.
pub static LAYER: &[u8] = include_bytes!(env!("FRAMELIGHT_LAYER_LIBRARY"));
