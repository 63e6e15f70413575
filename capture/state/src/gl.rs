//! An OpenGL program's own calls, as a capture holds them. Enums are stored by name, so a reader needs no gl.xml.

use crate::stacks::StackId;
use serde::{Deserialize, Serialize};

/// A [`Gl`] in postcard. Only a capture that was taken with `--gl` has it.
pub const GL_SECTION: &str = "gl";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Gl {
    /// Those of the frames in their order, among a few from before that made Vulkan calls which the capture holds.
    pub calls: Vec<Call>,
    /// For each of the capture's Vulkan calls, one more than the position of the GL call that made it, or 0. The last
    /// ones may be left out. Zink puts work off, so a draw may also begin its pass with an earlier clear, and upload.
    pub of_calls: Vec<u32>,
    pub contexts: Vec<Context>,
    pub programs: Vec<Program>,
    pub states: Vec<DrawState>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    /// As the program called it, such as `glDrawElements` or `glXSwapBuffers`.
    pub name: String,
    pub kind: Kind,
    /// By their names in gl.xml.
    pub arguments: Fields,
    pub result: Value,
    /// What `glGetError` had after it, such as `GL_INVALID_OPERATION`.
    pub error: Option<String>,
    /// The open debug groups, outermost first. A push and a pop are within their group.
    pub groups: Vec<String>,
    /// Its frame's number, unless it came before the first.
    pub frame: Option<u64>,
    pub thread: u32,
    /// In the capture's table of stacks.
    pub stack: StackId,
    /// A position in [`Gl::contexts`].
    pub context: Option<u32>,
    /// A position in [`Gl::states`]. Draws, dispatches and clears have one.
    pub state: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// Also `glEnd`, `glCallList`, `glDrawPixels` and their like.
    Draw,
    /// A draw that only went into the display list that was being compiled.
    Compiled,
    Dispatch,
    Clear,
    /// A copy, blit, upload or read, or the making of mipmaps.
    Copy,
    Swap,
    PushGroup,
    PopGroup,
    Other,
}

pub type Fields = Vec<(String, Value)>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Value {
    /// A null pointer, or no result.
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Float(f32),
    Double(f64),
    Enum(String),
    Flags(Vec<String>),
    Text(String),
    /// An address that was not followed, or an offset into a bound buffer.
    Pointer(u64),
    Object(Object),
    /// Only the start of a long one. It holds no arrays.
    Array(Vec<Scalar>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scalar {
    Int(i64),
    Uint(u64),
    Float(f32),
    Double(f64),
    Enum(String),
    Text(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Object {
    /// `texture`, `buffer`, `program`, `shader`, `framebuffer`, `renderbuffer`, `vertex array`, `sampler` and so on.
    pub kind: String,
    /// 0 is none, or the default one.
    pub name: u32,
    pub label: Option<String>,
}

impl Object {
    /// The debug name of the Vulkan images and buffers that hold it: its label, or else such as `texture 3`.
    pub fn title(&self) -> String {
        self.label.clone().unwrap_or_else(|| format!("{} {}", self.kind, self.name))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Context {
    /// `GL_VERSION` and `GL_RENDERER`.
    pub version: String,
    pub renderer: String,
    pub profile: Profile,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Profile {
    #[default]
    Compatibility,
    Core,
    Es,
}

/// As one link left it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub object: Object,
    /// A stage may have several. There are none if the program was loaded as a binary.
    pub shaders: Vec<Shader>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shader {
    pub object: Object,
    /// Its `VkShaderStageFlagBits`.
    pub stage: u32,
    /// The strings of `glShaderSource`, joined. It is empty for SPIR-V.
    pub source: String,
}

/// What GL said of itself at a draw. A clear has only its framebuffer and its settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DrawState {
    /// None with fixed function, and several with a program pipeline.
    pub programs: Vec<ProgramState>,
    /// One for each element of each sampler and image uniform; with fixed function, each unit that is enabled.
    pub textures: Vec<Texture>,
    pub vertex_array: Object,
    pub index_buffer: Object,
    /// Those that the program reads; with fixed function, the arrays that are enabled.
    pub attributes: Vec<Attribute>,
    /// 0 is the window's. Zink keeps a window's images with the top row first, and all others with the bottom row first.
    pub framebuffer: Object,
    /// By their points, such as `GL_COLOR_ATTACHMENT0`.
    pub attachments: Vec<(String, Fields)>,
    /// The rest by GL's names, such as `GL_VIEWPORT`, `GL_DEPTH_TEST` and `GL_MODELVIEW_MATRIX`.
    pub settings: Fields,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProgramState {
    /// A position in [`Gl::programs`].
    pub program: u32,
    /// The `VkShaderStageFlags` that it serves.
    pub stages: u32,
    /// The active ones outside blocks, in GL's order. A sampler's value is its unit.
    pub uniforms: Vec<Uniform>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Uniform {
    /// As GL lists it, without a last `[0]`: `angle`, `lights[2].colour`, `bones`.
    pub name: String,
    /// In GLSL: `vec3`, `mat4x3`, `sampler2D`.
    pub type_name: String,
    pub location: i32,
    /// How many elements are active, if it is an array.
    pub length: Option<u32>,
    /// 1 and 1 for a scalar.
    pub columns: u32,
    pub rows: u32,
    /// By element, then column, then row. A `bool` is an `Int`.
    pub values: Vec<Scalar>,
}

/// A block of uniforms or of storage. What it holds is in the Vulkan buffer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub name: String,
    pub is_storage: bool,
    pub binding: u32,
    pub buffer: Object,
    pub offset: u64,
    /// 0 is the whole buffer.
    pub size: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Texture {
    /// Such as `checks` or `shadows[1]`. It is empty with fixed function.
    pub uniform: String,
    pub unit: u32,
    /// Such as `GL_TEXTURE_2D`.
    pub target: String,
    pub object: Object,
    /// Its size, format, filters and so on, by GL's names.
    pub parameters: Fields,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    /// The shader's input, or such as `GL_NORMAL_ARRAY`.
    pub name: String,
    /// -1 with fixed function.
    pub location: i32,
    /// None if its array is off, and then `parameters` has `current`. Buffer 0 is the program's own memory.
    pub buffer: Option<Object>,
    /// `size`, `type`, `normalized`, `integer`, `stride`, `offset` and `divisor`.
    pub parameters: Fields,
}
