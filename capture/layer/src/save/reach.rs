//! Which objects the frames reach, and whose earlier contents they can see.

use crate::record::KeyframeId;
use crate::track::{Object, Registry, Resource, State, Swapchain};
use framelight_schema::{Call, Command, Handle, Value, f};
use framelight_state::descriptor_buffers::Dictionary;
use framelight_state::descriptor_heaps::opens_heaps;
use framelight_state::descriptors::{Descriptor, SetContents, kind};
use framelight_state::effects::{Effect, effects, has_effects};
use framelight_state::generated::{ExecutionSet, is_generated, set_writes};
use framelight_state::{Id, Objects};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::sync::Arc;

/// A copy of what the saver reads at length, so that the program need not wait for it.
pub struct Tables {
    /// The keyframe's.
    pub epoch: u64,
    pub objects: Registry,
    /// With their layouts as of the keyframe, as the sets have their contents.
    pub resources: FxHashMap<Id, Resource>,
    pub sets: FxHashMap<Id, Arc<SetContents>>,
    pub execution_sets: FxHashMap<Id, Arc<ExecutionSet>>,
    pub swapchains: FxHashMap<Id, Swapchain>,
    pub rays: crate::rays::Known,
    dictionary: Dictionary,
    pub has_forgotten_descriptors: bool,
    /// Each with its family, in the state's order.
    pub queues: Vec<(Id, u32)>,
}

impl Tables {
    pub fn at(state: &State, keyframe: KeyframeId) -> Option<Self> {
        let keyframe = state.keyframe(keyframe)?;
        let (mut resources, mut sets) = (state.resources.clone(), state.sets.clone());
        for (id, layouts) in &keyframe.layouts {
            let image = resources.get_mut(id).and_then(|resource| resource.image.as_mut());
            image.into_iter().for_each(|image| image.layouts = layouts.clone());
        }
        sets.extend(keyframe.sets.clone());
        let mut objects = state.objects.clone();
        for id in state.dead_before(keyframe.epoch) {
            objects.forget(id);
            resources.remove(&id);
            sets.remove(&id);
        }
        let queues = state.queues.iter().map(|queue| (queue.id, queue.family)).collect();
        let rays = crate::rays::Known { built: keyframe.structures.clone(), ..state.rays.known.clone() };
        Some(Self {
            epoch: keyframe.epoch,
            objects,
            rays,
            dictionary: Dictionary {
                described: state.described.ids().collect(),
                ..state.known_descriptors.dictionary()
            },
            has_forgotten_descriptors: state.known_descriptors.has_forgotten,
            resources,
            sets,
            execution_sets: keyframe.execution_sets.clone(),
            swapchains: state.swapchains.clone(),
            queues,
        })
    }

    /// Whether an object, with the resource and the memory behind it, had not been destroyed by the keyframe.
    fn is_usable(&self, id: Id) -> bool {
        let Some(object) = self.objects.get(id) else { return false };
        match object.kind {
            Handle::Buffer | Handle::Image => self.resources.get(&id).is_some_and(|resource| {
                resource.is_swapchain_image()
                    || resource.binding.is_some_and(|it| self.objects.get(it.memory).is_some())
            }),
            _ => viewed(object).all(|parent| self.is_usable(parent.id)),
        }
    }

    /// What a set held at the keyframe, without the descriptors of what had been destroyed.
    pub fn usable_contents(&self, set: Id) -> Option<SetContents> {
        let mut contents = SetContents::clone(self.sets.get(&set)?);
        let is_stale =
            |it: &mut Descriptor| [it.resource, it.sampler].iter().any(|id| *id != 0 && !self.is_usable(*id));
        for descriptor in contents.bindings.iter_mut().flat_map(|binding| &mut binding.descriptors) {
            descriptor.take_if(is_stale);
        }
        Some(contents)
    }
}

/// The objects whose contents one of these kinds shows.
fn viewed(object: &Object) -> impl Iterator<Item = &Arc<Object>> {
    let is_view = matches!(object.kind, Handle::ImageView | Handle::BufferView | Handle::Framebuffer);
    let has_contents =
        |parent: &&Arc<Object>| matches!(parent.kind, Handle::Image | Handle::Buffer | Handle::ImageView);
    object.parents.iter().filter(move |_| is_view).filter(has_contents)
}

/// For calls whose handles are already ids.
struct Identified<'a>(&'a Registry);

impl Objects for Identified<'_> {
    fn creation(&self, id: Id) -> Option<Call<'_>> {
        self.0.creation(id)
    }
}

pub struct Reach<'a> {
    tables: &'a Tables,
    /// All that goes into the file.
    pub objects: BTreeMap<Id, Arc<Object>>,
    /// What the GPU may read, each with the first queue that does.
    pub used: FxHashMap<Id, usize>,
    /// The queue of the commands that are being taken in.
    pub queue: usize,
    /// The images that were cleared before anything could read them.
    pub cleared_first: FxHashSet<Id>,
    /// What the frames' updates put in each set, and the sets that they copy into it.
    updates: FxHashMap<Id, Vec<Id>>,
    has_followed_addresses: bool,
    /// The descriptors that the frames may use, once they bind a descriptor buffer or a heap.
    pub dictionary: Option<Dictionary>,
    /// Objects from this one on were made after the frames.
    end_id: Id,
}

impl<'a> Reach<'a> {
    pub fn new(tables: &'a Tables, end_id: Id) -> Self {
        let (objects, used, cleared_first, updates) = Default::default();
        let mut reach = Self {
            tables,
            objects,
            used,
            queue: 0,
            cleared_first,
            updates,
            has_followed_addresses: false,
            dictionary: None,
            end_id,
        };
        reach.include(tables.objects.device.id);
        reach
    }

    /// Takes in a call outside a command buffer. These come first, as a set may be updated after it is bound.
    pub fn add_host_call(&mut self, call: Call) {
        if call.name().starts_with("vkDestroy") || call.name().starts_with("vkFree") {
            return;
        }
        call.arguments().visit_handles(&mut |_, id| self.include(id));
        call.created().for_each(|id| self.include(id));
        if matches!(call.command(), Command::vkCopyMemoryToImage | Command::vkCopyImageToImage) {
            self.visit(call.arguments(), true);
        } else if call.command() == Command::vkCopyImageToMemory {
            self.read(call.get(f::pCopyImageToMemoryInfo).get(f::srcImage).handle());
        }
        for (_, entry) in set_writes(call) {
            self.updates.entry(call.get(f::indirectExecutionSet).handle()).or_default().push(entry.handle());
        }
        for update in call.get(f::pDescriptorWrites).iter().chain(call.get(f::pDescriptorCopies).iter()) {
            let sources = self.updates.entry(update.get(f::dstSet).handle()).or_default();
            update.visit_handles(&mut |_, id| sources.push(id));
        }
    }

    /// Takes in the next command that the GPU ran.
    pub fn add_command(&mut self, call: Call) {
        if has_effects(call.command()) {
            effects(call, &Identified(&self.tables.objects), &mut |effect| {
                if let Effect::WriteImage { image, clears_all: true, .. } = effect
                    && !self.used.contains_key(&image)
                {
                    self.cleared_first.insert(image);
                }
            });
        }
        use Command::*;
        let binds_stored_sets = matches!(
            call.command(),
            vkCmdBindDescriptorBuffersEXT
                | vkCmdBindDescriptorBufferEmbeddedSamplersEXT
                | vkCmdBindDescriptorBufferEmbeddedSamplers2EXT
        );
        if (binds_stored_sets || opens_heaps(call)) && self.dictionary.is_none() {
            self.read_dictionary();
        }
        if is_generated(call.command()) {
            self.read_addressed();
        }
        let only_orders = matches!(
            call.command(),
            vkCmdPipelineBarrier | vkCmdPipelineBarrier2 | vkCmdWaitEvents | vkCmdWaitEvents2 | vkCmdSetEvent2
        );
        self.visit(call.arguments(), !only_orders);
    }

    fn visit(&mut self, value: Value, is_read: bool) {
        value.visit_handles(&mut |_, id| if is_read { self.read(id) } else { self.include(id) });
    }

    pub fn include(&mut self, id: Id) {
        if !self.objects.contains_key(&id) && self.tables.is_usable(id) {
            self.tables.objects.get(id).into_iter().for_each(|object| self.include_object(object));
        }
    }

    fn include_object(&mut self, object: &Arc<Object>) {
        if self.objects.insert(object.id, object.clone()).is_some() {
            return;
        }
        let tables = self.tables;
        object.parents.iter().for_each(|parent| self.include_object(parent));
        tables.resources.get(&object.id).and_then(|it| it.binding).into_iter().for_each(|it| self.include(it.memory));
        for descriptor in tables.usable_contents(object.id).iter().flat_map(SetContents::descriptors) {
            self.include(descriptor.resource);
            self.include(descriptor.sampler);
        }
    }

    pub fn read(&mut self, id: Id) {
        let tables = self.tables;
        if self.used.contains_key(&id) || !tables.is_usable(id) {
            return;
        }
        self.used.insert(id, self.queue);
        let Some(object) = tables.objects.get(id) else { return };
        self.include_object(object);
        viewed(object).for_each(|parent| self.read(parent.id));
        tables.sets.get(&id).into_iter().flat_map(|set| set.descriptors()).for_each(|it| self.read(it.resource));
        tables.execution_sets.get(&id).into_iter().flat_map(|set| set.values()).for_each(|entry| self.read(*entry));
        self.updates.remove(&id).into_iter().flatten().for_each(|source| self.read(source));
        if object.stores.uses_addresses {
            self.read_addressed();
        }
    }

    /// A descriptor buffer or a heap may hold any descriptor that the program was ever given.
    fn read_dictionary(&mut self) {
        let mut dictionary = self.tables.dictionary.clone();
        let exists = |id: &Id| *id == 0 || *id < self.end_id && self.tables.is_usable(*id);
        dictionary.entries.retain(|(_, it)| [it.resource, it.sampler].iter().all(exists));
        dictionary.entries.iter().flat_map(|(_, it)| [it.resource, it.sampler]).for_each(|id| self.read(id));
        let structures = dictionary.entries.iter().filter(|(_, it)| it.kind == kind::ACCELERATION_STRUCTURE);
        let described: FxHashSet<u64> = structures.map(|(_, it)| it.offset).collect();
        for (id, address) in &self.tables.rays.addresses {
            if *id < self.end_id && described.contains(address) {
                self.read(*id);
            }
        }
        self.read_addressed();
        dictionary.described.retain(|id| self.objects.contains_key(id));
        dictionary.described.sort_unstable();
        self.dictionary = Some(dictionary);
    }

    /// Reads every buffer that had an address during the frames. A later one may have been given the same.
    fn read_addressed(&mut self) {
        if !std::mem::replace(&mut self.has_followed_addresses, true) {
            let (tables, end_id) = (self.tables, self.end_id);
            let addressed = tables.resources.iter().filter(|(id, it)| it.address.is_some() && **id < end_id);
            addressed.for_each(|(id, _)| self.read(*id));
        }
    }
}
