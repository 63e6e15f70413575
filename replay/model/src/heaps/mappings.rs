//! Where a pipeline or a shader object says that its bindings come from.

use crate::shaders::stage_of;
use crate::{Capture, Cursor, ShaderStage};
use framelight_schema::{Handle, Struct, Value, f};
use framelight_shader::spirv::Dim;
use framelight_shader::{Binding, Type};
use framelight_state::descriptor_heaps::{PIPELINE_FLAG, SHADER_FLAG, source};
use framelight_state::descriptors::kind;
use framelight_state::saved::Id;

/// A `VkDescriptorSetAndBindingMappingEXT`, for one of the variables that it covers.
#[derive(Clone, Copy)]
pub struct Mapping<'a> {
    pub info: Value<'a>,
    pub variable: &'a Binding,
    pub(crate) is_written: bool,
}

/// `info` creates a pipeline or a shader object.
pub fn uses_heaps(info: Value) -> bool {
    match info.struct_name() {
        Some(Struct::VkShaderCreateInfoEXT) => info.get(f::flags).has(SHADER_FLAG),
        _ => info.next(Struct::VkPipelineCreateFlags2CreateInfo).get(f::flags).has(PIPELINE_FLAG),
    }
}

impl<'a> Mapping<'a> {
    pub fn source(&self) -> u32 {
        self.info.get(f::source).u32()
    }

    /// A field of the source's struct.
    pub fn get(&self, name: f) -> u64 {
        self.info.get(f::sourceData).get(name).u64()
    }

    /// Where in the push data its index, address or data lies.
    pub(super) fn push_offset(&self) -> u64 {
        let data = self.info.get(f::sourceData);
        data.get(f::pushOffset).or(data).u64()
    }

    /// A `VkSamplerCreateInfo`, or null.
    pub fn embedded_sampler(&self) -> Value<'a> {
        self.info.get(f::sourceData).get(f::pEmbeddedSampler)
    }

    /// Whether it is a combined image sampler whose sampler lies in the sampler heap.
    pub(super) fn has_second_descriptor(&self) -> bool {
        matches!(self.variable.ty.innermost(), Type::Image { combined: true, dim, .. } if *dim != Dim::DimBuffer)
            && self.embedded_sampler().is_null()
    }

    /// The variable's elements, counted from the mapping's first binding. An unsized array runs on without end.
    pub(super) fn elements(&self) -> std::ops::Range<u64> {
        let first = u64::from(self.variable.binding - self.info.get(f::firstBinding).u32());
        let (mut count, mut ty) = (1u64, &*self.variable.ty);
        while let Type::Array { element, length, .. } = ty {
            (count, ty) = (count.saturating_mul(length.unwrap_or(u32::MAX).into()), element);
        }
        first..first + count.min(u32::MAX.into())
    }

    /// The addresses that the driver takes from the push data: the offset of each, how far behind it the mapping
    /// reads, and where it finds a further address there.
    pub fn pushed_addresses(&self) -> Vec<(u64, u64, Option<u64>)> {
        let (at, within) = (self.push_offset(), self.get(f::addressOffset));
        let indices = match self.source() {
            _ if self.kind() == kind::SAMPLER && !self.embedded_sampler().is_null() => return Vec::new(),
            source::PUSH_ADDRESS => return vec![(at, u64::MAX, None)],
            source::INDIRECT_ADDRESS => return vec![(at, within + 8, Some(within))],
            source::INDIRECT_INDEX => 4,
            source::INDIRECT_INDEX_ARRAY => 4 * self.elements().end,
            _ => return Vec::new(),
        };
        let is_apart = self.has_second_descriptor() && self.get(f::useCombinedImageSamplerIndex) == 0;
        let sampler = (self.get(f::samplerPushOffset), self.get(f::samplerAddressOffset) + indices, None);
        [(at, within + indices, None)].into_iter().chain(is_apart.then_some(sampler)).collect()
    }

    /// The type of descriptor that the variable stands for; of a combined one, that of its image.
    pub(super) fn kind(&self) -> u32 {
        match self.variable.ty.innermost() {
            Type::Sampler => kind::SAMPLER,
            Type::AccelerationStructure => kind::ACCELERATION_STRUCTURE,
            Type::Image { dim: Dim::DimSubpassData, .. } => kind::INPUT_ATTACHMENT,
            Type::Image { dim: Dim::DimBuffer, storage: true, .. } => kind::STORAGE_TEXEL_BUFFER,
            Type::Image { dim: Dim::DimBuffer, .. } => kind::UNIFORM_TEXEL_BUFFER,
            Type::Image { storage: true, .. } => kind::STORAGE_IMAGE,
            Type::Image { .. } => kind::SAMPLED_IMAGE,
            _ if self.variable.is_storage_buffer => kind::STORAGE_BUFFER,
            _ => kind::UNIFORM_BUFFER,
        }
    }

    /// The `VkSpirvResourceTypeFlagsEXT` that may describe the variable, likeliest first. What is not written
    /// need not be declared read-only.
    fn resource_types(&self) -> &'static [u64] {
        match (self.variable.ty.innermost(), self.is_written) {
            (Type::Sampler, _) => &[0x1],
            (Type::AccelerationStructure, _) => &[0x100],
            (Type::Image { combined: true, .. }, _) => &[0x10, 0x2],
            (Type::Image { storage: true, .. }, true) => &[0x8, 0x4],
            (Type::Image { storage: true, .. }, false) => &[0x4, 0x8],
            (Type::Image { .. }, _) => &[0x2, 0x4, 0x8],
            _ if !self.variable.is_storage_buffer => &[0x20],
            (_, true) => &[0x80, 0x40],
            (_, false) => &[0x40, 0x80],
        }
    }
}

impl Capture {
    /// Each stage of a pipeline or a shader object that uses heaps, with its array of mappings.
    pub fn mapped_stages(&self, holder: Id) -> Vec<(&ShaderStage, Value<'_>)> {
        let own = self.create_info_of(Handle::Pipeline, holder).or(self.create_info_of(Handle::ShaderEXT, holder));
        if !uses_heaps(own) {
            return Vec::new();
        }
        let mut infos = self.pipeline(holder).map_or(vec![own], |pipeline| pipeline.stages().collect());
        // The same order as that of the stages.
        infos.retain(|info| stage_of(info.get(f::stage).u32()).is_some());
        infos.sort_by_key(|info| stage_of(info.get(f::stage).u32()));
        let lists = infos.into_iter().map(|info| info.next(Struct::VkShaderDescriptorSetAndBindingMappingInfoEXT));
        self.stages(holder).iter().zip(lists.map(|list| list.get(f::pMappings))).collect()
    }

    /// The mapping, out of a stage's array of them, of each variable that the stage uses.
    pub fn mappings<'a>(&'a self, stage: &'a ShaderStage, list: Value<'a>) -> impl Iterator<Item = Mapping<'a>> {
        let stores = self.shaders()[stage.shader as usize].stores();
        self.reflection(stage).bindings.iter().filter_map(move |variable| {
            let is_written = stores.bindings.contains(&(variable.set, variable.binding));
            let unmapped = Mapping { info: Value::NULL, variable, is_written };
            let covering = list.iter().filter(|info| {
                let within = variable.binding.checked_sub(info.get(f::firstBinding).u32());
                info.get(f::descriptorSet).u32() == variable.set
                    && within.is_some_and(|within| within < info.get(f::bindingCount).u32())
            });
            let mut types = unmapped.resource_types().iter();
            let info = types.find_map(|ty| covering.clone().find(|info| info.get(f::resourceMask).has(*ty)))?;
            Some(Mapping { info, ..unmapped })
        })
    }
}

impl<'a> Cursor<'a> {
    /// The stages that the event runs, if they use heaps, each with its array of mappings.
    pub fn mapped_stages(&self) -> Vec<(&'a ShaderStage, Value<'a>)> {
        let holders = self.capture.uses_heaps().then(|| self.holders()).into_iter().flatten();
        holders.flat_map(|holder| self.capture.mapped_stages(holder)).collect()
    }
}
