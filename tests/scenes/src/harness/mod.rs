//! Just enough over ash to keep a scene short. A scene may make any other call through `call!`.

/// Makes one Vulkan call.
macro_rules! call {
    ($call:expr) => {
        // SAFETY: a call is sound when it keeps Vulkan's valid usage, which the tests hold every scene to
        // by running it under the validation layer.
        unsafe { $call }
    };
}

/// The SPIR-V of a file in `shaders/`.
macro_rules! spirv {
    ($name:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".spv")).as_slice()
    };
}

mod addresses;
mod commands;
mod descriptors;
mod gpu;
pub mod heap_shader;
pub mod heaps;
pub mod layouts;
pub mod patches;
mod pipeline;
pub mod recipe;
mod resources;
mod shaders;
mod stage;
mod sync;
mod target;
mod textures;
mod window;

pub use commands::{Commands, Quad};
pub use descriptors::{Descriptor, Set};
pub use gpu::{Gpu, Needs};
pub use pipeline::{Graphics, Pipeline};
pub use resources::{Buffer, Image};
pub use shaders::spirv_words;
pub use stage::Stage;
pub use target::Target;
pub use window::Window;

/// A colour as an `R8G8B8A8_UNORM` image stores it.
pub type Rgba = [u8; 4];

pub const BLACK: Rgba = [0, 0, 0, 255];

pub fn normalised(color: Rgba) -> [f32; 4] {
    color.map(|channel| f32::from(channel) / 255.0)
}

/// A colour that tells one frame from its neighbours.
pub fn color_of_frame(frame: u64) -> Rgba {
    [frame as u8, 100, 200, 255]
}
