//! Destruction, and what outlives it: the records that a capture may need, and the contents that a keyframe has not
//! copied yet.

use super::{Object, Resource, State, next_id};
use crate::gpu::{Outcome, Readers};
use crate::held::Held;
use crate::recording::CommandBuffer;
use ash::vk::{self, Handle as _};
use framelight_schema::Handle;
use framelight_state::Id;
use std::collections::VecDeque;
use std::sync::Arc;

#[derive(Default)]
pub struct Graveyard {
    /// Destroyed while a keyframe was live or a copy under way, oldest first.
    graves: VecDeque<Grave>,
    /// Dead pipeline layouts, each with the next id at its death. A command buffer may still be submitted after one
    /// that it names is destroyed.
    layouts: Vec<(Id, Id)>,
    layouts_after_pruning: usize,
}

struct Grave {
    object: Arc<Object>,
    epoch: u64,
    /// The driver has not been told yet.
    is_put_off: bool,
    _held: Held,
}

impl State {
    pub fn add_to_pool(&mut self, object: &Object) {
        if let Some(pool) = object.parent(Handle::DescriptorPool).or(object.parent(Handle::CommandPool)) {
            self.pooled.entry(pool.id).or_default().insert(object.id);
        }
    }

    pub fn empty_pool(&mut self, pool: Id) {
        for id in self.pooled.remove(&pool).into_iter().flatten() {
            self.destroy(id);
        }
    }

    /// Notes that the program destroys an object. Returns whether the layer takes over telling the driver.
    pub fn destroy(&mut self, id: Id) -> bool {
        let Some(object) = self.objects.destroy(id) else { return false };
        let mut has_kept_contents = false;
        self.watch.iter().for_each(|watch| watch.log_destruction(id));
        match object.kind {
            Handle::RenderPass => self.watch.iter().for_each(|watch| watch.passes.remove(&self.gpu, object.handle)),
            Handle::CommandPool | Handle::DescriptorPool => self.empty_pool(id),
            Handle::CommandBuffer => CommandBuffer::remove(object.handle),
            Handle::AccelerationStructureKHR => self.rays.destroy_structure(id),
            Handle::Event => self.set_event(id, false),
            Handle::SwapchainKHR => self.destroy_swapchain(id),
            Handle::Buffer | Handle::Image => has_kept_contents = self.retire_resource(id),
            Handle::DeviceMemory => has_kept_contents = self.retire_memory(id),
            Handle::PipelineLayout => {
                self.retire_layout(id);
                return false;
            }
            _ => {}
        }
        if let Some(pool) = object.parent(Handle::DescriptorPool).or(object.parent(Handle::CommandPool)) {
            self.pooled.get_mut(&pool.id).map(|siblings| siblings.remove(&id));
        }
        let is_being_read = !self.must_go_now(id) && !self.readers_of(id).is_empty();
        if self.keyframes.is_empty() && !is_being_read {
            self.forget(id);
            return false;
        }
        let is_put_off = has_kept_contents || is_being_read;
        let held = Held::new(self.memories.get(&id).filter(|_| is_put_off).map_or(0, |memory| memory.size));
        self.graveyard.graves.push_back(Grave { object, epoch: self.epoch, is_put_off, _held: held });
        is_put_off
    }

    /// The layer's copies that may still be reading a resource, a memory or a swapchain's images.
    pub fn readers_of(&self, id: Id) -> Vec<Outcome> {
        let images = self.swapchains.get(&id).into_iter().flat_map(|swapchain| &swapchain.images);
        let resources = images.chain([&id]).filter_map(|id| self.resources.get(id)).map(|resource| &resource.readers);
        resources.chain(self.memories.get(&id).map(|memory| &memory.readers)).flat_map(Readers::pending).collect()
    }

    /// Whether its destruction cannot be put off, as the program's window or its own pages go next.
    pub fn must_go_now(&self, id: Id) -> bool {
        self.swapchains.contains_key(&id)
            || self.resources.get(&id).is_some_and(Resource::is_swapchain_image)
            || self.memories.get(&id).is_some_and(|memory| memory.is_imported)
    }

    fn destroy_swapchain(&mut self, id: Id) {
        let Some(swapchain) = self.swapchains.get(&id).cloned() else { return };
        self.frames.windows.remove_swapchain(swapchain.window);
        for image in swapchain.images {
            self.destroy(image);
        }
    }

    fn retire_layout(&mut self, id: Id) {
        self.graveyard.layouts.push((id, next_id()));
        if self.graveyard.layouts.len() < 64.max(2 * self.graveyard.layouts_after_pruning) {
            return;
        }
        let buffers = self.pooled.values().flatten().filter_map(|id| self.objects.get(*id));
        let buffers = buffers.filter(|object| object.kind == Handle::CommandBuffer);
        // SAFETY: a command buffer is only removed under the lock that is held here.
        let stamps: Vec<Id> = buffers.filter_map(|it| Some(unsafe { CommandBuffer::of(it.handle) }?.stamp())).collect();
        let is_unused = |(id, death): &mut (Id, Id)| !stamps.iter().any(|stamp| *id < *stamp && *stamp <= *death);
        // The journal may still have a recording that names one.
        let unused =
            self.graveyard.layouts.extract_if(.., is_unused).filter_map(|(id, _)| self.objects.get(id).cloned());
        let grave = |object| Grave { object, epoch: self.epoch, is_put_off: false, _held: Held::default() };
        self.graveyard.graves.extend(unused.map(grave));
        self.graveyard.layouts_after_pruning = self.graveyard.layouts.len();
    }

    fn forget(&mut self, id: Id) {
        self.objects.forget(id);
        self.forget_resource(id);
        self.sets.remove(&id);
        self.execution_sets.remove(&id);
        self.rays.forget(id);
        self.overlay.forget(id);
        self.swapchains.remove(&id);
        if self.memories.remove(&id).is_some() {
            self.shadowed.retain(|other| *other != id);
        }
    }

    /// What was destroyed before this epoch, and is still known only for the sake of an earlier keyframe.
    pub fn dead_before(&self, epoch: u64) -> impl Iterator<Item = Id> {
        self.graveyard.graves.iter().filter(move |grave| grave.epoch < epoch).map(|grave| grave.object.id)
    }

    /// Lets go of what died before the oldest keyframe that is still live, and that no copy is reading.
    pub fn clear_graves(&mut self) {
        let oldest = self.keyframes.iter().map(|keyframe| keyframe.epoch).min().unwrap_or(u64::MAX);
        let is_due = |state: &Self, it: &Grave| it.epoch < oldest && state.readers_of(it.object.id).is_empty();
        while self.graveyard.graves.front().is_some_and(|grave| is_due(self, grave))
            && let Some(Grave { object, is_put_off, .. }) = self.graveyard.graves.pop_front()
        {
            self.forget(object.id);
            let api = &self.gpu.api;
            // SAFETY: the program has destroyed it, and the layer's copies from it have finished.
            unsafe {
                match object.kind {
                    _ if !is_put_off => {}
                    Handle::Buffer => api.destroy_buffer(vk::Buffer::from_raw(object.handle), None),
                    Handle::Image => api.destroy_image(vk::Image::from_raw(object.handle), None),
                    _ => api.free_memory(vk::DeviceMemory::from_raw(object.handle), None),
                }
            }
        }
    }

    /// Frees all that the layer holds. The device is idle and about to go.
    pub fn shut_down(&mut self) {
        self.journal = None;
        (self.jobs, self.backlog, self.captures, self.copies, self.overlay) = Default::default();
        self.keyframes.clear();
        self.rays = Default::default();
        self.drop_shadows();
        self.clear_graves();
        for pool in self.pooled.keys().copied().collect::<Vec<_>>() {
            self.empty_pool(pool);
        }
        self.gpu.mark_destroyed();
    }
}
