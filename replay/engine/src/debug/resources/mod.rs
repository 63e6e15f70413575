//! What a shader that is being debugged reads: the buffers and images that its event has bound, as the replay has them.

mod buffers;
mod descriptors;
mod images;
mod probes;
mod rays;
mod reads;

pub use probes::Probes;

use crate::error::Result;
use crate::replay::Replay;
use framelight_model::Cursor;
use framelight_model::reads::Textures;
use framelight_protocol::Job;
use framelight_shader::Stage;
use framelight_shader::patch::{RayAnswer, RayProbe, RayQuery, Slot};
use framelight_shader::run::{ImageArguments, ImageOperation, ImageResult, Memory, Resources};

/// The resources of one stage of an event, and what has been read of them.
pub struct Bound<'c> {
    event: usize,
    stage: Stage,
    push_constants: &'c [u8],
    textures: Textures<'c>,
    /// The traced fragment's x, y and layer.
    pixel: [u32; 3],
    pages: buffers::Pages,
    made: descriptors::Made,
    quads: reads::Quads,
}

impl<'c> Bound<'c> {
    /// The cursor has read its stored sets. `pixel` is the traced fragment's x, y and layer.
    pub fn new(cursor: &'c Cursor, stage: Stage, pixel: Option<[u32; 3]>) -> Self {
        Self {
            event: cursor.event(),
            stage,
            push_constants: cursor.bind_point().map_or(&[], |point| &point.push_constants),
            textures: Textures::at(cursor, stage),
            pixel: pixel.unwrap_or_default(),
            pages: Default::default(),
            made: Default::default(),
            quads: Default::default(),
        }
    }

    /// The replay is just before the event, and stays there.
    pub fn on<'a>(&'a mut self, replay: &'a mut Replay, job: &'a dyn Job) -> impl Resources + use<'a, 'c> {
        Reader { bound: self, replay, job, is_ready: false }
    }
}

struct Reader<'a, 'c> {
    bound: &'a mut Bound<'c>,
    replay: &'a mut Replay,
    job: &'a dyn Job,
    is_ready: bool,
}

impl Reader<'_, '_> {
    /// Lets the replay take work of the engine's own, with the host's last writes made.
    fn get_ready(&mut self) -> Result<()> {
        self.job.check_cancelled()?;
        if !self.is_ready && self.replay.position() == self.bound.event {
            self.replay.load_for(self.bound.event)?;
        }
        self.is_ready = true;
        self.replay.pause()
    }
}

impl Resources for Reader<'_, '_> {
    fn read(&mut self, memory: Memory, offset: u64, bytes: &mut [u8]) -> Result<bool, String> {
        self.read_memory(memory, offset, bytes).map_err(|error| error.to_string())
    }

    fn size(&mut self, slot: Slot) -> Result<u64, String> {
        Ok(self.size_of(slot))
    }

    fn image(
        &mut self,
        operation: &ImageOperation,
        first_lane: usize,
        lanes: &[ImageArguments],
    ) -> Result<Vec<ImageResult>, String> {
        self.bound.quads.note(operation, lanes);
        self.read_image(operation, first_lane, lanes).map_err(|error| error.to_string())
    }

    fn ray_query(&mut self, probe: &RayProbe, query: &RayQuery) -> Result<RayAnswer, String> {
        self.trace(probe, query).map_err(|error| error.to_string())
    }

    fn describe(&mut self, slot: Slot) -> String {
        self.bound.textures.describe_descriptor(slot)
    }
}
