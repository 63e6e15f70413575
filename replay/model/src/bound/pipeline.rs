//! A pipeline together with the libraries that it links.

use super::settings::Part;
use crate::Capture;
use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Subset};
use framelight_schema::{Handle, Name, Struct, Value, f};
use framelight_state::saved::Id;

/// Real pipelines link at most four libraries, or for ray tracing some hundreds.
const MAX_LIBRARIES: usize = 4096;
/// Vulkan has fewer than a hundred, and none may be listed twice.
const MAX_DYNAMIC_STATES: usize = 256;

#[derive(Clone)]
pub struct Pipeline<'a> {
    /// Its own creation info, then its libraries', each with the subsets of graphics state that it gives.
    pieces: Vec<(Id, Value<'a>, Subset)>,
    dynamic: Vec<vk::DynamicState>,
}

impl Capture {
    pub fn pipeline(&self, id: Id) -> Option<Pipeline<'_>> {
        let info_of = |id| self.object_of(Handle::Pipeline, id).map(|object| self.create_info(object));
        info_of(id)?;
        let mut pipeline = Pipeline { pieces: Vec::new(), dynamic: Vec::new() };
        let mut waiting = vec![id];
        let mut room = MAX_LIBRARIES;
        while let Some(id) = waiting.pop() {
            let Some(info) = info_of(id) else { continue };
            let libraries = info.next(Struct::VkPipelineLibraryCreateInfoKHR).or(info.get(f::pLibraryInfo));
            let libraries = libraries.get(f::pLibraries);
            waiting.extend(libraries.iter().take(room).rev().map(Value::handle).filter(|library| *library < id));
            room = room.saturating_sub(libraries.len());
            let subsets = match info.next(Struct::VkGraphicsPipelineLibraryCreateInfoEXT).present() {
                Some(stated) => stated.get(f::flags).u32(),
                None if libraries.is_empty() => u32::MAX,
                None => 0,
            };
            let states = info.get(f::pDynamicState).get(f::pDynamicStates).iter().take(MAX_DYNAMIC_STATES);
            pipeline.dynamic.extend(states.map(|state| vk::DynamicState::from_raw(state.i32())));
            pipeline.pieces.push((id, info, Subset::from_raw(subsets)));
        }
        Some(pipeline)
    }
}

impl<'a> Pipeline<'a> {
    pub fn has_dynamic(&self, state: vk::DynamicState) -> bool {
        self.dynamic.contains(&state)
    }

    pub fn dynamic_states(&self) -> &[vk::DynamicState] {
        &self.dynamic
    }

    pub fn libraries(&self) -> impl Iterator<Item = Id> {
        self.pieces.iter().skip(1).map(|(id, ..)| *id)
    }

    pub fn layout(&self) -> Id {
        self.pieces.iter().map(|(_, info, _)| info.get(f::layout).handle()).find(|layout| *layout != 0).unwrap_or(0)
    }

    /// Each `VkPipelineShaderStageCreateInfo`.
    pub fn stages(&self) -> impl Iterator<Item = Value<'a>> {
        self.pieces.iter().flat_map(|(_, info, _)| info.get(f::pStages).or(info.get(f::stage)).iter())
    }

    pub fn vertex_input(&self) -> Value<'a> {
        self.find(Subset::VERTEX_INPUT_INTERFACE, f::pVertexInputState)
    }

    pub fn part(&self, part: Part) -> Value<'a> {
        let (fragment, output) = (Subset::FRAGMENT_SHADER, Subset::FRAGMENT_OUTPUT_INTERFACE);
        match part {
            Part::InputAssembly => self.find(Subset::VERTEX_INPUT_INTERFACE, f::pInputAssemblyState),
            Part::Tessellation => self.find(Subset::PRE_RASTERIZATION_SHADERS, f::pTessellationState),
            Part::Viewport => self.find(Subset::PRE_RASTERIZATION_SHADERS, f::pViewportState),
            Part::Rasterization => self.find(Subset::PRE_RASTERIZATION_SHADERS, f::pRasterizationState),
            Part::Multisample => self.find(output, f::pMultisampleState).or(self.find(fragment, f::pMultisampleState)),
            Part::DepthStencil => self.find(fragment, f::pDepthStencilState),
            Part::ColorBlend => self.find(output, f::pColorBlendState),
        }
    }

    fn find(&self, subset: Subset, name: Name) -> Value<'a> {
        let mut givers = self.pieces.iter().filter(|(.., subsets)| subsets.contains(subset));
        givers.find_map(|(_, info, _)| info.get(name).present()).unwrap_or(Value::NULL)
    }
}
