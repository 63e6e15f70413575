//! Some of a call's draws, as one indirect draw in which each keeps its `gl_DrawID`.

use super::refusal;
use crate::error::Result;
use crate::gpu::{Buffer, Gpu, Placement};
use crate::replay::Replay;
use ash::vk::{self, Handle};
use framelight_model::mesh::{Indices, SubDraw};
use framelight_schema::Command;
use std::rc::Rc;

const COMMAND_WORDS: usize = 5;

pub struct Commands {
    command: Command,
    buffer: Buffer,
    count: usize,
    /// In place of the program's.
    indices: Option<Buffer>,
}

impl Commands {
    /// `draws` are in order. Outside a pass.
    pub fn new(gpu: &Rc<Gpu>, draws: &[SubDraw], is_indexed: bool) -> Result<Self> {
        let command = match draws.first() {
            Some(draw) if draw.count == 0 => Command::vkCmdDrawMeshTasksIndirectEXT,
            _ if is_indexed => Command::vkCmdDrawIndexedIndirect,
            _ => Command::vkCmdDrawIndirect,
        };
        let mut all = vec![[0; COMMAND_WORDS]; draws.last().map_or(1, |last| last.number as usize + 1)];
        for SubDraw { number, count, first, base_vertex, instances, groups: [x, y, z] } in draws {
            let length = instances.len() as u32;
            all[*number as usize] = match command {
                Command::vkCmdDrawIndirect => [*count, length, *first, instances.start, 0],
                Command::vkCmdDrawIndexedIndirect => {
                    [*count, length, *first, base_vertex.cast_unsigned(), instances.start]
                }
                _ => [*x, *y, *z, 0, 0],
            };
        }
        let features = &gpu.traits.features;
        if all.len() > 1 && features.multi_draw_indirect == vk::FALSE
            || draws.iter().any(|it| it.instances.start > 0) && features.draw_indirect_first_instance == vk::FALSE
        {
            return Err(refusal(format!("{} lacks multiDrawIndirect or drawIndirectFirstInstance", gpu.traits.name)));
        }
        let buffer = upload(gpu, all.as_flattened(), vk::BufferUsageFlags::INDIRECT_BUFFER)?;
        Ok(Self { command, buffer, count: all.len(), indices: None })
    }

    /// For drawing each position of the draws as a point. Some other vertex stands in for each restart.
    pub fn without_restarts(gpu: &Rc<Gpu>, draws: &[SubDraw], indices: &Indices) -> Result<Self> {
        if !indices.is_indexed() {
            return Self::new(gpu, draws, false);
        }
        let (mut draws, mut words) = (draws.to_vec(), Vec::new());
        for draw in &mut draws {
            let vertices = indices.vertices(draw);
            let base = draw.base_vertex.cast_unsigned();
            let stand_in = vertices.iter().flatten().next().copied().unwrap_or(0);
            draw.first = words.len() as u32;
            words.extend(vertices.iter().map(|vertex| vertex.unwrap_or(stand_in).wrapping_sub(base)));
        }
        let indices = Some(upload(gpu, &words, vk::BufferUsageFlags::INDEX_BUFFER)?);
        Ok(Self { indices, ..Self::new(gpu, &draws, true)? })
    }

    pub fn record(&self, replay: &Replay) -> Result<()> {
        let gpu = &replay.gpu;
        if let Some(indices) = &self.indices {
            // SAFETY: it is a live index buffer.
            unsafe { gpu.device.cmd_bind_index_buffer(gpu.commands(), indices.handle(), 0, vk::IndexType::UINT32) };
        }
        let arguments = [self.buffer.handle().as_raw(), 0, self.count as u64, COMMAND_WORDS as u64 * 4];
        // SAFETY: all three commands take a buffer, an offset, a count and a stride, and the buffer holds that many.
        unsafe { replay.objects.functions.record_with(self.command, &arguments) }
    }
}

fn upload(gpu: &Rc<Gpu>, words: &[u32], usage: vk::BufferUsageFlags) -> Result<Buffer> {
    let staged = gpu.stage(bytemuck::cast_slice(words))?;
    let buffer = gpu.buffer(staged.size, usage, Placement::Device)?;
    gpu.copy_buffer(staged.handle(), buffer.handle(), &[vk::BufferCopy::default().size(staged.size)]);
    Ok(buffer)
}
