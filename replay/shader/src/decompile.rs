//! GLSL for a module that has no source.

use crate::map::{Outline, SourceMap, decompiled};
use crate::{EntryPoint, Error, Module};
use spirv_cross2::compile::CompilableTarget;
use spirv_cross2::compile::glsl::GlslVersion;
use spirv_cross2::handle::VariableId;
use spirv_cross2::targets::Glsl;
use spirv_cross2::{Compiler, SpirvCrossError};

impl Module {
    /// Vulkan GLSL for one entry point.
    pub fn decompile(&self, entry: &EntryPoint) -> Result<String, Error> {
        self.map_decompiled(entry).map(|(text, _)| text)
    }

    /// That GLSL, and which of this module's own instructions each of its lines stands for.
    pub fn map_decompiled(&self, entry: &EntryPoint) -> Result<(String, SourceMap), Error> {
        let outline = Outline::new(self);
        let words = decompiled::numbered(self, &outline);
        let run = || -> Result<_, SpirvCrossError> {
            let mut compiler = Compiler::<Glsl>::new(spirv_cross2::Module::from_words(&words))?;
            compiler.set_entry_point(entry.name.as_str(), entry.model)?;
            let mut options = Glsl::options();
            options.version = GlslVersion::Glsl460;
            options.vulkan_semantics = true;
            options.enable_row_major_load_workaround = false;
            options.common.emit_line_directives = true;
            compiler.compile(&options)
        };
        let glsl = run().map_err(|error| Error::Decompile(error.to_string()))?;
        let alias = |id: u32| {
            // SAFETY: the handle is only used to look up a name, and an id that has none gives an empty one.
            let handle = unsafe { glsl.create_handle(VariableId::from(id)) };
            Some(glsl.name(handle).ok()??.to_string())
        };
        Ok(decompiled::read(&outline, entry, &glsl.to_string(), alias))
    }
}
