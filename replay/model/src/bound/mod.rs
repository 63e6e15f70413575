//! What is bound in a command buffer.

mod fixed;
mod overrides;
mod pipeline;
mod settings;
mod vertices;

pub(crate) use fixed::DynamicValues;
pub use fixed::FixedState;
pub use pipeline::Pipeline;
pub(crate) use settings::Shape;
pub use settings::{Part, Setting};
pub(crate) use vertices::{attribute_name, index_width};

use crate::Capture;
use crate::shaders::{stage_of, stages_in};
use ash::vk;
use framelight_schema::{Call, Command, Value, f};
use framelight_shader::Stage;
use framelight_state::descriptors::{SetContents, SetLayout};
use framelight_state::effects::{Work, transfer_arguments};
use framelight_state::saved::Id;
use std::collections::BTreeMap;

/// More sets, vertex buffers, viewports or attachments than any device has. Higher slots are ignored.
const MAX_SLOTS: usize = 256;
const MAX_PUSH_CONSTANT_BYTES: usize = 1 << 16;

#[derive(Clone, Default)]
pub struct BoundState<'a> {
    points: [BindPoint; 3],
    pub index_buffer: Option<IndexBuffer>,
    pub vertex_buffers: Vec<Option<BufferRange>>,
    /// Strides given with the buffers, by binding.
    vertex_strides: Vec<Option<u64>>,
    pub stream_out_buffers: Vec<Option<BufferRange>>,
    pub is_streaming_out: bool,
    /// The address of each bound descriptor buffer.
    descriptor_buffers: Vec<u64>,
    pub(crate) dynamic: DynamicValues<'a>,
}

#[derive(Clone, Debug, Default)]
pub struct BindPoint {
    /// 0 when shader objects are bound instead.
    pub pipeline: Id,
    pub shader_objects: BTreeMap<Stage, Id>,
    pub sets: Vec<Option<BoundSet>>,
    /// From offset 0 to the last byte that was pushed for its stages.
    pub push_constants: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct BoundSet {
    pub pipeline_layout: Id,
    pub source: SetSource,
}

#[derive(Clone, Debug)]
pub enum SetSource {
    Allocated {
        set: Id,
        dynamic_offsets: Vec<u32>,
    },
    Pushed(SetContents),
    DescriptorBuffer {
        address: u64,
    },
    /// Its layout holds all that it has.
    EmbeddedSamplers,
}

#[derive(Clone, Copy, Debug)]
pub struct BufferRange {
    pub buffer: Id,
    pub offset: u64,
    /// `u64::MAX` runs to the end.
    pub size: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct IndexBuffer {
    pub range: BufferRange,
    pub index_type: u32,
}

impl<'a> BoundState<'a> {
    pub fn point(&self, work: Work) -> &BindPoint {
        &self.points[work as usize]
    }

    /// The number and the address of each set that the arguments of a `vkCmdSetDescriptorBufferOffsetsEXT` place.
    pub fn set_addresses(&self, arguments: Value<'_>) -> Vec<(usize, u64)> {
        let start = |index: Value| self.descriptor_buffers.get(index.u32() as usize).copied().unwrap_or(0);
        let places = arguments.get(f::pBufferIndices).iter().zip(arguments.get(f::pOffsets).iter());
        let addresses = places.map(|(index, offset)| start(index).wrapping_add(offset.u64()));
        (arguments.get(f::firstSet).u32() as usize..).zip(addresses).collect()
    }

    pub(crate) fn apply(&mut self, capture: &Capture, call: Call<'a>) {
        use Command::*;
        match call.command() {
            vkCmdBindPipeline => {
                for point in self.points_named(call.arguments()) {
                    point.pipeline = call.get(f::pipeline).handle();
                    point.shader_objects.clear();
                }
            }
            vkCmdBindShadersEXT => self.bind_shaders(call),
            vkCmdBindDescriptorSets | vkCmdBindDescriptorSets2 => {
                let arguments = transfer_arguments(call);
                self.points_named(arguments).for_each(|point| point.bind_sets(capture, arguments));
            }
            vkCmdPushDescriptorSet | vkCmdPushDescriptorSet2 => {
                let arguments = transfer_arguments(call);
                self.points_named(arguments).for_each(|point| point.push_set(capture, arguments));
            }
            vkCmdSetDescriptorBufferOffsetsEXT | vkCmdSetDescriptorBufferOffsets2EXT => {
                let arguments = transfer_arguments(call);
                let sets = self.set_addresses(arguments);
                for point in self.points_named(arguments) {
                    for &(number, address) in &sets {
                        point.put_set(number, arguments, SetSource::DescriptorBuffer { address });
                    }
                }
            }
            vkCmdBindDescriptorBuffersEXT => {
                self.descriptor_buffers =
                    call.get(f::pBindingInfos).iter().map(|it| it.get(f::address).u64()).collect();
            }
            vkCmdBindDescriptorBufferEmbeddedSamplersEXT | vkCmdBindDescriptorBufferEmbeddedSamplers2EXT => {
                let arguments = transfer_arguments(call);
                let number = arguments.get(f::set).u32() as usize;
                self.points_named(arguments).for_each(|it| it.put_set(number, arguments, SetSource::EmbeddedSamplers));
            }
            vkCmdPushConstants | vkCmdPushConstants2 => {
                let arguments = transfer_arguments(call);
                self.points_named(arguments).for_each(|point| point.push_bytes(arguments));
            }
            vkCmdPushDataEXT => self.points.iter_mut().for_each(|point| point.push_bytes(call.get(f::pPushDataInfo))),
            vkCmdBindIndexBuffer | vkCmdBindIndexBuffer2 => {
                let range = buffer_range(call.get(f::buffer), call.get(f::offset), call.get(f::size));
                self.index_buffer = Some(IndexBuffer { range, index_type: call.get(f::indexType).u32() });
            }
            vkCmdBindVertexBuffers | vkCmdBindVertexBuffers2 => {
                bind_buffers(&mut self.vertex_buffers, call);
                for (binding, stride) in (call.get(f::firstBinding).u32() as usize..).zip(call.get(f::pStrides).iter())
                {
                    put(&mut self.vertex_strides, binding, Some(stride.u64()));
                }
            }
            vkCmdSetVertexInputEXT => {
                for binding in call.get(f::pVertexBindingDescriptions).iter() {
                    let (number, stride) = (binding.get(f::binding).u32(), binding.get(f::stride).u64());
                    put(&mut self.vertex_strides, number as usize, Some(stride));
                }
                self.dynamic.apply(call);
            }
            vkCmdBindTransformFeedbackBuffersEXT => bind_buffers(&mut self.stream_out_buffers, call),
            vkCmdBeginTransformFeedbackEXT => self.is_streaming_out = true,
            vkCmdEndTransformFeedbackEXT => self.is_streaming_out = false,
            _ => self.dynamic.apply(call),
        }
    }

    /// Binds a graphics pipeline or shader object.
    pub(crate) fn bind_for_draws(&mut self, capture: &Capture, holder: Id) {
        let point = &mut self.points[Work::Draw as usize];
        match capture.object_of(framelight_schema::Handle::ShaderEXT, holder) {
            Some(_) => point.shader_objects.extend(capture.stages(holder).iter().map(|it| (it.stage, holder))),
            None => point.pipeline = holder,
        }
    }

    /// The bind points that a command names, by `pipelineBindPoint` or by `stageFlags`.
    fn points_named(&mut self, arguments: Value<'_>) -> impl Iterator<Item = &mut BindPoint> {
        let mut named = [false; 3];
        match arguments.get(f::pipelineBindPoint).present().map(|point| vk::PipelineBindPoint::from_raw(point.i32())) {
            Some(vk::PipelineBindPoint::GRAPHICS) => named[Work::Draw as usize] = true,
            Some(vk::PipelineBindPoint::COMPUTE) => named[Work::Dispatch as usize] = true,
            Some(vk::PipelineBindPoint::RAY_TRACING_KHR) => named[Work::TraceRays as usize] = true,
            Some(_) => {}
            None => {
                stages_in(arguments.get(f::stageFlags).u32()).for_each(|stage| named[work_of(stage) as usize] = true)
            }
        }
        self.points.iter_mut().zip(named).filter_map(|(point, is_named)| is_named.then_some(point))
    }

    fn bind_shaders(&mut self, call: Call<'_>) {
        for (index, stage) in call.get(f::pStages).iter().enumerate() {
            let Some(stage) = stage_of(stage.u32()) else { continue };
            let point = &mut self.points[work_of(stage) as usize];
            point.pipeline = 0;
            point.shader_objects.insert(stage, call.get(f::pShaders).at(index).handle());
        }
    }
}

impl BindPoint {
    fn put_set(&mut self, number: usize, arguments: Value<'_>, source: SetSource) {
        put(&mut self.sets, number, Some(BoundSet { pipeline_layout: arguments.get(f::layout).handle(), source }));
    }

    fn bind_sets(&mut self, capture: &Capture, arguments: Value<'_>) {
        let sets = arguments.get(f::pDescriptorSets);
        let mut offsets = arguments.get(f::pDynamicOffsets).iter().map(Value::u32);
        for (number, set) in (arguments.get(f::firstSet).u32() as usize..).zip(sets.iter().map(Value::handle)) {
            let count = match offsets.len() {
                _ if set == 0 => 0,
                left if left == 0 || sets.len() == 1 => left,
                _ => SetLayout::in_pipeline_layout(capture, arguments.get(f::layout).handle(), number as u32)
                    .map_or(0, |layout| layout.dynamic_count() as usize),
            };
            let dynamic_offsets = offsets.by_ref().take(count).collect();
            self.put_set(number, arguments, SetSource::Allocated { set, dynamic_offsets });
        }
    }

    fn push_set(&mut self, capture: &Capture, arguments: Value<'_>) {
        let (number, pipeline_layout) = (arguments.get(f::set).u32(), arguments.get(f::layout).handle());
        let empty = || {
            let layout = SetLayout::in_pipeline_layout(capture, pipeline_layout, number).unwrap_or_default();
            SetContents::new(&layout, 0)
        };
        let mut contents = match self.sets.get_mut(number as usize).and_then(Option::take) {
            Some(BoundSet { pipeline_layout: old, source: SetSource::Pushed(kept) }) if old == pipeline_layout => kept,
            // What was pushed earlier stays, as long as the layouts are compatible.
            Some(BoundSet { source: SetSource::Pushed(kept), .. }) => {
                let fresh = empty();
                let shape =
                    |set: &SetContents| set.bindings.iter().map(|b| (b.binding, b.kind, b.count)).collect::<Vec<_>>();
                if shape(&kept) == shape(&fresh) { kept } else { fresh }
            }
            _ => empty(),
        };
        arguments.get(f::pDescriptorWrites).iter().for_each(|write| contents.write(write, capture));
        self.put_set(number as usize, arguments, SetSource::Pushed(contents));
    }

    pub(crate) fn push_bytes(&mut self, arguments: Value<'_>) {
        let bytes = arguments.get(f::pValues).or(arguments.get(f::data).get(f::address)).bytes();
        let offset = arguments.get(f::offset).u32() as usize;
        let end = offset + bytes.len();
        if end <= MAX_PUSH_CONSTANT_BYTES {
            self.push_constants.resize(self.push_constants.len().max(end), 0);
            self.push_constants[offset..end].copy_from_slice(bytes);
        }
    }
}

pub(crate) fn work_of(stage: Stage) -> Work {
    match stage {
        Stage::Compute => Work::Dispatch,
        _ if stage < Stage::Compute => Work::Draw,
        _ => Work::TraceRays,
    }
}

pub(crate) fn pipeline_bind_point(work: Option<Work>) -> vk::PipelineBindPoint {
    match work {
        Some(Work::Dispatch) => vk::PipelineBindPoint::COMPUTE,
        Some(Work::TraceRays) => vk::PipelineBindPoint::RAY_TRACING_KHR,
        _ => vk::PipelineBindPoint::GRAPHICS,
    }
}

fn buffer_range(buffer: Value<'_>, offset: Value<'_>, size: Value<'_>) -> BufferRange {
    BufferRange {
        buffer: buffer.handle(),
        offset: offset.u64(),
        size: size.present().map_or(vk::WHOLE_SIZE, Value::u64),
    }
}

fn bind_buffers(slots: &mut Vec<Option<BufferRange>>, call: Call<'_>) {
    for (index, buffer) in call.get(f::pBuffers).iter().enumerate() {
        let range = buffer_range(buffer, call.get(f::pOffsets).at(index), call.get(f::pSizes).at(index));
        put(slots, call.get(f::firstBinding).u32() as usize + index, Some(range));
    }
}

fn put<T>(slots: &mut Vec<Option<T>>, index: usize, value: Option<T>) {
    if index < MAX_SLOTS {
        slots.resize_with(slots.len().max(index + 1), || None);
        slots[index] = value;
    }
}
