//! The words of `VK_EXT_descriptor_heap`. What a heap's bytes mean is in the same dictionary as for descriptor buffers.

use crate::descriptors::kind;
use framelight_schema::{Call, Command, Struct, f};

/// The types of descriptor that a heap can hold.
pub const KINDS: [u32; 9] = [
    kind::SAMPLER,
    kind::SAMPLED_IMAGE,
    kind::STORAGE_IMAGE,
    kind::UNIFORM_TEXEL_BUFFER,
    kind::STORAGE_TEXEL_BUFFER,
    kind::UNIFORM_BUFFER,
    kind::STORAGE_BUFFER,
    kind::INPUT_ATTACHMENT,
    kind::ACCELERATION_STRUCTURE,
];

/// `VkDescriptorMappingSourceEXT`.
pub mod source {
    pub const CONSTANT_OFFSET: u32 = 0;
    pub const PUSH_INDEX: u32 = 1;
    pub const INDIRECT_INDEX: u32 = 2;
    pub const INDIRECT_INDEX_ARRAY: u32 = 3;
    pub const HEAP_DATA: u32 = 4;
    pub const PUSH_DATA: u32 = 5;
    pub const PUSH_ADDRESS: u32 = 6;
    pub const INDIRECT_ADDRESS: u32 = 7;
    pub const SHADER_RECORD_ADDRESS: u32 = 10;
}

/// In `VkPipelineCreateFlags2`.
pub const PIPELINE_FLAG: u64 = 1 << 36;
/// In `VkShaderCreateFlagsEXT`.
pub const SHADER_FLAG: u64 = 1 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Heap {
    Resources,
    Samplers,
}

impl Heap {
    pub fn bound_by(command: Command) -> Option<Self> {
        match command {
            Command::vkCmdBindResourceHeapEXT => Some(Self::Resources),
            Command::vkCmdBindSamplerHeapEXT => Some(Self::Samplers),
            _ => None,
        }
    }

    pub fn holding(kind: u32) -> Self {
        if kind == kind::SAMPLER { Self::Samplers } else { Self::Resources }
    }
}

/// Whether a command gives later shaders a way to resources by a heap or by push data.
pub fn opens_heaps(call: Call) -> bool {
    match call.command() {
        Command::vkBeginCommandBuffer => {
            let inherited = call.get(f::pBeginInfo).get(f::pInheritanceInfo);
            !inherited.next(Struct::VkCommandBufferInheritanceDescriptorHeapInfoEXT).is_null()
        }
        command => command == Command::vkCmdPushDataEXT || Heap::bound_by(command).is_some(),
    }
}
