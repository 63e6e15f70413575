//! Replay on a GPU, with one module for each question. Internal to Framelight.
//!
//! From the bottom up: `gpu` is the device and the engine's own work on it, `objects` makes the capture's objects
//! anew, `replay` runs events, `variant` runs one in a changed form, and each other module asks them one question. An
//! [`Engine`] answers the protocol's requests with those, or with the model alone.
//!
//! A replay makes the calls that a file describes, so it is only as sound as the program's own use of Vulkan. That is
//! why it runs in a process of its own.

mod buffer;
mod counters;
mod debug;
mod diff;
mod engine;
mod error;
mod explain;
mod functions;
mod gpu;
mod hints;
mod history;
mod image;
mod mesh;
mod mirror;
mod objects;
mod open;
mod os;
mod overlay;
mod parallel;
mod planes;
mod previews;
mod rays;
mod replay;
mod setup;
mod survey;
mod timeline;
mod upright;
mod validate;
mod variant;
mod verify;
mod view;
mod visibility;

pub use engine::Engine;
pub use setup::Options;
