//! SPIR-V: reading, reflection and source. It knows no Vulkan. Internal to Framelight.
//!
//! Modules come from captures, so nothing here trusts them: a malformed one gives an error or an incomplete answer.

pub mod compile;
mod decompile;
mod disassemble;
mod grammar;
pub mod map;
mod module;
pub mod opengl;
mod os;
pub mod patch;
mod reflect;
pub mod run;
mod source;
mod types;

pub use disassemble::Disassembled;
pub use module::{EntryPoint, Error, HEADER_WORDS, Instruction, Module, Stage, instructions};
pub use reflect::{Binding, Reflection, SpecConstant, Variable};
pub use source::{EmbeddedSource, Generator, SourceFile};
pub use spirv;
pub use types::{Member, Scalar, ScalarKind, Type, little_endian};
