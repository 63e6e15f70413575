//! Types, with the layout that their decorations give them.

use crate::{Instruction, Module};
use spirv::{BuiltIn, Decoration, Dim, Op, StorageClass};
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

/// Deeper types become [`Type::Unknown`], so that walking one by recursion is safe.
const MAX_DEPTH: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScalarKind {
    Bool,
    Uint,
    Int,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub kind: ScalarKind,
    /// 1, 2, 4 or 8.
    pub bytes: u32,
}

/// `Display` gives the GLSL spelling.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Scalar(Scalar),
    Vector {
        scalar: Scalar,
        count: u32,
    },
    /// Its stride and order are those of the [`Member`] that holds it.
    Matrix {
        scalar: Scalar,
        columns: u32,
        rows: u32,
    },
    /// With no `length`, it runs to the end of its buffer.
    Array {
        element: Arc<Type>,
        length: Option<u32>,
        stride: u32,
    },
    Struct {
        name: String,
        members: Vec<Member>,
    },
    /// A pointer into a buffer by its device address.
    Address,
    /// `combined` is an image with its sampler.
    Image {
        dim: Dim,
        arrayed: bool,
        multisampled: bool,
        storage: bool,
        combined: bool,
        texel: ScalarKind,
    },
    Sampler,
    AccelerationStructure,
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// Empty when names were stripped.
    pub name: String,
    pub ty: Arc<Type>,
    pub offset: u32,
    pub matrix_stride: u32,
    pub row_major: bool,
}

impl Type {
    /// The element of an array of any depth; otherwise the type itself.
    pub fn innermost(&self) -> &Type {
        match self {
            Self::Array { element, .. } => element.innermost(),
            _ => self,
        }
    }

    /// How many vertex input locations it takes.
    pub fn locations(&self) -> u32 {
        let vector = |scalar: &Scalar, count: u32| if scalar.bytes * count > 16 { 2 } else { 1 };
        match self {
            Self::Vector { scalar, count } => vector(scalar, *count),
            Self::Matrix { scalar, columns, rows } => columns * vector(scalar, *rows),
            Self::Array { element, length, .. } => element.locations().saturating_mul(length.unwrap_or(1)),
            _ => 1,
        }
    }
}

impl Scalar {
    /// In a matrix of these, the bytes from one column to the next, and from one row to the next. `holder` is the
    /// innermost member around the matrix.
    pub fn matrix_steps(self, holder: Option<&Member>) -> [u32; 2] {
        let stride = holder.map_or(0, |member| member.matrix_stride);
        if holder.is_some_and(|member| member.row_major) { [self.bytes, stride] } else { [stride, self.bytes] }
    }

    /// Its name, and the prefix of its vectors' names.
    fn spelling(self) -> (String, String) {
        let (name, letter) = match self.kind {
            ScalarKind::Bool => ("bool", "b"),
            ScalarKind::Uint => ("uint", "u"),
            ScalarKind::Int => ("int", "i"),
            ScalarKind::Float => ("float", "f"),
        };
        match (self.kind, self.bytes * 8) {
            (ScalarKind::Float, 32) => (name.into(), String::new()),
            (ScalarKind::Float, 64) => ("double".into(), "d".into()),
            (_, 32) => (name.into(), letter.into()),
            (_, bits) => (format!("{name}{bits}_t"), format!("{letter}{bits}")),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => f.write_str(&scalar.spelling().0),
            Self::Vector { scalar, count } => write!(f, "{}vec{count}", scalar.spelling().1),
            Self::Matrix { scalar, columns, rows } if columns == rows => write!(f, "{}mat{rows}", scalar.spelling().1),
            Self::Matrix { scalar, columns, rows } => write!(f, "{}mat{columns}x{rows}", scalar.spelling().1),
            Self::Array { .. } => {
                write!(f, "{}", self.innermost())?;
                let mut ty = self;
                while let Self::Array { element, length, .. } = ty {
                    write!(f, "[{}]", length.map(|length| length.to_string()).unwrap_or_default())?;
                    ty = element;
                }
                Ok(())
            }
            Self::Struct { name, .. } => f.write_str(if name.is_empty() { "struct" } else { name }),
            Self::Address => f.write_str("address"),
            Self::Image { dim, arrayed, multisampled, storage, combined, texel } => {
                let prefix = Scalar { kind: *texel, bytes: 4 }.spelling().1;
                let class = match (storage, combined) {
                    (true, _) => "image",
                    (_, true) => "sampler",
                    _ => "texture",
                };
                let (class, shape) = match dim {
                    Dim::Dim1D => (class, "1D"),
                    Dim::Dim2D | Dim::DimRect => (class, "2D"),
                    Dim::Dim3D => (class, "3D"),
                    Dim::DimCube => (class, "Cube"),
                    Dim::DimBuffer => (class, "Buffer"),
                    Dim::DimSubpassData | Dim::DimTileImageDataEXT => ("subpassInput", ""),
                };
                let (samples, array) = (if *multisampled { "MS" } else { "" }, if *arrayed { "Array" } else { "" });
                write!(f, "{prefix}{class}{shape}{samples}{array}")
            }
            Self::Sampler => f.write_str("sampler"),
            Self::AccelerationStructure => f.write_str("accelerationStructureEXT"),
            Self::Unknown => f.write_str("unknown"),
        }
    }
}

/// An id, and for a struct's member its index.
type Target = (u32, Option<u32>);

/// What a module's global section declares.
#[derive(Default)]
pub(crate) struct Declarations {
    names: HashMap<Target, String>,
    decorations: HashMap<(Target, Decoration), u32>,
    /// Each with its depth.
    types: HashMap<u32, (Arc<Type>, u32)>,
    pointees: HashMap<u32, u32>,
    /// Of global variables.
    classes: HashMap<u32, StorageClass>,
    /// Of arrays.
    elements: HashMap<u32, u32>,
    /// The bits of scalar constants, specialised.
    pub constants: HashMap<u32, u64>,
}

impl Declarations {
    pub fn read(module: &Module, specialization: &[(u32, u64)]) -> Self {
        let mut this = Self::default();
        for instruction in module.globals() {
            let Some(op) = instruction.op else { continue };
            let word = |index| instruction.word(index);
            let mut decorate = |target, at| {
                if let Some(decoration) = Decoration::from_u32(word(at)) {
                    this.decorations.insert((target, decoration), word(at + 1));
                }
            };
            match op {
                Op::Decorate => decorate((word(0), None), 1),
                Op::MemberDecorate => decorate((word(0), Some(word(1))), 2),
                Op::Name => _ = this.names.insert((word(0), None), instruction.name(1)),
                Op::MemberName => _ = this.names.insert((word(0), Some(word(1))), instruction.name(2)),
                Op::Variable => this.classes.extend(StorageClass::from_u32(word(2)).map(|class| (word(1), class))),
                _ if op.is_constant() => this.declare_constant(op, &instruction, specialization),
                _ if op.is_type() => this.declare_type(op, &instruction),
                _ => {}
            }
        }
        this
    }

    pub fn name(&self, id: u32) -> String {
        self.names.get(&(id, None)).cloned().unwrap_or_default()
    }

    /// What to call a global variable that has no `OpName`: its place in the pipeline tells more than its id.
    pub fn stand_in(&self, id: u32) -> Option<String> {
        let class = self.classes.get(&id).filter(|_| !self.names.contains_key(&(id, None)))?;
        let number = |decoration| self.decoration(id, decoration);
        if let Some(built_in) = number(Decoration::BuiltIn).and_then(BuiltIn::from_u32) {
            return Some(crate::map::glsl_name(built_in));
        }
        let varying = |side: &str| {
            let rest = [Decoration::Component, Decoration::Index].into_iter().filter_map(number).filter(|it| *it > 0);
            Some(rest.fold(format!("{side}_{}", number(Decoration::Location)?), |name, it| format!("{name}_{it}")))
        };
        match class {
            StorageClass::Input => varying("in"),
            StorageClass::Output => varying("out"),
            StorageClass::PushConstant => Some("push_constants".into()),
            _ => Some(format!("set{}_binding{}", number(Decoration::DescriptorSet)?, number(Decoration::Binding)?)),
        }
    }

    /// A decoration's first operand, or 0 if it has none.
    pub fn decoration(&self, id: u32, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&((id, None), decoration)).copied()
    }

    pub fn member_decoration(&self, id: u32, member: u32, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&((id, Some(member)), decoration)).copied()
    }

    pub fn member_name(&self, id: u32, member: u32) -> String {
        self.names.get(&(id, Some(member))).cloned().unwrap_or_default()
    }

    pub fn ty(&self, id: u32) -> Arc<Type> {
        self.types.get(&id).map_or_else(|| Arc::new(Type::Unknown), |(ty, _)| ty.clone())
    }

    pub fn pointee(&self, pointer: u32) -> Arc<Type> {
        self.ty(self.pointees.get(&pointer).copied().unwrap_or(0))
    }

    /// Whether a pointer leads to storage buffers, as they were declared before SPIR-V 1.3.
    pub fn is_buffer_block(&self, pointer: u32) -> bool {
        let types = std::iter::successors(self.pointees.get(&pointer), |array| self.elements.get(array));
        types.take(MAX_DEPTH as usize).any(|ty| self.decoration(*ty, Decoration::BufferBlock).is_some())
    }

    fn declare_constant(&mut self, op: Op, instruction: &Instruction<'_>, specialization: &[(u32, u64)]) {
        let id = instruction.word(1);
        let default = match op {
            Op::Constant | Op::SpecConstant => {
                Some(u64::from(instruction.word(2)) | u64::from(instruction.word(3)) << 32)
            }
            Op::ConstantTrue | Op::SpecConstantTrue => Some(1),
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => Some(0),
            Op::SpecConstantOp => self.fold(instruction).map(u64::from),
            _ => None,
        };
        let spec_id = self.decoration(id, Decoration::SpecId);
        let given = specialization.iter().find(|(given, _)| Some(*given) == spec_id).map(|(_, bits)| *bits);
        self.constants.extend(given.or(default).map(|bits| (id, bits)));
    }

    /// The arithmetic that array lengths are usually made of.
    fn fold(&self, instruction: &Instruction<'_>) -> Option<u32> {
        let operand = |index| self.constants.get(&instruction.word(index)).map(|bits| *bits as u32);
        let (a, b) = (operand(3)?, operand(4)?);
        match Op::from_u32(instruction.word(2))? {
            Op::IAdd => Some(a.wrapping_add(b)),
            Op::ISub => Some(a.wrapping_sub(b)),
            Op::IMul => Some(a.wrapping_mul(b)),
            Op::UDiv => a.checked_div(b),
            Op::SDiv => a.cast_signed().checked_div(b.cast_signed()).map(i32::cast_unsigned),
            Op::ShiftLeftLogical => a.checked_shl(b),
            Op::ShiftRightLogical => a.checked_shr(b),
            Op::Select => operand(5).map(|otherwise| if a != 0 { b } else { otherwise }),
            _ => None,
        }
    }

    fn declare_type(&mut self, op: Op, instruction: &Instruction<'_>) {
        let word = |index| instruction.word(index);
        let id = word(0);
        let inner = self.ty(word(1));
        self.elements.extend(matches!(op, Op::TypeArray | Op::TypeRuntimeArray).then_some((id, word(1))));
        let scalar = |kind| match word(1) {
            8 | 16 | 32 | 64 => Type::Scalar(Scalar { kind, bytes: word(1) / 8 }),
            _ => Type::Unknown,
        };
        let is_address = word(1) == StorageClass::PhysicalStorageBuffer as u32;
        let ty = match (op, &*inner) {
            (Op::TypeBool, _) => Type::Scalar(Scalar { kind: ScalarKind::Bool, bytes: 4 }),
            (Op::TypeInt, _) => scalar(if word(2) == 0 { ScalarKind::Uint } else { ScalarKind::Int }),
            (Op::TypeFloat, _) => scalar(ScalarKind::Float),
            (Op::TypeVector, Type::Scalar(scalar)) if word(2) <= 16 => Type::Vector { scalar: *scalar, count: word(2) },
            (Op::TypeMatrix, Type::Vector { scalar, count }) if word(2) <= 4 => {
                Type::Matrix { scalar: *scalar, columns: word(2), rows: *count }
            }
            (Op::TypeArray | Op::TypeRuntimeArray, _) => Type::Array {
                element: inner,
                length: self.constants.get(&word(2)).map(|length| *length as u32),
                stride: self.decoration(id, Decoration::ArrayStride).unwrap_or(0),
            },
            (Op::TypeStruct, _) => Type::Struct {
                name: self.name(id),
                members: (0..).zip(instruction.rest(1)).map(|(index, ty)| self.member(id, index, *ty)).collect(),
            },
            (Op::TypePointer | Op::TypeForwardPointer, _) if is_address => Type::Address,
            (Op::TypePointer, _) => {
                self.pointees.insert(id, word(2));
                return;
            }
            (Op::TypeImage, Type::Scalar(scalar)) => Type::Image {
                dim: Dim::from_u32(word(2)).unwrap_or(Dim::Dim2D),
                arrayed: word(4) != 0,
                multisampled: word(5) != 0,
                storage: word(6) == 2,
                combined: false,
                texel: scalar.kind,
            },
            (Op::TypeSampledImage, &Type::Image { dim, arrayed, multisampled, storage, texel, .. }) => {
                Type::Image { dim, arrayed, multisampled, storage, combined: true, texel }
            }
            (Op::TypeSampler, _) => Type::Sampler,
            (Op::TypeAccelerationStructureKHR, _) => Type::AccelerationStructure,
            _ => Type::Unknown,
        };
        let parts = match ty {
            Type::Struct { .. } => instruction.rest(1),
            Type::Array { .. } => &[word(1)],
            _ => &[],
        };
        let depth = 1 + parts.iter().filter_map(|part| Some(self.types.get(part)?.1)).max().unwrap_or(0);
        self.types.insert(id, if depth > MAX_DEPTH { (Arc::new(Type::Unknown), 1) } else { (Arc::new(ty), depth) });
    }

    fn member(&self, id: u32, index: u32, ty: u32) -> Member {
        let target = (id, Some(index));
        let decoration = |decoration| self.decorations.get(&(target, decoration)).copied();
        Member {
            name: self.names.get(&target).cloned().unwrap_or_default(),
            ty: self.ty(ty),
            offset: decoration(Decoration::Offset).unwrap_or(0),
            matrix_stride: decoration(Decoration::MatrixStride).unwrap_or(0),
            row_major: decoration(Decoration::RowMajor).is_some(),
        }
    }
}

/// The bits of a scalar as it is stored, from at most its first 8 bytes.
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |value, byte| value << 8 | u64::from(*byte))
}
