//! Commands that are recorded once and run many times.
//!
//! The host changes what the GPU sees, such as a descriptor set, only after a flush. So commands that reached the GPU in
//! one flush, with none after it, do the same when they run again.

use super::owned::Garbage;
use super::{Gpu, Owned};
use crate::error::{During, Result};
use ash::vk;
use std::rc::Rc;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Taping {
    #[default]
    Off,
    Recording(vk::CommandBuffer),
    /// It has run, and no flush has come since.
    Whole,
}

/// It serves until the engine records or changes anything else.
pub struct Tape {
    gpu: Rc<Gpu>,
    commands: vk::CommandBuffer,
    _pool: Owned,
    /// What was dropped while it was recorded, which it may use.
    garbage: Vec<Garbage>,
}

impl Gpu {
    /// Runs what `record` records, which must not end inside a pass, and keeps it if that took one flush.
    pub fn tape<T>(self: &Rc<Self>, record: impl FnOnce() -> Result<T>) -> Result<(T, Option<Tape>)> {
        self.flush()?;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(self.traits.queue_family);
        // SAFETY: the description is whole, and holds no pointers.
        let pool = self.own(unsafe { self.device.create_command_pool(&info, None) })?;
        let one = vk::CommandBufferAllocateInfo::default().command_pool(pool.handle()).command_buffer_count(1);
        // SAFETY: the pool is alive.
        let commands = unsafe { self.device.allocate_command_buffers(&one) }.during("recording the frame")?[0];
        // SAFETY: the command buffer is new.
        unsafe { self.device.begin_command_buffer(commands, &Default::default()) }.during("recording the frame")?;
        self.taping.set(Taping::Recording(commands));
        self.disturb_bound_state();
        // After a failure the next flush runs what there is, before the pool is destroyed.
        let result = record()?;
        if self.is_taping() {
            self.flush()?;
        }
        let is_whole = self.taping.take() == Taping::Whole && !self.has_commands.get();
        Ok((result, is_whole.then(|| Tape { gpu: self.clone(), commands, _pool: pool, garbage: self.garbage.take() })))
    }

    /// Whether a tape is being recorded, and nothing of it has run yet.
    pub fn is_taping(&self) -> bool {
        matches!(self.taping.get(), Taping::Recording(_))
    }

    /// A flush while `commands` is being recorded.
    pub(super) fn finish_tape(&self, commands: vk::CommandBuffer) -> Result<()> {
        self.barrier();
        self.has_commands.set(false);
        self.taping.set(Taping::Whole);
        self.disturb_bound_state();
        // SAFETY: it is recording, and outside any pass.
        unsafe { self.device.end_command_buffer(commands) }.during("recording the frame")?;
        self.run_tape(commands)
    }

    fn run_tape(&self, commands: vk::CommandBuffer) -> Result<()> {
        let submit = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(&commands));
        // SAFETY: it is executable, all that it uses is alive, and the queue is idle again before anything changes.
        unsafe {
            self.device.queue_submit(self.queue, &[submit], vk::Fence::null()).during("running the frame")?;
            self.device.queue_wait_idle(self.queue).during("running the frame")
        }
    }
}

impl Tape {
    /// Runs it again, and waits for it.
    pub fn run(&self) -> Result<()> {
        self.gpu.run_tape(self.commands)
    }
}

impl Drop for Tape {
    fn drop(&mut self) {
        self.gpu.garbage.borrow_mut().append(&mut self.garbage);
    }
}
