//! The launcher's copy of a device: its objects, and all calls since the oldest frame that still matters.

use crate::log::{self, Moment, Record, Start, Stop};
use crate::objects::{Death, Encoded, Objects};
use framelight_link::Board;
use framelight_schema::{Call, f};
use framelight_state::descriptors::SetContents;
use framelight_state::stacks::Table;
use framelight_state::{Id, saved};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::rc::Rc;

/// Beyond this, a frame that goes on and on loses its oldest finished calls.
const MOST_BYTES: usize = 128 << 20;

pub struct Mirror {
    pub(crate) board: Board,
    position: usize,
    pub(crate) start: Option<Box<Start>>,
    pub(crate) stacks: Table,
    pub(crate) objects: Objects,
    /// As they were before the first entry.
    pub(crate) sets: FxHashMap<Id, SetContents>,
    pub(crate) open_labels: Vec<(Id, Vec<String>)>,
    /// What each command buffer holds now.
    recordings: FxHashMap<Id, Rc<Recording>>,
    pub(crate) entries: VecDeque<Entry>,
    /// How many entries have been dropped. A *position* counts those too.
    pub(crate) dropped: usize,
    bytes: usize,
    pub(crate) has_cut_a_frame: bool,
    /// Those that have ended.
    pub(crate) frames: VecDeque<Frame>,
    /// The number of the frame under way.
    pub(crate) frame: u64,
    /// By batch: its submit's position, and how many checkpoints it has.
    pub(crate) unfinished: FxHashMap<u32, (usize, u64)>,
    pub(crate) last_time_ns: u64,
    tally: Tally,
    has_standing_stop: bool,
    is_closed: bool,
}

/// What the GPU has been seen to finish.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub batches: u64,
    pub checkpoints: u64,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, more: Self) {
        self.batches = self.batches.saturating_add(more.batches);
        self.checkpoints = self.checkpoints.saturating_add(more.checkpoints);
    }
}

pub(crate) struct Recording {
    pub log: log::Recording,
    pub secondaries: Vec<Rc<Recording>>,
    checkpoints: u64,
}

pub(crate) struct Entry {
    pub call: Rc<Encoded>,
    pub moment: Moment,
    pub result: i32,
    pub batches: Vec<Batch>,
    bytes: usize,
}

pub(crate) struct Batch {
    pub number: u32,
    pub queue_slot: u32,
    pub recordings: Vec<Rc<Recording>>,
}

pub(crate) struct Frame {
    pub facts: saved::Frame,
    /// The position after its last entry.
    pub end: usize,
    open_labels: Vec<(Id, Vec<String>)>,
}

impl Mirror {
    pub fn new(board: Board) -> Self {
        let (start, stacks, objects, sets, open_labels, recordings, entries, frames, unfinished) = Default::default();
        Self {
            board,
            position: 0,
            start,
            stacks,
            objects,
            sets,
            open_labels,
            recordings,
            entries,
            dropped: 0,
            bytes: 0,
            has_cut_a_frame: false,
            frames,
            frame: 0,
            unfinished,
            last_time_ns: 0,
            tally: Tally::default(),
            has_standing_stop: false,
            is_closed: false,
        }
    }

    /// Takes in what the layer has written, up to the next report of a loss or a hang. With that comes whether it
    /// tells more of a stop that was reported before, as when a hang ends in a loss.
    pub fn catch_up(&mut self) -> Option<(Box<Stop>, bool)> {
        while let Some(bytes) = self.board.take(&mut self.position) {
            match postcard::from_bytes(&bytes) {
                Ok(Record::Stopped(stop)) => {
                    self.last_time_ns = stop.time_ns;
                    return Some((stop, std::mem::replace(&mut self.has_standing_stop, true)));
                }
                Ok(record) => self.apply(record),
                Err(_) => {}
            }
        }
        None
    }

    /// Whether a loss, or a hang that has not ended, was reported.
    pub fn has_standing_stop(&self) -> bool {
        self.has_standing_stop
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    pub fn tally(&self) -> Tally {
        self.tally
    }

    /// Of a process's devices, the one for which this is greatest has most to say about its death.
    pub fn relevance(&self) -> (bool, u64) {
        (!self.unfinished.is_empty(), self.last_time_ns)
    }

    pub(crate) fn end(&self) -> usize {
        self.dropped + self.entries.len()
    }

    fn apply(&mut self, record: Record) {
        match record {
            Record::Start(start) => (self.frame, self.start) = (start.frame, Some(start)),
            Record::Stacks(mut more) => {
                self.stacks.modules.append(&mut more.modules);
                self.stacks.stacks.append(&mut more.stacks);
            }
            Record::Call { call, stack, made, moment, result, batches } => {
                let call = Rc::new(Encoded { bytes: call, stack });
                for made in made {
                    self.objects.add(&made, &call);
                    self.sets.extend(made.contents.map(|contents| (made.id, contents)));
                }
                moment.into_iter().for_each(|moment| self.add_entry(call.clone(), moment, result, &batches));
            }
            Record::Bound(id, detail) => _ = self.objects.known.get_mut(&id).map(|object| object.detail = detail),
            Record::Named(id, name) => _ = self.objects.known.get_mut(&id).map(|object| object.name = name),
            Record::Destroyed { object, stack, moment } => {
                self.recordings.remove(&object);
                self.objects.destroy(object, Death { frame: self.frame, moment, stack }, self.end());
            }
            Record::Recorded(log) => {
                let secondaries = self.recordings_of(&log.secondaries);
                let checkpoints = log.checkpoints.len() as u64 + checkpoints_of(&secondaries);
                self.recordings.insert(log.command_buffer, Rc::new(Recording { log, secondaries, checkpoints }));
            }
            Record::Finished(batch) => {
                if let Some((_, checkpoints)) = self.unfinished.remove(&batch) {
                    self.tally += Tally { batches: 1, checkpoints };
                }
            }
            Record::FrameEnded { frame, open_labels } => {
                self.frame = frame.number.saturating_add(1);
                self.frames.push_back(Frame { facts: *frame, end: self.end(), open_labels });
                self.drop_old_frames();
            }
            Record::Resumed => self.has_standing_stop = false,
            Record::Closed => self.is_closed = true,
            Record::Stopped(_) => {}
        }
    }

    fn recordings_of(&self, command_buffers: &[Id]) -> Vec<Rc<Recording>> {
        command_buffers.iter().filter_map(|id| self.recordings.get(id).cloned()).collect()
    }

    fn add_entry(&mut self, call: Rc<Encoded>, moment: Moment, result: i32, batches: &[log::Batch]) {
        let batch = |batch: &log::Batch| Batch {
            number: batch.number,
            queue_slot: batch.queue_slot.unwrap_or(u32::MAX),
            recordings: self.recordings_of(&batch.command_buffers),
        };
        let batches: Vec<Batch> = batches.iter().map(batch).collect();
        let position = self.end();
        let followed = batches.iter().filter(|batch| batch.queue_slot != u32::MAX);
        self.unfinished.extend(followed.map(|it| (it.number, (position, checkpoints_of(&it.recordings)))));
        let recorded = batches.iter().flat_map(|batch| &batch.recordings).map(|it| it.log.calls.0.len());
        let bytes = size_of::<Entry>() + call.bytes.0.len() + recorded.sum::<usize>();
        self.bytes += bytes;
        self.last_time_ns = self.last_time_ns.max(moment.span_ns.end);
        self.entries.push_back(Entry { call, moment, result, batches, bytes });
        if self.bytes > MOST_BYTES {
            let (mut end, mut bytes) = (self.dropped, self.bytes);
            for entry in self.entries.iter().take(self.first_unfinished() - self.dropped) {
                if bytes > MOST_BYTES / 2 {
                    (end, bytes) = (end + 1, bytes - entry.bytes);
                }
            }
            self.has_cut_a_frame |= end > self.dropped;
            self.drop_before(end);
        }
    }

    fn first_unfinished(&self) -> usize {
        self.unfinished.values().map(|(position, _)| *position).min().unwrap_or(self.end())
    }

    /// Keeps the frames that have unfinished work, or else the last that has ended, and one before to compare with.
    fn drop_old_frames(&mut self) {
        let first_unfinished = self.first_unfinished();
        while self.frames.len() > 2
            && self.frames[1].end <= first_unfinished
            && let Some(frame) = self.frames.pop_front()
        {
            self.has_cut_a_frame &= frame.end < self.dropped;
            self.drop_before(frame.end);
            self.open_labels = frame.open_labels;
        }
    }

    fn drop_before(&mut self, position: usize) {
        while self.dropped < position
            && let Some(entry) = self.entries.pop_front()
        {
            (self.dropped, self.bytes) = (self.dropped + 1, self.bytes - entry.bytes);
            // Other calls need not be decoded. The wire form begins with a count, a length and the command's name.
            if entry.call.bytes.0.get(2..).is_some_and(|rest| rest.starts_with(b"vkUpdateDescriptorSet")) {
                entry.call.decode().iter().for_each(|call| self.update_sets(call));
            }
        }
        let forgotten = self.objects.forget_before(self.dropped);
        forgotten.iter().for_each(|id| _ = self.sets.remove(id));
    }

    fn update_sets(&mut self, call: Call) {
        struct Identified;
        impl framelight_state::Objects for Identified {
            fn creation(&self, _: Id) -> Option<Call<'_>> {
                None
            }
        }
        for write in call.get(f::pDescriptorWrites).iter() {
            self.sets.get_mut(&write.get(f::dstSet).handle()).into_iter().for_each(|it| it.write(write, &Identified));
        }
        for copy in call.get(f::pDescriptorCopies).iter() {
            if let Some(source) = self.sets.get(&copy.get(f::srcSet).handle()).cloned() {
                self.sets.get_mut(&copy.get(f::dstSet).handle()).into_iter().for_each(|it| it.copy(copy, &source));
            }
        }
    }
}

fn checkpoints_of(recordings: &[Rc<Recording>]) -> u64 {
    recordings.iter().fold(0, |sum, recording| sum.saturating_add(recording.checkpoints))
}
