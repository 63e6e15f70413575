//! Shaders and their source.

use crate::Link;
use serde::{Deserialize, Serialize};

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
    /// The pipelines and shader objects that hold it.
    pub pipelines: Vec<Link>,
    /// The frame's draws and dispatches that ran it, ascending.
    pub events: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    Embedded,
    Decompiled,
    Disassembled,
}

impl Origin {
    pub fn name(self) -> &'static str {
        match self {
            Self::Embedded => "embedded",
            Self::Decompiled => "decompiled",
            Self::Disassembled => "disassembled",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SourceForm {
    /// The embedded source, else decompiled GLSL.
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
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
}
