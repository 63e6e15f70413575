//! Compiles edited source to take the place of one entry point.

pub(crate) mod ascii;
mod finish;
pub(crate) mod glslang;
mod wgsl;

use crate::{EntryPoint, Module, SourceFile};

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    /// A file's name, and a line that counts from 1.
    pub place: Option<(String, u32)>,
    pub is_warning: bool,
    pub message: String,
}

impl Diagnostic {
    fn error(message: impl ToString) -> Self {
        Self { place: None, is_warning: false, message: message.to_string() }
    }
}

pub struct Compiled {
    pub module: Module,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Language {
    Glsl,
    Hlsl,
    Wgsl,
}

impl Module {
    /// Compiles `files`, of which the first is the main one, for the stage, the name and the SPIR-V version of one of
    /// this module's entry points. The result embeds its source.
    pub fn recompile(&self, entry: &EntryPoint, files: &[SourceFile]) -> Result<Compiled, Vec<Diagnostic>> {
        let main = files.first().filter(|main| !main.text.trim().is_empty());
        let main = main.ok_or_else(|| vec![Diagnostic::error("the source is empty")])?;
        let Compiled { module, warnings } = match language_of(main, self.embedded_source().language) {
            Language::Wgsl => wgsl::compile(self, entry, main),
            language => ascii::around(files, |files| glslang::compile(self, entry, files, language == Language::Hlsl)),
        }?;
        Ok(Compiled { module: finish::as_entry_point(&module, &entry.name), warnings })
    }

    fn version(&self) -> (u8, u8) {
        let [_, minor, major, _] = self.words()[1].to_le_bytes();
        (major, minor)
    }
}

fn language_of(main: &SourceFile, original: Option<&str>) -> Language {
    let is_version =
        |line: &str| line.trim_start().strip_prefix('#').is_some_and(|it| it.trim().starts_with("version"));
    match main.name.rsplit('.').next() {
        _ if main.text.lines().any(is_version) => Language::Glsl,
        Some("wgsl") => Language::Wgsl,
        Some("hlsl" | "fx") => Language::Hlsl,
        _ if ["@vertex", "@fragment", "@compute"].iter().any(|mark| main.text.contains(mark)) => Language::Wgsl,
        _ if original == Some("WGSL") => Language::Wgsl,
        _ if matches!(original, Some("HLSL" | "Slang")) || main.text.contains("SV_") => Language::Hlsl,
        _ => Language::Glsl,
    }
}
