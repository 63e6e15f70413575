//! The fixed-function pipeline for one sample, as the spec describes it.

use super::plan::{Blend, Draw, Face, Format, Plan, Shading, Triangle};
use serde_json::{Value, json};

/// A colour is as it is stored, from 0 to 1 in a normalised format.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub color: [f32; 4],
    pub depth: f32,
    pub stencil: u8,
}

pub struct Fate {
    pub outcome: &'static str,
    /// Some of the values that decided it.
    pub compared: Value,
    pub is_front: bool,
    /// If it got as far as the tests.
    pub depth: Option<f32>,
}

/// Twice its area, which is positive if it winds counter-clockwise.
fn area([a, b, c]: [[f32; 2]; 3]) -> f32 {
    -[(a, b), (b, c), (c, a)].into_iter().map(|(from, to)| from[0] * to[1] - to[0] * from[1]).sum::<f32>()
}

pub fn covers(triangle: &Triangle, [x, y]: [u32; 2]) -> bool {
    let ([a, b, c], centre) = (triangle.corners, [x as f32 + 0.5, y as f32 + 0.5]);
    [[a, b, centre], [b, c, centre], [c, a, centre]].into_iter().all(|part| area(part) * area([a, b, c]) > 0.0)
}

fn holds<T: PartialOrd>(operator: u8, left: T, right: T) -> bool {
    [false, left < right, left == right, left <= right, left > right, left != right, left >= right, true]
        [usize::from(operator)]
}

fn update_stencil(stored: &mut u8, face: Face, operation: u8) {
    let old = *stored;
    let results = [
        old,
        0,
        face.reference,
        old.saturating_add(1),
        old.saturating_sub(1),
        !old,
        old.wrapping_add(1),
        old.wrapping_sub(1),
    ];
    *stored = results[usize::from(operation)] & face.write_mask | old & !face.write_mask;
}

/// The depth bounds, stencil and depth tests, and their writes.
fn test(draw: &Draw, face: Option<Face>, depth: f32, sample: &mut Sample) -> Option<(&'static str, Value)> {
    if let Some([min, max]) = draw.depth_bounds.filter(|[min, max]| !(min..=max).contains(&&sample.depth)) {
        return Some(("depth_bounds", json!({ "stored": sample.depth, "min": min, "max": max })));
    }
    let Sample { depth: stored, stencil, .. } = *sample;
    if let Some(face) = face.filter(|it| !holds(it.compare, it.reference & it.compare_mask, stencil & it.compare_mask))
    {
        update_stencil(&mut sample.stencil, face, face.on_fail);
        return Some(("stencil", json!({ "reference": face.reference, "stored": stencil, "mask": face.compare_mask })));
    }
    let passes = draw.depth_compare.is_none_or(|operator| holds(operator, depth, stored));
    if let Some(face) = face {
        update_stencil(&mut sample.stencil, face, if passes { face.on_pass } else { face.on_depth_fail });
    }
    if passes && draw.writes_depth && draw.depth_compare.is_some() {
        sample.depth = depth;
    }
    (!passes).then(|| ("depth", json!({ "depth": depth, "stored": stored })))
}

fn blend(format: Format, draw: &Draw, source: [f32; 4], stored: &mut [f32; 4]) {
    for channel in (0..4).filter(|channel| draw.write_mask >> channel & 1 == 1) {
        let (is_encoded, old) = (format == Format::Srgb && channel < 3, stored[channel]);
        let linear = if old <= 0.04045 { old / 12.92 } else { ((old + 0.055) / 1.055).powf(2.4) };
        let (old, new) = (if is_encoded { linear } else { old }, source[channel]);
        let mut value = match draw.blend {
            Blend::Off => new,
            Blend::Add => new + old,
            Blend::Over => new * source[3] + old * (1.0 - source[3]),
            Blend::Multiply => new * old,
        };
        if matches!(format, Format::Unorm | Format::Srgb) {
            value = value.min(1.0);
        }
        let encoded = if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 };
        stored[channel] = if is_encoded { encoded } else { value };
    }
}

/// Takes a triangle that covers the pixel through the pipeline.
pub fn draw(plan: &Plan, draw: &Draw, triangle: &Triangle, [x, y]: [u32; 2], index: u32, sample: &mut Sample) -> Fate {
    let is_front = (area(triangle.corners) < 0.0) == draw.front_is_clockwise;
    let fate = |(outcome, compared), depth| Fate { outcome, compared, is_front, depth };
    let first = |reasons: &[(bool, &'static str, Value)]| reasons.iter().find(|it| it.0).map(|it| (it.1, it.2.clone()));
    let ([left, top, width, height], lacks) = (draw.scissor, |mask: u32| mask >> index & 1 == 0);
    let before_shading = first(&[
        (draw.cull_mode & if is_front { 1 } else { 2 } != 0, "culled", json!({})),
        (triangle.clip_distance < 0.0, "clipped", json!({ "clip_distance": triangle.clip_distance })),
        (
            !draw.clamps_depth && !(0.0..=1.0).contains(&triangle.depth),
            "depth_clip",
            json!({ "z_over_w": triangle.depth }),
        ),
        (
            !(left..left + width).contains(&x) || !(top..top + height).contains(&y),
            "scissor",
            json!({ "x": left, "y": top }),
        ),
        (lacks(draw.sample_mask), "sample_mask", json!({ "mask": draw.sample_mask })),
    ]);
    if let Some(rejection) = before_shading {
        return fate(rejection, None);
    }
    let writes_depth = draw.shading == Shading::WritesDepth;
    let by_shader = first(&[
        (triangle.discarded, "discard", json!({})),
        (writes_depth && lacks(triangle.written_mask), "sample_mask", json!({ "mask": triangle.written_mask })),
        (draw.alpha_to_coverage && triangle.color[3] == 0.0, "sample_mask", json!({ "alpha": 0 })),
    ]);
    if let Some(rejection) = by_shader.clone().filter(|_| draw.shading != Shading::EarlyTests) {
        return fate(rejection, None);
    }
    let depth = if writes_depth { triangle.written_depth } else { triangle.depth.clamp(0.0, 1.0) };
    let mut face = draw.stencil.map(|faces| faces[usize::from(!is_front)]);
    if let Some(face) = face.as_mut().filter(|_| draw.shading == Shading::WritesStencil) {
        face.reference = triangle.written_stencil;
    }
    let is_masked = plan.format != Format::DepthOnly && draw.write_mask == 0;
    let rejection = test(draw, face, depth, sample).or(by_shader).or(is_masked.then(|| ("write_mask", json!({}))));
    if rejection.is_none() && plan.format != Format::DepthOnly {
        blend(plan.format, draw, triangle.color, &mut sample.color);
    }
    fate(rejection.unwrap_or(("passed", json!({}))), Some(depth))
}
