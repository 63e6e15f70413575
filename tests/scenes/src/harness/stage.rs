//! The loop of frames.

use super::window::Window;
use super::{Commands, Gpu, Image};
use crate::{Options, requests};
use ash::vk;
use std::hash::{DefaultHasher, Hasher};

/// What one frame in flight owns.
struct Slot {
    commands: vk::CommandBuffer,
    done: vk::Fence,
    acquired: vk::Semaphore,
}

pub struct Stage<'a> {
    gpu: &'a Gpu,
    options: &'a Options,
    shown: Option<&'a Image>,
    window: Option<Window>,
    slots: Vec<Slot>,
    next: u64,
}

pub struct Frame<'a> {
    pub number: u64,
    /// Which of the frames in flight this is. The GPU has finished with the last frame that had this slot.
    pub slot: usize,
    pub commands: Commands<'a>,
}

impl<'a> Stage<'a> {
    /// With `--window`, each frame ends by showing `shown`.
    pub fn new(gpu: &'a Gpu, options: &'a Options, shown: Option<&'a Image>, frames_in_flight: usize) -> Self {
        let signalled = vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::SIGNALED);
        let slot = |_| Slot {
            commands: gpu.command_buffer(),
            done: gpu.own(call!(gpu.device.create_fence(&signalled, None)), ash::Device::destroy_fence),
            acquired: gpu.semaphore(),
        };
        let mut window = shown.filter(|_| options.window).map(|image| Window::open(gpu, image.size));
        window.iter_mut().for_each(|window| window.keeps_images = options.kept_window);
        Self { gpu, options, shown, window, slots: (0..frames_in_flight).map(slot).collect(), next: 0 }
    }

    /// None after the last frame.
    pub fn begin(&mut self) -> Option<Frame<'a>> {
        let number = self.next;
        if self.options.abort_at == Some(number) {
            std::process::abort();
        }
        if self.options.stall_at == Some(number) {
            std::thread::sleep(std::time::Duration::MAX);
        }
        if number == self.options.frames {
            if let Some(shown) = self.shown.filter(|_| self.options.checksum) {
                self.gpu.print_checksum(shown);
                self.window.iter().for_each(Window::print_pixel_on_screen);
            }
            return None;
        }
        self.next += 1;
        requests::make_in(number, "");
        std::thread::sleep(self.options.pause);
        let slot = (number % self.slots.len() as u64) as usize;
        let Slot { commands, done, .. } = self.slots[slot];
        self.gpu.wait_and_reset(done);
        Some(Frame { number, slot, commands: Commands::begin(self.gpu, commands) })
    }

    /// Submits and presents, without waiting.
    pub fn end(&self, frame: &Frame) {
        let slot = &self.slots[frame.slot];
        match self.window.as_ref().zip(self.shown) {
            Some((window, shown)) => {
                let drawn = window.draw(frame.commands, shown, slot.acquired, slot.done);
                requests::make_in(frame.number, "~");
                window.present(self.gpu, &[drawn]);
            }
            None => frame.commands.submit(vk::SubmitInfo::default(), slot.done),
        }
        requests::make_in(frame.number, "+");
    }
}

impl Gpu {
    pub fn print_checksum(&self, image: &Image) {
        const LARGEST_TEXEL: usize = 16;
        let zeros = vec![0u8; (image.size * image.size) as usize * LARGEST_TEXEL];
        let copy = self.buffer("picture", vk::BufferUsageFlags::TRANSFER_DST, &zeros);
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR).layer_count(1);
        let region = vk::BufferImageCopy::default().image_subresource(layers).image_extent(image.area().extent.into());
        let layout = vk::ImageLayout::TRANSFER_SRC_OPTIMAL;
        self.run_now(|commands| {
            commands.transition(image, layout);
            call!(self.device.cmd_copy_image_to_buffer(commands.raw, image.raw, layout, copy.raw, &[region]));
        });
        let mut hasher = DefaultHasher::new();
        hasher.write(&copy.read());
        println!("picture {:x}", hasher.finish());
    }
}
