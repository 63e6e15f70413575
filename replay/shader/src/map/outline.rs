//! A module's names, declarations and functions, as every kind of map needs them.

use crate::source::DEBUG_INFO;
use crate::types::Declarations;
use crate::{EntryPoint, Instruction, Module};
use spirv::{BuiltIn, Decoration, NonsemanticShaderDebuginfo100Op as DebugOp, Op};
use std::collections::{BTreeMap, HashMap, HashSet};

#[derive(Default)]
pub(crate) struct Outline<'a> {
    pub names: HashMap<u32, String>,
    pub member_names: HashMap<(u32, u32), String>,
    /// By id, and for a member also by its position.
    pub built_ins: HashMap<(u32, Option<u32>), BuiltIn>,
    /// Names for the global variables that have none.
    pub stand_ins: BTreeMap<u32, String>,
    /// Strings, imports, types, constants, global variables and debug information, by id.
    pub declarations: HashMap<u32, Instruction<'a>>,
    pub functions: Vec<Function<'a>>,
    debug_set: Option<u32>,
    remark_sets: HashSet<u32>,
}

pub(crate) struct Function<'a> {
    pub id: u32,
    /// The `OpLine` just before it.
    pub opening: Option<Instruction<'a>>,
    /// From its parameters to its last terminator.
    pub body: Vec<Instruction<'a>>,
}

impl<'a> Outline<'a> {
    pub fn new(module: &'a Module) -> Self {
        let (mut outline, mut open, mut line) = (Self::default(), None::<Function>, None);
        for instruction in module.instructions() {
            match (instruction.op, &mut open) {
                (Some(Op::Function), _) => {
                    open = Some(Function { id: instruction.word(1), opening: line.take(), body: Vec::new() })
                }
                (Some(Op::FunctionEnd), _) => outline.functions.extend(open.take()),
                (_, Some(function)) => {
                    function.body.push(instruction);
                    outline.declare_debug_information(instruction);
                }
                (op, None) => {
                    line = (op == Some(Op::Line)).then_some(instruction);
                    outline.declare(instruction);
                }
            }
        }
        let declared = Declarations::read(module, &[]);
        outline.stand_ins = outline.declarations.keys().filter_map(|&id| Some((id, declared.stand_in(id)?))).collect();
        outline
    }

    fn declare(&mut self, instruction: Instruction<'a>) {
        let word = |index| instruction.word(index);
        let mut built_in = |key, value| self.built_ins.extend(BuiltIn::from_u32(value).map(|it| (key, it)));
        match instruction.op {
            Some(Op::Name) => _ = self.names.insert(word(0), instruction.name(1)),
            Some(Op::MemberName) => _ = self.member_names.insert((word(0), word(1)), instruction.name(2)),
            Some(Op::Decorate) if word(1) == Decoration::BuiltIn as u32 => built_in((word(0), None), word(2)),
            Some(Op::MemberDecorate) if word(2) == Decoration::BuiltIn as u32 => {
                built_in((word(0), Some(word(1))), word(3))
            }
            Some(Op::ExtInstImport) => {
                let name = instruction.string(1);
                if name.starts_with(DEBUG_INFO) {
                    self.debug_set = Some(word(0));
                }
                if name.contains("DebugInfo") {
                    self.remark_sets.insert(word(0));
                }
                self.declarations.insert(word(0), instruction);
            }
            Some(op) if op == Op::String || op.is_type() => _ = self.declarations.insert(word(0), instruction),
            _ => self.declarations.extend(instruction.typed_result().map(|(_, id)| (id, instruction))),
        }
    }

    /// Some compilers make these where they first need them.
    fn declare_debug_information(&mut self, instruction: Instruction<'a>) {
        if matches!(self.debug_op(&instruction), Some(DebugOp::DebugInlinedAt | DebugOp::DebugLexicalBlock)) {
            self.declarations.insert(instruction.word(1), instruction);
        }
    }

    fn set_of(instruction: &Instruction<'_>) -> Option<u32> {
        matches!(instruction.op, Some(Op::ExtInst | Op::ExtInstWithForwardRefsKHR)).then(|| instruction.word(2))
    }

    /// Its own operands start at 4.
    pub fn debug_op(&self, instruction: &Instruction<'_>) -> Option<DebugOp> {
        DebugOp::from_u32(instruction.word(3))
            .filter(|_| Self::set_of(instruction).is_some_and(|set| Some(set) == self.debug_set))
    }

    pub fn debug(&self, id: u32, op: DebugOp) -> Option<&Instruction<'a>> {
        self.declarations.get(&id).filter(|it| self.debug_op(it) == Some(op))
    }

    /// Whether it only describes the source.
    pub fn is_remark(&self, instruction: &Instruction<'_>) -> bool {
        matches!(instruction.op, Some(Op::Line | Op::NoLine))
            || Self::set_of(instruction).is_some_and(|set| self.remark_sets.contains(&set))
    }

    /// Whether a line's work can start with it.
    pub fn does_work(&self, instruction: &Instruction<'_>) -> bool {
        let is_idle =
            matches!(instruction.op, Some(Op::FunctionParameter | Op::Label | Op::Variable | Op::Phi | Op::Undef));
        !is_idle && !self.is_remark(instruction)
    }

    pub fn declared(&self, id: u32, op: Op) -> Option<&Instruction<'a>> {
        self.declarations.get(&id).filter(|it| it.op == Some(op))
    }

    pub fn string(&self, id: u32) -> String {
        self.declared(id, Op::String).map(|it| it.name(1)).unwrap_or_default()
    }

    pub fn constant(&self, id: u32) -> Option<u32> {
        self.declared(id, Op::Constant).map(|it| it.word(2))
    }

    pub fn name(&self, id: u32) -> Option<&str> {
        self.names.get(&id).map(String::as_str).filter(|name| !name.is_empty())
    }

    /// The struct that a global variable holds.
    pub fn block_of(&self, variable: &Instruction<'_>) -> Option<&Instruction<'a>> {
        self.declared(self.declared(variable.word(0), Op::TypePointer)?.word(2), Op::TypeStruct)
    }

    /// The entry point's function and those that it calls.
    pub fn reachable(&self, entry: &EntryPoint) -> Vec<&Function<'a>> {
        let mut left: HashMap<u32, &Function> = self.functions.iter().map(|it| (it.id, it)).collect();
        let (mut found, mut wanted) = (Vec::new(), vec![entry.function]);
        while let Some(id) = wanted.pop() {
            let Some(function) = left.remove(&id) else { continue };
            wanted.extend(function.body.iter().filter(|it| it.op == Some(Op::FunctionCall)).map(|it| it.word(2)));
            found.push(function);
        }
        found
    }

    /// The global variables that an entry point uses, and the specialisation constants, in the module's order.
    pub fn globals(&self, entry: &EntryPoint) -> Vec<&Instruction<'a>> {
        let code = self.reachable(entry).into_iter().flat_map(|function| &function.body);
        let used: HashSet<u32> = code.flat_map(Instruction::inputs).chain(entry.interface.iter().copied()).collect();
        let is_wanted = |it: &&Instruction| match it.op {
            Some(Op::Variable | Op::UntypedVariableKHR) => used.contains(&it.word(1)),
            Some(Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse) => true,
            Some(Op::SpecConstantOp | Op::SpecConstantComposite) => self.name(it.word(1)).is_some(),
            _ => false,
        };
        let mut globals: Vec<_> = self.declarations.values().filter(is_wanted).collect();
        globals.sort_by_key(|it| it.offset);
        globals
    }
}

pub(crate) fn glsl_name(built_in: BuiltIn) -> String {
    let name = format!("gl_{built_in:?}").replace("Workgroup", "WorkGroup");
    name.strip_suffix("Id").map_or_else(|| name.clone(), |stem| format!("{stem}ID"))
}

pub(crate) fn ends_block(instruction: &Instruction<'_>) -> bool {
    !targets(instruction).is_empty() || leaves(instruction)
}

/// Whether it returns or discards.
pub(crate) fn leaves(instruction: &Instruction<'_>) -> bool {
    matches!(instruction.op, Some(Op::Return | Op::ReturnValue | Op::Kill | Op::TerminateInvocation))
}

/// The labels that it may go to. A switch's values are among them, as their width is not known here.
pub(crate) fn targets<'a>(instruction: &Instruction<'a>) -> &'a [u32] {
    match instruction.op {
        Some(Op::Branch) => instruction.operands,
        Some(Op::BranchConditional) => instruction.operands.get(1..3).unwrap_or_default(),
        Some(Op::Switch) => instruction.rest(1),
        _ => &[],
    }
}
