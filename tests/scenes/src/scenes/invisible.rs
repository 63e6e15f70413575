//! One draw for each way of being invisible, labelled with what befalls it.
//!
//! Each has a cell of 8×8 pixels to itself, counting along the rows, and most would fill it in red at depth 0.5.
//! Before them `wall` fills the cells of `depth`, `stencil` and `depth bounds` with depth 0.25 and stencil 3, and no
//! colour. After them `lid` covers `drawn over` and half of `half covered`, and `glass` adds green to `behind glass`.
//! A second pass draws `not stored` into `scratch`, which it drops. Then `color` is copied to `copy`, and cleared.
//!
//! `no samples` is off screen, with shaders that leave no location free by which to tell its two instances apart.
//! `no output` leaves its cell undefined. Only `invisible-bounds` has `depth bounds`, as that takes a feature.

use super::SIZE;
use crate::Options;
use crate::harness::recipe::{FLAT, QUAD, Recipe};
use crate::harness::{BLACK, Commands, Gpu, Image, Needs, Pipeline, Quad, Rgba, Stage, Target};
use ash::ext::conditional_rendering;
use ash::vk::{self, BufferUsageFlags as Usage, CompareOp, ShaderStageFlags as Stages};

const RED: Rgba = [255, 0, 0, 255];
const UNSEEN: (Stages, &[u8]) = (Stages::VERTEX, spirv!("unseen.vert"));
const CROWDED: (Stages, &[u8]) = (Stages::VERTEX, spirv!("crowded.vert"));
const PASS: (Stages, &[u8]) = (Stages::GEOMETRY, spirv!("pass.geom"));
const TRANSPARENT: (Stages, &[u8]) = (Stages::FRAGMENT, spirv!("transparent.frag"));
const NO_COVERAGE: (Stages, &[u8]) = (Stages::FRAGMENT, spirv!("no_coverage.frag"));

#[derive(Clone, Copy)]
struct State<'a> {
    stages: &'a [(Stages, &'a [u8])],
    raster: vk::PipelineRasterizationStateCreateInfo<'a>,
    tests: vk::PipelineDepthStencilStateCreateInfo<'a>,
    blend: vk::PipelineColorBlendAttachmentState,
    sample_mask: u32,
    alpha_to_coverage: bool,
}

impl Default for State<'_> {
    fn default() -> Self {
        let tests = vk::PipelineDepthStencilStateCreateInfo::default().depth_test_enable(true);
        Self {
            stages: &[QUAD, FLAT],
            raster: vk::PipelineRasterizationStateCreateInfo::default()
                .cull_mode(vk::CullModeFlags::BACK)
                .line_width(1.0),
            tests: tests.depth_write_enable(true).depth_compare_op(CompareOp::LESS_OR_EQUAL),
            blend: vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA),
            sample_mask: u32::MAX,
            alpha_to_coverage: false,
        }
    }
}

impl State<'_> {
    fn build(self, gpu: &Gpu, recipe: Recipe) -> Pipeline {
        let (blends, masks) = ([self.blend], [self.sample_mask]);
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        let samples = vk::PipelineMultisampleStateCreateInfo::default().sample_mask(&masks);
        let samples = samples.rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let samples = samples.alpha_to_coverage_enable(self.alpha_to_coverage);
        let raw = Recipe { stages: self.stages, ..recipe }.build_unowned(gpu, |info| {
            info.p_rasterization_state = (&raw const self.raster).cast();
            info.p_depth_stencil_state = (&raw const self.tests).cast();
            info.p_color_blend_state = (&raw const blend).cast();
            info.p_multisample_state = (&raw const samples).cast();
        });
        gpu.own(Ok(raw), ash::Device::destroy_pipeline);
        Pipeline { raw, layout: recipe.layout, bind_point: vk::PipelineBindPoint::GRAPHICS }
    }

    fn with_stencil(self, compare_op: CompareOp, reference: u32) -> Self {
        let pass_op = vk::StencilOp::REPLACE;
        let face = vk::StencilOpState {
            compare_op,
            reference,
            pass_op,
            compare_mask: 255,
            write_mask: 255,
            ..Default::default()
        };
        Self { tests: self.tests.stencil_test_enable(true).front(face).back(face), ..self }
    }

    fn with_blending(self, source: vk::BlendFactor, destination: vk::BlendFactor) -> Self {
        let blend = self.blend.blend_enable(true).src_alpha_blend_factor(vk::BlendFactor::ONE);
        Self { blend: blend.src_color_blend_factor(source).dst_color_blend_factor(destination), ..self }
    }
}

pub fn run(options: &Options) {
    draw(options, false);
}

pub fn run_with_bounds(options: &Options) {
    draw(options, true);
}

fn draw(options: &Options, has_bounds: bool) {
    let mut conditional = vk::PhysicalDeviceConditionalRenderingFeaturesEXT::default().conditional_rendering(true);
    let mut vulkan12 = vk::PhysicalDeviceVulkan12Features::default().draw_indirect_count(true);
    let needs = Needs {
        extensions: &[conditional_rendering::NAME],
        features: vk::PhysicalDeviceFeatures::default()
            .shader_clip_distance(true)
            .geometry_shader(true)
            .depth_bounds(has_bounds),
        vulkan13: vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true),
        more: vec![&mut conditional, &mut vulkan12],
        ..Needs::default()
    };
    let gpu = &Gpu::new(options, needs);
    let (device, conditions) = (&gpu.device, conditional_rendering::Device::new(&gpu.instance, &gpu.device));
    let [color, copy, scratch] = ["color", "copy", "scratch"].map(|name| gpu.color_image(name, SIZE));
    let depth = gpu.image("depth", SIZE, vk::Format::D32_SFLOAT_S8_UINT, vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT);
    let target = Target::new(gpu, &color, Some(&depth), Some(BLACK));
    let usage = Usage::INDIRECT_BUFFER | Usage::CONDITIONAL_RENDERING_EXT | Usage::TRANSFER_DST;
    let zeros = gpu.buffer("zeros", usage, &[6u32; 4]);

    let (recipe, plain) = (Recipe::new(&target, gpu.layout(&[])), State::default());
    let build = |state: State| state.build(gpu, recipe);
    let masked = State { blend: plain.blend.color_write_mask(Default::default()), ..plain };
    let [opaque, unseen, crowded, wall, glass] = [
        plain,
        State { stages: &[UNSEEN, FLAT], ..plain },
        State { stages: &[CROWDED, PASS, FLAT], ..plain },
        masked.with_stencil(CompareOp::ALWAYS, 3),
        plain.with_blending(vk::BlendFactor::ONE, vk::BlendFactor::ONE),
    ]
    .map(build);
    let bounded = plain.tests.depth_bounds_test_enable(true).min_depth_bounds(0.5).max_depth_bounds(1.0);
    let own_states = [
        (
            8,
            "rasterizer discard",
            State { raster: plain.raster.rasterizer_discard_enable(true), stages: &[QUAD], ..plain },
        ),
        (9, "sample mask", State { sample_mask: 0, ..plain }),
        (10, "write mask", masked),
        (11, "no output", State { stages: &[QUAD], ..plain }),
        (12, "blend", plain.with_blending(vk::BlendFactor::SRC_ALPHA, vk::BlendFactor::ONE_MINUS_SRC_ALPHA)),
        (13, "alpha to coverage", State { stages: &[QUAD, TRANSPARENT], alpha_to_coverage: true, ..plain }),
        (14, "written mask", State { stages: &[QUAD, NO_COVERAGE], ..plain }),
        (1, "stencil", plain.with_stencil(CompareOp::EQUAL, 1)),
    ];
    let own_states =
        own_states.into_iter().chain(has_bounds.then_some((2, "depth bounds", State { tests: bounded, ..plain })));
    let own_pipelines: Vec<_> = own_states.map(|(cell, label, state)| (cell, label, build(state))).collect();
    let dropped =
        State { tests: Default::default(), ..plain }.build(gpu, Recipe { pass: Default::default(), ..recipe });

    let cell = |n: u32| Quad::new(&color, [n % 8 * 8, n / 8 * 8, n % 8 * 8 + 8, n / 8 * 8 + 8], RED);
    let at = |corners| Quad { corners, ..cell(0) };
    let quads = [
        ("nan", at([f32::NAN, 0.0, f32::NAN, 0.5])),
        ("left", at([-3.0, 0.0, -2.0, 0.5])),
        ("below", at([0.0, 2.0, 0.5, 3.0])),
        ("near", Quad { depth: -0.5, ..cell(16) }),
        ("far", Quad { depth: 1.5, ..cell(16) }),
        ("degenerate", at([0.0, 0.0, 0.0, 0.5])),
        ("too small", at([0.0, 0.0, 0.01, 0.01])),
        ("culled", Quad::new(&color, [16, 16, 8, 24], RED)),
        ("discard", Quad { discarded: 1, ..cell(18) }),
        ("depth", cell(0)),
        ("unchanged", Quad { color: [0.0, 0.0, 0.0, 1.0], ..cell(19) }),
        ("drawn over", cell(24)),
        ("half covered", cell(25)),
        ("behind glass", cell(27)),
        ("visible", cell(28)),
    ];

    let mut stage = Stage::new(gpu, options, Some(&copy), 1);
    while let Some(frame) = stage.begin() {
        let (commands, raw) = (frame.commands, frame.commands.raw);
        let draw = |label, pipeline, quad| commands.labelled(label, || commands.draw_quad(pipeline, None, quad));
        commands.memory_barrier();
        call!(device.cmd_fill_buffer(raw, zeros.raw, 0, vk::WHOLE_SIZE, 0));
        commands.memory_barrier();
        target.pass(commands, || {
            draw("wall", &wall, Quad { depth: 0.25, ..Quad::new(&color, [0, 0, 24, 8], RED) });
            for (number, label, pipeline) in &own_pipelines {
                draw(label, pipeline, Quad { color: [1.0, 0.0, 0.0, 0.0], ..cell(*number) });
            }
            draw("behind the eye", &unseen, Quad { work: 1, ..cell(20) });
            draw("clip distance", &unseen, Quad { work: 2, ..cell(21) });
            commands.labelled("no samples", || commands.draw_quads(&crowded, None, cell(22), 2));
            quads.into_iter().for_each(|(label, quad)| draw(label, &opaque, quad));

            commands.push(&opaque, &cell(32));
            for (label, vertices, instances) in [("no vertices", 0, 1), ("no instances", 6, 0), ("two vertices", 2, 1)]
            {
                commands.labelled(label, || call!(device.cmd_draw(raw, vertices, instances, 0, 0)));
            }
            commands.labelled("indirect", || call!(device.cmd_draw_indirect(raw, zeros.raw, 0, 1, 16)));
            commands.labelled("indirect count", || {
                call!(device.cmd_draw_indirect_count(raw, zeros.raw, 0, zeros.raw, 0, 1, 16))
            });
            let condition = vk::ConditionalRenderingBeginInfoEXT::default().buffer(zeros.raw);
            call!((conditions.fp().cmd_begin_conditional_rendering_ext)(raw, &condition));
            draw("conditional", &opaque, cell(33));
            call!((conditions.fp().cmd_end_conditional_rendering_ext)(raw));

            commands.scissor(56, 8);
            draw("scissor", &opaque, cell(34));
            commands.cover(&color);
            for (label, x, height) in [("empty viewport", 0.0, 0.0), ("distant viewport", 100.0, 64.0)] {
                let viewport = vk::Viewport { x, y: 0.0, width: 64.0, height, min_depth: 0.0, max_depth: 1.0 };
                call!(device.cmd_set_viewport(raw, 0, &[viewport]));
                draw(label, &opaque, cell(35));
            }
            commands.cover(&color);
            draw("lid", &opaque, Quad { depth: 0.25, ..Quad::new(&color, [0, 24, 12, 32], [0, 0, 255, 255]) });
            draw("glass", &glass, Quad { depth: 0.25, color: [0.0, 0.5, 0.0, 1.0], ..cell(27) });
        });
        commands.transition(&scratch, vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL);
        dropping(commands, &scratch, || draw("not stored", &dropped, cell(0)));
        commands.blit(&color, &copy);
        commands.clear(&color, BLACK);
        stage.end(&frame);
    }
}

/// A pass that clears an image, and does not store it.
fn dropping(commands: Commands, image: &Image, draw: impl FnOnce()) {
    let attachment = vk::RenderingAttachmentInfo::default().image_view(image.view).image_layout(image.layout.get());
    let attachments = [attachment.load_op(vk::AttachmentLoadOp::CLEAR).store_op(vk::AttachmentStoreOp::DONT_CARE)];
    let info = vk::RenderingInfo::default().render_area(image.area()).layer_count(1).color_attachments(&attachments);
    call!(commands.gpu.device.cmd_begin_rendering(commands.raw, &info));
    draw();
    call!(commands.gpu.device.cmd_end_rendering(commands.raw));
}
