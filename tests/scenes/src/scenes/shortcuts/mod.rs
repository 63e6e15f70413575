//! Pipelines that are made without their SPIR-V.

pub mod binaries;
pub mod identifiers;

use crate::Options;
use crate::harness::patches::patch_color;
use crate::harness::{Gpu, Quad, Stage, Target};
use ash::vk;

/// Each frame makes pipelines anew, and draws a patch in its `patch_color` with each of the frame before and each of its own.
fn draw_patches(
    gpu: &Gpu,
    options: &Options,
    target: &Target,
    layout: vk::PipelineLayout,
    make: impl Fn() -> Vec<vk::Pipeline>,
) {
    let destroy = |all: Vec<_>| all.into_iter().for_each(|it| call!(gpu.device.destroy_pipeline(it, None)));
    let (mut stage, mut old) = (Stage::new(gpu, options, Some(target.color), 2), make());
    while let Some(frame) = stage.begin() {
        let new = make();
        target.pass(frame.commands, || {
            for (patch, pipeline) in (0..).zip(old.iter().chain(&new)) {
                frame.commands.use_pipeline(*pipeline);
                frame.commands.draw_patch(layout, Quad::patch(target.color, patch, patch_color(patch, frame.number)));
            }
        });
        stage.end(&frame);
        gpu.wait_idle();
        destroy(std::mem::replace(&mut old, new));
    }
    destroy(old);
}

fn stages_of<'a>(info: &vk::GraphicsPipelineCreateInfo<'a>) -> [vk::PipelineShaderStageCreateInfo<'a>; 2] {
    // SAFETY: a default recipe has two stages.
    unsafe { info.p_stages.cast::<[_; 2]>().read() }
}
