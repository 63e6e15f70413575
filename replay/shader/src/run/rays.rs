//! Ray queries. A query is the ray and what has been done with it, and the host traces it again for each answer.

use super::machine::Machine;
use super::pure::UNSUPPORTED;
use super::value::{Raw, State, Value, state_after};
use super::{Concern, Result, Shown, malformed};
use crate::Instruction;
use crate::patch::{MOST_RAY_STEPS, RayProbe, RayQuery, World};
use spirv::Op;

pub fn is_of_ray_query(op: Op) -> bool {
    op == Op::RayQueryInitializeKHR || RayProbe::is_step(op) || RayProbe::is_question(op)
}

impl Machine<'_> {
    pub(super) fn ray_query(&mut self, lane: usize, op: Op, instruction: &Instruction) -> Result<()> {
        let has_result = op == Op::RayQueryProceedKHR || RayProbe::is_question(op);
        let operands = self.operands(lane, instruction.rest(if has_result { 2 } else { 0 }))?;
        let (pointer, rest) = operands.split_first().ok_or_else(malformed)?;
        let (pointer, first) =
            (pointer.pointer()?, rest.first().and_then(|it| it.number().ok()).map(|it| it.bits as u32));
        let begun = (op == Op::RayQueryInitializeKHR).then(|| self.new_query(lane, rest)).transpose()?;
        let held = self.cell(lane, pointer.root)?.at_mut(&pointer.path).ok_or_else(malformed)?;
        if let Some(begun) = begun {
            *held = Value::Ray(Box::new(begun));
            if self.is_watched(lane) && self.wants_values {
                self.observe(|observer, _| {
                    observer.stored(pointer.root, &pointer.path, Shown::Text("a ray query".into()))
                });
            }
            return Ok(());
        }
        let Value::Ray(held) = held else { return Err("the query was never initialised".into()) };
        if RayProbe::is_step(op) {
            held.0.steps.push((op, first.unwrap_or(0)));
        }
        let (query, state) = (**held).clone();
        if query.steps.len() > MOST_RAY_STEPS {
            return Err(format!("a query is followed for at most {MOST_RAY_STEPS} steps"));
        }
        if has_result {
            let words = self.resources.ray_query(&RayProbe::new(&query, op, first), &query)?;
            let value = self.program.build_from(instruction.word(0), words.map(|it| Raw::Bits(it.into())), state)?;
            self.set(lane, instruction.word(1), value)?;
        }
        Ok(())
    }

    fn new_query(&mut self, lane: usize, operands: &[Value]) -> Result<(RayQuery, State)> {
        let (world, ray) = operands.split_first().ok_or_else(malformed)?;
        let world = match (world, &world.numbers()[..]) {
            (Value::Handle(handle), _) => World::Bound(handle.0),
            (_, [address]) => World::Addressed(address.bits),
            (_, [low, high]) => World::Addressed(high.bits << 32 | low.bits),
            _ => return Err(UNSUPPORTED.into()),
        };
        let numbers: Vec<_> = ray.iter().flat_map(Value::numbers).collect();
        let words: Vec<_> = numbers.iter().map(|it| it.bits as u32).collect();
        let mut query = RayQuery { world, ray: words.try_into().map_err(|_| malformed())?, steps: Vec::new() };
        let [_, _, x, y, z, near, dx, dy, dz, far] = query.ray.map(f32::from_bits);
        let is_valid = [x, y, z, dx, dy, dz].iter().all(|it| it.is_finite()) && (0.0..=far).contains(&near);
        // A driver may never come back from such a ray.
        if !is_valid {
            let text = "a ray is not finite, or its range is negative or reversed; it is taken to hit nothing";
            self.concern(lane, Concern::Undefined, || text.into());
            query.ray = [0, 0, 0, 0, 0, 0, 1f32.to_bits(), 0, 0, 0];
        }
        Ok((query, if is_valid { state_after(&numbers) } else { State::Tainted }))
    }
}
