//! Textures that a second queue fills and hands to the first, with a change of layout in each handover. Where there is
//! only one family, they go to an external owner and come back from it instead.
//!
//! The left half of `color` shows x, y, frame from a texture that was released in the frame before. The right half
//! shows y, x, frame from one that is released in the same frame.
//!
//! With `--variant lend`, the image `lent` is with an external owner except inside the one submit that writes it.

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Commands, Descriptor, Gpu, Graphics, Image, Needs, Quad, Rgba, Stage, Target};
use ash::vk::{self, ImageLayout as Layout};

const FILLED_TO_SAMPLED: [Layout; 2] = [Layout::TRANSFER_DST_OPTIMAL, Layout::SHADER_READ_ONLY_OPTIMAL];

/// One half of a handover.
fn hand_over(commands: Commands, image: &Image, [from, to]: [u32; 2], [old, new]: [Layout; 2]) {
    let barrier = vk::ImageMemoryBarrier::default()
        .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
        .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
        .src_queue_family_index(from)
        .dst_queue_family_index(to)
        .old_layout(old)
        .new_layout(new)
        .image(image.raw)
        .subresource_range(image.range());
    let all = vk::PipelineStageFlags::ALL_COMMANDS;
    call!(commands.gpu.device.cmd_pipeline_barrier(commands.raw, all, all, Default::default(), &[], &[], &[barrier]));
    image.layout.set(new);
}

pub fn run(options: &Options) {
    const EXTERNAL: u32 = vk::QUEUE_FAMILY_EXTERNAL;
    let gpu = Gpu::new(options, Needs { second_queue: true, ..Needs::default() });
    let (device, (queue, family)) = (&gpu.device, gpu.second_queue());
    let (release, acquire) = if family == 0 { ([0, EXTERNAL], [EXTERNAL, 0]) } else { ([family, 0], [family, 0]) };
    let pool = vk::CommandPoolCreateInfo::default().flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
    let pool = gpu.own(
        call!(device.create_command_pool(&pool.queue_family_index(family), None)),
        ash::Device::destroy_command_pool,
    );
    let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
    let (uploading, drawing) = (call!(device.allocate_command_buffers(&info)).unwrap(), gpu.command_buffer());

    let color = gpu.color_image("color", SIZE);
    let target = Target::new(&gpu, &color, None, Some(BLACK));
    let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST;
    let textures =
        ["even", "odd", "fresh", "lent"].map(|name| gpu.image(name, SIZE, vk::Format::R8G8B8A8_UNORM, usage));
    let staging = [(); 3]
        .map(|()| gpu.buffer("staging", vk::BufferUsageFlags::TRANSFER_SRC, &vec![BLACK; (SIZE * SIZE) as usize]));
    let sets = [0, 1, 2].map(|index| gpu.set(&[Descriptor::Texture(&textures[index])]));
    let graphics = Graphics { fragment: spirv!("fetch.frag"), set: Some(&sets[0]), ..Graphics::default() };
    let pipeline = gpu.graphics_pipeline("fetch", &target, graphics);
    let (uploaded, done) = ([gpu.semaphore()], gpu.unsignalled_fence());
    let fill = |commands: Commands, index: usize, frame: u64| {
        let texel = |x: u32, y: u32| -> Rgba { [x as u8, y as u8, frame as u8, 255] };
        let texels = (0..SIZE * SIZE)
            .map(|at| if index < 2 { texel(at % SIZE, at / SIZE) } else { texel(at / SIZE, at % SIZE) });
        staging[index].write(0, &texels.collect::<Vec<_>>());
        textures[index].layout.set(Layout::UNDEFINED);
        commands.copy_to_image(&staging[index], &textures[index], 0, SIZE);
        hand_over(commands, &textures[index], release, FILLED_TO_SAMPLED);
    };
    let (lent, as_it_is) =
        (Some(&textures[3]).filter(|_| options.variant == "lend"), [Layout::TRANSFER_DST_OPTIMAL; 2]);

    let mut stage = Stage::new(&gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let (number, early) = (frame.number, frame.number as usize % 2);
        let commands = Commands::begin(&gpu, uploading[0]);
        if number == 0 {
            fill(commands, early, number);
        }
        if number + 1 < options.frames {
            fill(commands, 1 - early, number + 1);
        }
        fill(commands, 2, number);
        call!(device.end_command_buffer(commands.raw)).unwrap();
        let submit = vk::SubmitInfo::default().command_buffers(&uploading).signal_semaphores(&uploaded);
        call!(device.queue_submit(queue, &[submit], done)).unwrap();

        let commands = Commands::begin(&gpu, drawing);
        [early, 2].into_iter().for_each(|index| hand_over(commands, &textures[index], acquire, FILLED_TO_SAMPLED));
        if let Some(lent) = lent {
            if number > 0 {
                hand_over(commands, lent, [EXTERNAL, 0], as_it_is);
            }
            commands.copy_to_image(&staging[2], lent, 0, SIZE / 2);
            hand_over(commands, lent, [0, EXTERNAL], as_it_is);
        }
        target.pass(commands, || {
            commands.draw_quad(&pipeline, Some(&sets[early]), Quad::new(&color, [0, 0, SIZE / 2, SIZE], BLACK));
            commands.draw_quad(&pipeline, Some(&sets[2]), Quad::new(&color, [SIZE / 2, 0, SIZE, SIZE], BLACK));
        });
        let submit = vk::SubmitInfo::default().wait_semaphores(&uploaded);
        commands.submit(submit.wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS]), vk::Fence::null());
        gpu.wait_and_reset(done);
        stage.end(&frame);
    }
    call!(device.device_wait_idle()).unwrap();
}
