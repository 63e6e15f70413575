//! Draws logged fragments one at a time into a single pixel, with the draw's own formats, tests and blending.

use super::draw_state::DrawState;
use super::fragments::Log;
use super::pixel::{Site, Stored};
use super::plan::Target;
use crate::error::Result;
use crate::gpu::{Gpu, Image, Part, Queries, ScreenPass, ScreenState, Shader, Shape};
use crate::image::aspect_of;
use ash::vk;
use framelight_protocol::{Color, Fragment, Outcome, PixelValue};
use framelight_shader::patch::LoggedFragment;
use std::rc::Rc;

/// The room for one aspect's bytes: a multiple of four, and of the size of every texel that can be drawn to.
const SLOT_SIZE: usize = 96;

/// Returns each fragment's fate, and the pixel after the last.
pub fn redraw(
    gpu: &Rc<Gpu>,
    target: &Target,
    state: &DrawState,
    log: &Log,
    before: &Stored,
) -> Result<(Vec<Fragment>, Stored)> {
    let rejections: Vec<_> = log.fragments.iter().map(|fragment| rejection(target, state, log, fragment)).collect();
    // A shader that asks for early tests has made their writes by the time that it discards.
    let is_tested =
        |rejection: &Option<Outcome>| rejection.is_none_or(|it| it == Outcome::Discard && log.shader.tests_early);
    let tested: Vec<_> = log.fragments.iter().zip(&rejections).filter(|(_, it)| is_tested(it)).map(|it| it.0).collect();
    let mut results =
        if tested.is_empty() { Vec::new() } else { run(gpu, target, state, log, &tested, before)? }.into_iter();

    let (mut fragments, mut current) = (Vec::new(), before.clone());
    for (logged, rejection) in log.fragments.iter().zip(rejections) {
        let before = target.sites.decode(&current);
        let result = if is_tested(&rejection) { results.next() } else { None };
        let passed = result.as_ref().is_some_and(|(passed, _)| *passed);
        current = result.map_or(current, |(_, after)| after);
        let outcome = match rejection {
            Some(outcome) if passed || !is_tested(&rejection) => outcome,
            _ if !passed => failed_test(state, logged, before),
            _ if target.color.is_some() && !writes_color(state, log) => Outcome::WriteMask,
            _ => Outcome::Passed,
        };
        let color = target.color.filter(|_| log.shader.writes_color && !logged.discarded);
        fragments.push(Fragment {
            primitive: log.shader.has_primitive.then_some(logged.primitive),
            instance: log.shader.has_instance.then_some(logged.instance),
            front_facing: Some(logged.front_facing),
            outcome,
            output: PixelValue {
                color: color.map(|(_, format)| output_color(format, logged.color)).transpose()?,
                depth: Some(logged.depth),
                stencil: None,
            },
            before,
            after: target.sites.decode(&current),
        });
    }
    Ok((fragments, current))
}

/// What stops a fragment before the depth and stencil tests.
fn rejection(target: &Target, state: &DrawState, log: &Log, fragment: &LoggedFragment) -> Option<Outcome> {
    let is_masked_by_shader =
        log.shader.writes_coverage && fragment.written_coverage >> (target.site().sample % 32) & 1 == 0;
    let reasons = [
        (state.culls(fragment.front_facing), Outcome::Culled),
        (!state.is_in_scissor, Outcome::Scissor),
        (!state.is_in_sample_mask, Outcome::SampleMask),
        (fragment.discarded, Outcome::Discard),
        (is_masked_by_shader, Outcome::SampleMask),
    ];
    reasons.into_iter().find(|(applies, _)| *applies).map(|(_, outcome)| outcome)
}

/// The GPU has said that one of them failed. The first two compare only stored values, so they can be told exactly.
fn failed_test(state: &DrawState, fragment: &LoggedFragment, before: PixelValue) -> Outcome {
    if before.depth.is_some_and(|depth| !state.passes_depth_bounds(depth)) {
        Outcome::DepthBounds
    } else if before.stencil.is_some_and(|stencil| !state.passes_stencil(fragment.front_facing, stencil)) {
        Outcome::Stencil
    } else {
        Outcome::Depth
    }
}

fn writes_color(state: &DrawState, log: &Log) -> bool {
    log.shader.writes_color && !state.blend.color_write_mask.is_empty()
}

fn output_color(format: vk::Format, bits: [u32; 4]) -> Result<Color> {
    Ok(match Shader::scalar_for(Shape::flat(format, 1, 1)?.format) {
        "u32" => Color::Uint(bits),
        "i32" => Color::Sint(bits.map(u32::cast_signed)),
        _ => Color::Float(bits.map(f32::from_bits)),
    })
}

/// For each fragment, whether it passed the tests, and the pixel after it.
fn run(
    gpu: &Rc<Gpu>,
    target: &Target,
    state: &DrawState,
    log: &Log,
    fragments: &[&LoggedFragment],
    before: &Stored,
) -> Result<Vec<(bool, Stored)>> {
    let scratch = |format, usage| Image::scratch(gpu, Shape::flat(format, 1, 1)?, usage);
    let color = target.color.map(|(_, format)| scratch(format, vk::ImageUsageFlags::COLOR_ATTACHMENT)).transpose()?;
    let depth_format = target.sites.depth_stencil.map(|site| site.shape.vk_format());
    let depth_stencil =
        depth_format.map(|format| scratch(format, vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT)).transpose()?;
    let images = color.iter().chain(&depth_stencil).zip(target.sites.iter());
    let parts: Vec<(&Image, &Site, Part)> =
        images.flat_map(|(image, site)| image.shape.parts().map(move |part| (image, site, part))).collect();
    for &(image, _, part) in &parts {
        image.write(part, 0, before.get(aspect_of(part.aspect.bit)))?;
        gpu.barrier();
    }

    let pass = |blend: vk::PipelineColorBlendAttachmentState| {
        let fragment_shader = &fragment_shader(color.as_ref(), blend);
        let DrawState { blend_constants, logic_op, tests, .. } = *state;
        let (color, depth_stencil) = (color.as_ref(), depth_stencil.as_ref());
        ScreenPass::new(
            gpu,
            &ScreenState {
                fragment_shader,
                color,
                depth_stencil,
                blend,
                blend_constants,
                logic_op,
                tests,
                ..Default::default()
            },
        )
    };
    let whole = pass(if writes_color(state, log) { state.blend } else { Default::default() })?;
    let tests_only =
        fragments.iter().any(|fragment| fragment.discarded).then(|| pass(Default::default())).transpose()?;
    let mut queries = Queries::new(gpu, vk::QueryType::OCCLUSION, fragments.len() as u32)?;
    let values = gpu.readback((fragments.len() * parts.len() * SLOT_SIZE) as u64)?;
    let mut slots = (0..).step_by(SLOT_SIZE);
    for fragment in fragments {
        let constants = [&fragment.color[..], &fragment.second_color, &[fragment.depth.to_bits()]].concat();
        queries.begin(1);
        tests_only.as_ref().filter(|_| fragment.discarded).unwrap_or(&whole).draw(&constants, fragment.front_facing);
        queries.end();
        parts
            .iter()
            .zip(&mut slots)
            .for_each(|((image, _, part), slot)| image.copy_to_buffer(values.handle(), part.region(slot)));
    }
    let passed = queries.results()?.into_iter().map(|samples| samples != [0]);
    let values = values.read()?.chunks(parts.len() * SLOT_SIZE).map(|slots| {
        let mut stored = Stored::default();
        for ((_, site, part), slot) in parts.iter().zip(slots.chunks(SLOT_SIZE)) {
            stored.set(site, part, &slot[..part.size() as usize]);
        }
        stored
    });
    Ok(passed.zip(values).collect())
}

/// A shader that puts out the fragment that its push constants hold.
fn fragment_shader(color: Option<&Image>, blend: vk::PipelineColorBlendAttachmentState) -> String {
    let second_source = vk::BlendFactor::SRC1_COLOR..=vk::BlendFactor::ONE_MINUS_SRC1_ALPHA;
    let factors = [
        blend.src_color_blend_factor,
        blend.dst_color_blend_factor,
        blend.src_alpha_blend_factor,
        blend.dst_alpha_blend_factor,
    ];
    let is_dual = factors.iter().any(|factor| second_source.contains(factor));
    let (outputs, values) = match color.map(|image| Shader::scalar_for(image.shape.format)) {
        None => (String::new(), String::new()),
        Some(_) if is_dual => (
            "@location(0) @blend_src(0) color: vec4<f32>, @location(0) @blend_src(1) second: vec4<f32>".into(),
            "bitcast<vec4<f32>>(logged.color), bitcast<vec4<f32>>(logged.second)".into(),
        ),
        Some(scalar) => {
            (format!("@location(0) color: vec4<{scalar}>"), format!("bitcast<vec4<{scalar}>>(logged.color)"))
        }
    };
    format!(
        "enable dual_source_blending;
        struct Logged {{ color: vec4<u32>, second: vec4<u32>, depth: f32 }}
        var<immediate> logged: Logged;
        struct Output {{ @builtin(frag_depth) depth: f32, {outputs} }}
        @fragment fn main() -> Output {{ return Output(logged.depth, {values}); }}"
    )
}
