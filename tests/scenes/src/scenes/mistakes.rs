//! A frame that fills `source`, copies it to `middle`, and counts in `middle` with a dispatch. It fills `bystander`
//! before and after the first fill, so that the racing command is not simply the last of its name. Each variant makes
//! one mistake, none of which can do more than leave other numbers in a buffer.
//!
//! | `--variant` | The mistake |
//! |---|---|
//! | none | none: the copy is in a submit of its own, after a semaphore |
//! | `fence`, `timeline` | none: the host waits for a fence, or the submit for a timeline value |
//! | `event` | none: one command buffer, with a wait for an event before the copy |
//! | `barrier` | no barrier between the copy and the dispatch |
//! | `secondary` | the same, with the dispatch in a secondary command buffer |
//! | `buffers` | nothing between the fill and the copy, which are in two command buffers of one submit |
//! | `submits` | the same, in two submits |
//! | `stage` | the semaphore between those is awaited at the fragment shader's stage |
//! | `usage` | `source` lacks the usage to be copied from |
//! | `creation` | each frame makes a sampler whose least level of detail is above its greatest |
//! | `pass` | a pass clears `color` and a barrier then changes its layout from the top of the pipe |
//! | `layout` | a barrier takes `color` from a layout that it is not in |
//! | `descriptor` | frame 1 writes `bystander`, which lacks that usage, to a uniform binding that no shader uses |
//! | `acquire` | with `--window`, frames only show `color`, and change the window's image before it is acquired |

use super::SIZE;
use crate::Options;
use crate::harness::{BLACK, Commands, Descriptor, Gpu, Needs, Target, Window};
use ash::vk::{self, BufferUsageFlags as Usage, PipelineStageFlags as Stage};

const WORDS: usize = 16;

pub fn run(options: &Options) {
    let mut timelines = vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true);
    let gpu = Gpu::new(options, Needs { more: vec![&mut timelines], ..Needs::default() });
    let (device, variant) = (&gpu.device, options.variant.as_str());
    let readable = if variant == "usage" { Usage::empty() } else { Usage::TRANSFER_SRC };
    let source = gpu.buffer("source", Usage::TRANSFER_DST | readable, &[0u32; WORDS]);
    let middle = gpu.buffer("middle", Usage::TRANSFER_DST | Usage::STORAGE_BUFFER, &[0u32; WORDS]);
    let bystander = gpu.buffer("bystander", Usage::TRANSFER_DST, &[0u32; WORDS]);
    let unused = gpu.buffer("unused", Usage::UNIFORM_BUFFER, &[0u32; WORDS]);
    let set = gpu.set(&[Descriptor::Storage(&middle), Descriptor::Uniform(&unused, 0)]);
    let pipeline = gpu.compute_pipeline("count", spirv!("count.comp"), &set);
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(&gpu, &color, None, Some(BLACK));
    let (semaphore, timeline, fence) = ([gpu.semaphore()], [gpu.timeline_semaphore()], gpu.unsignalled_fence());
    let event = gpu.event();
    let buffers = [gpu.command_buffer(), gpu.command_buffer()];
    let info = vk::CommandBufferAllocateInfo::default().command_pool(gpu.pool).command_buffer_count(1);
    let secondary = call!(device.allocate_command_buffers(&info.level(vk::CommandBufferLevel::SECONDARY))).unwrap();
    let count = |commands: Commands| {
        commands.bind(&pipeline, Some(&set));
        commands.labelled("count", || call!(device.cmd_dispatch(commands.raw, 1, 1, 1)));
    };

    gpu.run_now(|commands| commands.clear(&color, BLACK));
    if variant == "acquire" {
        let mut window = Window::open(&gpu, SIZE);
        window.is_hasty = true;
        for _ in 0..options.frames {
            window.show(Commands::begin(&gpu, buffers[0]), &color, semaphore[0], fence);
            gpu.wait_and_reset(fence);
        }
        return;
    }

    for frame in 0..options.frames {
        if variant == "descriptor" {
            set.write(&gpu, 1, Descriptor::Uniform(if frame == 1 { &bystander } else { &unused }, 0));
        }
        if variant == "creation" {
            let info = vk::SamplerCreateInfo::default().min_lod(2.0).max_lod(1.0);
            let sampler = gpu.own(call!(device.create_sampler(&info, None)), ash::Device::destroy_sampler);
            gpu.name(sampler, "inverted");
        }
        let first = Commands::begin(&gpu, buffers[0]);
        call!(device.cmd_fill_buffer(first.raw, bystander.raw, 0, 4, 1));
        first.labelled("fill", || call!(device.cmd_fill_buffer(first.raw, source.raw, 0, vk::WHOLE_SIZE, 7)));
        call!(device.cmd_fill_buffer(first.raw, bystander.raw, 4, 4, 2));
        let (value, at_transfer) = ([frame + 1], [Stage::TRANSFER]);
        let mut signalled = vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&value);
        let mut awaited = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&value);
        let (plain, no_fence) = (vk::SubmitInfo::default(), vk::Fence::null());
        let last = match variant {
            "event" | "buffers" => plain,
            "submits" | "fence" => {
                first.submit(plain, fence);
                plain
            }
            "timeline" => {
                first.submit(plain.signal_semaphores(&timeline).push_next(&mut signalled), no_fence);
                plain.wait_semaphores(&timeline).wait_dst_stage_mask(&at_transfer).push_next(&mut awaited)
            }
            _ => {
                first.submit(plain.signal_semaphores(&semaphore), no_fence);
                let stages: &[Stage] = if variant == "stage" { &[Stage::FRAGMENT_SHADER] } else { &at_transfer };
                plain.wait_semaphores(&semaphore).wait_dst_stage_mask(stages)
            }
        };
        if variant == "fence" {
            gpu.wait_and_reset(fence);
        }

        let second = if variant == "event" { first } else { Commands::begin(&gpu, buffers[1]) };
        if variant == "event" {
            let barrier = vk::MemoryBarrier::default().src_access_mask(vk::AccessFlags::TRANSFER_WRITE);
            let barriers = [barrier.dst_access_mask(vk::AccessFlags::TRANSFER_READ)];
            call!(device.cmd_set_event(first.raw, event, Stage::TRANSFER));
            call!(device.cmd_wait_events(first.raw, &[event], Stage::TRANSFER, Stage::TRANSFER, &barriers, &[], &[]));
        }
        let region = vk::BufferCopy::default().size(4 * WORDS as u64);
        second.labelled("copy", || call!(device.cmd_copy_buffer(second.raw, source.raw, middle.raw, &[region])));
        if !matches!(variant, "barrier" | "secondary") {
            second.memory_barrier();
        }
        if variant == "secondary" {
            let inheritance = vk::CommandBufferInheritanceInfo::default();
            let begin = vk::CommandBufferBeginInfo::default().inheritance_info(&inheritance);
            call!(device.begin_command_buffer(secondary[0], &begin)).unwrap();
            count(Commands { gpu: &gpu, raw: secondary[0] });
            call!(device.end_command_buffer(secondary[0])).unwrap();
            call!(device.cmd_execute_commands(second.raw, &secondary));
        } else {
            count(second);
        }
        if variant == "pass" {
            target.pass(second, || {});
            second.hasty_transition(&color, vk::ImageLayout::TRANSFER_SRC_OPTIMAL);
        }
        if variant == "layout" {
            color.layout.set(vk::ImageLayout::TRANSFER_SRC_OPTIMAL);
            second.labelled("wrong layout", || second.transition(&color, vk::ImageLayout::GENERAL));
        }
        if variant == "buffers" {
            buffers.iter().for_each(|buffer| call!(device.end_command_buffer(*buffer)).unwrap());
            call!(device.queue_submit(gpu.queue, &[plain.command_buffers(&buffers)], no_fence)).unwrap();
        } else {
            second.submit(last, no_fence);
        }
        gpu.wait_idle();
        call!(device.reset_fences(&[fence])).unwrap();
        call!(device.reset_event(event)).unwrap();
    }
}
