//! A storage buffer of which each draw's vertex shader sees a part of its own.

use super::{Program, Variants};
use crate::error::Result;
use crate::gpu::{Buffer, Gpu, Placement, SingleSet};
use ash::vk;
use std::rc::Rc;

/// For variants that [have a window](super::Shaders::add_window). It serves until the next [`Variants::windows`].
pub struct Windows {
    gpu: Rc<Gpu>,
    set: Rc<SingleSet>,
    buffer: Buffer,
    stride: usize,
}

impl Variants {
    /// `count` windows of `size` bytes, which start as zeros. No pass is open.
    pub fn windows(&mut self, gpu: &Rc<Gpu>, count: usize, size: usize) -> Result<Windows> {
        gpu.flush()?;
        let stride = size.next_multiple_of(gpu.traits.properties.limits.min_storage_buffer_offset_alignment as usize);
        let buffer = gpu.buffer((count * stride) as u64, vk::BufferUsageFlags::STORAGE_BUFFER, Placement::Device)?;
        gpu.zero_buffer(buffer.handle(), 0..buffer.size)?;
        gpu.barrier();
        let first = vk::DescriptorBufferInfo::default().buffer(buffer.handle()).range(size as u64);
        let set = self.window_set(gpu)?.clone();
        set.write(vk::WriteDescriptorSet::default().buffer_info(&[first]));
        Ok(Windows { gpu: gpu.clone(), set, buffer, stride })
    }

    pub(super) fn window_set(&mut self, gpu: &Rc<Gpu>) -> Result<&Rc<SingleSet>> {
        // Lavapipe waits for its rasteriser at each bind of a storage buffer that fragment shaders can see.
        let (kind, stages) = (vk::DescriptorType::STORAGE_BUFFER_DYNAMIC, vk::ShaderStageFlags::VERTEX);
        Ok(match &mut self.window_set {
            Some(set) => set,
            none => none.insert(Rc::new(SingleSet::for_stages(gpu, kind, stages)?)),
        })
    }
}

impl Windows {
    /// Gives a window to the next draw of a program that is bound.
    pub fn bind(&self, program: &Program, index: usize) {
        if let Some((layout, number)) = &program.buffer_layout {
            let offset = (index * self.stride) as u32;
            self.set.bind_at(vk::PipelineBindPoint::GRAPHICS, layout.handle(), *number, &[offset]);
        }
    }

    /// Runs what is recorded, which must not end inside a pass, and hands `read` each window.
    pub fn read<T>(&self, read: impl FnMut(&[u8]) -> T) -> Result<Vec<T>> {
        self.gpu.barrier();
        let (copy, whole) = (self.gpu.readback(self.buffer.size)?, vk::BufferCopy::default().size(self.buffer.size));
        self.gpu.copy_buffer(self.buffer.handle(), copy.handle(), &[whole]);
        Ok(copy.read()?.chunks(self.stride).map(read).collect())
    }
}
