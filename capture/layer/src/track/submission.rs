//! What a batch of command buffers will do, and applying that to the state.

use super::{Image, MemoryWrite, State, stores};
use crate::recording::Recording;
use framelight_schema::{Call, Command, Handle, f};
use framelight_state::effects::{Effect, effects};
use framelight_state::generated::writes_by_address;
use framelight_state::{Id, Objects};
use std::ops::Range;
use std::sync::Arc;

pub const EVERYTHING: Range<u64> = 0..u64::MAX;
const IMAGE_CREATE_ALIAS: u32 = 0x400;

#[derive(Default)]
pub struct Submission {
    /// In order, each with whether it is sure to happen in full. A shader's stores are not.
    effects: Vec<(Effect, bool)>,
    labels: Vec<Label>,
    /// For each `vkCmdCopyQueryPoolResults`, the position of the first effect after its own.
    pub query_copies: Vec<usize>,
    /// The events that it waits for and that nothing has set so far, which leaves them to the host.
    pub unset_events: Vec<Id>,
}

enum Label {
    Begin(String),
    Insert(String),
    End,
}

impl Label {
    fn of(call: Call) -> Option<Self> {
        let info = call.get(f::pLabelInfo).or(call.get(f::pMarkerInfo));
        let name = || info.get(f::pLabelName).or(info.get(f::pMarkerName)).str().into_owned();
        use Command::*;
        match call.command() {
            vkCmdBeginDebugUtilsLabelEXT | vkQueueBeginDebugUtilsLabelEXT | vkCmdDebugMarkerBeginEXT => {
                Some(Self::Begin(name()))
            }
            vkCmdInsertDebugUtilsLabelEXT | vkCmdDebugMarkerInsertEXT => Some(Self::Insert(name())),
            vkCmdEndDebugUtilsLabelEXT | vkQueueEndDebugUtilsLabelEXT | vkCmdDebugMarkerEndEXT => Some(Self::End),
            _ => None,
        }
    }
}

impl Submission {
    pub fn of(recordings: &[Arc<Recording>], state: &State) -> Self {
        let mut submission = Self::default();
        recordings.iter().for_each(|recording| submission.read(recording, state));
        submission
    }

    /// A label on the queue itself.
    pub fn of_queue_call(call: Call) -> Self {
        Self { labels: Label::of(call).into_iter().collect(), ..Self::default() }
    }

    fn read(&mut self, recording: &Recording, state: &State) {
        let mut secondaries = recording.secondaries.iter();
        let mut storing_stages = 0;
        for call in recording.noted.iter().filter_map(|position| recording.calls.get(*position as usize)) {
            match call.command() {
                Command::vkCmdBindPipeline | Command::vkCmdBindShadersEXT => {
                    let mut bound = call.get(f::pipeline).or(call.get(f::pShaders)).iter();
                    if bound.any(|it| state.objects.named_by(it).is_some_and(|it| !it.stores.is_empty())) {
                        storing_stages |= stores::stages_bound_by(call);
                    }
                }
                Command::vkCmdExecuteGeneratedCommandsEXT => {
                    storing_stages |= stores::of_execution_set(call, state).next().map_or(0, |_| u64::MAX)
                }
                command if writes_by_address(command) => {
                    self.effects.extend(stores::by_address(state).map(|effect| (effect, false)))
                }
                Command::vkCmdExecuteCommands => {
                    let executed = secondaries.by_ref().take(call.get(f::pCommandBuffers).len());
                    executed.for_each(|secondary| self.read(secondary, state));
                }
                command => {
                    let is_certain = command != Command::vkCmdBindTransformFeedbackBuffersEXT;
                    effects(call, &state.objects, &mut |effect| self.effects.push((effect, is_certain)));
                    self.labels.extend(Label::of(call));
                    self.note_unset_events(call, state);
                    self.query_copies
                        .extend((command == Command::vkCmdCopyQueryPoolResults).then_some(self.effects.len()));
                }
            }
        }
        if storing_stages != 0 {
            stores::find(recording, storing_stages, state, &mut |effect| self.effects.push((effect, false)));
        }
    }

    fn note_unset_events(&mut self, call: Call, state: &State) {
        let waits = matches!(call.command(), Command::vkCmdWaitEvents | Command::vkCmdWaitEvents2);
        for id in waits.then(|| call.get(f::pEvents).iter()).into_iter().flatten().map(|it| state.objects.id_of(it)) {
            let latest = self.effects.iter().rev().find_map(|(effect, _)| match effect {
                Effect::SetEvent { event, is_set } if *event == id => Some(*is_set),
                _ => None,
            });
            self.unset_events.extend((!latest.unwrap_or_else(|| state.set_events.contains(&id))).then_some(id));
        }
    }

    pub fn has_label(&self, wanted: &str) -> bool {
        self.labels.iter().any(|label| matches!(label, Label::Begin(name) | Label::Insert(name) if name == wanted))
    }

    /// The windows whose images it is sure to write.
    pub fn windows_drawn(&self, state: &State) -> Vec<u32> {
        let window_of = |(effect, is_certain): &(Effect, bool)| {
            let (Effect::WriteImage { image, .. }, true) = (effect, is_certain) else { return None };
            Some(state.swapchains.get(&state.resources.get(image)?.image.as_ref()?.swapchain?)?.window)
        };
        self.effects.iter().filter_map(window_of).collect()
    }

    /// What it writes to buffers, from this position among its effects.
    pub fn buffer_writes_from(&self, effect: usize) -> impl Iterator<Item = (Id, Range<u64>)> {
        self.effects[effect..].iter().filter_map(|(effect, _)| match effect {
            Effect::WriteBuffer { buffer, range } => Some((*buffer, range.clone())),
            _ => None,
        })
    }

    /// The resources that it changes, each with the bytes concerned. Moving an image's layout may change its bytes.
    pub fn changes(&self, state: &State) -> impl Iterator<Item = (Id, Range<u64>)> {
        let is_released =
            |id: &Id| state.resources.get(id).and_then(|it| it.image.as_ref()).is_some_and(Image::is_released);
        self.effects.iter().filter_map(move |(effect, _)| match effect {
            // It can be copied only once it has been acquired, which keeps its texels.
            Effect::Transition { image, .. } if is_released(image) => None,
            Effect::WriteImage { image, .. } | Effect::Transition { image, .. } => Some((*image, EVERYTHING)),
            Effect::WriteBuffer { buffer, range } => Some((*buffer, range.clone())),
            Effect::Discard { .. } | Effect::SetEvent { .. } => None,
        })
    }
}

impl State {
    /// Moves the state past a submission, and returns what it writes in memory that the program can map.
    pub fn apply(&mut self, submission: Submission, queue: usize) -> Vec<MemoryWrite> {
        let labels = &mut self.queues[queue].labels;
        for label in submission.labels {
            match label {
                // A program that never ends its labels must not fill the memory.
                Label::Begin(name) if labels.len() < 256 => labels.push(name),
                Label::Begin(_) | Label::Insert(_) => {}
                Label::End => drop(labels.pop()),
            }
        }
        let mut writes = Vec::new();
        for (effect, is_certain) in submission.effects {
            match effect {
                Effect::WriteImage { image, .. } => writes.extend(self.write(image, EVERYTHING, is_certain, queue)),
                Effect::WriteBuffer { buffer, range } => writes.extend(self.write(buffer, range, is_certain, queue)),
                Effect::Discard { image } => self.journal.iter_mut().for_each(|it| it.note_discarded(image)),
                Effect::SetEvent { event, is_set } => self.set_event(event, is_set),
                Effect::Transition { image: id, range, layout, family } => {
                    let Some(resource) = self.resources.get_mut(&id) else { continue };
                    let Some(image) = &mut resource.image else { continue };
                    for keyframe in &mut self.keyframes {
                        keyframe.layouts.entry(id).or_insert_with(|| image.layouts.clone());
                    }
                    image.layouts.set(&image.info, &range, layout);
                    // This is how a program takes back an image whose memory another has used.
                    image.is_overwritten = false;
                    let family = family.filter(|family| *family != self.queues[queue].family);
                    image.change_hands(range, family.is_some_and(|family| family != ash::vk::QUEUE_FAMILY_IGNORED));
                    let taker = self.queues.iter().position(|other| Some(other.family) == family);
                    resource.home = taker.or(Some(queue));
                }
            }
        }
        writes.dedup();
        writes
    }

    fn write(&mut self, id: Id, bytes: Range<u64>, is_certain: bool, queue: usize) -> Option<MemoryWrite> {
        if is_certain {
            for other in self.overlapped_by(id, &bytes).collect::<Vec<_>>() {
                self.overwrite(other);
            }
        }
        self.journal.iter_mut().for_each(|journal| journal.note_written(id));
        let resource = self.resources.get_mut(&id)?;
        resource.home = Some(queue);
        resource.image.iter_mut().for_each(|image| image.is_overwritten &= !is_certain);

        // The program may be writing other texels of a linear image meanwhile.
        let is_certain = is_certain && !(resource.is_linear() && resource.image.is_some());
        // An optimal image's bytes matter only to the buffers that share them.
        let (memory, range) =
            resource.place_of(&bytes).filter(|_| resource.is_linear() || !resource.overlaps.is_empty())?;
        self.memories.get(&memory).filter(|memory| memory.is_host_visible())?;
        for keyframe in &mut self.keyframes {
            keyframe.memory.entry(memory).or_default().gpu_written.insert(range.clone());
        }
        Some(MemoryWrite { memory, range, is_certain })
    }

    /// Notes that the host has copied to an image.
    pub fn write_from_host(&mut self, id: Id) {
        for other in self.overlapped_by(id, &EVERYTHING).collect::<Vec<_>>() {
            self.overwrite(other);
        }
        let Some(image) = self.image_mut(id) else { return };
        image.is_overwritten = false;
        self.journal.iter_mut().for_each(|journal| journal.note_written(id));
    }

    /// Notes that something else has been written over a resource.
    pub fn overwrite(&mut self, id: Id) {
        self.image_mut(id).into_iter().for_each(|it| it.is_overwritten = it.info.flags & IMAGE_CREATE_ALIAS == 0);
    }

    /// One image of a swapchain, after its window.
    pub fn swapchain_image(&self, swapchain: u64, index: u32) -> Option<(u32, Id)> {
        let swapchain = self.swapchains.get(&self.objects.id(Handle::SwapchainKHR, swapchain))?;
        Some((swapchain.window, *swapchain.images.get(index as usize)?))
    }
}
