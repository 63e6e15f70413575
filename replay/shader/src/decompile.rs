//! Text for a module that has no source.

use crate::{EntryPoint, Error, Module};
use spirv::Op;
use spirv_cross2::compile::CompilableTarget;
use spirv_cross2::compile::glsl::GlslVersion;
use spirv_cross2::targets::Glsl;
use spirv_cross2::{Compiler, SpirvCrossError};

impl Module {
    /// Vulkan GLSL for one entry point.
    pub fn decompile(&self, entry: &EntryPoint) -> Result<String, Error> {
        let run = || -> Result<String, SpirvCrossError> {
            let mut compiler = Compiler::<Glsl>::new(spirv_cross2::Module::from_words(self.words()))?;
            compiler.set_entry_point(entry.name.as_str(), entry.model)?;
            let mut options = Glsl::options();
            options.version = GlslVersion::Glsl460;
            options.vulkan_semantics = true;
            options.enable_row_major_load_workaround = false;
            Ok(compiler.compile(&options)?.to_string())
        };
        run().map_err(|error| Error::Decompile(error.to_string()))
    }

    /// One line for each instruction, with its operands as numbers. It is the last resort, and cannot fail.
    pub fn listing(&self) -> String {
        let mut text = String::new();
        for instruction in self.instructions() {
            let string_at = match instruction.op {
                Some(Op::Extension | Op::SourceExtension | Op::ModuleProcessed) => Some(0),
                Some(Op::Name | Op::String | Op::ExtInstImport) => Some(1),
                Some(Op::MemberName | Op::EntryPoint) => Some(2),
                _ => None,
            };
            text += &instruction.op.map_or_else(|| format!("Op{}", instruction.opcode), |op| format!("Op{op:?}"));
            let numbers = instruction.operands.iter().take(string_at.unwrap_or(usize::MAX));
            text.extend(numbers.map(|word| format!(" {word}")));
            text.extend(string_at.map(|index| format!(" {:?}", instruction.string(index))));
            text.push('\n');
        }
        text
    }
}
