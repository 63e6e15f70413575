//! The functions, files and lines of a program's addresses, from its ELF files and their DWARF. Internal to Framelight.
//!
//! A file is used only if it is of the build that was captured, and whatever stays unknown has a [`Lack`].

mod demangle;
mod dwarf;
mod elf;
mod lack;
mod os;
mod search;
mod symbols;
mod table;

pub use lack::Lack;
pub use search::Search;
pub use symbols::{Resolved, Symbols};

/// A build id as tools write it.
pub fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
