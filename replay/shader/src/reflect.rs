//! What an entry point takes and gives.

use crate::types::Declarations;
use crate::{EntryPoint, Instruction, Module, Scalar, Type};
use spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reflection {
    /// Only those that the entry point's code uses, by set and binding. Several may share a binding.
    pub bindings: Vec<Binding>,
    pub push_constants: Option<Binding>,
    /// By location; built-in ones are left out.
    pub inputs: Vec<Variable>,
    pub outputs: Vec<Variable>,
    pub spec_constants: Vec<SpecConstant>,
    pub workgroup_size: Option<[u32; 3]>,
    pub discards: bool,
    pub writes_depth: bool,
    pub early_fragment_tests: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    /// The variable's name, else its block's. Empty when names were stripped.
    pub name: String,
    /// An array here is one of descriptors.
    pub ty: Arc<Type>,
    pub is_storage_buffer: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub location: u32,
    pub name: String,
    pub ty: Arc<Type>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SpecConstant {
    pub id: u32,
    pub name: String,
    pub scalar: Scalar,
    /// Its value once specialised.
    pub bits: u64,
}

impl SpecConstant {
    pub fn name_or_id(&self) -> String {
        if self.name.is_empty() { format!("constant_{}", self.id) } else { self.name.clone() }
    }
}

impl Module {
    /// `specialization` pairs constant ids with the bits of their values, which may set the lengths of arrays.
    pub fn reflect(&self, entry: &EntryPoint, specialization: &[(u32, u64)]) -> Reflection {
        let declared = Declarations::read(self, specialization);
        let code = Code::reachable_from(self, entry.function);
        let mut reflection = Reflection { discards: code.discards, ..Reflection::default() };
        let constants = |ids: &[u32]| {
            let value = |index: usize| Some(*declared.constants.get(ids.get(index)?)? as u32);
            Some([value(0)?, value(1)?, value(2)?])
        };
        for instruction in self.globals() {
            let id = instruction.word(1);
            match instruction.op {
                Some(Op::Variable | Op::UntypedVariableKHR) => {
                    reflection.add_variable(&instruction, &declared, entry, &code)
                }
                Some(Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse) => {
                    if let Some(spec_id) = declared.decoration(id, Decoration::SpecId)
                        && let Type::Scalar(scalar) = *declared.ty(instruction.word(0))
                        && let Some(&bits) = declared.constants.get(&id)
                    {
                        let name = declared.name(id);
                        reflection.spec_constants.push(SpecConstant { id: spec_id, name, scalar, bits });
                    }
                }
                Some(Op::ExecutionMode | Op::ExecutionModeId) if instruction.word(0) == entry.function => {
                    match ExecutionMode::from_u32(instruction.word(1)) {
                        Some(ExecutionMode::LocalSize) => {
                            reflection.workgroup_size = instruction.rest(2).try_into().ok()
                        }
                        Some(ExecutionMode::LocalSizeId) => reflection.workgroup_size = constants(instruction.rest(2)),
                        Some(ExecutionMode::DepthReplacing) => reflection.writes_depth = true,
                        Some(ExecutionMode::EarlyFragmentTests) => reflection.early_fragment_tests = true,
                        _ => {}
                    }
                }
                // This constant overrides the execution mode, and comes after it.
                Some(Op::ConstantComposite | Op::SpecConstantComposite)
                    if declared.decoration(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32) =>
                {
                    reflection.workgroup_size = constants(instruction.rest(2));
                }
                _ => {}
            }
        }
        reflection.bindings.sort_by_key(|binding| (binding.set, binding.binding));
        reflection.inputs.sort_by_key(|variable| variable.location);
        reflection.outputs.sort_by_key(|variable| variable.location);
        reflection.spec_constants.sort_by_key(|constant| constant.id);
        reflection
    }
}

impl Reflection {
    fn add_variable(&mut self, variable: &Instruction<'_>, declared: &Declarations, entry: &EntryPoint, code: &Code) {
        let id = variable.word(1);
        let ty = match variable.op {
            Some(Op::UntypedVariableKHR) => declared.ty(variable.word(3)),
            _ => declared.pointee(variable.word(0)),
        };
        let name = match (declared.name(id), ty.innermost()) {
            (name, Type::Struct { name: block, .. }) if name.is_empty() => block.clone(),
            (name, _) => name,
        };
        let decoration = |decoration| declared.decoration(id, decoration);
        match StorageClass::from_u32(variable.word(2)) {
            Some(class @ (StorageClass::Input | StorageClass::Output)) if entry.interface.contains(&id) => {
                let list = if class == StorageClass::Input { &mut self.inputs } else { &mut self.outputs };
                list.extend(decoration(Decoration::Location).map(|location| Variable { location, name, ty }));
            }
            _ if !code.pointers.contains(&id) => {}
            Some(StorageClass::PushConstant) => {
                self.push_constants = Some(Binding { set: 0, binding: 0, name, ty, is_storage_buffer: false })
            }
            class => {
                let is_storage_buffer =
                    class == Some(StorageClass::StorageBuffer) || declared.is_buffer_block(variable.word(0));
                let set = decoration(Decoration::DescriptorSet).unwrap_or(0);
                self.bindings.extend(decoration(Decoration::Binding).map(|binding| Binding {
                    set,
                    binding,
                    name,
                    ty,
                    is_storage_buffer,
                }));
            }
        }
    }
}

/// What some functions do.
#[derive(Default)]
struct Code {
    /// Every id that stands where a pointer can.
    pointers: HashSet<u32>,
    callees: Vec<u32>,
    discards: bool,
}

impl Code {
    fn reachable_from(module: &Module, entry: u32) -> Self {
        let mut functions = HashMap::<u32, Code>::new();
        let mut current = None;
        for instruction in module.instructions() {
            if instruction.op == Some(Op::Function) {
                current = Some(functions.entry(instruction.word(1)).or_default());
            } else if let Some(function) = &mut current {
                function.add(&instruction);
            }
        }
        let mut all = Code { callees: vec![entry], ..Code::default() };
        while let Some(callee) = all.callees.pop() {
            if let Some(function) = functions.remove(&callee) {
                all.pointers.extend(function.pointers);
                all.callees.extend(function.callees);
                all.discards |= function.discards;
            }
        }
        all
    }

    fn add(&mut self, instruction: &Instruction<'_>) {
        let word = |index| instruction.word(index);
        match instruction.op {
            Some(Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation) => self.discards = true,
            Some(Op::FunctionCall) => {
                self.callees.push(word(2));
                self.pointers.extend(instruction.rest(3));
            }
            Some(Op::Store | Op::AtomicStore | Op::CopyMemory) => self.pointers.extend([word(0), word(1)]),
            Some(Op::Select | Op::Phi) => self.pointers.extend(instruction.rest(2)),
            Some(
                Op::UntypedAccessChainKHR
                | Op::UntypedInBoundsAccessChainKHR
                | Op::UntypedPtrAccessChainKHR
                | Op::UntypedInBoundsPtrAccessChainKHR
                | Op::UntypedArrayLengthKHR
                | Op::UntypedImageTexelPointerEXT,
            ) => _ = self.pointers.insert(word(3)),
            // Buffers and push constants are blocks, so any other use of one starts with these.
            Some(
                Op::Load
                | Op::AccessChain
                | Op::InBoundsAccessChain
                | Op::PtrAccessChain
                | Op::ArrayLength
                | Op::ImageTexelPointer
                | Op::CopyObject,
            ) => _ = self.pointers.insert(word(2)),
            _ => {}
        }
    }
}
