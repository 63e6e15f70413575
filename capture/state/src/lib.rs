//! What Vulkan calls mean, for the layer and the replay alike. Internal to Framelight.
//!
//! Enums and flags are Vulkan's own numbers. Nothing here panics on a call from a damaged capture.

pub mod buffer;
pub mod crash;
pub mod descriptor_buffers;
pub mod descriptor_heaps;
pub mod descriptors;
pub mod effects;
pub mod extensions;
pub mod generated;
pub mod gl;
pub mod gpus;
pub mod image;
pub mod layouts;
pub mod pass;
pub mod ranges;
pub mod rays;
pub mod saved;
pub mod sparse;
pub mod spirv;
pub mod stacks;

use framelight_schema::{Call, Handle, Value};
pub use saved::Id;

/// The objects that calls refer to.
pub trait Objects {
    /// The id for a handle in a command. In a capture, handles are ids already.
    fn id(&self, _kind: Handle, handle: u64) -> Id {
        handle
    }

    /// The call that made an object. Its handles are ids.
    fn creation(&self, id: Id) -> Option<Call<'_>>;

    /// The id for a field of a command.
    fn id_of(&self, handle: Value) -> Id {
        handle.handle_kind().map_or(0, |kind| self.id(kind, handle.handle()))
    }
}
