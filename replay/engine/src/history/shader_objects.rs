//! A variant of the program's shader objects. Commands give it the state that a pipeline's variant is made with.

use crate::error::{During, Result};
use crate::gpu::{Owned, only_sample};
use crate::replay::Replay;
use ash::vk::{self, Handle, ShaderStageFlags as Stages};
use framelight_schema::Command;

pub struct ShaderObjects {
    /// The fragment stage is always there, if only to be unbound.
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
        if infos.iter().all(|info| info.stage != Stages::FRAGMENT) {
            stages.push((Stages::FRAGMENT, None));
        }
        Ok(Self { stages })
    }

    /// Binds them to pass every test, for one sample, and to write to none of this many colour attachments.
    pub fn bind(&self, replay: &Replay, samples: u32, sample: u32, color_count: usize) -> Result<()> {
        use Command::*;
        let (stages, shaders): (Vec<_>, Vec<u64>) =
            self.stages.iter().map(|(stage, shader)| (*stage, shader.as_ref().map_or(0, Owned::raw))).unzip();
        let (mask, zeros) = (only_sample(sample), vec![0u32; color_count]);
        // SAFETY: shader objects bring all of these commands, and each array has as many elements as is stated.
        let record = |command, arguments: &[u64]| unsafe { replay.objects.functions.record_with(command, arguments) };
        record(vkCmdBindShadersEXT, &[stages.len() as u64, stages.as_ptr() as u64, shaders.as_ptr() as u64])?;
        record(vkCmdSetSampleMaskEXT, &[samples.into(), mask.as_ptr() as u64])?;
        for command in [
            vkCmdSetCullMode,
            vkCmdSetDepthTestEnable,
            vkCmdSetDepthWriteEnable,
            vkCmdSetDepthBoundsTestEnable,
            vkCmdSetStencilTestEnable,
            vkCmdSetAlphaToCoverageEnableEXT,
            vkCmdSetLogicOpEnableEXT,
        ] {
            record(command, &[0])?;
        }
        if color_count > 0 {
            for command in [vkCmdSetColorBlendEnableEXT, vkCmdSetColorWriteMaskEXT] {
                record(command, &[0, color_count as u64, zeros.as_ptr() as u64])?;
            }
        }
        Ok(())
    }
}
