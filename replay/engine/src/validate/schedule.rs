//! What each batch of command buffers waits for, and what the host does.
//!
//! The capture starts with work in flight and semaphores in any state, and has no swapchain here. So each wait is
//! traced to the batch that satisfies it, and stands as a link between the two. That orders the same work, never
//! blocks for ever, and is understood by layers that know no timeline semaphores.

use ash::vk;
use framelight_model::Capture;
use framelight_schema::{Call, Command, Handle, Struct, Value, f};
use framelight_state::Id;
use framelight_state::saved::{Action, Detail};
use rustc_hash::FxHashMap;
use std::ops::Range;

const ALL_COMMANDS: u64 = vk::PipelineStageFlags2::ALL_COMMANDS.as_raw();
/// The batch that stands for the display's use of swapchain images before the first frame.
pub const DISPLAY: usize = 0;

#[derive(Clone, Default)]
pub struct Batch {
    pub command_buffers: usize,
    /// Positions in [`Schedule::links`].
    pub waits: Vec<usize>,
    pub signals: Vec<usize>,
}

/// One wait for one signal, with the stages of each.
pub struct Link {
    pub signal_stages: u64,
    pub wait_stages: u64,
}

#[derive(Default)]
pub struct Schedule {
    /// In the order in which they run.
    pub batches: Vec<Batch>,
    pub links: Vec<Link>,
    /// By event.
    pub submitted: FxHashMap<usize, Range<usize>>,
    /// By event, the last batch that the program then knows to have finished.
    pub finished: FxHashMap<usize, usize>,
    /// The images that [`DISPLAY`] holds, each with the event that acquires it.
    pub first_acquires: Vec<(Id, usize)>,
}

/// A batch, and the stages of it that a signal follows.
type Source = (usize, u64);

/// A semaphore as a batch names it.
#[derive(Clone, Copy)]
struct Point {
    semaphore: Id,
    value: u64,
    stages: u64,
}

struct Planner<'a> {
    capture: &'a Capture,
    schedule: Schedule,
    binary: FxHashMap<Id, Vec<Source>>,
    timelines: FxHashMap<Id, Vec<(u64, Source)>>,
    /// By swapchain image, what its last present waited for.
    presented: FxHashMap<Id, Vec<Source>>,
    /// By event, the batch that an acquire follows.
    acquired: FxHashMap<usize, usize>,
}

impl Schedule {
    pub fn of(capture: &Capture) -> Self {
        let (binary, timelines, presented, acquired) = Default::default();
        let schedule = Self { batches: vec![Batch::default()], ..Self::default() };
        let mut planner = Planner { capture, schedule, binary, timelines, presented, acquired };
        let host_events = (0..capture.events.len()).filter(|event| capture.events[*event].run.is_none());
        let mut calls: Vec<_> = host_events.filter_map(|event| Some((event, capture.event_call(event)?))).collect();
        calls.iter().for_each(|&(event, call)| planner.link(event, call));
        // A submit may have moved behind the signal that it waits for, but the host saw things in its own order.
        calls.sort_by_key(|(event, _)| capture.events[*event].entry);
        planner.follow_host(&calls);
        planner.schedule
    }
}

impl Planner<'_> {
    fn link(&mut self, event: usize, call: Call) {
        let first = self.schedule.batches.len();
        for info in call.get(f::pSubmits).or(call.get(f::pBindInfo)).iter() {
            let index = self.schedule.batches.len();
            let command_buffers = info.get(f::pCommandBuffers).or(info.get(f::pCommandBufferInfos)).len();
            self.schedule.batches.push(Batch { command_buffers, ..Batch::default() });
            for point in points(info, f::pWaitSemaphores, f::pWaitSemaphoreValues, f::pWaitSemaphoreInfos) {
                for (signaller, signal_stages) in self.take_sources(point) {
                    self.schedule.batches[signaller].signals.push(self.schedule.links.len());
                    self.schedule.batches[index].waits.push(self.schedule.links.len());
                    self.schedule.links.push(Link { signal_stages, wait_stages: point.stages });
                }
            }
            for point in points(info, f::pSignalSemaphores, f::pSignalSemaphoreValues, f::pSignalSemaphoreInfos) {
                if self.capture.is_timeline(point.semaphore) {
                    self.timelines.entry(point.semaphore).or_default().push((point.value, (index, point.stages)));
                } else {
                    self.binary.insert(point.semaphore, vec![(index, point.stages)]);
                }
            }
        }
        if self.schedule.batches.len() > first {
            self.schedule.submitted.insert(event, first..self.schedule.batches.len());
        }
        if call.command() == Command::vkQueuePresentKHR {
            let semaphores = call.get(f::pPresentInfo).get(f::pWaitSemaphores).iter();
            let mut sources: Vec<_> = semaphores.filter_map(|it| self.binary.remove(&it.handle())).flatten().collect();
            if sources.is_empty() {
                sources.push((first - 1, ALL_COMMANDS));
            }
            self.presented.extend(self.capture.presents_of(event).map(|shown| (shown.image, sources.clone())));
        } else if let Some(index) = call.get(f::pImageIndex).present().filter(|_| self.result_of(event) >= 0) {
            self.acquire(event, call.get(f::pAcquireInfo).or(call.arguments()), index.u32());
        }
    }

    /// An image comes back from the display no sooner than what its last present waited for.
    fn acquire(&mut self, event: usize, info: Value, index: u32) {
        let swapchain = info.get(f::swapchain).handle();
        let is_wanted =
            |detail: &Detail| matches!(detail, Detail::SwapchainImage { swapchain: it } if *it == swapchain);
        let image = self.capture.objects_of(Handle::Image).find(|it| it.index == index && is_wanted(&it.detail));
        let is_refused =
            [vk::Result::TIMEOUT, vk::Result::NOT_READY].map(vk::Result::as_raw).contains(&self.result_of(event));
        let Some(image) = image.filter(|_| !is_refused) else { return };
        let sources = self.presented.remove(&image.id).unwrap_or_else(|| {
            self.schedule.first_acquires.push((image.id, event));
            vec![(DISPLAY, ALL_COMMANDS)]
        });
        self.acquired.extend(sources.iter().map(|(batch, _)| (event, *batch)).max());
        self.binary.insert(info.get(f::semaphore).handle(), sources);
    }

    fn take_sources(&mut self, point: Point) -> Vec<Source> {
        if self.capture.is_timeline(point.semaphore) {
            return self.signaller(point.semaphore, point.value).into_iter().collect();
        }
        self.binary.remove(&point.semaphore).unwrap_or_default()
    }

    /// What has run once a timeline has a value. A larger signal counts only if the value cannot have been reached
    /// before the capture, which a smaller one proves.
    fn signaller(&self, semaphore: Id, wanted: u64) -> Option<Source> {
        let signals = self.timelines.get(&semaphore)?;
        let &(value, source) = signals.iter().filter(|(value, _)| *value <= wanted).max_by_key(|(value, _)| *value)?;
        let larger = signals.iter().filter(|(other, _)| value < wanted && *other > wanted).min_by_key(|(it, _)| *it);
        Some(larger.map_or(source, |(_, source)| *source))
    }

    /// An event or a query may tell a program of finished work unseen. But one that resets a fence, records a command buffer
    /// anew or puts a buffer in the place of another has to know that their work is done.
    fn follow_host(&mut self, calls: &[(usize, Call)]) {
        use Command::*;
        let capture = self.capture;
        // The last batch by fence, by queue and by command buffer, with that one's recording.
        let (mut fences, mut queues) = (FxHashMap::<Id, usize>::default(), FxHashMap::<Id, usize>::default());
        let mut command_buffers = FxHashMap::<Id, (u32, usize)>::default();
        for &(event, call) in calls {
            let of_fences = |list: Value| list.iter().filter_map(|fence| fences.get(&fence.handle()).copied()).max();
            let mut finished = match call.command() {
                _ if self.result_of(event) != vk::Result::SUCCESS.as_raw() => None,
                vkWaitForFences | vkResetFences => of_fences(call.get(f::pFences)),
                vkGetFenceStatus | vkDestroyFence => of_fences(call.get(f::fence)),
                vkQueueWaitIdle => queues.get(&call.get(f::queue).handle()).copied(),
                vkDeviceWaitIdle => queues.values().copied().max(),
                vkDestroyBuffer if self.is_replaced(call.get(f::buffer).handle()) => queues.values().copied().max(),
                vkWaitSemaphores | vkGetSemaphoreCounterValue => {
                    let info = call.get(f::pWaitInfo);
                    let values = info.get(f::pValues).or(call.get(f::pValue));
                    let points = info.get(f::pSemaphores).or(call.get(f::semaphore)).iter().zip(values.iter());
                    points.filter_map(|(it, value)| Some(self.signaller(it.handle(), value.u64())?.0)).max()
                }
                _ => None,
            };
            let queue = call.get(f::queue).handle();
            let own = self.schedule.submitted.get(&event).map(|batches| batches.end - 1);
            queues.extend(own.map(|batch| (queue, batch)));
            // A submit of nothing signals its fence after all that came before.
            let fence = call.get(f::pAcquireInfo).or(call.arguments()).get(f::fence).handle();
            let signaller = self.acquired.get(&event).or(queues.get(&queue));
            fences.extend(signaller.filter(|_| fence != 0).map(|batch| (fence, *batch)));
            let action = &capture.manifest.journal[capture.events[event].entry as usize].action;
            if let (Action::Submit { recordings, .. }, Some(batch)) = (action, own) {
                for &recording in recordings {
                    let id = capture.manifest.recordings[recording as usize].command_buffer;
                    let before = command_buffers.insert(id, (recording, batch));
                    finished = finished.max(before.filter(|(other, _)| *other != recording).map(|(_, batch)| batch));
                }
            }
            self.schedule.finished.extend(finished.map(|batch| (event, batch)));
        }
    }

    /// Whether a later buffer overlaps this one.
    fn is_replaced(&self, buffer: Id) -> bool {
        let Some(old) = self.capture.binding(buffer) else { return false };
        let later = self.capture.objects_of(Handle::Buffer).filter(|other| other.id > buffer);
        later.filter_map(|other| self.capture.binding(other.id)).any(|new| {
            new.memory == old.memory
                && new.offset < old.offset.saturating_add(old.size)
                && old.offset < new.offset.saturating_add(new.size)
        })
    }

    fn result_of(&self, event: usize) -> i32 {
        match self.capture.manifest.journal[self.capture.events[event].entry as usize].action {
            Action::Call { result, .. } => result,
            _ => 0,
        }
    }
}

/// A batch's waits or signals, from the fields of either generation of submits.
fn points(batch: Value, semaphores: f, values: f, infos: f) -> Vec<Point> {
    let values = batch.next(Struct::VkTimelineSemaphoreSubmitInfo).get(values);
    let stages = if semaphores == f::pWaitSemaphores { batch.get(f::pWaitDstStageMask) } else { Value::NULL };
    let old = batch.get(semaphores).iter().enumerate().map(|(index, semaphore)| Point {
        semaphore: semaphore.handle(),
        value: values.at(index).u64(),
        stages: stages.at(index).present().map_or(ALL_COMMANDS, Value::u64),
    });
    let new = batch.get(infos).iter().map(|info| Point {
        semaphore: info.get(f::semaphore).handle(),
        value: info.get(f::value).u64(),
        stages: info.get(f::stageMask).u64(),
    });
    old.chain(new).collect()
}
