//! The replay's device, and the engine's own work on it. Nothing here knows of captures.
//!
//! There is one queue and one command buffer, which is always recording. [`Gpu::flush`] runs it and waits, so the GPU
//! has none of its work whenever the engine's code runs, and only the recorded commands can still refer to an object.

mod heater;
mod image;
mod instance;
mod listener;
mod memory;
mod owned;
mod pipelines;
mod profiler;
mod query;
mod residency;
mod samples;
mod screen;
mod shader;
mod single_set;
mod tape;

pub use heater::Heater;
pub use image::{Image, Part, Shape};
pub use instance::Instance;
pub use listener::{Listener, Message};
pub use memory::{Buffer, Memory, Placement};
pub use owned::Owned;
pub use profiler::Profiler;
pub use query::Queries;
pub use residency::Residency;
pub use screen::{ScreenPass, ScreenState, ScreenTarget, only_sample};
pub use shader::Shader;
pub use single_set::SingleSet;

use crate::error::{During, Error, Result};
use ash::vk;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};
use owned::Garbage;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use tape::Taping;

/// What the device is, and what it was created with.
pub struct Traits {
    pub name: String,
    pub properties: vk::PhysicalDeviceProperties,
    /// The version that both the instance and the device have.
    pub api_version: u32,
    pub features: vk::PhysicalDeviceFeatures,
    /// The very device and driver that the capture was made on.
    pub is_programs_own: bool,
    pub draw_parameters: bool,
    /// The replay enabled `depthClamp` for its own use, so it must set the state that shader objects then need.
    pub adds_depth_clamp: bool,
    pub transform_feedback: bool,
    pub buffer_addresses: bool,
    pub null_descriptors: bool,
    pub queue_family: u32,
    pub timestamp_bits: u32,
    /// On lavapipe a timestamp completes with the following draw, unless another timestamp comes between.
    pub quirk_late_timestamps: bool,
    /// Old lavapipes crash when a query begins with compute state bound and no graphics pipeline.
    pub quirk_no_compute_queries: bool,
    pub instruments: Instruments,
}

/// The optional ways to count that are enabled.
#[derive(Clone, Copy, Default)]
pub struct Instruments {
    pub hardware_counters: bool,
    /// The statistics of compiled pipelines.
    pub executables: bool,
    pub mesh_queries: bool,
}

impl Traits {
    pub fn is_cpu(&self) -> bool {
        self.properties.device_type == vk::PhysicalDeviceType::CPU
    }
}

pub struct Gpu {
    pub device: ash::Device,
    pub physical: vk::PhysicalDevice,
    pub traits: Traits,
    pub pipeline_cache: vk::PipelineCache,
    queue: vk::Queue,
    pool: vk::CommandPool,
    command_buffer: vk::CommandBuffer,
    has_commands: Cell<bool>,
    taping: Cell<Taping>,
    disturbances: Cell<u64>,
    /// The pass of hardware counters that submits belong to.
    counter_pass: Cell<Option<u32>>,
    /// The size of the staging buffers that the next flush frees.
    staged_bytes: Cell<u64>,
    garbage: RefCell<Vec<Garbage>>,
    kept: RefCell<Vec<Garbage>>,
    /// By a description of their state.
    screen_pipelines: RefCell<HashMap<String, vk::Pipeline>>,
    /// Taken only to drop it before the device.
    allocator: RefCell<Option<Allocator>>,
    pub instance: Instance,
}

impl Gpu {
    /// Takes over a device that has a queue in the family that `traits` names.
    pub fn new(
        instance: Instance,
        physical: vk::PhysicalDevice,
        device: ash::Device,
        traits: Traits,
    ) -> Result<Rc<Self>> {
        let mut gpu = Self {
            // SAFETY: the caller created the device with this queue.
            queue: unsafe { device.get_device_queue(traits.queue_family, 0) },
            device,
            physical,
            traits,
            pipeline_cache: vk::PipelineCache::null(),
            pool: vk::CommandPool::null(),
            command_buffer: vk::CommandBuffer::null(),
            has_commands: Cell::new(false),
            taping: Cell::default(),
            disturbances: Cell::new(0),
            counter_pass: Cell::new(None),
            staged_bytes: Cell::new(0),
            garbage: RefCell::default(),
            kept: RefCell::default(),
            screen_pipelines: RefCell::default(),
            allocator: RefCell::new(None),
            instance,
        };
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: gpu.instance.raw.clone(),
            device: gpu.device.clone(),
            physical_device: physical,
            debug_settings: Default::default(),
            buffer_device_address: gpu.traits.buffer_addresses,
            allocation_sizes: Default::default(),
        });
        *gpu.allocator.get_mut() = Some(allocator.map_err(|error| Error::Replay(error.to_string()))?);
        gpu.create_command_buffer().during("starting")?;
        Ok(Rc::new(gpu))
    }

    fn create_command_buffer(&mut self) -> Result<(), vk::Result> {
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(self.traits.queue_family);
        // SAFETY: each call takes only the device and what the one before it made.
        unsafe {
            self.pipeline_cache = self.device.create_pipeline_cache(&Default::default(), None)?;
            self.pool = self.device.create_command_pool(&pool, None)?;
            let one = vk::CommandBufferAllocateInfo::default().command_pool(self.pool).command_buffer_count(1);
            self.command_buffer = self.device.allocate_command_buffers(&one)?[0];
        }
        self.begin()
    }

    fn begin(&self) -> Result<(), vk::Result> {
        let once = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the command buffer is new or has just been reset.
        unsafe { self.device.begin_command_buffer(self.command_buffer, &once) }
    }

    /// The command buffer, for recording into.
    pub fn commands(&self) -> vk::CommandBuffer {
        self.has_commands.set(true);
        if let Taping::Recording(tape) = self.taping.get() { tape } else { self.command_buffer }
    }

    /// Runs what has been recorded, which must not end inside a render pass, and waits for it.
    pub fn flush(&self) -> Result<()> {
        if let Taping::Recording(commands) = self.taping.get() {
            self.staged_bytes.set(0);
            return self.finish_tape(commands);
        }
        self.taping.set(Taping::Off);
        if self.has_commands.get() {
            self.barrier();
            self.has_commands.set(false);
            self.disturb_bound_state();
            self.submit_and_wait().during("running the frame")?;
        }
        self.staged_bytes.set(0);
        self.collect_garbage();
        Ok(())
    }

    fn submit_and_wait(&self) -> Result<(), vk::Result> {
        let command_buffers = [self.command_buffer];
        let mut pass =
            self.counter_pass.get().map(|it| vk::PerformanceQuerySubmitInfoKHR::default().counter_pass_index(it));
        let submit = pass
            .iter_mut()
            .fold(vk::SubmitInfo::default().command_buffers(&command_buffers), |all, it| all.push_next(it));
        // SAFETY: the command buffer is recording, and the queue is idle again before its pool is reset.
        unsafe {
            self.device.end_command_buffer(self.command_buffer)?;
            self.device.queue_submit(self.queue, &[submit], vk::Fence::null())?;
            self.device.queue_wait_idle(self.queue)?;
            self.device.reset_command_pool(self.pool, vk::CommandPoolResetFlags::empty())?;
        }
        self.begin()
    }

    /// Changes whenever the command buffer loses the state that was bound in it.
    pub fn disturbances(&self) -> u64 {
        self.disturbances.get()
    }

    pub fn disturb_bound_state(&self) {
        self.disturbances.set(self.disturbances.get() + 1);
    }

    /// Orders everything before it with everything after it, the host's reads included.
    pub fn barrier(&self) {
        self.barrier_with(&[]);
    }

    /// For the GPU alone, which then need not write its caches back to the host.
    pub fn wait_for_earlier_work(&self, transitions: &[vk::ImageMemoryBarrier]) {
        self.barrier_also_for(Default::default(), Default::default(), transitions);
    }

    fn barrier_with(&self, transitions: &[vk::ImageMemoryBarrier]) {
        self.barrier_also_for(vk::PipelineStageFlags::HOST, vk::AccessFlags::HOST_READ, transitions);
    }

    /// Orders all earlier commands with all later ones, and with one more stage and access.
    fn barrier_also_for(
        &self,
        stage: vk::PipelineStageFlags,
        access: vk::AccessFlags,
        transitions: &[vk::ImageMemoryBarrier],
    ) {
        use vk::AccessFlags as Access;
        let memory = vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | access);
        let (all, flags) = (vk::PipelineStageFlags::ALL_COMMANDS, Default::default());
        // SAFETY: the transitions name live images, and the engine places barriers only outside render passes.
        unsafe {
            self.device.cmd_pipeline_barrier(self.commands(), all, all | stage, flags, &[memory], &[], transitions)
        }
    }

    pub fn supports(&self, format: vk::Format, features: vk::FormatFeatureFlags) -> bool {
        // SAFETY: a query with no pointers, on the instance's own physical device.
        let properties = unsafe { self.instance.raw.get_physical_device_format_properties(self.physical, format) };
        properties.optimal_tiling_features.contains(features)
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: the queue is idle, and destroying the pool ends the last use of every object.
        unsafe { self.device.destroy_command_pool(self.pool, None) };
        self.garbage.get_mut().append(self.kept.get_mut());
        self.collect_garbage();
        self.allocator.take();
        // SAFETY: every `Owned` and `Memory` holds the `Gpu`, so they are all gone.
        unsafe {
            self.device.destroy_pipeline_cache(self.pipeline_cache, None);
            self.device.destroy_device(None);
        }
    }
}
