//! The device as it was at one moment. Starting a keyframe copies no resource: each is copied just before it first
//! changes, or else when a save asks for it.

use crate::gpu::{Job, Outcome, Slot, Snapshot, Staging, copy_resources, obstacle, staged_size};
use crate::memory::KeptMemory;
use crate::track::{Resource, State};
use ash::vk;
use framelight_state::Id;
use framelight_state::descriptors::SetContents;
use framelight_state::generated::ExecutionSet;
use framelight_state::layouts::Layouts;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const LAYOUT_PREINITIALIZED: u32 = 8;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct KeyframeId(u64);

/// Copies that are made for one save, and that no other keyframe is to hold on to.
pub struct ReadBack {
    pub keyframe: KeyframeId,
    pub staging: Arc<Staging>,
}

/// The maps hold what has changed since. All else is still as the device has it.
#[derive(Clone)]
pub struct Keyframe {
    pub id: KeyframeId,
    /// The epoch that it began.
    pub epoch: u64,
    pub contents: FxHashMap<Id, Kept>,
    pub layouts: FxHashMap<Id, Layouts>,
    pub sets: FxHashMap<Id, Arc<SetContents>>,
    pub memory: FxHashMap<Id, KeptMemory>,
    pub structures: Arc<FxHashMap<Id, crate::rays::Built>>,
    pub execution_sets: FxHashMap<Id, Arc<ExecutionSet>>,
    /// Of the sparse resources that have been bound anew since.
    pub pages: FxHashMap<Id, Arc<framelight_state::sparse::Pages>>,
    pub set_events: FxHashSet<Id>,
    pub open_labels: Vec<(Id, Vec<String>)>,
}

/// What a resource held.
#[derive(Clone)]
pub enum Kept {
    Copy(Snapshot),
    /// Nothing that means anything, or nothing that is wanted any more.
    Nothing,
    /// It could not be copied, for this reason.
    Missing(String),
}

impl Kept {
    pub fn size(&self) -> u64 {
        if let Self::Copy(snapshot) = self { snapshot.size() } else { 0 }
    }
}

impl Keyframe {
    pub fn copied_bytes(&self) -> u64 {
        self.contents.values().map(Kept::size).sum()
    }
}

impl KeyframeId {
    fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

impl State {
    /// It holds the mapped memory as of the last scan.
    pub fn start_keyframe(&mut self) -> KeyframeId {
        let id = KeyframeId::new();
        self.epoch += 1;
        let (contents, layouts, sets, memory) = Default::default();
        self.keyframes.push(Keyframe {
            id,
            epoch: self.epoch,
            contents,
            layouts,
            sets,
            memory,
            structures: self.rays.known.built.clone(),
            execution_sets: self.execution_sets.clone(),
            pages: FxHashMap::default(),
            set_events: self.set_events.clone(),
            open_labels: self.queues.iter().map(|queue| (queue.id, queue.labels.clone())).collect(),
        });
        self.shadow_all();
        id
    }

    /// Another of the same moment, which shares the copies so far. A save uses its keyframe up.
    pub fn duplicate_keyframe(&mut self, original: KeyframeId) -> Option<KeyframeId> {
        let id = KeyframeId::new();
        self.keyframes.push(Keyframe { id, ..self.keyframe(original)?.clone() });
        Some(id)
    }

    pub fn keyframe(&self, id: KeyframeId) -> Option<&Keyframe> {
        self.keyframes.iter().find(|keyframe| keyframe.id == id)
    }

    pub fn keyframe_mut(&mut self, id: KeyframeId) -> Option<&mut Keyframe> {
        self.keyframes.iter_mut().find(|keyframe| keyframe.id == id)
    }

    pub fn release_keyframe(&mut self, id: KeyframeId) {
        self.keyframes.retain(|keyframe| keyframe.id != id);
        if self.keyframes.is_empty() {
            self.drop_shadows();
            self.copies = Default::default();
            crate::spare_arenas::release();
        }
        self.clear_graves();
    }

    /// Whether a keyframe would lose something if these bytes of a resource changed now.
    pub fn lacks(&self, keyframe: &Keyframe, id: Id, bytes: &Range<u64>) -> bool {
        let Some(resource) = self.resources.get(&id) else { return false };
        let is_in_shadow = || {
            let place = resource.place_of(bytes).filter(|_| resource.image.is_none());
            place.is_some_and(|(memory, range)| self.needs_gpu_copy(keyframe, memory, range).is_empty())
        };
        // A shader that picks from an array of a swapchain's images only seems to write those that it does not own.
        !resource.image.as_ref().is_some_and(|image| image.is_with_display)
            && resource.predates(keyframe.epoch)
            && !keyframe.contents.contains_key(&id)
            && !is_in_shadow()
    }

    /// The resources to copy before these changes: those changed, and all that share their memory.
    pub fn endangered_by(&self, changes: impl Iterator<Item = (Id, Range<u64>)>) -> Vec<Id> {
        let mut endangered = Vec::new();
        for (id, bytes) in changes.filter(|_| !self.keyframes.is_empty()) {
            let overlapped = self.overlapped_by(id, &bytes).map(|other| (other, crate::track::EVERYTHING));
            for (id, bytes) in overlapped.chain([(id, bytes.clone())]) {
                if self.keyframes.iter().any(|keyframe| self.lacks(keyframe, id, &bytes)) {
                    endangered.push(id);
                }
            }
        }
        endangered.sort_unstable();
        endangered.dedup();
        endangered
    }

    /// The room that copies of these resources take.
    pub fn size_of_copies(&self, ids: &[Id]) -> u64 {
        ids.iter().filter_map(|id| self.resources.get(id)).map(staged_size).sum()
    }

    /// Notes that a job uses a resource, which must then outlive it.
    pub fn note_reader(&mut self, id: Id, outcome: &Outcome) {
        let Some(resource) = self.resources.get_mut(&id) else { return };
        resource.readers.add(outcome);
        for memory in resource.memories() {
            self.memories.entry(memory).and_modify(|memory| memory.readers.add(outcome));
        }
    }

    /// Copies resources as they are now, for each keyframe that has no copy of them, and returns the copies with the
    /// command buffer that takes them. That must run on the job's queue before anything later.
    pub fn preserve(
        &mut self,
        ids: &[Id],
        job: &mut Result<Job, vk::Result>,
        read_back: Option<ReadBack>,
    ) -> (Vec<Kept>, Option<vk::CommandBuffer>) {
        ids.iter().for_each(|id| self.shadow_if_preinitialized(*id));
        let queue = job.as_ref().map(|job| self.gpu.families[job.family as usize].queue_flags).unwrap_or_default();
        let (only, mut shelf) = (read_back.as_ref().map(|it| it.keyframe), std::mem::take(&mut self.copies));
        let decided: Vec<Result<&Resource, Kept>> = ids.iter().map(|id| self.source(*id, queue)).collect();
        let sources: Vec<&Resource> = decided.iter().flatten().copied().collect();

        let record = || {
            let size = sources.iter().map(|resource| staged_size(resource)).sum();
            let own =
                read_back.filter(|it| it.staging.size >= size).map(|it| Slot { block: it.staging, offset: 0, size });
            let slot = own.map_or_else(|| shelf.take(&self.gpu, size), Ok)?;
            let job = job.as_mut().map_err(|error| *error)?;
            // SAFETY: `source` gave only resources that the driver still has, and that can be copied on this queue.
            let (buffer, snapshots) =
                job.record(|job, buffer| unsafe { copy_resources(job, buffer, slot, &sources) })?;
            Ok::<_, vk::Result>((buffer, snapshots?))
        };
        let recorded = (!sources.is_empty()).then(record);
        let buffer = recorded.iter().flatten().map(|(buffer, _)| *buffer).next();
        let mut copies: Box<dyn Iterator<Item = Kept>> = match recorded {
            Some(Err(error)) => Box::new(std::iter::repeat(Kept::Missing(format!("it could not be copied: {error}")))),
            recorded => Box::new(recorded.into_iter().flatten().flat_map(|(_, snapshots)| snapshots).map(Kept::Copy)),
        };
        let kept: Vec<Kept> =
            decided.into_iter().filter_map(|decision| decision.err().or_else(|| copies.next())).collect();

        self.copies = shelf;
        for (id, kept) in ids.iter().zip(&kept) {
            if let Kept::Copy(snapshot) = kept {
                self.note_reader(*id, &snapshot.outcome);
            }
            let predates =
                |keyframe: &&mut Keyframe| self.resources.get(id).is_some_and(|it| it.predates(keyframe.epoch));
            for keyframe in
                self.keyframes.iter_mut().filter(predates).filter(|it| only.is_none_or(|only| it.id == only))
            {
                keyframe.contents.entry(*id).or_insert_with(|| kept.clone());
            }
        }
        (kept, buffer)
    }

    /// The resource, if there is something to copy from it, and otherwise what stands for its contents.
    fn source(&self, id: Id, queue: vk::QueueFlags) -> Result<&Resource, Kept> {
        let resource = self.resources.get(&id).ok_or(Kept::Nothing)?;
        if !resource.is_swapchain_image() && !resource.is_bound() {
            return Err(Kept::Nothing);
        }
        if resource.memories().any(|memory| self.memories.get(&memory).is_none_or(|memory| memory.is_gone)) {
            let reason = "a part of it is bound to memory that has been freed";
            return Err(if resource.sparse.is_some() { Kept::Missing(reason.into()) } else { Kept::Nothing });
        }
        match &resource.image {
            Some(image) if image.is_overwritten || image.layouts.is_undefined() => Err(Kept::Nothing),
            Some(image) => {
                obstacle(&self.gpu, image, queue).map_or(Ok(resource), |reason| Err(Kept::Missing(reason.into())))
            }
            None => Ok(resource),
        }
    }

    /// The GPU cannot read an image in that layout, but its memory can be mapped.
    fn shadow_if_preinitialized(&mut self, id: Id) {
        if let Some(Resource { image: Some(image), binding: Some(binding), .. }) = self.resources.get(&id)
            && image.linear.is_some()
            && image.layouts == Layouts::uniform(LAYOUT_PREINITIALIZED)
            && let memory = binding.memory
            && self.objects.is_alive(memory)
            && self.map(memory).is_ok()
        {
            self.shadow(memory);
        }
    }
}
