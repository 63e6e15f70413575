//! Draws logged fragments one at a time into a single pixel, with the draw's own formats, tests and blending.

use super::draw_state::DrawState;
use super::fragments::Log;
use super::pixel::{Site, Stored};
use super::plan::Target;
use super::reasons::{self, Rejection};
use crate::error::Result;
use crate::gpu::{Gpu, Image, Part, Queries, ScreenPass, ScreenState, Shader, Shape};
use crate::image::aspect_of;
use ash::vk;
use framelight_protocol::{Color, Fragment, Invocation, PixelValue};
use framelight_shader::patch::LoggedFragment;
use std::collections::hash_map::Entry;
use std::rc::Rc;

/// The room for one aspect's bytes: a multiple of four, and of the size of every texel that can be drawn to.
const SLOT_SIZE: usize = 96;

/// The fragments of one draw, and the pixel before them.
pub struct Redraw<'a> {
    pub log: &'a Log,
    pub sequence: Option<u32>,
    pub before: &'a Stored,
}

/// A fragment that reaches the tests, and whether it has a colour to write.
type Tested<'a> = (&'a LoggedFragment, bool);

/// For each draw: each fragment's fate, and the pixel after the last.
pub fn redraw(gpu: &Rc<Gpu>, target: &Target, draws: &[Redraw]) -> Result<Vec<(Vec<Fragment>, Stored)>> {
    let tested = draws.iter().map(|draw| (draw, tested(target, draw.log))).filter(|(_, all)| !all.is_empty());
    let tested: Vec<_> = tested.collect();
    let mut results = if tested.is_empty() { Vec::new() } else { run(gpu, target, &tested)? }.into_iter();
    draws.iter().map(|draw| fates(target, draw, &mut results)).collect()
}

/// A shader that asks for early tests has made their writes by the time that it gives up a sample.
fn is_tested(target: &Target, log: &Log, rejection: Option<&Rejection>) -> bool {
    let is_in_mask = log.state.sample_mask >> (target.site().sample % 32) & 1 == 1;
    rejection.is_none_or(|(outcome, _)| log.contents.shader.tests_early && is_in_mask && outcome.is_after_shading())
}

fn tested<'a>(target: &Target, log: &'a Log) -> Vec<Tested<'a>> {
    let writes_color = log.contents.shader.writes_color && !log.state.blend.color_write_mask.is_empty();
    let fragments = log.fragments.iter().map(|it| (&it.logged, reasons::before_tests(target, log, it)));
    let tested = fragments.filter(|(_, rejection)| is_tested(target, log, rejection.as_ref()));
    tested.map(|(logged, rejection)| (logged, rejection.is_none() && writes_color)).collect()
}

/// Takes one of `results` for each fragment that was tested.
fn fates(
    target: &Target,
    &Redraw { log, sequence, before }: &Redraw,
    results: &mut impl Iterator<Item = (bool, Stored)>,
) -> Result<(Vec<Fragment>, Stored)> {
    let (contents, shader) = (&log.contents, &log.contents.shader);
    let (mut fragments, mut current) = (Vec::new(), before.clone());
    for candidate in &log.fragments {
        let rejection = reasons::before_tests(target, log, candidate);
        let (logged, before) = (&candidate.logged, target.sites.decode(&current));
        let result = if is_tested(target, log, rejection.as_ref()) { results.next() } else { None };
        let has_failed = result.as_ref().is_some_and(|(passed, _)| !passed);
        current = result.map_or(current, |(_, after)| after);
        let rejection = has_failed.then(|| reasons::failed_test(log, logged, before)).or(rejection);
        let (outcome, reason) = rejection.map_or_else(|| reasons::written(target, log), |it| (it.0, Some(it.1)));
        let color = target.color.filter(|_| shader.writes_color && !logged.discarded);
        fragments.push(Fragment {
            draw: logged.draw,
            instance: (contents.has_key && !contents.is_mesh).then_some(logged.instance),
            workgroup: (contents.has_key && contents.is_mesh).then_some(logged.instance),
            primitive: contents.has_primitive.then_some(logged.primitive),
            invocation: candidate.index.map(|index| Invocation::Fragment { sequence, index }),
            front_facing: Some(logged.front_facing),
            outcome,
            reason,
            output: PixelValue {
                color: color.map(|(_, format)| output_color(format, logged.color)).transpose()?,
                depth: Some(logged.depth),
                stencil: (shader.writes_stencil && !logged.discarded).then_some(logged.written_stencil as u8),
            },
            before,
            after: target.sites.decode(&current),
        });
    }
    Ok((fragments, current))
}

pub fn output_color(format: vk::Format, bits: [u32; 4]) -> Result<Color> {
    Ok(match Shader::scalar_for(Shape::flat(format, 1, 1)?.format) {
        "u32" => Color::Uint(bits),
        "i32" => Color::Sint(bits.map(u32::cast_signed)),
        _ => Color::Float(bits.map(f32::from_bits)),
    })
}

/// For each fragment: whether it passed the tests, and the pixel after it.
fn run(gpu: &Rc<Gpu>, target: &Target, draws: &[(&Redraw, Vec<Tested>)]) -> Result<Vec<(bool, Stored)>> {
    let scratch = |format, usage| Image::scratch(gpu, Shape::flat(format, 1, 1)?, usage);
    let color = target.color.map(|(_, format)| scratch(format, vk::ImageUsageFlags::COLOR_ATTACHMENT)).transpose()?;
    let depth_format = target.sites.depth_stencil.map(|site| site.shape.vk_format());
    let depth_stencil =
        depth_format.map(|format| scratch(format, vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT)).transpose()?;
    let images = color.iter().chain(&depth_stencil).zip(target.sites.iter());
    let parts: Vec<(&Image, &Site, Part)> =
        images.flat_map(|(image, site)| image.shape.parts().map(move |part| (image, site, part))).collect();

    let pass = |log: &Log, writes_color: bool, reference: Option<u8>| {
        let DrawState { blend, blend_constants, logic_op, mut tests, .. } = log.state;
        if let Some(reference) = reference {
            (tests.front.reference, tests.back.reference) = (reference.into(), reference.into());
        }
        let blend = if writes_color { blend } else { Default::default() };
        let fragment_shader = &fragment_shader(color.as_ref(), blend);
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
    let count: usize = draws.iter().map(|(_, fragments)| fragments.len()).sum();
    let mut queries = Queries::new(gpu, vk::QueryType::OCCLUSION, count as u32)?;
    let values = gpu.readback((count * parts.len() * SLOT_SIZE) as u64)?;
    let mut slots = (0..).step_by(SLOT_SIZE);
    let is_float = color.as_ref().is_some_and(|image| Shader::scalar_for(image.shape.format) == "f32");
    for &(&Redraw { log, before, .. }, ref fragments) in draws {
        for &(image, _, part) in &parts {
            gpu.barrier();
            image.write(part, 0, before.get(aspect_of(part.aspect.bit)))?;
        }
        let mut passes = rustc_hash::FxHashMap::default();
        for &(fragment, writes_color) in fragments {
            let mut constants = [&fragment.color[..], &fragment.second_color, &[fragment.depth.to_bits()]].concat();
            if log.state.alpha_to_one && is_float {
                constants[3] = 1f32.to_bits();
            }
            let reference = log.contents.shader.writes_stencil.then_some(fragment.written_stencil as u8);
            let pass = match passes.entry((writes_color, reference)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(unknown) => unknown.insert(pass(log, writes_color, reference)?),
            };
            queries.begin(1);
            pass.draw(&constants, fragment.front_facing);
            queries.end();
            parts
                .iter()
                .zip(&mut slots)
                .for_each(|((image, _, part), slot)| image.copy_to_buffer(values.handle(), part.region(slot)));
        }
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
