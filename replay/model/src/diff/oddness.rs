//! How unlike its neighbours each picture of a series is.
//!
//! While things move steadily, a place's colour lies between those that it has just before and just after, or at least
//! among those nearby. What lies outside is summed in small tiles, so that a small fault is not lost in the mean. A
//! tile counts only by what it has above its own habit, and a frame by its worst tile against those of the others.

use super::sketch::Sketch;
use framelight_protocol::Oddness;

/// With fewer, there is no telling what is usual.
pub(super) const LEAST_FRAMES: usize = 4;
/// In cells.
const TILE: usize = 4;
/// Levels of 255 that dithering and rounding may account for.
const TOLERANCE: u8 = 3;
/// The least that counts as usual for a tile, in levels, so that a still scene does not make a fault of every speck.
const FLOOR: f32 = 16.0;
/// A fault counts in full if it is two cells wide, or one cell of this many pixels.
const LEAST_FAULT: f32 = 8.0;
/// How many frames tell what is usual at either end, where a frame has neighbours on one side only.
const END_FRAMES: usize = 12;
/// The further neighbours, which show a fault that lasts for up to this many frames.
const FAR: usize = 3;

#[derive(Clone, Copy, Debug)]
pub(super) struct Score {
    pub score: f32,
    pub region: [u32; 4],
    /// Its worst tile against the colours nearby, however usual that is.
    size: u32,
}

/// The least and the greatest colour near each cell. With `shift` 1, four cells share an entry.
struct Bounds<'s> {
    low: std::borrow::Cow<'s, [[u8; 3]]>,
    high: std::borrow::Cow<'s, [[u8; 3]]>,
    shift: usize,
}

impl<'s> Bounds<'s> {
    fn exact(sketch: &'s Sketch) -> Self {
        Self { low: (&sketch.cells).into(), high: (&sketch.cells).into(), shift: 0 }
    }

    /// Reaches two cells in each direction for each round, or one more.
    fn nearby(sketch: &Sketch, rounds: usize) -> Self {
        let (width, height) = (sketch.width.div_ceil(2), sketch.height.div_ceil(2));
        let merge = |bounds: &mut ([u8; 3], [u8; 3]), low: [u8; 3], high: [u8; 3]| {
            let (least, most) = (bounds.0, bounds.1);
            bounds.0 = [lesser(least[0], low[0]), lesser(least[1], low[1]), lesser(least[2], low[2])];
            bounds.1 = [greater(most[0], high[0]), greater(most[1], high[1]), greater(most[2], high[2])];
        };
        let mut blocks = vec![([255; 3], [0; 3]); width * height];
        for (index, &cell) in sketch.cells.iter().enumerate() {
            merge(&mut blocks[index / sketch.width / 2 * width + index % sketch.width / 2], cell, cell);
        }
        for step in [1, width].repeat(rounds) {
            let before = blocks.clone();
            for index in (step..before.len()).filter(|index| step > 1 || index % width > 0) {
                merge(&mut blocks[index], before[index - step].0, before[index - step].1);
                merge(&mut blocks[index - step], before[index].0, before[index].1);
            }
        }
        let (low, high): (Vec<_>, Vec<_>) = blocks.into_iter().unzip();
        Self { low: low.into(), high: high.into(), shift: 1 }
    }
}

// These run millions of times, and unlike `Ord`'s are inlined in every build.
#[inline(always)]
fn lesser(a: u8, b: u8) -> u8 {
    if a < b { a } else { b }
}

#[inline(always)]
fn greater(a: u8, b: u8) -> u8 {
    if a > b { a } else { b }
}

/// For each tile, how far its cells lie outside the bounds of two other pictures.
fn outside(sketch: &Sketch, first: &Bounds<'_>, second: &Bounds<'_>) -> Vec<u32> {
    let (width, columns, shift) = (sketch.width, sketch.width.div_ceil(TILE), first.shift);
    let mut tiles = vec![0; columns * sketch.height.div_ceil(TILE)];
    let (low_a, low_b, high_a, high_b) = (&*first.low, &*second.low, &*first.high, &*second.high);
    let thin_weight = if shift == 0 { 0.0 } else { (sketch.cell as f32 / LEAST_FAULT).min(1.0) };
    let (mut above, mut errors) = (vec![0; width], vec![0; width]);
    for (y, row) in sketch.cells.chunks(width).enumerate() {
        let (start, tiles) = ((y >> shift) * width.div_ceil(1 << shift), &mut tiles[y / TILE * columns..]);
        std::mem::swap(&mut above, &mut errors);
        let (above, errors, mut x) = (&above[..], &mut errors[..], 0);
        while x < width {
            let (at, mut worst, mut channel) = (start + (x >> shift), 0, 0);
            while channel < 3 {
                let value = row[x][channel];
                let low = lesser(low_a[at][channel], low_b[at][channel]);
                let high = greater(high_a[at][channel], high_b[at][channel]);
                worst = greater(worst, greater(low, value) - lesser(high, value));
                channel += 1;
            }
            errors[x] = worst;
            // An edge that jitters by a pixel shows as a line, so what is thin counts for less.
            if worst > 0 {
                let thick =
                    if x == 0 { 0 } else { lesser(lesser(worst, errors[x - 1]), lesser(above[x], above[x - 1])) };
                worst = greater(thick, (f32::from(worst) * thin_weight) as u8);
            }
            tiles[x / TILE] += (greater(worst, TOLERANCE) - TOLERANCE) as u32;
            x += 1;
        }
    }
    tiles
}

fn percentile(mut values: Vec<u32>, share: f32) -> u32 {
    let Some(last) = values.len().checked_sub(1) else { return 0 };
    *values.select_nth_unstable((last as f32 * share).ceil() as usize).1
}

/// Scores each of some frames against the rest of them.
fn standings(measured: &[(usize, Vec<u32>)], shape: &Sketch) -> Vec<(usize, Score)> {
    let Some(count) = measured.get(1).map(|(_, tiles)| tiles.len()) else { return Vec::new() };
    let habit = |tile: usize| percentile(measured.iter().map(|(_, tiles)| tiles[tile]).collect(), 0.75);
    let habits: Vec<_> = if measured.len() >= 8 { (0..count).map(habit).collect() } else { vec![0; count] };
    let excess = |tiles: &[u32]| -> Vec<_> {
        tiles.iter().zip(&habits).map(|(it, habit)| it.saturating_sub(2 * habit)).collect()
    };
    let worst: Vec<_> = measured.iter().map(|(_, tiles)| excess(tiles).into_iter().max().unwrap_or(0)).collect();
    let standing = |(index, (frame, tiles)): (usize, &(usize, Vec<u32>))| {
        // A fault also disturbs the frames that are held against it.
        let reach = usize::from(measured.len() >= 8);
        let others = (0..worst.len()).filter(|other| other.abs_diff(index) > reach).map(|other| worst[other]);
        let score = worst[index] as f32 / (percentile(others.collect(), 0.85) as f32 + FLOOR);
        let region = if score >= Oddness::THRESHOLD { region(&excess(tiles), worst[index], shape) } else { [0; 4] };
        (*frame, Score { score, region, size: 0 })
    };
    measured.iter().enumerate().map(standing).collect()
}

/// The box, in pixels, around the tiles that come near the worst.
fn region(tiles: &[u32], worst: u32, shape: &Sketch) -> [u32; 4] {
    let (columns, side) = (shape.width.div_ceil(TILE), TILE as u32 * shape.cell);
    let places = (0..tiles.len()).filter(|tile| tiles[*tile] * 4 >= worst).map(|tile| [tile % columns, tile / columns]);
    let [(left, right), (top, bottom)] = [0, 1].map(|axis| {
        let along = places.clone().map(|place| place[axis] as u32);
        (along.clone().min().unwrap_or(0) * side, ((along.max().unwrap_or(0) + 1) * side).min(shape.extent[axis]))
    });
    [left, top, right - left, bottom - top]
}

/// For successive frames. Those on either side of a change of size are scored apart.
pub(super) fn scores(sketches: &[Option<&Sketch>]) -> Vec<Option<Score>> {
    let present: Vec<_> = sketches.iter().enumerate().filter_map(|(index, it)| Some((index, (*it)?))).collect();
    let mut scores = vec![None; sketches.len()];
    for run in present.chunk_by(|a, b| a.1.extent == b.1.extent).filter(|run| run.len() >= LEAST_FRAMES) {
        let found = scores_of_run(&run.iter().map(|it| it.1).collect::<Vec<_>>());
        run.iter().zip(found).for_each(|((index, _), score)| scores[*index] = Some(score));
    }
    scores
}

fn scores_of_run(sketches: &[&Sketch]) -> Vec<Score> {
    let count = sketches.len();
    let mut scores = vec![Score { score: 0.0, region: [0; 4], size: 0 }; count];
    let exact: Vec<_> = sketches.iter().map(|sketch| Bounds::exact(sketch)).collect();
    let [nearby, wide] = [1, 3].map(|rounds| sketches.iter().map(|it| Bounds::nearby(it, rounds)).collect::<Vec<_>>());
    let between = |gap: usize| (gap..count.saturating_sub(gap)).map(|it| [it, it - gap, it + gap]).collect::<Vec<_>>();
    let at_end = END_FRAMES.min(count - 2);
    let from_start: Vec<_> = (0..at_end).map(|it| [it, it + 1, it + 2]).collect();
    let from_end: Vec<_> = (count - at_end..count).rev().map(|it| [it, it - 1, it - 2]).collect();
    let (near, far) = (between(1), Some(between(FAR)).filter(|triples| triples.len() >= 8).unwrap_or_default());
    // Each list of a frame and its two neighbours, with how many of its frames it scores, by what, and its weight.
    // Seen from one side, all that moves is outside the exact bounds.
    let ways = [
        (&near, count, &exact, 1.0),
        (&near, count, &nearby, 1.0),
        (&near, count, &wide, 1.0),
        (&from_start, 1, &nearby, 1.0),
        (&from_start, 1, &wide, 1.0),
        (&from_end, 1, &nearby, 1.0),
        (&from_end, 1, &wide, 1.0),
        (&far, count, &wide, 0.75),
    ];
    for (triples, scored, bounds, weight) in ways {
        let measure = |&[frame, a, b]: &[usize; 3]| (frame, outside(sketches[frame], &bounds[a], &bounds[b]));
        let measured: Vec<_> = triples.iter().map(measure).collect();
        for ((frame, found), (_, tiles)) in standings(&measured, sketches[0]).into_iter().zip(&measured).take(scored) {
            let own = &mut scores[frame];
            own.size =
                own.size.max(if bounds[frame].shift == 1 { tiles.iter().copied().max().unwrap_or(0) } else { 0 });
            if found.score * weight > own.score {
                (own.score, own.region) = (found.score * weight, found.region);
            }
        }
    }
    // Of two neighbours that stand out, the one that is much less wrong does so only by being held against the other.
    let echoes = |frame: usize, other: &Score| other.score >= Oddness::THRESHOLD && other.size > 2 * scores[frame].size;
    let settled = |frame: usize| {
        let is_echo =
            scores[frame.saturating_sub(FAR)..count.min(frame + FAR + 1)].iter().any(|other| echoes(frame, other));
        Score { score: scores[frame].score.min(if is_echo { 1.0 } else { f32::INFINITY }), ..scores[frame] }
    };
    (0..count).map(settled).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A chequered floor that slides by `speed` cells a frame, with a wrong square of 3×3 cells in some frames.
    fn odd_frames(count: usize, speed: f32, wrong: &[usize]) -> Vec<usize> {
        let picture = |frame: usize| {
            let cell = |index: usize| {
                let (x, y) = (index % 96, index / 96);
                let wave = ((x as f32 + speed * frame as f32) * 0.4).sin() * (y as f32 * 0.3).sin();
                let level = (170.0 + (wave * 150.0).clamp(-40.0, 40.0)) as u8;
                [if wrong.contains(&frame) && (40..43).contains(&x) && (20..23).contains(&y) {
                    level / 3
                } else {
                    level
                }; 3]
            };
            Sketch { width: 96, height: 48, cell: 1, extent: [96, 48], cells: (0..96 * 48).map(cell).collect() }
        };
        let sketches: Vec<_> = (0..count).map(picture).collect();
        let scores = scores(&sketches.iter().map(Some).collect::<Vec<_>>());
        (0..count).filter(|frame| scores[*frame].unwrap().score >= Oddness::THRESHOLD).collect()
    }

    #[test]
    fn a_small_fault_stands_out_anywhere_in_a_moving_series() {
        for speed in [0.0, 0.3, 1.0, 2.5] {
            for wrong in [0, 1, 9, 18, 19] {
                assert_eq!(odd_frames(20, speed, &[wrong]), [wrong], "at speed {speed}");
            }
        }
        assert_eq!(odd_frames(5, 1.0, &[2]), [2]);
    }

    #[test]
    fn a_fault_may_last_or_come_again() {
        assert_eq!(odd_frames(30, 0.5, &[14, 15]), [14, 15]);
        assert_eq!(odd_frames(60, 0.5, &[5, 55]), [5, 55]);
    }

    #[test]
    fn steady_motion_marks_nothing() {
        for (count, speed) in [(4, 1.0), (6, 0.3), (20, 0.0), (20, 0.7), (40, 2.5), (20, 9.0)] {
            assert_eq!(odd_frames(count, speed, &[]), [], "{count} frames at speed {speed}");
        }
    }
}
