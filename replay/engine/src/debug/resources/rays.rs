//! Ray queries, which the GPU answers in the replay's acceleration structures.

use super::Reader;
use crate::error::{Error, Result};
use crate::gpu::{Buffer, Gpu, Owned, Placement, Shader, SingleSet};
use ash::vk::{self, DescriptorType as Type};
use framelight_shader::patch::{RayAnswer, RayProbe, RayQuery, World};
use rustc_hash::FxHashMap;
use std::rc::Rc;

pub struct Tracer {
    gpu: Rc<Gpu>,
    pipelines: FxHashMap<RayProbe, Owned>,
    layout: Owned,
    sets: [SingleSet; 2],
    buffer: Buffer,
}

impl Reader<'_, '_> {
    pub(super) fn trace(&mut self, probe: &RayProbe, query: &RayQuery) -> Result<RayAnswer> {
        self.get_ready()?;
        let (structures, gpu) = (&self.replay.objects.structures, &self.replay.gpu);
        let id = match query.world {
            World::Bound(slot) => self.bound.textures.descriptor(slot).map(|it| it.resource),
            World::Addressed(0) => Some(0),
            World::Addressed(address) => structures.built_at(address),
        };
        let world = match id {
            Some(0) => gpu.traits.null_descriptors.then(vk::AccelerationStructureKHR::null),
            id => id.and_then(|id| structures.built(id)),
        };
        let world =
            world.ok_or_else(|| Error::Unsupported("it names no acceleration structure that has been built".into()))?;
        let tracer = match &mut self.replay.probes.tracer {
            Some(tracer) => tracer,
            none => none.insert(Tracer::new(gpu)?),
        };
        tracer.ask(probe, query, world)
    }
}

impl Tracer {
    fn new(gpu: &Rc<Gpu>) -> Result<Self> {
        let sets = [SingleSet::new(gpu, Type::STORAGE_BUFFER)?, SingleSet::new(gpu, Type::ACCELERATION_STRUCTURE_KHR)?];
        let buffer = gpu.buffer(RayQuery::MOST_BYTES, vk::BufferUsageFlags::STORAGE_BUFFER, Placement::Device)?;
        let whole = vk::DescriptorBufferInfo::default().buffer(buffer.handle()).range(vk::WHOLE_SIZE);
        sets[0].write(vk::WriteDescriptorSet::default().buffer_info(&[whole]));
        let layout = gpu.pipeline_layout(Default::default(), &sets.each_ref().map(SingleSet::layout), &[])?;
        Ok(Self { gpu: gpu.clone(), pipelines: FxHashMap::default(), layout, sets, buffer })
    }

    fn ask(&mut self, probe: &RayProbe, query: &RayQuery, world: vk::AccelerationStructureKHR) -> Result<RayAnswer> {
        let (gpu, point) = (&self.gpu, vk::PipelineBindPoint::COMPUTE);
        if !self.pipelines.contains_key(probe) {
            let shader = Shader::from_words(gpu, &probe.words())?;
            let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE);
            let stage = stage.module(shader.handle()).name(c"main");
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout.handle());
            // SAFETY: the layout has the probe's two sets, and the program's shader needed the same features.
            self.pipelines.insert(probe.clone(), unsafe { gpu.compute_pipeline(info) }?);
        }
        let worlds = [world];
        let mut worlds = vk::WriteDescriptorSetAccelerationStructureKHR::default().acceleration_structures(&worlds);
        self.sets[1].write(vk::WriteDescriptorSet::default().descriptor_count(1).push_next(&mut worlds));
        let words = query.words();
        // SAFETY: the words fit the buffer, which is smaller than the command's limit, and no pass is open.
        unsafe { gpu.device.cmd_update_buffer(gpu.commands(), self.buffer.handle(), 0, bytemuck::cast_slice(&words)) };
        gpu.barrier();
        (0..).zip(&self.sets).for_each(|(number, set)| set.bind(point, self.layout.handle(), number));
        // SAFETY: the pipeline's sets are bound, and the structure has been built.
        unsafe {
            gpu.device.cmd_bind_pipeline(gpu.commands(), point, self.pipelines[probe].handle());
            gpu.device.cmd_dispatch(gpu.commands(), 1, 1, 1);
        }
        Ok(bytemuck::pod_read_unaligned(&gpu.read_start(&self.buffer, size_of::<RayAnswer>() as u64)?))
    }
}
