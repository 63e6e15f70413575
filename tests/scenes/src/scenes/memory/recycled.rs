//! Memory that frame `--at` read is put to new use at once, while the save runs. Until then stripe S of `color` is
//! 0,S,200, and nothing is mapped.
//!
//! | Stripe | Comes from | Which is destroyed, and then |
//! |---|---|---|
//! | 0 | the buffer `refilled` | the GPU fills a new buffer in its place, in a submit that waits for the program |
//! | 1 | the buffer `remapped` | its memory is mapped and written |
//! | 2 | the optimal image `covered`, through a buffer | a mapped buffer is bound over it and written |

use super::*;
use crate::Options;
use crate::harness::{Needs, Stage};

pub fn run(options: &Options) {
    let mut timelines = vk::PhysicalDeviceTimelineSemaphoreFeatures::default().timeline_semaphore(true);
    let gpu = Gpu::new(options, Needs { more: vec![&mut timelines], ..Needs::default() });
    let (device, color) = (&gpu.device, gpu.color_image("color", SIZE));
    let memories = [0, 1].map(|stripe| {
        let memory = owned_block(&gpu, BLOCK);
        Mapping::of(&gpu, memory, 0, BLOCK).write_color(0, stripe_color(0, stripe));
        call!(device.unmap_memory(memory));
        memory
    });
    let new_buffer = |name, memory| buffer_in(&gpu, name, memory, buffer_info(BLOCK));
    let mut buffers = [new_buffer("refilled", memories[0]), new_buffer("remapped", memories[1])];
    let (covered, is_mappable) = image_in_a_block(&gpu);
    let copied = owned_buffer_in(&gpu, "copied", owned_block(&gpu, BLOCK));
    let stripes = Stripes::of_uniforms(&gpu, &color, &[(buffers[0], 0), (buffers[1], 0), (copied, 0)]);
    let gates = [gpu.timeline_semaphore()];
    let all =
        [vk::BufferImageCopy::default().image_subresource(FIRST_LAYER).image_extent(covered.area().extent.into())];
    let mut covered = Some(covered);

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        if let Some(image) = &covered {
            frame.commands.memory_barrier();
            call!(device.cmd_copy_image_to_buffer(frame.commands.raw, image.raw, image.layout.get(), copied, &all));
        }
        frame.commands.memory_barrier();
        stripes.draw(frame.commands);
        stage.end(&frame);
        let Some(image) = covered.take_if(|_| frame.number == options.at) else { continue };
        gpu.wait_idle();
        buffers.iter().for_each(|buffer| call!(device.destroy_buffer(*buffer, None)));
        Mapping::of(&gpu, memories[1], 0, BLOCK).write_color(0, [255; 4]);
        image.destroy(&gpu);
        if is_mappable {
            owned_buffer_in(&gpu, "cover", image.memory);
            Mapping::of(&gpu, image.memory, 0, BLOCK).with(|bytes| bytes.fill(0));
        }
        buffers = memories.map(|memory| new_buffer("new", memory));
        (0..2).for_each(|stripe| stripes.point(&gpu, stripe, (buffers[stripe], 0)));

        let commands = Commands::begin(&gpu, gpu.command_buffer());
        call!(device.cmd_fill_buffer(commands.raw, buffers[0], 0, BLOCK, 1f32.to_bits()));
        let mut values = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&[1]);
        let waiting = vk::SubmitInfo::default().wait_semaphores(&gates).push_next(&mut values);
        commands.submit(waiting.wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS]), vk::Fence::null());
        std::thread::sleep(std::time::Duration::from_millis(100));
        call!(device.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(gates[0]).value(1))).unwrap();
    }
    buffers.iter().for_each(|buffer| _ = gpu.own(Ok(*buffer), ash::Device::destroy_buffer));
    covered.into_iter().for_each(|image| _ = own(&gpu, image));
}

/// Also says whether its memory can be mapped, which some GPUs do not allow for an optimal image.
fn image_in_a_block(gpu: &Gpu) -> (Image, bool) {
    use vk::ImageUsageFlags as Usage;
    let usage = Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
    let info = Image::info(SIZE, vk::Format::R32G32B32A32_SFLOAT, usage);
    let raw = call!(gpu.device.create_image(&info, None)).unwrap();
    let types = call!(gpu.device.get_image_memory_requirements(raw)).memory_type_bits;
    let mappable = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
    let properties = call!(gpu.instance.get_physical_device_memory_properties(gpu.physical));
    let mut offered = (0..).zip(properties.memory_types_as_slice()).filter(|(index, _)| types >> index & 1 == 1);
    let is_mappable = offered.any(|(_, kind): (u32, _)| kind.property_flags.contains(mappable));
    let memory = allocate(gpu, BLOCK, types, if is_mappable { mappable } else { Flags::empty() });
    call!(gpu.device.bind_image_memory(raw, gpu.own(Ok(memory), ash::Device::free_memory), 0)).unwrap();
    let image = Image { memory, ..wrap(gpu, "covered", raw, &info) };
    gpu.run_now(|commands| {
        commands.clear(&image, stripe_color(0, 2));
        commands.transition(&image, vk::ImageLayout::TRANSFER_SRC_OPTIMAL);
    });
    (image, is_mappable)
}
