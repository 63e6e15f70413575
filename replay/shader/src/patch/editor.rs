//! A module as a list of instructions that can be added to, section by section.

use super::PatchError;
use crate::module::{HEADER_WORDS, literal};
use spirv::{Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

/// The largest bound that Vulkan allows, which also keeps new ids from overflowing.
const MAX_BOUND: u32 = 0x3f_ffff;

#[derive(Clone)]
pub(super) struct Instruction {
    opcode: u16,
    pub operands: Vec<u32>,
}

impl Instruction {
    pub fn new(op: Op, operands: &[u32]) -> Self {
        Self { opcode: op as u16, operands: operands.to_vec() }
    }

    /// Opcodes newer than the `spirv` crate read as `Nop`, and are written back unchanged.
    pub fn op(&self) -> Op {
        Op::from_u32(self.opcode.into()).unwrap_or(Op::Nop)
    }

    /// A missing operand reads as 0, which is no id.
    pub fn at(&self, index: usize) -> u32 {
        self.operands.get(index).copied().unwrap_or(0)
    }
}

/// The entry point that is being patched.
pub(super) struct Entry {
    pub model: ExecutionModel,
    name: String,
    pub function: u32,
    pub interface: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Editor {
    header: [u32; HEADER_WORDS],
    capabilities: Vec<Instruction>,
    extensions: Vec<Instruction>,
    /// Imports and the memory model.
    preamble: Vec<Instruction>,
    entry_points: Vec<Instruction>,
    pub modes: Vec<Instruction>,
    debug: Vec<Instruction>,
    pub annotations: Vec<Instruction>,
    pub globals: Vec<Instruction>,
    pub functions: Vec<Instruction>,
}

impl Editor {
    pub fn parse(words: &[u32]) -> Result<Self, PatchError> {
        let (header, mut rest) = words.split_first_chunk::<HEADER_WORDS>().ok_or(PatchError::Malformed)?;
        if header[0] != spirv::MAGIC_NUMBER || header[3] > MAX_BOUND {
            return Err(PatchError::Malformed);
        }
        let mut editor = Self { header: *header, ..Self::default() };
        while let Some(&first) = rest.first() {
            let length = (first >> 16) as usize;
            let operands = rest.get(1..length).ok_or(PatchError::Malformed)?;
            editor.append(Instruction { opcode: first as u16, operands: operands.to_vec() });
            rest = &rest[length..];
        }
        Ok(editor)
    }

    /// A module whose entry point `main` has this execution mode. [`Self::wrap`] gives it its function.
    pub fn empty(minor_version: u32, model: ExecutionModel, mode: &[u32]) -> (Self, Entry) {
        let header = [spirv::MAGIC_NUMBER, 0x1_0000 | minor_version << 8, 0, 1, 0];
        let mut editor = Self { header, ..Self::default() };
        let function = editor.new_id();
        editor.require(Capability::Shader);
        let models = [spirv::AddressingModel::Logical as u32, spirv::MemoryModel::GLSL450 as u32];
        editor.append(Instruction::new(Op::MemoryModel, &models));
        editor.append(Instruction::new(Op::ExecutionMode, &[&[function], mode].concat()));
        (editor, Entry { model, name: "main".into(), function, interface: Vec::new() })
    }

    /// Adds an instruction to the end of the section that it belongs in.
    fn append(&mut self, instruction: Instruction) {
        let section = match instruction.op() {
            Op::Capability => &mut self.capabilities,
            Op::Extension => &mut self.extensions,
            Op::ExtInstImport | Op::MemoryModel => &mut self.preamble,
            Op::EntryPoint => &mut self.entry_points,
            Op::ExecutionMode | Op::ExecutionModeId => &mut self.modes,
            Op::String | Op::Source | Op::SourceContinued | Op::SourceExtension => &mut self.debug,
            Op::Name | Op::MemberName | Op::ModuleProcessed => &mut self.debug,
            Op::Decorate | Op::DecorateId | Op::DecorateString | Op::MemberDecorate => &mut self.annotations,
            Op::MemberDecorateString | Op::DecorationGroup => &mut self.annotations,
            Op::GroupDecorate | Op::GroupMemberDecorate => &mut self.annotations,
            Op::Function => &mut self.functions,
            _ if self.functions.is_empty() => &mut self.globals,
            _ => &mut self.functions,
        };
        section.push(instruction);
    }

    pub fn into_words(self) -> Vec<u32> {
        let mut words = self.header.to_vec();
        let Self { capabilities, extensions, preamble, entry_points, modes, debug, annotations, .. } = self;
        let front = [capabilities, extensions, preamble, entry_points, modes, debug, annotations];
        for instruction in front.into_iter().chain([self.globals, self.functions]).flatten() {
            words.push((instruction.operands.len() as u32 + 1) << 16 | u32::from(instruction.opcode));
            words.extend(instruction.operands);
        }
        words
    }

    pub fn is_at_least(&self, minor_version: u32) -> bool {
        self.header[1] >= 0x1_0000 | minor_version << 8
    }

    pub fn new_id(&mut self) -> u32 {
        self.header[3] += 1;
        self.header[3] - 1
    }

    pub fn has_capability(&self, capability: Capability) -> bool {
        self.capabilities.iter().any(|declared| declared.at(0) == capability as u32)
    }

    pub fn require(&mut self, capability: Capability) {
        if !self.has_capability(capability) {
            self.capabilities.push(Instruction::new(Op::Capability, &[capability as u32]));
        }
    }

    pub fn require_extension(&mut self, name: &str) {
        let name = literal(name);
        if self.extensions.iter().all(|declared| declared.operands != name) {
            self.extensions.push(Instruction::new(Op::Extension, &name));
        }
    }

    /// Lets the module make pointers from device addresses, and back.
    pub fn allow_addresses(&mut self) {
        self.require(Capability::PhysicalStorageBufferAddresses);
        if !self.is_at_least(5) {
            self.require_extension("SPV_KHR_physical_storage_buffer");
        }
        let models = self.preamble.iter_mut().filter(|it| it.op() == Op::MemoryModel);
        for addressing in models.filter_map(|model| model.operands.first_mut()) {
            *addressing = spirv::AddressingModel::PhysicalStorageBuffer64 as u32;
        }
    }

    pub fn decorate(&mut self, target: u32, decoration: Decoration, values: &[u32]) {
        self.append(Instruction::new(Op::Decorate, &[&[target, decoration as u32], values].concat()));
    }

    pub fn decorate_member(&mut self, target: u32, member: u32, decoration: Decoration, value: u32) {
        self.append(Instruction::new(Op::MemberDecorate, &[target, member, decoration as u32, value]));
    }

    /// The value of a decoration, if the target has it.
    pub fn decoration(&self, target: u32, decoration: Decoration) -> Option<u32> {
        let matches = |a: &&Instruction| a.op() == Op::Decorate && a.at(0) == target && a.at(1) == decoration as u32;
        self.annotations.iter().find(matches).map(|annotation| annotation.at(2))
    }

    pub fn member_decoration(&self, target: u32, member: u32, decoration: Decoration) -> Option<u32> {
        let start = [target, member, decoration as u32];
        let matches = |a: &&Instruction| a.op() == Op::MemberDecorate && a.operands.starts_with(&start);
        self.annotations.iter().find(matches).map(|annotation| annotation.at(3))
    }

    /// The debug name of an id, or of a member of that struct.
    pub fn debug_name(&self, target: u32, member: Option<u32>) -> Option<String> {
        let (op, start) = member.map_or((Op::Name, vec![target]), |member| (Op::MemberName, vec![target, member]));
        let words = self.debug.iter().filter(|it| it.op() == op).find_map(|it| it.operands.strip_prefix(&start[..]))?;
        let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|byte| *byte != 0).collect();
        (!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The instruction that declares a number, vector, matrix, array, struct or pointer type.
    pub fn type_of(&self, id: u32) -> Option<&Instruction> {
        let types = Op::TypeVoid as u16..=Op::TypePointer as u16;
        self.globals.iter().find(|global| types.contains(&global.opcode) && global.at(0) == id)
    }

    /// A constant's value; for a specialisation constant, its default.
    pub fn constant_value(&self, id: u32) -> Option<u32> {
        let matches = |g: &&Instruction| matches!(g.op(), Op::Constant | Op::SpecConstant) && g.at(1) == id;
        self.globals.iter().find(matches).map(|constant| constant.at(2))
    }

    /// A type, shared with an equal one since SPIR-V forbids declaring most types twice.
    pub fn shared_type(&mut self, op: Op, operands: &[u32]) -> u32 {
        let equal = self.globals.iter().find(|global| global.op() == op && global.operands.get(1..) == Some(operands));
        equal.map(|global| global.at(0)).unwrap_or_else(|| self.new_type(op, operands))
    }

    pub fn new_type(&mut self, op: Op, operands: &[u32]) -> u32 {
        let id = self.new_id();
        self.globals.push(Instruction::new(op, &[&[id], operands].concat()));
        id
    }

    pub fn uint(&mut self) -> u32 {
        self.shared_type(Op::TypeInt, &[32, 0])
    }

    pub fn float(&mut self) -> u32 {
        self.shared_type(Op::TypeFloat, &[32])
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: u32) -> u32 {
        self.shared_type(Op::TypePointer, &[class as u32, pointee])
    }

    pub fn constant(&mut self, value: u32) -> u32 {
        let (uint, id) = (self.uint(), self.new_id());
        self.globals.push(Instruction::new(Op::Constant, &[uint, id, value]));
        id
    }

    /// The zero of a type.
    pub fn null(&mut self, ty: u32) -> u32 {
        let id = self.new_id();
        self.globals.push(Instruction::new(Op::ConstantNull, &[ty, id]));
        id
    }

    /// Declares a global variable that the entry point uses.
    pub fn variable(&mut self, entry: &mut Entry, class: StorageClass, pointee: u32) -> u32 {
        let (pointer, id) = (self.pointer(class, pointee), self.new_id());
        self.globals.push(Instruction::new(Op::Variable, &[pointer, id, class as u32]));
        if matches!(class, StorageClass::Input | StorageClass::Output) || self.is_at_least(4) {
            entry.interface.push(id);
        }
        id
    }

    /// The first operand of an execution mode that the entry point has.
    pub fn mode(&self, entry: &Entry, mode: ExecutionMode) -> Option<u32> {
        self.modes.iter().find(|it| it.at(0) == entry.function && it.at(1) == mode as u32).map(|it| it.at(2))
    }

    pub fn entry(&self, model: ExecutionModel, name: &str) -> Result<Entry, PatchError> {
        let words = literal(name);
        let found =
            self.entry_points.iter().filter(|entry| entry.at(0) == model as u32).find_map(|entry| {
                Some((entry.at(1), entry.operands.get(2..)?.strip_prefix(words.as_slice())?.to_vec()))
            });
        let (function, interface) = found.ok_or_else(|| PatchError::NoEntryPoint(name.into()))?;
        Ok(Entry { model, name: name.into(), function, interface })
    }

    /// Adds a function with no parameters and no result.
    pub fn define(&mut self, body: impl FnOnce(&mut Self)) -> u32 {
        let void = self.shared_type(Op::TypeVoid, &[]);
        let signature = self.shared_type(Op::TypeFunction, &[void]);
        let (function, label) = (self.emit(Op::Function, void, &[0, signature]), self.new_id());
        self.emit_void(Op::Label, &[label]);
        body(self);
        self.emit_void(Op::Return, &[]);
        self.emit_void(Op::FunctionEnd, &[]);
        function
    }

    /// Makes a new function the module's only entry point. `body` emits its code, and calls the old one where it likes.
    pub fn wrap(&mut self, mut entry: Entry, body: impl FnOnce(&mut Self, &mut Entry)) {
        let wrapper = self.define(|editor| body(editor, &mut entry));
        self.modes.retain(|mode| mode.at(0) == entry.function);
        self.modes.iter_mut().filter_map(|mode| mode.operands.first_mut()).for_each(|target| *target = wrapper);
        self.keep_only(Entry { function: wrapper, ..entry });
    }

    /// Makes this the module's only entry point, with the variables that it has gained.
    pub fn keep_only(&mut self, entry: Entry) {
        self.modes.retain(|mode| mode.at(0) == entry.function);
        let start = [entry.model as u32, entry.function];
        let operands = [&start[..], &literal(&entry.name), &entry.interface].concat();
        self.entry_points = vec![Instruction::new(Op::EntryPoint, &operands)];
    }

    pub fn emit_call(&mut self, function: u32) {
        let void = self.shared_type(Op::TypeVoid, &[]);
        self.emit(Op::FunctionCall, void, &[function]);
    }

    /// Appends an instruction to the last function, and returns its result.
    pub fn emit(&mut self, op: Op, result_type: u32, operands: &[u32]) -> u32 {
        let id = self.new_id();
        self.emit_void(op, &[&[result_type, id], operands].concat());
        id
    }

    pub fn emit_void(&mut self, op: Op, operands: &[u32]) {
        self.functions.push(Instruction::new(op, operands));
    }
}

/// The type of this many scalars, which for one is the scalar's own.
pub(super) fn vector(editor: &mut Editor, scalar: u32, count: usize) -> u32 {
    if count == 1 { scalar } else { editor.shared_type(Op::TypeVector, &[scalar, count as u32]) }
}

pub(super) fn compose(editor: &mut Editor, scalar: u32, components: &[u32]) -> u32 {
    let ty = vector(editor, scalar, components.len());
    if let [only] = components { *only } else { editor.emit(Op::CompositeConstruct, ty, components) }
}
