//! Patches drawn by many command buffers of one submit, each in its `patch_color`:
//!
//! 0. in rendering that is then suspended
//! 1. in that rendering, resumed by the next command buffer
//! 2. by a secondary that sets all its own state, in the same rendering, resumed once more
//! 3. in rendering that a secondary begins
//! 4. by a secondary in a render pass with an imageless framebuffer, with a pipeline whose own pass is destroyed
//! 5. and 6. by a command buffer recorded before frame 0, with a layout that is destroyed since. Their colours come
//!    from one other command buffer, which is recorded and submitted twice in each frame

use super::SIZE;
use crate::Options;
use crate::harness::patches::{WRONG, patch_color, patch_paint};
use crate::harness::recipe::{QUAD, Recipe, UNIFORM};
use crate::harness::{Commands, Descriptor, Gpu, Image, Needs, Quad, Stage, Target};
use ash::vk::{self, RenderingFlags as Flags};

const LAYOUT: vk::ImageLayout = vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL;

pub fn run(options: &Options) {
    let mut imageless = vk::PhysicalDeviceImagelessFramebufferFeatures::default().imageless_framebuffer(true);
    let vulkan13 = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true).maintenance4(true);
    let mut gpu = Gpu::new(options, Needs { vulkan13, more: vec![&mut imageless], ..Needs::default() });
    gpu.dynamic_rendering = true;
    let (gpu, device) = (&gpu, &gpu.device);
    let color = gpu.color_image("color", SIZE);
    let layout = gpu.layout(&[]);
    let recipe = Recipe::new(&Target::new(gpu, &color, None, None), layout);
    let flat = recipe.build(gpu);
    let [pass, twin] = [(); 2].map(|()| render_pass(gpu, &color));
    let in_pass = Recipe { pass: twin, ..recipe }.build(gpu);
    call!(device.destroy_render_pass(twin, None));
    let framebuffer = imageless_framebuffer(gpu, gpu.own(Ok(pass), ash::Device::destroy_render_pass), &color);
    let area = vk::RenderingInfo::default().render_area(color.area());

    let usage = vk::BufferUsageFlags::UNIFORM_BUFFER | vk::BufferUsageFlags::TRANSFER_DST;
    let paints = gpu.buffer("paints", usage, &[0u8; 512]);
    let sets = [0, 256].map(|offset| gpu.set(&[Descriptor::Uniform(&paints, offset)]));
    let [old, painter, first, second] = [(); 4].map(|()| gpu.command_buffer());
    let brief = gpu.unowned_layout(&[sets[0].layout]);
    let painted = Recipe { stages: &[QUAD, UNIFORM], layout: brief, ..recipe }.build(gpu);
    gpu.record(old, Default::default(), |commands| {
        commands.memory_barrier();
        commands.rendering(color.view, area, false, || {
            commands.cover(&color);
            commands.use_pipeline(painted);
            for (patch, set) in (5..).zip(&sets) {
                commands.use_set(brief, set.raw, &[]);
                commands.draw_patch(brief, Quad::patch(&color, patch, WRONG));
            }
        });
    });
    call!(device.destroy_pipeline_layout(brief, None));

    let [resumed, whole, inside] = [(); 3].map(|()| gpu.secondary());
    let submit = |buffers: &[vk::CommandBuffer]| {
        let batch = vk::SubmitInfo::default().command_buffers(buffers);
        call!(device.queue_submit(gpu.queue, &[batch], vk::Fence::null())).unwrap();
    };
    let mut stage = Stage::new(gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        for (patch, offset) in [(5, 0), (6, 256)] {
            gpu.record(painter, Default::default(), |commands| {
                commands.memory_barrier();
                let paint = patch_paint(patch, frame.number);
                call!(device.cmd_update_buffer(painter, paints.raw, offset, bytemuck::bytes_of(&paint)));
            });
            submit(&[painter]);
            gpu.wait_idle();
        }
        let draw = |commands: Commands, pipeline, patch| {
            commands.cover(&color);
            commands.use_pipeline(pipeline);
            commands.draw_patch(layout, Quad::patch(&color, patch, patch_color(patch, frame.number)));
        };
        let both = Flags::RESUMING | Flags::SUSPENDING;
        gpu.record_inside(resumed, vk::RenderPass::null(), Flags::RESUMING, |commands| draw(commands, flat, 2));
        gpu.record_inside(inside, pass, Flags::empty(), |commands| draw(commands, in_pass, 4));
        let nothing = vk::CommandBufferInheritanceInfo::default();
        gpu.record(whole, vk::CommandBufferBeginInfo::default().inheritance_info(&nothing), |commands| {
            commands.memory_barrier();
            commands.rendering(color.view, area, false, || draw(commands, flat, 3));
        });
        gpu.record(first, Default::default(), |commands| {
            commands.transition(&color, LAYOUT);
            commands.rendering(color.view, area.flags(Flags::SUSPENDING), true, || draw(commands, flat, 0));
        });
        gpu.record(second, Default::default(), |commands| {
            commands.rendering(color.view, area.flags(both), true, || draw(commands, flat, 1));
            let by_secondary = area.flags(Flags::RESUMING | Flags::CONTENTS_SECONDARY_COMMAND_BUFFERS);
            commands
                .rendering(color.view, by_secondary, true, || call!(device.cmd_execute_commands(second, &[resumed])));
            call!(device.cmd_execute_commands(second, &[whole]));
            commands.memory_barrier();
            let views = [color.view];
            let mut views = vk::RenderPassAttachmentBeginInfo::default().attachments(&views);
            let begin = vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(framebuffer);
            let begin = begin.render_area(color.area()).push_next(&mut views);
            call!(device.cmd_begin_render_pass(second, &begin, vk::SubpassContents::SECONDARY_COMMAND_BUFFERS));
            call!(device.cmd_execute_commands(second, &[inside]));
            call!(device.cmd_end_render_pass(second));
        });
        submit(&[first, second, old]);
        stage.end(&frame);
    }
}

fn render_pass(gpu: &Gpu, color: &Image) -> vk::RenderPass {
    let attachment = vk::AttachmentDescription::default().format(color.format).samples(vk::SampleCountFlags::TYPE_1);
    let attachments = [attachment.initial_layout(LAYOUT).final_layout(LAYOUT)];
    let references = [vk::AttachmentReference { attachment: 0, layout: LAYOUT }];
    let subpasses = [vk::SubpassDescription::default().color_attachments(&references)];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    call!(gpu.device.create_render_pass(&info, None)).unwrap()
}

fn imageless_framebuffer(gpu: &Gpu, pass: vk::RenderPass, color: &Image) -> vk::Framebuffer {
    use vk::ImageUsageFlags as Usage;
    let formats = [color.format];
    let image = vk::FramebufferAttachmentImageInfo::default().width(SIZE).height(SIZE).layer_count(1);
    let images =
        [image.usage(Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC | Usage::TRANSFER_DST).view_formats(&formats)];
    let mut images = vk::FramebufferAttachmentsCreateInfo::default().attachment_image_infos(&images);
    let info = vk::FramebufferCreateInfo::default().flags(vk::FramebufferCreateFlags::IMAGELESS).render_pass(pass);
    let info = info.attachment_count(1).width(SIZE).height(SIZE).layers(1).push_next(&mut images);
    gpu.own(call!(gpu.device.create_framebuffer(&info, None)), ash::Device::destroy_framebuffer)
}
