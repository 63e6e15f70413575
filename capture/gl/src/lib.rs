//! Stands between an OpenGL program and its driver, and describes each call. Internal to Framelight.
//!
//! This is linked into the layer's library, and is at work only where that is preloaded. It then exports every GL
//! function, and hands out the same ones through `dlsym`, `glXGetProcAddress` and `eglGetProcAddress`. Zink runs with
//! its threads off, so the layer, as the [`Host`], sees each Vulkan call within the GL call that caused it.

mod arguments;
mod context;
mod driver;
mod exports;
mod intercept;
mod objects;
mod os;
mod snapshot;
mod tables;
mod uniforms;

pub use intercept::{Described, Host, Namer, finish_work, set_host};
