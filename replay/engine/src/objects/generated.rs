//! What device-generated commands need of the replay's objects. Their own layouts and execution sets are not made.

use super::Handles;
use crate::error::Result;
use crate::gpu::{Gpu, Owned};
use crate::mirror;
use ash::vk;
use framelight_schema::{Call, Struct, f};
use std::rc::Rc;

/// The flags that let a pipeline and a shader object into an execution set.
pub const PIPELINE_INDIRECT_BINDABLE: u64 = 1 << 38;
pub const SHADER_INDIRECT_BINDABLE: u32 = 1 << 7;

/// The pipeline layout that an indirect commands layout describes in place of naming one.
pub fn described_layout(gpu: &Rc<Gpu>, creation: Call, handles: &Handles) -> Result<Option<Owned>> {
    let info = creation.get(f::pCreateInfo).next(Struct::VkPipelineLayoutCreateInfo).present();
    let layout = info.map(|info| {
        let sets: Vec<_> = info.get(f::pSetLayouts).iter().map(|layout| handles.get(layout.handle())).collect();
        let flags = vk::PipelineLayoutCreateFlags::from_raw(info.get(f::flags).u32());
        gpu.pipeline_layout(flags, &sets, mirror::all(info.get(f::pPushConstantRanges)))
    });
    layout.transpose()
}
