//! The lanes of a run, and whose turn it is.

use super::memory::is_outside;
use super::program::{Program, Variable, failure, too_large};
use super::value::{Number, State, Value};
use super::{Concern, Ending, Inputs, Inspect, Launch, Memory, Observer, Outcome, Output, Resources, Result, Store};
use super::{images, malformed, rays, subgroups};
use crate::patch::Slot;
use crate::{Instruction, Stage};
use spirv::{Op, StorageClass};
use std::cell::Cell;
use std::collections::HashMap;

/// How many plain instructions one lane may run, and all of them together. See [`cost`].
const LANE_LIMIT: u64 = 2_000_000;
const TOTAL_LIMIT: u64 = 40_000_000;
/// A lane that has run this long lets the others have a turn, as it may be waiting for one of them to store something.
const TURN: u64 = 100_000;
const MOST_LANES: usize = 4096;
/// In the results and variables of all lanes.
const MOST_PARTS: u64 = 1 << 26;
/// A value of more parts than this is charged for each time that it is read, and where it is kept.
const SMALL: u64 = 32;
const MOST_COPIED: u64 = 1 << 28;
const MOST_HELD: u64 = 1 << 25;
/// What an output or a store with its name costs to hold, in parts.
pub const RECORD_PARTS: u64 = 8;

/// What a lane is inside of. Positions are in the code.
#[derive(Clone, Copy, Debug)]
pub enum Nesting {
    Call { position: usize, block: u32 },
    Loop { header: usize, block: u32, merge: u32, turns: usize },
}

#[derive(Clone, Default)]
pub struct Lane {
    pub next: usize,
    pub block: u32,
    /// The end of the last selection that it began.
    pub merge: Option<u32>,
    pub nesting: Vec<Nesting>,
    pub cells: Vec<Value>,
    pub is_helper: bool,
    pub ending: Option<Ending>,
    registers: Vec<Value>,
    instructions: u64,
    cost: u64,
    is_waiting: bool,
}

impl Lane {
    /// It is less for a lane that is further behind.
    fn progress(&self, ranks: &[usize]) -> Vec<[usize; 2]> {
        let step = |nesting: &Nesting| match *nesting {
            Nesting::Call { position, .. } => [ranks[position], 0],
            Nesting::Loop { header, turns, .. } => [ranks[header], turns],
        };
        self.nesting.iter().map(step).chain([[ranks[self.next], 0]]).collect()
    }
}

pub struct Machine<'a> {
    pub launch: &'a Launch<'a>,
    pub program: &'a Program<'a>,
    pub inputs: &'a mut dyn Inputs,
    pub resources: &'a mut dyn Resources,
    /// It is taken out while it looks at the machine.
    observer: Option<&'a mut dyn Observer>,
    pub wants_values: bool,
    /// What is being done is not the shader's own work.
    pub is_quiet: bool,
    pub lanes: Vec<Lane>,
    /// The cells that all lanes share.
    pub shared: Vec<Value>,
    /// What the run has stored in buffers and images.
    pub written: HashMap<(Memory, u64), (u8, State)>,
    pub texels: HashMap<(Slot, Vec<u32>), [u64; 4]>,
    pub stores: Vec<Store>,
    pub store_places: HashMap<(Memory, Vec<u64>), usize>,
    pub emitted: Vec<(u32, Option<Vec<Output>>)>,
    pub counts: Vec<u32>,
    has_guessed_subgroup: bool,
    has_open_derivatives: bool,
    cost: u64,
    /// The parts of large values that have been read.
    copied: Cell<u64>,
    /// The parts that the run has come to hold beyond its variables and small results.
    held: u64,
}

/// In plain instructions, so that the limits bound the time and the memory of any loop.
fn cost(program: &Program, instruction: &Instruction) -> u64 {
    let ty = match instruction.op {
        Some(Op::EmitVertex | Op::EmitStreamVertex) => return 100,
        Some(op) if images::plain(op).is_some() || rays::is_of_ray_query(op) => return 100,
        Some(Op::Store) => program.type_of(instruction.word(1)),
        Some(Op::Variable | Op::CopyMemory) => program.pointee(program.type_of(instruction.word(1))).unwrap_or(0),
        _ => instruction.word(0),
    };
    1 + program.scalars(ty).min(LANE_LIMIT) / 16
}

fn is_collective(op: Op) -> bool {
    op == Op::ControlBarrier || needs_quad(op) || subgroups::is_of_subgroup(op)
}

fn needs_quad(op: Op) -> bool {
    subgroups::is_derivative(op) || images::needs_quad(op)
}

impl<'a> Machine<'a> {
    pub fn new(
        launch: &'a Launch<'a>,
        program: &'a Program<'a>,
        inputs: &'a mut dyn Inputs,
        resources: &'a mut dyn Resources,
        observer: &'a mut dyn Observer,
    ) -> Self {
        Self {
            launch,
            program,
            inputs,
            resources,
            wants_values: observer.wants_values(),
            observer: Some(observer),
            is_quiet: false,
            lanes: Vec::new(),
            shared: Vec::new(),
            written: HashMap::new(),
            texels: HashMap::new(),
            stores: Vec::new(),
            store_places: HashMap::new(),
            emitted: Vec::new(),
            counts: Vec::new(),
            has_guessed_subgroup: false,
            has_open_derivatives: false,
            cost: 0,
            copied: Cell::new(0),
            held: 0,
        }
    }

    pub fn run(mut self) -> Outcome {
        let started = self.start();
        let has_lanes = started.is_ok();
        let ending = started.and_then(|()| self.run_lanes()).unwrap_or_else(Ending::Failed);
        let outputs = if has_lanes { self.outputs(self.launch.traced).unwrap_or_default() } else { Vec::new() };
        let Self { emitted, counts, stores, has_open_derivatives, .. } = self;
        let is_in_workgroup = matches!(self.launch.entry.stage, Stage::Compute | Stage::Task | Stage::Mesh);
        let has_guessed_subgroup = self.has_guessed_subgroup && !is_in_workgroup;
        Outcome { ending, outputs, emitted, counts, stores, has_guessed_subgroup, has_open_derivatives }
    }

    fn start(&mut self) -> Result<()> {
        let (launch, program) = (self.launch, self.program);
        if launch.traced >= launch.lanes || launch.lanes > MOST_LANES {
            return Err(format!("there is no invocation {} in a group of {}", launch.traced, launch.lanes));
        }
        let ops = || program.code.iter().filter_map(|it| it.op);
        let together = match ops().any(is_collective) {
            _ if launch.runs_all || ops().any(|op| op == Op::ControlBarrier) => launch.lanes,
            true => self.subgroup_size().next_multiple_of(4),
            false => 1,
        };
        let idle = Lane { ending: Some(Ending::Returned), ..Lane::default() };
        (self.lanes, self.shared) = (vec![idle; launch.lanes], vec![Value::Nothing; program.variables.len()]);
        let running: Vec<_> = (0..launch.lanes).filter(|lane| lane / together == launch.traced / together).collect();
        let parts = program.variables.iter().map(|it| match it.is_shared {
            _ if is_outside(it.class) => running.len() as u64,
            true => program.parts(it.ty).saturating_add(running.len() as u64),
            false => program.parts(it.ty).saturating_mul(running.len() as u64),
        });
        if parts.fold((program.registers * running.len()) as u64, u64::saturating_add) > MOST_PARTS {
            return Err(format!("the values of {} invocations of this shader are too large to hold", running.len()));
        }
        for &lane in &running {
            self.lanes[lane] = Lane {
                cells: vec![Value::Nothing; program.variables.len()],
                registers: vec![Value::Nothing; program.registers],
                is_helper: launch.helpers.contains(&lane),
                ..Lane::default()
            };
            self.enter(lane, launch.entry.function, Vec::new())?;
        }
        for variable in
            program.variables.iter().filter(|it| !is_outside(it.class) && it.class != StorageClass::Function)
        {
            let is_given = match variable.class {
                StorageClass::Input => variable.is_used && launch.entry.interface.contains(&variable.id),
                class => class == StorageClass::TaskPayloadWorkgroupEXT && launch.entry.stage == Stage::Mesh,
            };
            self.has_guessed_subgroup |= is_given && subgroups::is_place_in_subgroup(program, variable.id);
            for &lane in running.iter().take(if variable.is_shared { 1 } else { usize::MAX }) {
                let value = if is_given { self.read_input(lane, variable)? } else { self.initial(variable)? };
                self.check_result(lane, &value, &[], || program.name_of(variable.id, &[]) + " is given");
                *self.cell(lane, variable.id)? = value;
            }
        }
        self.observe(|observer, machine| observer.began(machine));
        Ok(())
    }

    pub(super) fn initial(&self, variable: &Variable) -> Result<Value> {
        let given = variable.initializer.and_then(|id| self.program.constant(id));
        given.map_or_else(
            || self.program.zeros(variable.ty, State::Unset),
            |value| self.program.check_fit(variable.ty, value).map(|()| value.clone()),
        )
    }

    fn run_lanes(&mut self) -> Result<Ending> {
        let Launch { lanes, traced, runs_all, .. } = *self.launch;
        loop {
            // A neighbour's trouble must not stop a fragment that has no more need of it.
            let first = if self.launch.entry.stage == Stage::Fragment { traced } else { 0 };
            for lane in (first..lanes).chain(0..first) {
                if let Some(ending) = self.take_turn(lane)? {
                    return Ok(ending);
                }
                if !runs_all && self.lanes[traced].ending.is_some() {
                    break;
                }
            }
            let is_done = |lane: &Lane| lane.ending.is_some();
            if let Some(ending) =
                self.lanes[traced].ending.clone().filter(|_| !runs_all || self.lanes.iter().all(is_done))
            {
                return Ok(ending);
            }
            if self.lanes.iter().all(|lane| lane.is_waiting || is_done(lane)) {
                let waiting = self.lanes.iter().enumerate().filter(|(_, lane)| lane.is_waiting);
                let waiting: Vec<_> =
                    waiting.map(|(index, lane)| (lane.progress(&self.program.ranks), index)).collect();
                let (earliest, first) = waiting.iter().min().ok_or_else(malformed)?;
                let group: Vec<_> = waiting.iter().filter(|it| it.0 == *earliest).map(|it| it.1).collect();
                let instruction = self.program.code[self.lanes[*first].next];
                self.run_together(&instruction, &group).map_err(|reason| failure(&instruction, &reason))?;
            }
        }
    }

    /// Returns an ending if the whole run must stop.
    fn take_turn(&mut self, lane: usize) -> Result<Option<Ending>> {
        for _ in 0..TURN {
            let own = &mut self.lanes[lane];
            if own.is_waiting || own.ending.is_some() {
                break;
            }
            let instruction = *self.program.code.get(own.next).ok_or("the code has no end")?;
            let cost = cost(self.program, &instruction);
            (own.instructions, own.cost, self.cost) = (own.instructions + 1, own.cost + cost, self.cost + cost);
            if own.cost > LANE_LIMIT {
                return Ok(Some(Ending::Limit(own.instructions - 1)));
            } else if self.cost > TOTAL_LIMIT {
                return Ok(Some(Ending::Limit(self.lanes.iter().map(|it| it.instructions).sum::<u64>() - 1)));
            }
            let is_watched = self.is_watched(lane);
            if is_watched && self.observer.as_mut().is_some_and(|observer| !observer.before(instruction.offset)) {
                return Ok(Some(Ending::Limit(self.lanes[lane].instructions - 1)));
            }
            if instruction.op.is_some_and(is_collective) {
                self.lanes[lane].is_waiting = true;
                break;
            }
            self.lanes[lane].next += 1;
            self.execute(lane, &instruction).map_err(|reason| failure(&instruction, &reason))?;
            // A call is not over until it returns.
            if is_watched && instruction.op != Some(Op::FunctionCall) {
                self.observe(|observer, machine| observer.after(instruction.offset, machine));
            }
        }
        Ok(None)
    }

    fn run_together(&mut self, instruction: &Instruction, group: &[usize]) -> Result<()> {
        let (op, traced) = (instruction.op.ok_or_else(malformed)?, self.launch.traced);
        let size = if needs_quad(op) { 4 } else { self.subgroup_size() };
        self.has_guessed_subgroup |= subgroups::is_of_subgroup(op) && !subgroups::is_of_quad(op);
        self.has_open_derivatives |= subgroups::is_derivative(op) && !subgroups::is_fine(op);
        for part in group.chunk_by(|a, b| a / size == b / size) {
            if needs_quad(op) {
                self.run_in_quad(op, instruction, part)?;
            } else if op != Op::ControlBarrier {
                let values = part.iter().map(|lane| self.of_subgroup(op, instruction, part, *lane));
                let values = values.collect::<Result<Vec<_>>>()?;
                part.iter().zip(values).try_for_each(|(lane, value)| self.set(*lane, instruction.word(1), value))?;
            }
        }
        for &lane in group {
            (self.lanes[lane].is_waiting, self.lanes[lane].next) = (false, self.lanes[lane].next + 1);
        }
        if group.contains(&traced) {
            let program = self.program;
            let has_news = op == Op::ControlBarrier && self.wants_values;
            for variable in program.variables.iter().filter(|it| it.is_shared && has_news) {
                if let Some(seen) = self.look(variable.id) {
                    self.observe(|observer, _| observer.stored(variable.id, &[], seen.value));
                }
            }
            self.observe(|observer, machine| observer.after(instruction.offset, machine));
        }
        Ok(())
    }

    /// `present` are those of one quad that have got here.
    fn run_in_quad(&mut self, op: Op, instruction: &Instruction, present: &[usize]) -> Result<()> {
        let (count, model, first) = (self.lanes.len(), present[0], present[0] & !3);
        if first + 4 > count {
            return Err("the invocation is in no quad".into());
        }
        let corners = (first..first + 4)
            .map(|corner| if present.contains(&corner) { corner } else { self.stand_in(corner, model) });
        let quad: Vec<_> = corners.collect();
        if present.len() < 4 && present.contains(&self.launch.traced) {
            let text = "a derivative is taken where the quad's invocations have gone different ways";
            self.concern(self.launch.traced, Concern::Undefined, || text.into());
        }
        let result = match subgroups::is_derivative(op) {
            true => present.iter().try_for_each(|&lane| {
                self.set(lane, instruction.word(1), self.derivative(op, instruction, &quad, lane % 4)?)
            }),
            false => self.read_image(instruction, &quad, present),
        };
        self.lanes.truncate(count);
        result
    }

    /// A GPU computes for a lane that has gone another way too, and only drops the results. This makes a copy of such a
    /// lane that has run the same block as `model`, up to where that waits.
    fn stand_in(&mut self, absent: usize, model: usize) -> usize {
        let (program, Lane { block, next, registers, .. }) = (self.program, &self.lanes[model]);
        let (start, end) = (program.position(*block).unwrap_or(*next), *next);
        let mut copy = Lane { is_helper: true, ..self.lanes[absent].clone() };
        let unknown = copy.registers.iter_mut().zip(registers).filter(|(own, _)| matches!(own, Value::Nothing));
        unknown.for_each(|(own, other)| *own = other.clone());
        self.lanes.push(copy);
        let lane = self.lanes.len() - 1;
        for instruction in program.code.get(start..end).unwrap_or_default() {
            let is_plain = instruction.op.is_some_and(|op| !is_collective(op) && op != Op::FunctionCall);
            if is_plain && self.execute(lane, instruction).is_err() {
                return model;
            }
        }
        lane
    }

    pub(super) fn subgroup_size(&self) -> usize {
        self.launch.subgroup_size.clamp(1, 128) as usize
    }

    pub(super) fn get(&self, lane: usize, id: u32) -> Result<Value> {
        let own = || self.lanes[lane].registers.get(self.program.register(id)?);
        let value = self.program.constant(id).or_else(own).ok_or_else(malformed)?;
        if let Value::Composite(_) = value {
            self.count_copy(self.program.type_of(id))?;
        }
        Ok(value.clone())
    }

    /// The cost of an instruction goes by its result, which may be small where its operands are not.
    fn count_copy(&self, ty: u32) -> Result<()> {
        let parts = self.program.parts(ty);
        self.copied.set(self.copied.get().saturating_add(if parts > SMALL { parts } else { 0 }));
        (self.copied.get() <= MOST_COPIED).then_some(()).ok_or_else(|| "it copies large values too often".into())
    }

    pub(super) fn hold(&mut self, parts: u64) -> Result<()> {
        self.held = self.held.saturating_add(parts);
        (self.held <= MOST_HELD).then_some(()).ok_or_else(too_large)
    }

    pub(super) fn set(&mut self, lane: usize, id: u32, value: Value) -> Result<()> {
        let (program, ty, is_composite) =
            (self.program, self.program.type_of(id), matches!(value, Value::Composite(_)));
        program.check_fit(ty, &value)?;
        let register =
            program.register(id).and_then(|at| self.lanes[lane].registers.get_mut(at)).ok_or_else(malformed)?;
        let is_first = !matches!(std::mem::replace(register, value), Value::Composite(_));
        if is_composite && is_first && program.parts(ty) > SMALL { self.hold(program.parts(ty)) } else { Ok(()) }
    }

    pub(super) fn is_watched(&self, lane: usize) -> bool {
        lane == self.launch.traced && !self.is_quiet
    }

    pub(super) fn observe(&mut self, tell: impl FnOnce(&mut dyn Observer, &mut Self)) {
        if let Some(observer) = self.observer.take() {
            tell(observer, self);
            self.observer = Some(observer);
        }
    }

    pub(super) fn concern(&mut self, lane: usize, kind: Concern, text: impl FnOnce() -> String) {
        if self.is_watched(lane) {
            self.observe(|observer, _| observer.concern(kind, text()));
        }
    }

    /// A scalar that decides where to go or what to read.
    pub(super) fn used_number(&mut self, lane: usize, id: u32, role: &str) -> Result<Number> {
        let number = self.get(lane, id)?.number()?;
        if number.state != State::Defined {
            self.concern(lane, Concern::Undefined, || format!("{role} depends on a value that was never set"));
        }
        Ok(number)
    }

    /// Tells of an operand that was never set, and of a NaN or an infinity that the operands did not have.
    pub(super) fn check_result(
        &mut self,
        lane: usize,
        result: &Value,
        operands: &[Value],
        subject: impl Fn() -> String,
    ) {
        if !self.wants_values || !self.is_watched(lane) {
            return;
        }
        let (results, operands) = (result.numbers(), operands.iter().flat_map(Value::numbers).collect::<Vec<_>>());
        if operands.iter().any(|number| number.state == State::Unset) {
            self.concern(lane, Concern::Undefined, || {
                format!("{} a result from a value that was never set", subject())
            });
        }
        let kinds =
            [(Concern::Nan, f64::is_nan as fn(f64) -> bool, "NaN"), (Concern::Infinite, f64::is_infinite, "infinity")];
        for (kind, test, noun) in kinds {
            if results.iter().any(|it| it.is_float_that(test)) && !operands.iter().any(|it| it.is_float_that(test)) {
                self.concern(lane, kind, || format!("{} {noun}", subject()));
            }
        }
    }
}
