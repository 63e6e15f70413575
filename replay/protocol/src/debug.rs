//! Debugging one invocation of a shader.

use crate::{Data, EventRef, Id, Line, Read, Recording, ShaderId, Source, Subresource};
use serde::{Deserialize, Serialize};

/// Which invocation of the event's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Start {
    Fragment {
        /// By default, the start of the draw's first attachment.
        target: Option<(Id, Subresource)>,
        pixel: [u32; 2],
        /// As in [`crate::Invocation::Fragment`]. By default, the last that passed, else the last.
        index: Option<u32>,
        sequence: Option<u32>,
    },
    /// `stage` is as [`crate::Shader::stage`]. `row` is one of the mesh table's for that stage and instance, so for a vertex
    /// shader the position in the draw; for a control shader, it counts the output vertices of all patches. The instance
    /// is as `gl_InstanceIndex`; it and the view default to the first. Of generated commands, `draw` is the sequence.
    Vertex { stage: String, row: u32, instance: Option<u32>, draw: u32, view: Option<u32> },
    /// By its global id, in a compute, task or mesh shader. `task` is the workgroup that started a mesh shader.
    /// For a geometry shader, `id` is the input primitive, the invocation and the instance. `draw` is as above.
    Thread { stage: Option<String>, id: [u32; 3], task: [u32; 3], draw: u32 },
    /// Any that enters this line, or with `None` any at all. The event is tried first if it runs the shader, and then the
    /// frame's others.
    Reaching { shader: ShaderId, line: Option<Line> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub at: EventRef,
    /// Never `Reaching`, and with its defaults filled in.
    pub start: Start,
    pub source: Source,
    pub recording: Recording,
    pub outputs: Vec<TracedOutput>,
    /// `None` if nothing could be compared, and a note says why.
    pub matches_replay: Option<bool>,
    /// Each with its step. Their texels lead on to pixel history.
    pub reads: Vec<(u32, Read)>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TracedOutput {
    pub name: String,
    pub value: Data,
    /// What the GPU put out.
    pub replayed: Option<Data>,
    pub matches: Option<bool>,
    /// Why it counts as matching, if it is off by more than 1e-4 relative and than a step of its format.
    pub leeway: Option<String>,
}
