//! Scenes whose commands lie in the buffer `commands`, which a compute shader writes in each frame.

pub mod api;
pub mod copies;
pub mod dispatches;
pub mod draws;
pub mod generator;
pub mod push_data;
pub mod shaders;

use crate::Options;
use crate::harness::{Buffer, Commands, Descriptor, Gpu, Needs, Pipeline, Quad, Set};
use ash::vk::{self, BufferUsageFlags as Usage};
use std::ffi::CStr;

const WORDS: usize = 512;

/// A device with generated commands, and these too.
fn device(options: &Options, extensions: &[&CStr], more: Vec<&mut dyn vk::ExtendsDeviceCreateInfo>) -> Gpu {
    let (mut generated, mut fifth) = api::features();
    let mut addresses = vk::PhysicalDeviceBufferDeviceAddressFeatures::default().buffer_device_address(true);
    let mut all: Vec<&mut dyn vk::ExtendsDeviceCreateInfo> = vec![&mut generated, &mut fifth, &mut addresses];
    for features in more {
        all.push(features);
    }
    let vulkan13 = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true).synchronization2(true);
    let extensions = &[&api::EXTENSIONS[..], extensions].concat();
    Gpu::new(options, Needs { extensions, vulkan13, more: all, ..Needs::default() })
}

/// The host gives each word inverted, so only the GPU's work makes commands of them.
struct Stream {
    inverted: Buffer,
    address: u64,
    set: Set,
    unpack: Pipeline,
    words: Vec<u32>,
}

impl Stream {
    fn new(gpu: &Gpu) -> Self {
        let inverted = gpu.buffer("inverted", Usage::STORAGE_BUFFER, &[0u32; WORDS]);
        let usage = Usage::STORAGE_BUFFER | Usage::INDIRECT_BUFFER | Usage::SHADER_DEVICE_ADDRESS;
        let commands = gpu.buffer("commands", usage, &[0u32; WORDS]);
        let set = gpu.set(&[Descriptor::Storage(&inverted), Descriptor::Storage(&commands)]);
        let unpack = gpu.compute_pipeline("unpack", spirv!("unpack.comp"), &set);
        Self { inverted, address: gpu.address_of(commands.raw), set, unpack, words: Vec::new() }
    }

    /// Returns the address that they will have.
    fn add(&mut self, words: &[u32]) -> u64 {
        self.words.resize(self.words.len().next_multiple_of(4), 0);
        self.words.extend(words);
        self.address + 4 * (self.words.len() - words.len()) as u64
    }

    /// Has the GPU write all that was added since the last time.
    fn write(&mut self, commands: Commands) {
        self.inverted.write(0, &self.words.drain(..).map(|word| !word).collect::<Vec<_>>());
        commands.memory_barrier();
        commands.bind(&self.unpack, Some(&self.set));
        call!(commands.gpu.device.cmd_dispatch(commands.raw, WORDS as u32 / 64, 1, 1));
        commands.memory_barrier();
    }
}

fn halves(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

/// The push constants of a quad, for `flat.frag` or, if it swaps red and blue, for `swapped.frag`.
fn pushed(mut quad: Quad, swaps: bool) -> [u32; 11] {
    if swaps {
        quad.color.swap(0, 2);
    }
    bytemuck::cast(quad)
}
