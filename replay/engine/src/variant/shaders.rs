//! The shaders of a variant, while they are being edited.

use super::mappings::free_set;
use super::{Changes, Unavailable};
use crate::replay::Replay;
use ash::vk::{self, ShaderStageFlags as Stages};
use framelight_model::Capture;
use framelight_model::bound::{BindPoint, Pipeline};
use framelight_model::heaps::uses_heaps;
use framelight_schema::{Handle, Struct, Value, f};
use framelight_shader::patch::{self, PatchError};
use framelight_shader::spirv::ExecutionModel;
use framelight_state::descriptors::kind;

/// In pipeline order.
const MODELS: [(Stages, ExecutionModel); 8] = [
    (Stages::TASK_EXT, ExecutionModel::TaskEXT),
    (Stages::MESH_EXT, ExecutionModel::MeshEXT),
    (Stages::VERTEX, ExecutionModel::Vertex),
    (Stages::TESSELLATION_CONTROL, ExecutionModel::TessellationControl),
    (Stages::TESSELLATION_EVALUATION, ExecutionModel::TessellationEvaluation),
    (Stages::GEOMETRY, ExecutionModel::Geometry),
    (Stages::FRAGMENT, ExecutionModel::Fragment),
    (Stages::COMPUTE, ExecutionModel::GLCompute),
];

pub struct Stage<'a> {
    /// A `VkPipelineShaderStageCreateInfo` or a `VkShaderCreateInfoEXT`, or null for one that the program lacks.
    pub original: Value<'a>,
    pub kind: Stages,
    pub model: ExecutionModel,
    pub entry_point: String,
    pub words: Vec<u32>,
}

pub struct Shaders<'a> {
    pub replay: &'a Replay,
    /// In pipeline order.
    pub stages: Vec<Stage<'a>>,
    /// None for shader objects.
    pub(super) pipeline: Option<Pipeline<'a>>,
    /// Its own creation info, then its libraries'.
    pub(super) pieces: Vec<Value<'a>>,
    /// A struct with `pSetLayouts` and `pPushConstantRanges`.
    pub(super) layout: Value<'a>,
    pub(super) uses_heaps: bool,
    pub(super) buffer_set: Option<u32>,
    pub(super) has_window: bool,
}

impl<'a> Shaders<'a> {
    pub(super) fn new(replay: &'a Replay, point: &BindPoint, changes: Changes) -> Result<Self, Unavailable> {
        let capture = &*replay.capture;
        let pipeline = capture.pipeline(point.pipeline);
        let pieces = pipeline.iter().flat_map(|pipeline| [point.pipeline].into_iter().chain(pipeline.libraries()));
        let pieces: Vec<_> = pieces.map(|id| capture.create_info_of(Handle::Pipeline, id)).collect();
        let objects = point.shader_objects.values().filter(|id| **id != 0);
        let objects = objects.map(|id| capture.create_info_of(Handle::ShaderEXT, *id));
        let layout = pipeline.as_ref().map(|it| capture.create_info_of(Handle::PipelineLayout, it.layout()));
        let layout = layout.or_else(|| objects.clone().next()).ok_or("no shaders are bound")?;
        let uses_heaps = pieces.iter().copied().chain(objects.clone()).any(uses_heaps);
        let drops_fragment = changes.drops_fragment || changes.discards_primitives;
        let stages = pipeline.iter().flat_map(Pipeline::stages).chain(objects);
        let stages = stages.filter(|stage| !drops_fragment || stage.get(f::stage).u32() != Stages::FRAGMENT.as_raw());
        let stages = stages.map(|stage| read_stage(capture, stage, changes));
        let mut stages = stages.collect::<Result<Vec<_>, _>>()?;
        stages.sort_by_key(|stage| MODELS.iter().position(|(kind, _)| *kind == stage.kind));
        Ok(Self { replay, stages, pipeline, pieces, layout, uses_heaps, buffer_set: None, has_window: false })
    }

    pub fn has(&self, kinds: Stages) -> bool {
        self.stages.iter().any(|stage| kinds.contains(stage.kind))
    }

    pub fn remove_fragment(&mut self) {
        self.stages.retain(|stage| stage.kind != Stages::FRAGMENT);
    }

    /// If there is none, it adds one that does nothing.
    pub fn fragment(&mut self) -> &mut Stage<'a> {
        let position = self.stages.iter().position(|stage| stage.kind == Stages::FRAGMENT).unwrap_or_else(|| {
            self.stages.push(Stage {
                original: Value::NULL,
                kind: Stages::FRAGMENT,
                model: ExecutionModel::Fragment,
                entry_point: "main".into(),
                words: patch::empty_fragment_shader(),
            });
            self.stages.len() - 1
        });
        &mut self.stages[position]
    }

    /// Gives the variant a storage buffer, which the stages `writers` store to, as binding 0 of the set that is returned.
    pub fn add_buffer(&mut self, writers: Stages) -> Result<u32, Unavailable> {
        let (traits, sets) = (&self.replay.gpu.traits, self.layout.get(f::pSetLayouts).len() as u32);
        let of_vertices = Stages::from_raw(Stages::ALL_GRAPHICS.as_raw() & !Stages::FRAGMENT.as_raw());
        let needs = [
            (Stages::FRAGMENT, traits.features.fragment_stores_and_atomics, "fragmentStoresAndAtomics"),
            (of_vertices, traits.features.vertex_pipeline_stores_and_atomics, "vertexPipelineStoresAndAtomics"),
        ];
        if let Some((.., name)) = needs.iter().find(|(stages, has, _)| writers.intersects(*stages) && *has == vk::FALSE)
        {
            return Err(format!("{} lacks {name}", traits.name).into());
        }
        if sets >= traits.properties.limits.max_bound_descriptor_sets {
            return Err("the shaders use every descriptor set that the device has, and one more is needed".into());
        }
        if self.uses_heaps && self.spare_slot().is_none() {
            return Err("the descriptor heap has no room for one more buffer".into());
        }
        let unmapped = || free_set(self.stages.iter().map(|stage| stage.original));
        Ok(*self.buffer_set.insert(if self.uses_heaps { unmapped() } else { sets }))
    }

    /// As [`Self::add_buffer`], for one of [`super::Variants::windows`].
    pub fn add_window(&mut self) -> Result<u32, Unavailable> {
        let (capture, limits) = (&self.replay.capture, &self.replay.gpu.traits.properties.limits);
        let sets = self.layout.get(f::pSetLayouts).iter();
        let bindings = sets
            .flat_map(|set| capture.create_info_of(Handle::DescriptorSetLayout, set.handle()).get(f::pBindings).iter());
        let dynamic = bindings.filter(|binding| binding.get(f::descriptorType).u32() == kind::STORAGE_BUFFER_DYNAMIC);
        let count: u64 = dynamic.map(|binding| binding.get(f::descriptorCount).u64()).sum();
        if self.uses_heaps || count >= limits.max_descriptor_set_storage_buffers_dynamic.into() {
            return Err("the shaders leave no room for a buffer with a dynamic offset".into());
        }
        self.has_window = true;
        self.add_buffer(Stages::VERTEX)
    }

    /// The buffer's offset in the resource heap.
    pub(super) fn spare_slot(&self) -> Option<u64> {
        self.replay.objects.heaps.as_ref()?.spare_slot()
    }
}

fn read_stage<'a>(capture: &'a Capture, original: Value<'a>, changes: Changes) -> Result<Stage<'a>, Unavailable> {
    let kind = Stages::from_raw(original.get(f::stage).u32());
    let (_, model) = MODELS.into_iter().find(|it| it.0 == kind).ok_or("ray-tracing shaders cannot be instrumented")?;
    let module = capture.create_info_of(Handle::ShaderModule, original.get(f::module).handle());
    let code = module.or(original.next(Struct::VkShaderModuleCreateInfo)).or(original).get(f::pCode).bytes();
    let words: Vec<_> = code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let words = if changes.keeps_stores { words } else { patch::remove_stores(&words)? };
    Ok(Stage { original, kind, model, entry_point: original.get(f::pName).str().into_owned(), words })
}

impl From<PatchError> for Unavailable {
    fn from(error: PatchError) -> Self {
        format!("a shader could not be patched, as {error}").into()
    }
}
