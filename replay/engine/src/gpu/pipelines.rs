//! The engine's own pipelines and their layouts.

use super::{Gpu, Owned};
use crate::error::Result;
use ash::vk;
use std::rc::Rc;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// A driver's compiler may count on as much as a main thread has.
const STACK_SIZE: usize = 8 << 20;

impl Gpu {
    pub fn pipeline_layout(
        self: &Rc<Self>,
        flags: vk::PipelineLayoutCreateFlags,
        sets: &[vk::DescriptorSetLayout],
        constants: &[vk::PushConstantRange],
    ) -> Result<Owned> {
        let info =
            vk::PipelineLayoutCreateInfo::default().flags(flags).set_layouts(sets).push_constant_ranges(constants);
        // SAFETY: everything that the description points to outlives the call.
        self.own(unsafe { self.device.create_pipeline_layout(&info, None) })
    }

    /// # Safety
    /// `info` is valid Vulkan.
    pub unsafe fn compute_pipeline(self: &Rc<Self>, info: vk::ComputePipelineCreateInfo) -> Result<Owned> {
        // SAFETY: passed on to the caller.
        let created = unsafe { self.device.create_compute_pipelines(self.pipeline_cache, &[info], None) };
        self.own(created.map(|pipelines| pipelines[0]).map_err(|(_, code)| code))
    }

    /// # Safety
    /// `info` is valid Vulkan.
    pub unsafe fn graphics_pipeline(self: &Rc<Self>, info: vk::GraphicsPipelineCreateInfo) -> Result<Owned> {
        // SAFETY: passed on to the caller.
        let created = unsafe { self.device.create_graphics_pipelines(self.pipeline_cache, &[info], None) };
        self.own(created.map(|pipelines| pipelines[0]).map_err(|(_, code)| code))
    }

    /// # Safety
    /// Each of `infos` is valid Vulkan.
    pub unsafe fn graphics_pipelines(self: &Rc<Self>, infos: &[vk::GraphicsPipelineCreateInfo]) -> Result<Vec<Owned>> {
        let (device, cache, next) = (&self.device, self.pipeline_cache, AtomicUsize::new(0));
        let work: Vec<_> = infos.iter().map(|info| (info, OnceLock::new())).collect();
        let compile = || {
            while let Some((info, result)) = work.get(next.fetch_add(1, Ordering::Relaxed)) {
                // SAFETY: the caller vouches for the description, and the cache has a lock of its own.
                let created = unsafe { device.create_graphics_pipelines(cache, &[**info], None) };
                _ = result.set(created.map(|pipelines| pipelines[0]).map_err(|(_, code)| code));
            }
        };
        let threads = if infos.len() > 1 { thread::available_parallelism().map_or(1, usize::from) } else { 1 };
        thread::scope(|scope| {
            for _ in 1..threads.min(infos.len()) {
                // The others take the share of one that cannot start.
                _ = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, compile);
            }
            compile();
        });
        // All are owned first, so that those after a failure are destroyed too.
        let owned: Vec<_> = work.iter().filter_map(|(_, result)| Some(self.own(*result.get()?))).collect();
        owned.into_iter().collect()
    }
}
