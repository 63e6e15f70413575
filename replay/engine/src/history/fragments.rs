//! Logs the fragments that one draw makes at a pixel.

use super::draw_state::DrawState;
use super::plan::Target;
use super::reasons::{self, Rejection};
use super::variants::{self, Clipping, Detail, Logging};
use crate::error::Result;
use crate::gpu::Buffer;
use crate::replay::Replay;
use crate::variant::{Scissors, Unavailable, Variants};
use framelight_model::Cursor;
use framelight_shader::patch::{self, LoggedFragment};

/// In words.
pub const FIRST_ROOM: usize = 1 << 15;

#[derive(Clone)]
pub struct Candidate {
    /// Its `depth` is the one that is tested.
    pub logged: LoggedFragment,
    /// Its place among those that are not clipped, in the order of their keys.
    pub index: Option<u32>,
    /// Its place in the log.
    pub arrival: usize,
    /// Before the shader replaced it, if it did.
    pub interpolated_depth: f32,
    /// What stops it that only another run could tell: clipping, or its alpha as coverage.
    pub rejection: Option<Rejection>,
}

#[derive(Clone)]
pub struct Log {
    /// In primitive order, and only those of the pixel's layer and sample.
    pub fragments: Vec<Candidate>,
    /// With [`Detail::Quad`], those of the other pixels of the quad.
    pub neighbours: Vec<LoggedFragment>,
    pub contents: Logging,
    pub state: DrawState,
    /// The depths are worked out for the sample from those at the pixel's centre, so their last bits may be off.
    pub has_derived_depths: bool,
}

/// A log that the GPU may not have written yet.
pub struct Logged {
    copy: Buffer,
    contents: Logging,
    state: DrawState,
}

/// The cursor is at the draw, and the replay just before it. Nothing that the program can see is written.
pub fn log(
    replay: &mut Replay,
    variants: &mut Variants,
    cursor: &Cursor,
    target: &Target,
    clipping: Clipping,
    detail: Detail,
) -> Result<Result<Log, Unavailable>> {
    let mut room = FIRST_ROOM;
    loop {
        match record(replay, variants, cursor, target, clipping, detail, room)?.map(|it| it.read(target)) {
            Ok(read) => match read? {
                Ok(log) => return Ok(Ok(log)),
                Err(needed) => room = needed,
            },
            Err(reason) => return Ok(Err(reason)),
        }
    }
}

/// As [`log`], with room for that many words, and with no wait for the GPU.
pub fn record(
    replay: &mut Replay,
    variants: &mut Variants,
    cursor: &Cursor,
    target: &Target,
    clipping: Clipping,
    detail: Detail,
    room: usize,
) -> Result<Result<Logged, Unavailable>> {
    let variant = match variants::logging(variants, replay, cursor, target, clipping, detail)? {
        Ok(variant) => variant,
        Err(reason) => return Ok(Err(reason)),
    };
    variants.compile(replay)?;
    let (own, size) = (Scissors::own(cursor), patch::log_size(room));
    if size > replay.gpu.traits.properties.limits.max_storage_buffer_range.into() {
        return Ok(Err("the log would be larger than a storage buffer can be".into()));
    }
    let scissors = match detail {
        Detail::Quad => own.replaced(quad_corner(target), [2; 2]),
        _ => variants::around(&own, target, 0),
    };
    let copy = variants.run(replay, cursor, &variant.program, &scissors, size, &[])?;
    let state = DrawState::at(cursor, target, variant.notes.makes_polygons);
    Ok(Ok(Logged { copy, contents: variant.notes.clone(), state }))
}

fn quad_corner(target: &Target) -> [u32; 2] {
    [target.site().x & !1, target.site().y & !1]
}

impl Logged {
    /// The log, or how many words it needs if it had too little room. The replay has paused.
    pub fn read(&self, target: &Target) -> Result<Result<Log, usize>> {
        let fragments = patch::log_words(self.copy.read()?).map(|words| self.contents.shader.read(&words));
        Ok(fragments.map(|fragments| sift(fragments, target, self.contents.clone(), self.state.clone())))
    }
}

fn sift(mut fragments: Vec<LoggedFragment>, target: &Target, contents: Logging, state: DrawState) -> Log {
    let (site, corner) = (target.site(), quad_corner(target));
    let is_neighbour = |it: &mut LoggedFragment| it.pixel != [site.x, site.y] && it.pixel.map(|at| at & !1) == corner;
    let neighbours = fragments.extract_if(.., is_neighbour).collect();
    let is_multisampled = site.shape.samples > 1;
    fragments.retain(|fragment| {
        let has_sample = !is_multisampled || fragment.coverage >> (site.sample % 32) & 1 == 1;
        // With several samples, the scissor of lavapipe 22 lets some of the neighbouring pixels' through.
        fragment.pixel == [site.x, site.y]
            && has_sample
            && target.layer.is_none_or(|(_, layer)| !contents.has_layer || fragment.layer == layer)
    });
    let shader = &contents.shader;
    let is_at_centre = is_multisampled && !shader.runs_per_sample && !state.shades_each_sample;
    let [dx, dy] = if is_at_centre { sample_offset(site.shape.samples, site.sample) } else { [0.0; 2] };
    let candidate = |(arrival, mut logged): (usize, LoggedFragment)| {
        let interpolated_depth = logged.depth + logged.depth_slope[0] * dx + logged.depth_slope[1] * dy;
        let depth = if shader.writes_depth && !logged.discarded { logged.written_depth } else { interpolated_depth };
        logged.depth = state.clamp(depth, logged.viewport);
        Candidate { logged, index: None, arrival, interpolated_depth, rejection: None }
    };
    let fragments = fragments.into_iter().enumerate().map(candidate).collect();
    let mut log =
        Log { fragments, neighbours, has_derived_depths: is_at_centre && !shader.writes_depth, contents, state };
    log.sort();
    (0..).zip(&mut log.fragments).for_each(|(index, fragment)| fragment.index = Some(index));
    log
}

impl Log {
    fn sort(&mut self) {
        self.fragments.sort_by_key(|Candidate { logged, .. }| match self.contents {
            // Each task's workgroups count from 0, and nothing tells the tasks apart.
            Logging { has_task: true, .. } | Logging { has_key: false, .. } => [0; 4],
            // A geometry shader runs for each piece of a patch, and has no number for the piece.
            Logging { is_tessellated: true, .. } => [logged.draw, logged.instance, logged.primitive, 0],
            _ => logged.key(),
        });
    }

    /// Takes in those fragments of an unclipped run that this one lacks.
    pub fn add_clipped(&mut self, unclipped: &Self) {
        let name = |it: &Candidate| it.logged.key();
        let mut missing = rustc_hash::FxHashMap::<_, i64>::default();
        for (log, change) in [(unclipped, 1), (&*self, -1)] {
            log.fragments.iter().for_each(|fragment| *missing.entry(name(fragment)).or_default() += change);
        }
        for fragment in &unclipped.fragments {
            let missing = missing.entry(name(fragment)).or_default();
            // One with no reason to be missing is only covered because lifting the clipping moved an edge.
            if *missing > 0
                && let Some(rejection) = reasons::clipped(&self.state, &unclipped.contents, fragment)
            {
                *missing -= 1;
                self.fragments.push(Candidate { index: None, rejection: Some(rejection), ..fragment.clone() });
            }
        }
        self.sort();
    }

    /// Other readings of the log, for when this one does not end in the real pixel.
    pub fn alternatives(&self, target: &Target, stored_depth: Option<f32>) -> Vec<Self> {
        /// Some steps of a float near 1.
        const ROUNDING: f32 = 1e-6;
        let mut alternatives = Vec::new();
        if let Some(stored) = stored_depth.filter(|_| self.has_derived_depths) {
            let snapped = alternatives.push_mut(self.clone());
            let depths = snapped.fragments.iter_mut().map(|fragment| &mut fragment.logged.depth);
            depths.filter(|depth| (**depth - stored).abs() <= ROUNDING).for_each(|depth| *depth = stored);
        }
        if target.site().shape.samples == 1 && self.state.sample_mask & 1 == 0 {
            // Lavapipe ignores the mask of a single sample.
            alternatives.push_mut(self.clone()).state.sample_mask = u32::MAX;
        }
        if self.fragments.len() > 1 && (self.contents.is_mesh || !self.contents.has_key) {
            // A mesh shader may number its primitives in any order, and one task's workgroups come in theirs.
            let (mut as_run, mut by_number) = (self.clone(), self.clone());
            as_run.fragments.sort_by_key(|fragment| fragment.arrival);
            by_number.fragments.sort_by_key(|fragment| (fragment.logged.instance, fragment.logged.primitive));
            alternatives.extend([as_run, by_number]);
        }
        alternatives
    }
}

/// How far a sample lies from the pixel's centre, by the spec's standard sample locations.
pub fn sample_offset(samples: u32, sample: u32) -> [f32; 2] {
    let sixteenths: &[[u8; 2]] = match samples {
        2 => &[[12, 12], [4, 4]],
        4 => &[[6, 2], [14, 6], [2, 10], [10, 14]],
        8 => &[[9, 5], [7, 11], [13, 9], [5, 3], [3, 13], [1, 7], [11, 15], [15, 1]],
        16 => &[
            [9, 9],
            [7, 5],
            [5, 10],
            [12, 7],
            [3, 6],
            [10, 13],
            [13, 11],
            [11, 3],
            [6, 14],
            [8, 1],
            [4, 2],
            [2, 12],
            [0, 8],
            [15, 4],
            [14, 15],
            [1, 0],
        ],
        _ => &[],
    };
    sixteenths.get(sample as usize).map_or([0.0; 2], |at| at.map(|at| f32::from(at) / 16.0 - 0.5))
}
