//! Pixel history: which events touched a pixel, and what each did to it.
//!
//! 1. `plan` finds, with no GPU, the clears, copies and resolves that cover the pixel and the subpasses that draw to it.
//! 2. As the replay reaches each such subpass, `bounds` rules out the draws that lie elsewhere, and `coverage` finds
//!    those of the rest whose geometry covers the pixel.
//! 3. `draws` leaves the pass around each of those to copy the pixel, and `fragments` runs it once more with a patched
//!    shader that logs each fragment.
//! 4. `redraw` draws those fragments one at a time into one pixel, with the draw's own formats and state.
//! 5. A dispatch logs its `stores` to the pixel. On demand, `inputs` logs what one invocation of either kind read.
//!
//! So every value comes from the GPU, and an event's own before and after come from the real image.

mod actual;
mod ahead;
mod alpha_coverage;
mod bounds;
mod coverage;
mod draw_state;
mod draws;
mod fragments;
mod generated;
mod inputs;
mod pixel;
mod plan;
mod quad;
mod reasons;
mod redraw;
mod stores;
pub(crate) mod texels;
mod variants;

pub use fragments::sample_offset;
pub use inputs::inputs;
pub use pixel::Site;
pub use quad::Quads;

use crate::error::Result;
use crate::image::Slice;
use crate::replay::Replay;
use crate::variant::Variants;
use coverage::Covering;
use framelight_model::{Capture, Cursor, EventKind};
use framelight_protocol::{EventRef, History, HistoryEntry, Job, Outcome, ShaderId};
use framelight_shader::Stage;
use pixel::{Reading, Sites, Stored};
use plan::Plan;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// What one history leaves for the next. None of it depends on the pixel.
#[derive(Default)]
pub struct Kept {
    actual: Option<actual::Actual>,
    /// By the subpass's first event.
    bounds: FxHashMap<usize, bounds::Bounds>,
}

pub fn trace(
    replay: &mut Replay,
    variants: &mut Variants,
    slice: &Slice,
    site: Site,
    last: usize,
    job: &dyn Job,
) -> Result<History> {
    let is_first = replay.traced.actual.is_none() && replay.traced.bounds.is_empty();
    let history = trace_once(replay, variants, slice, site, last, job)?;
    if history.ends_in_actual || is_first {
        return Ok(history);
    }
    // In a frame that is not the same each time it runs, what an earlier history left may hold no longer.
    replay.traced = Kept::default();
    trace_once(replay, variants, slice, site, last, job)
}

fn trace_once(
    replay: &mut Replay,
    variants: &mut Variants,
    slice: &Slice,
    site: Site,
    last: usize,
    job: &dyn Job,
) -> Result<History> {
    let capture = replay.capture.clone();
    let frame = capture.frame_of(last);
    let (events, own) = (frame.events.start..last + 1, Sites::of(site));
    let actual = actual::read(replay, &site, events.end, job)?;

    let plan = Plan::new(&capture, site, events.clone());
    let mut rooms = FxHashMap::default();
    let tracer = loop {
        replay.seek_to_run(plan.first_event(&capture).unwrap_or(events.start), job)?;
        let mut tracer = Tracer {
            capture: &capture,
            cursor: capture.cursor(),
            scouts: std::array::from_fn(|_| capture.cursor()),
            variants,
            job,
            plan: &plan,
            site,
            own,
            covering: BTreeMap::new(),
            unread: Vec::new(),
            rooms,
            has_overflowed: false,
            befores: FxHashMap::default(),
            latest: own.read(replay)?,
            entries: Vec::new(),
            notes: Vec::new(),
        };
        replay.run_to(plan.end, job, |replay, event| tracer.visit(replay, event))?;
        tracer.read_draws(replay)?;
        if !tracer.has_overflowed {
            break tracer;
        }
        rooms = tracer.rooms;
    };

    let Tracer { latest, entries, mut notes, .. } = tracer;
    if crate::image::is_unsaved_before(&capture, site.image, frame.events.start) {
        notes.push("the first value was not saved, and shows as zero: nothing reads it".into());
    }
    if latest != actual {
        notes.push(
            "the history does not end in the real pixel: something that it does not list wrote to the pixel, or \
                    the frame is not the same each time it runs"
                .into(),
        );
    }
    // Looking through every earlier frame takes time, and matters only for a value that outlives them.
    let starts_afresh = entries.first().is_some_and(|first| first.source.is_some() || first.shader.is_none());
    let earlier_write = if starts_afresh { None } else { earlier_write(&capture, site, frame.events.start) };
    Ok(History {
        image: slice.image.clone(),
        subresource: slice.subresource,
        frame: frame.number,
        x: site.x,
        y: site.y,
        entries,
        actual: own.decode(&actual),
        ends_in_actual: latest == actual,
        earlier_write,
        notes,
    })
}

struct Tracer<'a> {
    capture: &'a Capture,
    cursor: Cursor<'a>,
    /// They run ahead of `cursor`, one after another through each subpass before it is played.
    scouts: [Cursor<'a>; 3],
    variants: &'a mut Variants,
    job: &'a dyn Job,
    plan: &'a Plan,
    site: Site,
    /// The pixel itself, without the depth attachment of any draw.
    own: Sites,
    /// The draws of the current subpass that may cover the pixel.
    covering: BTreeMap<usize, Covering>,
    unread: Vec<draws::Unread>,
    /// By event, how many words the logs need that did not fit in an earlier try.
    rooms: FxHashMap<usize, usize>,
    /// A log did not fit, so the history has to be traced again.
    has_overflowed: bool,
    /// The values before the plan's writes that have begun, by their position in it.
    befores: FxHashMap<usize, Reading>,
    /// The pixel after the last entry.
    latest: Stored,
    entries: Vec<HistoryEntry>,
    notes: Vec<String>,
}

impl Tracer<'_> {
    fn visit(&mut self, replay: &mut Replay, event: usize) -> Result<()> {
        let plan = self.plan;
        for (index, write) in plan.writes_from(event) {
            self.job.check_cancelled()?;
            self.befores.insert(index, write.sites.copy(replay)?);
        }
        let target = plan.target_at(event);
        if let Some(target) = target.filter(|target| target.events.start == event) {
            self.read_draws(replay)?;
            self.enter_target(replay, target)?;
        }
        let mut stores = Vec::new();
        match target.filter(|_| self.capture.events[event].kind == EventKind::Draw) {
            Some(target) if let Some(&covering) = self.covering.get(&event) => match replay.lowered(event) {
                Some(lowered) => self.visit_generated(replay, target, event, &lowered)?,
                None => self.visit_draw(replay, target, event, None, covering)?,
            },
            Some(target) if target.is_last_influence => replay.give_up_exactness(),
            _ if plan.writes_from(event).any(|(_, write)| write.is_dispatch) => {
                stores = stores::play(replay, self.variants, self.cursor.seek(event), &self.site)?;
            }
            _ => replay.play(event)?,
        }
        for (index, write) in plan.writes_until(event) {
            let after = write.sites.read(replay)?;
            let before = self.befores.remove(&index).map(|it| it.read()).transpose()?.unwrap_or_default();
            self.read_draws(replay)?;
            if write.is_certain || !stores.is_empty() || self.own.part_of(&before) != self.own.part_of(&after) {
                let mut source = write.source.clone();
                texels::fill_in(replay, source.as_mut_slice())?;
                let shader = self.shader_at(event);
                let entry = self.add_entry(event, &write.sites, [&before, &after]);
                (entry.source, entry.shader, entry.stores) = (source, shader, std::mem::take(&mut stores));
            }
        }
        Ok(())
    }

    fn shader_at(&mut self, event: usize) -> Option<ShaderId> {
        let mut stages = self.cursor.seek(event).stages();
        stages
            .find(|it| matches!(it.stage, Stage::Fragment | Stage::Compute | Stage::RayGeneration))
            .map(|it| it.shader)
    }

    fn add_entry(&mut self, event: usize, sites: &Sites, [before, after]: [&Stored; 2]) -> &mut HistoryEntry {
        let number = self.capture.event_ref(event).event;
        if self.own.part_of(before) != self.latest {
            self.notes.push(format!("the pixel changed before event {number} in a way that the history does not list"));
        }
        self.latest = self.own.part_of(after);
        self.entries.push_mut(HistoryEntry {
            event: number,
            kind: self.capture.events[event].kind,
            call: self.capture.call_name(event).into(),
            gl: self.capture.describe_gl(event),
            sequence: None,
            text: self.capture.event_text(event),
            labels: self.capture.labels(event).to_vec(),
            outcome: Outcome::Passed,
            before: sites.decode(before),
            after: sites.decode(after),
            shader: None,
            fragments: Vec::new(),
            stores: Vec::new(),
            source: None,
        })
    }
}

fn earlier_write(capture: &Capture, site: Site, frame_start: usize) -> Option<EventRef> {
    let mut frames = capture.frames.iter().rev().filter(|frame| frame.events.start < frame_start);
    let last = frames.find_map(|frame| Plan::new(capture, site, frame.events.clone()).last_event());
    last.map(|event| capture.event_ref(event))
}
