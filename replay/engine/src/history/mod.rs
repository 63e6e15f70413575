//! Pixel history: which events touched a pixel, and what each did to it.
//!
//! 1. `plan` finds, with no GPU, the clears, copies and resolves that cover the pixel and the subpasses that draw to it.
//! 2. As the replay reaches each such subpass, `coverage` finds the draws whose geometry covers the pixel.
//! 3. The replay stops around each of those to read the pixel, and `fragments` runs it once more with a patched
//!    shader that logs each fragment.
//! 4. `redraw` draws those fragments one at a time into one pixel, with the draw's own formats and state.
//! 5. A dispatch logs its `stores` to the pixel. On demand, `inputs` logs what one invocation of either kind read.
//!
//! So every value comes from the GPU, and an event's own before and after come from the real image.

mod alpha_coverage;
mod coverage;
mod draw_state;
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
use framelight_protocol::{EventRef, Fragment, History, HistoryEntry, Job, Outcome, ShaderId};
use framelight_shader::Stage;
use pixel::{Sites, Stored};
use plan::{Plan, Target};
use rustc_hash::FxHashMap;
use variants::{Clipping, Detail};

pub fn trace(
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
    replay.seek(events.end, job)?;
    let actual = own.read(replay)?;

    let plan = Plan::new(&capture, site, events.clone());
    replay.seek_to_run(events.start, job)?;
    let mut tracer = Tracer {
        capture: &capture,
        cursor: capture.cursor(),
        scan_cursor: capture.cursor(),
        variants,
        job,
        plan: &plan,
        site,
        own,
        covering: FxHashMap::default(),
        befores: FxHashMap::default(),
        latest: own.read(replay)?,
        entries: Vec::new(),
        notes: Vec::new(),
    };
    replay.run_to(plan.end, job, |replay, event| tracer.visit(replay, event))?;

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
    /// Runs ahead of `cursor`, through each subpass before it is played.
    scan_cursor: Cursor<'a>,
    variants: &'a mut Variants,
    job: &'a dyn Job,
    plan: &'a Plan,
    site: Site,
    /// The pixel itself, without the depth attachment of any draw.
    own: Sites,
    /// The draws of the current subpass that may cover the pixel.
    covering: FxHashMap<usize, Covering>,
    /// The values before the plan's writes that have begun, by their position in it.
    befores: FxHashMap<usize, Stored>,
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
            self.befores.insert(index, write.sites.read(replay)?);
        }
        let target = plan.target_at(event);
        if let Some(target) = target.filter(|target| target.events.start == event) {
            self.covering = coverage::scan(replay, self.variants, &mut self.scan_cursor, target, self.job)?;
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
            let (before, after) = (self.befores.remove(&index).unwrap_or_default(), write.sites.read(replay)?);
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

    fn visit_draw(
        &mut self,
        replay: &mut Replay,
        target: &Target,
        event: usize,
        sequence: Option<u32>,
        covering: Covering,
    ) -> Result<()> {
        self.job.check_cancelled()?;
        let shader = self.shader_at(event);
        let before = target.sites.read(replay)?;
        let mut log = fragments::log(replay, self.variants, &self.cursor, target, Clipping::Own, Detail::Outcome)?;
        if let Ok(log) = &mut log
            && covering.is_clipped
            && let Ok(unclipped) =
                fragments::log(replay, self.variants, &self.cursor, target, Clipping::Lifted, Detail::Outcome)?
        {
            log.add_clipped(&unclipped);
        }
        replay.play(event)?;
        let after = target.sites.read(replay)?;
        let has_changed = self.own.part_of(&before) != self.own.part_of(&after);
        let fragments = match log {
            Ok(log) => self.redraw(replay, target, log, sequence, [&before, &after])?,
            Err(reason) => {
                let note =
                    format!("some draws are listed only if they changed the pixel, and without fragments: {reason}");
                self.notes.extend((!self.notes.contains(&note)).then_some(note));
                Vec::new()
            }
        };
        if has_changed || !fragments.is_empty() {
            // A rejected fragment may still change the stencil.
            let is_explained = !has_changed || target.color.is_none();
            let outcome = if is_explained { furthest(&fragments) } else { Outcome::Passed };
            let entry = self.add_entry(event, &target.sites, [&before, &after]);
            (entry.sequence, entry.shader, entry.outcome, entry.fragments) = (sequence, shader, outcome, fragments);
        }
        Ok(())
    }

    /// The replay has paused.
    fn redraw(
        &mut self,
        replay: &Replay,
        target: &Target,
        mut log: fragments::Log,
        sequence: Option<u32>,
        [before, after]: [&Stored; 2],
    ) -> Result<Vec<Fragment>> {
        if log.state.alpha_to_coverage && !log.fragments.is_empty() {
            alpha_coverage::apply(&replay.gpu, target.site(), &mut log)?;
        }
        let (fragments, end) = redraw::redraw(&replay.gpu, target, &log, sequence, before)?;
        if target.sites.agree(&end, after) {
            return Ok(fragments);
        }
        for other in log.alternatives(target, target.sites.decode(before).depth) {
            let (fragments, end) = redraw::redraw(&replay.gpu, target, &other, sequence, before)?;
            if target.sites.agree(&end, after) {
                return Ok(fragments);
            }
        }
        self.notes.push(format!(
            "event {}: its fragments, drawn one at a time, do not end in what the draw itself left; trust the \
             event's values over the fragments'",
            self.capture.event_ref(self.cursor.event()).event
        ));
        Ok(fragments)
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

/// The outcome of the fragment that got furthest. The back of a closed mesh is always culled, which explains nothing.
fn furthest(fragments: &[Fragment]) -> Outcome {
    let outcomes = fragments.iter().map(|fragment| fragment.outcome);
    outcomes.max_by_key(|&outcome| (outcome == Outcome::Passed, outcome as u8)).unwrap_or(Outcome::Passed)
}
