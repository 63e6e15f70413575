//! What the layer knows of a device at all times, so that a keyframe can start at any frame.

mod described;
mod flights;
mod known_descriptors;
mod lifetime;
mod objects;
mod resources;
mod scattered;
mod stores;
mod submission;

pub use flights::{Flight, Flights, MemoryWrite};
pub use objects::{Object, Registry, next_id};
pub use resources::{Image, Resource};
pub use submission::{EVERYTHING, Submission};

use crate::crash::Watch;
use crate::device::Device;
use crate::gpu::{Gpu, Jobs, Shelf};
use crate::memory::Memory;
use crate::overlay::Overlay;
use crate::record::{Backlog, Capture, Conditions, Frames, Journal, Keyframe};
use crate::timing::own_time;
use framelight_state::Id;
use framelight_state::descriptors::SetContents;
use framelight_state::generated::ExecutionSet;
use framelight_state::saved::System;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{Arc, Weak};

pub struct State {
    pub device: Weak<Device>,
    pub gpu: Arc<Gpu>,
    pub system: System,
    pub watch: Option<Arc<Watch>>,
    pub objects: Registry,
    /// In the order in which the program first asked for them.
    pub queues: Vec<Queue>,
    /// Buffers and images.
    pub resources: FxHashMap<Id, Resource>,
    pub memories: FxHashMap<Id, Memory>,
    /// The memories that have a shadow.
    pub shadowed: Vec<Id>,
    pub sets: FxHashMap<Id, Arc<SetContents>>,
    pub known_descriptors: known_descriptors::KnownDescriptors,
    pub execution_sets: FxHashMap<Id, Arc<ExecutionSet>>,
    pub described: described::Described,
    pub set_events: FxHashSet<Id>,
    pub swapchains: FxHashMap<Id, Swapchain>,
    pub flights: Flights,
    pub rays: crate::rays::Rays,
    pub frames: Frames,
    /// Open while the backlog or a capture needs it.
    pub journal: Option<Journal>,
    pub backlog: Backlog,
    pub conditions: Conditions,
    /// Those that are not with the saver yet.
    pub captures: Vec<Capture>,
    pub keyframes: Vec<Keyframe>,
    /// Room for the keyframes' and the journal's copies.
    pub copies: Shelf,
    pub overlay: Overlay,
    /// How many keyframes have been started.
    pub epoch: u64,
    pub jobs: Jobs,
    graveyard: lifetime::Graveyard,
    /// The sets of each descriptor pool, and the buffers of each command pool.
    pooled: FxHashMap<Id, FxHashSet<Id>>,
}

pub struct Queue {
    pub handle: u64,
    pub id: Id,
    pub family: u32,
    /// The debug labels that are open, outermost first.
    pub labels: Vec<String>,
}

#[derive(Clone)]
pub struct Swapchain {
    pub window: u32,
    pub images: Vec<Id>,
    /// Whether the layer can copy to its images.
    pub is_writable: bool,
}

impl State {
    pub fn new(
        device: Weak<Device>,
        gpu: Arc<Gpu>,
        object: Arc<Object>,
        system: System,
        own_time: Arc<own_time::Account>,
        watch: Option<Arc<Watch>>,
    ) -> Self {
        let frames = Frames::new(own_time);
        Self {
            device,
            gpu,
            system,
            watch,
            objects: Registry::new(object),
            queues: Vec::new(),
            resources: FxHashMap::default(),
            memories: FxHashMap::default(),
            shadowed: Vec::new(),
            sets: FxHashMap::default(),
            known_descriptors: Default::default(),
            execution_sets: FxHashMap::default(),
            described: Default::default(),
            set_events: FxHashSet::default(),
            swapchains: FxHashMap::default(),
            flights: Flights::default(),
            rays: Default::default(),
            frames,
            journal: None,
            backlog: Backlog::default(),
            conditions: Conditions::default(),
            captures: Vec::new(),
            keyframes: Vec::new(),
            copies: Shelf::default(),
            overlay: Overlay::default(),
            epoch: 0,
            jobs: Jobs::default(),
            graveyard: lifetime::Graveyard::default(),
            pooled: FxHashMap::default(),
        }
    }

    /// A queue's position in [`Self::queues`].
    pub fn queue_index(&self, handle: u64) -> Option<usize> {
        self.queues.iter().position(|queue| queue.handle == handle)
    }

    /// Changes a descriptor set. Live keyframes keep what it held.
    pub fn change_set(&mut self, set: Id, change: impl FnOnce(&mut SetContents, &Registry)) {
        let Some(contents) = self.sets.get_mut(&set) else { return };
        for keyframe in &mut self.keyframes {
            keyframe.sets.entry(set).or_insert_with(|| contents.clone());
        }
        change(Arc::make_mut(contents), &self.objects);
    }

    pub fn set_event(&mut self, event: Id, is_set: bool) {
        if is_set {
            self.set_events.insert(event);
        } else {
            self.set_events.remove(&event);
        }
    }
}
