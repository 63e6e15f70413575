//! The Vulkan layer that records a program. Internal to Framelight.
//!
//! Calls arrive in `intercept`. Commands go to their command buffer's `recording`, with no lock; the rest go to
//! `calls`, which keeps the device's `track`ed state current. A capture is a `record::Journal` that starts at a
//! `record::Keyframe`, and `save` writes it on a thread of its own. While a condition is armed the journal runs all the
//! time, and `timing` says which frame to keep. With crash dumps on, `crash` also streams every call to the launcher.
//! `api` answers the program's own requests.
//!
//! Locks are taken in this order: a queue's, the device's state, the link's. The state is never held across a call
//! that can block.

mod api;
mod calls;
mod crash;
mod device;
mod gl;
mod gpu;
mod gpu_choice;
mod handle_map;
mod held;
mod instance;
mod intercept;
mod link;
mod loader;
mod memory;
mod offer;
mod os;
mod overlay;
mod rays;
mod record;
mod recording;
mod save;
mod spare_arenas;
mod stacks;
mod threads;
mod timing;
mod track;

/// A heap of its own. In the program's, what the journal keeps would lie between the driver's short-lived blocks and
/// slow each of its allocations, and a program's own `malloc` would count it.
#[global_allocator]
static HEAP: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The address of a value, as an argument's slot holds it.
fn slot_of<T: ?Sized>(value: &T) -> u64 {
    std::ptr::from_ref(value).cast::<u8>().expose_provenance() as u64
}
