//! Changes to the frames that are replayed. They never reach the file.

use crate::{EventRef, ShaderId, SourceFile};
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FrameEdit {
    /// Replaces a shader wherever it is used. The main file comes first; includes that are left out are the capture's.
    Shader { shader: ShaderId, files: Vec<SourceFile> },
    /// Switches a draw or a dispatch off.
    Skip { at: EventRef },
    /// Gives one of its [`Adjustable`]s another value, for that event alone.
    Set { at: EventRef, name: String, value: String },
}

impl FrameEdit {
    /// Whether both change the same thing.
    pub fn has_target_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Shader { shader, .. }, Self::Shader { shader: other, .. }) => shader == other,
            (Self::Set { at, name, .. }, Self::Set { at: other_at, name: other, .. }) => {
                (at, name) == (other_at, other)
            }
            _ => self == other,
        }
    }
}

/// What came of a list of edits. If any is refused, all stays as it was.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EditReport {
    pub is_applied: bool,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    /// The shader whose edit it is about, if it is about one.
    pub shader: Option<ShaderId>,
    /// A file's name, and a line that counts from 1.
    pub place: Option<(String, u32)>,
    pub is_warning: bool,
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.place, self.shader) {
            (Some((file, line)), _) => write!(f, "{file}:{line}: ")?,
            (None, Some(shader)) => write!(f, "shader {shader}: ")?,
            (None, None) => {}
        }
        write!(f, "{}{}", if self.is_warning { "warning: " } else { "" }, self.message)
    }
}

/// What can be set for one draw or dispatch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Adjustables {
    pub state: Vec<Adjustable>,
    /// Of push constants and uniform blocks.
    pub values: Vec<Adjustable>,
    /// What is not listed, and why.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adjustable {
    pub name: String,
    /// As an edit would give it.
    pub value: String,
    /// The words that a piece of state takes.
    pub choices: Vec<String>,
    /// A variable's type, in GLSL.
    pub ty: Option<String>,
}
