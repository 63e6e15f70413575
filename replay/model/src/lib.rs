//! A capture without a GPU: its events, the state bound at each, and what they read and write. Internal to
//! Framelight.

mod access;
mod activity;
pub mod addresses;
mod answer;
pub mod bookmarks;
pub mod bound;
mod buffers;
mod capture;
mod contents;
mod crash;
mod cursor;
pub mod descriptor_buffers;
pub mod diff;
mod edit;
mod events;
pub mod explain;
mod find;
pub mod generated;
mod gl;
pub mod heaps;
mod limits;
pub mod mesh;
mod objects;
pub mod reads;
pub mod recorder;
mod sections;
mod shaders;
mod siblings;
mod sources;
mod stacks;
mod stored_sets;
pub mod texel;
mod validate;

pub use access::{Access, Role};
pub use answer::{BufferSource, summary};
pub use capture::{Capture, Chunks};
pub use cursor::{BoundBinding, Cursor};
pub use edit::Compiler;
pub use events::{Event, FrameEvents, PassEvents, Present, Run, kind_of};
pub use framelight_protocol::EventKind;
pub use shaders::{ShaderCode, ShaderStage, stage_of};
pub use siblings::siblings;
