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
use crate::harness::{BLACK, Descriptor, Gpu, Graphics, Needs, Rgba, Stage, Target, color_of_frame, normalised};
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
