//! Idle work that keeps a GPU's clocks up while the engine records.

use super::{Buffer, Gpu, Placement};
use crate::error::{During, Result};
use ash::vk;
use std::rc::Rc;
use std::time::{Duration, Instant};

const BUFFER_SIZE: u64 = 8 << 20;
const COPIES: usize = 32;
const RUN: Duration = Duration::from_millis(5);
const MOST_REPEATS: u32 = 128;

pub struct Heater {
    gpu: Rc<Gpu>,
    buffer: Buffer,
    pool: vk::CommandPool,
    /// One command buffer, as many times as fill [`RUN`].
    batch: Vec<vk::CommandBuffer>,
}

impl Heater {
    pub fn new(gpu: &Rc<Gpu>) -> Result<Self> {
        let usage = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let buffer = gpu.buffer(BUFFER_SIZE, usage, Placement::Device)?;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(gpu.traits.queue_family);
        // SAFETY: the description is whole, and holds no pointers.
        let pool = unsafe { gpu.device.create_command_pool(&info, None) }.during("warming up")?;
        let mut heater = Self { gpu: gpu.clone(), buffer, pool, batch: Vec::new() };
        heater.batch = heater.record().during("warming up")?;
        let once = heater.time()?.min(heater.time()?);
        heater.batch = heater.batch.repeat((RUN.div_duration_f64(once) as u32).clamp(1, MOST_REPEATS) as usize);
        Ok(heater)
    }

    /// Starts a few milliseconds of work. What is submitted next begins when that is over.
    pub fn run(&self) -> Result<()> {
        let submit = vk::SubmitInfo::default().command_buffers(&self.batch);
        // SAFETY: the command buffer is executable, allows simultaneous use, and outlives the work.
        unsafe { self.gpu.device.queue_submit(self.gpu.queue, &[submit], vk::Fence::null()) }.during("warming up")
    }

    /// Runs the work and waits for it.
    pub fn time(&self) -> Result<Duration> {
        let started = Instant::now();
        self.run()?;
        // SAFETY: the queue is the device's own, and only this thread uses it.
        unsafe { self.gpu.device.queue_wait_idle(self.gpu.queue) }.during("warming up")?;
        Ok(started.elapsed())
    }

    fn record(&self) -> Result<Vec<vk::CommandBuffer>, vk::Result> {
        let (device, buffer, half) = (&self.gpu.device, self.buffer.handle(), BUFFER_SIZE / 2);
        let one = vk::CommandBufferAllocateInfo::default().command_pool(self.pool).command_buffer_count(1);
        let begin = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE);
        let (all, access) =
            (vk::PipelineStageFlags::ALL_COMMANDS, vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        let barrier = vk::MemoryBarrier::default().src_access_mask(access).dst_access_mask(access);
        // SAFETY: the command buffer is new, and the two halves of the buffer do not overlap.
        unsafe {
            let commands = device.allocate_command_buffers(&one)?[0];
            device.begin_command_buffer(commands, &begin)?;
            for _ in 0..COPIES {
                device.cmd_fill_buffer(commands, buffer, 0, half, 0x1234_5678);
                device.cmd_pipeline_barrier(commands, all, all, Default::default(), &[barrier], &[], &[]);
                let region = vk::BufferCopy::default().dst_offset(half).size(half);
                device.cmd_copy_buffer(commands, buffer, buffer, &[region]);
                device.cmd_pipeline_barrier(commands, all, all, Default::default(), &[barrier], &[], &[]);
            }
            device.end_command_buffer(commands)?;
            Ok(vec![commands])
        }
    }
}

impl Drop for Heater {
    fn drop(&mut self) {
        // SAFETY: nothing uses the pool once the queue is idle, or the device lost.
        unsafe {
            _ = self.gpu.device.queue_wait_idle(self.gpu.queue);
            self.gpu.device.destroy_command_pool(self.pool, None);
        }
    }
}
