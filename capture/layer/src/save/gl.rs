//! Saves an OpenGL program's calls, and which Vulkan calls each one made.

use crate::gl::Cause;
use framelight_state::gl::{Call, Gl, Program, Value};
use framelight_state::saved::CallIndex;
use framelight_state::stacks::StackId;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The call that ended the last frame may not have returned yet.
const PATIENCE: Duration = Duration::from_secs(2);

/// Each of its maps gives a position, as each thing goes into the file once.
#[derive(Default)]
pub(super) struct GlSaver {
    gl: Gl,
    causes: FxHashMap<*const Cause, u32>,
    programs: FxHashMap<*const Program, u32>,
    states: FxHashMap<Vec<u8>, u32>,
    deadline: Option<Instant>,
}

impl GlSaver {
    pub fn add(&mut self, cause: &Arc<Cause>, frame: Option<u64>) -> u32 {
        if let Some(position) = self.causes.get(&Arc::as_ptr(cause)) {
            return *position;
        }
        while cause.described.get().is_none()
            && Instant::now() < *self.deadline.get_or_insert_with(|| Instant::now() + PATIENCE)
        {
            std::thread::sleep(Duration::from_millis(1));
        }
        let described = cause.described.get();
        let call = described.map_or_else(|| unfinished(cause), |described| described.call.clone());
        let context = described.and_then(|it| it.context.as_ref()).map(|context| {
            let contexts = &mut self.gl.contexts;
            contexts
                .iter()
                .position(|known| known == context)
                .unwrap_or_else(|| push(contexts, context.clone()) as usize) as u32
        });
        let state = described.and_then(|it| it.state.as_ref()).map(|(state, programs)| {
            let mut state = state.clone();
            for (used, program) in state.programs.iter_mut().zip(programs) {
                let known = self.programs.entry(Arc::as_ptr(program));
                used.program = *known.or_insert_with(|| push(&mut self.gl.programs, Program::clone(program)));
            }
            let bytes = postcard::to_stdvec(&state).unwrap_or_default();
            *self.states.entry(bytes).or_insert_with(|| push(&mut self.gl.states, state))
        });
        let call = Call { frame, thread: cause.thread, stack: cause.stack, context, state, ..call };
        *self.causes.entry(Arc::as_ptr(cause)).or_insert(push(&mut self.gl.calls, call))
    }

    pub fn attribute(&mut self, call: CallIndex, cause: &Arc<Cause>) {
        let (position, call) = (self.add(cause, None), call as usize);
        self.gl.of_calls.resize(self.gl.of_calls.len().max(call + 1), 0);
        self.gl.of_calls[call] = position + 1;
    }

    /// `renumber` gives each stack its number in the file.
    pub fn finish(mut self, mut renumber: impl FnMut(StackId) -> StackId) -> Option<Gl> {
        self.gl.calls.iter_mut().for_each(|call| call.stack = renumber(call.stack));
        (!self.gl.calls.is_empty()).then_some(self.gl)
    }
}

fn push<T>(items: &mut Vec<T>, item: T) -> u32 {
    items.push(item);
    items.len() as u32 - 1
}

fn unfinished(cause: &Cause) -> Call {
    let (arguments, error, groups, frame, thread, stack, context, state) = Default::default();
    let (name, kind, result) = (cause.name.into(), cause.kind, Value::Null);
    Call { name, kind, arguments, result, error, groups, frame, thread, stack, context, state }
}
