//! The questions that can be asked of a capture, their answers, and both ends of the pipe to the worker that
//! answers them. Internal to Framelight.
//!
//! The GUI and the command line hold a [`Client`]. The worker process calls [`serve`].

mod analysis;
mod as_ran;
mod bookmarks;
mod buffers;
mod bytes;
mod capture;
mod client;
mod counters;
mod crash;
mod debug;
mod diff;
mod draw_comparison;
mod edits;
mod error;
mod events;
mod explain;
mod gl;
mod history;
mod image;
mod inputs;
mod inspect;
mod mesh;
mod nesting;
mod os;
mod overlay;
mod recording;
mod request;
mod resources;
mod server;
mod shaders;
mod stacks;
mod survey;
mod text;
mod tray;
mod validation;
mod visibility;
mod wire;

pub use analysis::*;
pub use as_ran::*;
pub use bookmarks::*;
pub use buffers::*;
pub use bytes::Bytes;
pub use capture::*;
pub use client::{Client, GPU_VARIABLE, PATIENCE_VARIABLE, Ticket, Update, patience};
pub use counters::*;
pub use crash::*;
pub use debug::*;
pub use diff::*;
pub use draw_comparison::*;
pub use edits::*;
pub use error::Error;
pub use events::*;
pub use explain::*;
pub use gl::*;
pub use history::*;
pub use image::*;
pub use inputs::*;
pub use inspect::*;
pub use mesh::*;
pub use overlay::*;
pub use recording::*;
pub use request::*;
pub use resources::*;
pub use server::{Job, Progress, serve};
pub use shaders::*;
pub use stacks::*;
pub use survey::*;
pub use text::*;
pub use validation::*;
pub use visibility::*;

/// An object's number, stable within a file.
pub type Id = u64;
