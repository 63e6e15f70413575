//! What becomes of one draw in each pixel. The replay is just before it, and the cursor at it.
//!
//! No variant writes depth or stencil, so each fragment is tested against what the draw found. The first fragment
//! to pass in a pixel meets that too, which makes "some fragment passed" exact for depth.

use super::counter::{Counter, Shading};
use super::first_of;
use crate::error::Result;
use crate::image;
use crate::replay::Replay;
use crate::variant::Changes;
use framelight_model::Cursor;
use framelight_model::bound::Setting;
use framelight_protocol::Mark;
use framelight_shader::patch::Tallied;

const KEPT: Shading = Shading::Own(Tallied::Fragments);

fn culling() -> Changes {
    Changes { keeps_culling: true, ..Changes::default() }
}

pub fn coverage(counter: &mut Counter, replay: &mut Replay, cursor: &Cursor) -> Result<Vec<u32>> {
    let (any_face, _) = counter.run(replay, cursor, Shading::None, Changes::default())?;
    let (unculled, _) = counter.run(replay, cursor, Shading::None, culling())?;
    let (kept, _) = counter.run(replay, cursor, KEPT, culling())?;
    let marks = kept.into_iter().zip(unculled).zip(any_face).map(|((kept, unculled), any_face)| {
        first_of([(kept > 0, Mark::Covered), (unculled > 0, Mark::Discarded), (any_face > 0, Mark::Culled)])
    });
    Ok(marks.collect())
}

pub fn wireframe(counter: &mut Counter, replay: &mut Replay, cursor: &Cursor) -> Result<Vec<u32>> {
    let (edges, _) = counter.run(replay, cursor, Shading::None, Changes { wireframe: true, ..culling() })?;
    Ok(edges.into_iter().map(|count| first_of([(count > 0, Mark::Edge)])).collect())
}

pub fn stencil_test(counter: &mut Counter, replay: &mut Replay, cursor: &Cursor) -> Result<Vec<u32>> {
    let (tested, _) = counter.run(replay, cursor, KEPT, culling())?;
    let (passed, _) = counter.run(replay, cursor, KEPT, Changes { keeps_stencil_test: true, ..culling() })?;
    Ok(verdicts(tested, passed))
}

/// With the depth bounds test.
pub fn depth_test(counter: &mut Counter, replay: &mut Replay, cursor: &Cursor) -> Result<Vec<u32>> {
    let (tested, variant) = counter.run(replay, cursor, KEPT, culling())?;
    let is_late = variant.notes.replaces_depth && cursor.fixed().get(Setting::DepthTestEnable).bool();
    let changes = Changes { keeps_depth_test: !is_late, keeps_depth_bounds_test: true, ..culling() };
    let (mut passed, _) = counter.run(replay, cursor, KEPT, changes)?;
    if is_late {
        test_written_depths(counter, replay, cursor, &mut passed)?;
    }
    Ok(verdicts(tested, passed))
}

fn verdicts(tested: Vec<u32>, passed: Vec<u32>) -> Vec<u32> {
    let verdict = |(tested, passed): (u32, u32)| first_of([(passed > 0, Mark::Passed), (tested > 0, Mark::Failed)]);
    tested.into_iter().zip(passed).map(verdict).collect()
}

/// Zeroes the pixels that fail. This test comes after the shader, which so cannot count what passes it.
fn test_written_depths(counter: &mut Counter, replay: &mut Replay, cursor: &Cursor, passed: &mut [u32]) -> Result<()> {
    let Some(attachment) = counter.place.depth_at(&replay.capture, cursor.event()) else { return Ok(()) };
    let stored = image::decode(replay, &attachment)?;
    let bits = attachment.shape.format.component('D').map_or(32, |depth| depth.bits);
    let as_stored = |depth: f32| match bits {
        32 => f64::from(depth),
        _ => (f64::from(depth.min(1.0)) * f64::from((1u32 << bits) - 1)).round(),
    };
    let comparison = cursor.fixed().get(Setting::DepthCompareOp).u32();
    let mut passes = vec![false; passed.len()];
    for tallied in [Tallied::LeastDepth, Tallied::GreatestDepth] {
        let (words, _) = counter.run(replay, cursor, Shading::Own(tallied), culling())?;
        for ((index, word), passes) in (0u32..).zip(words).zip(&mut passes) {
            let Some(written) = tallied.depth(word) else { continue };
            let Some(stored) = stored.get(index % counter.size[0], index / counter.size[0]) else { continue };
            // The bits of a comparison's number stand for less, equal and greater.
            let order = as_stored(written).total_cmp(&as_stored(stored.to_f32()[0]));
            *passes |= comparison & (1 << (order as i32 + 1)) != 0;
        }
    }
    passed.iter_mut().zip(passes).for_each(|(count, passes)| *count *= u32::from(passes));
    Ok(())
}
