//! Vulkan as data. Internal to Framelight.
//!
//! Tables generated from vk.xml describe every struct and command, so a handful of walkers serve them all:
//! [`Calls`] deep-copies calls in C layout, [`Value`] reads and shows them, [`ValueMut`] edits them, [`encode`] and
//! [`decode`] carry them through a file, and [`Command::invoke`] makes them.

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!("the tables describe the 64-bit little-endian C layout");

mod arena;
mod calls;
mod command;
mod copy;
mod edit;
mod flat;
pub mod format;
mod generated;
mod rules;
mod tables;
mod value;
mod view;
mod wire;

pub use calls::{Call, Calls};
pub use command::{Command, Entry, Function, Interceptor, Scope, entry_point};
pub use copy::{Context, Verbatim};
pub use edit::ValueMut;
pub use flat::FlatCall;
pub use generated::extensions::EXTENSIONS;
pub use generated::handles::Handle;
/// The name of a field or an argument, as in `call.get(f::pCreateInfo)`.
pub use generated::names::Name as f;
pub use generated::names::Name;
pub use generated::structs::Struct;
pub use tables::{Enumeration, Extension};
pub use value::Value;
pub use view::View;
pub use wire::{DecodeError, decode, decode_with_sizes, encode};
