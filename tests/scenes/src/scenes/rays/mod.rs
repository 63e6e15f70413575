//! Ray tracing. Each scene casts one ray along z through each pixel, into a world whose units are pixels, and writes
//! what it saw to the buffer `picture`, which it copies to `color`.
//!
//! There are three bottom levels, each with a corner at the origin: `square` is 16×16 and indexed; `bar` is 16×4, by
//! a transform; `box` is an 8×8 bounding box. They are built before the first frame, from one buffer that is
//! overwritten between the builds and then freed. `square` is the compacted copy of one that is destroyed.

pub mod heaps;
pub mod moving;
pub mod pipeline;
pub mod query;
mod shading;
pub mod stages;
mod world;

use crate::Options;
use crate::harness::{Gpu, Needs};
use ash::{khr, vk};
use std::ffi::CStr;

fn device(options: &Options, extensions: &[&CStr], more: Vec<&mut dyn vk::ExtendsDeviceCreateInfo>) -> Gpu {
    let extensions = [&[khr::acceleration_structure::NAME, khr::deferred_host_operations::NAME], extensions].concat();
    let mut addresses = vk::PhysicalDeviceBufferDeviceAddressFeatures::default().buffer_device_address(true);
    let mut structures = vk::PhysicalDeviceAccelerationStructureFeaturesKHR::default().acceleration_structure(true);
    let mut all: Vec<&mut dyn vk::ExtendsDeviceCreateInfo> = vec![&mut addresses, &mut structures];
    for features in more {
        all.push(features);
    }
    Gpu::new(options, Needs { extensions: &extensions, more: all, ..Needs::default() })
}
