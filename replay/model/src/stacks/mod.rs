//! The CPU stacks of calls, with the names that can be found for them.

mod excerpt;
mod frames;
mod modules;
mod names;

use crate::Capture;
use crate::sections;
use framelight_protocol::{At, CallStack, Error, FrameStacks, Job, SharedStack, StackOf};
use framelight_state::stacks::{DEEPEST, End, STACKS_SECTION, StackId, Stacks};
use names::Resolver;
use rustc_hash::FxHashMap;
use std::sync::{Mutex, OnceLock, PoisonError};

const WERE_OFF: &str = "Call stacks were off when this capture was taken. Capture again with `--stacks`, or with Call \
    stacks ticked in the launch panel.";
const HOST_WRITE: &str = "A write to mapped memory is no Vulkan call, so it has no stack. The submit that follows \
    it has one.";
const NOT_RECORDED: &str = "No stack was recorded here: the call was made before stacks were switched on, or after \
    the program had made too many different ones. Start the program with `--stacks`, and capture an earlier frame.";
const LOST: &str = "The stack ends early, as the caller of its last frame could not be found. That code has no unwind \
    tables (build it without `-fno-asynchronous-unwind-tables`), or is the start of a fiber.";

#[derive(Default)]
pub(crate) struct Cache {
    /// `None` if stacks were off.
    stacks: OnceLock<Result<Option<Stacks>, Error>>,
    resolver: Mutex<Option<Resolver>>,
}

impl Capture {
    pub fn call_stack(&self, of: StackOf) -> Result<CallStack, Error> {
        let missing = |reason: &str| Ok(CallStack { missing: Some(reason.into()), ..CallStack::default() });
        let (call, own) = match of {
            StackOf::Event(at) => {
                let event = self.index_of(At::event(at.frame, at.event))?;
                (self.events[event].call, self.gl_call(event).map(|call| call.stack))
            }
            StackOf::Object(id) => {
                (Some(self.object(id).ok_or_else(|| Error::no_such_id("object", id))?.creation), None)
            }
            StackOf::Id(id) => (None, Some(id)),
        };
        let stacks = match self.stacks() {
            Ok(Some(stacks)) => stacks,
            Ok(None) => return missing(WERE_OFF),
            Err(error) => return missing(&format!("The stacks cannot be read: {error}.")),
        };
        let id = match (own, call) {
            (Some(id), _) => id,
            (_, Some(call)) => stack_of_call(stacks, call),
            (_, None) => return missing(HOST_WRITE),
        };
        let Some(stack) = stacks.table.get(id).filter(|stack| !stack.frames.is_empty()) else {
            return missing(NOT_RECORDED);
        };
        let frames::Trimmed { via, frames: own, end } = frames::trimmed(stack, &stacks.table);
        let (mut frames, mut notes, paths) = (Vec::new(), Vec::new(), self.source_paths());
        let mut modules = Vec::new();
        self.with_resolver(|resolver| {
            for frame in own {
                frames.extend(frames::named(*frame, &stacks.table, resolver));
                modules.resize(frames.len(), frames::module_of(*frame, &stacks.table));
            }
        });
        frames.truncate(frames::count_before_start_up(&Vec::from_iter(&frames)));
        for (frame, module) in frames.iter_mut().zip(modules) {
            let is_missed = !frame.is_binding && !frame.module_name().is_some_and(frames::is_runtime);
            notes.extend(frame.missing.clone().filter(|reason| is_missed && !notes.contains(reason)));
            excerpt::add(frame, module, &paths);
        }
        match end {
            End::TooDeep => notes.push(format!("Only the innermost {DEEPEST} calls were recorded.")),
            End::Lost if own.last().is_some_and(|last| !frames::explains_the_end(*last, &stacks.table)) => {
                notes.push(LOST.into());
            }
            End::Lost | End::Whole => {}
        }
        let focus = frames.iter().position(|frame| !frame.is_binding).unwrap_or(0);
        Ok(CallStack { frames, via, focus, missing: None, notes })
    }

    pub fn frame_stacks(&self, frame: Option<u64>, job: &dyn Job) -> Result<FrameStacks, Error> {
        let frame = self.frame(frame)?;
        let mut answer = FrameStacks { frame: frame.number, ..FrameStacks::default() };
        let Some(stacks) = self.stacks()? else { return Ok(FrameStacks { missing: Some(WERE_OFF.into()), ..answer }) };
        let (mut shared, mut positions) = (FxHashMap::default(), FxHashMap::default());
        self.with_resolver(|resolver| {
            for (number, event) in self.events[frame.events.clone()].iter().enumerate() {
                let own = self.gl_call(frame.events.start + number).map(|call| call.stack);
                let id = own.or(event.call.map(|call| stack_of_call(stacks, call))).unwrap_or(0);
                let position = *shared.entry(id).or_insert_with(|| {
                    job.progress("Finding names", number as f32 / frame.events.len() as f32);
                    let own =
                        stacks.table.get(id).map_or(&[][..], |stack| frames::trimmed(stack, &stacks.table).frames);
                    let frames = own.iter().flat_map(|frame| {
                        let range = positions.entry(*frame).or_insert_with(|| {
                            let start = answer.frames.len() as u32;
                            answer.frames.extend(frames::named(*frame, &stacks.table, resolver));
                            start..answer.frames.len() as u32
                        });
                        range.clone()
                    });
                    let mut frames: Vec<u32> = frames.collect();
                    let named: Vec<_> = frames.iter().map(|at| &answer.frames[*at as usize]).collect();
                    frames.truncate(frames::count_before_start_up(&named));
                    answer.stacks.push(SharedStack { frames, events: Vec::new() });
                    answer.stacks.len() - 1
                });
                answer.stacks[position].events.push(number as u32);
                job.check_cancelled()?;
            }
            Ok(answer)
        })
    }

    pub(crate) fn look_for_names_again(&self) {
        if let Some(resolver) = &mut *self.stacks.resolver.lock().unwrap_or_else(PoisonError::into_inner) {
            // The file that is open may be from before they were saved.
            *resolver = Resolver::new(std::mem::take(&mut resolver.saved), self.file.path(), &self.source_paths());
        }
    }

    fn stacks(&self) -> Result<Option<&Stacks>, Error> {
        let read = || {
            if !self.file.has_section(STACKS_SECTION) && !self.file.is_cut() {
                return Ok(None);
            }
            let mut stacks: Stacks = sections::read(&self.file, STACKS_SECTION)?;
            stacks.table.stacks.iter_mut().for_each(|stack| stack.frames.truncate(DEEPEST));
            Ok(Some(stacks))
        };
        self.stacks.stacks.get_or_init(read).as_ref().map(Option::as_ref).map_err(Error::clone)
    }

    fn with_resolver<T>(&self, work: impl FnOnce(&mut Resolver) -> T) -> T {
        let mut resolver = self.stacks.resolver.lock().unwrap_or_else(PoisonError::into_inner);
        let resolver = resolver
            .get_or_insert_with(|| Resolver::new(names::saved_in(&self.file), self.file.path(), &self.source_paths()));
        resolver.drop_changed_files();
        work(resolver)
    }
}

fn stack_of_call(stacks: &Stacks, call: u32) -> StackId {
    stacks.of_calls.get(call as usize).copied().unwrap_or(0)
}
