//! What the program does while a capture is recorded.

use super::late_signals::LateSignals;
use super::{Kept, Numbering};
use crate::gpu::Outcome;
use crate::memory::Change;
use crate::os;
use crate::recording::Recording;
use framelight_link::{Reason, Settings};
use framelight_schema::Calls;
use framelight_state::Id;
use framelight_state::saved::Frame;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub struct Journal {
    /// The serial number of the keyframe that it starts at.
    pub keyframe: u64,
    pub reason: Reason,
    pub settings: Arc<Settings>,
    pub start: Instant,
    pub entries: Vec<Entry>,
    /// Those that have ended.
    pub frames: Vec<Frame>,
    /// As of its end.
    pub windows: Numbering,
    /// The next id at its end. Objects from this one on are no part of its frames.
    pub end_id: Id,
    /// The resources whose contents the frames' GPU work has defined.
    pub written: BTreeSet<Id>,
    pub late: LateSignals,
    /// Set once its last frame has ended, after which it stays open only for late signals.
    pub ending: Option<Ending>,
}

/// How things stood when a journal's last frame ended.
pub struct Ending {
    /// The keyframe that keeps what frames with no present wrote.
    pub keyframe: Option<u64>,
    pub written: BTreeSet<Id>,
}

pub struct Entry {
    pub thread: u32,
    pub start: Instant,
    pub duration: Duration,
    pub action: Action,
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
        change: Change,
        is_ambiguous: bool,
    },
}

/// Finds an entry again, if its journal is still open.
#[derive(Clone, Copy)]
pub struct Ticket {
    keyframe: u64,
    position: usize,
}

impl Journal {
    pub fn new(keyframe: u64, reason: Reason, settings: Arc<Settings>) -> Self {
        let (entries, frames, windows, written, late, ending) = Default::default();
        Self {
            keyframe,
            reason,
            settings,
            start: Instant::now(),
            end_id: Id::MAX,
            entries,
            frames,
            windows,
            written,
            late,
            ending,
        }
    }

    pub fn add(&mut self, start: Instant, duration: Duration, action: Action) -> Ticket {
        self.entries.push(Entry { thread: os::thread_id(), start, duration, action });
        Ticket { keyframe: self.keyframe, position: self.entries.len() - 1 }
    }

    /// For a call that takes its place in the order before it reaches the driver, and for what takes no time.
    pub fn add_now(&mut self, action: Action) -> Ticket {
        self.add(Instant::now(), Duration::ZERO, action)
    }

    /// Fills in what is known once the driver has returned.
    pub fn complete(&mut self, ticket: Ticket, duration: Duration, returned: i32) {
        if let Some(entry) = self.entries.get_mut(ticket.position).filter(|_| ticket.keyframe == self.keyframe) {
            entry.duration = duration;
            if let Action::Call { result, .. } | Action::Present { result, .. } = &mut entry.action {
                *result = returned;
            }
        }
    }
}
