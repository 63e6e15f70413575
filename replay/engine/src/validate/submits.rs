//! Submitting the schedule's batches, and waiting for them.

use super::DryRun;
use super::log::Origin;
use super::resources::{range_of, swapchain_usage, take_over};
use super::schedule::DISPLAY;
use crate::error::{During, Result};
use crate::gpu::{Buffer, Gpu, Owned};
use ash::vk::{self, Handle as _};
use framelight_schema::Command;
use framelight_state::image::ImageInfo;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::rc::Rc;

/// Nothing that is submitted can block, so this only bounds a driver's fault.
const PATIENCE_NS: u64 = 120_000_000_000;

struct Flight {
    batch: usize,
    fence: Owned,
    command_buffers: Vec<vk::CommandBuffer>,
}

pub struct Queue {
    gpu: Rc<Gpu>,
    raw: vk::Queue,
    pool: Owned,
    /// By link.
    semaphores: FxHashMap<usize, Owned>,
    flights: VecDeque<Flight>,
    /// Those that were begun since the last submit, secondaries included.
    begun: Vec<vk::CommandBuffer>,
    /// The last batch that the program has waited for, which may not have been submitted yet.
    awaited: Option<usize>,
    /// What the display's reads go to.
    texels: Option<Buffer>,
}

impl Queue {
    pub fn new(gpu: &Rc<Gpu>) -> Result<Self> {
        let family = gpu.traits.queue_family;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        // SAFETY: the device was created with a queue of this family.
        let (raw, pool) =
            unsafe { (gpu.device.get_device_queue(family, 0), gpu.device.create_command_pool(&info, None)) };
        let (semaphores, flights, begun) = Default::default();
        Ok(Self {
            gpu: gpu.clone(),
            raw,
            pool: gpu.own(pool)?,
            semaphores,
            flights,
            begun,
            awaited: None,
            texels: None,
        })
    }

    /// One that lives until the next batch has finished.
    pub fn command_buffer(&mut self, level: vk::CommandBufferLevel) -> Result<vk::CommandBuffer> {
        let info = vk::CommandBufferAllocateInfo::default().command_pool(self.pool.handle()).command_buffer_count(1);
        // SAFETY: the pool is live.
        let made = unsafe { self.gpu.device.allocate_command_buffers(&info.level(level)) }.during("recording")?;
        self.begun.extend(&made);
        Ok(made[0])
    }

    /// A command buffer with the engine's own commands.
    pub fn record(&mut self, commands: impl FnOnce(vk::CommandBuffer)) -> Result<vk::CommandBuffer> {
        let buffer = self.command_buffer(vk::CommandBufferLevel::PRIMARY)?;
        // SAFETY: the command buffer is new.
        unsafe { self.gpu.device.begin_command_buffer(buffer, &Default::default()) }.during("recording")?;
        commands(buffer);
        // SAFETY: it is recording.
        unsafe { self.gpu.device.end_command_buffer(buffer) }.during("recording")?;
        Ok(buffer)
    }

    /// Submits the engine's own commands between two batches, with no order to them.
    pub fn run_aside(&mut self, commands: impl FnOnce(vk::CommandBuffer)) -> Result<()> {
        let buffers = [self.record(commands)?];
        let info = vk::SubmitInfo::default().command_buffers(&buffers);
        // SAFETY: the command buffer has been ended, and outlives its run.
        unsafe { self.gpu.device.queue_submit(self.raw, &[info], vk::Fence::null()) }.during("validating a submit")
    }

    fn semaphore(&mut self, link: usize) -> Result<vk::Semaphore> {
        if !self.semaphores.contains_key(&link) {
            // SAFETY: the description is whole, and holds no pointers.
            let created = unsafe { self.gpu.device.create_semaphore(&Default::default(), None) };
            self.semaphores.insert(link, self.gpu.own(created)?);
        }
        Ok(self.semaphores[&link].handle())
    }

    fn wait_for(&mut self, batch: Option<usize>) -> Result<()> {
        self.awaited = self.awaited.max(batch);
        while let Some(flight) = self.flights.pop_front_if(|flight| Some(flight.batch) <= self.awaited) {
            let device = &self.gpu.device;
            // SAFETY: the fence was submitted.
            unsafe { device.wait_for_fences(&[flight.fence.handle()], true, PATIENCE_NS) }
                .during("validating a submit")?;
            if !flight.command_buffers.is_empty() {
                // SAFETY: they are the pool's, and have finished.
                unsafe { device.free_command_buffers(self.pool.handle(), &flight.command_buffers) };
            }
        }
        Ok(())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // SAFETY: the queue is live. If this fails the device is lost, and runs nothing either.
        let _ = unsafe { self.gpu.device.queue_wait_idle(self.raw) };
    }
}

impl DryRun<'_> {
    /// Has something read the swapchain's images before the frames do, as the display did.
    pub(super) fn show_first_images(&mut self) -> Result<()> {
        let Self { capture, gpu, objects, schedule, .. } = self;
        const LARGEST_TEXEL: u64 = 16;
        let size = LARGEST_TEXEL * schedule.first_acquires.len() as u64;
        let texels = self.queue.texels.insert(gpu.readback(size)?).handle();
        let commands = self.queue.record(|commands| {
            for (slot, &(id, _)) in (0..).zip(&schedule.first_acquires) {
                let is_readable =
                    |info: &ImageInfo| swapchain_usage(capture, info).contains(vk::ImageUsageFlags::TRANSFER_SRC);
                let Some(info) = capture.image_info(id).filter(|info| is_readable(info)) else { continue };
                // Once presented it has this layout, and until then the program may assume none.
                let (image, layout) = (objects.handles.get(id), vk::ImageLayout::GENERAL);
                take_over(gpu, commands, image, range_of(info, &info.whole()), layout);
                let layer =
                    vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR).layer_count(1);
                let region =
                    vk::BufferImageCopy::default().buffer_offset(slot * LARGEST_TEXEL).image_subresource(layer);
                let region = region.image_extent(vk::Extent3D { width: 1, height: 1, depth: 1 });
                // SAFETY: the image has that layout and usage, and the buffer has room for one texel of each.
                unsafe { gpu.device.cmd_copy_image_to_buffer(commands, image, layout, texels, &[region]) };
            }
        })?;
        self.submit_batch(DISPLAY, None, &[commands])
    }

    pub(super) fn submit(&mut self, event: usize) -> Result<()> {
        let Some(batches) = self.schedule.submitted.get(&event).cloned() else { return Ok(()) };
        self.wait(event)?;
        for batch in batches {
            let (count, first_run) = (self.schedule.batches[batch].command_buffers, self.next_run);
            let recorded = (0..count).map(|_| self.record_next_run(None)).collect::<Result<Vec<_>>>()?;
            self.log.submits.extend((first_run..self.next_run).map(|run| (run, event)));
            self.submit_batch(batch, Some(event), &recorded)?;
        }
        Ok(())
    }

    pub(super) fn wait(&mut self, event: usize) -> Result<()> {
        self.wait_for(self.schedule.finished.get(&event).copied())
    }

    pub(super) fn wait_for(&mut self, batch: Option<usize>) -> Result<()> {
        self.queue.wait_for(batch)?;
        // Before the handles of the command buffers that have finished are used again.
        self.log.collect(None);
        Ok(())
    }

    fn submit_batch(
        &mut self,
        batch: usize,
        event: Option<usize>,
        command_buffers: &[vk::CommandBuffer],
    ) -> Result<()> {
        let Self { schedule, queue, gpu, .. } = self;
        let (links, plan) = (&schedule.links, &schedule.batches[batch]);
        let mut info_of = |link: usize, stages: u64| -> Result<_> {
            let stages = vk::PipelineStageFlags2::from_raw(stages);
            Ok(vk::SemaphoreSubmitInfo::default().semaphore(queue.semaphore(link)?).stage_mask(stages))
        };
        let waits = plan.waits.iter().map(|&it| info_of(it, links[it].wait_stages)).collect::<Result<Vec<_>>>()?;
        let signals =
            plan.signals.iter().map(|&it| info_of(it, links[it].signal_stages)).collect::<Result<Vec<_>>>()?;
        // SAFETY: the description is whole, and holds no pointers.
        let fence = gpu.own(unsafe { gpu.device.create_fence(&Default::default(), None) })?;

        let call = event.and_then(|event| self.capture.event_call(event));
        let command = call.map(|call| call.command()).filter(|command| *command == Command::vkQueueSubmit2);
        let infos: Vec<_> =
            command_buffers.iter().map(|it| vk::CommandBufferSubmitInfo::default().command_buffer(*it)).collect();
        let new = vk::SubmitInfo2::default()
            .wait_semaphore_infos(&waits)
            .command_buffer_infos(&infos)
            .signal_semaphore_infos(&signals);
        let [waited, signalled] = [&waits, &signals].map(|list| list.iter().map(|it| it.semaphore).collect::<Vec<_>>());
        let stages: Vec<_> =
            waits.iter().map(|it| vk::PipelineStageFlags::from_raw(it.stage_mask.as_raw() as u32)).collect();
        let old = vk::SubmitInfo::default().wait_semaphores(&waited).wait_dst_stage_mask(&stages);
        let old = old.command_buffers(command_buffers).signal_semaphores(&signalled);
        let (command, info) =
            command.map_or((Command::vkQueueSubmit, (&raw const old) as u64), |it| (it, (&raw const new) as u64));

        let (function, arguments) = (self.functions.get(command)?, [queue.raw.as_raw(), 1, info, fence.raw()]);
        // SAFETY: the struct is that command's and outlives the call, and each semaphore is waited for once, after its
        // signal has been submitted.
        let submit = || unsafe { command.invoke(function, &arguments) };
        let result = match event {
            Some(event) => self.log.judge(Origin::Event(event), submit).0,
            None => submit(),
        };
        queue.flights.push_back(Flight { batch, fence, command_buffers: std::mem::take(&mut queue.begun) });
        vk::Result::from_raw(result as i32).result().during("validating a submit")
    }
}
