//! Logs the fragments that one draw makes at a pixel.

use super::draw_state::DrawState;
use super::plan::Target;
use super::variants::{self, ShaderTraits};
use crate::error::Result;
use crate::replay::Replay;
use crate::variant::{Unavailable, Variants};
use framelight_model::Cursor;
use framelight_shader::patch::LoggedFragment;

const FIRST_CAPACITY: usize = 256;

pub struct Log {
    /// In primitive order, and only those of the pixel's layer and sample. `depth` is the one that is tested.
    pub fragments: Vec<LoggedFragment>,
    pub shader: ShaderTraits,
}

/// The cursor is at the draw, and the replay just before it. Nothing that the program can see is written.
pub fn log(
    replay: &mut Replay,
    variants: &mut Variants,
    cursor: &Cursor,
    target: &Target,
    state: &DrawState,
) -> Result<Result<Log, Unavailable>> {
    let variant = match variants::logging(variants, replay, cursor, target)? {
        Ok(variant) => variant,
        Err(reason) => return Ok(Err(reason)),
    };
    let (site, scissors) = (target.site(), variants::scissors(cursor, target));
    let mut capacity = FIRST_CAPACITY;
    let mut fragments = loop {
        let size = LoggedFragment::buffer_size(capacity) as u64;
        let copy = variants.run(replay, cursor, &variant.program, &scissors, size, &[])?;
        match LoggedFragment::read_log(copy.read()?) {
            Ok(fragments) => break fragments,
            Err(needed) => capacity = needed,
        }
    };

    let (shader, is_multisampled) = (variant.notes, site.shape.samples > 1);
    fragments.retain(|fragment| {
        let has_sample = !is_multisampled || fragment.coverage >> (site.sample % 32) & 1 == 1;
        // With several samples, the scissor of lavapipe 22 lets some of the neighbouring pixels' through.
        fragment.pixel == [site.x, site.y]
            && has_sample
            && target.layer.is_none_or(|(_, layer)| !shader.has_layer || fragment.layer == layer)
    });
    fragments.sort_by_key(|fragment| (fragment.draw, fragment.instance, fragment.primitive));
    let is_at_centre = !shader.runs_per_sample && !state.shades_each_sample;
    let [dx, dy] = if is_at_centre { sample_offset(site.shape.samples, site.sample) } else { [0.0; 2] };
    for fragment in &mut fragments {
        let interpolated = fragment.depth + fragment.depth_slope[0] * dx + fragment.depth_slope[1] * dy;
        let depth = if shader.writes_depth && !fragment.discarded { fragment.written_depth } else { interpolated };
        fragment.depth = depth.max(state.depth_range.0).min(state.depth_range.1);
    }
    Ok(Ok(Log { fragments, shader }))
}

/// How far a sample lies from the pixel's centre, by the spec's standard sample locations.
fn sample_offset(samples: u32, sample: u32) -> [f32; 2] {
    let sixteenths: &[[u8; 2]] = match samples {
        2 => &[[12, 12], [4, 4]],
        4 => &[[6, 2], [14, 6], [2, 10], [10, 14]],
        8 => &[[9, 5], [7, 11], [13, 9], [5, 3], [3, 13], [1, 7], [11, 15], [15, 1]],
        _ => &[],
    };
    sixteenths.get(sample as usize).map_or([0.0; 2], |at| at.map(|at| f32::from(at) / 16.0 - 0.5))
}
