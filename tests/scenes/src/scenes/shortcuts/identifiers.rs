//! Patches 0 to 7, by pipelines that are tried from module identifiers, among others in one call, and made from
//! SPIR-V where that fails.

use super::{draw_patches, stages_of};
use crate::Options;
use crate::harness::recipe::Recipe;
use crate::harness::{BLACK, Gpu, Needs, Target};
use crate::scenes::SIZE;
use ash::ext::shader_module_identifier;
use ash::vk::{self, Handle as _, PipelineCreateFlags as Flags};

pub fn run(options: &Options) {
    let mut features = vk::PhysicalDeviceShaderModuleIdentifierFeaturesEXT::default().shader_module_identifier(true);
    let vulkan13 = vk::PhysicalDeviceVulkan13Features::default().pipeline_creation_cache_control(true);
    let extensions = &[shader_module_identifier::NAME];
    let gpu = &Gpu::new(options, Needs { extensions, vulkan13, more: vec![&mut features], ..Needs::default() });
    let color = gpu.color_image("color", SIZE);
    let (target, layout) = (Target::new(gpu, &color, None, Some(BLACK)), gpu.layout(&[]));
    draw_patches(gpu, options, &target, layout, || {
        let mut pipelines = Vec::new();
        let unused = Recipe::new(&target, layout).build_unowned(gpu, |info| pipelines = create_four(gpu, *info));
        call!(gpu.device.destroy_pipeline(unused, None));
        pipelines
    });
}

fn create_four(gpu: &Gpu, plain: vk::GraphicsPipelineCreateInfo) -> Vec<vk::Pipeline> {
    let api = shader_module_identifier::Device::new(&gpu.instance, &gpu.device);
    let mut stages = stages_of(&plain);
    let identifiers = stages.map(|stage| {
        let mut identifier = vk::ShaderModuleIdentifierEXT::default();
        call!((api.fp().get_shader_module_identifier_ext)(gpu.device.handle(), stage.module, &mut identifier));
        identifier
    });
    let links = identifiers
        .each_ref()
        .map(|it| vk::PipelineShaderStageModuleIdentifierCreateInfoEXT::default().identifier(it.identifier_as_slice()));
    for (stage, link) in stages.iter_mut().zip(&links) {
        (stage.module, stage.p_next) = (vk::ShaderModule::null(), std::ptr::from_ref(link).cast());
    }
    let identified = plain.stages(&stages).flags(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED);
    let last_try = identified.flags(identified.flags | Flags::EARLY_RETURN_ON_FAILURE);

    let create = |infos: &[_]| call!(gpu.device.create_graphics_pipelines(Default::default(), infos, None));
    let (tried, result) = match create(&[identified, plain, last_try, plain]) {
        Ok(pipelines) => (pipelines, vk::Result::SUCCESS),
        Err(failure) => failure,
    };
    let has_failed = tried.iter().any(|pipeline| pipeline.is_null());
    assert_eq!(result, if has_failed { vk::Result::PIPELINE_COMPILE_REQUIRED } else { vk::Result::SUCCESS });
    assert!(!tried[1].is_null() && tried[2].is_null() == tried[3].is_null(), "{tried:?}");
    tried.into_iter().map(|it| if it.is_null() { create(&[plain]).unwrap()[0] } else { it }).collect()
}
