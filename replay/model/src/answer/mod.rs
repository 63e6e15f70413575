//! The answers that need no replay.

mod as_ran;
mod events;
mod info;
mod inspect;
mod placement;
mod resources;
mod shaders;
mod summary;
mod text;
mod usage;
mod values;
pub(crate) mod variables;

pub(crate) use inspect::indirect_arguments;
pub(crate) use summary::describe;
pub use summary::summary;
pub(crate) use values::with_unique_names;

use crate::Capture;
use framelight_protocol::{Error, Id, Request, Response};
use framelight_schema::Handle;

/// Reads buffers that the GPU has written, for an inspection.
pub trait BufferSource {
    /// The bytes just after the event with this index. The range lies within the buffer.
    fn read(&mut self, buffer: Id, event: usize, offset: u64, size: u64) -> Result<Vec<u8>, Error>;
}

impl<F: FnMut(Id, usize, u64, u64) -> Result<Vec<u8>, Error>> BufferSource for F {
    fn read(&mut self, buffer: Id, event: usize, offset: u64, size: u64) -> Result<Vec<u8>, Error> {
        self(buffer, event, offset, size)
    }
}

impl Capture {
    /// `None` for a request that takes a replay, or is about another file. `Open` is answered as `Info`.
    pub fn answer(&self, request: &Request, buffers: &mut dyn BufferSource) -> Option<Result<Response, Error>> {
        let found = |kind, id| self.link(kind, id).into();
        Some(match request {
            Request::Open { .. } | Request::Info => Ok(self.info().into()),
            Request::Events { frame } => self.event_list(*frame).map(Response::from),
            Request::Inspect { at } => self.inspect(*at, buffers).map(Response::from),
            Request::BoundBuffers { at } => self.bound_buffers(*at, buffers).map(Response::from),
            Request::BufferRows { view, rows } => self.buffer_rows(view, rows.clone(), buffers).map(Response::from),
            Request::Adjustables { at } => self.adjustables(*at, buffers).map(Response::from),
            Request::Suspect { at } => self.suspect(*at, buffers).map(Response::from),
            Request::AsRan => Ok(self.as_ran().into()),
            Request::Counterpart { at, image, frame } => self.counterpart(*at, *image, *frame).map(Response::from),
            Request::Resources => Ok(self.resource_list().into()),
            Request::Resource { id } => self.resource_details(*id).map(Response::from),
            Request::FindObject { name, frame } => self.find_object(name, *frame).map(Response::from),
            Request::CompareDraws { at, against } => self.compare_draws([*at, *against], buffers).map(Response::from),
            Request::FindImage { name, frame } => self.find_image(name, *frame).map(|id| found(Handle::Image, id)),
            Request::FindBuffer { name } => self.find_buffer(name).map(|id| found(Handle::Buffer, id)),
            Request::Shaders { frame } => self.shader_list(*frame).map(Response::from),
            Request::Source { shader, form } => self.source(*shader, *form).map(Response::from),
            Request::Disassembly { shader, form } => self.disassembly(*shader, *form).map(Response::from),
            Request::SearchSources { frame, text, form } => {
                self.search_sources(*frame, text, *form).map(Response::from)
            }
            Request::SourcePaths(paths) => {
                self.set_source_paths(paths.clone());
                Ok(paths.clone().into())
            }
            _ => return None,
        })
    }
}
