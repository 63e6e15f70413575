//! Graphics pipelines that are described but not yet made, so that several can be compiled at once.

use crate::error::Result;
use crate::gpu::{Gpu, Owned};
use ash::vk;
use std::any::Any;
use std::cell::OnceCell;
use std::rc::Rc;

/// What a description points to.
#[derive(Default)]
pub(super) struct Parts(Vec<Box<dyn Any>>);

impl Parts {
    /// The pointer is good for as long as the parts are.
    pub fn hold<T: 'static>(&mut self, part: T) -> *const T {
        self.hold_all(vec![part])
    }

    pub fn hold_all<T: 'static>(&mut self, parts: Vec<T>) -> *const T {
        let start = parts.as_ptr();
        self.0.push(Box::new(parts));
        start
    }
}

pub(super) type Ordered = Rc<OnceCell<Owned>>;

#[derive(Default)]
pub(super) struct Orders(Vec<(vk::GraphicsPipelineCreateInfo<'static>, Parts, Ordered)>);

impl Orders {
    /// # Safety
    /// `info` is valid Vulkan, and leads only into `parts`, the replay's capture and the replay's objects.
    pub unsafe fn add(&mut self, info: vk::GraphicsPipelineCreateInfo<'static>, parts: Parts) -> Ordered {
        self.0.push_mut((info, parts, Ordered::default())).2.clone()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The replay that they were described for is alive, as `gpu` is borrowed from it.
    pub fn fill(&mut self, gpu: &Rc<Gpu>) -> Result<()> {
        let orders = std::mem::take(&mut self.0);
        let infos: Vec<_> = orders.iter().map(|(info, ..)| *info).collect();
        // SAFETY: each was vouched for when it was added, and its parts are still here.
        let pipelines = unsafe { gpu.graphics_pipelines(&infos) }?;
        orders.iter().zip(pipelines).for_each(|((.., ordered), pipeline)| drop(ordered.set(pipeline)));
        Ok(())
    }
}
