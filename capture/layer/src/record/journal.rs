//! What the program does while it is recorded. Captures and the backlog share one journal, and each takes its frames.

use super::Kept;
use super::late_signals::LateSignals;
use crate::gl::{self, Cause};
use crate::gpu::Outcome;
use crate::held::Held;
use crate::memory::Written;
use crate::os;
use crate::recording::Recording;
use crate::timing::Timing;
use framelight_schema::Calls;
use framelight_state::Id;
use framelight_state::saved;
use framelight_state::stacks::StackId;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// An entry's position counts from the journal's start, whatever has been dropped since.
pub struct Journal {
    /// The frame that it was opened in.
    opened_in: u64,
    entries: VecDeque<Arc<Entry>>,
    first_position: usize,
    /// Those that have ended.
    frames: VecDeque<Frame>,
    /// Where the frame under way begins.
    frame_start: usize,
    /// The resources whose contents GPU work has defined, each with the position of the last entry that did.
    written: FxHashMap<Id, usize>,
    /// All that its entries have ever held.
    pub bytes_added: u64,
    /// All that they have ever run, a command buffer's commands once for each time.
    pub events_added: u64,
    pub late: LateSignals,
    /// The positions of the latest entry on a queue, and of the latest present.
    pub last_work: Option<usize>,
    pub last_present: Option<usize>,
}

#[derive(Clone)]
pub struct Frame {
    /// Without its entries and its times, and with its span on the layer's own clock.
    pub facts: saved::Frame,
    pub entries: Range<usize>,
    /// Set some frames after it has ended.
    pub timing: Arc<OnceLock<Timing>>,
}

pub struct Entry {
    pub thread: u32,
    pub stack: StackId,
    pub cause: Option<Arc<Cause>>,
    pub start: Instant,
    pub duration: Duration,
    pub action: Action,
    _held: Held,
}

/// Each `call` is one call, with ids for its handles.
pub enum Action {
    Call {
        call: Arc<Calls>,
        result: i32,
    },
    Submit {
        call: Calls,
        recordings: Vec<Arc<Recording>>,
        timing: Option<Outcome>,
        /// One for each `vkCmdCopyQueryPoolResults` that it runs.
        query_results: Vec<Option<super::QueryResults>>,
    },
    /// `shown` has each window with its image and what that held.
    Present {
        call: Calls,
        result: i32,
        shown: Vec<(u32, Id, Kept)>,
    },
    /// `contents` has what each resource held after each batch that names it.
    SparseBind {
        call: Calls,
        contents: Vec<(Id, Kept)>,
    },
    MemoryChange {
        memory: Id,
        written: Arc<Written>,
        is_ambiguous: bool,
    },
    /// An OpenGL call has begun.
    Gl(Arc<Cause>),
}

impl Action {
    pub fn call(&self) -> Option<&Calls> {
        match self {
            Self::Call { call, .. } => Some(call),
            Self::Submit { call, .. } | Self::Present { call, .. } | Self::SparseBind { call, .. } => Some(call),
            Self::MemoryChange { .. } | Self::Gl(_) => None,
        }
    }

    pub fn is_work(&self) -> bool {
        matches!(self, Self::Submit { .. } | Self::SparseBind { .. } | Self::Present { .. })
    }

    pub fn is_present(&self) -> bool {
        matches!(self, Self::Present { .. })
    }

    /// In the program's own memory. Copies that the GPU made, and writes to mappings, count themselves.
    fn size(&self) -> u64 {
        let own = match self {
            Self::Submit { recordings, .. } => recordings.iter().map(|recording| recording.size_if_new()).sum(),
            Self::Gl(cause) => cause.size(),
            _ => 0,
        };
        (size_of::<Entry>() + self.call().map_or(0, Calls::capacity) + own) as u64
    }

    fn event_count(&self) -> u64 {
        let Self::Submit { recordings, .. } = self else { return 1 };
        1 + recordings.iter().map(|recording| recording.command_count()).sum::<u64>()
    }

    fn shown_size(&self) -> u64 {
        let Self::Present { shown, .. } = self else { return 0 };
        shown.iter().map(|(_, _, kept)| kept.size()).sum()
    }
}

/// Finds an entry again, if the journal still has it.
#[derive(Clone, Copy)]
pub struct Ticket {
    opened_in: u64,
    position: usize,
}

impl Journal {
    pub fn new(opened_in: u64) -> Self {
        let (entries, frames, written, late, last_work, last_present) = Default::default();
        Self {
            opened_in,
            entries,
            first_position: 0,
            frames,
            frame_start: 0,
            written,
            bytes_added: 0,
            events_added: 0,
            late,
            last_work,
            last_present,
        }
    }

    /// The position of the next entry.
    pub fn end(&self) -> usize {
        self.first_position + self.entries.len()
    }

    pub fn add(&mut self, start: Instant, duration: Duration, action: Action) -> Ticket {
        self.last_work = action.is_work().then(|| self.end()).or(self.last_work);
        self.last_present = action.is_present().then(|| self.end()).or(self.last_present);
        let held = Held::new(action.size());
        let written = if let Action::MemoryChange { written, .. } = &action { written.size() } else { 0 };
        self.bytes_added += held.bytes() + action.shown_size() + written;
        self.events_added += action.event_count();
        let (thread, stack) = (os::thread_id(), crate::stacks::of_host_call());
        self.entries.push_back(Arc::new(Entry {
            thread,
            stack,
            cause: gl::cause(),
            start,
            duration,
            action,
            _held: held,
        }));
        Ticket { opened_in: self.opened_in, position: self.end() - 1 }
    }

    /// For a call that takes its place in the order before it reaches the driver, and for what takes no time.
    pub fn add_now(&mut self, action: Action) -> Ticket {
        self.add(Instant::now(), Duration::ZERO, action)
    }

    /// Fills in what is known once the driver has returned.
    pub fn complete(&mut self, ticket: Ticket, span: Range<Instant>, returned: i32) {
        let index = ticket.position.checked_sub(self.first_position).filter(|_| ticket.opened_in == self.opened_in);
        if let Some(entry) = index.and_then(|index| Arc::get_mut(self.entries.get_mut(index)?)) {
            (entry.start, entry.duration) = (span.start, span.end - span.start);
            if let Action::Call { result, .. } | Action::Present { result, .. } = &mut entry.action {
                *result = returned;
            }
        }
    }

    pub fn note_written(&mut self, id: Id) {
        self.written.insert(id, self.end());
    }

    pub fn note_discarded(&mut self, id: Id) {
        self.written.remove(&id);
    }

    pub fn written_since(&self, position: usize) -> impl Iterator<Item = Id> {
        self.written.iter().filter(move |(_, last)| **last >= position).map(|(id, _)| *id)
    }

    pub fn end_frame(&mut self, facts: saved::Frame, timing: Arc<OnceLock<Timing>>) {
        let end = self.end();
        let entries = std::mem::replace(&mut self.frame_start, end)..end;
        self.frames.push_back(Frame { facts, entries, timing });
    }

    pub fn frame(&self, number: u64) -> Option<&Frame> {
        self.frames.get(number.checked_sub(self.frames.front()?.facts.number)? as usize)
    }

    /// The position of a frame that has ended, or else of the one under way.
    pub fn start_of(&self, frame: u64) -> usize {
        self.frame(frame).map_or(self.frame_start, |frame| frame.entries.start)
    }

    pub fn entries_from(&self, frame: u64) -> impl Iterator<Item = &Arc<Entry>> {
        self.entries_in(self.start_of(frame)..self.end())
    }

    pub fn entries_in(&self, positions: Range<usize>) -> impl Iterator<Item = &Arc<Entry>> {
        self.entries.range(positions.start - self.first_position..positions.end - self.first_position)
    }

    /// Lets go of what a frame presented, and returns how much that was.
    pub fn forget_shown(&mut self, frame: u64) -> u64 {
        let Some(entries) = self.frame(frame).map(|frame| frame.entries.clone()) else { return 0 };
        let mut freed = 0;
        let entries = self.entries.range_mut(entries.start - self.first_position..entries.end - self.first_position);
        for entry in entries.filter_map(Arc::get_mut) {
            freed += entry.action.shown_size();
            if let Action::Present { shown, .. } = &mut entry.action {
                shown.iter_mut().for_each(|(_, _, kept)| *kept = Kept::Nothing);
            }
        }
        freed
    }

    /// Lets go of the frames before this one. The last that has ended keeps its place, without its entries.
    pub fn drop_before(&mut self, frame: u64) {
        let start = self.start_of(frame);
        if start == self.first_position && self.frames.len() < 2 {
            return;
        }
        self.entries.drain(..start - self.first_position);
        self.first_position = start;
        while self.frames.len() > 1 && self.frames.front().is_some_and(|first| first.facts.number < frame) {
            self.frames.pop_front();
        }
        self.frames.iter_mut().filter(|it| it.facts.number < frame).for_each(|it| it.entries = start..start);
        self.written.retain(|_, last| *last >= start);
        self.late.forget_before(start);
    }
}
