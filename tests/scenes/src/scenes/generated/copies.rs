//! Indirect copies. Patches 0 and 1 get their `patch_color`:
//!
//! 0. from the buffer `paints`, which the host writes
//! 1. from the buffer `relay`, which a copy filled from `paints` in the frame before, and fills again afterwards

use super::super::SIZE;
use super::api::{Body, Chained, bodies, invoke};
use super::{Stream, halves};
use crate::Options;
use crate::harness::patches::patch_color;
use crate::harness::{BLACK, Gpu, Needs, Stage};
use ash::vk::{self, BufferUsageFlags as Usage};

const SIDE: u32 = SIZE / 4;
const TEXELS: usize = (SIDE * SIDE) as usize;
const PATCH_BYTES: u32 = 4 * SIDE * SIDE;
const DEVICE_LOCAL: u32 = 1;

bodies! {
    1000549000 Features { to_memory: vk::Bool32, to_images: vk::Bool32 }
    1000549002 ToMemory { source_flags: u32, target_flags: u32, count: u32, address: u64, size: u64, stride: u64 }
    1000549003 ToImage {
        source_flags: u32, count: u32, address: u64, size: u64, stride: u64,
        image: vk::Image, layout: vk::ImageLayout, subresources: *const vk::ImageSubresourceLayers
    }
}

// SAFETY: it is that extension's struct of features.
unsafe impl vk::ExtendsDeviceCreateInfo for Chained<Features> {}

pub fn run(options: &Options) {
    let mut copies = Features { to_memory: vk::TRUE, to_images: vk::TRUE }.chained();
    let mut addresses = vk::PhysicalDeviceBufferDeviceAddressFeatures::default().buffer_device_address(true);
    let more: Vec<&mut dyn vk::ExtendsDeviceCreateInfo> = vec![&mut copies, &mut addresses];
    let gpu = &Gpu::new(options, Needs { extensions: &[c"VK_KHR_copy_memory_indirect"], more, ..Needs::default() });
    let color = gpu.color_image("color", SIZE);
    let mut stream = Stream::new(gpu);
    let usage = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::SHADER_DEVICE_ADDRESS;
    let paints = gpu.buffer("paints", usage, &[BLACK; 2 * TEXELS]);
    let relay = gpu.buffer("relay", usage, &[patch_color(1, 0); TEXELS]);
    let [paints_at, relay_at] = [&paints, &relay].map(|buffer| gpu.address_of(buffer.raw));
    let layers = [vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR).layer_count(1); 2];

    let mut stage = Stage::new(gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let commands = frame.commands;
        paints.write(0, &[patch_color(0, frame.number); TEXELS]);
        paints.write(PATCH_BYTES as usize, &[patch_color(1, frame.number + 1); TEXELS]);
        let patches = [(paints_at, 0), (relay_at, SIDE)]
            .map(|(source, left)| [&halves(source)[..], &[0, 0, 1, 0, 0, 1, left, 0, 0, SIDE, SIDE, 1]].concat());
        let patches = stream.add(&patches.concat());
        let half = u64::from(PATCH_BYTES / 2);
        let parts = [0, half].map(|at| [paints_at + 2 * half + at, relay_at + at, half, 0].map(halves).concat());
        let parts = stream.add(&parts.concat());
        stream.write(commands);

        commands.clear(&color, BLACK);
        commands.memory_barrier();
        let (image, layout, subresources) = (color.raw, color.layout.get(), layers.as_ptr());
        let info = ToImage {
            source_flags: DEVICE_LOCAL,
            count: 2,
            address: patches,
            size: 112,
            stride: 56,
            image,
            layout,
            subresources,
        };
        invoke!(gpu, c"vkCmdCopyMemoryToImageIndirectKHR", commands.raw, info.chained().link());
        commands.memory_barrier();
        let info = ToMemory {
            source_flags: DEVICE_LOCAL,
            target_flags: DEVICE_LOCAL,
            count: 2,
            address: parts,
            size: 64,
            stride: 32,
        };
        invoke!(gpu, c"vkCmdCopyMemoryIndirectKHR", commands.raw, info.chained().link());
        stage.end(&frame);
    }
}
