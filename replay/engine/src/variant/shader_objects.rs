//! A variant of the program's shader objects. Commands give it the state that a pipeline's variant is made with.

use super::{Changes, Subpass};
use crate::error::{During, Result};
use crate::gpu::Owned;
use crate::replay::Replay;
use ash::vk::{self, Handle, ShaderStageFlags as Stages};
use framelight_schema::Command;

pub struct ShaderObjects {
    /// For a draw, the fragment stage is always there, if only to be unbound.
    stages: Vec<(Stages, Option<Owned>)>,
}

impl ShaderObjects {
    /// # Safety
    /// The descriptions are valid, but for their flags for linking and their next stages.
    pub unsafe fn new(replay: &Replay, infos: &[vk::ShaderCreateInfoEXT]) -> Result<Self> {
        let command = Command::vkCreateShadersEXT;
        let (gpu, create) = (&replay.gpu, replay.objects.functions.get(command)?);
        let last = Stages::VERTEX | Stages::TESSELLATION_EVALUATION | Stages::GEOMETRY | Stages::MESH_EXT;
        let mut stages = Vec::new();
        for info in infos {
            let bindable = vk::ShaderCreateFlagsEXT::from_raw(crate::objects::SHADER_INDIRECT_BINDABLE);
            let mut info = info.flags(info.flags & !(vk::ShaderCreateFlagsEXT::LINK_STAGE | bindable));
            if last.contains(info.stage) {
                info.next_stage |= Stages::FRAGMENT;
            }
            let mut handle = 0u64;
            let slots = [gpu.device.handle().as_raw(), 1, (&raw const info) as u64, 0, (&raw mut handle) as u64];
            // SAFETY: these are the command's arguments, for one description that the caller vouches for.
            let result = unsafe { command.invoke(create, &slots) };
            vk::Result::from_raw(result as i32).result().during("creating a shader object")?;
            stages.push((info.stage, Some(gpu.own_raw(vk::ObjectType::SHADER_EXT, handle))));
        }
        if infos.iter().all(|info| !(Stages::FRAGMENT | Stages::COMPUTE).contains(info.stage)) {
            stages.push((Stages::FRAGMENT, None));
        }
        Ok(Self { stages })
    }

    /// For a draw, it also makes the changes, and writes to no attachment.
    pub(super) fn bind(&self, replay: &Replay, changes: Changes, subpass: Option<Subpass>, samples: u32) -> Result<()> {
        use Command::*;
        let dropped = [Stages::TESSELLATION_CONTROL, Stages::TESSELLATION_EVALUATION, Stages::GEOMETRY].into_iter();
        let dropped = dropped.filter(|stage| changes.runs_alone && self.stages.iter().all(|it| it.0 != *stage));
        let own = self.stages.iter().map(|(stage, shader)| (*stage, shader.as_ref().map_or(0, Owned::raw)));
        let (stages, shaders): (Vec<_>, Vec<u64>) = own.chain(dropped.map(|stage| (stage, 0))).unzip();
        // SAFETY: shader objects bring all of these commands, and each array has as many elements as is stated.
        let record = |command, arguments: &[u64]| unsafe { replay.objects.functions.record_with(command, arguments) };
        record(vkCmdBindShadersEXT, &[stages.len() as u64, stages.as_ptr() as u64, shaders.as_ptr() as u64])?;
        let Some(subpass) = subpass else { return Ok(()) };
        if let Some(mask) = changes.samples.mask() {
            record(vkCmdSetSampleMaskEXT, &[samples.into(), mask.as_ptr() as u64])?;
        }
        let settings = [
            (!changes.keeps_culling, vkCmdSetCullMode, 0),
            (!changes.keeps_depth_test, vkCmdSetDepthTestEnable, 0),
            (!changes.keeps_depth_bounds_test, vkCmdSetDepthBoundsTestEnable, 0),
            (!changes.keeps_stencil_test, vkCmdSetStencilTestEnable, 0),
            (!changes.keeps_alpha_to_coverage, vkCmdSetAlphaToCoverageEnableEXT, 0),
            (changes.clamps_depth, vkCmdSetDepthClampEnableEXT, 1),
            (changes.clamps_depth && subpass.has_depth_clip_state, vkCmdSetDepthClipEnableEXT, 0),
            (changes.wireframe, vkCmdSetPolygonModeEXT, vk::PolygonMode::LINE.as_raw() as u64),
            (changes.discards_primitives, vkCmdSetRasterizerDiscardEnable, 1),
            (changes.as_points, vkCmdSetPrimitiveTopology, vk::PrimitiveTopology::POINT_LIST.as_raw() as u64),
            (changes.as_points, vkCmdSetPrimitiveRestartEnable, 0),
            (true, vkCmdSetDepthWriteEnable, 0),
            (true, vkCmdSetLogicOpEnableEXT, 0),
        ];
        settings.into_iter().filter(|it| it.0).try_for_each(|(_, command, value)| record(command, &[value]))?;
        record(vkCmdSetStencilWriteMask, &[vk::StencilFaceFlags::FRONT_AND_BACK.as_raw().into(), 0])?;
        if changes.wireframe {
            // SAFETY: a command buffer is being recorded.
            unsafe { replay.gpu.device.cmd_set_line_width(replay.gpu.commands(), 1.0) };
        }
        let zeros = vec![0u32; subpass.colors];
        if !zeros.is_empty() {
            for command in [vkCmdSetColorBlendEnableEXT, vkCmdSetColorWriteMaskEXT] {
                record(command, &[0, zeros.len() as u64, zeros.as_ptr() as u64])?;
            }
        }
        Ok(())
    }
}
