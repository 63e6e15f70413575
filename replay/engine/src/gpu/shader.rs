//! Shader modules, from SPIR-V or from WGSL.

use super::{Gpu, Owned};
use crate::error::{Error, Result};
use ash::vk;
use framelight_schema::format::{Format, Numeric};
use std::rc::Rc;

pub struct Shader(Owned);

impl Shader {
    pub fn from_words(gpu: &Rc<Gpu>, words: &[u32]) -> Result<Self> {
        let info = vk::ShaderModuleCreateInfo::default().code(words);
        // SAFETY: the words outlive the call.
        gpu.own(unsafe { gpu.device.create_shader_module(&info, None) }).map(Self)
    }

    pub fn from_wgsl(gpu: &Rc<Gpu>, source: &str) -> Result<Self> {
        use naga::back::spv;
        use naga::valid::{Capabilities, ValidationFlags, Validator};
        let fault = |error: &dyn std::fmt::Debug| Error::Internal(format!("a shader did not compile: {error:?}"));
        let module = naga::front::wgsl::parse_str(source).map_err(|error| fault(&error))?;
        let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
        let options = spv::Options { flags: spv::WriterFlags::empty(), ..Default::default() };
        let words = spv::write_vec(&module, &info.map_err(|error| fault(&error))?, &options, None);
        Self::from_words(gpu, &words.map_err(|error| fault(&error))?)
    }

    /// The WGSL type of the numbers that a shader reads from this format, or writes to it.
    pub fn scalar_for(format: &Format) -> &'static str {
        match format.components.first().map(|component| component.numeric) {
            Some(Numeric::Uint) => "u32",
            Some(Numeric::Sint) => "i32",
            _ => "f32",
        }
    }

    pub fn handle(&self) -> vk::ShaderModule {
        self.0.handle()
    }
}
