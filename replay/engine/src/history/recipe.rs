//! Makes one variant of a pipeline or of shader objects.

use super::mappings::{Mappings, free_set};
use super::plan::Target;
use super::shader_objects::ShaderObjects;
use super::variants::{Key, Purpose, ShaderTraits, Shading, Unavailable, Variant};
use crate::error::Result;
use crate::gpu::{Gpu, Owned, Shader, only_sample};
use crate::mirror;
use crate::objects::creation_only_flags;
use crate::replay::Replay;
use ash::vk::{self, DynamicState as Dynamic, ShaderStageFlags as Stages};
use framelight_model::Capture;
use framelight_model::bound::{Part, Pipeline};
use framelight_model::heaps::uses_heaps;
use framelight_schema::{Handle, Struct, Value, f};
use framelight_shader::patch::{self, Footprints, FragmentLog, PatchError};
use framelight_shader::spirv::{BuiltIn, ExecutionModel};
use framelight_state::descriptor_heaps::{PIPELINE_FLAG, SHADER_FLAG};

/// What a variant fixes, whatever the program's commands set.
const OVERRIDDEN: [Dynamic; 13] = [
    Dynamic::CULL_MODE,
    Dynamic::DEPTH_TEST_ENABLE,
    Dynamic::DEPTH_WRITE_ENABLE,
    Dynamic::DEPTH_BOUNDS_TEST_ENABLE,
    Dynamic::STENCIL_TEST_ENABLE,
    Dynamic::SAMPLE_MASK_EXT,
    Dynamic::ALPHA_TO_COVERAGE_ENABLE_EXT,
    Dynamic::LOGIC_OP_ENABLE_EXT,
    Dynamic::COLOR_BLEND_ENABLE_EXT,
    Dynamic::COLOR_BLEND_EQUATION_EXT,
    Dynamic::COLOR_BLEND_ADVANCED_EXT,
    Dynamic::COLOR_WRITE_MASK_EXT,
    Dynamic::COLOR_WRITE_ENABLE_EXT,
];

struct Stage<'a> {
    /// A `VkPipelineShaderStageCreateInfo` or a `VkShaderCreateInfoEXT`, or null for a fragment shader that stands in for none.
    original: Value<'a>,
    kind: Stages,
    words: Vec<u32>,
}

impl Stage<'_> {
    fn name(&self) -> String {
        self.original.present().map_or("main".into(), |stage| stage.get(f::pName).str().into_owned())
    }
}

/// A pipeline, with its shaders patched.
pub(super) struct Recipe<'a> {
    /// None for shader objects.
    pipeline: Option<Pipeline<'a>>,
    /// Its own creation info, then its libraries'.
    pieces: Vec<Value<'a>>,
    /// A struct with `pSetLayouts` and `pPushConstantRanges`.
    layout: Value<'a>,
    stages: Vec<Stage<'a>>,
    purpose: Purpose,
    uses_heaps: bool,
    /// With heaps, the set that the log is given and its offset in the resource heap.
    mapped_log: Option<(u32, u64)>,
    shader: ShaderTraits,
}

impl<'a> Recipe<'a> {
    pub(super) fn new(replay: &'a Replay, key: &Key, target: &Target) -> Result<Self, Unavailable> {
        let (capture, traits, purpose) = (&*replay.capture, &replay.gpu.traits, key.purpose);
        let pipeline = capture.pipeline(key.pipeline);
        let pieces = pipeline.iter().flat_map(|pipeline| [key.pipeline].into_iter().chain(pipeline.libraries()));
        let pieces: Vec<_> = pieces.map(|id| capture.create_info_of(Handle::Pipeline, id)).collect();
        let objects = key.shader_objects.iter().map(|id| capture.create_info_of(Handle::ShaderEXT, *id));
        let layout = pipeline.as_ref().map(|it| capture.create_info_of(Handle::PipelineLayout, it.layout()));
        let layout = layout.or_else(|| objects.clone().next()).ok_or("they have no shaders bound")?;
        let uses_heaps = pieces.iter().copied().chain(objects.clone()).any(uses_heaps);
        let unpatchable = |error: PatchError| format!("a shader could not be patched, as {error}");
        let stages = (pipeline.iter().flat_map(Pipeline::stages).chain(objects))
            .filter(|stage| purpose != Purpose::Probe || !stage.get(f::stage).has(Stages::FRAGMENT.as_raw().into()));
        let stages = stages.map(|stage| read_stage(capture, stage)).collect::<Result<_, _>>().map_err(unpatchable)?;
        let mut recipe = Self {
            pipeline,
            pieces,
            layout,
            stages,
            purpose,
            uses_heaps,
            mapped_log: None,
            shader: ShaderTraits::default(),
        };
        if purpose == Purpose::Footprints && uses_heaps {
            return Err("they use descriptor heaps".into());
        }
        if purpose != Purpose::Probe {
            if traits.features.fragment_stores_and_atomics == vk::FALSE {
                return Err(format!("{} lacks fragmentStoresAndAtomics", traits.name));
            }
            if layout.get(f::pSetLayouts).len() as u32 >= traits.properties.limits.max_bound_descriptor_sets {
                return Err("they use every descriptor set that the device has, and the log needs one".into());
            }
            if uses_heaps {
                let slot = replay.objects.heaps.as_ref().and_then(|heaps| heaps.spare_slot());
                let slot = slot.ok_or("their descriptor heap has no room for the log")?;
                let fragment = recipe.stages.iter().find(|stage| stage.kind == Stages::FRAGMENT);
                recipe.mapped_log = Some((fragment.map_or(0, |stage| free_set(stage.original)), slot));
            }
            match purpose {
                Purpose::Footprints => recipe.add_tally(),
                _ => recipe.add_logging(&replay.gpu, target, key.location),
            }
            .map_err(unpatchable)?;
        }
        Ok(recipe)
    }

    fn add_tally(&mut self) -> Result<(), PatchError> {
        let set = self.layout.get(f::pSetLayouts).len() as u32;
        for stage in self.stages.iter_mut().filter(|stage| stage.kind == Stages::FRAGMENT) {
            stage.words = Footprints::patch(&stage.words, &stage.name(), set)?;
        }
        Ok(())
    }

    fn add_logging(&mut self, gpu: &Gpu, target: &Target, location: Option<u32>) -> Result<(), PatchError> {
        /// Left for the built-in outputs, which count towards the device's limit.
        const RESERVED_LOCATIONS: u32 = 4;
        let position = self.stages.iter().position(|stage| stage.kind == Stages::FRAGMENT);
        let mut fragment = position.map_or_else(
            || Stage { original: Value::NULL, kind: Stages::FRAGMENT, words: patch::empty_fragment_shader() },
            |position| self.stages.remove(position),
        );
        let mut key_location = None;
        // Only a vertex shader that feeds the rasteriser itself knows its primitives' instance.
        if let [vertex @ Stage { kind: Stages::VERTEX, .. }] = &mut self.stages[..] {
            let limits = &gpu.traits.properties.limits;
            let locations = limits.max_vertex_output_components.min(limits.max_fragment_input_components) / 4;
            let free = patch::first_free_location(&vertex.words, ExecutionModel::Vertex, &vertex.name())?
                .max(patch::first_free_location(&fragment.words, ExecutionModel::Fragment, &fragment.name())?);
            if free.saturating_add(RESERVED_LOCATIONS) < locations {
                vertex.words =
                    patch::pass_primitive_key(&vertex.words, &vertex.name(), free, gpu.traits.draw_parameters)?;
                key_location = Some(free);
            }
        }
        // After a geometry or mesh shader, the primitive's number is whatever that shader wrote, if anything.
        let has_geometry_built_ins = gpu.traits.features.geometry_shader == vk::TRUE;
        let numbers_itself = self.stages.iter().any(|stage| stage.kind.intersects(Stages::GEOMETRY | Stages::MESH_EXT));
        let log = FragmentLog {
            set: self.mapped_log.map_or(self.layout.get(f::pSetLayouts).len() as u32, |(set, _)| set),
            location,
            key_location,
            primitive_id: has_geometry_built_ins && !numbers_itself,
            multisampled: target.site().shape.samples > 1,
            layer: target.layer.map(|it| it.0).filter(|&it| has_geometry_built_ins || it == BuiltIn::ViewIndex),
        };
        let patched = log.apply(&fragment.words, &fragment.name())?;
        self.shader = ShaderTraits {
            has_primitive: log.primitive_id,
            has_instance: key_location.is_some(),
            has_layer: log.layer.is_some(),
            writes_color: patched.writes_color,
            writes_depth: patched.writes_depth,
            writes_coverage: patched.writes_coverage,
            tests_early: patched.tests_early,
            runs_per_sample: patched.runs_per_sample,
        };
        fragment.words = patched.words;
        self.stages.push(fragment);
        Ok(())
    }

    pub(super) fn create(&self, replay: &Replay, target: &Target, log_set: vk::DescriptorSetLayout) -> Result<Variant> {
        let log_layout = (self.purpose != Purpose::Probe && !self.uses_heaps)
            .then(|| self.create_log_layout(replay, log_set))
            .transpose()?;
        let codes = self.stages.iter().map(|stage| {
            let relocated = replay.objects.relocator.as_ref().map_or(Ok(None), |it| it.patch(&stage.words))?;
            Ok(relocated.unwrap_or_else(|| stage.words.clone()))
        });
        let codes = codes.collect::<Result<Vec<_>>>()?;
        let Some(pipeline) = &self.pipeline else {
            let shading =
                Shading::Objects(self.create_objects(replay, &codes, log_layout.as_ref().map(|_| log_set))?);
            return Ok(Variant {
                shading,
                color_count: target.color_count,
                log_layout,
                counts_scissors: true,
                uses_heaps: self.uses_heaps,
                shader: self.shader,
            });
        };
        let (gpu, handles) = (&replay.gpu, &replay.objects.handles);
        let modules = codes.iter().map(|code| Shader::from_words(gpu, code)).collect::<Result<Vec<_>>>()?;
        let mappings = self.mappings();
        let stages = self.stages.iter().zip(&modules).zip(&mappings).map(|((stage, module), mappings)| {
            let info = stage
                .original
                .present()
                .map_or(vk::PipelineShaderStageCreateInfo::default().name(c"main"), mirror::one);
            vk::PipelineShaderStageCreateInfo {
                p_next: mappings.as_ref().map_or(std::ptr::null(), Mappings::as_next),
                stage: stage.kind,
                module: module.handle(),
                ..info
            }
        });
        let stages: Vec<_> = stages.collect();

        let counts_scissors = pipeline.has_dynamic(Dynamic::SCISSOR_WITH_COUNT);
        let mut dynamic: Vec<_> =
            pipeline.dynamic_states().iter().copied().filter(|it| !OVERRIDDEN.contains(it)).collect();
        dynamic.extend((!counts_scissors).then_some(Dynamic::SCISSOR));
        dynamic.sort();
        dynamic.dedup();
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic);
        let rasterization = mirror::one::<vk::PipelineRasterizationStateCreateInfo>(pipeline.part(Part::Rasterization));
        let rasterization = rasterization.cull_mode(vk::CullModeFlags::NONE);
        let mut multisample = mirror::one::<vk::PipelineMultisampleStateCreateInfo>(pipeline.part(Part::Multisample));
        multisample.rasterization_samples =
            vk::SampleCountFlags::from_raw(multisample.rasterization_samples.as_raw().max(1));
        let sample_mask = only_sample(target.site().sample);
        let multisample = multisample.sample_mask(&sample_mask).alpha_to_coverage_enable(false);
        let no_tests = vk::PipelineDepthStencilStateCreateInfo::default();
        let unwritten = vec![vk::PipelineColorBlendAttachmentState::default(); target.color_count];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&unwritten);

        let chain = Chain::of(&self.pieces);
        let flags = vk::PipelineCreateFlags2KHR::from_raw(u64::from(self.flags().as_raw()) | PIPELINE_FLAG);
        let heap_flags = vk::PipelineCreateFlags2CreateInfoKHR { p_next: chain.first(), flags, ..Default::default() };
        let info = vk::GraphicsPipelineCreateInfo {
            p_next: if self.uses_heaps { (&raw const heap_flags).cast() } else { chain.first() },
            p_vertex_input_state: pipeline.vertex_input().as_ptr(),
            p_input_assembly_state: pipeline.part(Part::InputAssembly).as_ptr(),
            p_tessellation_state: pipeline.part(Part::Tessellation).as_ptr(),
            p_viewport_state: pipeline.part(Part::Viewport).as_ptr(),
            ..Default::default()
        };
        let info = info
            .flags(self.flags())
            .stages(&stages)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&no_tests)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(log_layout.as_ref().map_or(handles.get(pipeline.layout()), |(layout, _)| layout.handle()))
            .render_pass(handles.get(target.render_pass))
            .subpass(target.subpass);
        // SAFETY: each part is the program's own or a valid stand-in, and all of them outlive the call.
        let shading = Shading::Pipeline(unsafe { gpu.graphics_pipeline(info) }?);
        Ok(Variant {
            shading,
            color_count: target.color_count,
            log_layout,
            counts_scissors,
            uses_heaps: self.uses_heaps,
            shader: self.shader,
        })
    }

    /// For each stage, if they use heaps.
    fn mappings(&self) -> Vec<Option<Mappings>> {
        let log = |stage: &Stage| self.mapped_log.filter(|_| stage.kind == Stages::FRAGMENT);
        self.stages.iter().map(|stage| self.uses_heaps.then(|| Mappings::new(stage.original, log(stage)))).collect()
    }

    fn create_objects(
        &self,
        replay: &Replay,
        codes: &[Vec<u32>],
        log_set: Option<vk::DescriptorSetLayout>,
    ) -> Result<ShaderObjects> {
        let own = self.layout.get(f::pSetLayouts).iter().map(|layout| replay.objects.handles.get(layout.handle()));
        let sets: Vec<_> = own.chain(log_set).collect();
        let mappings = self.mappings();
        let infos = self.stages.iter().zip(codes).zip(&mappings).map(|((stage, code), mappings)| {
            let mut info =
                stage.original.present().map_or(vk::ShaderCreateInfoEXT::default().name(c"main"), mirror::one);
            if let Some(mappings) = mappings {
                info.p_next = mappings.as_next();
                info.flags |= vk::ShaderCreateFlagsEXT::from_raw(SHADER_FLAG as u32);
            } else {
                info =
                    info.set_layouts(&sets).push_constant_ranges(mirror::all(self.layout.get(f::pPushConstantRanges)));
            }
            vk::ShaderCreateInfoEXT { p_code: code.as_ptr().cast(), code_size: size_of_val(code.as_slice()), ..info }
                .code_type(vk::ShaderCodeTypeEXT::SPIRV)
                .stage(stage.kind)
        });
        // SAFETY: each is the program's own with patched code, or a stand-in, and all that it points to is still here.
        unsafe { ShaderObjects::new(replay, &infos.collect::<Vec<_>>()) }
    }

    fn flags(&self) -> vk::PipelineCreateFlags {
        use vk::PipelineCreateFlags as Flags;
        let stated = self
            .pieces
            .iter()
            .map(|info| info.next(Struct::VkPipelineCreateFlags2CreateInfo).or(*info).get(f::flags).u32());
        let about_linking =
            Flags::LIBRARY_KHR | Flags::LINK_TIME_OPTIMIZATION_EXT | Flags::RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT;
        Flags::from_raw(stated.fold(0, |all, flags| all | flags)) & !(creation_only_flags() | about_linking)
    }

    /// It is compatible with the program's layout for all of that one's sets, so they stay bound.
    fn create_log_layout(&self, replay: &Replay, log_set: vk::DescriptorSetLayout) -> Result<(Owned, u32)> {
        let own = self.layout.get(f::pSetLayouts).iter().map(|layout| replay.objects.handles.get(layout.handle()));
        let sets: Vec<_> = own.chain([log_set]).collect();
        let flags = self.pipeline.as_ref().map_or(0, |_| self.layout.get(f::flags).u32());
        let flags = vk::PipelineLayoutCreateFlags::from_raw(flags);
        let layout = replay.gpu.pipeline_layout(flags, &sets, mirror::all(self.layout.get(f::pPushConstantRanges)))?;
        Ok((layout, sets.len() as u32 - 1))
    }
}

fn read_stage<'a>(capture: &'a Capture, original: Value<'a>) -> Result<Stage<'a>, PatchError> {
    let module = capture.create_info_of(Handle::ShaderModule, original.get(f::module).handle());
    let code = module.or(original.next(Struct::VkShaderModuleCreateInfo)).or(original).get(f::pCode).bytes();
    let words =
        patch::remove_stores(&code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect::<Vec<_>>())?;
    Ok(Stage { original, kind: Stages::from_raw(original.get(f::stage).u32()), words })
}

/// Copies of the structs that extend a pipeline and its libraries, as one chain.
struct Chain(Vec<Vec<u64>>);

impl Chain {
    fn of(pieces: &[Value]) -> Self {
        use Struct::*;
        let about_creation = [
            VkPipelineLibraryCreateInfoKHR,
            VkGraphicsPipelineLibraryCreateInfoEXT,
            VkPipelineCreationFeedbackCreateInfo,
            VkPipelineCreateFlags2CreateInfo,
        ];
        let links = pieces.iter().flat_map(|piece| piece.chain()).filter_map(|link| Some((link.struct_name()?, link)));
        let mut links: Vec<_> = links.filter(|(name, _)| !about_creation.contains(name)).collect();
        // Each library may describe the rendering, but only the one with the outputs knows its formats.
        let formats = |link: &Value| {
            [f::pColorAttachmentFormats, f::depthAttachmentFormat, f::stencilAttachmentFormat]
                .map(|it| link.get(it).bytes().iter().any(|byte| *byte != 0))
        };
        links.sort_by_key(|(name, link)| (*name as usize, std::cmp::Reverse(formats(link))));
        links.dedup_by_key(|(name, _)| *name);
        let mut chain = Self(Vec::new());
        for (name, link) in links {
            let mut copy = vec![0u64; name.size().div_ceil(8)];
            // SAFETY: the link is a struct of this size, and the copy has room for it.
            unsafe { copy.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(link.as_ptr(), name.size()) };
            copy[1] = chain.first() as u64;
            if name == VkPipelineRenderingCreateInfo && link.get(f::pColorAttachmentFormats).is_null() {
                // The spec ignores the formats here, so the capture lacks them, but some drivers read them even so.
                // SAFETY: the copy is that struct.
                unsafe { (*copy.as_mut_ptr().cast::<vk::PipelineRenderingCreateInfo>()).color_attachment_count = 0 };
            }
            chain.0.push(copy);
        }
        chain
    }

    fn first(&self) -> *const std::ffi::c_void {
        self.0.last().map_or(std::ptr::null(), |link| link.as_ptr().cast())
    }
}
