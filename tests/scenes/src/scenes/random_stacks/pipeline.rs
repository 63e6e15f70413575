//! The pipeline of one of a plan's draws.

use super::DEPTH_FORMAT;
use super::plan::{Blend, Draw, Face, Format, Plan, Shading, Stages};
use crate::harness::Gpu;
use crate::harness::recipe::Recipe;
use ash::vk::{self, BlendFactor as Factor, ShaderStageFlags as Kind};

fn shaders(plan: &Plan, draw: &Draw) -> Vec<(Kind, &'static [u8])> {
    let vertex = (Kind::VERTEX, spirv!("stacks.vert"));
    let mut shaders = match draw.stages {
        Stages::Vertex => vec![vertex],
        Stages::Geometry => vec![vertex, (Kind::GEOMETRY, spirv!("stacks.geom"))],
        Stages::Mesh => vec![(Kind::MESH_EXT, spirv!("stacks.mesh"))],
        Stages::Tessellation => vec![
            vertex,
            (Kind::TESSELLATION_CONTROL, spirv!("stacks.tesc")),
            (Kind::TESSELLATION_EVALUATION, spirv!("stacks.tese")),
        ],
    };
    let fragment = match draw.shading {
        Shading::Absent => return shaders,
        _ if plan.format == Format::DepthOnly => spirv!("stacks_cut_out.frag"),
        _ if plan.format == Format::Integer => spirv!("stacks_integer.frag"),
        Shading::Plain => spirv!("stacks_plain.frag"),
        Shading::EarlyTests => spirv!("stacks_early.frag"),
        Shading::WritesDepth => spirv!("stacks_depth.frag"),
        Shading::WritesStencil => spirv!("stacks_stencil.frag"),
    };
    shaders.push((Kind::FRAGMENT, fragment));
    shaders
}

fn tests(draw: &Draw) -> vk::PipelineDepthStencilStateCreateInfo<'static> {
    let face = |face: Face| vk::StencilOpState {
        fail_op: vk::StencilOp::from_raw(face.on_fail.into()),
        pass_op: vk::StencilOp::from_raw(face.on_pass.into()),
        depth_fail_op: vk::StencilOp::from_raw(face.on_depth_fail.into()),
        compare_op: vk::CompareOp::from_raw(face.compare.into()),
        compare_mask: face.compare_mask.into(),
        write_mask: face.write_mask.into(),
        reference: face.reference.into(),
    };
    let ([front, back], [min, max]) =
        (draw.stencil.map(|it| it.map(face)).unwrap_or_default(), draw.depth_bounds.unwrap_or_default());
    vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(draw.depth_compare.is_some())
        .depth_compare_op(vk::CompareOp::from_raw(draw.depth_compare.unwrap_or(0).into()))
        .depth_write_enable(draw.writes_depth)
        .depth_bounds_test_enable(draw.depth_bounds.is_some())
        .min_depth_bounds(min)
        .max_depth_bounds(max)
        .stencil_test_enable(draw.stencil.is_some())
        .front(front)
        .back(back)
}

pub fn create(
    gpu: &Gpu,
    plan: &Plan,
    draw: &Draw,
    layout: vk::PipelineLayout,
    (pass, subpass): (vk::RenderPass, u32),
    colors: &[vk::Format],
) -> vk::Pipeline {
    let raster = vk::PipelineRasterizationStateCreateInfo::default()
        .line_width(1.0)
        .depth_clamp_enable(draw.clamps_depth)
        .cull_mode(vk::CullModeFlags::from_raw(draw.cull_mode.into()))
        .front_face(vk::FrontFace::from_raw(draw.front_is_clockwise.into()));
    let mask = [draw.sample_mask];
    let samples = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::from_raw(plan.samples))
        .sample_mask(&mask)
        .alpha_to_coverage_enable(draw.alpha_to_coverage);
    let (source, destination) = match draw.blend {
        Blend::Off | Blend::Add => (Factor::ONE, Factor::ONE),
        Blend::Over => (Factor::SRC_ALPHA, Factor::ONE_MINUS_SRC_ALPHA),
        Blend::Multiply => (Factor::ZERO, Factor::SRC_COLOR),
    };
    let blends = [vk::PipelineColorBlendAttachmentState::default()
        .blend_enable(draw.blend != Blend::Off)
        .src_color_blend_factor(source)
        .src_alpha_blend_factor(source)
        .dst_color_blend_factor(destination)
        .dst_alpha_blend_factor(destination)
        .color_write_mask(vk::ColorComponentFlags::from_raw(draw.write_mask.into()))];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends[..colors.len()]);
    let rendering = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(colors);
    let rendering = rendering.depth_attachment_format(DEPTH_FORMAT).stencil_attachment_format(DEPTH_FORMAT);
    let (tests, patches) = (tests(draw), vk::PipelineTessellationStateCreateInfo::default().patch_control_points(3));
    let is_patches = draw.stages == Stages::Tessellation;
    let topology = if is_patches { vk::PrimitiveTopology::PATCH_LIST } else { vk::PrimitiveTopology::TRIANGLE_LIST };
    let recipe = Recipe { stages: &shaders(plan, draw), topology, ..Recipe::for_pass(pass, layout) };
    let pipeline = recipe.build_unowned(gpu, |info| {
        (info.p_rasterization_state, info.p_multisample_state) = (&raster, (&raw const samples).cast());
        (info.p_depth_stencil_state, info.p_color_blend_state) = (&tests, (&raw const blend).cast());
        (info.p_tessellation_state, info.subpass) = (&patches, subpass);
        if pass == vk::RenderPass::null() {
            info.p_next = (&raw const rendering).cast();
        }
    });
    gpu.own(Ok(pipeline), ash::Device::destroy_pipeline)
}
