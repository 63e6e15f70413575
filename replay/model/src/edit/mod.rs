//! An edited capture is a second one in memory, with other calls and objects, so every answer sees the edits.
//!
//! Events keep their numbers. An edit for one event gives it a *prelude* of commands that set its state, and the next
//! event one that sets it back.

mod addition;
mod features;
mod fit;
mod shader;
mod state;
mod uniforms;
mod values;

use crate::{BufferSource, Capture, Cursor, EventKind};
use addition::Addition;
use framelight_protocol::{Adjustables, At, Error, EventRef, FrameEdit, Problem};
use framelight_schema::{Call, Command, f};
use framelight_state::saved::CallIndex;
use rustc_hash::FxHashMap;

pub use shader::Compiler;

/// What edits add to a capture, besides calls and objects.
#[derive(Default)]
pub(crate) struct Added {
    edits: usize,
    preludes: FxHashMap<usize, Vec<CallIndex>>,
    /// Their numbers count down from the highest.
    blobs: Vec<Vec<u8>>,
}

impl Added {
    pub fn blob(&self, number: u32) -> Option<&[u8]> {
        self.blobs.get((u32::MAX - number) as usize).map(Vec::as_slice)
    }
}

impl Capture {
    /// How many edits it has had.
    pub fn edit_count(&self) -> usize {
        self.added.edits
    }

    /// The commands that set state just before an event, in its command buffer.
    pub fn prelude(&self, event: usize) -> impl Iterator<Item = Call<'_>> {
        self.added.preludes.get(&event).into_iter().flatten().map(|call| self.call(*call))
    }

    /// A copy with these edits, unless a problem forbids that. `buffers` reads this capture's.
    pub fn edited(
        &self,
        edits: &[FrameEdit],
        compiler: &mut Compiler,
        buffers: &mut dyn BufferSource,
    ) -> Result<(Option<Self>, Vec<Problem>), Error> {
        self.check_replayable()?;
        let mut problems = Vec::new();
        let mut edited = Self::load(self.file.clone())?;
        let mut shaders = Vec::new();
        let count = edits.len();
        let edits: Vec<_> = edits.iter().flat_map(|edit| shader::with_siblings(self, edit, edits)).collect();
        compiler.keep_only(&edits);
        let mut refused = Vec::new();
        for edit in &edits {
            let mut addition = Addition::to(&edited);
            match edit {
                FrameEdit::Shader { shader, files } => {
                    // The same text would give the same errors for each of its entry points.
                    if refused.contains(&files) {
                        continue;
                    }
                    let Some(words) = compiler.compile(self, *shader, files, &mut problems)? else {
                        refused.push(files);
                        continue;
                    };
                    shader::replace(&mut addition, *shader, &words);
                    shaders.push(*shader);
                }
                FrameEdit::Skip { at } => skip(&mut addition, edited.work_at(*at)?)?,
                // What it names may be in a shader that did not compile.
                FrameEdit::Set { .. } if problems.iter().any(|problem| !problem.is_warning) => continue,
                FrameEdit::Set { at, name, value } => {
                    let cursor = edited.cursor_for_edit(*at)?;
                    if !state::set(&mut addition, &cursor, name, value)? {
                        uniforms::set(&mut addition, &cursor, name, value, buffers)?;
                    }
                }
            }
            edited = addition.finish().add_to(edited);
        }
        problems.extend(shaders.into_iter().flat_map(|shader| fit::misfits(self, &edited, shader)));
        edited.set_source_paths(self.source_paths());
        edited.added.edits = count;
        Ok((problems.iter().all(|problem| problem.is_warning).then_some(edited), problems))
    }

    pub(crate) fn adjustables(&self, at: At, buffers: &mut dyn BufferSource) -> Result<Adjustables, Error> {
        let cursor = self.cursor_for_edit(self.event_ref(self.resolve(at)?))?;
        Ok(Adjustables { state: state::list(&cursor), ..uniforms::list(&cursor, buffers)? })
    }

    fn work_at(&self, at: EventRef) -> Result<usize, Error> {
        let event = self.resolve(At::event(at.frame, at.event))?;
        match self.events[event].kind {
            EventKind::Draw | EventKind::Dispatch => Ok(event),
            _ => Err(Error::OutOfRange(format!("event {} is no draw or dispatch; `events` lists them", at.event))),
        }
    }

    fn cursor_for_edit(&self, at: EventRef) -> Result<Cursor<'_>, Error> {
        let (event, mut cursor) = (self.work_at(at)?, self.cursor());
        if self.event_call(event).is_some_and(|call| call.command() == Command::vkCmdExecuteGeneratedCommandsEXT) {
            let reason = "generated commands bring their own state; switch them off, or edit a shader instead";
            return Err(Error::Unsupported(reason.into()));
        }
        cursor.seek(event);
        Ok(cursor)
    }
}

/// The event stays, and does nothing.
fn skip(addition: &mut Addition<'_>, event: usize) -> Result<(), Error> {
    const COUNTS: [f; 9] = [
        f::vertexCount,
        f::indexCount,
        f::drawCount,
        f::maxDrawCount,
        f::instanceCount,
        f::groupCountX,
        f::taskCount,
        f::width,
        f::pGeneratedCommandsInfo,
    ];
    let Some(call) = addition.capture.event_call(event) else { return Ok(()) };
    let idle = if let Some(count) = COUNTS.into_iter().find(|name| !call.get(*name).is_null()) {
        let copy = addition.copy(call);
        let count = addition.edit(copy).get(count);
        if count.read().struct_name().is_some() { count.get(f::maxSequenceCount) } else { count }.set(0);
        copy
    } else if call.command() == Command::vkCmdDispatchIndirect {
        // SAFETY: its arguments are the command buffer and three counts.
        unsafe { addition.make(Command::vkCmdDispatch, &[0; 4]) }
    } else {
        return Err(Error::Unsupported(format!("a {} cannot be switched off; edit its shader instead", call.name())));
    };
    addition.replace_call(event, idle);
    Ok(())
}
