//! Patch 0 in its `patch_color`, by a pipeline linked from four libraries. They are made in one frame and used in the
//! next, and destroyed as soon as it has finished. Their layout is destroyed at once.

use super::SIZE;
use crate::Options;
use crate::harness::patches::patch_color;
use crate::harness::recipe::{FLAT, QUAD, Recipe};
use crate::harness::{BLACK, Gpu, Needs, Quad, Stage, Target};
use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Part};

pub fn run(options: &Options) {
    let mut libraries = vk::PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT::default().graphics_pipeline_library(true);
    let extensions = &[ash::khr::pipeline_library::NAME, ash::ext::graphics_pipeline_library::NAME];
    let vulkan13 = vk::PhysicalDeviceVulkan13Features::default().maintenance4(true);
    let gpu = &Gpu::new(options, Needs { extensions, vulkan13, more: vec![&mut libraries], ..Needs::default() });
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(gpu, &color, None, Some(BLACK));
    let (layout, mut pipelines) = (gpu.layout(&[]), link(gpu, &target));
    let destroy = |all: Vec<_>| all.into_iter().for_each(|it| call!(gpu.device.destroy_pipeline(it, None)));

    let mut stage = Stage::new(gpu, options, Some(&color), 2);
    while let Some(frame) = stage.begin() {
        target.pass(frame.commands, || {
            frame.commands.use_pipeline(pipelines[0]);
            frame.commands.draw_patch(layout, Quad::patch(&color, 0, patch_color(0, frame.number)));
        });
        let next = link(gpu, &target);
        stage.end(&frame);
        gpu.wait_idle();
        destroy(std::mem::replace(&mut pipelines, next));
    }
    destroy(pipelines);
}

/// The pipeline, then its libraries.
fn link(gpu: &Gpu, target: &Target) -> Vec<vk::Pipeline> {
    let layout = gpu.unowned_layout(&[]);
    let whole = Recipe::new(target, layout);
    let bare = Recipe { stages: &[], dynamic: &[], ..whole };
    let parts = [
        Recipe { library: Part::VERTEX_INPUT_INTERFACE, ..bare },
        Recipe { library: Part::PRE_RASTERIZATION_SHADERS, stages: &[QUAD], ..whole },
        Recipe { library: Part::FRAGMENT_SHADER, stages: &[FLAT], ..bare },
        Recipe { library: Part::FRAGMENT_OUTPUT_INTERFACE, ..bare },
    ];
    let libraries = parts.map(|part| {
        part.build_unowned(gpu, |info| {
            if part.library != Part::PRE_RASTERIZATION_SHADERS {
                info.p_viewport_state = std::ptr::null();
            }
        })
    });
    let mut list = vk::PipelineLibraryCreateInfoKHR::default().libraries(&libraries);
    let info = vk::GraphicsPipelineCreateInfo::default().layout(layout).render_pass(target.pass).push_next(&mut list);
    let linked = call!(gpu.device.create_graphics_pipelines(Default::default(), &[info], None)).unwrap()[0];
    call!(gpu.device.destroy_pipeline_layout(layout, None));
    [linked].into_iter().chain(libraries).collect()
}
