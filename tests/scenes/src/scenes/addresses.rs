//! Buffers that no command or descriptor names, reached only by their addresses.
//!
//! A dispatch of four invocations follows a list from a uniform through the buffers `first`, `second` and `first`
//! again, whose values add up to 111 plus the frame's number. By an address in its push constants it writes `results`:
//! word 0 gains 4, words 2 and 3 get the last node's address, word 1 says whether they had it already, and words 4 to
//! 7 get one to four times the sum.
//!
//! Two draws then take their corners, a row-major matrix and a colour from `shape`: 16,16 to 32,32 in the frame's
//! colour, and 40,16 to 56,32 in orange. Between their submits `shape` is destroyed and made again, in new memory that
//! is likely to get the same address.

use super::SIZE;
use crate::Options;
use crate::harness::{
    BLACK, Descriptor, Gpu, Graphics, Needs, Rgba, Stage, Target, color_of_frame, normalised, spirv_words,
};
use ash::vk;

const ADDRESSED: vk::BufferUsageFlags = vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;

pub fn run(options: &Options) {
    let mut addresses = vk::PhysicalDeviceBufferDeviceAddressFeatures::default().buffer_device_address(true);
    let gpu = Gpu::new(options, Needs { more: vec![&mut addresses], ..Needs::default() });
    let color = gpu.color_image("color", SIZE);
    let (clearing, loading) = (Target::new(&gpu, &color, None, Some(BLACK)), Target::new(&gpu, &color, None, None));
    let [first, second, results] = ["first", "second", "results"].map(|name| gpu.buffer(name, ADDRESSED, &[0u64; 4]));
    first.write(0, &[gpu.address_of(second.raw), 1, gpu.address_of(first.raw) + 16, 100]);
    let links = gpu.buffer("links", vk::BufferUsageFlags::UNIFORM_BUFFER, &[gpu.address_of(first.raw), 0]);
    let set = gpu.set(&[Descriptor::Uniform(&links, 0)]);
    let chase = gpu.compute_pipeline("chase", spirv!("chase.comp"), &set);
    let graphics = Graphics { vertex: spirv!("pointed.vert"), fragment: spirv!("pointed.frag"), ..Graphics::default() };
    let pointed = gpu.graphics_pipeline("pointed", &clearing, graphics);

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        second.write(0, &[gpu.address_of(first.raw) + 16, 10 + frame.number]);
        let draw = |commands: crate::harness::Commands, target: &Target, shape: &Shape| {
            target.pass(commands, || {
                commands.bind(&pointed, None);
                commands.push(&pointed, &gpu.address_of(shape.buffer));
                call!(gpu.device.cmd_draw(commands.raw, 6, 1, 0, 0));
            });
        };
        let shape = Shape::new(&gpu, color_of_frame(frame.number), 16);
        gpu.run_now(|commands| {
            commands.memory_barrier();
            commands.bind(&chase, Some(&set));
            commands.push(&chase, &gpu.address_of(results.raw));
            call!(gpu.device.cmd_dispatch(commands.raw, 1, 1, 1));
            draw(commands, &clearing, &shape);
        });
        drop(shape);
        let shape = Shape::new(&gpu, [255, 102, 0, 255], 40);
        draw(frame.commands, &loading, &shape);
        stage.end(&frame);
        gpu.wait_idle();
    }
}

/// Only the dispatch, twice a frame: by a shader object, and by a pipeline that holds its code in line. The list is one
/// node, whose value is 5.
pub fn run_without_modules(options: &Options) {
    let mut addresses = vk::PhysicalDeviceBufferDeviceAddressFeatures::default().buffer_device_address(true);
    let mut objects = vk::PhysicalDeviceShaderObjectFeaturesEXT::default().shader_object(true);
    let mut inline = vk::PhysicalDeviceMaintenance5FeaturesKHR::default().maintenance5(true);
    let extensions = &[ash::ext::shader_object::NAME, ash::khr::maintenance5::NAME];
    let gpu = Gpu::new(
        options,
        Needs { extensions, more: vec![&mut addresses, &mut objects, &mut inline], ..Needs::default() },
    );
    let [first, results] = ["first", "results"].map(|name| gpu.buffer(name, ADDRESSED, &[0u64; 4]));
    first.write(0, &[gpu.address_of(first.raw), 5]);
    let links = gpu.buffer("links", vk::BufferUsageFlags::UNIFORM_BUFFER, &[gpu.address_of(first.raw), 0]);
    let set = gpu.set(&[Descriptor::Uniform(&links, 0)]);
    let mut chase = gpu.compute_pipeline("chase", spirv!("chase.comp"), &set);

    let (words, compute) = (spirv_words(spirv!("chase.comp")), vk::ShaderStageFlags::COMPUTE);
    let mut code = vk::ShaderModuleCreateInfo::default().code(&words);
    let stage = vk::PipelineShaderStageCreateInfo::default().stage(compute).name(c"main").push_next(&mut code);
    let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(chase.layout);
    let made = call!(gpu.device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None)).unwrap();
    chase.raw = gpu.own(Ok(made[0]), ash::Device::destroy_pipeline);
    let api = ash::ext::shader_object::Device::new(&gpu.instance, &gpu.device);
    let (sets, constants) =
        ([set.layout], [vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::ALL, offset: 0, size: 64 }]);
    let info = vk::ShaderCreateInfoEXT::default().stage(compute).code_type(vk::ShaderCodeTypeEXT::SPIRV).name(c"main");
    let info = info.code(bytemuck::cast_slice(&words)).set_layouts(&sets).push_constant_ranges(&constants);
    let (shader, destroyer) = (call!(api.create_shaders(&[info], None)).unwrap()[0], api.clone());
    gpu.at_end(move |_| call!(destroyer.destroy_shader(shader, None)));

    let mut stage = Stage::new(&gpu, options, None, 1);
    while let Some(frame) = stage.begin() {
        let dispatch = || {
            frame.commands.memory_barrier();
            call!(gpu.device.cmd_dispatch(frame.commands.raw, 1, 1, 1));
        };
        frame.commands.bind(&chase, Some(&set));
        frame.commands.push(&chase, &gpu.address_of(results.raw));
        dispatch();
        call!(api.cmd_bind_shaders(frame.commands.raw, &[compute], &[shader]));
        dispatch();
        stage.end(&frame);
    }
}

struct Shape<'a> {
    gpu: &'a Gpu,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
}

impl<'a> Shape<'a> {
    fn new(gpu: &'a Gpu, color: Rgba, left: u32) -> Self {
        // The shader adds the matrix's last column a second time.
        let [x, y] = [left, 16].map(|edge| (edge as f32 / SIZE as f32 * 2.0 - 1.0) / 2.0);
        let placement = [[0.5, 0., 0., x], [0., 0.5, 0., y], [0., 0., 1., 0.], [0., 0., 0., 1.]];
        let corners = [[0., 0., 0., 1.], [1., 0., 1., 0.], [0., 1., 1., 1.]];
        let contents = [&[normalised(color)][..], &placement, &corners].concat();
        let bytes: &[u8] = bytemuck::cast_slice(&contents);
        let usage = ADDRESSED | vk::BufferUsageFlags::TRANSFER_DST;
        let info = vk::BufferCreateInfo::default().size(bytes.len() as u64).usage(usage);
        let buffer = call!(gpu.device.create_buffer(&info, None)).unwrap();
        let memory = gpu.allocate_addressed(buffer, vk::MemoryPropertyFlags::DEVICE_LOCAL);
        call!(gpu.device.bind_buffer_memory(buffer, memory, 0)).unwrap();
        gpu.name(buffer, "shape");
        gpu.run_now(|commands| {
            call!(gpu.device.cmd_update_buffer(commands.raw, buffer, 0, bytes));
            commands.memory_barrier();
        });
        Self { gpu, buffer, memory }
    }
}

impl Drop for Shape<'_> {
    fn drop(&mut self) {
        call!(self.gpu.device.destroy_buffer(self.buffer, None));
        call!(self.gpu.device.free_memory(self.memory, None));
    }
}
