//! One run of a shader, line by line, so that it can be stepped through in both directions with no more questions.

use serde::{Deserialize, Serialize};

/// `file` is a position in [`crate::Source::files`], and `line` counts from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Line {
    pub file: u32,
    pub line: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    pub steps: Vec<Step>,
    pub calls: Vec<FunctionCall>,
    /// For each scope, the block or function around it.
    pub scopes: Vec<Option<u32>>,
    pub variables: Vec<Variable>,
    /// In order. Those after the last step's are what its line did.
    pub changes: Vec<Assignment>,
    /// By ascending step.
    pub alerts: Vec<Alert>,
    /// Why it stopped short: a limit, or an instruction that is not supported.
    pub cut_short: Option<String>,
    pub was_discarded: bool,
}

/// The moment before a line runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub line: Line,
    /// The position in words of the first instruction.
    pub instruction: u32,
    pub call: u32,
    pub scope: u32,
    /// How many of the changes have been made.
    pub changes: u32,
    /// It goes on with a line that a call interrupted, which is not a hit of a breakpoint.
    pub resumes: bool,
}

/// One call of a function, inlined or not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionCall {
    pub function: String,
    /// The call that made it, the line and the scope.
    pub caller: Option<(u32, Line, u32)>,
}

/// A local is one of a single call. It exists from its first change on, in its scope and those inside that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub type_name: String,
    pub class: VariableClass,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum VariableClass {
    Local {
        call: u32,
        scope: u32,
    },
    Input,
    Output,
    /// Uniforms, buffers, push and specialisation constants, images and samplers.
    Resource,
    /// Private and shared ones.
    Global,
}

/// A variable's first has an empty path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    pub variable: u32,
    /// Positions in lists and structs. One beyond the end of a list that was cut changes nothing.
    pub path: Vec<u32>,
    pub value: Data,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Data {
    Undefined,
    Bool(bool),
    Int(i64),
    Uint(u64),
    /// Of 16 or 32 bits.
    Float(f32),
    Double(f64),
    /// An image, a sampler or an address; as the last of a list, that the rest is left out.
    Text(String),
    /// A vector, a matrix by columns, or an array.
    List(#[serde(deserialize_with = "crate::nesting::limited")] Vec<Data>),
    Struct(#[serde(deserialize_with = "crate::nesting::limited")] Vec<(String, Data)>),
}

/// Something that happened while a step's line ran.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    pub step: u32,
    pub kind: AlertKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AlertKind {
    /// One was made from numbers, or read from an input, a buffer or an image.
    Nan,
    Infinite,
    OutOfBounds,
    Undefined,
}
