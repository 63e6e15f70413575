//! One dispatch of 32 threads that runs a family of instructions on random words: `--variant` names it.
//!
//! Each thread puts its results in `floats` and `words`, from 256 times its id. The shaders have their source.

use crate::Options;
use crate::harness::{Descriptor, Gpu, Needs, Stage};
use ash::vk;

const THREADS: usize = 32;

pub fn run(options: &Options) {
    let code = match options.variant.as_str() {
        "core" => spirv!("instructions_core.comp"),
        "extended" => spirv!("instructions_extended.comp"),
        "flow" => spirv!("instructions_flow.comp"),
        "types" => spirv!("instructions_types.comp"),
        "groups" => spirv!("instructions_groups.comp"),
        "quads" => spirv!("instructions_quads.comp"),
        "overlays" => spirv!("instructions_overlays.comp"),
        "faults" => spirv!("instructions_faults.comp"),
        "tickets" => spirv!("instructions_tickets.comp"),
        other => panic!("there is no variant \"{other}\""),
    };
    let features = vk::PhysicalDeviceFeatures::default().robust_buffer_access(true);
    let features = features.shader_float64(true).shader_int64(true).shader_int16(true);
    let mut small = vk::PhysicalDeviceVulkan12Features::default().shader_float16(true).shader_int8(true);
    let mut quads =
        vk::PhysicalDeviceComputeShaderDerivativesFeaturesNV::default().compute_derivative_group_quads(true);
    let mut overlays =
        vk::PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR::default().workgroup_memory_explicit_layout(true);
    let mut needs = Needs { features, more: vec![&mut small], ..Needs::default() };
    if options.variant == "quads" {
        needs.extensions = &[c"VK_KHR_compute_shader_derivatives"];
        needs.more.push(&mut quads);
    } else if options.variant == "overlays" {
        needs.extensions = &[ash::khr::workgroup_memory_explicit_layout::NAME];
        needs.more.push(&mut overlays);
    }
    let gpu = Gpu::new(options, needs);
    let (usage, mut rng) = (vk::BufferUsageFlags::STORAGE_BUFFER, fastrand::Rng::with_seed(6));
    let given = gpu.buffer("given", usage, &(0..THREADS * 16).map(|_| rng.u32(..)).collect::<Vec<_>>());
    let [floats, words] = ["floats", "words"].map(|name| gpu.buffer(name, usage, &[0u32; THREADS * 256]));
    let set = gpu.set(&[&given, &floats, &words].map(Descriptor::Storage));
    let pipeline = gpu.compute_pipeline(&options.variant, code, &set);

    let mut stage = Stage::new(&gpu, options, None, 1);
    while let Some(frame) = stage.begin() {
        frame.commands.memory_barrier();
        frame.commands.bind(&pipeline, Some(&set));
        call!(gpu.device.cmd_dispatch(frame.commands.raw, THREADS as u32 / 16, 1, 1));
        stage.end(&frame);
    }
}
