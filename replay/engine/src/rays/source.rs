//! Where a build finds its inputs: in the replay's memory, or for the keyframe, in the copy that the capture holds.

use super::{Addressed, ProgramMemory, word};
use crate::error::{Error, Result};
use ash::vk::BufferUsageFlags as Usage;
use framelight_state::rays::{Geometry, INSTANCE_SIZE, Input, Piece, SavedInputs, Shape};

/// Where an instance names its bottom level.
pub const REFERENCE_OFFSET: usize = 56;

pub struct Source<'a> {
    pub memory: ProgramMemory<'a>,
    saved: Option<Uploaded<'a>>,
}

struct Uploaded<'a> {
    pieces: &'a [Piece],
    bytes: Vec<u8>,
    buffer: Addressed,
}

impl Uploaded<'_> {
    fn find(&self, input: Input) -> Option<&[u8]> {
        let (offset, _) = Piece::find(self.pieces, input.address).filter(|(_, room)| *room >= input.size)?;
        self.bytes.get(offset as usize..)?.get(..input.size as usize)
    }
}

impl<'a> Source<'a> {
    pub fn live(memory: ProgramMemory<'a>) -> Self {
        Self { memory, saved: None }
    }

    pub fn saved(memory: ProgramMemory<'a>, saved: &'a SavedInputs) -> Result<Self> {
        let bytes = memory.capture.bytes(&saved.bytes)?;
        let usage = Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR;
        // A driver may read as many vertices as a build allows for, though its indices name fewer.
        let inputs = saved.builds.iter().flat_map(|(_, build)| build.inputs());
        let ends = inputs.filter_map(|it| Some(Piece::find(&saved.pieces, it.address)?.0.saturating_add(it.size)));
        let buffer = Addressed::filled(memory.gpu, ends.max().unwrap_or(0), usage, &bytes)?;
        Ok(Self { memory, saved: Some(Uploaded { pieces: &saved.pieces, bytes, buffer }) })
    }

    pub fn translate(&self, input: Input) -> Result<u64> {
        match &self.saved {
            _ if input.size == 0 => Ok(0),
            None => self.memory.translate(input.address),
            Some(saved) => Ok(saved.buffer.address + Piece::find(saved.pieces, input.address).ok_or_else(damaged)?.0),
        }
    }

    /// A geometry's instances, packed, and whether they are sure to be those that the program's build read.
    pub fn instances(&self, geometry: &Geometry) -> Result<(Vec<u8>, bool)> {
        let data = match &self.saved {
            _ if geometry.data.size == 0 => Vec::new(),
            None => self.memory.read_whole(geometry.data)?,
            Some(saved) => saved.find(geometry.data).ok_or_else(damaged)?.to_vec(),
        };
        if !matches!(geometry.shape, Shape::InstancePointers) {
            return Ok((data, true));
        }
        let inputs: Vec<_> = data.chunks(8).map(|it| Input { address: word(it), size: INSTANCE_SIZE }).collect();
        let (mut packed, mut is_sure) = (Vec::new(), true);
        for (input, live) in inputs.iter().zip(self.memory.read(&inputs)?) {
            let kept = self.saved.as_ref().and_then(|saved| saved.find(*input));
            is_sure &= self.saved.is_none() || kept.is_some();
            let instance = kept.unwrap_or(&live);
            if instance.len() as u64 == INSTANCE_SIZE {
                packed.extend(instance);
            } else if self.saved.is_some() {
                packed.extend([0; INSTANCE_SIZE as usize]);
            } else {
                return Err(self.memory.stray(input.address));
            }
        }
        Ok((packed, is_sure))
    }
}

fn damaged() -> Error {
    Error::Damaged("an acceleration structure's inputs are not whole".into())
}
