//! A module, laid out for running: its types, constants, variables and code.

use super::value::{Number, Pointer, Raw, State, Value};
use super::{Launch, Names, Result, malformed, order, pure};
use crate::types::Declarations;
use crate::{Instruction, Scalar, ScalarKind, Stage};
use spirv::{Decoration, Dim, ExecutionMode, Op, StorageClass};
use std::collections::{HashMap, HashSet};

/// The largest bound that Vulkan allows.
const MOST_IDS: usize = 0x40_0000;
/// Of one value. A larger one would not fit a GPU's registers or shared memory either.
const MOST_PARTS: u64 = 1 << 21;
/// Of one instruction's operands, and of all constants.
const MOST_PARTS_AT_ONCE: u64 = 4 * MOST_PARTS;
const DEEPEST_TYPE: u32 = 64;

#[derive(Clone, Copy, Debug)]
pub struct ImageType {
    pub texel: Scalar,
    pub dim: Dim,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    pub is_storage: bool,
    pub format: u32,
    pub has_sampler: bool,
}

#[derive(Clone, Debug, Default)]
pub enum Ty {
    Scalar(Scalar),
    Vector(u32, u32),
    Matrix(u32, u32),
    /// With no length, it runs to the end of its buffer.
    Array(u32, Option<u32>),
    Struct(Vec<u32>),
    Pointer(StorageClass, u32),
    Image(ImageType),
    #[default]
    Opaque,
}

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub id: u32,
    pub class: StorageClass,
    pub ty: u32,
    pub initializer: Option<u32>,
    /// All lanes have the same one.
    pub is_shared: bool,
    /// Some instruction names it.
    pub is_used: bool,
}

/// Of a value of some type.
#[derive(Clone, Copy)]
struct Size {
    scalars: u64,
    /// Its scalars and the composites round them, itself included.
    parts: u64,
    depth: u32,
}

const SINGLE: Size = Size { scalars: 1, parts: 1, depth: 1 };

/// What an id stands for.
#[derive(Clone, Default)]
enum Meaning {
    #[default]
    Unknown,
    Type(Ty, Size),
    Constant(Value),
    /// A result, by its place among a lane's.
    Register(usize),
    /// A label or a function, by its place in the code.
    Code(usize),
}

pub struct Program<'a> {
    pub code: Vec<Instruction<'a>>,
    pub declared: Declarations,
    /// Those of functions too. A variable's position here is that of its cell.
    pub variables: Vec<Variable>,
    pub registers: usize,
    /// The names of the sets of extended instructions.
    pub imports: HashMap<u32, String>,
    pub names: Option<&'a Names>,
    /// By position in the code: see [`order::ranks`].
    pub ranks: Vec<usize>,
    /// The sizes in bytes of the floats whose denormals count as zero.
    pub flushed_sizes: Vec<u32>,
    /// Its shared variables are blocks that lie over each other.
    pub has_overlays: bool,
    meanings: Vec<Meaning>,
    cells: Vec<Option<u32>>,
    value_types: Vec<u32>,
    constant_parts: u64,
    /// The ids that a type has named before they were declared.
    pointers_to_come: HashSet<u32>,
}

impl<'a> Program<'a> {
    pub fn read(launch: &Launch<'a>) -> Result<Self> {
        let (module, bound) = (launch.module, (launch.module.words()[3] as usize).min(MOST_IDS));
        let mut program = Self {
            code: module.instructions().skip_while(|it| it.op != Some(Op::Function)).collect(),
            declared: Declarations::read(module, launch.specialization),
            variables: Vec::new(),
            registers: 0,
            imports: HashMap::new(),
            names: launch.names,
            ranks: Vec::new(),
            flushed_sizes: Vec::new(),
            has_overlays: false,
            meanings: vec![Meaning::Unknown; bound],
            cells: vec![None; bound],
            value_types: vec![0; bound],
            constant_parts: 0,
            pointers_to_come: HashSet::new(),
        };
        for instruction in module.globals() {
            program.declare(&instruction, launch).map_err(|reason| failure(&instruction, &reason))?;
        }
        for index in 0..program.code.len() {
            let instruction = program.code[index];
            match instruction.op {
                Some(Op::Label) => program.define(instruction.word(0), Meaning::Code(index))?,
                Some(Op::Function) => program.define(instruction.word(1), Meaning::Code(index))?,
                Some(Op::Variable) => program.add_variable(&instruction, launch)?,
                // Within functions, only a result type can be a type's id in first place.
                _ if matches!(program.meaning(instruction.word(0)), Meaning::Type(..)) => {
                    program.define(instruction.word(1), Meaning::Register(program.registers))?;
                    program.value_types[instruction.word(1) as usize] = instruction.word(0);
                    program.registers += 1;
                }
                _ => {}
            }
            for cell in instruction.operands.iter().filter_map(|id| *program.cells.get(*id as usize)?) {
                program.variables[cell as usize].is_used = true;
            }
        }
        program.ranks = order::ranks(&program);
        let is_block = |it: &&Variable| it.class == StorageClass::Workgroup && program.has(it.ty, Decoration::Block);
        program.has_overlays = program.variables.iter().filter(is_block).count() > 1;
        Ok(program)
    }

    fn meaning(&self, id: u32) -> &Meaning {
        self.meanings.get(id as usize).unwrap_or(&Meaning::Unknown)
    }

    /// Each id is defined once, so that no type can come to hold itself.
    fn define(&mut self, id: u32, meaning: Meaning) -> Result<()> {
        let slot = self.meanings.get_mut(id as usize).filter(|it| matches!(it, Meaning::Unknown));
        *slot.ok_or_else(|| format!("the id {id} is out of range, or defined twice"))? = meaning;
        Ok(())
    }

    pub fn ty(&self, id: u32) -> &Ty {
        if let Meaning::Type(ty, ..) = self.meaning(id) { ty } else { &Ty::Opaque }
    }

    pub fn type_of(&self, value: u32) -> u32 {
        self.value_types.get(value as usize).copied().unwrap_or(0)
    }

    /// The first that a type holds.
    pub fn scalar_of(&self, ty: u32) -> Option<Scalar> {
        let mut types = std::iter::successors(Some(ty), |ty| self.part(*ty, 0).ok()).take(DEEPEST_TYPE as usize + 1);
        types.find_map(|it| if let Ty::Scalar(scalar) = self.ty(it) { Some(*scalar) } else { None })
    }

    pub fn pointee(&self, pointer: u32) -> Result<u32> {
        if let Ty::Pointer(_, pointee) = self.ty(pointer) { Ok(*pointee) } else { Err(malformed()) }
    }

    pub fn constant(&self, id: u32) -> Option<&Value> {
        if let Meaning::Constant(value) = self.meaning(id) { Some(value) } else { None }
    }

    pub fn register(&self, id: u32) -> Option<usize> {
        if let Meaning::Register(index) = self.meaning(id) { Some(*index) } else { None }
    }

    pub fn position(&self, id: u32) -> Result<usize> {
        if let Meaning::Code(index) = self.meaning(id) { Ok(*index) } else { Err(malformed()) }
    }

    /// With its cell.
    pub fn variable(&self, id: u32) -> Result<(usize, &Variable)> {
        let cell = self.cells.get(id as usize).copied().flatten().ok_or_else(malformed)? as usize;
        Ok((cell, &self.variables[cell]))
    }

    /// The type of one part of a composite.
    pub fn part(&self, ty: u32, index: u32) -> Result<u32> {
        match self.ty(ty) {
            Ty::Vector(element, _) | Ty::Matrix(element, _) | Ty::Array(element, _) => Ok(*element),
            Ty::Struct(members) => members.get(index as usize).copied().ok_or_else(malformed),
            _ => Err(malformed()),
        }
    }

    /// How many parts a composite has.
    pub fn length(&self, ty: u32) -> Option<u32> {
        match self.ty(ty) {
            Ty::Vector(_, count) | Ty::Matrix(_, count) => Some(*count),
            Ty::Array(_, length) => *length,
            Ty::Struct(members) => Some(members.len() as u32),
            _ => None,
        }
    }

    pub fn scalars(&self, ty: u32) -> u64 {
        if let Meaning::Type(_, size) = self.meaning(ty) { size.scalars } else { 0 }
    }

    /// What a value of the type costs to hold or to copy.
    pub fn parts(&self, ty: u32) -> u64 {
        if let Meaning::Type(_, size) = self.meaning(ty) { size.parts } else { 1 }
    }

    /// Nothing else checks that operands have the types that they should, so a value could grow with each instruction.
    /// Every value that is kept passes this, and so its type bounds it.
    pub fn check_fit(&self, ty: u32, value: &Value) -> Result<()> {
        let Value::Composite(parts) = value else { return Ok(()) };
        // An acceleration structure that is made from an address keeps that address's two words.
        if let (Meaning::Type(Ty::Opaque, _), [Value::Number(_), Value::Number(_)]) = (self.meaning(ty), &parts[..]) {
            return Ok(());
        }
        if self.length(ty).is_none_or(|length| parts.len() > length as usize) {
            return Err(malformed());
        }
        self.check_size(ty)?;
        let mut composites = (0..).zip(parts).filter(|(_, part)| matches!(part, Value::Composite(_)));
        composites.try_for_each(|(index, part)| self.check_fit(self.part(ty, index)?, part))
    }

    /// Whether the values of these ids may all be copied at once.
    pub fn check_operands(&self, ids: &[u32]) -> Result<()> {
        let parts = ids.iter().map(|id| self.parts(self.type_of(*id))).fold(0, u64::saturating_add);
        (parts <= MOST_PARTS_AT_ONCE).then_some(()).ok_or_else(too_large)
    }

    pub fn check_size(&self, ty: u32) -> Result<()> {
        (self.parts(ty) <= MOST_PARTS).then_some(()).ok_or_else(too_large)
    }

    /// A value of a type, whose scalars `next` gives in order.
    pub fn build(&self, ty: u32, next: &mut dyn FnMut(Scalar) -> Result<(Raw, State)>) -> Result<Value> {
        self.check_size(ty)?;
        Ok(match (self.ty(ty), self.length(ty)) {
            (Ty::Scalar(scalar), _) => {
                next(*scalar).map(|(raw, state)| Value::Number(Number::new(*scalar, raw, state)))?
            }
            (Ty::Pointer(StorageClass::PhysicalStorageBuffer, pointee), _) => {
                match next(Scalar { kind: ScalarKind::Uint, bytes: 8 })? {
                    (Raw::Bits(address), State::Defined) => Value::address(*pointee, address),
                    _ => Value::Nothing,
                }
            }
            (_, Some(length)) => Value::Composite(
                (0..length).map(|index| self.build(self.part(ty, index)?, next)).collect::<Result<_>>()?,
            ),
            _ => Value::Nothing,
        })
    }

    pub fn build_from(&self, ty: u32, results: impl IntoIterator<Item = Raw>, state: State) -> Result<Value> {
        let mut results = results.into_iter();
        self.build(ty, &mut |_| Ok((results.next().ok_or_else(malformed)?, state)))
    }

    pub fn zeros(&self, ty: u32, state: State) -> Result<Value> {
        self.build_from(ty, std::iter::repeat(Raw::Bits(0)), state)
    }

    fn declare(&mut self, instruction: &Instruction, launch: &Launch) -> Result<()> {
        let (ty, id) = (instruction.word(0), instruction.word(1));
        let mut room = MOST_PARTS_AT_ONCE - self.constant_parts;
        let mut operand = |id: &u32| {
            room = room.checked_sub(self.parts(self.type_of(*id))).ok_or_else(too_large)?;
            self.constant(*id).cloned().ok_or_else(malformed)
        };
        let mut operands =
            |from, count| instruction.rest(from).iter().take(count).map(&mut operand).collect::<Result<Vec<_>>>();
        let value = match instruction.op {
            Some(Op::ExtInstImport) => {
                self.imports.insert(ty, instruction.string(1));
                return Ok(());
            }
            Some(Op::ExecutionMode) if [ty, id] == [launch.entry.function, ExecutionMode::DenormFlushToZero as u32] => {
                self.flushed_sizes.push(instruction.word(2) / 8);
                return Ok(());
            }
            Some(Op::GroupDecorate | Op::GroupMemberDecorate) => return Err(pure::UNSUPPORTED.into()),
            Some(Op::Variable) => return self.add_variable(instruction, launch),
            Some(Op::TypeForwardPointer) => return Ok(()),
            Some(op) if op.is_type() => return self.declare_type(op, instruction),
            Some(Op::Undef) => self.zeros(ty, State::Unset)?,
            Some(Op::ConstantNull) => self.zeros(ty, State::Defined)?,
            Some(Op::ConstantComposite | Op::SpecConstantComposite) => Value::Composite(operands(2, usize::MAX)?),
            Some(Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT) => {
                pure::compute(self, Op::CompositeConstructReplicateEXT, ty, &operands(2, 1)?, &[])?
            }
            Some(Op::SpecConstantOp) => {
                let op = Op::from_u32(instruction.word(2)).ok_or_else(malformed)?;
                let ids = pure::id_count(op, instruction.rest(3).len());
                pure::compute(self, op, ty, &operands(3, ids)?, instruction.rest(3 + ids))?
            }
            _ => match self.declared.constants.get(&id).filter(|_| instruction.op.is_some_and(Op::is_constant)) {
                Some(bits) => self.build_from(ty, [Raw::Bits(*bits)], State::Defined)?,
                None => return Ok(()),
            },
        };
        self.check_fit(ty, &value)?;
        self.constant_parts = self.constant_parts.saturating_add(self.parts(ty));
        if self.constant_parts > MOST_PARTS_AT_ONCE {
            return Err(too_large());
        }
        self.define(id, Meaning::Constant(value))?;
        self.value_types[id as usize] = ty;
        Ok(())
    }

    fn declare_type(&mut self, op: Op, instruction: &Instruction) -> Result<()> {
        let word = |index| instruction.word(index);
        let scalar = |kind| match word(1) {
            8 if kind == ScalarKind::Float => Ty::Opaque,
            8 | 16 | 32 | 64 => Ty::Scalar(Scalar { kind, bytes: word(1) / 8 }),
            _ => Ty::Opaque,
        };
        let ty = match (op, self.ty(word(1))) {
            (Op::TypeBool, _) => Ty::Scalar(Scalar { kind: ScalarKind::Bool, bytes: 4 }),
            (Op::TypeInt, _) => scalar(if word(2) == 0 { ScalarKind::Uint } else { ScalarKind::Int }),
            (Op::TypeFloat, _) if instruction.operands.len() > 2 => return Err("only IEEE floats are supported".into()),
            (Op::TypeFloat, _) => scalar(ScalarKind::Float),
            (Op::TypeVector, _) => Ty::Vector(word(1), word(2)),
            (Op::TypeMatrix, _) => Ty::Matrix(word(1), word(2)),
            (Op::TypeArray, _) => {
                Ty::Array(word(1), Some(self.constant(word(2)).ok_or_else(malformed)?.number()?.bits as u32))
            }
            (Op::TypeRuntimeArray, _) => Ty::Array(word(1), None),
            (Op::TypeStruct, _) => Ty::Struct(instruction.rest(1).to_vec()),
            (Op::TypePointer, _) => Ty::Pointer(StorageClass::from_u32(word(1)).ok_or_else(malformed)?, word(2)),
            (Op::TypeImage, Ty::Scalar(texel)) => Ty::Image(ImageType {
                texel: *texel,
                dim: Dim::from_u32(word(2)).ok_or_else(malformed)?,
                is_arrayed: word(4) != 0,
                is_multisampled: word(5) != 0,
                is_storage: word(6) == 2,
                format: word(7),
                has_sampler: false,
            }),
            (Op::TypeSampledImage, Ty::Image(image)) => Ty::Image(ImageType { has_sampler: true, ..*image }),
            _ => Ty::Opaque,
        };
        let (parts, copies) = match &ty {
            Ty::Vector(element, count) | Ty::Matrix(element, count) => (std::slice::from_ref(element), *count),
            Ty::Array(element, length) => (std::slice::from_ref(element), length.unwrap_or(0)),
            Ty::Struct(members) => (&members[..], 1),
            _ => (&[][..], 1),
        };
        let sizes = parts.iter().map(|id| self.size_as_part(*id)).collect::<Result<Vec<_>>>()?;
        if self.pointers_to_come.contains(&word(0)) && !matches!(ty, Ty::Pointer(..)) {
            return Err(malformed());
        }
        let sum =
            |of: fn(&Size) -> u64| sizes.iter().map(of).fold(0, u64::saturating_add).saturating_mul(copies.into());
        let size = Size {
            scalars: sum(|it| it.scalars).max(1),
            parts: sum(|it| it.parts).saturating_add(1),
            depth: 1 + sizes.iter().map(|it| it.depth).max().unwrap_or(0),
        };
        self.define(word(0), Meaning::Type(ty, size))
    }

    /// Only a pointer may be named before it is declared, and nothing is followed through one.
    fn size_as_part(&mut self, ty: u32) -> Result<Size> {
        match *self.meaning(ty) {
            Meaning::Type(_, size) if size.depth < DEEPEST_TYPE => Ok(size),
            Meaning::Unknown if matches!(*self.declared.ty(ty), crate::Type::Address) => {
                self.pointers_to_come.insert(ty);
                Ok(SINGLE)
            }
            _ => Err(malformed()),
        }
    }

    fn add_variable(&mut self, instruction: &Instruction, launch: &Launch) -> Result<()> {
        let (id, ty) = (instruction.word(1), self.pointee(instruction.word(0))?);
        let class = StorageClass::from_u32(instruction.word(2)).ok_or_else(malformed)?;
        let is_shared = match class {
            StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT => true,
            StorageClass::Output => matches!(launch.entry.stage, Stage::TessellationControl | Stage::Mesh),
            _ => false,
        };
        self.define(
            id,
            Meaning::Constant(Value::Pointer(Box::new(Pointer {
                root: id,
                path: Vec::new(),
                ty,
                span: None,
                is_raw: false,
            }))),
        )?;
        (self.cells[id as usize], self.value_types[id as usize]) =
            (Some(self.variables.len() as u32), instruction.word(0));
        let initializer = instruction.operands.get(3).copied();
        self.variables.push(Variable { id, class, ty, initializer, is_shared, is_used: false });
        Ok(())
    }

    pub fn has(&self, id: u32, decoration: Decoration) -> bool {
        self.declared.decoration(id, decoration).is_some()
    }
}

pub fn too_large() -> String {
    "the value is too large to hold".into()
}

/// Names the instruction that a reason is about.
pub fn failure(instruction: &Instruction, reason: &str) -> String {
    let name = instruction.op.map_or_else(|| format!("opcode {}", instruction.opcode), |op| format!("Op{op:?}"));
    format!("{name} cannot be run: {reason}")
}
