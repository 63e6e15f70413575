//! Follows images and samplers back to their descriptors, through loads, arrays and calls.

use super::editor::{Editor, Entry, Instruction};
use super::interface::Typed;
use spirv::{Decoration, Op, StorageClass};
use std::collections::HashMap;

/// An element of a binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub set: u32,
    pub binding: u32,
    pub element: u32,
}

/// The set and binding of each variable, by the number that a log calls it.
#[derive(Clone, Debug, Default)]
pub(super) struct Slots(HashMap<u32, (u32, u32)>);

impl Slots {
    pub fn get(&self, variable: u32, element: u32) -> Option<Slot> {
        self.0.get(&variable).map(|&(set, binding)| Slot { set, binding, element })
    }
}

#[derive(Clone, Copy)]
enum Word {
    Literal(u32),
    Value(u32),
    /// A private variable, which each caller sets before it calls. Nothing recurses, so one is enough.
    Passed(u32),
}

/// The image's variable and element, then the sampler's.
type Origin = [Word; 4];

pub(super) struct Origins {
    pub slots: Slots,
    types: HashMap<u32, u32>,
    known: HashMap<u32, Origin>,
    /// By function and position, the parameters that take an image or a sampler.
    parameters: HashMap<(u32, usize), [u32; 4]>,
}

impl Origins {
    pub fn new(editor: &mut Editor, entry: &mut Entry) -> Self {
        let (mut slots, mut known, mut handles) = (Slots::default(), HashMap::new(), Vec::new());
        for global in &editor.globals {
            let is_opaque = |class| class == StorageClass::UniformConstant as u32;
            match global.op() {
                Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => handles.push(global.at(0)),
                Op::TypePointer if is_opaque(global.at(1)) => handles.push(global.at(0)),
                Op::Variable if is_opaque(global.at(2)) => {
                    let id = global.at(1);
                    let set = editor.decoration(id, Decoration::DescriptorSet).unwrap_or(0);
                    slots.0.extend(editor.decoration(id, Decoration::Binding).map(|binding| (id, (set, binding))));
                    known.insert(id, [id, 0, id, 0].map(Word::Literal));
                }
                _ => {}
            }
        }
        let (mut found, mut place) = (Vec::new(), (0, 0));
        for instruction in &editor.functions {
            match instruction.op() {
                Op::Function => place = (instruction.at(1), 0),
                Op::FunctionParameter => {
                    found.extend(handles.contains(&instruction.at(0)).then_some((place, instruction.at(1))));
                    place.1 += 1;
                }
                _ => {}
            }
        }
        let (uint, mut parameters) = (editor.uint(), HashMap::new());
        for (place, id) in found {
            let variables = [(); 4].map(|()| editor.variable(entry, StorageClass::Private, uint));
            parameters.insert(place, variables);
            known.insert(id, variables.map(Word::Passed));
        }
        Self { slots, types: editor.value_types(), known, parameters }
    }

    /// Goes through `code`, which it puts back, and lets `after` emit more after each instruction.
    pub fn walk(
        &mut self,
        editor: &mut Editor,
        code: Vec<Instruction>,
        mut after: impl FnMut(&Self, &mut Editor, &Instruction),
    ) {
        for instruction in code {
            self.follow(editor, &instruction);
            editor.functions.push(instruction.clone());
            after(self, editor, &instruction);
        }
    }

    fn follow(&mut self, editor: &mut Editor, instruction: &Instruction) {
        let of = |index| self.known.get(&instruction.at(index)).copied();
        let origin = match instruction.op() {
            Op::Load | Op::CopyObject | Op::Image => of(2),
            Op::AccessChain | Op::InBoundsAccessChain => {
                let element = instruction.operands.get(3).map_or(Word::Literal(0), |index| Word::Value(*index));
                of(2).map(|[variable, ..]| [variable, element, variable, element])
            }
            Op::SampledImage => of(2).zip(of(3)).map(|(image, sampler)| [image[0], image[1], sampler[2], sampler[3]]),
            Op::FunctionCall => {
                for (position, &argument) in instruction.operands.iter().skip(3).enumerate() {
                    if let Some(variables) = self.parameters.get(&(instruction.at(2), position)) {
                        let words = self.emit(editor, argument);
                        variables.iter().zip(words).for_each(|(to, word)| editor.emit_void(Op::Store, &[*to, word]));
                    }
                }
                None
            }
            _ => None,
        };
        self.known.extend(origin.map(|origin| (instruction.at(1), origin)));
    }

    /// The ids of a value's origin, which is all zeros if it is not known.
    pub fn emit(&self, editor: &mut Editor, value: u32) -> [u32; 4] {
        let uint = editor.uint();
        self.known.get(&value).copied().unwrap_or([Word::Literal(0); 4]).map(|word| match word {
            Word::Literal(literal) => editor.constant(literal),
            Word::Value(id) => editor.bits(self.typed(id)),
            Word::Passed(variable) => editor.emit(Op::Load, uint, &[variable]),
        })
    }

    pub fn typed(&self, id: u32) -> Typed {
        Typed { id, ty: self.types.get(&id).copied().unwrap_or(0) }
    }
}
