//! Streams what the program does to the launcher.

use super::Watch;
use super::watcher::COPY_PERIOD;
use crate::recording::Recording;
use crate::track::{Object, State};
use crate::{link, os, stacks, timing};
use framelight_crash::log::{self, Bytes, Made, Moment, Record};
use framelight_link::Board;
use framelight_schema::Calls;
use framelight_state::Id;
use framelight_state::saved::{self, Detail};
use framelight_state::stacks::{StackId, Table};
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Instant;

pub(super) struct Log {
    /// Taken away once a record has been lost, as those after it would mislead.
    board: Mutex<Option<Arc<Board>>>,
    /// How much of the process's table has been sent. The lock comes before the table's.
    sent_modules: Mutex<usize>,
    sent_stacks: AtomicU32,
}

impl Log {
    pub fn new(board: Arc<Board>) -> Self {
        Self { board: Mutex::new(Some(board)), sent_modules: Mutex::new(0), sent_stacks: 0.into() }
    }

    pub fn append(&self, record: &Record) {
        let Ok(bytes) = postcard::to_stdvec(record) else { return };
        let lost = self.board.lock().take_if(|board| board.append(&bytes).is_err());
        if lost.is_some() {
            link::notice("Framelight fell too far behind the program, so a crash will leave no dump. Relaunch it.");
        }
    }
}

fn moment(span: Range<Instant>) -> Moment {
    Moment { thread: os::thread_id(), span_ns: timing::nanoseconds(span.start)..timing::nanoseconds(span.end) }
}

fn encode(calls: &Calls) -> Bytes {
    Bytes(framelight_schema::encode(calls.iter()))
}

impl Watch {
    pub fn log_start(&self, state: &State, summary: saved::Summary) {
        let copied_every_ms = self.markers.are_copied().then_some(COPY_PERIOD.as_millis() as u64);
        let (way, frame, time_ns) = (self.extensions.way(), state.frames.number, timing::now());
        self.log.append(&Record::Start(Box::new(log::Start { summary, way, frame, time_ns, copied_every_ms })));
        let device = &state.objects.device;
        device.parents.iter().chain([device]).for_each(|object| self.log_object(state, object));
    }

    /// Sends a call's stack before the driver gets the call, in case that is where the process dies.
    #[inline]
    pub fn log_stack(&self, stack: StackId) {
        if stack > self.log.sent_stacks.load(Relaxed) {
            self.log_new_stacks();
        }
    }

    #[cold]
    fn log_new_stacks(&self) {
        let mut sent_modules = self.log.sent_modules.lock();
        let known = stacks::known();
        let Table { modules, stacks } = &known.table;
        let sent_stacks = self.log.sent_stacks.load(Relaxed) as usize;
        let more = Table { modules: modules[*sent_modules..].to_vec(), stacks: stacks[sent_stacks..].to_vec() };
        let counts = (modules.len(), stacks.len() as u32);
        drop(known);
        self.log.append(&Record::Stacks(more));
        *sent_modules = counts.0;
        self.log.sent_stacks.store(counts.1, Relaxed);
    }

    /// An object whose creation is no event.
    pub fn log_object(&self, state: &State, object: &Object) {
        self.log_stack(object.stack);
        let (call, made) = (encode(&object.created_by), vec![made(state, object)]);
        self.log.append(&Record::Call {
            call,
            stack: object.stack,
            made,
            moment: None,
            result: 0,
            batches: Vec::new(),
        });
    }

    /// `call` has ids for its handles.
    pub fn log_call(&self, call: &Calls, span: Range<Instant>, result: i32) {
        self.log_event(call, span, result, Vec::new(), Vec::new());
    }

    pub fn log_creation(
        &self,
        state: &State,
        call: &Calls,
        span: Range<Instant>,
        result: i32,
        objects: &[Arc<Object>],
    ) {
        let images = objects.iter().filter_map(|it| state.swapchains.get(&it.id)).flat_map(|it| &it.images);
        let all = objects.iter().chain(images.filter_map(|id| state.objects.get(*id)));
        self.log_event(call, span, result, all.map(|object| made(state, object)).collect(), Vec::new());
    }

    /// Comes before the driver has the call.
    pub fn log_submit(&self, call: &Calls, start: Instant, batches: Vec<log::Batch>) {
        self.log_event(call, start..start, 0, Vec::new(), batches);
    }

    fn log_event(&self, call: &Calls, span: Range<Instant>, result: i32, made: Vec<Made>, batches: Vec<log::Batch>) {
        let (call, stack, moment) = (encode(call), stacks::of_host_call(), Some(moment(span)));
        self.log.append(&Record::Call { call, stack, made, moment, result, batches });
    }

    pub fn log_binding(&self, state: &State, id: Id) {
        state.objects.get(id).into_iter().for_each(|object| self.log.append(&Record::Bound(id, detail(state, object))));
    }

    pub fn log_name(&self, object: &Object) {
        self.log.append(&Record::Named(object.id, object.name.lock().clone()));
    }

    pub fn log_destruction(&self, object: Id) {
        let now = Instant::now();
        self.log.append(&Record::Destroyed { object, stack: stacks::of_host_call(), moment: moment(now..now) });
    }

    pub fn log_recording(&self, recording: &Recording) {
        self.log.append(&Record::Recorded(log::Recording {
            command_buffer: recording.command_buffer,
            calls: encode(&recording.calls),
            stamp: recording.stamp,
            stacks: recording.stacks.clone(),
            secondaries: recording.secondaries.iter().map(|secondary| secondary.command_buffer).collect(),
            slot: recording.checkpoints.lease.as_ref().map(|lease| lease.slot),
            checkpoints: recording.checkpoints.positions.clone(),
            inlined: recording.checkpoints.inlined.clone(),
            moment: Moment { thread: recording.thread, span_ns: recording.span_ns.clone() },
        }));
    }

    pub fn log_frame_end(&self, state: &State, frame: &saved::Frame) {
        state.swapchains.keys().for_each(|swapchain| self.log_binding(state, *swapchain));
        let presents = state.frames.windows.numbering().arrange(&frame.presents);
        let frame = Box::new(saved::Frame { presents, ..frame.clone() });
        let open_labels = state.queues.iter().map(|queue| (queue.id, queue.labels.clone())).collect();
        self.log.append(&Record::FrameEnded { frame, open_labels });
    }
}

fn made(state: &State, object: &Object) -> Made {
    Made {
        id: object.id,
        kind: object.kind,
        handle: object.handle,
        index: object.index,
        parents: object.parents.iter().map(|parent| parent.id).collect(),
        detail: detail(state, object),
        contents: state.sets.get(&object.id).map(|contents| (**contents).clone()),
    }
}

fn detail(state: &State, object: &Object) -> Detail {
    let window = state.swapchains.get(&object.id).map(|it| state.frames.windows.numbering().number(it.window));
    let family = state.queues.iter().find(|queue| queue.id == object.id).map(|queue| queue.family);
    object.detail(state.resources.get(&object.id), window, family)
}
