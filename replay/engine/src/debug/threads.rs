//! The invocations of a workgroup.

use super::given::Given;
use super::session::{Check, Invocation, Session, unreadable};
use crate::buffer::Wanted;
use crate::error::{Error, Result};
use framelight_protocol::Start;
use framelight_schema::{Command, f};
use framelight_shader::Stage;
use framelight_shader::spirv::{BuiltIn, ExecutionMode};

/// More invocations than any device has in a workgroup.
const MOST_LANES: u64 = 1 << 14;

/// Workgroups of one size.
#[derive(Clone, Copy)]
pub struct Grid {
    pub size: [u32; 3],
    pub counts: [u32; 3],
    first: [u32; 3],
    /// Each square of four threads is a quad, and so four lanes in a row.
    has_quads: bool,
}

/// The place with this number, counting along x first.
pub fn place_in([width, height, _]: [u32; 3], number: u64) -> [u32; 3] {
    let [width, height] = [width, height].map(|it| u64::from(it.max(1)));
    [number % width, number / width % height, number / width / height].map(|it| it as u32)
}

pub fn volume(sides: [u32; 3]) -> u64 {
    sides.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}

impl Grid {
    pub fn new(session: &Session, stage: Stage, counts: [u32; 3]) -> Result<Self> {
        let size = session.capture.reflection(session.stage(stage)?).workgroup_size;
        let size = size.filter(|size| (1..=MOST_LANES).contains(&volume(*size)));
        let size = size.ok_or_else(|| unreadable("the size of its workgroups is not known"))?;
        let is_even = size[..2].iter().all(|side| side.is_multiple_of(2));
        let has_quads = is_even && session.mode(stage, ExecutionMode::DerivativeGroupQuadsKHR).is_some();
        Ok(Self { size, counts, first: [0; 3], has_quads })
    }

    pub fn of_dispatch(session: &mut Session) -> Result<Self> {
        let call = session.cursor.action().ok_or_else(|| Error::Internal("a dispatch has no call".into()))?;
        let mut counts = [f::groupCountX, f::groupCountY, f::groupCountZ].map(|it| call.get(it).u32());
        if call.command() == Command::vkCmdDispatchIndirect {
            let wanted =
                Wanted::find(session.capture, call.get(f::buffer).handle(), call.get(f::offset).u64(), Some(12))?;
            let bytes = wanted.read(session.replay)?;
            counts = std::array::from_fn(|axis| bytes.as_chunks().0.get(axis).map_or(0, |it| u32::from_le_bytes(*it)));
        }
        let first = [f::baseGroupX, f::baseGroupY, f::baseGroupZ].map(|it| call.get(it).u32());
        Ok(Self { first, ..Self::new(session, Stage::Compute, counts)? })
    }

    /// In threads.
    pub fn extent(&self) -> [u32; 3] {
        std::array::from_fn(|axis| self.counts[axis].saturating_mul(self.size[axis]))
    }

    /// The global id of the thread with this number.
    pub fn thread(&self, number: u64) -> [u32; 3] {
        let place = place_in(self.extent(), number);
        std::array::from_fn(|axis| self.first[axis].saturating_mul(self.size[axis]).saturating_add(place[axis]))
    }

    /// Gives a thread's workgroup its built-ins. Returns that workgroup, and the thread's lane.
    pub fn enter(&self, given: &mut Given, id: [u32; 3]) -> Result<([u32; 3], usize)> {
        let (size, group): (_, [u32; 3]) = (self.size, std::array::from_fn(|axis| id[axis] / self.size[axis]));
        if (0..3).any(|axis| group[axis].wrapping_sub(self.first[axis]) >= self.counts[axis]) {
            let [id, first, extent] = [id, self.thread(0), self.extent()].map(|it| it.map(|it| it.to_string()));
            let (id, first, extent) = (id.join(","), first.join(","), extent.join("×"));
            return Err(Error::OutOfRange(format!(
                "there is no thread {id}: the shader runs {extent}, from {first} on"
            )));
        }
        for (which, numbers) in
            [(BuiltIn::WorkgroupId, group), (BuiltIn::NumWorkgroups, self.counts), (BuiltIn::WorkgroupSize, size)]
        {
            given.set_built_in(None, which, &numbers);
        }
        for index in 0..given.lanes() {
            let local = place_in(size, index as u64);
            let lane = self.lane_of(local);
            let global = [0, 1, 2].map(|axis| (group[axis] * size[axis]).wrapping_add(local[axis]));
            given.set_built_in(Some(lane), BuiltIn::LocalInvocationId, &local);
            given.set_built_in(Some(lane), BuiltIn::GlobalInvocationId, &global);
            given.set_built_in(Some(lane), BuiltIn::LocalInvocationIndex, &[index as u32]);
        }
        Ok((group, self.lane_of(std::array::from_fn(|axis| id[axis] % size[axis]))))
    }

    fn lane_of(&self, [x, y, z]: [u32; 3]) -> usize {
        let [width, height, _] = self.size;
        let in_layer = if self.has_quads { (y & !1) * width + (x & !1) * 2 + y % 2 * 2 + x % 2 } else { y * width + x };
        (z * width * height + in_layer) as usize
    }

    pub fn lanes(&self) -> usize {
        volume(self.size) as usize
    }

    pub fn invocation<'a>(&self, session: &Session<'a>, id: [u32; 3]) -> Result<Invocation<'a>> {
        let mut given = Given::new(self.lanes());
        let (_, lane) = self.enter(&mut given, id)?;
        let start = Start::Thread {
            stage: Some(Stage::Compute.name().into()),
            id,
            task: [0; 3],
            draw: session.sequence.unwrap_or(0),
        };
        Ok(Invocation::new(start, session.stage(Stage::Compute)?, given, lane, Check::Stores))
    }
}

pub fn of_dispatch<'a>(session: &mut Session<'a>, id: [u32; 3]) -> Result<Invocation<'a>> {
    Grid::of_dispatch(session)?.invocation(session, id)
}
