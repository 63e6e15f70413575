//! An OpenGL program's own calls.

use crate::{EventKind, Field, Group};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GlCall {
    pub name: String,
    /// A draw, dispatch, clear, copy, present or label. Any other call is `State`.
    pub kind: EventKind,
    /// By their names in gl.xml. An object is its number.
    pub arguments: Vec<Field>,
    pub result: Option<crate::Value>,
    /// Its arguments on one line.
    pub text: String,
    /// Such as `GL_INVALID_OPERATION`.
    pub error: Option<String>,
    /// Why a draw, dispatch or clear has no Vulkan work of its own.
    pub reason: Option<String>,
    /// Its own event, unless it was made in another frame.
    pub event: Option<u32>,
    /// The last of the Vulkan events that do its work, which stands for it in any question.
    pub work: Option<u32>,
}

impl GlCall {
    /// Its error, or why it did nothing.
    pub fn remark(&self) -> Option<&str> {
        self.reason.as_deref().or(self.error.as_deref())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GlFrame {
    /// What [`crate::Event::gl`] refers to.
    pub calls: Vec<GlCall>,
    /// The debug groups, which no pass or submit cuts. They are in order, parents before children.
    pub groups: Vec<Group>,
    /// For each event, the innermost of them.
    pub innermost: Vec<Option<u32>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GlInspection {
    pub call: GlCall,
    /// One field for each section, named in snake case.
    pub state: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GlInfo {
    pub contexts: Vec<GlContext>,
}

impl GlInfo {
    pub const ON_ZINK: &str = "The program ran on Zink, which translates OpenGL to Vulkan, so a fault in a vendor's own \
        GL driver will not show.";

    /// The contexts' versions, each once.
    pub fn versions(&self) -> String {
        let versions: std::collections::BTreeSet<_> = self.contexts.iter().map(|it| it.version.as_str()).collect();
        Vec::from_iter(versions).join("; ")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GlContext {
    pub version: String,
    pub renderer: String,
    /// `compatibility`, `core` or `es`.
    pub profile: String,
}
