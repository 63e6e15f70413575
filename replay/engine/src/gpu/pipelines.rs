//! The engine's own pipelines and their layouts.

use super::{Gpu, Owned};
use crate::error::Result;
use crate::parallel;
use ash::vk;
use std::rc::Rc;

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
        self.own(only(unsafe { self.device.create_compute_pipelines(self.pipeline_cache, &[info], None) }))
    }

    /// # Safety
    /// `info` is valid Vulkan.
    pub unsafe fn graphics_pipeline(self: &Rc<Self>, info: vk::GraphicsPipelineCreateInfo) -> Result<Owned> {
        // SAFETY: passed on to the caller.
        self.own(only(unsafe { self.device.create_graphics_pipelines(self.pipeline_cache, &[info], None) }))
    }

    /// Compiles them all at once.
    ///
    /// # Safety
    /// Each of `infos` is valid Vulkan.
    pub unsafe fn graphics_pipelines(self: &Rc<Self>, infos: &[vk::GraphicsPipelineCreateInfo]) -> Result<Vec<Owned>> {
        let (device, cache) = (&self.device, self.pipeline_cache);
        let mut work: Vec<_> = infos.iter().map(|info| (info, Err(vk::Result::ERROR_UNKNOWN))).collect();
        let threads = if infos.len() > 1 { parallel::processors() } else { 1 };
        parallel::for_each(&mut work, threads, |(info, result)| {
            // SAFETY: the caller vouches for the description, and the cache has a lock of its own.
            *result = only(unsafe { device.create_graphics_pipelines(cache, &[**info], None) });
        });
        // All are owned first, so that those after a failure are destroyed too.
        let owned: Vec<_> = work.into_iter().map(|(_, result)| self.own(result)).collect();
        owned.into_iter().collect()
    }
}

fn only(created: Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>) -> Result<vk::Pipeline, vk::Result> {
    created.map(|pipelines| pipelines[0]).map_err(|(_, code)| code)
}
