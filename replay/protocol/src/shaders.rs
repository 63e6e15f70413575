//! Shaders and their source.

use crate::{Line, Link};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;

/// The number of one entry point of one piece of SPIR-V, however many modules and pipelines hold it. It is stable
/// within a file, and is not an object's id.
pub type ShaderId = u32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shader {
    pub id: ShaderId,
    /// `vertex`, `tessellation_control`, `tessellation_evaluation`, `geometry`, `fragment`, `compute`, `task`, `mesh`,
    /// or a ray-tracing stage.
    pub stage: String,
    pub entry_point: String,
    /// Its debug name, else its source file's, else its pipeline's. It may be empty.
    pub name: String,
    /// Where [`SourceForm::Best`] comes from.
    pub origin: Origin,
    /// If the source is not embedded, how to compile so that it is.
    pub embed_with: Option<String>,
    /// The pipelines and shader objects that hold it.
    pub pipelines: Vec<Link>,
    /// The frame's draws and dispatches that ran it, ascending.
    pub events: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    Embedded,
    /// The author's, read from disk.
    File,
    Decompiled,
    Disassembled,
    /// As an OpenGL program gave it to `glShaderSource`.
    Gl,
}

impl Origin {
    pub fn is_authors(self) -> bool {
        matches!(self, Self::Embedded | Self::File | Self::Gl)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Embedded => "embedded",
            Self::File => "file",
            Self::Decompiled => "decompiled",
            Self::Disassembled => "disassembled",
            Self::Gl => "gl",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SourceForm {
    /// The author's source, else decompiled GLSL.
    Best,
    Decompiled,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub shader: ShaderId,
    pub origin: Origin,
    /// `GLSL`, `HLSL`, `WGSL`, `Slang`, `SPIR-V` or `unknown`.
    pub language: String,
    /// The main file first. Never empty.
    pub files: Vec<SourceFile>,
    /// Why this is not the author's source, and how to get that.
    pub note: Option<String>,
    /// Files that were not found, or no longer match.
    pub warnings: Vec<String>,
    /// The lines that have code, ascending. Empty unless the debugger steps through this form.
    pub breakable: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
}

/// Where to look for the files that shaders and stacks name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourcePaths {
    pub folders: Vec<OsString>,
    /// The start of a name, and the folder that stands for it.
    pub prefixes: Vec<(String, OsString)>,
    /// Where binaries and their debug files are.
    pub symbols: Vec<OsString>,
}

/// One instruction of a shader's disassembly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AssemblyLine {
    pub text: String,
    /// In the form of the source that was asked for.
    pub source: Option<Line>,
    /// It only tells of the source: a name, a line, a scope and the like.
    pub is_debug_information: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceMatches {
    pub matches: Vec<SourceMatch>,
    /// How many more there are.
    pub left_out: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceMatch {
    pub shader: ShaderId,
    pub file_name: String,
    pub line: Line,
    pub text: String,
}
