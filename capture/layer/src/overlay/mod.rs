//! The figures in the corner of the program's windows.
//!
//! They are copied into an image just before it is presented, after its witness is taken. What they covered is put back
//! before the program next uses the image, since it may draw over what it left there.

mod picture;
mod texel;

use crate::gpu::{Job, Shelf, Slot};
use crate::save::{self, Progress};
use crate::track::{State, Submission};
use ash::vk::{self, AccessFlags as Access, Handle as _, ImageLayout as Layout, PipelineStageFlags as Stage};
use framelight_state::Id;
use picture::{BARS, HEIGHT, Ink, PALETTE, Picture, WIDTH};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// How often the picture changes. Faster, the figures could not be read.
const REDRAW_NS: u64 = 100_000_000;
/// Frames a second are counted over this long.
const COUNTED_NS: u64 = 500_000_000;
const CORNER: u32 = 8;

#[derive(Default)]
pub struct Overlay {
    durations_ms: VecDeque<f32>,
    /// Since when frames are being counted, and how many have ended.
    counted: Option<(u64, u32)>,
    frames_a_second: Option<f32>,
    shelf: Shelf,
    /// In each format, with when it was drawn.
    pictures: FxHashMap<vk::Format, (Slot, u64)>,
    /// What lay under it, in each image that it is in now.
    covered: FxHashMap<Id, Slot>,
}

/// The overlay's place in one image.
struct Area {
    image: vk::Image,
    format: vk::Format,
    extent: vk::Extent3D,
}

impl Overlay {
    pub fn note_frame_end(&mut self, now: u64) {
        let (since, frames) = self.counted.map_or((now, 0), |(since, frames)| (since, frames + 1));
        let is_complete = now - since >= COUNTED_NS;
        if is_complete {
            self.frames_a_second = Some(frames as f32 * 1e9 / (now - since) as f32);
        }
        self.counted = Some(if is_complete { (now, 0) } else { (since, frames) });
    }

    pub fn note_duration(&mut self, milliseconds: f32) {
        if self.durations_ms.len() == BARS {
            self.durations_ms.pop_front();
        }
        self.durations_ms.push_back(milliseconds);
    }

    pub fn forget(&mut self, image: Id) {
        self.covered.remove(&image);
    }

    fn picture(&mut self, job: &Job, format: vk::Format, is_armed: bool) -> Option<Slot> {
        let now = crate::timing::now();
        if let Some((slot, _)) = self.pictures.get(&format).filter(|(_, drawn)| now - drawn < REDRAW_NS) {
            return Some(slot.clone());
        }
        let (status, ink) = match save::progress() {
            Progress::Saved(frame) => (format!("SAVED FRAME {frame}"), Ink::Good),
            Progress::Saving => ("SAVING".into(), Ink::Busy),
            Progress::Idle => (if is_armed { "ARMED" } else { "" }.into(), Ink::Text),
        };
        let at_first = || self.durations_ms.back().map_or(0.0, |latest| 1e3 / latest.max(1e-3));
        let picture = Picture::draw(self.frames_a_second.unwrap_or_else(at_first), &self.durations_ms, (&status, ink));
        let palette = PALETTE.iter().map(|color| texel::encode(format, *color)).collect::<Option<Vec<_>>>()?;
        let bytes: Vec<u8> = picture.0.iter().flat_map(|ink| &palette[*ink as usize]).copied().collect();
        let slot = self.shelf.take(&job.gpu, bytes.len() as u64).ok()?;
        // SAFETY: the slot is new, and of this size.
        unsafe { slot.block.write(slot.offset, &bytes) };
        self.pictures.insert(format, (slot.clone(), now));
        Some(slot)
    }
}

impl State {
    pub fn wants_overlay(&self) -> bool {
        self.frames.settings.as_ref().is_some_and(|settings| settings.overlay)
    }

    /// The images that have it in them and that a submission is about to use.
    pub fn overlaid_images(&self, submission: &Submission) -> Vec<Id> {
        let is_acquired =
            |id: &Id| self.resources.get(id).and_then(|it| it.image.as_ref()).is_some_and(|it| !it.is_with_display);
        let acquired = self.overlay.covered.keys().copied().filter(is_acquired);
        acquired.filter(|id| submission.changes(self).any(|(changed, _)| changed == *id)).collect()
    }

    /// Draws it into an image that is about to be presented. The command buffer must run just before that.
    pub fn draw_overlay(&mut self, id: Id, job: &mut Job) -> Option<vk::CommandBuffer> {
        let area = self.area(id, job)?;
        let picture = self.overlay.picture(job, area.format, self.backlog.is_keeping())?;
        let under = self.overlay.shelf.take(&job.gpu, picture.size).ok()?;
        let buffer = area.replace(job, Some(&under), &picture)?;
        self.note_reader(id, &job.outcome);
        self.overlay.covered.insert(id, under);
        Some(buffer)
    }

    /// Takes it out of an image again, if it is there. The command buffer must run before the image's next use.
    pub fn erase_overlay(&mut self, id: Id, job: &mut Job) -> Option<vk::CommandBuffer> {
        let under = self.overlay.covered.remove(&id)?;
        let buffer = self.area(id, job)?.replace(job, None, &under)?;
        self.note_reader(id, &job.outcome);
        Some(buffer)
    }

    fn area(&self, id: Id, job: &Job) -> Option<Area> {
        let can_copy = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let can_copy = job.gpu.families[job.family as usize].queue_flags.intersects(can_copy);
        let resource = self.resources.get(&id).filter(|_| can_copy)?;
        let image = resource.image.as_ref().filter(|image| image.is_readable)?;
        self.swapchains.get(&image.swapchain?).filter(|swapchain| swapchain.is_writable)?;
        let side = |axis: usize, whole: usize| {
            Some(image.info.extent[axis].checked_sub(CORNER + 1)?.min(whole as u32 - 1) + 1)
        };
        Some(Area {
            image: vk::Image::from_raw(resource.handle),
            format: vk::Format::from_raw(image.info.format.value as i32),
            extent: vk::Extent3D { width: side(0, WIDTH)?, height: side(1, HEIGHT)?, depth: 1 },
        })
    }
}

impl Area {
    /// Records a copy of `new` into the area, having first kept what is there in `old`.
    fn replace(&self, job: &mut Job, old: Option<&Slot>, new: &Slot) -> Option<vk::CommandBuffer> {
        let color = vk::ImageAspectFlags::COLOR;
        let region = |slot: &Slot| vk::BufferImageCopy {
            buffer_offset: slot.offset,
            buffer_row_length: WIDTH as u32,
            buffer_image_height: 0,
            image_subresource: vk::ImageSubresourceLayers::default().aspect_mask(color).layer_count(1),
            image_offset: vk::Offset3D { x: CORNER as i32, y: CORNER as i32, z: 0 },
            image_extent: self.extent,
        };
        let any = Access::MEMORY_READ | Access::MEMORY_WRITE;
        let memory = [vk::MemoryBarrier::default().src_access_mask(Access::MEMORY_WRITE).dst_access_mask(any)];
        let image = vk::ImageMemoryBarrier::default()
            .image(self.image)
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(any)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .subresource_range(vk::ImageSubresourceRange::default().aspect_mask(color).level_count(1).layer_count(1));
        // SAFETY: the image is the program's to use and in the layout for presenting, and the job keeps the slots.
        let commands = |job: &mut Job, buffer| unsafe {
            let (api, all, mut layout) = (&job.gpu.api, Stage::ALL_COMMANDS, Layout::PRESENT_SRC_KHR);
            let mut move_to = |next| {
                let images = [image.old_layout(std::mem::replace(&mut layout, next)).new_layout(next)];
                api.cmd_pipeline_barrier(buffer, all, all, Default::default(), &memory, &[], &images);
                next
            };
            if let Some(old) = old {
                let layout = move_to(Layout::TRANSFER_SRC_OPTIMAL);
                api.cmd_copy_image_to_buffer(buffer, self.image, layout, old.block.buffer, &[region(old)]);
            }
            let layout = move_to(Layout::TRANSFER_DST_OPTIMAL);
            api.cmd_copy_buffer_to_image(buffer, new.block.buffer, self.image, layout, &[region(new)]);
            move_to(Layout::PRESENT_SRC_KHR);
        };
        let (buffer, ()) = job.record(commands).ok()?;
        job.writes.extend(old.into_iter().chain([new]).map(|slot| slot.block.clone()));
        Some(buffer)
    }
}
