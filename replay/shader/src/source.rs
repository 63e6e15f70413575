//! The source text that a compiler left in a module.

use crate::Module;
use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op, SourceLanguage};
use std::collections::HashMap;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EmbeddedSource {
    /// `GLSL`, `HLSL`, `WGSL`, `Slang` and so on.
    pub language: Option<&'static str>,
    /// The files whose text is there, the main one first.
    pub files: Vec<SourceFile>,
    /// The main file's name, which a module may have without its text.
    pub main_name: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
}

/// A file as it is gathered: pieces may be cut in the middle of a character.
struct Pieces {
    /// The result of its `DebugSource`, if it came from one.
    id: Option<u32>,
    name: String,
    text: Vec<u8>,
}

impl Module {
    /// Reads both `OpSource` and `NonSemantic.Shader.DebugInfo.100`.
    pub fn embedded_source(&self) -> EmbeddedSource {
        let mut strings = HashMap::new();
        let mut constants = HashMap::new();
        let mut debug_set = None;
        for instruction in self.globals() {
            match instruction.op {
                Some(Op::String) => _ = strings.insert(instruction.word(0), instruction.string_bytes(1)),
                Some(Op::Constant) => _ = constants.insert(instruction.word(1), instruction.word(2)),
                Some(Op::ExtInstImport) if instruction.string(1) == "NonSemantic.Shader.DebugInfo.100" => {
                    debug_set = Some(instruction.word(0));
                }
                _ => {}
            }
        }

        let name = |id: u32| String::from_utf8_lossy(strings.get(&id).map_or(&[], Vec::as_slice)).into_owned();
        // Real modules use each text once; without a limit, a small one could name a long text again and again.
        let mut budget = self.words().len() * 8;
        let mut text = |id: u32| {
            let text = strings.get(&id).filter(|text| text.len() <= budget).cloned().unwrap_or_default();
            budget -= text.len();
            text
        };
        let mut files = Vec::<Pieces>::new();
        let (mut language, mut main) = (None, None);
        for instruction in self.instructions() {
            let word = |index| instruction.word(index);
            let mut more = Vec::new();
            match instruction.op {
                Some(Op::Source) => {
                    language = language.or(language_name(word(0)));
                    files.push(Pieces { id: None, name: name(word(2)), text: instruction.string_bytes(3) });
                }
                Some(Op::SourceContinued) => more = instruction.string_bytes(0),
                Some(Op::ExtInst) if Some(word(2)) == debug_set => match DebugOp::from_u32(word(3)) {
                    Some(DebugOp::DebugSource) => {
                        files.push(Pieces { id: Some(word(1)), name: name(word(4)), text: text(word(5)) });
                    }
                    Some(DebugOp::DebugSourceContinued) => more = text(word(4)),
                    Some(DebugOp::DebugCompilationUnit) => {
                        main = Some(word(6));
                        language = language.or(constants.get(&word(7)).copied().and_then(language_name));
                    }
                    _ => {}
                },
                _ => {}
            }
            if let Some(file) = files.last_mut() {
                file.text.append(&mut more);
            }
        }
        files.sort_by_key(|file| main.is_some() && file.id != main);
        finish(language, files)
    }
}

fn finish(language: Option<&'static str>, pieces: Vec<Pieces>) -> EmbeddedSource {
    let main_name = pieces.iter().map(|file| &file.name).find(|name| !name.is_empty()).cloned();
    let mut files = Vec::<SourceFile>::new();
    for Pieces { name, text, .. } in pieces {
        let text = without_preamble(&String::from_utf8_lossy(&text)).to_owned();
        if !text.trim().is_empty() && files.iter().all(|file| file.name != name) {
            files.push(SourceFile { name, text });
        }
    }
    let is_wgsl = |file: &SourceFile| ["@vertex", "@fragment", "@compute"].iter().any(|mark| file.text.contains(mark));
    // naga states no language unless its caller does.
    let language = language.or(files.first().is_some_and(is_wgsl).then_some("WGSL"));
    EmbeddedSource { language, files, main_name }
}

/// For SPIR-V 1.0, glslang puts its options before the text. Without them, line numbers are the author's again.
fn without_preamble(text: &str) -> &str {
    match text.split_once("#line 1\n") {
        Some((preamble, rest)) if preamble.lines().all(|line| line.starts_with("// OpModuleProcessed")) => rest,
        _ => text,
    }
}

fn language_name(code: u32) -> Option<&'static str> {
    match SourceLanguage::from_u32(code)? {
        SourceLanguage::GLSL | SourceLanguage::ESSL => Some("GLSL"),
        SourceLanguage::HLSL => Some("HLSL"),
        SourceLanguage::WGSL => Some("WGSL"),
        SourceLanguage::Slang => Some("Slang"),
        SourceLanguage::Rust => Some("Rust"),
        SourceLanguage::Zig => Some("Zig"),
        SourceLanguage::NZSL => Some("NZSL"),
        _ => None,
    }
}
