//! Submits that wait for a timeline value or an event which nothing has signalled yet.
//!
//! Such a submit reads what the program writes up to the signal, even when that comes after the frame's end. So the
//! journal stays open until then, and what the submit depends on is moved in front of it.

use super::{Action, Entry, Frame, Journal};
use crate::track::{Flight, State};
use ash::vk;
use framelight_schema::{Command, Handle, Struct, f};
use framelight_state::{Id, Objects};
use std::ops::Range;
use std::sync::Arc;

/// The positions are in the journal.
#[derive(Default)]
pub struct LateSignals {
    /// A submit, with the semaphore and the value that it still waits for.
    awaited: Vec<(usize, u64, u64)>,
    awaited_events: Vec<(usize, Id)>,
    released: Vec<Release>,
}

struct Release {
    waiter: usize,
    signaller: usize,
    /// The very value was signalled, from which a replay can tell the order within one frame.
    is_exact: bool,
}

impl LateSignals {
    /// Whether any of the entries at these positions still waits.
    pub fn holds_up(&self, positions: Range<usize>) -> bool {
        self.awaited.iter().any(|(waiter, ..)| positions.contains(waiter))
            || self.awaited_events.iter().any(|(waiter, _)| positions.contains(waiter))
    }

    pub fn forget_before(&mut self, position: usize) {
        self.awaited.retain(|(waiter, ..)| *waiter >= position);
        self.awaited_events.retain(|(waiter, _)| *waiter >= position);
        self.released.retain(|release| release.waiter >= position);
    }

    pub fn wait_for_events(&mut self, waiter: usize, events: &[Id]) {
        self.awaited_events.extend(events.iter().map(|event| (waiter, *event)));
    }

    pub fn set_event(&mut self, signaller: usize, event: Id) {
        let released = self.awaited_events.extract_if(.., |(_, awaited)| *awaited == event);
        self.released.extend(released.map(|(waiter, _)| Release { waiter, signaller, is_exact: false }));
    }

    pub fn signal(&mut self, signaller: usize, semaphore: u64, value: u64) {
        let released = self.awaited.extract_if(.., |(_, awaited, wanted)| *awaited == semaphore && *wanted <= value);
        self.released.extend(released.map(|(waiter, _, wanted)| Release {
            waiter,
            signaller,
            is_exact: wanted == value,
        }));
    }
}

impl State {
    /// Notes the semaphores of a batch whose submit will be the journal's next entry.
    pub fn note_semaphores(&mut self, batch: &Flight) {
        let Some(position) = self.journal.as_ref().map(Journal::end) else { return };
        let early = batch.waits.iter().filter(|(semaphore, value)| self.is_unsignalled(*semaphore, *value));
        let early: Vec<_> = early.map(|(semaphore, value)| (position, *semaphore, *value)).collect();
        let Some(journal) = &mut self.journal else { return };
        journal.late.awaited.extend(early);
        batch.signals.iter().for_each(|(semaphore, value)| journal.late.signal(position, *semaphore, *value));
    }

    /// Forgets the waits that something outside the program has ended.
    pub fn forget_ended_waits(&mut self) {
        let Some(mut awaited) = self.journal.as_mut().map(|it| std::mem::take(&mut it.late.awaited)) else { return };
        awaited.retain(|(_, semaphore, value)| self.is_unsignalled(*semaphore, *value));
        self.journal.iter_mut().for_each(|journal| journal.late.awaited.append(&mut awaited));
    }

    fn is_unsignalled(&self, semaphore: u64, value: u64) -> bool {
        let is_timeline = self.objects.creation(self.objects.id(Handle::Semaphore, semaphore)).is_some_and(|call| {
            let kind = call.get(f::pCreateInfo).next(Struct::VkSemaphoreTypeCreateInfo).get(f::semaphoreType);
            kind.i32() == vk::SemaphoreType::TIMELINE.as_raw()
        });
        let Some(device) = self.device.upgrade().filter(|_| is_timeline) else { return false };
        let mut current = 0u64;
        // SAFETY: it is a timeline semaphore, and its destruction has to pass the lock that is held here.
        unsafe { device.invoke(Command::vkGetSemaphoreCounterValue, &[semaphore, (&raw mut current) as u64]) };
        current < value && !self.flights.will_signal(semaphore, value)
    }
}

fn queue_of_submit(entry: &Entry) -> Option<u64> {
    let Action::Submit { call, .. } = &entry.action else { return None };
    Some(call.get(0)?.get(f::queue).handle())
}

fn updates_descriptors(entry: &Entry) -> bool {
    let Action::Call { call, .. } = &entry.action else { return false };
    call.get(0).is_some_and(|call| call.name().starts_with("vkUpdateDescriptorSet"))
}

impl Journal {
    /// Some frames, with positions in the entries that come with them. Each early submit follows what it waited for.
    pub fn in_order(&self, frames: &[Frame]) -> (Vec<Arc<Entry>>, Vec<Frame>) {
        let start = frames.first().map_or(self.end(), |first| first.entries.start);
        let entries: Vec<_> = self.entries_in(start..self.end()).cloned().collect();
        let shifted = |it: &Frame| Frame { entries: it.entries.start - start..it.entries.end - start, ..it.clone() };
        let mut frames: Vec<Frame> = frames.iter().map(shifted).collect();
        let frame_of = |position: usize| frames.partition_point(|frame| frame.entries.end <= position);
        // Each entry goes just before the one that was at this position.
        let mut places: Vec<usize> = (0..entries.len()).collect();
        for release in self.late.released.iter().filter(|release| release.waiter >= start) {
            let (waiter, signaller) = (release.waiter - start, release.signaller - start);
            let Some(last) = entries.get(signaller).filter(|_| frame_of(waiter) < frames.len()) else { continue };
            if release.is_exact && frame_of(waiter) == frame_of(signaller) {
                continue;
            }
            let (queue, waiting) = (queue_of_submit(last), queue_of_submit(&entries[waiter]));
            let passed = entries.get(waiter + 1..signaller).unwrap_or_default().iter();
            let mut after_others =
                passed.skip_while(|it| queue_of_submit(it).is_none_or(|other| Some(other) == waiting));
            if after_others.any(|it| matches!(it.action, Action::MemoryChange { .. })) {
                crate::link::notice(
                    "A submit waited for a later signal. What the program wrote meanwhile is replayed before other \
                     queues' submits too, so `verify` may differ.",
                );
            }
            for position in waiter + 1..=signaller {
                let entry = &entries[position];
                if position == signaller
                    || matches!(entry.action, Action::MemoryChange { .. })
                    || queue.is_some() && (queue_of_submit(entry) == queue || updates_descriptors(entry))
                {
                    places[position] = places[position].min(places[waiter]);
                }
            }
        }
        let mut placed: Vec<_> = places.into_iter().zip(0usize..).zip(entries).collect();
        placed.sort_by_key(|&((place, position), _)| (place, place == position));
        for frame in &mut frames {
            let moved = |edge: usize| placed.partition_point(|((place, _), _)| *place < edge);
            frame.entries = moved(frame.entries.start)..moved(frame.entries.end);
        }
        let end = frames.last().map_or(0, |last| last.entries.end);
        (placed.into_iter().take(end).map(|(_, entry)| entry).collect(), frames)
    }
}
