//! A variant's pipeline or shader objects, and binding them.

use super::order::Ordered;
use super::shader_objects::ShaderObjects;
use super::{Changes, Subpass};
use crate::error::{Error, Result};
use crate::gpu::{Owned, SingleSet};
use crate::mirror;
use crate::replay::Replay;
use ash::vk;
use framelight_model::Cursor;
use framelight_model::bound::Setting;
use framelight_schema::Command;

pub(super) enum Shading {
    Pipeline(Ordered),
    Objects(ShaderObjects),
}

pub struct Program {
    pub(super) shading: Shading,
    pub(super) changes: Changes,
    pub(super) subpass: Option<Subpass>,
    /// The program's layout with the buffer's set after its own, and that set's number.
    pub(super) buffer_layout: Option<(Owned, u32)>,
    pub(super) counts_scissors: bool,
    pub(super) uses_heaps: bool,
}

/// Where a draw may rasterise, with what else depends on the event and not on its shaders.
#[derive(Clone)]
pub struct Scissors {
    /// One for each viewport.
    rectangles: Vec<vk::Rect2D>,
    samples: u32,
}

impl Scissors {
    /// Those of the event at the cursor.
    pub fn own(cursor: &Cursor) -> Self {
        let fixed = cursor.fixed();
        let mut rectangles: Vec<_> = fixed.list(Setting::Scissors).into_iter().map(mirror::one).collect();
        rectangles.resize(rectangles.len().max(1), vk::Rect2D::default());
        Self { rectangles, samples: fixed.get(Setting::RasterizationSamples).u32().max(1) }
    }

    /// Cuts each to a rectangle.
    pub fn within(&self, offset: [u32; 2], extent: [u32; 2]) -> Self {
        let cut = |own: &vk::Rect2D| {
            let spans = [(own.offset.x, own.extent.width, 0), (own.offset.y, own.extent.height, 1)];
            let [(x, width), (y, height)] = spans.map(|(start, size, axis)| {
                let start = start.max(0).cast_unsigned();
                let (first, end) =
                    (start.max(offset[axis]), start.saturating_add(size).min(offset[axis] + extent[axis]));
                (first.cast_signed(), end.saturating_sub(first))
            });
            vk::Rect2D { offset: vk::Offset2D { x, y }, extent: vk::Extent2D { width, height } }
        };
        Self { rectangles: self.rectangles.iter().map(cut).collect(), samples: self.samples }
    }

    /// Puts one rectangle in the place of each.
    pub fn replaced(&self, [x, y]: [u32; 2], [width, height]: [u32; 2]) -> Self {
        let offset = vk::Offset2D { x: x as i32, y: y as i32 };
        let rectangle = vk::Rect2D { offset, extent: vk::Extent2D { width, height } };
        Self { rectangles: vec![rectangle; self.rectangles.len()], samples: self.samples }
    }
}

impl Program {
    /// Takes the place of the program's pipeline and scissors, after [`Replay::ready_to_draw`] and until the replay
    /// pauses. One that has a buffer runs through [`super::Variants::run`] instead.
    pub fn bind(&self, replay: &Replay, scissors: &Scissors) -> Result<()> {
        let (gpu, rectangles) = (&replay.gpu, &scissors.rectangles);
        // SAFETY: the pipeline suits the open subpass, and has dynamic scissors of the kind that is set here.
        unsafe {
            match &self.shading {
                Shading::Pipeline(ordered) => {
                    let pipeline = ordered.get().ok_or_else(|| Error::Internal("a variant was not compiled".into()))?;
                    gpu.device.cmd_bind_pipeline(gpu.commands(), self.bind_point(), pipeline.handle())
                }
                Shading::Objects(objects) => objects.bind(replay, self.changes, self.subpass, scissors.samples)?,
            }
            if self.subpass.is_none() {
                return Ok(());
            }
            if self.counts_scissors {
                let arguments = [rectangles.len() as u64, rectangles.as_ptr() as u64];
                return replay.objects.functions.record_with(Command::vkCmdSetScissorWithCount, &arguments);
            }
            gpu.device.cmd_set_scissor(gpu.commands(), 0, rectangles);
        }
        Ok(())
    }

    /// Within [`Replay::draw_aside`], binds it in a pass that has no attachments and one view, for `record` to draw in.
    pub fn alone(&self, replay: &Replay, scissors: &Scissors, record: impl FnOnce() -> Result<()>) -> Result<()> {
        let is_dynamic = matches!(self.shading, Shading::Objects(_));
        super::empty_pass::within(replay, is_dynamic, || self.bind(replay, scissors).and_then(|()| record()))
    }

    /// `heap` is the `VkBindHeapInfoEXT` of one that holds the buffer, for an event that has none of its own.
    pub(super) fn bind_buffer(&self, replay: &Replay, set: &SingleSet, heap: Option<[u64; 6]>) -> Result<()> {
        self.buffer_layout.iter().for_each(|(layout, number)| set.bind(self.bind_point(), layout.handle(), *number));
        let Some(info) = heap else { return Ok(()) };
        // SAFETY: that is the command's argument, and the heap is alive.
        unsafe { replay.objects.functions.record_with(Command::vkCmdBindResourceHeapEXT, &[info.as_ptr() as u64]) }
    }

    fn bind_point(&self) -> vk::PipelineBindPoint {
        self.subpass.map_or(vk::PipelineBindPoint::COMPUTE, |_| vk::PipelineBindPoint::GRAPHICS)
    }
}
