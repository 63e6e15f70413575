//! Makes a pipeline, or shader objects, of edited shaders.

use super::chain::Chain;
use super::mappings::Mappings;
use super::order::{Ordered, Orders, Parts};
use super::shader_objects::ShaderObjects;
use super::{Changes, Program, Shaders, Shading, Subpass};
use crate::error::Result;
use crate::gpu::{Owned, Shader};
use crate::mirror;
use crate::objects::creation_only_flags;
use ash::vk::{self, DynamicState as Dynamic};
use framelight_model::bound::{Part, Pipeline};
use framelight_schema::{Struct, f};
use framelight_state::descriptor_heaps::{PIPELINE_FLAG, SHADER_FLAG};

pub(super) const ABOUT_CREATION: [Struct; 4] = [
    Struct::VkPipelineLibraryCreateInfoKHR,
    Struct::VkGraphicsPipelineLibraryCreateInfoEXT,
    Struct::VkPipelineCreationFeedbackCreateInfo,
    Struct::VkPipelineCreateFlags2CreateInfo,
];

impl Shaders<'_> {
    /// A dispatch has no subpass.
    pub(super) fn create(
        &self,
        changes: Changes,
        subpass: Option<Subpass>,
        buffer_set: vk::DescriptorSetLayout,
        orders: &mut Orders,
    ) -> Result<Program> {
        let objects = &self.replay.objects;
        let has_set = self.buffer_set.is_some() && !self.uses_heaps;
        let own = self.layout.get(f::pSetLayouts).iter().map(|layout| objects.handles.get(layout.handle()));
        let sets: Vec<_> = own.chain(has_set.then_some(buffer_set)).collect();
        let layout = has_set.then(|| self.create_layout(&sets)).transpose()?;
        let codes = self.stages.iter().map(|stage| {
            let relocated = objects.relocator.as_ref().map_or(Ok(None), |it| it.patch(&stage.words))?;
            Ok(relocated.unwrap_or_else(|| stage.words.clone()))
        });
        let codes = codes.collect::<Result<Vec<_>>>()?;
        let shading = match &self.pipeline {
            Some(pipeline) => {
                let layout = layout.as_ref().map_or(objects.handles.get(pipeline.layout()), Owned::handle);
                Shading::Pipeline(self.create_pipeline(pipeline, &codes, layout, changes, subpass, orders)?)
            }
            None => Shading::Objects(self.create_objects(&codes, &sets)?),
        };
        Ok(Program {
            shading,
            changes,
            subpass,
            buffer_layout: layout.zip(self.buffer_set),
            counts_scissors: self.pipeline.as_ref().is_none_or(|it| it.has_dynamic(Dynamic::SCISSOR_WITH_COUNT)),
            uses_heaps: self.uses_heaps,
        })
    }

    fn create_pipeline(
        &self,
        pipeline: &Pipeline,
        codes: &[Vec<u32>],
        layout: vk::PipelineLayout,
        changes: Changes,
        subpass: Option<Subpass>,
        orders: &mut Orders,
    ) -> Result<Ordered> {
        let (gpu, mut parts) = (&self.replay.gpu, Parts::default());
        let modules = codes.iter().map(|code| Shader::from_words(gpu, code)).collect::<Result<Vec<_>>>()?;
        let mappings = self.mappings();
        // The size of subgroups is the only other thing in a stage's chain that changes what it computes.
        let size = Struct::VkPipelineShaderStageRequiredSubgroupSizeCreateInfo;
        let sizes = self.stages.iter().zip(&mappings).map(|(stage, mappings)| {
            let mut next = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
                .required_subgroup_size(stage.original.next(size).get(f::requiredSubgroupSize).u32());
            next.p_next = mappings.as_ref().map_or(std::ptr::null(), Mappings::as_next).cast_mut();
            next
        });
        let sizes: Vec<_> = sizes.collect();
        let stages = self.stages.iter().zip(&modules).zip(&sizes).map(|((stage, module), size)| {
            let added = vk::PipelineShaderStageCreateInfo::default().name(c"main");
            vk::PipelineShaderStageCreateInfo {
                p_next: if size.required_subgroup_size == 0 { size.p_next } else { std::ptr::from_ref(size).cast() },
                stage: stage.kind,
                module: module.handle(),
                ..stage.original.present().map_or(added, mirror::one)
            }
        });
        let stages: Vec<_> = stages.collect();
        let chain = Chain::of(if changes.runs_alone { &[] } else { &self.pieces }, &ABOUT_CREATION);
        let flags = vk::PipelineCreateFlags2KHR::from_raw(u64::from(self.flags().as_raw()) | PIPELINE_FLAG);
        let heap_flags = vk::PipelineCreateFlags2CreateInfoKHR { p_next: chain.first(), flags, ..Default::default() };
        let p_next = if self.uses_heaps { parts.hold(heap_flags).cast() } else { chain.first() };
        let Some(subpass) = subpass else {
            let (stage, flags) = (stages.first().copied().unwrap_or_default(), self.flags());
            let info = vk::ComputePipelineCreateInfo { p_next, flags, stage, layout, ..Default::default() };
            // SAFETY: it is the program's own description with other code, and all of it outlives the call.
            return unsafe { gpu.compute_pipeline(info) }.map(|pipeline| Ordered::new(pipeline.into()));
        };
        let (flags, stage_count, p_stages) = (self.flags(), stages.len() as u32, parts.hold_all(stages));
        let info =
            vk::GraphicsPipelineCreateInfo { p_next, flags, layout, stage_count, p_stages, ..Default::default() };
        // With dynamicRenderingUnusedAttachments, a pipeline may have more attachments than its pass, or fewer.
        let colors = if subpass.render_pass == 0 { chain.colors } else { subpass.colors };
        parts.hold((modules, mappings, sizes, chain));
        let info = self.add_fixed_state(pipeline, info, changes, Subpass { colors, ..subpass }, &mut parts)?;
        // SAFETY: each part is the program's own or a valid stand-in among `parts`, and the variant keeps the layout.
        Ok(unsafe { orders.add(info, parts) })
    }

    fn add_fixed_state(
        &self,
        pipeline: &Pipeline,
        info: vk::GraphicsPipelineCreateInfo<'static>,
        changes: Changes,
        subpass: Subpass,
        parts: &mut Parts,
    ) -> Result<vk::GraphicsPipelineCreateInfo<'static>> {
        let mut dynamic: Vec<_> =
            pipeline.dynamic_states().iter().copied().filter(|it| !changes.overrides(*it)).collect();
        dynamic.extend((!pipeline.has_dynamic(Dynamic::SCISSOR_WITH_COUNT)).then_some(Dynamic::SCISSOR));
        dynamic.sort();
        dynamic.dedup();
        let dynamic = vk::PipelineDynamicStateCreateInfo {
            dynamic_state_count: dynamic.len() as u32,
            p_dynamic_states: parts.hold_all(dynamic),
            ..Default::default()
        };

        let own = pipeline.part(Part::Rasterization);
        let mut rasterization = mirror::one::<vk::PipelineRasterizationStateCreateInfo>(own);
        if changes.clamps_depth {
            let without_clip = Chain::of(&[own], &[Struct::VkPipelineRasterizationDepthClipStateCreateInfoEXT]);
            (rasterization.depth_clamp_enable, rasterization.p_next) = (vk::TRUE, without_clip.first());
            parts.hold(without_clip);
        }
        if !changes.keeps_culling {
            rasterization.cull_mode = vk::CullModeFlags::NONE;
        }
        if changes.wireframe {
            (rasterization.polygon_mode, rasterization.line_width) = (vk::PolygonMode::LINE, 1.0);
        }
        rasterization.rasterizer_discard_enable |= u32::from(changes.discards_primitives);

        let mut multisample = mirror::one::<vk::PipelineMultisampleStateCreateInfo>(pipeline.part(Part::Multisample));
        multisample.rasterization_samples =
            vk::SampleCountFlags::from_raw(multisample.rasterization_samples.as_raw().max(1));
        multisample.p_sample_mask =
            changes.samples.mask().map_or(multisample.p_sample_mask, |mask| parts.hold(mask).cast());
        multisample.alpha_to_coverage_enable &= u32::from(changes.keeps_alpha_to_coverage);

        let mut tests = mirror::one::<vk::PipelineDepthStencilStateCreateInfo>(pipeline.part(Part::DepthStencil));
        tests.depth_test_enable &= u32::from(changes.keeps_depth_test);
        tests.depth_bounds_test_enable &= u32::from(changes.keeps_depth_bounds_test);
        tests.stencil_test_enable &= u32::from(changes.keeps_stencil_test);
        (tests.depth_write_enable, tests.front.write_mask, tests.back.write_mask) = (vk::FALSE, 0, 0);
        let blend = vk::PipelineColorBlendStateCreateInfo {
            attachment_count: subpass.colors as u32,
            p_attachments: parts.hold_all(vec![Default::default(); subpass.colors]),
            ..Default::default()
        };

        let mut info = vk::GraphicsPipelineCreateInfo {
            p_vertex_input_state: pipeline.vertex_input().as_ptr(),
            p_input_assembly_state: pipeline.part(Part::InputAssembly).as_ptr(),
            p_tessellation_state: pipeline.part(Part::Tessellation).as_ptr(),
            p_viewport_state: pipeline.part(Part::Viewport).as_ptr(),
            p_rasterization_state: parts.hold(rasterization),
            p_multisample_state: parts.hold(multisample),
            p_depth_stencil_state: parts.hold(tests),
            p_color_blend_state: parts.hold(blend),
            p_dynamic_state: parts.hold(dynamic),
            render_pass: self.replay.objects.handles.get(subpass.render_pass),
            subpass: subpass.number,
            ..info
        };
        if changes.as_points {
            let points =
                vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::POINT_LIST);
            (info.p_input_assembly_state, info.p_tessellation_state) = (parts.hold(points), std::ptr::null());
        }
        if changes.runs_alone {
            let pass = super::empty_pass::create(&self.replay.gpu)?;
            (info.render_pass, info.subpass, info.p_color_blend_state) = (pass.handle(), 0, std::ptr::null());
            parts.hold(pass);
        }
        Ok(info)
    }

    /// For each stage, if they use heaps.
    fn mappings(&self) -> Vec<Option<Mappings>> {
        let buffer = self.buffer_set.zip(self.spare_slot());
        self.stages.iter().map(|stage| self.uses_heaps.then(|| Mappings::new(stage.original, buffer))).collect()
    }

    fn create_objects(&self, codes: &[Vec<u32>], sets: &[vk::DescriptorSetLayout]) -> Result<ShaderObjects> {
        let mappings = self.mappings();
        let infos = self.stages.iter().zip(codes).zip(&mappings).map(|((stage, code), mappings)| {
            let mut info =
                stage.original.present().map_or(vk::ShaderCreateInfoEXT::default().name(c"main"), mirror::one);
            if let Some(mappings) = mappings {
                info.p_next = mappings.as_next();
                info.flags |= vk::ShaderCreateFlagsEXT::from_raw(SHADER_FLAG as u32);
            } else {
                info =
                    info.set_layouts(sets).push_constant_ranges(mirror::all(self.layout.get(f::pPushConstantRanges)));
            }
            vk::ShaderCreateInfoEXT { p_code: code.as_ptr().cast(), code_size: size_of_val(code.as_slice()), ..info }
                .code_type(vk::ShaderCodeTypeEXT::SPIRV)
                .stage(stage.kind)
        });
        // SAFETY: each is the program's own with patched code, or a stand-in, and all that it points to is still here.
        unsafe { ShaderObjects::new(self.replay, &infos.collect::<Vec<_>>()) }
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
    fn create_layout(&self, sets: &[vk::DescriptorSetLayout]) -> Result<Owned> {
        let flags = self.pipeline.as_ref().map_or(0, |_| self.layout.get(f::flags).u32());
        let flags = vk::PipelineLayoutCreateFlags::from_raw(flags);
        self.replay.gpu.pipeline_layout(flags, sets, mirror::all(self.layout.get(f::pPushConstantRanges)))
    }
}
