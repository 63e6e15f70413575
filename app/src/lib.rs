//! A frame debugger for Vulkan programs on Linux.

pub mod demo;
