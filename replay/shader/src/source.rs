//! The source text that a compiler left in a module.

use crate::Module;
use crate::map::Text;
use crate::module::LONGEST_NAME;
use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op, SourceLanguage};
use std::collections::{BTreeSet, HashMap};

/// The version follows. Those after 100, which newer glslangs write, only add to it.
pub(crate) const DEBUG_INFO: &str = "NonSemantic.Shader.DebugInfo.";
/// Later ones are left out.
const MOST_FILES: usize = 4096;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EmbeddedSource {
    /// `GLSL`, `HLSL`, `WGSL`, `Slang` and so on.
    pub language: Option<&'static str>,
    /// The files whose text is there, the main one first.
    pub files: Vec<SourceFile>,
    /// The main file's name, which a module may have without its text.
    pub main_name: Option<String>,
    /// The files of which there is only the name.
    pub missing: Vec<String>,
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

/// The compiler that a module's header names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generator {
    Glslang,
    Shaderc,
    Dxc,
    Naga,
    Slang,
    /// Wine's, a Direct3D layer's or Mesa's, which start from compiled code.
    Translator,
    Other,
}

impl Module {
    pub fn generator(&self) -> Generator {
        // The numbers are those of Khronos's registry. naga puts its own in the wrong half of the word.
        match (self.words()[2] >> 16, self.words()[2]) {
            (8, _) => Generator::Glslang,
            (13, _) => Generator::Shaderc,
            (14, _) => Generator::Dxc,
            (16 | 18, _) => Generator::Translator,
            (28, _) | (0, 28) => Generator::Naga,
            (40, _) => Generator::Slang,
            _ => Generator::Other,
        }
    }

    /// Reads both `OpSource` and `NonSemantic.Shader.DebugInfo.100`.
    pub fn embedded_source(&self) -> EmbeddedSource {
        let mut strings = HashMap::new();
        let mut constants = HashMap::new();
        let mut debug_set = None;
        for instruction in self.globals() {
            match instruction.op {
                Some(Op::String) => _ = strings.insert(instruction.word(0), instruction.string_bytes(1)),
                Some(Op::Constant) => _ = constants.insert(instruction.word(1), instruction.word(2)),
                Some(Op::ExtInstImport) if instruction.string(1).starts_with(DEBUG_INFO) => {
                    debug_set = Some(instruction.word(0));
                }
                _ => {}
            }
        }

        let name = |id: u32| {
            let bytes = strings.get(&id).map_or(&[][..], |bytes| &bytes[..bytes.len().min(LONGEST_NAME)]);
            String::from_utf8_lossy(bytes).into_owned()
        };
        // Real modules use each text once; without a limit, a small one could name a long text again and again.
        let mut budget = self.words().len() * 8;
        let mut text = |id: u32| {
            let text = strings.get(&id).filter(|text| text.len() <= budget).cloned().unwrap_or_default();
            budget -= text.len();
            text
        };
        let mut files = Vec::<Pieces>::new();
        let (mut language, mut main) = (None, None);
        let mut with_lines = BTreeSet::new();
        for instruction in self.instructions() {
            let word = |index| instruction.word(index);
            let mut more = Vec::new();
            match instruction.op {
                Some(Op::Source) => {
                    language = language.or(language_name(word(0)));
                    files.push(Pieces { id: None, name: name(word(2)), text: instruction.string_bytes(3) });
                }
                Some(Op::Line) => _ = with_lines.insert(word(0)),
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
            if files.len() == MOST_FILES {
                break;
            }
        }
        files.extend(with_lines.into_iter().take(MOST_FILES).map(|id| Pieces {
            id: None,
            name: name(id),
            text: Vec::new(),
        }));
        files.sort_by_key(|file| main.is_some() && file.id != main);
        finish(language, files)
    }
}

fn finish(language: Option<&'static str>, pieces: Vec<Pieces>) -> EmbeddedSource {
    let main_name = pieces.iter().map(|file| &file.name).find(|name| !name.is_empty()).cloned();
    let mut files = Vec::<SourceFile>::new();
    let mut missing = Vec::new();
    for Pieces { name, text, .. } in pieces {
        let text = without_preamble(&String::from_utf8_lossy(&text)).to_owned();
        if !text.trim().is_empty() && files.iter().all(|file| file.name != name) {
            files.push(SourceFile { name, text });
        } else if !name.is_empty() && !missing.contains(&name) {
            missing.push(name);
        }
    }
    missing.retain(|name| files.iter().all(|file| file.name != *name));
    // Text that was put together before it was compiled names its parts with `#line`.
    for file in files.iter().filter(|file| file.text.contains("#line")) {
        let text = Text::new(&file.name, &file.text);
        missing.retain(|name| !text.has_part_named(name));
    }
    let is_wgsl = |file: &SourceFile| ["@vertex", "@fragment", "@compute"].iter().any(|mark| file.text.contains(mark));
    // naga states no language unless its caller does.
    let language = language.or(files.first().is_some_and(is_wgsl).then_some("WGSL"));
    EmbeddedSource { language, files, main_name, missing }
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
