//! All that a run takes from outside the shader, and all that it gives back.

use crate::Scalar;
use crate::patch::{RayAnswer, RayProbe, RayQuery, Slot};
use spirv::{BuiltIn, Dim, Op};
use std::collections::HashMap;

/// One scalar of a stage's inputs or outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Port {
    pub kind: PortKind,
    /// Which vertex or primitive, where the stage has an array with an element for each.
    pub vertex: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PortKind {
    /// `element` counts the scalars of a vector or an array.
    BuiltIn { which: BuiltIn, element: u32 },
    /// A 64-bit scalar takes two components, and is named by the first. `index` is 1 for the second blend source.
    Location { location: u32, component: u32, index: u32 },
    /// Counts the scalars of a task's payload.
    Payload(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    PushConstants,
    /// A uniform or storage buffer, or an inline block. Offsets count from the start of the descriptor's range.
    Bound(Slot),
    /// Offsets are the program's device addresses.
    Addressed,
    /// The workgroup's blocks, where they lie over each other. The interpreter holds it, and never asks for it.
    Shared,
}

/// An image instruction, but for the values of its operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ImageOperation {
    /// Any that samples, gathers, fetches, reads or queries. A sparse one is given as the plain one.
    pub op: Op,
    pub image: Slot,
    /// For a combined descriptor, it equals `image`.
    pub sampler: Option<Slot>,
    pub dim: Dim,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    pub is_storage: bool,
    /// The `ImageFormat` that the shader declares.
    pub format: u32,
    pub texel: Scalar,
}

/// One invocation's operands.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ImageArguments {
    /// The bits of 32-bit floats, or of integers where the instruction takes those. So is `level`.
    pub coordinates: Vec<u32>,
    pub level: Option<u32>,
    pub bias: Option<f32>,
    pub least_level: Option<f32>,
    pub gradients: Option<[Vec<f32>; 2]>,
    /// None, one, or for a gather four.
    pub offsets: Vec<[i32; 3]>,
    pub sample: Option<u32>,
    pub reference: Option<f32>,
    /// The one that is gathered.
    pub component: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ImageResult {
    /// Each as wide as [`ImageOperation::texel`], or for a query 32 bits. Those that the instruction lacks are ignored.
    pub bits: [u64; 4],
    /// Why the value is not defined, such as a fetch from outside the image.
    pub doubt: Option<String>,
}

/// An error ends the run, with its text as the reason.
pub trait Inputs {
    /// The bits of a scalar of that type. `None` is undefined. The interpreter itself supplies `HelperInvocation` and
    /// the built-ins about subgroups.
    fn input(&mut self, lane: usize, port: Port, scalar: Scalar) -> Result<Option<u64>, String>;

    /// For `interpolateAtOffset`, with the offset from the pixel's centre, and likewise at a sample or the centroid.
    fn interpolated(&mut self, lane: usize, port: Port, scalar: Scalar, at: Interpolation) -> Result<u64, String>;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interpolation {
    Centroid,
    Sample(u32),
    Offset([f32; 2]),
}

/// Everything is as it was just before the event: the interpreter keeps its own stores, and reads them back itself.
pub trait Resources {
    /// Fills `bytes`, or returns false if they lie out of bounds or nothing is bound. Calls are many and small.
    fn read(&mut self, memory: Memory, offset: u64, bytes: &mut [u8]) -> Result<bool, String>;

    /// In bytes.
    fn size(&mut self, slot: Slot) -> Result<u64, String>;

    /// One result for each of `lanes`. Where the level of detail is implicit, these are the four of a quad, row by row.
    /// The coordinates of an input attachment are relative to the fragment, whose lane in the quad is `first_lane`.
    fn image(
        &mut self,
        operation: &ImageOperation,
        first_lane: usize,
        lanes: &[ImageArguments],
    ) -> Result<Vec<ImageResult>, String>;

    fn ray_query(&mut self, probe: &RayProbe, query: &RayQuery) -> Result<RayAnswer, String>;

    /// Such as `Image 12 "albedo"`.
    fn describe(&mut self, slot: Slot) -> String;
}

/// What to run.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub module: &'a crate::Module,
    pub entry: &'a crate::EntryPoint,
    pub specialization: &'a [(u32, u64)],
    /// The quad row by row, the workgroup by local index or quad by quad, or the patch's control shaders; else 1.
    pub lanes: usize,
    /// The one that is observed. The others run only if it depends on them, or with `runs_all`.
    pub traced: usize,
    pub runs_all: bool,
    /// Those of a quad that the primitive does not cover.
    pub helpers: &'a [usize],
    pub subgroup_size: u32,
    pub coarse: Coarse,
    pub names: Option<&'a super::Names>,
    pub linkage: Option<&'a Linkage>,
}

/// What linking an OpenGL program settles, in place of the module's decorations. A key is a variable and a path in it.
#[derive(Debug, Default)]
pub struct Linkage {
    /// Of each sampler, image and block.
    pub slots: HashMap<(u32, Vec<u32>), Slot>,
    /// The bits of each scalar of the uniforms outside blocks. One that is not here has its initialiser's, or is 0.
    pub values: HashMap<(u32, Vec<u32>), u64>,
    /// The first of each input and output.
    pub locations: HashMap<u32, u32>,
    /// The shader's y grows towards a quad's first row.
    pub flips_y: bool,
}

/// Which derivatives are one for the whole quad, from its first row and column. Vulkan leaves that to the device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Coarse {
    #[default]
    None,
    /// Those that the shader asks to be.
    Asked,
    /// All that it does not ask to be fine.
    Unasked,
}

/// A scalar that a shader put out.
#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    pub port: Port,
    /// That of the scalar or vector that it belongs to, such as `color`, `gl_Position` or `out.turn[1]`.
    pub name: String,
    pub scalar: Scalar,
    /// `None` if it was not written, or was computed from something undefined.
    pub bits: Option<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Store {
    /// One scalar. `name` is such as `particles.list[3].speed`, and is shared by a vector's components.
    Buffer { memory: Memory, offset: u64, name: String, scalar: Scalar, bits: Option<u64>, is_atomic: bool },
    Image {
        image: Slot,
        dim: Dim,
        name: String,
        coordinates: Vec<u32>,
        texel: Scalar,
        bits: [Option<u64>; 4],
        is_atomic: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Returned,
    Discarded,
    /// It ran this many instructions, and may never end.
    Limit(u64),
    /// An instruction that is not supported or is malformed, or an error of the host's. In words.
    Failed(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// Of the traced lane, unless another's failure or limit stopped it.
    pub ending: Ending,
    /// The traced lane's. For control, task and mesh shaders, whose outputs are shared, those of all the lanes that ran;
    /// a task's payload is among them.
    pub outputs: Vec<Output>,
    /// A geometry shader's vertices, each with its stream. `None` ends a primitive.
    pub emitted: Vec<(u32, Option<Vec<Output>>)>,
    /// A task's mesh workgroups, or a mesh shader's vertices and primitives.
    pub counts: Vec<u32>,
    /// The traced lane's last store to each place.
    pub stores: Vec<Store>,
    /// The shader asked about its subgroup, at a stage where the lanes are not all of one.
    pub has_guessed_subgroup: bool,
    /// It took a derivative that [`Coarse`] may change.
    pub has_open_derivatives: bool,
}
