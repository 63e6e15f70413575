//! Pixel history: which events touched a pixel, and what each did to it.
//!
//! 1. `plan` finds, with no GPU, the clears, copies and resolves that cover the pixel and the subpasses that draw to it.
//! 2. As the replay reaches each such subpass, `coverage` finds the draws whose geometry covers the pixel.
//! 3. The replay stops around each of those to read the pixel, and `fragments` runs it once more with a patched
//!    shader that logs each fragment.
//! 4. `redraw` draws those fragments one at a time into one pixel, with the draw's own formats and state.
//!
//! So every value comes from the GPU, and an event's own before and after come from the real image.

mod coverage;
mod draw_state;
mod fragments;
mod generated;
mod pixel;
mod plan;
mod redraw;
mod variants;

pub use pixel::Site;

use crate::error::Result;
use crate::image::Slice;
use crate::replay::Replay;
use crate::variant::Variants;
use draw_state::DrawState;
use framelight_model::{Capture, Cursor, EventKind};
use framelight_protocol::{Fragment, History, HistoryEntry, Job, Outcome, ShaderId};
use framelight_shader::Stage;
use pixel::{Sites, Stored};
use plan::{Plan, Target};
use rustc_hash::{FxHashMap, FxHashSet};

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
        own,
        covering: FxHashSet::default(),
        befores: FxHashMap::default(),
        latest: own.read(replay)?,
        entries: Vec::new(),
        notes: plan.notes.clone(),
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
    Ok(History {
        image: slice.image.clone(),
        subresource: slice.subresource,
        frame: frame.number,
        x: site.x,
        y: site.y,
        entries,
        actual: own.decode(&actual),
        ends_in_actual: latest == actual,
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
    /// The pixel itself, without the depth attachment of any draw.
    own: Sites,
    /// The draws of the current subpass that may cover the pixel.
    covering: FxHashSet<usize>,
    /// The values before the plan's writes that have begun, by their position in it.
    befores: FxHashMap<usize, Stored>,
    /// The pixel after the last entry.
    latest: Stored,
    entries: Vec<HistoryEntry>,
    notes: Vec<String>,
}

/// What a draw adds to an entry.
struct Drawn {
    outcome: Outcome,
    shader: Option<ShaderId>,
    fragments: Vec<Fragment>,
}

impl Drawn {
    const NOTHING: Self = Self { outcome: Outcome::Passed, shader: None, fragments: Vec::new() };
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
        match target.filter(|_| self.capture.events[event].kind == EventKind::Draw) {
            Some(target) if self.covering.contains(&event) => match replay.lowered(event) {
                Some(lowered) => self.visit_generated(replay, target, event, &lowered)?,
                None => self.visit_draw(replay, target, event)?,
            },
            Some(target) if target.is_last_influence => replay.give_up_exactness(),
            _ => replay.play(event)?,
        }
        for (index, write) in plan.writes_until(event) {
            let (before, after) = (self.befores.remove(&index).unwrap_or_default(), write.sites.read(replay)?);
            if write.is_certain || self.own.part_of(&before) != self.own.part_of(&after) {
                self.add_entry(event, &write.sites, [&before, &after], Drawn::NOTHING);
            }
        }
        Ok(())
    }

    fn visit_draw(&mut self, replay: &mut Replay, target: &Target, event: usize) -> Result<()> {
        self.job.check_cancelled()?;
        let shader = self.cursor.seek(event).stages().find(|stage| stage.stage == Stage::Fragment).map(|it| it.shader);
        let state = DrawState::at(&self.cursor, target);
        let before = target.sites.read(replay)?;
        let log = fragments::log(replay, self.variants, &self.cursor, target, &state)?;
        replay.play(event)?;
        let after = target.sites.read(replay)?;
        let number = self.capture.event_ref(event).event;
        let (has_changed, mut drawn) =
            (self.own.part_of(&before) != self.own.part_of(&after), Drawn { shader, ..Drawn::NOTHING });
        match log {
            Ok(log) if log.fragments.is_empty() && !has_changed => return Ok(()),
            Ok(log) => {
                let (fragments, end) = redraw::redraw(&replay.gpu, target, &state, &log, &before)?;
                if !target.sites.agree(&end, &after) {
                    self.notes.push(format!(
                        "event {number}: its fragments, drawn one at a time, do not end in what the draw itself left; \
                         trust the event's values over the fragments'"
                    ));
                }
                if !has_changed {
                    drawn.outcome = furthest(&fragments);
                }
                drawn.fragments = fragments;
            }
            Err(reason) => {
                let note =
                    format!("some draws are listed only if they changed the pixel, and without fragments: {reason}");
                if !self.notes.contains(&note) {
                    self.notes.push(note);
                }
                if !has_changed {
                    return Ok(());
                }
            }
        }
        self.add_entry(event, &target.sites, [&before, &after], drawn);
        Ok(())
    }

    fn add_entry(&mut self, event: usize, sites: &Sites, [before, after]: [&Stored; 2], drawn: Drawn) {
        let number = self.capture.event_ref(event).event;
        if self.own.part_of(before) != self.latest {
            self.notes.push(format!("the pixel changed before event {number} in a way that the history does not list"));
        }
        self.latest = self.own.part_of(after);
        self.entries.push(HistoryEntry {
            event: number,
            kind: self.capture.events[event].kind,
            call: self.capture.call_name(event).into(),
            sequence: None,
            text: self.capture.event_text(event),
            labels: self.capture.labels(event).to_vec(),
            outcome: drawn.outcome,
            before: sites.decode(before),
            after: sites.decode(after),
            fragment_shader: drawn.shader,
            fragments: drawn.fragments,
        });
    }
}

/// The outcome of the fragment that got furthest. The back of a closed mesh is always culled, which explains nothing.
fn furthest(fragments: &[Fragment]) -> Outcome {
    let outcomes = fragments.iter().map(|fragment| fragment.outcome);
    outcomes.max_by_key(|&outcome| (outcome == Outcome::Passed, outcome as u8)).unwrap_or(Outcome::Passed)
}
