//! Three slabs that float over a chequered floor, drawn to a shadow map and then lit, in a 128×128 `color`.
//!
//! The camera pans, the light turns and the slab `kite` drifts, all steadily. Two frames are in flight, each with its
//! own uniforms, set and shadow map. The draws are labelled `NAME caster` and `NAME`, for `roof`, `kite` and `tile`,
//! and `floor`. Thirty frames after `--at` it prints `too late`. In frame `--at` alone, a variant goes wrong:
//!
//! - `uniform`: `scene.light_slope` points the other way.
//! - `constant`: `tile caster` is pushed a height of 0 in place of 0.3.
//! - `draw`: `tile caster` is left out.
//! - `bias`: `tile caster` has a depth bias of 1e7 in place of 2.
//! - `cull`: `tile caster` culls front faces.
//! - `descriptor`: `shadow_map` is the image `spare map`, which is clear.
//! - `texture`: the texel 9,9 of `floor tiles` is black.
//!
//! With `still` nothing moves or goes wrong, and `moved` is as `still` with `roof` 0.25 higher in every frame.

use crate::Options;
use crate::harness::recipe::Recipe;
use crate::harness::{BLACK, Commands, Descriptor, Gpu, Graphics, Image, Needs, Pipeline, Rgba, Stage, Target};
use ash::vk;
use std::f32::consts::TAU;

const SIZE: u32 = 128;
const MAP_SIZE: u32 = 256;
const MAP_LAYOUT: vk::ImageLayout = vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL;
const SAMPLED: vk::ImageLayout = vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL;

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Scene {
    view: [[f32; 4]; 4],
    light_slope: [f32; 2],
    time: [f32; 2],
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Slab {
    edges: [f32; 4],
    color: [f32; 4],
    height: f32,
}

pub fn run(options: &Options) {
    use vk::{BufferUsageFlags as BufferUsage, ImageUsageFlags as Usage};
    let gpu = Gpu::new(options, Needs::default());
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(&gpu, &color, None, Some(BLACK));
    let tiles = gpu.unowned_texture("floor tiles", 16, None);
    gpu.own_image(&tiles);
    let chequer =
        |x: u32, y: u32| -> Rgba { if (x / 2 + y / 2).is_multiple_of(2) { [235; 4] } else { [190, 190, 190, 255] } };
    gpu.upload(&tiles, chequer);
    let [damage, repair] = [BLACK, chequer(9, 9)].map(|texel| gpu.buffer("patch", BufferUsage::TRANSFER_SRC, &[texel]));

    let pass = depth_pass(&gpu);
    let usage = Usage::DEPTH_STENCIL_ATTACHMENT | Usage::SAMPLED;
    let maps = ["shadow map 0", "shadow map 1", "spare map"]
        .map(|name| gpu.image(name, MAP_SIZE, vk::Format::D32_SFLOAT, usage));
    let framebuffers = maps.each_ref().map(|map| framebuffer(&gpu, pass, map));
    gpu.run_now(|commands| cast_shadows(commands, pass, framebuffers[2], &maps[2], || {}));
    let uniforms =
        ["scene 0", "scene 1"].map(|name| gpu.buffer(name, BufferUsage::UNIFORM_BUFFER, &[Scene::default()]));
    let sets = [0, 1].map(|slot| {
        gpu.set(&[
            Descriptor::Uniform(&uniforms[slot], 0),
            Descriptor::Texture(&maps[slot]),
            Descriptor::Texture(&tiles),
        ])
    });
    let (vertex, fragment) = (spirv!("shadow_lit.vert"), spirv!("shadow_lit.frag"));
    let lit = gpu.graphics_pipeline(
        "lit",
        &target,
        Graphics { vertex, fragment, set: Some(&sets[0]), ..Graphics::default() },
    );
    let [caster, culling] =
        [vk::CullModeFlags::BACK, vk::CullModeFlags::FRONT].map(|cull| caster(&gpu, &target, pass, &lit, cull));

    let mut stage = Stage::new(&gpu, options, Some(&color), 2);
    while let Some(frame) = stage.begin() {
        let (commands, slot) = (frame.commands, frame.slot);
        let fault = if frame.number == options.at { options.variant.as_str() } else { "" };
        let time = if matches!(&*options.variant, "still" | "moved") { 0.0 } else { frame.number as f32 / 60.0 };
        uniforms[slot].write(0, &[scene(time, fault == "uniform")]);
        sets[slot].write(&gpu, 1, Descriptor::Texture(&maps[if fault == "descriptor" { 2 } else { slot }]));
        if options.variant == "texture" && (options.at..options.at + 2).contains(&frame.number) {
            commands.copy_to_image(if fault.is_empty() { &repair } else { &damage }, &tiles, 9, 1);
            commands.transition(&tiles, SAMPLED);
        }
        let slabs = slabs(time, options.variant == "moved");
        let draw = |name: &str, pipeline: &Pipeline, slab: Slab| {
            commands.labelled(name, || {
                commands.bind(pipeline, Some(&sets[slot]));
                commands.push(pipeline, &slab);
                call!(gpu.device.cmd_draw(commands.raw, 6, 1, 0, 0));
            });
        };
        cast_shadows(commands, pass, framebuffers[slot], &maps[slot], || {
            for (name, slab) in &slabs[1..] {
                let fault = if *name == "tile" { fault } else { "" };
                if fault != "draw" {
                    call!(gpu.device.cmd_set_depth_bias(
                        commands.raw,
                        if fault == "bias" { 1e7 } else { 2.0 },
                        0.0,
                        0.0
                    ));
                    let slab = Slab { height: if fault == "constant" { 0.0 } else { slab.height }, ..*slab };
                    draw(&format!("{name} caster"), if fault == "cull" { &culling } else { &caster }, slab);
                }
            }
        });
        target.pass(commands, || slabs.iter().for_each(|(name, slab)| draw(name, &lit, *slab)));
        stage.end(&frame);
        if frame.number == options.at + 30 {
            println!("too late");
        }
    }
}

fn scene(time: f32, is_light_reversed: bool) -> Scene {
    let (sine, cosine) = (time * TAU / 10.0).sin_cos();
    let view =
        [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.4 * sine, 0.2 * cosine - 0.2, 0.0, 1.0]];
    let slope = if is_light_reversed { -0.7 } else { 0.7 };
    Scene { view, light_slope: [slope * (0.8 + 0.3 * time).cos(), slope * (0.8 + 0.3 * time).sin()], time: [time, 0.0] }
}

fn slabs(time: f32, is_roof_raised: bool) -> [(&'static str, Slab); 4] {
    let slab = |[x, y]: [f32; 2], side: f32, [red, green, blue]: [f32; 3], height| Slab {
        edges: [x, y, x + side, y + side],
        color: [red, green, blue, 1.0],
        height,
    };
    [
        ("floor", slab([-1.9, -1.9], 3.8, [1.0, 1.0, 0.9], 0.0)),
        ("roof", slab([-0.8, -0.6], 0.45, [1.0, 0.4, 0.3], if is_roof_raised { 0.5 } else { 0.25 })),
        ("tile", slab([0.1, -0.5], 0.12, [0.3, 0.9, 0.4], 0.3)),
        ("kite", slab([-0.5 + 0.5 * time.sin(), 0.3], 0.3, [0.3, 0.5, 1.0], 0.4)),
    ]
}

fn depth_pass(gpu: &Gpu) -> vk::RenderPass {
    let attachments = [vk::AttachmentDescription::default()
        .format(vk::Format::D32_SFLOAT)
        .samples(vk::SampleCountFlags::TYPE_1)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .initial_layout(MAP_LAYOUT)
        .final_layout(MAP_LAYOUT)];
    let depth = vk::AttachmentReference { attachment: 0, layout: MAP_LAYOUT };
    let subpasses = [vk::SubpassDescription::default().depth_stencil_attachment(&depth)];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    gpu.own(call!(gpu.device.create_render_pass(&info, None)), ash::Device::destroy_render_pass)
}

fn framebuffer(gpu: &Gpu, pass: vk::RenderPass, map: &Image) -> vk::Framebuffer {
    let views = [map.view];
    let info = vk::FramebufferCreateInfo::default()
        .render_pass(pass)
        .attachments(&views)
        .width(MAP_SIZE)
        .height(MAP_SIZE)
        .layers(1);
    gpu.own(call!(gpu.device.create_framebuffer(&info, None)), ash::Device::destroy_framebuffer)
}

fn caster(gpu: &Gpu, target: &Target, pass: vk::RenderPass, lit: &Pipeline, cull: vk::CullModeFlags) -> Pipeline {
    let raster =
        vk::PipelineRasterizationStateCreateInfo::default().cull_mode(cull).depth_bias_enable(true).line_width(1.0);
    let tests = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(true)
        .depth_write_enable(true)
        .depth_compare_op(vk::CompareOp::LESS);
    let recipe = Recipe {
        stages: &[(vk::ShaderStageFlags::VERTEX, spirv!("shadow_caster.vert"))],
        pass,
        dynamic: &[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR, vk::DynamicState::DEPTH_BIAS],
        ..Recipe::new(target, lit.layout)
    };
    let raw = recipe.build_unowned(gpu, |info| {
        info.p_rasterization_state = std::ptr::from_ref(&raster).cast();
        info.p_depth_stencil_state = std::ptr::from_ref(&tests).cast();
        info.p_color_blend_state = std::ptr::null();
    });
    Pipeline { raw: gpu.own(Ok(raw), ash::Device::destroy_pipeline), ..*lit }
}

/// Leaves the map ready to sample.
fn cast_shadows(
    commands: Commands,
    pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
    map: &Image,
    draw: impl FnOnce(),
) {
    let device = &commands.gpu.device;
    commands.transition(map, MAP_LAYOUT);
    let clears = [vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } }];
    let info = vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(framebuffer).render_area(map.area());
    call!(device.cmd_begin_render_pass(commands.raw, &info.clear_values(&clears), vk::SubpassContents::INLINE));
    commands.cover(map);
    draw();
    call!(device.cmd_end_render_pass(commands.raw));
    commands.transition(map, SAMPLED);
}
