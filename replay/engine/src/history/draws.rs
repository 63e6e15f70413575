//! The entries of draws. Many are recorded in a row and then read together, as each wait for the GPU is dear.

use super::coverage::{self, Covering};
use super::fragments::{self, Log, Logged};
use super::pixel::{Reading, Stored};
use super::plan::Target;
use super::redraw::{self, Redraw};
use super::variants::{self, Clipping, Detail};
use super::{Tracer, alpha_coverage};
use crate::error::Result;
use crate::replay::Replay;
use crate::variant::Unavailable;
use framelight_protocol::{Fragment, Outcome, ShaderId};

/// Their logs take memory until they are read.
const MOST_UNREAD: usize = 64;

/// A draw that has been recorded with all that its entry needs.
pub struct Unread {
    event: usize,
    sequence: Option<u32>,
    shader: Option<ShaderId>,
    before: Reading,
    log: Result<Logged, Unavailable>,
    unclipped: Option<Logged>,
    after: Reading,
}

impl Tracer<'_> {
    /// Finds the draws that cover the pixel, and compiles what will log them.
    pub(super) fn enter_target(&mut self, replay: &mut Replay, target: &Target) -> Result<()> {
        let ([measuring, probing, ordering], events) = (&mut self.scouts, &target.events);
        let mut bounds = replay.traced.bounds.remove(&events.start).unwrap_or_default();
        let measured = bounds.extend(replay, self.variants, measuring, events, self.job);
        let near = bounds.near([self.site.x, self.site.y], events.end);
        replay.traced.bounds.insert(events.start, bounds);
        measured?;
        self.covering = coverage::scan(replay, self.variants, probing, target, &near, self.job)?;
        for (&event, covering) in self.covering.iter().filter(|it| self.capture.generated(*it.0).is_none()) {
            self.job.check_cancelled()?;
            for clipping in [Clipping::Own].into_iter().chain(covering.is_clipped.then_some(Clipping::Lifted)) {
                _ = variants::logging(self.variants, replay, ordering.seek(event), target, clipping, Detail::Outcome)?;
            }
        }
        Ok(())
    }

    pub(super) fn visit_draw(
        &mut self,
        replay: &mut Replay,
        target: &Target,
        event: usize,
        sequence: Option<u32>,
        covering: Covering,
    ) -> Result<()> {
        self.job.check_cancelled()?;
        let shader = self.shader_at(event);
        let before = target.sites.copy(replay)?;
        let room = self.rooms.get(&event).copied().unwrap_or(fragments::FIRST_ROOM);
        let mut log =
            |clipping| fragments::record(replay, self.variants, &self.cursor, target, clipping, Detail::Outcome, room);
        let own = log(Clipping::Own)?;
        let unclipped = if own.is_ok() && covering.is_clipped { log(Clipping::Lifted)?.ok() } else { None };
        replay.play(event)?;
        let after = target.sites.copy(replay)?;
        self.unread.push(Unread { event, sequence, shader, before, log: own, unclipped, after });
        if self.unread.len() >= MOST_UNREAD || room > fragments::FIRST_ROOM { self.read_draws(replay) } else { Ok(()) }
    }

    /// Makes the entries of the draws that were visited since the last time. They are of one subpass.
    pub(super) fn read_draws(&mut self, replay: &mut Replay) -> Result<()> {
        let (plan, unread) = (self.plan, std::mem::take(&mut self.unread));
        let Some(target) = unread.first().and_then(|first| plan.target_at(first.event)) else { return Ok(()) };
        replay.pause()?;
        let mut draws = Vec::new();
        for draw in &unread {
            draws.push((self.read_log(replay, target, draw)?, draw.before.read()?, draw.after.read()?));
        }
        let logged = unread.iter().zip(&draws).filter_map(|(draw, (log, before, _))| {
            Some(Redraw { log: log.as_ref()?, sequence: draw.sequence, before })
        });
        let mut redrawn = redraw::redraw(&replay.gpu, target, &logged.collect::<Vec<_>>())?.into_iter();
        for (draw, (log, before, after)) in unread.iter().zip(&draws) {
            let fragments = match log.as_ref().and_then(|log| Some((log, redrawn.next()?))) {
                Some((_, (fragments, end))) if target.sites.agree(&end, after) => fragments,
                Some((log, (fragments, _))) => {
                    self.reread(replay, target, draw, log, [before, after])?.unwrap_or(fragments)
                }
                None => Vec::new(),
            };
            let has_changed = self.own.part_of(before) != self.own.part_of(after);
            if has_changed || !fragments.is_empty() {
                // A rejected fragment may still change the stencil.
                let is_explained = !has_changed || target.color.is_none();
                let outcome = if is_explained { furthest(&fragments) } else { Outcome::Passed };
                let entry = self.add_entry(draw.event, &target.sites, [before, after]);
                (entry.sequence, entry.shader) = (draw.sequence, draw.shader);
                (entry.outcome, entry.fragments) = (outcome, fragments);
            }
        }
        Ok(())
    }

    fn read_log(&mut self, replay: &Replay, target: &Target, draw: &Unread) -> Result<Option<Log>> {
        let logged = match &draw.log {
            Ok(logged) => logged,
            Err(reason) => {
                let note =
                    format!("some draws are listed only if they changed the pixel, and without fragments: {reason}");
                self.notes.extend((!self.notes.contains(&note)).then_some(note));
                return Ok(None);
            }
        };
        let mut read = |logged: &Logged| -> Result<_> {
            let log = logged.read(target)?.inspect_err(|&needed| {
                let room = self.rooms.entry(draw.event).or_default();
                (*room, self.has_overflowed) = (needed.max(*room), true);
            });
            Ok(log.ok())
        };
        let (log, unclipped) = (read(logged)?, draw.unclipped.as_ref().map(&mut read).transpose()?.flatten());
        let Some(mut log) = log else { return Ok(None) };
        unclipped.iter().for_each(|unclipped| log.add_clipped(unclipped));
        if log.state.alpha_to_coverage && !log.fragments.is_empty() {
            alpha_coverage::apply(&replay.gpu, target.site(), &mut log)?;
        }
        Ok(Some(log))
    }

    /// For a log that does not end in the real pixel: the fragments of another reading that does.
    fn reread(
        &mut self,
        replay: &Replay,
        target: &Target,
        draw: &Unread,
        log: &Log,
        [before, after]: [&Stored; 2],
    ) -> Result<Option<Vec<Fragment>>> {
        let others = log.alternatives(target, target.sites.decode(before).depth);
        let others: Vec<_> = others.iter().map(|log| Redraw { log, sequence: draw.sequence, before }).collect();
        let mut redrawn = redraw::redraw(&replay.gpu, target, &others)?.into_iter();
        let agreeing = redrawn.find(|(_, end)| target.sites.agree(end, after));
        if agreeing.is_none() {
            self.notes.push(format!(
                "event {}: its fragments, drawn one at a time, do not end in what the draw itself left; trust the \
                 event's values over the fragments'",
                self.capture.event_ref(draw.event).event
            ));
        }
        Ok(agreeing.map(|(fragments, _)| fragments))
    }
}

/// The outcome of the fragment that got furthest. The back of a closed mesh is always culled, which explains nothing.
fn furthest(fragments: &[Fragment]) -> Outcome {
    let outcomes = fragments.iter().map(|fragment| fragment.outcome);
    outcomes.max_by_key(|&outcome| (outcome == Outcome::Passed, outcome as u8)).unwrap_or(Outcome::Passed)
}
