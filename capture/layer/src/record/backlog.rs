//! The past that is kept while a condition is armed: the journal from a keyframe on. A new keyframe starts every so
//! often, and the oldest goes once the next reaches back far enough, or the budget is spent.

use super::pauses::PauseWatch;
use super::{Journal, KeyframeId};
use crate::held::Held;
use crate::track::State;
use crate::{link, save, spare_arenas};
use framelight_link::Settings;
use framelight_state::Id;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// The frames from one keyframe to the next. Fewer make a capture smaller, and more make recording cheaper.
const FEWEST_FRAMES: u64 = 4;
const MOST_FRAMES: u64 = 60;
const SHORTEST_STRETCH: Duration = Duration::from_millis(10);
/// Keyframes are spaced so that they copy no more than this, which is a few percent of the GPU's time.
const COPIED_BYTES_A_SECOND: f64 = 200e6;
/// A quarter of what a capture may hold and still be opened. The budget does not see to that, as a command buffer takes
/// its memory once, however often it runs.
const MOST_EVENTS: u64 = 1 << 23;
/// The pause after the budget has proved too small. It doubles each time, as a loading screen passes but a large
/// program stays large.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// Once it has fitted for this long again, the next time is like the first.
const RECOVERY: Duration = Duration::from_secs(10);

/// A keyframe, at the start of a frame.
struct Mark {
    keyframe: KeyframeId,
    frame: u64,
    time: Instant,
    /// The journal's `bytes_added` then, and what has been let go of since.
    bytes_before: u64,
    /// Its `events_added` then.
    events_before: u64,
}

#[derive(Default)]
pub struct Backlog {
    /// Oldest first.
    marks: VecDeque<Mark>,
    /// The frame in which it was armed.
    since: Option<u64>,
    _watch: Option<PauseWatch>,
    /// Until when it rests, and for how long it did.
    pause: Option<(Instant, Duration)>,
    /// The budget that the user has been told is too small.
    refused_budget: Option<u64>,
    /// Whether the user has been told of a frame that was lost to that.
    pub has_lost_a_frame: bool,
    /// Whether the user has been told that the past is cut short at [`MOST_EVENTS`].
    has_been_cut: bool,
}

fn budget(settings: &Settings) -> u64 {
    settings.budget_mib.saturating_mul(1 << 20)
}

fn time_to_keep(settings: &Settings) -> Duration {
    settings.keep_last_seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).unwrap_or_default()
}

impl Backlog {
    pub fn is_armed(&self) -> bool {
        self.since.is_some()
    }

    pub fn is_keeping(&self) -> bool {
        !self.marks.is_empty()
    }

    /// Whether the frame before this one came after the arming.
    pub fn was_armed_before(&self, frame: u64) -> bool {
        self.since.is_some_and(|since| since < frame || frame == 0)
    }

    /// The latest keyframe that is at or before this frame, with its own.
    pub fn reaching(&self, frame: u64) -> Option<(KeyframeId, u64)> {
        self.marks.iter().rfind(|mark| mark.frame <= frame).map(|mark| (mark.keyframe, mark.frame))
    }

    /// The keyframe for a capture that is asked for by hand, if the past is kept.
    pub fn for_request(&self, settings: &Settings) -> Option<(KeyframeId, u64)> {
        let old_enough = self.marks.iter().rfind(|mark| mark.time.elapsed() >= time_to_keep(settings));
        let mark = old_enough.or(self.marks.front()).filter(|_| settings.keep_last_seconds.is_some())?;
        Some((mark.keyframe, mark.frame))
    }
}

impl State {
    /// At the start of a frame, starts, moves on or ends the backlog.
    pub(super) fn tend_backlog(&mut self, settings: &Settings) {
        let frame = self.frames.number;
        if settings.keep_last_seconds.is_none() && !self.conditions.are_armed_for(frame + 1, settings) {
            if self.backlog.since.is_some() {
                self.end_backlog();
            }
            return;
        }
        if self.backlog.since.is_none() {
            self.backlog.since = Some(frame);
            self.backlog._watch = Some(PauseWatch::start(self.device.clone()));
            save::finish_at_exit(self.device.clone());
        }
        while self.backlog.marks.len() > 1 && !self.needs_oldest_mark(settings) {
            self.drop_oldest_mark();
        }
        self.keep_openable();
        self.thin_out(settings);
        if self.backlog.is_keeping() && self.backlog.pause.take_if(|(until, _)| until.elapsed() > RECOVERY).is_some() {
            (self.backlog.refused_budget, self.backlog.has_lost_a_frame) = Default::default();
        }
        let is_resting = self.backlog.pause.is_some_and(|(until, _)| Instant::now() < until);
        let is_resting = is_resting && self.backlog.refused_budget.is_none_or(|refused| refused == budget(settings));
        if !is_resting && self.is_keyframe_due(settings) {
            self.add_mark(settings);
        }
        self.make_room(0);
    }

    pub(super) fn end_backlog(&mut self) {
        self.forget_the_past();
        self.backlog = Backlog::default();
    }

    /// The backlog starts afresh with the next frame.
    pub fn forget_the_past(&mut self) {
        self.jobs.collect();
        while self.backlog.is_keeping() {
            self.drop_oldest_mark();
        }
    }

    /// A frame that has not been judged may yet be captured, with the one before it.
    fn needs_oldest_mark(&self, settings: &Settings) -> bool {
        let next = self.backlog.marks.get(1);
        next.is_none_or(|next| {
            next.frame >= self.frames.ledger.first_open() || next.time.elapsed() < time_to_keep(settings)
        })
    }

    /// What the journal holds of the frames since the latest keyframe.
    fn latest_bytes(&self) -> u64 {
        let added = self.journal.as_ref().map_or(0, |journal| journal.bytes_added);
        self.backlog.marks.back().map_or(0, |mark| added.saturating_sub(mark.bytes_before))
    }

    fn events_since(&self, mark: &Mark) -> u64 {
        self.journal.as_ref().map_or(0, |journal| journal.events_added.saturating_sub(mark.events_before))
    }

    fn keep_openable(&mut self) {
        while let (Some(oldest), Some(next)) = (self.backlog.marks.front(), self.backlog.marks.get(1))
            && self.events_since(oldest) > MOST_EVENTS
            && next.frame < self.frames.ledger.first_open()
        {
            if !std::mem::replace(&mut self.backlog.has_been_cut, true) {
                let seconds = oldest.time.elapsed().as_secs_f64();
                link::notice(format!(
                    "At most {seconds:.1} s of the past are being kept, as more would be too many calls for one \
                     capture. To keep a longer time, lower the program's frame rate."
                ));
            }
            self.drop_oldest_mark();
        }
    }

    /// Frames that only lead up to a slow one can do without what they presented, where that is large.
    fn thin_out(&mut self, settings: &Settings) {
        let is_large = settings.keep_last_seconds.is_none() && self.latest_bytes() > budget(settings) / 16;
        let end = self
            .captures
            .iter()
            .map(|it| it.first_frame())
            .fold(self.frames.ledger.first_open().saturating_sub(1), u64::min);
        if let (Some(mark), Some(journal), true) = (self.backlog.marks.back_mut(), &mut self.journal, is_large) {
            mark.bytes_before += (mark.frame..end).map(|frame| journal.forget_shown(frame)).sum::<u64>();
        }
    }

    fn is_keyframe_due(&self, settings: &Settings) -> bool {
        let Some(latest) = self.backlog.marks.back() else { return true };
        let frames = self.frames.number - latest.frame;
        let copied = self.keyframe(latest.keyframe).map_or(0, |keyframe| keyframe.copied_bytes());
        let spacing = Duration::from_secs_f64(copied as f64 / COPIED_BYTES_A_SECOND).max(SHORTEST_STRETCH);
        let is_time = frames >= FEWEST_FRAMES && (latest.time.elapsed() >= spacing || frames >= MOST_FRAMES);
        // Frame 0 holds the start-up, which later captures are better without.
        latest.frame == 0
            || frames >= 2 && self.latest_bytes() > budget(settings) / 4
            || frames >= 2 && self.events_since(latest) > MOST_EVENTS / 4
            || is_time && latest.time.elapsed() >= time_to_keep(settings) / 4
    }

    /// At most what new shadows of these memories would take. They are only read if they might not fit the budget.
    fn size_of_shadows(&self, ids: impl Iterator<Item = Id>, settings: &Settings) -> u64 {
        let memories: Vec<_> = ids.filter_map(|id| self.memories.get(&id)).filter(|it| it.lacks_shadow()).collect();
        let whole: u64 = memories.iter().map(|memory| memory.linear_ranges().size()).sum();
        // Half is left for the frames themselves.
        let room = budget(settings).saturating_sub(Held::total()) / 2;
        if whole <= room { whole } else { memories.iter().map(|memory| memory.size_of_shadow()).sum() }
    }

    pub fn make_room_for_shadow(&mut self, memory: Id) {
        if let Some(settings) = self.frames.settings.as_ref().filter(|_| self.backlog.is_keeping()) {
            self.make_room(self.size_of_shadows([memory].into_iter(), settings));
        }
    }

    fn add_mark(&mut self, settings: &Settings) {
        let frame = self.frames.number;
        if self.backlog.marks.is_empty() {
            let needed = Held::total() + self.size_of_shadows(self.memories.keys().copied(), settings);
            if needed > budget(settings) {
                return self.rest(settings, needed);
            }
        }
        // Shadows that only a save has kept are behind.
        if self.journal.is_none() {
            self.scan();
        }
        let keyframe = self.start_keyframe();
        let journal = self.journal.get_or_insert_with(|| Journal::new(frame));
        let (bytes_before, events_before) = (journal.bytes_added, journal.events_added);
        self.backlog.marks.push_back(Mark { keyframe, frame, time: Instant::now(), bytes_before, events_before });
    }

    fn drop_oldest_mark(&mut self) {
        let Some(mark) = self.backlog.marks.pop_front() else { return };
        self.trim_journal();
        self.release_keyframe(mark.keyframe);
    }

    /// Lets go of the frames that neither the backlog nor a capture needs.
    pub(super) fn trim_journal(&mut self) {
        let oldest = self.backlog.marks.front().map(|mark| mark.frame);
        match self.captures.iter().map(|capture| capture.first_frame()).chain(oldest).min() {
            Some(frame) => self.journal.iter_mut().for_each(|journal| journal.drop_before(frame)),
            None => self.journal = None,
        }
    }

    /// Gives up as much of the past as it takes for this many more bytes to fit the budget. Returns whether it gave up any.
    pub fn make_room(&mut self, bytes: u64) -> bool {
        let Some(settings) = self.frames.settings.clone().filter(|_| !self.backlog.marks.is_empty()) else {
            return false;
        };
        let marks = self.backlog.marks.len();
        if Held::total() + bytes <= budget(&settings) {
            return false;
        }
        self.jobs.collect();
        loop {
            self.copies.release_spares();
            spare_arenas::release();
            let needed = Held::total() + bytes;
            let Some(oldest) = self.backlog.marks.front().filter(|_| needed > budget(&settings)) else {
                return self.backlog.marks.len() < marks;
            };
            if self.backlog.marks.len() == 1 {
                self.rest(&settings, needed);
            } else if self.needs_oldest_mark(&settings) && oldest.frame > 0 {
                let share = time_to_keep(&settings).as_secs_f64() / oldest.time.elapsed().as_secs_f64().max(1e-3);
                self.tell_of_budget(
                    &settings,
                    (needed as f64 * share.max(1.0)) as u64,
                    "cannot hold all the frames that were asked for",
                );
            }
            self.drop_oldest_mark();
        }
    }

    fn rest(&mut self, settings: &Settings, needed: u64) {
        // A start-up may upload far more than any frame does.
        if self.frames.number > 0 {
            let length = self.backlog.pause.map_or(FIRST_PAUSE, |(_, last)| LONGEST_PAUSE.min(2 * last));
            self.backlog.pause = Some((Instant::now() + length, length));
            self.tell_of_budget(settings, needed, "cannot hold the backlog, so past frames are not being kept");
        }
    }

    fn tell_of_budget(&mut self, settings: &Settings, needed: u64, shortfall: &str) {
        if self.backlog.refused_budget.replace(budget(settings)) != Some(budget(settings)) {
            self.backlog.has_lost_a_frame = false;
            let (budget, suggested) =
                (settings.budget_mib, needed.div_ceil(1 << 20).saturating_mul(2).next_multiple_of(64));
            link::notice(format!(
                "The memory budget of {budget} MiB {shortfall}. Raise it to about {suggested} MiB, \
                 with --budget or in the launch panel. The program runs on."
            ));
        }
    }
}
