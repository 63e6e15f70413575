//! The storage buffer of variants. Those of many draws can share one, and then run with no wait between them.

use super::{Program, Scissors, Variants};
use crate::error::Result;
use crate::gpu::{Buffer, Placement};
use crate::replay::Replay;
use ash::vk;
use framelight_model::Cursor;
use std::rc::Rc;

/// A buffer up to this size serves again, which saves the wait that pointing the set at another takes.
const LARGEST_KEPT: u64 = 1 << 20;

/// It serves until the next [`Variants::share`] or [`Variants::run`].
pub struct Shared {
    buffer: Rc<Buffer>,
    size: u64,
}

impl Variants {
    /// A buffer of `size` bytes that starts as `start` and then zeros.
    pub fn share(&mut self, replay: &mut Replay, size: u64, start: &[u32]) -> Result<Shared> {
        let gpu = replay.gpu.clone();
        replay.pause()?;
        let heaps = replay.objects.heaps.as_ref();
        let buffer = match self.buffer.take().filter(|kept| kept.size == size) {
            Some(kept) => {
                gpu.barrier();
                kept
            }
            None => {
                gpu.flush()?;
                let addressed = heaps.map_or(Default::default(), |_| vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS);
                let buffer = gpu.buffer(size, vk::BufferUsageFlags::STORAGE_BUFFER | addressed, Placement::Device)?;
                let whole = vk::DescriptorBufferInfo::default().buffer(buffer.handle()).range(size);
                self.buffer_set(&gpu)?.write(vk::WriteDescriptorSet::default().buffer_info(&[whole]));
                Rc::new(buffer)
            }
        };
        self.buffer = (size <= LARGEST_KEPT && heaps.is_none()).then(|| buffer.clone());
        let start: &[u8] = bytemuck::cast_slice(start);
        gpu.zero_buffer(buffer.handle(), start.len() as u64..size)?;
        if !start.is_empty() {
            let region = vk::BufferCopy::default().size(start.len() as u64);
            gpu.copy_buffer(gpu.stage(start)?.handle(), buffer.handle(), &[region]);
        }
        gpu.barrier();
        Ok(Shared { buffer, size })
    }

    /// Records the draw at the cursor, which the replay is just before. Its shaders may only use atomics on the buffer.
    pub fn run_with(
        &mut self,
        replay: &mut Replay,
        cursor: &Cursor,
        program: &Program,
        scissors: &Scissors,
        shared: &Shared,
    ) -> Result<()> {
        let gpu = replay.gpu.clone();
        if program.uses_heaps || replay.depends_on_active_queries() {
            replay.pause()?;
            gpu.barrier();
        }
        let spare_heap = shared.lend(replay, cursor, program)?;
        replay.suspend_scopes()?;
        replay.ready_to_draw()?;
        program.bind(replay, scissors)?;
        program.bind_buffer(replay, self.buffer_set(&gpu)?, spare_heap)?;
        replay.draw_as_bound(cursor.event())?;
        gpu.disturb_bound_state();
        Ok(())
    }
}

impl Shared {
    /// Outside a pass, puts it in the descriptor heap if the program uses one. Returns what [`Program::bind_buffer`] takes.
    pub(super) fn lend(&self, replay: &Replay, cursor: &Cursor, program: &Program) -> Result<Option<[u64; 6]>> {
        let Some(heaps) = replay.objects.heaps.as_ref().filter(|_| program.uses_heaps) else { return Ok(None) };
        let spare_heap = heaps.lend(&self.buffer, &replay.capture, cursor.event())?;
        replay.gpu.barrier();
        Ok(spare_heap)
    }

    pub fn copy(&self, replay: &mut Replay) -> Result<Buffer> {
        replay.pause()?;
        replay.gpu.barrier();
        let copy = replay.gpu.readback(self.size)?;
        replay.gpu.copy_buffer(self.buffer.handle(), copy.handle(), &[vk::BufferCopy::default().size(self.size)]);
        Ok(copy)
    }
}
