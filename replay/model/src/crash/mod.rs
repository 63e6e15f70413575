//! A crash dump: how far each event had got, and which contents it has.

mod fault;
mod suspect;

use crate::sections;
use crate::{Capture, EventKind};
use framelight_protocol::{
    CheckpointWay, Crash, CrashReason, CrashedThread, Error, EventProgress, NamedEvent, StackOf, ThreadPlace,
};
use framelight_schema::{Handle, f};
use framelight_state::crash::{self, CRASH_SECTION, Place, Reason, Way};
use framelight_state::saved::{Id, Trigger};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

pub(crate) struct Dump {
    saved: crash::Crash,
    /// One for each event.
    progress: Vec<EventProgress>,
    /// The indices of events.
    suspects: Vec<usize>,
    kept: FxHashSet<Id>,
}

/// `None` for any capture but a dump.
pub(crate) fn reason_of(trigger: &Trigger) -> Option<CrashReason> {
    [Reason::DeviceLost, Reason::Hang, Reason::Signal].into_iter().find(|it| it.name() == trigger.reason).map(reason)
}

fn reason(saved: Reason) -> CrashReason {
    match saved {
        Reason::DeviceLost => CrashReason::DeviceLost,
        Reason::Hang => CrashReason::Hang,
        Reason::Signal => CrashReason::Signal,
    }
}

impl Dump {
    /// A dump that has lost its section is refused, as it would replay on zeros.
    pub(crate) fn read(capture: &Capture) -> Result<Option<Self>, Error> {
        if reason_of(&capture.summary.trigger).is_none() && !capture.file.has_section(CRASH_SECTION) {
            return Ok(None);
        }
        let saved: crash::Crash = sections::read(&capture.file, CRASH_SECTION)?;
        let mut spans = FxHashMap::<u32, Range<usize>>::default();
        for (index, event) in capture.events.iter().enumerate() {
            spans.entry(event.entry).or_insert(index..index).end = index + 1;
        }
        let index_of = |suspect: &crash::Suspect| {
            let place = suspect.command.map_or(0, |command| command as usize + 1);
            spans.get(&suspect.entry)?.clone().nth(place)
        };
        let suspects = saved.suspects.iter().map(index_of).collect::<Option<_>>();
        let suspects = suspects.ok_or_else(|| Error::Damaged("it suspects a command that it does not hold".into()))?;
        let kept = saved.kept_buffers.iter().copied().collect();
        Ok(Some(Self { progress: progress_of_all(capture, &saved.unfinished, &spans), suspects, kept, saved }))
    }

    pub(crate) fn keeps(&self, buffer: Id) -> bool {
        self.kept.contains(&buffer)
    }
}

/// `spans` has the events of each entry of the journal.
fn progress_of_all(
    capture: &Capture,
    unfinished: &[crash::Progress],
    spans: &FxHashMap<u32, Range<usize>>,
) -> Vec<EventProgress> {
    let mut all = vec![EventProgress::Finished; capture.events.len()];
    let mut seen = FxHashSet::default();
    for submit in unfinished.iter().filter(|submit| seen.insert(submit.entry)) {
        let Some((own, commands)) = spans.get(&submit.entry).and_then(|span| all[span.clone()].split_first_mut())
        else {
            continue;
        };
        *own = if submit.has_started { EventProgress::Running } else { EventProgress::NotStarted };
        for (command, progress) in (0u32..).zip(commands).skip(submit.running.start as usize) {
            *progress = if command < submit.running.end { EventProgress::Running } else { EventProgress::NotStarted };
        }
    }
    // A present has no marker, but cannot overtake its queue, or the semaphores that it waits for.
    let (mut stuck_queues, mut unsignalled) = (FxHashSet::default(), FxHashSet::default());
    for (index, event) in capture.events.iter().enumerate() {
        let is_queued = matches!(event.kind, EventKind::Submit | EventKind::Present);
        let Some(call) = capture.event_call(index).filter(|_| is_queued) else { continue };
        let (queue, operation) = (call.get(f::queue).handle(), crate::events::Operation::of(call));
        if all[index] != EventProgress::Finished {
            stuck_queues.insert(queue);
            unsignalled.extend(operation.signals.iter().map(|(semaphore, _)| *semaphore));
        } else if event.kind == EventKind::Present
            && (stuck_queues.contains(&queue) || operation.waits.iter().any(|(it, _)| unsignalled.contains(it)))
        {
            all[index] = EventProgress::NotStarted;
        }
    }
    all
}

impl Capture {
    pub fn is_dump(&self) -> bool {
        self.dump.is_some()
    }

    /// Whatever would start a GPU asks this first.
    pub fn check_replayable(&self) -> Result<(), Error> {
        if !self.is_dump() {
            return Ok(());
        }
        let frame = self.summary.trigger.frame.saturating_sub(1);
        Err(Error::NotInDump(format!(
            "this takes a replay, and a crash dump replays nothing: the contents that only the GPU had are missing \
             from it. To see them, capture a frame before the crash, as with --frame {frame}"
        )))
    }

    /// The error for reading a buffer that a dump does not keep.
    pub fn missing_from_dump(&self, buffer: Id) -> Error {
        let rule = match self.dump.as_ref().map(|dump| dump.saved.reason) {
            Some(Reason::Signal) => "as the process had died",
            _ => "which keeps only small mapped buffers",
        };
        let buffer = self.link(Handle::Buffer, buffer);
        Error::NotInDump(format!("the contents of {buffer} are missing from this crash dump, {rule}"))
    }

    /// `None` unless this is a dump.
    pub fn progress(&self, event: usize) -> Option<EventProgress> {
        self.dump.as_ref()?.progress.get(event).copied()
    }

    pub(crate) fn crash(&self) -> Option<Crash> {
        let Dump { saved, suspects, .. } = self.dump.as_ref()?;
        let suspect = |&event: &usize| NamedEvent {
            at: self.event_ref(event),
            call: self.call_name(event).into(),
            labels: self.labels(event).to_vec(),
        };
        let thread = |thread: &crash::Thread| CrashedThread {
            id: thread.id,
            name: thread.name.clone(),
            last_call: thread.last_call.clone(),
            place: match thread.place {
                Place::Program => ThreadPlace::Program,
                Place::Layer => ThreadPlace::Layer,
                Place::Driver => ThreadPlace::Driver,
            },
            stack: StackOf::Id(thread.stack),
        };
        Some(Crash {
            reason: reason(saved.reason),
            text: saved.text.clone(),
            way: match saved.way {
                Way::BufferMarkers => CheckpointWay::BufferMarkers,
                Way::Checkpoints => CheckpointWay::Checkpoints,
                Way::Portable => CheckpointWay::Portable,
            },
            suspects: suspects.iter().map(suspect).collect(),
            caveats: saved.caveats.clone(),
            fault: saved.fault.as_ref().map(|fault| self.fault(fault)).map_err(String::clone),
            threads: saved.threads.iter().map(thread).collect(),
            kept_buffers: saved.kept_buffers.iter().map(|id| self.link(Handle::Buffer, *id)).collect(),
        })
    }
}
