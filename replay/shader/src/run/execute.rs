//! Runs one instruction in one lane.

use super::machine::{Machine, Nesting, RECORD_PARTS};
use super::program::{Program, Ty};
use super::pure::{self, UNSUPPORTED};
use super::value::{Number, Raw, Span, State, Value, state_after};
use super::{Concern, Ending, Interpolation, Result, atomics, glsl, images, malformed, rays};
use crate::Instruction;
use spirv::{BuiltIn, Decoration, FPRoundingMode, GlslStd450Op, Op};

/// Of loops and calls together. SPIR-V allows control flow to nest 1023 deep.
const MOST_NESTING: usize = 2048;

/// Where the shader asks for that.
fn flush_denormals(program: &Program, values: &mut [Value]) {
    for size in &program.flushed_sizes {
        let flush = |number: &mut Number| {
            if number.scalar.bytes == *size {
                number.flush();
            }
        };
        values.iter_mut().for_each(|value| value.change_numbers(&flush));
    }
}

impl Machine<'_> {
    /// The lane's counter has already moved past the instruction.
    pub(super) fn execute(&mut self, lane: usize, instruction: &Instruction) -> Result<()> {
        use Op::*;
        let (op, program) = (instruction.op.ok_or(UNSUPPORTED)?, self.program);
        let (word, ty) = (|index| instruction.word(index), instruction.word(0));
        let value = match op {
            Nop | Line | NoLine | Label | Function | FunctionParameter | Phi | MemoryBarrier | AssumeTrueKHR => {
                return Ok(());
            }
            BeginInvocationInterlockEXT | EndInvocationInterlockEXT => return Ok(()),
            LoopMerge
            | SelectionMerge
            | Branch
            | BranchConditional
            | Switch
            | FunctionCall
            | Return
            | ReturnValue
            | Kill
            | TerminateInvocation
            | DemoteToHelperInvocation
            | Unreachable => return self.control(lane, op, instruction),
            EmitVertex | EmitStreamVertex | EndPrimitive | EndStreamPrimitive | SetMeshOutputsEXT
            | EmitMeshTasksEXT => {
                return self.emit(lane, op, instruction);
            }
            Variable => {
                *self.cell(lane, word(1))? = self.initial(program.variable(word(1))?.1)?;
                return Ok(());
            }
            Load => self.load(lane, self.get(lane, word(2))?.pointer()?)?,
            Store | CopyMemory => {
                let value = self.get(lane, word(1))?;
                let value = if op == Store { value } else { self.load(lane, value.pointer()?)? };
                return self.store(lane, self.get(lane, word(0))?.pointer()?, value, false);
            }
            AccessChain | InBoundsAccessChain => {
                self.access(lane, self.get(lane, word(2))?.pointer()?.clone(), instruction.rest(3))?
            }
            PtrAccessChain | InBoundsPtrAccessChain => {
                let (mut pointer, step) =
                    (self.get(lane, word(2))?.pointer()?.clone(), self.get(lane, word(3))?.number()?.signed());
                let stride =
                    program.declared.decoration(program.type_of(word(2)), Decoration::ArrayStride).unwrap_or(0);
                pointer
                    .span
                    .iter_mut()
                    .for_each(|it| it.offset = it.offset.wrapping_add_signed(step.wrapping_mul(stride.into())));
                pointer.path.last_mut().into_iter().for_each(|last| *last = last.wrapping_add(step as u32));
                self.access(lane, pointer, instruction.rest(4))?
            }
            RawAccessChainNV => {
                let mut pointer = self.get(lane, word(2))?.pointer()?.clone();
                let [stride, index, offset] = [3, 4, 5].map(|at| self.used_number(lane, word(at), "an index"));
                let distance = stride?.bits.wrapping_mul(index?.bits).wrapping_add(offset?.bits);
                let span = self.span(&pointer).ok_or_else(malformed)?;
                pointer.span = Some(Span { offset: span.offset.wrapping_add(distance), ..span });
                (pointer.ty, pointer.is_raw) = (program.pointee(ty)?, true);
                Value::Pointer(Box::new(pointer))
            }
            PtrEqual | PtrNotEqual => {
                let [a, b] = [self.get(lane, word(2))?, self.get(lane, word(3))?];
                let [a, b] =
                    [a.pointer()?, b.pointer()?].map(|it| (it.root, &it.path, it.span.map(|span| span.offset)));
                program.build_from(ty, [((a == b) == (op == PtrEqual)).into()], State::Defined)?
            }
            ArrayLength => {
                let mut array = self.get(lane, word(2))?.pointer()?.clone();
                self.descend(&mut array, word(3).into())?;
                program.build_from(ty, [u64::from(self.runtime_length(&array)?).into()], State::Defined)?
            }
            SampledImage => {
                Value::Handle(Box::new((self.handle(lane, word(2))?.0, Some(self.handle(lane, word(3))?.0))))
            }
            Image => Value::Handle(Box::new((self.handle(lane, word(2))?.0, None))),
            ImageWrite => {
                let place = (self.handle(lane, word(0))?.0, program.type_of(word(0)), self.words(lane, word(1))?);
                return self.write_texel(lane, place, &self.get(lane, word(2))?, false);
            }
            ImageTexelPointer => {
                let image = self.get(lane, word(2))?;
                let Value::Handle(handle) = self.load(lane, image.pointer()?)? else { return Err(malformed()) };
                Value::Texel(Box::new((handle.0, image.pointer()?.ty, self.words(lane, word(3))?)))
            }
            ImageSparseTexelsResident => program.build_from(ty, [true.into()], State::Defined)?,
            IsHelperInvocationEXT => program.build_from(ty, [self.lanes[lane].is_helper.into()], State::Defined)?,
            ExtInst | ExtInstWithForwardRefsKHR => match program.imports.get(&word(2)).map_or("", |name| name) {
                "GLSL.std.450" => self.extended(lane, instruction)?,
                "SPV_AMD_shader_trinary_minmax" => {
                    pure::of_three(program, word(3), ty, &self.operands(lane, instruction.rest(4))?)?
                }
                set if set.starts_with("NonSemantic.") || set.contains("DebugInfo") => return Ok(()),
                set => return Err(format!("{UNSUPPORTED}: number {} of {set}", word(3))),
            },
            _ if images::plain(op).is_some() => return self.read_image(instruction, &[lane], &[lane]),
            ConvertUToAccelerationStructureKHR => self.get(lane, word(2))?,
            _ if rays::is_of_ray_query(op) => return self.ray_query(lane, op, instruction),
            _ if atomics::is_atomic(op) => return self.atomic(lane, op, instruction),
            _ => self.compute(lane, op, instruction)?,
        };
        self.set(lane, word(1), value)
    }

    fn compute(&mut self, lane: usize, op: Op, instruction: &Instruction) -> Result<Value> {
        use Op::*;
        let (program, id, ids) = (self.program, instruction.word(1), pure::id_count(op, instruction.rest(2).len()));
        program.register(id).ok_or(UNSUPPORTED)?;
        // An instruction that is not known may have literals where ids are expected.
        let unknown = |reason| if reason == malformed() { UNSUPPORTED.into() } else { reason };
        let given = instruction.rest(2);
        let mut operands = self.operands(lane, &given[..ids.min(given.len())]).map_err(unknown)?;
        let flush = |values: &mut [Value]| (!pure::only_moves(op)).then(|| flush_denormals(program, values));
        flush(&mut operands);
        let mut value = pure::compute(program, op, instruction.word(0), &operands, instruction.rest(2 + ids))?;
        if op == FConvert
            && let Some(mode) = program.declared.decoration(id, Decoration::FPRoundingMode)
        {
            value = pure::round(&value, &operands[0], FPRoundingMode::from_u32(mode).ok_or_else(malformed)?);
        }
        flush(std::slice::from_mut(&mut value));
        if !self.is_watched(lane) {
            return Ok(value);
        }
        if !pure::only_moves(op) {
            self.check_result(lane, &value, &operands, || format!("{op:?} gives"));
        }
        match (op, &operands[..]) {
            (UDiv | SDiv | UMod | SMod | SRem, [_, by]) if by.numbers().iter().any(|it| it.known_bits() == Some(0)) => {
                self.concern(lane, Concern::Undefined, || "an integer is divided by zero".into());
            }
            (Select, [condition, ..]) if condition.numbers().iter().any(|it| it.state == State::Unset) => {
                self.concern(lane, Concern::Undefined, || "a condition was never set".into());
            }
            (VectorExtractDynamic | VectorInsertDynamic, [vector, .., Value::Number(index)])
                if index.bits >= vector.parts().len() as u64 =>
            {
                let (index, length) = (index.signed(), vector.parts().len());
                self.concern(lane, Concern::OutOfBounds, || format!("index {index} is outside a vector of {length}"));
            }
            _ => {}
        }
        Ok(value)
    }

    pub(super) fn operands(&self, lane: usize, ids: &[u32]) -> Result<Vec<Value>> {
        self.program.check_operands(ids)?;
        ids.iter().map(|id| self.get(lane, *id)).collect()
    }

    fn extended(&mut self, lane: usize, instruction: &Instruction) -> Result<Value> {
        use GlslStd450Op::*;
        let op = GlslStd450Op::from_u32(instruction.word(3)).ok_or(UNSUPPORTED)?;
        let (program, ty, mut operands) =
            (self.program, instruction.word(0), self.operands(lane, instruction.rest(4))?);
        flush_denormals(program, &mut operands);
        let (first, second) = (operands.first().ok_or_else(malformed)?, operands.get(1).cloned().unwrap_or_default());
        let at = match (op, &second.numbers()[..]) {
            (InterpolateAtCentroid, _) => Interpolation::Centroid,
            (InterpolateAtSample, [sample]) => Interpolation::Sample(sample.bits as u32),
            (InterpolateAtOffset, [x, y]) => Interpolation::Offset([x, y].map(|it| it.float() as f32)),
            // These give their second result through a pointer.
            (Modf | Frexp, _) => {
                let (numbers, second) = ([first.numbers()], second.pointer()?);
                let both =
                    glsl::whole(if op == Modf { ModfStruct } else { FrexpStruct }, &numbers).ok_or_else(malformed)?;
                let (state, rest) = (state_after(&numbers[0]), both.iter().copied().skip(numbers[0].len()));
                self.store(lane, second, program.build_from(second.ty, rest, state)?, false)?;
                return program.build_from(ty, both, state);
            }
            _ => {
                let mut value =
                    pure::extended(program, op, ty, &operands).map_err(|reason| format!("{reason}: {op:?}"))?;
                flush_denormals(program, std::slice::from_mut(&mut value));
                if self.is_watched(lane) {
                    self.check_result(lane, &value, &operands, || format!("{op:?} gives"));
                }
                return Ok(value);
            }
        };
        self.interpolate(lane, first.pointer()?, at)
    }

    fn emit(&mut self, lane: usize, op: Op, instruction: &Instruction) -> Result<()> {
        let numbers = instruction.operands.iter().take(3).map(|id| Ok(self.get(lane, *id)?.number()?.bits as u32));
        let numbers = numbers.collect::<Result<Vec<_>>>()?;
        match op {
            Op::SetMeshOutputsEXT => self.counts = numbers,
            Op::EmitMeshTasksEXT => (self.counts, self.lanes[lane].ending) = (numbers, Some(Ending::Returned)),
            _ if lane != self.launch.traced => {}
            _ => {
                let outputs =
                    matches!(op, Op::EmitVertex | Op::EmitStreamVertex).then(|| self.outputs(lane)).transpose()?;
                self.hold(outputs.as_ref().map_or(1, |outputs| RECORD_PARTS * outputs.len() as u64))?;
                self.emitted.push((numbers.first().copied().unwrap_or(0), outputs));
            }
        }
        Ok(())
    }

    fn control(&mut self, lane: usize, op: Op, instruction: &Instruction) -> Result<()> {
        let (word, position) = (|index| instruction.word(index), self.lanes[lane].next - 1);
        match op {
            Op::LoopMerge => {
                let own = &mut self.lanes[lane];
                if !matches!(own.nesting.last(), Some(Nesting::Loop { header, .. }) if *header == position) {
                    own.nesting.push(Nesting::Loop { header: position, block: own.block, merge: word(0), turns: 0 });
                }
                if own.nesting.len() > MOST_NESTING {
                    return Err("its loops are not nested properly".into());
                }
            }
            Op::SelectionMerge => self.lanes[lane].merge = Some(word(0)),
            Op::Branch => self.branch(lane, word(0))?,
            Op::BranchConditional => {
                let is_true = self.used_number(lane, word(0), "a condition")?.is_true();
                self.branch(lane, word(if is_true { 1 } else { 2 }))?;
            }
            Op::Switch => {
                let chooser = self.used_number(lane, word(0), "a switch")?;
                let mut cases = instruction.rest(2).chunks_exact(1 + chooser.scalar.bytes.div_ceil(4) as usize);
                let case = cases.find_map(|case| {
                    let (label, words) = case.split_last()?;
                    let literal = words.iter().rev().fold(0, |all, word| all << 32 | u64::from(*word));
                    (Number::new(chooser.scalar, Raw::Bits(literal), State::Defined).bits == chooser.bits)
                        .then_some(*label)
                });
                self.branch(lane, case.unwrap_or(word(1)))?;
            }
            Op::FunctionCall => {
                let (arguments, block) = (self.operands(lane, instruction.rest(3))?, self.lanes[lane].block);
                self.lanes[lane].nesting.push(Nesting::Call { position, block });
                if self.lanes[lane].nesting.len() > self.program.code.len().min(MOST_NESTING) {
                    return Err("it calls itself".into());
                }
                if self.is_watched(lane) {
                    self.observe(|observer, _| observer.called());
                }
                self.enter(lane, word(2), arguments)?;
            }
            Op::Return | Op::ReturnValue => {
                let value = instruction.operands.first().map(|id| self.get(lane, *id)).transpose()?;
                let mut outer = std::iter::from_fn(|| self.lanes[lane].nesting.pop());
                let Some(Nesting::Call { position, block }) = outer.find(|it| matches!(it, Nesting::Call { .. }))
                else {
                    self.lanes[lane].ending = Some(Ending::Returned);
                    return Ok(());
                };
                let (call, own) = (self.program.code[position], &mut self.lanes[lane]);
                (own.next, own.block, own.merge) = (position + 1, block, None);
                self.set(lane, call.word(1), value.unwrap_or_default())?;
                if self.is_watched(lane) {
                    self.observe(|observer, machine| {
                        observer.returned();
                        observer.after(call.offset, machine);
                    });
                }
            }
            Op::Unreachable if !self.lanes[lane].is_helper => {
                return Err("the shader promises never to get here".into());
            }
            _ => self.discard(lane, op)?,
        }
        Ok(())
    }

    /// GPUs keep a neighbour that discards running for its derivatives, so it goes on after the `if` that it is in.
    fn discard(&mut self, lane: usize, op: Op) -> Result<()> {
        let (program, own) = (self.program, &mut self.lanes[lane]);
        own.is_helper = true;
        match own.merge.take() {
            _ if lane == self.launch.traced => own.ending = Some(Ending::Discarded),
            _ if op == Op::DemoteToHelperInvocation => {}
            Some(merge) if op != Op::Unreachable => self.branch(lane, merge)?,
            _ => own.ending = Some(Ending::Discarded),
        }
        let is_flag = |it: &&super::program::Variable| {
            program.declared.decoration(it.id, Decoration::BuiltIn) == Some(BuiltIn::HelperInvocation as u32)
                && matches!(program.ty(it.ty), Ty::Scalar(_))
        };
        for flag in program.variables.iter().filter(is_flag) {
            *self.cell(lane, flag.id)? = program.build_from(flag.ty, [true.into()], State::Defined)?;
        }
        Ok(())
    }

    pub(super) fn enter(&mut self, lane: usize, function: u32, arguments: Vec<Value>) -> Result<()> {
        let (program, start) = (self.program, self.program.position(function)?);
        let header = || program.code[start..].iter().take_while(|it| it.op != Some(Op::Label));
        for (parameter, argument) in header().filter(|it| it.op == Some(Op::FunctionParameter)).zip(arguments) {
            self.set(lane, parameter.word(1), argument)?;
        }
        let own = &mut self.lanes[lane];
        (own.next, own.merge) = (start, None);
        own.block = program.code.get(start + header().count()).ok_or_else(malformed)?.word(0);
        Ok(())
    }

    fn branch(&mut self, lane: usize, label: u32) -> Result<()> {
        let (program, start, from) = (self.program, self.program.position(label)?, self.lanes[lane].block);
        let head = program.code[start + 1..].iter();
        let head = head.take_while(|it| matches!(it.op, Some(Op::Phi | Op::Line | Op::NoLine | Op::ExtInst)));
        // All of a block's phis choose at once.
        let choose = |phi: &Instruction| {
            let chosen = phi.rest(2).chunks_exact(2).find(|pair| pair[1] == from);
            let value = chosen.map_or_else(|| program.zeros(phi.word(0), State::Unset), |it| self.get(lane, it[0]))?;
            program.check_fit(phi.word(0), &value).map(|()| (phi.word(1), value))
        };
        let phis = head.filter(|it| it.op == Some(Op::Phi));
        program.check_operands(&Vec::from_iter(phis.clone().map(|phi| phi.word(1))))?;
        let values = phis.map(choose).collect::<Result<Vec<_>>>()?;
        values.into_iter().try_for_each(|(id, value)| self.set(lane, id, value))?;
        let own = &mut self.lanes[lane];
        let loops = own
            .nesting
            .iter()
            .rev()
            .map_while(|it| if let Nesting::Loop { merge, .. } = it { Some(*merge) } else { None });
        if let Some(depth) = loops.into_iter().position(|merge| merge == label) {
            own.nesting.truncate(own.nesting.len() - 1 - depth);
        }
        if let Some(Nesting::Loop { block, turns, .. }) = own.nesting.last_mut() {
            *turns += usize::from(*block == label);
        }
        (own.next, own.block) = (start, label);
        Ok(())
    }
}
