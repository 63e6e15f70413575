//! The hot path: each command is appended to its own command buffer's arena, with its handles as they are.

use crate::crash::{Checkpointer, Checkpoints, Watch};
use crate::device::Device;
use crate::gl::{self, Cause};
use crate::handle_map::HandleMap;
use crate::intercept::{Intercepted, is_active};
use crate::threads::Presence;
use crate::timing::{self, own_time::Samples};
use crate::track::next_id;
use crate::{spare_arenas, stacks};
use framelight_schema::{Call, Calls, Command, Context, Entry, Function, f};
use framelight_state::Id;
use framelight_state::effects::{Work, has_effects, work};
use framelight_state::generated::{is_generated, work_of};
use framelight_state::rays::changes_structures;
use framelight_state::stacks::StackId;
use std::cell::UnsafeCell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

static COMMAND_BUFFERS: HandleMap<CommandBuffer> = HandleMap::new();

/// A command buffer's contents. Submits share it; recording the buffer again makes another.
#[derive(Default)]
pub struct Recording {
    pub command_buffer: Id,
    pub calls: Calls,
    /// One for each call, up to the last that has one.
    pub stacks: Vec<StackId>,
    /// In an OpenGL program, the positions of calls, each with the GL call that made it.
    pub causes: Vec<(u32, Arc<Cause>)>,
    pub checkpoints: Checkpoints,
    /// The positions of the few calls that a submit has to read.
    pub noted: Vec<u32>,
    /// One for each command buffer that it executes, in order.
    pub secondaries: Vec<Arc<Recording>>,
    /// Its own, and its secondaries', in order.
    pub structure_changes: Vec<Arc<crate::rays::Noted>>,
    pub draws: u32,
    pub dispatches: u32,
    /// The next id when it was ended. Each of its handles means the last object before that to have the value.
    pub stamp: Id,
    /// The thread that ended it, and when it was recorded.
    pub thread: u32,
    pub span_ns: Range<u64>,
    is_counted: AtomicBool,
}

impl Recording {
    /// With those of its secondaries.
    pub fn command_count(&self) -> u64 {
        self.calls.len() as u64 + self.secondaries.iter().map(|secondary| secondary.command_count()).sum::<u64>()
    }

    /// The memory that it and its secondaries take, the first time that this is asked.
    pub fn size_if_new(&self) -> usize {
        let secondaries = || self.secondaries.iter().map(|secondary| secondary.size_if_new()).sum::<usize>();
        if self.is_counted.swap(true, Relaxed) {
            0
        } else {
            self.calls.capacity() + 4 * self.stacks.len() + secondaries()
        }
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        spare_arenas::give(self.command_buffer, std::mem::take(&mut self.calls));
    }
}

/// Threads that record side by side share no cache line.
#[repr(align(128))]
pub struct CommandBuffer {
    pub device: Arc<Device>,
    id: Id,
    is_secondary: bool,
    /// Whether its queue can write a checkpoint to a buffer.
    can_copy: bool,
    /// Its recording's stamp, for threads that may not look at the recording.
    stamp: AtomicU64,
    contents: UnsafeCell<Contents>,
}

#[derive(Default)]
struct Contents {
    open: Recording,
    ended: Option<Arc<Recording>>,
    cost: Samples,
    checkpointer: Checkpointer,
}

// SAFETY: Vulkan lets one thread at a time record a command buffer, and none while it is submitted or executed.
unsafe impl Sync for CommandBuffer {}

struct Level {
    is_secondary: bool,
}

impl Drop for CommandBuffer {
    fn drop(&mut self) {
        spare_arenas::release_those_of(self.id);
    }
}

/// What recording a command takes, beside copying it.
#[derive(Clone, Copy, PartialEq)]
enum Care {
    None,
    CountAsDraw,
    Full,
}

impl Care {
    fn of(command: Command) -> Self {
        use Command::*;
        let is_special = matches!(
            command,
            vkBeginCommandBuffer
                | vkEndCommandBuffer
                | vkResetCommandBuffer
                | vkCmdPushDescriptorSetWithTemplate
                | vkCmdPushDescriptorSetWithTemplate2
        );
        match work(command) {
            _ if is_special || is_noted(command) || changes_structures(command) => Self::Full,
            None => Self::None,
            Some(Work::Draw) => Self::CountAsDraw,
            Some(_) => Self::Full,
        }
    }
}

static CARE: LazyLock<[Care; Command::ALL.len()]> =
    LazyLock::new(|| std::array::from_fn(|at| Care::of(Command::ALL[at])));

impl Context for Level {
    fn is_secondary(&self) -> bool {
        self.is_secondary
    }
}

#[inline]
fn is_noted(command: Command) -> bool {
    use Command::*;
    has_effects(command)
        || is_generated(command)
        || matches!(
            command,
            vkCmdBindPipeline
                | vkCmdBindShadersEXT
                | vkCmdExecuteCommands
                | vkCmdBeginDebugUtilsLabelEXT
                | vkCmdEndDebugUtilsLabelEXT
                | vkCmdInsertDebugUtilsLabelEXT
                | vkCmdDebugMarkerBeginEXT
                | vkCmdDebugMarkerEndEXT
                | vkCmdDebugMarkerInsertEXT
        )
}

impl CommandBuffer {
    pub fn add(handle: u64, id: Id, is_secondary: bool, can_copy: bool, device: Arc<Device>) {
        let buffer = Self { device, id, is_secondary, can_copy, stamp: 0.into(), contents: UnsafeCell::default() };
        COMMAND_BUFFERS.insert(handle, Arc::new(buffer));
    }

    pub fn remove(handle: u64) {
        COMMAND_BUFFERS.remove(handle);
    }

    /// # Safety
    /// The command buffer outlives the result.
    #[inline]
    pub unsafe fn of<'a>(handle: u64) -> Option<&'a Self> {
        // SAFETY: passed on to the caller.
        unsafe { COMMAND_BUFFERS.get(handle) }
    }

    pub fn stamp(&self) -> Id {
        self.stamp.load(Relaxed)
    }

    /// What a command buffer holds.
    ///
    /// # Safety
    /// The program is submitting or executing it.
    pub unsafe fn recording_of(handle: u64) -> Arc<Recording> {
        // SAFETY: so it is live, and nobody is recording it.
        unsafe { Self::of(handle).and_then(|buffer| (*buffer.contents.get()).ended.clone()) }.unwrap_or_default()
    }

    /// Where a command goes that needs only to be copied, if this one does, with the next layer's function for it.
    ///
    /// # Safety
    /// The program is making this call on this command buffer, and the result is used for that call alone.
    #[inline(always)]
    pub unsafe fn plain_recorder<'a>(
        handle: u64,
        entry: Entry,
        command: Command,
    ) -> Option<(&'a mut Calls, Function, Presence)> {
        let care = CARE[command as usize];
        if care == Care::Full || !is_active() || stacks::are_on() || gl::is_in_use() {
            return None;
        }
        // SAFETY: passed on to the caller.
        let buffer = unsafe { Self::of(handle) }.filter(|buffer| buffer.device.watch.is_none())?;
        // SAFETY: so this thread has it to itself.
        let open = unsafe { &mut (*buffer.contents.get()).open };
        let (next, presence) = (buffer.device.next(entry)?, Presence::if_entered()?);
        if Samples::is_due(open.calls.len()) {
            return None;
        }
        open.draws += u32::from(care == Care::CountAsDraw);
        Some((&mut open.calls, next, presence))
    }

    /// # Safety
    /// The program is making this call on this command buffer.
    #[inline]
    pub unsafe fn record(&self, call: Call, stack: StackId) {
        // SAFETY: so this thread has it to itself.
        let contents = unsafe { &mut *self.contents.get() };
        let start = Samples::is_due(contents.open.calls.len()).then(Instant::now);
        // SAFETY: passed on to the caller.
        unsafe { self.append(call, contents) };
        if stack != 0 && call.command() != Command::vkResetCommandBuffer {
            contents.open.stacks.resize(contents.open.calls.len(), 0);
            contents.open.stacks.last_mut().into_iter().for_each(|last| *last = stack);
        }
        if let Some(start) = start {
            contents.cost.add(start);
        }
    }

    /// Passes on the call that has just been recorded, with its checkpoints, and returns its result.
    ///
    /// # Safety
    /// As for [`Self::record`].
    #[inline(never)]
    pub unsafe fn forward_watched(&self, watch: &Watch, call: Call, stack: StackId) -> u64 {
        const CONTINUES_A_PASS: u64 = 2;
        // SAFETY: so this thread has it to itself, and the call is valid.
        let (Contents { open, ended, checkpointer, .. }, intercepted) =
            unsafe { (&mut *self.contents.get(), Intercepted::new(call, self.device.next(call.entry()))) };
        intercepted.handle(|intercepted| {
            if self.device.is_inherited() {
                return;
            }
            watch.log_stack(stack);
            let position = open.calls.len().saturating_sub(1);
            match (call.command(), open.calls.get(position)) {
                (Command::vkBeginCommandBuffer, _) => {
                    let is_in_a_pass = self.is_secondary && call.get(f::pBeginInfo).get(f::flags).has(CONTINUES_A_PASS);
                    (*checkpointer, open.checkpoints) = Checkpointer::begin(watch, is_in_a_pass, self.can_copy);
                }
                (Command::vkEndCommandBuffer, _) => ended.iter().for_each(|recording| watch.log_recording(recording)),
                (Command::vkResetCommandBuffer, _) | (_, None) => {}
                // SAFETY: passed on to the caller.
                (_, Some(copy)) => unsafe {
                    checkpointer.forward(
                        (&self.device, watch),
                        intercepted,
                        (copy, position as u32),
                        &open.secondaries,
                        &mut open.checkpoints,
                    );
                },
            }
        })
    }

    /// # Safety
    /// As for [`Self::record`].
    #[inline]
    unsafe fn append(&self, call: Call, Contents { open, ended, cost, .. }: &mut Contents) {
        let command = call.command();
        let mut level = Level { is_secondary: self.is_secondary };
        match command {
            Command::vkBeginCommandBuffer => self.begin(open, ended),
            Command::vkEndCommandBuffer => return self.end(open, ended, std::mem::take(cost)),
            Command::vkResetCommandBuffer => return,
            Command::vkCmdPushDescriptorSetWithTemplate | Command::vkCmdPushDescriptorSetWithTemplate2 => {
                open.causes.extend(gl::cause().map(|cause| (open.calls.len() as u32, cause)));
                // SAFETY: the call is the program's.
                return unsafe { self.device.templates.expand(call, |plain| _ = open.calls.record(plain, &mut level)) };
            }
            Command::vkCmdExecuteCommands => {
                for handle in call.get(f::pCommandBuffers).iter() {
                    // SAFETY: the program is executing it.
                    let secondary = unsafe { Self::recording_of(handle.handle()) };
                    open.draws += secondary.draws;
                    open.dispatches += secondary.dispatches;
                    open.structure_changes.extend(secondary.structure_changes.iter().cloned());
                    open.secondaries.push(secondary);
                }
            }
            _ => match work_of(call) {
                Some(Work::Draw) => open.draws += 1,
                Some(Work::Dispatch | Work::TraceRays) => open.dispatches += 1,
                None => {}
            },
        }
        let position = open.calls.record(call, &mut level);
        if changes_structures(command) {
            // SAFETY: the program is about to record it.
            let note = |copy| unsafe { crate::rays::note(&self.device, call.slots()[0], copy) };
            open.structure_changes.extend(open.calls.get(position).map(note));
        }
        if let Some(cause) = gl::cause() {
            open.causes.push((position as u32, cause));
        }
        if is_noted(command) {
            open.noted.push(position as u32);
        }
    }

    fn begin(&self, open: &mut Recording, ended: &mut Option<Arc<Recording>>) {
        // The memory of the last recording serves again, unless a journal or a primary still holds it.
        match ended.take().map(Arc::try_unwrap) {
            Some(Ok(previous)) => *open = previous,
            Some(Err(shared)) => open.calls = spare_arenas::take(self.id, &shared.calls).unwrap_or_default(),
            None => {}
        }
        open.calls.clear();
        open.stacks.clear();
        open.causes.clear();
        open.noted.clear();
        open.secondaries.clear();
        open.structure_changes.clear();
        (open.command_buffer, open.draws, open.dispatches) = (self.id, 0, 0);
        (open.span_ns.start, open.is_counted) = (timing::now(), false.into());
    }

    fn end(&self, open: &mut Recording, ended: &mut Option<Arc<Recording>>, cost: Samples) {
        (open.thread, open.span_ns.end) = (crate::os::thread_id(), timing::now());
        self.device.own_time.add(open.thread, cost.estimate(open.calls.len()));
        open.stamp = next_id();
        self.stamp.store(open.stamp, Relaxed);
        *ended = Some(Arc::new(std::mem::take(open)));
    }
}
