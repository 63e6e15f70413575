//! A compute shader that takes a ray query through the steps that a debugged shader has, and asks it one question.
//!
//! Its buffer at set 0 holds the query and takes the answer. The acceleration structure is at set 1.

use super::Slot;
use super::editor::{Editor, compose, vector};
use spirv::{Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

pub const MOST_RAY_STEPS: usize = 1024;

/// Where things lie in the buffer, in words. The answer comes first.
const RAY: u32 = 12;
const END: u32 = RAY + 10;
const FIRST_STEP: u32 = END + 1;

const STEPS: [Op; 4] = [
    Op::RayQueryProceedKHR,
    Op::RayQueryConfirmIntersectionKHR,
    Op::RayQueryGenerateIntersectionKHR,
    Op::RayQueryTerminateKHR,
];

/// The bits of its numbers, in order.
pub type RayAnswer = [u32; RAY as usize];

#[derive(Clone, Copy, Debug)]
pub enum World {
    Bound(Slot),
    /// By the program's address.
    Addressed(u64),
}

#[derive(Clone, Debug)]
pub struct RayQuery {
    pub world: World,
    /// The flags, the mask, the origin, the least distance, the direction and the greatest distance.
    pub ray: [u32; 10],
    /// Each with its operand, if it has one.
    pub steps: Vec<(Op, u32)>,
}

impl RayQuery {
    pub const MOST_BYTES: u64 = 4 * (FIRST_STEP as u64 + 2 * MOST_RAY_STEPS as u64);

    /// What the buffer starts with.
    pub fn words(&self) -> Vec<u32> {
        let steps = &self.steps[..self.steps.len().min(MOST_RAY_STEPS)];
        let head = [0; RAY as usize].into_iter().chain(self.ray).chain([FIRST_STEP + 2 * steps.len() as u32]);
        head.chain(steps.iter().flat_map(|(op, operand)| [*op as u32, *operand])).collect()
    }
}

enum Shape {
    Truth,
    Whole,
    Floats(u32),
    /// This many vectors of three floats.
    Columns(u32),
}

fn shape_of(question: Op) -> Option<Shape> {
    use Op::*;
    Some(match question {
        RayQueryGetIntersectionFrontFaceKHR | RayQueryGetIntersectionCandidateAABBOpaqueKHR => Shape::Truth,
        RayQueryGetIntersectionTypeKHR
        | RayQueryGetRayFlagsKHR
        | RayQueryGetIntersectionInstanceCustomIndexKHR
        | RayQueryGetIntersectionInstanceIdKHR
        | RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR
        | RayQueryGetIntersectionGeometryIndexKHR
        | RayQueryGetIntersectionPrimitiveIndexKHR => Shape::Whole,
        RayQueryGetRayTMinKHR | RayQueryGetIntersectionTKHR => Shape::Floats(1),
        RayQueryGetIntersectionBarycentricsKHR => Shape::Floats(2),
        RayQueryGetIntersectionObjectRayDirectionKHR
        | RayQueryGetIntersectionObjectRayOriginKHR
        | RayQueryGetWorldRayDirectionKHR
        | RayQueryGetWorldRayOriginKHR => Shape::Floats(3),
        RayQueryGetIntersectionTriangleVertexPositionsKHR => Shape::Columns(3),
        RayQueryGetIntersectionObjectToWorldKHR | RayQueryGetIntersectionWorldToObjectKHR => Shape::Columns(4),
        _ => return None,
    })
}

/// All that the shader's code depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RayProbe {
    /// For a step, the answer is what the last `OpRayQueryProceedKHR` gave.
    question: Op,
    /// The candidate or the committed one.
    intersection: Option<u32>,
    skips_primitives: bool,
}

impl RayProbe {
    pub fn is_step(op: Op) -> bool {
        STEPS.contains(&op)
    }

    pub fn is_question(op: Op) -> bool {
        shape_of(op).is_some()
    }

    pub fn new(query: &RayQuery, question: Op, intersection: Option<u32>) -> Self {
        let skipping = spirv::RayFlags::SKIP_TRIANGLES_KHR | spirv::RayFlags::SKIP_AAB_BS_KHR;
        Self { question, intersection, skips_primitives: query.ray[0] & skipping.bits() != 0 }
    }

    /// The module, whose entry point is `main`. The program's own shader needed each of its capabilities too.
    pub fn words(&self) -> Vec<u32> {
        let (mut editor, entry) =
            Editor::empty(3, ExecutionModel::GLCompute, &[ExecutionMode::LocalSize as u32, 1, 1, 1]);
        editor.require(Capability::RayQueryKHR);
        editor.require_extension("SPV_KHR_ray_query");
        if self.skips_primitives {
            editor.require(Capability::RayTraversalPrimitiveCullingKHR);
        }
        if self.question == Op::RayQueryGetIntersectionTriangleVertexPositionsKHR {
            editor.require(Capability::RayQueryPositionFetchKHR);
            editor.require_extension("SPV_KHR_ray_tracing_position_fetch");
        }
        editor.wrap(entry, |editor, entry| {
            let uint = editor.uint();
            let words = editor.new_type(Op::TypeRuntimeArray, &[uint]);
            let block = editor.new_type(Op::TypeStruct, &[words]);
            editor.decorate(words, Decoration::ArrayStride, &[4]);
            editor.decorate(block, Decoration::Block, &[]);
            editor.decorate_member(block, 0, Decoration::Offset, 0);
            let [structure, query] =
                [Op::TypeAccelerationStructureKHR, Op::TypeRayQueryKHR].map(|op| editor.new_type(op, &[]));
            let [buffer, world, query] = [
                (StorageClass::StorageBuffer, block),
                (StorageClass::UniformConstant, structure),
                (StorageClass::Private, query),
            ]
            .map(|(class, ty)| editor.variable(entry, class, ty));
            for (set, variable) in (0..).zip([buffer, world]) {
                editor.decorate(variable, Decoration::DescriptorSet, &[set]);
                editor.decorate(variable, Decoration::Binding, &[0]);
            }
            let world = editor.emit(Op::Load, structure, &[world]);
            let mut code = Code { editor, buffer, query };
            code.initialise(world);
            code.take_steps();
            code.answer(self);
        });
        editor.into_words()
    }
}

struct Code<'e> {
    editor: &'e mut Editor,
    buffer: u32,
    query: u32,
}

impl Code<'_> {
    fn place(&mut self, index: u32) -> u32 {
        let (uint, zero) = (self.editor.uint(), self.editor.constant(0));
        let pointer = self.editor.pointer(StorageClass::StorageBuffer, uint);
        self.editor.emit(Op::AccessChain, pointer, &[self.buffer, zero, index])
    }

    fn load(&mut self, scalar: u32, index: u32) -> u32 {
        let (uint, place) = (self.editor.uint(), self.place(index));
        let bits = self.editor.emit(Op::Load, uint, &[place]);
        if scalar == uint { bits } else { self.editor.emit(Op::Bitcast, scalar, &[bits]) }
    }

    fn store(&mut self, word: u32, bits: u32) {
        let index = self.editor.constant(word);
        let place = self.place(index);
        self.editor.emit_void(Op::Store, &[place, bits]);
    }

    fn store_truth(&mut self, op: Op, operands: &[u32]) {
        let (uint, truth) = (self.editor.uint(), self.editor.shared_type(Op::TypeBool, &[]));
        let [no, yes] = [0, 1].map(|value| self.editor.constant(value));
        let result = self.editor.emit(op, truth, operands);
        let bits = self.editor.emit(Op::Select, uint, &[result, yes, no]);
        self.store(0, bits);
    }

    fn initialise(&mut self, world: u32) {
        let (uint, float, mut words) = (self.editor.uint(), self.editor.float(), RAY..END);
        let mut operands = vec![self.query, world];
        for (scalar, count) in [(uint, 1), (uint, 1), (float, 3), (float, 1), (float, 3), (float, 1)] {
            let indices: Vec<_> = words.by_ref().take(count).map(|word| self.editor.constant(word)).collect();
            let components: Vec<_> = indices.into_iter().map(|index| self.load(scalar, index)).collect();
            operands.push(compose(self.editor, scalar, &components));
        }
        self.editor.emit_void(Op::RayQueryInitializeKHR, &operands);
    }

    fn take_steps(&mut self) {
        let (uint, float, truth) =
            (self.editor.uint(), self.editor.float(), self.editor.shared_type(Op::TypeBool, &[]));
        let [one, two, first, end] = [1, 2, FIRST_STEP, END].map(|value| self.editor.constant(value));
        let [before, head, body, merge, tail, after, next] = [(); 7].map(|()| self.editor.new_id());
        let (cases, end) = (STEPS.map(|op| (op, self.editor.new_id())), self.load(uint, end));
        self.start_block(before);
        self.start_block(head);
        let at = self.editor.emit(Op::Phi, uint, &[first, before, next, tail]);
        let has_more = self.editor.emit(Op::ULessThan, truth, &[at, end]);
        self.editor.emit_void(Op::LoopMerge, &[after, tail, 0]);
        self.editor.emit_void(Op::BranchConditional, &[has_more, body, after]);
        self.editor.emit_void(Op::Label, &[body]);
        let second = self.editor.emit(Op::IAdd, uint, &[at, one]);
        let (step, distance) = (self.load(uint, at), self.load(float, second));
        let targets = cases.iter().flat_map(|(op, label)| [*op as u32, *label]);
        self.editor.emit_void(Op::SelectionMerge, &[merge, 0]);
        self.editor.emit_void(Op::Switch, &[step, merge].into_iter().chain(targets).collect::<Vec<_>>());
        for (op, label) in cases {
            self.editor.emit_void(Op::Label, &[label]);
            match op {
                Op::RayQueryProceedKHR => self.store_truth(op, &[self.query]),
                Op::RayQueryGenerateIntersectionKHR => self.editor.emit_void(op, &[self.query, distance]),
                _ => self.editor.emit_void(op, &[self.query]),
            }
            self.editor.emit_void(Op::Branch, &[merge]);
        }
        self.editor.emit_void(Op::Label, &[merge]);
        self.start_block(tail);
        self.editor.emit_void(Op::IAdd, &[uint, next, at, two]);
        self.editor.emit_void(Op::Branch, &[head]);
        self.editor.emit_void(Op::Label, &[after]);
    }

    /// The one before leads into it.
    fn start_block(&mut self, label: u32) {
        self.editor.emit_void(Op::Branch, &[label]);
        self.editor.emit_void(Op::Label, &[label]);
    }

    fn answer(&mut self, probe: &RayProbe) {
        let (uint, float) = (self.editor.uint(), self.editor.float());
        let operands: Vec<_> =
            [self.query].into_iter().chain(probe.intersection.map(|it| self.editor.constant(it))).collect();
        let (ty, paths): (_, Vec<Vec<u32>>) = match shape_of(probe.question) {
            None => return,
            Some(Shape::Truth) => return self.store_truth(probe.question, &operands),
            Some(Shape::Whole) => (uint, vec![Vec::new()]),
            Some(Shape::Floats(1)) => (float, vec![Vec::new()]),
            Some(Shape::Floats(count)) => {
                (vector(self.editor, float, count as usize), (0..count).map(|row| vec![row]).collect())
            }
            Some(Shape::Columns(count)) => {
                let column = vector(self.editor, float, 3);
                let ty = if count == 4 {
                    self.editor.new_type(Op::TypeMatrix, &[column, 4])
                } else {
                    self.editor.array_of(column, count)
                };
                (ty, (0..3 * count).map(|at| vec![at / 3, at % 3]).collect())
            }
        };
        let result = self.editor.emit(probe.question, ty, &operands);
        for (word, path) in (0..).zip(paths) {
            let operands = [&[result], &path[..]].concat();
            let number =
                if path.is_empty() { result } else { self.editor.emit(Op::CompositeExtract, float, &operands) };
            let bits = if ty == uint { number } else { self.editor.emit(Op::Bitcast, uint, &[number]) };
            self.store(word, bits);
        }
    }
}
