//! Command buffers that the layer adds to one submit, and learning when they have run.

use super::stamps::Stamps;
use super::{Gpu, Scratch, Staging};
use ash::prelude::VkResult;
use ash::vk::{self, Handle as _};
use framelight_state::saved::GpuTimes;
use std::sync::{Arc, OnceLock};

/// Set when a job has finished or failed. Success holds its times, on the layer's clock, if it was timed.
pub type Outcome = Arc<OnceLock<VkResult<Option<GpuTimes>>>>;

/// The jobs that may still be reading something, which must outlive them.
#[derive(Clone, Default)]
pub struct Readers(Vec<Outcome>);

impl Readers {
    pub fn add(&mut self, outcome: &Outcome) {
        self.0.retain(|other| other.get().is_none() && !Arc::ptr_eq(other, outcome));
        self.0.push(outcome.clone());
    }

    pub fn pending(&self) -> impl Iterator<Item = Outcome> {
        self.0.iter().filter(|outcome| outcome.get().is_none()).cloned()
    }
}

pub struct Job {
    pub gpu: Arc<Gpu>,
    pub family: u32,
    pool: vk::CommandPool,
    buffers: Vec<vk::CommandBuffer>,
    buffers_in_use: usize,
    fence: vk::Fence,
    pub(super) stamps: Stamps,
    pub outcome: Outcome,
    /// These two are kept until it has finished.
    pub writes: Vec<Arc<Staging>>,
    pub scratch: Scratch,
    _objects: Scratch,
}

impl Job {
    fn new(gpu: &Arc<Gpu>, family: u32) -> VkResult<Self> {
        let mut objects = Scratch::new(gpu);
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        // SAFETY: the family is one of the device's. A job that was submitted is kept until it has finished.
        unsafe {
            Ok(Self {
                gpu: gpu.clone(),
                family,
                pool: objects.own(gpu.api.create_command_pool(&pool, None), ash::Device::destroy_command_pool)?,
                buffers: Vec::new(),
                buffers_in_use: 0,
                fence: objects.own(gpu.api.create_fence(&Default::default(), None), ash::Device::destroy_fence)?,
                stamps: Stamps::new(&mut objects)?,
                outcome: Outcome::default(),
                writes: Vec::new(),
                scratch: Scratch::new(gpu),
                _objects: objects,
            })
        }
    }

    /// Records one command buffer.
    pub fn record<T>(
        &mut self,
        commands: impl FnOnce(&mut Self, vk::CommandBuffer) -> T,
    ) -> VkResult<(vk::CommandBuffer, T)> {
        let gpu = self.gpu.clone();
        // SAFETY: the pool is this job's alone, and none of its buffers is pending.
        unsafe {
            if self.buffers_in_use == self.buffers.len() {
                let info = vk::CommandBufferAllocateInfo::default().command_pool(self.pool).command_buffer_count(1);
                let buffer = gpu.api.allocate_command_buffers(&info)?[0];
                // The loader does this for the program's command buffers. Layers below depend on it.
                (gpu.set_loader_data)(gpu.api.handle(), buffer.as_raw() as _).result()?;
                self.buffers.push(buffer);
            }
            let buffer = self.buffers[self.buffers_in_use];
            self.buffers_in_use += 1;
            let once = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
            gpu.api.begin_command_buffer(buffer, &once)?;
            let result = commands(self, buffer);
            gpu.api.end_command_buffer(buffer)?;
            Ok((buffer, result))
        }
    }

    /// Submits batches of the layer's own, if any, and the fence, which also covers all that the queue already has.
    ///
    /// # Safety
    /// The caller holds the queue's lock, and the batches are valid.
    pub unsafe fn submit(&self, queue: u64, batches: &[vk::SubmitInfo]) {
        // SAFETY: passed on to the caller.
        if let Err(error) = unsafe { self.gpu.api.queue_submit(vk::Queue::from_raw(queue), batches, self.fence) } {
            let _ = self.outcome.set(Err(error));
        }
    }

    /// Gives a job that was just submitted time to finish. The limit matters: its queue may be waiting for the caller.
    pub fn wait_briefly(&self) {
        const LIMIT_NS: u64 = 100_000_000;
        // SAFETY: the fence is this job's.
        let _ = unsafe { self.gpu.api.wait_for_fences(&[self.fence], true, LIMIT_NS) };
    }

    fn has_finished(&self) -> bool {
        // SAFETY: the fence is this job's.
        match unsafe { self.gpu.api.get_fence_status(self.fence) } {
            // SAFETY: it has finished, and its device is live.
            Ok(true) => _ = self.outcome.set(Ok(unsafe { self.stamps.times(&self.gpu, self.family) })),
            Ok(false) => {}
            Err(error) => _ = self.outcome.set(Err(error)),
        }
        self.outcome.get().is_some()
    }

    fn reset(&mut self) -> VkResult<()> {
        (self.buffers_in_use, self.outcome) = Default::default();
        self.stamps.reset();
        self.writes.clear();
        self.scratch = Scratch::new(&self.gpu);
        // SAFETY: it has finished.
        unsafe {
            self.gpu.api.reset_command_pool(self.pool, Default::default())?;
            self.gpu.api.reset_fences(&[self.fence])
        }
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        let _ = self.outcome.set(Err(vk::Result::ERROR_UNKNOWN));
    }
}

#[derive(Default)]
pub struct Jobs {
    running: Vec<Job>,
    spare: Vec<Job>,
    /// Those that met a lost device. The driver may still be running them, so they are left alone.
    lost: Vec<Job>,
}

impl Jobs {
    pub fn take(&mut self, gpu: &Arc<Gpu>, family: u32) -> VkResult<Job> {
        // Otherwise they would pile up while the program submits and ends no frame.
        if !self.spare.iter().any(|job| job.family == family) {
            self.collect();
        }
        if !self.lost.is_empty() {
            return Err(vk::Result::ERROR_DEVICE_LOST);
        }
        match self.spare.iter().position(|job| job.family == family) {
            Some(index) => Ok(self.spare.swap_remove(index)),
            None => Job::new(gpu, family),
        }
    }

    /// Keeps a job that has been submitted.
    pub fn keep(&mut self, job: Job) {
        self.running.push(job);
    }

    /// Sets the outcomes of the jobs that have finished.
    pub fn collect(&mut self) {
        for mut job in self.running.extract_if(.., |job| job.has_finished()) {
            if matches!(job.outcome.get(), Some(Err(vk::Result::ERROR_DEVICE_LOST))) {
                self.lost.push(job);
            } else if job.reset().is_ok() {
                self.spare.push(job);
            }
        }
    }
}
