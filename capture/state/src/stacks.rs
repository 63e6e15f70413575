//! CPU call stacks, as a capture holds them: addresses within modules. Names are found afterwards.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A [`Stacks`] in postcard. A capture that was taken with stacks off lacks it.
pub const STACKS_SECTION: &str = "stacks";

/// [`Names`] in postcard. A capture has it once the user has saved them.
pub const NAMES_SECTION: &str = "names";

/// For a position in [`Table::modules`] and a frame's address, the functions there: innermost first, and all but the
/// last inlined.
pub type Names = BTreeMap<(u32, u64), Vec<Place>>;

/// A function, and the line in it that makes a call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

/// One more than a position in [`Table::stacks`]. 0 is none.
pub type StackId = u32;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stacks {
    pub table: Table,
    /// For each of the capture's calls, where it was made. The last ones may be left out.
    pub of_calls: Vec<StackId>,
}

/// Each stack and each module once.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Table {
    pub modules: Vec<Module>,
    pub stacks: Vec<Stack>,
}

/// An executable or a library, as it was when it was loaded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Module {
    /// Absolute, where the system knew it.
    pub path: Vec<u8>,
    /// The GNU build id. It is empty if the linker wrote none.
    pub build_id: Vec<u8>,
    /// The file's size, and its time of change in nanoseconds since 1970, for telling builds apart that have no id.
    pub stamp: Option<(u64, i128)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stack {
    /// Innermost first, from the caller of the Vulkan function or of the layer above.
    pub frames: Vec<Frame>,
    pub end: End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    /// A position in [`Table::modules`]. Code from a JIT compiler or a Windows module is in none.
    pub module: Option<u32>,
    /// A return address, so the call ends just before it. In a module, it is the address that the ELF file gives that
    /// place, wherever it was loaded.
    pub address: u64,
}

/// Why a stack has no more frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum End {
    /// The last is its thread's first.
    #[default]
    Whole,
    /// It has [`DEEPEST`] frames.
    TooDeep,
    /// The last frame's caller could not be found: its code has neither unwind tables nor a frame pointer.
    Lost,
}

pub const DEEPEST: usize = 96;

impl Table {
    pub fn get(&self, id: StackId) -> Option<&Stack> {
        self.stacks.get(id.checked_sub(1)? as usize)
    }
}

/// The part of a process's table that one file needs, numbered afresh.
#[derive(Default)]
pub struct Selection {
    stacks: Stacks,
    ids: FxHashMap<StackId, StackId>,
    modules: FxHashMap<u32, u32>,
}

impl Selection {
    /// Returns the stack's number in the file.
    pub fn add(&mut self, source: &Table, id: StackId) -> StackId {
        let Some(stack) = source.get(id) else { return 0 };
        let Self { stacks: Stacks { table, .. }, ids, modules } = self;
        *ids.entry(id).or_insert_with(|| {
            let mut stack = stack.clone();
            for module in stack.frames.iter_mut().filter_map(|frame| frame.module.as_mut()) {
                *module = *modules.entry(*module).or_insert_with(|| {
                    table.modules.push(source.modules.get(*module as usize).cloned().unwrap_or_default());
                    table.modules.len() as u32 - 1
                });
            }
            table.stacks.push(stack);
            table.stacks.len() as StackId
        })
    }

    /// `of_calls` has the source's numbers.
    pub fn finish(mut self, source: &Table, of_calls: &[StackId]) -> Stacks {
        let of_calls = of_calls.iter().map(|id| self.add(source, *id)).collect();
        Stacks { of_calls, ..self.stacks }
    }
}
