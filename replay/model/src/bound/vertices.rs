//! What feeds a draw's vertex shader.

use super::IndexBuffer;
use crate::Cursor;
use ash::vk;
use framelight_shader::{Stage, Variable};

impl<'a> Cursor<'a> {
    /// The stride that a command gave a vertex binding, unless the pipeline's own is in force.
    pub(crate) fn dynamic_stride(&self, binding: u32) -> Option<u64> {
        let states = [vk::DynamicState::VERTEX_INPUT_BINDING_STRIDE, vk::DynamicState::VERTEX_INPUT_EXT];
        let is_dynamic = states.into_iter().any(|state| self.fixed().has_dynamic(state));
        self.bound().vertex_strides.get(binding as usize).copied().flatten().filter(|_| is_dynamic)
    }

    /// The vertex shader's inputs.
    pub(crate) fn vertex_variables(&self) -> impl Iterator<Item = &'a Variable> {
        let capture = self.capture;
        let stages = self.stages().filter(|stage| stage.stage == Stage::Vertex);
        stages.flat_map(move |stage| &capture.reflection(stage).inputs)
    }

    /// The one that takes this location.
    pub(crate) fn vertex_variable(&self, location: u32) -> Option<&'a Variable> {
        self.vertex_variables().find(|it| location.wrapping_sub(it.location) < it.ty.locations())
    }
}

/// `variable` is the one that takes the location.
pub(crate) fn attribute_name(variable: Option<&Variable>, location: u32) -> String {
    match variable.filter(|variable| !variable.name.is_empty()) {
        Some(it) if it.ty.locations() > 2 || location > it.location => {
            format!("{}[{}]", it.name, location - it.location)
        }
        Some(variable) => variable.name.clone(),
        None => format!("location_{location}"),
    }
}

/// In bytes. `None` for a type that no index buffer has.
pub(crate) fn index_width(index_type: vk::IndexType) -> Option<u32> {
    match index_type {
        vk::IndexType::UINT8_KHR => Some(1),
        vk::IndexType::UINT16 => Some(2),
        vk::IndexType::UINT32 => Some(4),
        _ => None,
    }
}

impl IndexBuffer {
    /// The bytes of each index. An unknown type is read as the widest.
    pub(crate) fn width(&self) -> u32 {
        index_width(vk::IndexType::from_raw(self.index_type.cast_signed())).unwrap_or(4)
    }
}
