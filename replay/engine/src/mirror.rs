//! Reads the schema's values as ash's structs.

use ash::vk;
use framelight_schema::{Struct, Value};

/// An ash struct with the layout of one of the schema's.
pub trait Mirror: Copy + Default {
    const NAME: Struct;
}

macro_rules! mirrors {
    ($($name:ident => $mirror:ty,)*) => {
        $(impl Mirror for $mirror {
            const NAME: Struct = Struct::$name;
        })*
    };
}

mirrors! {
    VkApplicationInfo => vk::ApplicationInfo<'_>,
    VkExtent3D => vk::Extent3D,
    VkImageSubresourceLayers => vk::ImageSubresourceLayers,
    VkOffset3D => vk::Offset3D,
    VkPipelineDepthStencilStateCreateInfo => vk::PipelineDepthStencilStateCreateInfo<'_>,
    VkPipelineMultisampleStateCreateInfo => vk::PipelineMultisampleStateCreateInfo<'_>,
    VkPipelineRasterizationStateCreateInfo => vk::PipelineRasterizationStateCreateInfo<'_>,
    VkPipelineShaderStageCreateInfo => vk::PipelineShaderStageCreateInfo<'_>,
    VkPushConstantRange => vk::PushConstantRange,
    VkRect2D => vk::Rect2D,
    VkSamplerCreateInfo => vk::SamplerCreateInfo<'_>,
    VkSamplerCustomBorderColorCreateInfoEXT => vk::SamplerCustomBorderColorCreateInfoEXT<'_>,
    VkShaderCreateInfoEXT => vk::ShaderCreateInfoEXT<'_>,
}

/// The elements of an array, or none if they are of another type. Their pointers lead into the value's call.
pub fn all<T: Mirror>(value: Value<'_>) -> &[T] {
    // SAFETY: the value holds that very struct.
    if value.struct_name() == Some(T::NAME) { unsafe { value.as_slice() } } else { &[] }
}

/// A shallow copy of a struct, or the default for a null pointer.
pub fn one<T: Mirror>(value: Value) -> T {
    all(value).first().copied().unwrap_or_default()
}
