//! Why a fragment was rejected, with the values that decided it.

use super::draw_state::DrawState;
use super::fragments::{Candidate, Log};
use super::plan::{Target, contains};
use super::variants::Logging;
use ash::vk;
use framelight_protocol::Compared::{self, Float, Name, Whole};
use framelight_protocol::{Outcome, PixelValue, Reason};
use framelight_shader::patch::LoggedFragment;

pub type Rejection = (Outcome, Reason);

fn reason<const N: usize>(text: String, compared: [(&str, Compared); N]) -> Reason {
    Reason { text, compared: compared.into_iter().map(|(name, value)| (name.into(), value)).collect() }
}

/// For a fragment of a run without clipping.
pub fn clipped(state: &DrawState, contents: &Logging, candidate: &Candidate) -> Option<Rejection> {
    let fragment = &candidate.logged;
    if let Some((index, &distance)) =
        (0..contents.clip_distances.into()).zip(&fragment.clip_distances).find(|(_, distance)| **distance < 0.0)
    {
        let text = format!("clip distance {index} is {distance} here, which is below 0");
        return Some((Outcome::Clipped, reason(text, [("index", Whole(index)), ("clip_distance", Float(distance))])));
    }
    let [.., z, w] = fragment.clip_position;
    let (z, planes) = (z / w, [("near", state.nearest), ("far", 1.0)]);
    let crossed = match contents.has_clip_values {
        true => [z < planes[0].1, z > planes[1].1],
        false => {
            let [near, far] = state.planes_of(fragment.viewport);
            let share = (candidate.interpolated_depth - near) / (far - near);
            [share <= 0.0, share >= 1.0]
        }
    };
    if let Some(((name, limit), _)) = planes.into_iter().zip(crossed).find(|(_, is_crossed)| *is_crossed) {
        let text = match contents.has_clip_values {
            true => format!("z/w is {z} here, beyond the {name} plane at {limit}"),
            false => format!("it lies beyond the {name} plane"),
        };
        let mut reason = reason(text, [("plane", Name(name.into())), ("limit", Float(limit))]);
        reason.compared.extend(contents.has_clip_values.then(|| ("z_over_w".into(), Float(z))));
        return Some((Outcome::DepthClip, reason));
    }
    let text = "one of its cull distances is below 0 at every vertex";
    contents.has_cull_distances.then(|| (Outcome::Clipped, reason(text.into(), [])))
}

pub fn by_alpha(alpha: f32, sample: u32) -> Rejection {
    let text = format!("alpha to coverage: an alpha of {alpha} does not cover sample {sample}");
    (Outcome::SampleMask, reason(text, [("alpha", Float(alpha)), ("sample", Whole(sample.into()))]))
}

/// What stops a fragment before the depth and stencil tests.
pub fn before_tests(target: &Target, log: &Log, candidate: &Candidate) -> Option<Rejection> {
    let (state, fragment, site) = (&log.state, &candidate.logged, target.site());
    let masked = |whose: &str, mask: u32| {
        (mask >> (site.sample % 32) & 1 == 0).then(|| {
            let text = format!("{whose} sample mask {mask:#x} lacks sample {}", site.sample);
            (Outcome::SampleMask, reason(text, [("mask", Whole(mask.into())), ("sample", Whole(site.sample.into()))]))
        })
    };
    let scissored = || {
        let vk::Rect2D { offset: vk::Offset2D { x, y }, extent: vk::Extent2D { width, height } } =
            state.scissors.get(fragment.viewport as usize).copied().unwrap_or_default();
        (!contains([x, y], [width, height], site)).then(|| {
            let text = format!("the scissor is {width}×{height} at {x},{y}");
            let [x, y, width, height] = [x.into(), y.into(), width.into(), height.into()].map(Whole);
            (Outcome::Scissor, reason(text, [("x", x), ("y", y), ("width", width), ("height", height)]))
        })
    };
    let discarded = || fragment.discarded.then(|| (Outcome::Discard, reason("the shader discarded it".into(), [])));
    let (known, is_clipped) = (candidate.rejection.clone(), candidate.index.is_none());
    culled(state, fragment)
        .or(known.clone().filter(|_| is_clipped))
        .or_else(scissored)
        .or_else(|| masked("the pipeline's", state.sample_mask))
        .or_else(discarded)
        .or_else(|| masked("the shader's", fragment.written_coverage).filter(|_| log.contents.shader.writes_coverage))
        .or(known)
}

fn culled(state: &DrawState, fragment: &LoggedFragment) -> Option<Rejection> {
    state.culls(fragment.front_facing).then(|| {
        let facing = if fragment.front_facing { "front" } else { "back" };
        let mode = match state.cull_mode {
            vk::CullModeFlags::FRONT => "FRONT",
            vk::CullModeFlags::BACK => "BACK",
            _ => "FRONT_AND_BACK",
        };
        let front = format!("{:?}", state.front_face);
        let text = format!("it is a {facing} face, as the front is {front}, and the cull mode is {mode}");
        let compared = [("facing", Name(facing.into())), ("cull_mode", Name(mode.into())), ("front_face", Name(front))];
        (Outcome::Culled, reason(text, compared))
    })
}

/// The GPU has said that a test failed. The first two compare only stored values, so they can be told exactly.
pub fn failed_test(log: &Log, fragment: &LoggedFragment, before: PixelValue) -> Rejection {
    let (tests, stored) = (&log.state.tests, before.depth.unwrap_or(0.0));
    if before.depth.is_some() && !log.state.passes_depth_bounds(stored) {
        let (min, max) = (tests.min_depth_bounds, tests.max_depth_bounds);
        let text = format!("the stored depth {stored} is outside {min} to {max}");
        let compared = [("stored", Float(stored)), ("min", Float(min)), ("max", Float(max))];
        return (Outcome::DepthBounds, reason(text, compared));
    }
    if let Some(stored) = before.stencil.filter(|_| tests.stencil_test_enable == vk::TRUE) {
        let face = if fragment.front_facing { tests.front } else { tests.back };
        let reference = if log.contents.shader.writes_stencil { fragment.written_stencil } else { face.reference };
        let (reference, mask, operator) = (reference as u8, face.compare_mask as u8, format!("{:?}", face.compare_op));
        // The bits of a comparison's number stand for less, equal and greater.
        let bit = 1 << ((reference & mask).cmp(&(stored & mask)) as i32 + 1);
        if face.compare_op.as_raw() & bit == 0 {
            let under = if mask == u8::MAX { String::new() } else { format!(", under the mask {mask:#x}") };
            let text = format!("reference {reference} {operator} stored {stored} is false{under}");
            let [reference, stored, mask] = [reference, stored, mask].map(|it| Whole(it.into()));
            let compared = [("reference", reference), ("operator", Name(operator)), ("stored", stored), ("mask", mask)];
            return (Outcome::Stencil, reason(text, compared));
        }
    }
    let (depth, operator) = (fragment.depth, format!("{:?}", tests.depth_compare_op));
    let text = format!("depth {depth} {operator} stored {stored} is false");
    (Outcome::Depth, reason(text, [("depth", Float(depth)), ("operator", Name(operator)), ("stored", Float(stored))]))
}

/// For a fragment that passed every test.
pub fn written(target: &Target, log: &Log) -> (Outcome, Option<Reason>) {
    let (tests, mask) = (&log.state.tests, log.state.blend.color_write_mask.as_raw());
    let channels: String = "RGBA".chars().zip(0..).filter(|(_, bit)| mask >> bit & 1 == 1).map(|it| it.0).collect();
    let (outcome, text) = match target.color {
        None if tests.depth_test_enable & tests.depth_write_enable == vk::FALSE => {
            return (Outcome::Passed, Some(reason("depth is not written".into(), [])));
        }
        None => return (Outcome::Passed, None),
        Some(_) if mask == 0 => (Outcome::WriteMask, "the write mask has no channel".into()),
        Some(_) if !log.contents.shader.writes_color => {
            (Outcome::WriteMask, "the shader has no output for this attachment".into())
        }
        Some(_) if channels.len() < 4 => (Outcome::Passed, format!("the write mask has only {channels}")),
        Some(_) => return (Outcome::Passed, None),
    };
    (outcome, Some(reason(text, [("write_mask", Name(channels))])))
}
