//! One event's call, and the state that it ran with.

mod attachments;
mod descriptors;
mod fixed;
mod generated;
mod heaps;
mod images;
mod shaders;
mod vertices;

pub(crate) use vertices::indirect_arguments;

use super::BufferSource;
use super::values::bytes;
use crate::{Capture, Cursor, EventKind};
use framelight_protocol::{At, Error, Field, Inspection, Value};
use framelight_schema::Handle;
use framelight_state::effects::Work;
use framelight_state::saved::{Action, Id};

/// How many of a host write's runs are listed.
const MAX_RUNS: usize = 256;

struct Inspector<'a, 'c> {
    capture: &'a Capture,
    cursor: &'c Cursor<'a>,
    buffers: &'c mut dyn BufferSource,
    /// Why a replay failed, so that it is tried only once.
    failure: Option<Error>,
}

impl Capture {
    pub fn inspect(&self, at: At, buffers: &mut dyn BufferSource) -> Result<Inspection, Error> {
        let own = self.index_of(at)?;
        let event = self.work_for(own);
        let mut cursor = self.cursor();
        let failure = cursor.seek(event).read_stored_sets(buffers).err();
        let mut inspector = Inspector { capture: self, cursor: &cursor, buffers, failure };
        // What Vulkan has bound around a GL call that did nothing belongs to other calls.
        let is_idle = self.events[event].kind == EventKind::Gl;
        let state = if is_idle { Vec::new() } else { inspector.state() };
        if inspector.failure == Some(Error::Cancelled) {
            return Err(Error::Cancelled);
        }
        let (outputs, inputs) = if is_idle { Default::default() } else { inspector.images() };
        let gl = self.inspect_gl(own, &Vec::from_iter(outputs.iter().chain(&inputs)));
        let mut seen = rustc_hash::FxHashSet::default();
        Ok(Inspection {
            at: self.event_ref(own),
            kind: self.events[own].kind,
            call: self.call_name(own).into(),
            labels: self.labels(own).to_vec(),
            progress: self.progress(event),
            arguments: match &gl {
                Some(gl) if self.events[own].kind == EventKind::Gl => gl.call.arguments.clone(),
                _ => self.arguments(own)?,
            },
            gl,
            state,
            shaders: cursor.stages().map(|stage| stage.shader).filter(|shader| seen.insert(*shader)).collect(),
            outputs,
            inputs,
        })
    }

    /// The attachments of the pass that a cursor is in.
    pub(crate) fn attachment_fields<'a>(&'a self, cursor: &Cursor<'a>) -> Vec<Field> {
        let buffers = &mut |_, _, _, _| Ok(Vec::new());
        Inspector { capture: self, cursor, buffers, failure: None }.attachments()
    }

    /// What an image view shows of its image.
    pub(crate) fn view_fields<'a>(&'a self, cursor: &Cursor<'a>, view: Id) -> Vec<Field> {
        let buffers = &mut |_, _, _, _| Ok(Vec::new());
        Inspector { capture: self, cursor, buffers, failure: None }.view(view)
    }

    fn arguments(&self, index: usize) -> Result<Vec<Field>, Error> {
        let event = self.events[index];
        let action = &self.manifest.journal[event.entry as usize].action;
        let Some(call) = self.event_call(index) else { return self.host_write_arguments(index, action) };
        let mut arguments = self.fields(call.arguments());
        if let (Some(run), Some(first)) = (event.run, arguments.first_mut()) {
            let recording = &self.manifest.recordings[self.runs[run as usize].recording as usize];
            first.value = self.handle(Handle::CommandBuffer, recording.command_buffer);
        } else if let Action::Call { result, .. } = action
            && call.command().returns_result()
        {
            let name = framelight_schema::Enumeration::named("VkResult").and_then(|results| {
                results.values.iter().find(|(value, _)| *value as i32 == *result).map(|(_, name)| *name)
            });
            arguments.push(Field::new("result", name.map_or(Value::from(*result), |name| Value::Enum(name.into()))));
        }
        Ok(arguments)
    }

    fn host_write_arguments(&self, event: usize, action: &Action) -> Result<Vec<Field>, Error> {
        let Action::HostWrite { memory, runs, bytes: blob } = action else { return Ok(Vec::new()) };
        let first_chunk = self.bytes(&blob[..blob.len().min(1)])?;
        let mut rest = &first_chunk[..];
        let mut listed = Vec::new();
        for &(offset, size) in runs.iter().take(MAX_RUNS) {
            let data;
            (data, rest) = rest.split_at(rest.len().min(size as usize));
            let fields =
                vec![Field::new("offset", offset), Field::new("size", size), Field::new("data", bytes(data, size))];
            listed.push(Value::structure("", fields));
        }
        listed.extend((runs.len() > MAX_RUNS).then(|| Value::Missing(format!("{} more", runs.len() - MAX_RUNS))));
        let resources =
            self.host_written(event).into_iter().filter_map(|id| Some(self.handle(self.object(id)?.kind, id)));
        Ok(vec![
            Field::new("memory", self.handle(Handle::DeviceMemory, *memory)),
            Field::new("resources", resources.collect::<Vec<_>>()),
            Field::new("runs", listed),
        ])
    }
}

impl Inspector<'_, '_> {
    fn state(&mut self) -> Vec<Field> {
        let mut sections = Vec::new();
        let work = self.cursor.work();
        sections.push(("generated_commands", self.generated_commands()));
        if work.is_some() {
            sections.push(("pipeline", self.pipeline()));
            sections.push(("shaders", self.shaders()));
            sections.push(("indirect", self.indirect()));
            sections.push(("descriptor_heaps", self.heaps()));
            sections.push(("descriptors", self.descriptors()));
            sections.push(("push_constants", self.push_constants()));
        }
        if work == Some(Work::Draw) {
            sections.push(("vertex_input", self.vertex_input()));
            sections.push(("stream_out", self.stream_out()));
        }
        sections.push(("attachments", self.attachments()));
        if work == Some(Work::Draw) {
            sections.extend(self.fixed_function());
        }
        sections.retain(|(_, fields)| !fields.is_empty());
        sections.into_iter().map(|(name, fields)| Field::new(name, Value::structure("", fields))).collect()
    }

    /// Up to `size` bytes of a buffer, or the value that says why they are not known.
    fn read(&mut self, buffer: Id, offset: u64, size: u64) -> Result<Vec<u8>, Value> {
        let whole = self.capture.buffer_size(buffer).ok_or_else(|| Value::Missing("no live buffer is bound".into()))?;
        let size = size.min(whole.saturating_sub(offset));
        if size == 0 {
            return Ok(Vec::new());
        }
        let event = self.cursor.event();
        let result = match self.capture.known_bytes(buffer, event, offset..offset + size) {
            Ok(Some(bytes)) => Ok(bytes),
            Ok(None) if self.capture.is_dump() => {
                return Err(Value::Missing("its contents are missing from the crash dump".into()));
            }
            Ok(None) => match self.failure.clone() {
                Some(failure) => Err(failure),
                None => {
                    self.buffers.read(buffer, event, offset, size).inspect_err(|it| self.failure = Some(it.clone()))
                }
            },
            Err(error) => Err(error),
        };
        result.map_err(|error| Value::Missing(format!("the buffer could not be read: {error}")))
    }
}
