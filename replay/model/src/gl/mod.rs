//! An OpenGL program's own calls, and which Vulkan events they caused.

mod causes;
mod describe;
mod rows;
mod state;
mod weave;

pub(crate) use describe::in_a_line;

use crate::Capture;
use crate::events::Flattened;
use crate::sections;
use framelight_file::Reader;
use framelight_protocol::{Error, EventKind, GlContext, GlInfo};
use framelight_schema::Calls;
use framelight_state::gl::{Call, DrawState, GL_SECTION, Gl, Program, ProgramState};
use framelight_state::saved::Id;
use rustc_hash::FxHashSet;
use std::sync::OnceLock;

pub(crate) struct GlLog {
    saved: Gl,
    /// One for each of the saved calls.
    places: Vec<Place>,
    window_images: OnceLock<FxHashSet<Id>>,
}

/// Where a GL call is among the events, by index.
#[derive(Clone, Copy, Default)]
struct Place {
    event: Option<usize>,
    /// The last Vulkan event that does its work.
    work: Option<usize>,
    /// For a clear that shares the work of a later one.
    is_merged: bool,
}

impl GlLog {
    /// Reads the section, if there is one, and adds its calls to the events.
    pub(crate) fn read(file: &Reader, calls: &Calls, flat: &mut Flattened) -> Result<Option<Self>, Error> {
        if !file.has_section(GL_SECTION) {
            return Ok(None);
        }
        let saved: Gl = sections::read(file, GL_SECTION)?;
        if !is_consistent(&saved) {
            return Err(Error::Damaged("its OpenGL calls refer to what it does not hold".into()));
        }
        causes::assign(&saved, flat);
        let merged = causes::reassign_clears(&saved, calls, flat);
        // A dump counts its suspects from the start of their submit.
        if !file.has_section(framelight_state::crash::CRASH_SECTION) {
            weave::weave(&saved, flat);
        }
        weave::label(&saved, flat);
        let places = causes::places(&saved, flat, &merged);
        Ok(Some(Self { saved, places, window_images: OnceLock::new() }))
    }
}

/// Whether the file is of an OpenGL program that never drew to framebuffer 0.
pub(crate) fn draws_only_bottom_up(file: &Reader) -> bool {
    sections::read::<Gl>(file, GL_SECTION).is_ok_and(|gl| gl.states.iter().all(|state| state.framebuffer.name != 0))
}

fn is_consistent(gl: &Gl) -> bool {
    let is_within = |position: Option<u32>, count: usize| position.is_none_or(|it| (it as usize) < count);
    let mut programs = gl.states.iter().flat_map(|state| &state.programs);
    gl.of_calls.iter().all(|call| *call as usize <= gl.calls.len())
        && gl.calls.iter().all(|it| is_within(it.state, gl.states.len()) && is_within(it.context, gl.contexts.len()))
        && programs.all(|used| is_within(Some(used.program), gl.programs.len()))
}

impl Capture {
    /// Only a capture that was taken with `--gl` has it. Its positions have been checked, but for those of stacks.
    pub fn gl(&self) -> Option<&Gl> {
        self.gl.as_ref().map(|log| &log.saved)
    }

    /// The GL call that an event is, or that caused it.
    pub fn gl_call(&self, event: usize) -> Option<&Call> {
        self.gl()?.calls.get(self.events.get(event)?.gl? as usize)
    }

    pub fn gl_state(&self, event: usize) -> Option<&DrawState> {
        self.gl()?.states.get(self.gl_call(event)?.state? as usize)
    }

    pub fn gl_programs(&self, event: usize) -> impl Iterator<Item = (&ProgramState, &Program)> {
        let used = self.gl_state(event).into_iter().flat_map(|state| &state.programs);
        used.filter_map(|used| Some((used, self.gl()?.programs.get(used.program as usize)?)))
    }

    /// The event itself, or for a GL call the Vulkan event that does its work.
    pub(crate) fn work_for(&self, event: usize) -> usize {
        let own = Some(self.events[event]).filter(|it| it.kind == EventKind::Gl);
        let work = own.and_then(|own| self.gl.as_ref()?.places[own.gl? as usize].work);
        work.filter(|work| self.frame_of(event).events.contains(work)).unwrap_or(event)
    }

    /// The call that the program's author wrote: the GL call if there is one, else the Vulkan call.
    pub fn authors_call(&self, event: usize) -> &str {
        self.gl_call(event).map_or_else(|| self.call_name(event), |call| &call.name)
    }

    pub(crate) fn gl_info(&self) -> Option<GlInfo> {
        let contexts = self.gl()?.contexts.iter().map(|context| GlContext {
            version: context.version.clone(),
            renderer: context.renderer.clone(),
            profile: format!("{:?}", context.profile).to_lowercase(),
        });
        Some(GlInfo { contexts: contexts.collect() })
    }
}

#[test]
fn a_position_past_the_end_is_refused() {
    assert!(is_consistent(&Gl { of_calls: vec![0], ..Gl::default() }));
    assert!(!is_consistent(&Gl { of_calls: vec![1], ..Gl::default() }));
    let state = DrawState { programs: vec![ProgramState::default()], ..DrawState::default() };
    assert!(!is_consistent(&Gl { states: vec![state], ..Gl::default() }));
}
