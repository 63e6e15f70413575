//! SPIR-V as Vulkan takes it.

use super::Gpu;
use ash::vk;

pub fn spirv_words(code: &[u8]) -> Vec<u32> {
    ash::util::read_spv(&mut std::io::Cursor::new(code)).unwrap()
}

impl Gpu {
    /// Its module is destroyed at the end.
    pub fn shader_stage(&self, stage: vk::ShaderStageFlags, code: &[u8]) -> vk::PipelineShaderStageCreateInfo<'static> {
        let info = self.unowned_stage(stage, code);
        self.own(Ok(info.module), ash::Device::destroy_shader_module);
        info
    }

    /// The caller destroys its module.
    pub fn unowned_stage(
        &self,
        stage: vk::ShaderStageFlags,
        code: &[u8],
    ) -> vk::PipelineShaderStageCreateInfo<'static> {
        let words = spirv_words(code);
        let module = call!(self.device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None));
        vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module.unwrap()).name(c"main")
    }
}
