//! A module as a stream of instructions.

use spirv::{ExecutionModel, Op};

/// The magic number, version, generator, id bound and a reserved word.
pub const HEADER_WORDS: usize = 5;
/// In bytes.
pub(crate) const LONGEST_NAME: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the code is not SPIR-V")]
    NotSpirv,
    #[error("the SPIR-V has a malformed instruction at word {0}")]
    Malformed(usize),
    #[error("the SPIR-V has no {stage} entry point \"{name}\"")]
    NoEntryPoint { name: String, stage: &'static str },
    #[error("SPIRV-Cross could not decompile it: {0}")]
    Decompile(String),
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    /// `None` for an opcode newer than this build.
    pub op: Option<Op>,
    pub opcode: u16,
    /// Every word but the first.
    pub operands: &'a [u32],
    /// The position of its first word in the module.
    pub offset: usize,
}

impl<'a> Instruction<'a> {
    /// An operand. One that is missing reads as 0, which is no id.
    pub fn word(&self, index: usize) -> u32 {
        self.operands.get(index).copied().unwrap_or(0)
    }

    /// The operands from `index` on.
    pub fn rest(&self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// The bytes of the literal string at `index`. A long text may be cut in the middle of a character.
    pub fn string_bytes(&self, index: usize) -> Vec<u8> {
        self.rest(index).iter().flat_map(|word| word.to_le_bytes()).take_while(|byte| *byte != 0).collect()
    }

    /// A string that names something, cut at a length that no real name has, as it may be copied for each use.
    pub fn name(&self, index: usize) -> String {
        let operands = self.rest(index);
        Self { operands: &operands[..operands.len().min(LONGEST_NAME / 4)], ..*self }.string(0)
    }

    pub fn string(&self, index: usize) -> String {
        String::from_utf8_lossy(&self.string_bytes(index)).into_owned()
    }

    /// The position of the next instruction.
    pub fn end(&self) -> usize {
        self.offset + 1 + self.operands.len()
    }
}

/// A string as an instruction holds it.
pub(crate) fn literal(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize(bytes.len() / 4 * 4 + 4, 0);
    bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
}

/// The instructions of a whole module, up to the first that is malformed.
pub fn instructions(words: &[u32]) -> impl Iterator<Item = Instruction<'_>> + Clone {
    let at = |offset: usize| {
        let first = *words.get(offset)?;
        let operands = words.get(offset + 1..offset + (first >> 16) as usize)?;
        Some(Instruction { op: Op::from_u32(first & 0xffff), opcode: first as u16, operands, offset })
    };
    std::iter::successors(at(HEADER_WORDS), move |previous| at(previous.end()))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stage {
    Task,
    Mesh,
    Vertex,
    TessellationControl,
    TessellationEvaluation,
    Geometry,
    Fragment,
    Compute,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Task => "task",
            Self::Mesh => "mesh",
            Self::Vertex => "vertex",
            Self::TessellationControl => "tessellation_control",
            Self::TessellationEvaluation => "tessellation_evaluation",
            Self::Geometry => "geometry",
            Self::Fragment => "fragment",
            Self::Compute => "compute",
            Self::RayGeneration => "ray_generation",
            Self::Intersection => "intersection",
            Self::AnyHit => "any_hit",
            Self::ClosestHit => "closest_hit",
            Self::Miss => "miss",
            Self::Callable => "callable",
        }
    }

    fn of(model: ExecutionModel) -> Option<Self> {
        Some(match model {
            ExecutionModel::Vertex => Self::Vertex,
            ExecutionModel::TessellationControl => Self::TessellationControl,
            ExecutionModel::TessellationEvaluation => Self::TessellationEvaluation,
            ExecutionModel::Geometry => Self::Geometry,
            ExecutionModel::Fragment => Self::Fragment,
            ExecutionModel::GLCompute => Self::Compute,
            ExecutionModel::TaskNV | ExecutionModel::TaskEXT => Self::Task,
            ExecutionModel::MeshNV | ExecutionModel::MeshEXT => Self::Mesh,
            ExecutionModel::RayGenerationKHR => Self::RayGeneration,
            ExecutionModel::IntersectionKHR => Self::Intersection,
            ExecutionModel::AnyHitKHR => Self::AnyHit,
            ExecutionModel::ClosestHitKHR => Self::ClosestHit,
            ExecutionModel::MissKHR => Self::Miss,
            ExecutionModel::CallableKHR => Self::Callable,
            ExecutionModel::Kernel => return None,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryPoint {
    pub name: String,
    pub stage: Stage,
    pub model: ExecutionModel,
    pub function: u32,
    /// The global variables that it lists: before SPIR-V 1.4, only its inputs and outputs.
    pub interface: Vec<u32>,
}

/// SPIR-V whose instructions all lie within it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Module {
    words: Vec<u32>,
}

impl Module {
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let (words, []) = bytes.as_chunks() else { return Err(Error::NotSpirv) };
        Self::from_words(words.iter().map(|word| u32::from_le_bytes(*word)).collect())
    }

    pub fn from_words(words: Vec<u32>) -> Result<Self, Error> {
        if words.len() < HEADER_WORDS || words[0] != spirv::MAGIC_NUMBER {
            return Err(Error::NotSpirv);
        }
        match instructions(&words).last().map_or(HEADER_WORDS, |last| last.end()) {
            end if end == words.len() => Ok(Self { words }),
            end => Err(Error::Malformed(end)),
        }
    }

    pub fn words(&self) -> &[u32] {
        &self.words
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> + Clone {
        instructions(&self.words)
    }

    /// The instructions before the first function.
    pub fn globals(&self) -> impl Iterator<Item = Instruction<'_>> + Clone {
        self.instructions().take_while(|instruction| instruction.op != Some(Op::Function))
    }

    pub fn entry_points(&self) -> impl Iterator<Item = EntryPoint> {
        self.globals().filter(|instruction| instruction.op == Some(Op::EntryPoint)).filter_map(|instruction| {
            let model = ExecutionModel::from_u32(instruction.word(0))?;
            let name_words = instruction.string_bytes(2).len() / 4 + 1;
            Some(EntryPoint {
                name: instruction.string(2),
                stage: Stage::of(model)?,
                model,
                function: instruction.word(1),
                interface: instruction.rest(2 + name_words).to_vec(),
            })
        })
    }

    pub fn entry_point(&self, name: &str, stage: Stage) -> Result<EntryPoint, Error> {
        self.entry_points()
            .find(|entry| entry.name == name && entry.stage == stage)
            .ok_or_else(|| Error::NoEntryPoint { name: name.into(), stage: stage.name() })
    }
}
