//! Where in the program's own code its calls were made.

use crate::{EventRef, Id};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum StackOf {
    Event(EventRef),
    /// Where it was created.
    Object(Id),
    /// A stack by its number in the file. 0 is none.
    Id(u32),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CallStack {
    /// Innermost first, and as far as the function that the program or the thread starts with.
    pub frames: Vec<StackFrame>,
    /// The loader and the layers that the call went through after the first frame, innermost first.
    pub via: Vec<String>,
    /// The first frame that is not a binding's.
    pub focus: usize,
    /// Why there are no frames, and the remedy.
    pub missing: Option<String>,
    /// What the frames lack, each once, and why the stack ends early if it does.
    pub notes: Vec<String>,
}

impl CallStack {
    /// The frame to lead with.
    pub fn top(&self) -> Option<&StackFrame> {
        self.frames.get(self.focus)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StackFrame {
    pub function: Option<String>,
    /// As it was named when the program was built.
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The path of the executable or the library.
    pub module: Option<String>,
    /// The return address, as the module's file has it.
    pub address: u64,
    /// Into the next frame.
    pub is_inlined: bool,
    /// It only passes calls on: ash, wgpu, Vulkan-Hpp, or a standard library.
    pub is_binding: bool,
    /// Why its name, its line or its source is missing, and the remedy. Lines after the first give details.
    pub missing: Option<String>,
    pub source: Option<Excerpt>,
}

impl StackFrame {
    /// Its function, or else its module and address.
    pub fn title(&self) -> String {
        match (&self.function, self.module_name()) {
            (Some(function), _) => function.clone(),
            (None, Some(module)) => format!("{module}+{:#x}", self.address),
            (None, None) => format!("{:#x}", self.address),
        }
    }

    /// Such as `city.c:12`.
    pub fn place(&self) -> Option<String> {
        let file = self.file_name()?;
        Some(self.line.map_or_else(|| file.into(), |line| format!("{file}:{line}")))
    }

    pub fn file_name(&self) -> Option<&str> {
        self.file.as_ref()?.rsplit(['/', '\\']).next()
    }

    pub fn module_name(&self) -> Option<&str> {
        self.module.as_ref()?.rsplit('/').next()
    }
}

/// The lines around a frame's own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    /// Where the file is on this machine. It is absolute.
    pub path: OsString,
    pub first_line: u32,
    pub lines: Vec<String>,
    /// The file is newer than the module, so its lines may have moved.
    pub is_newer: bool,
}

/// The stacks of all events of a frame.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FrameStacks {
    pub frame: u64,
    /// Each once, without its source.
    pub frames: Vec<StackFrame>,
    pub stacks: Vec<SharedStack>,
    /// Why there are no stacks, and the remedy.
    pub missing: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SharedStack {
    /// Positions in [`FrameStacks::frames`], innermost first. It is empty for the events that have no stack.
    pub frames: Vec<u32>,
    /// Ascending.
    pub events: Vec<u32>,
}

/// An executable or a library that is in some stack.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModuleNames {
    pub path: String,
    /// In hexadecimal. It may be empty.
    pub build_id: String,
    /// The file that names were read from, unless the capture has them all.
    pub symbol_file: Option<String>,
    pub counts: NameCounts,
    /// Why some lack a name or a line, and the remedy.
    pub missing: Option<String>,
}

/// How many places of calls there are, and how many of them have each thing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NameCounts {
    pub addresses: u64,
    pub named: u64,
    pub with_lines: u64,
    pub saved: u64,
}
