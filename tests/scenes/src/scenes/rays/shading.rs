//! The picture, and the one set layout that the shaders share: the picture's buffer, and two top levels.

use super::super::SIZE;
use super::world::Structure;
use crate::harness::{Buffer, Commands, Gpu, Image};
use ash::vk::{self, DescriptorType as Type};

pub struct Shading<'a> {
    gpu: &'a Gpu,
    pub color: Image,
    pub picture: Buffer,
    pub set_layout: vk::DescriptorSetLayout,
    pub layout: vk::PipelineLayout,
}

impl<'a> Shading<'a> {
    pub fn new(gpu: &'a Gpu, flags: vk::DescriptorSetLayoutCreateFlags) -> Self {
        let device = &gpu.device;
        let binding = vk::DescriptorSetLayoutBinding::default().stage_flags(vk::ShaderStageFlags::ALL);
        let bindings = [
            binding.descriptor_type(Type::STORAGE_BUFFER).descriptor_count(1),
            binding.binding(1).descriptor_type(Type::ACCELERATION_STRUCTURE_KHR).descriptor_count(2),
        ];
        let info = vk::DescriptorSetLayoutCreateInfo::default().flags(flags).bindings(&bindings);
        let set_layout = gpu
            .own(call!(device.create_descriptor_set_layout(&info, None)), ash::Device::destroy_descriptor_set_layout);
        let constants = [vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::ALL, offset: 0, size: 16 }];
        let layouts = [set_layout];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts).push_constant_ranges(&constants);
        let layout = gpu.own(call!(device.create_pipeline_layout(&info, None)), ash::Device::destroy_pipeline_layout);
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::TRANSFER_SRC;
        let picture = gpu.buffer("picture", usage, &[0u32; (SIZE * SIZE) as usize]);
        Self { gpu, color: gpu.color_image("color", SIZE), picture, set_layout, layout }
    }

    pub fn empty_set(&self) -> vk::DescriptorSet {
        let sizes = [(Type::STORAGE_BUFFER, 1), (Type::ACCELERATION_STRUCTURE_KHR, 2)]
            .map(|(ty, descriptor_count)| vk::DescriptorPoolSize { ty, descriptor_count });
        let (device, info) = (&self.gpu.device, vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes));
        let pool =
            self.gpu.own(call!(device.create_descriptor_pool(&info, None)), ash::Device::destroy_descriptor_pool);
        let layouts = [self.set_layout];
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        call!(device.allocate_descriptor_sets(&info)).unwrap()[0]
    }

    pub fn picture_info(&self) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo { buffer: self.picture.raw, offset: 0, range: vk::WHOLE_SIZE }
    }

    pub fn with_writes(
        &self,
        set: vk::DescriptorSet,
        worlds: [Structure; 2],
        write: impl Fn(&[vk::WriteDescriptorSet]),
    ) {
        let (picture, worlds) = ([self.picture_info()], worlds.map(|world| world.raw));
        let mut worlds = vk::WriteDescriptorSetAccelerationStructureKHR::default().acceleration_structures(&worlds);
        let target = vk::WriteDescriptorSet::default().dst_set(set);
        let second = target.dst_binding(1).descriptor_type(Type::ACCELERATION_STRUCTURE_KHR).descriptor_count(2);
        write(&[target.descriptor_type(Type::STORAGE_BUFFER).buffer_info(&picture), second.push_next(&mut worlds)]);
    }

    pub fn stage(&self, stage: vk::ShaderStageFlags, code: &[u8]) -> vk::PipelineShaderStageCreateInfo<'static> {
        self.gpu.shader_stage(stage, code)
    }

    pub fn compute_pipeline(&self, code: &[u8]) -> vk::Pipeline {
        let info = vk::ComputePipelineCreateInfo::default().stage(self.stage(vk::ShaderStageFlags::COMPUTE, code));
        let made =
            call!(self.gpu.device.create_compute_pipelines(Default::default(), &[info.layout(self.layout)], None));
        self.gpu.own(Ok(made.unwrap()[0]), ash::Device::destroy_pipeline)
    }

    /// Runs a compute pipeline once for each pixel, and shows the picture.
    pub fn dispatch(&self, commands: Commands, pipeline: vk::Pipeline) {
        commands.memory_barrier();
        call!(self.gpu.device.cmd_bind_pipeline(commands.raw, vk::PipelineBindPoint::COMPUTE, pipeline));
        call!(self.gpu.device.cmd_dispatch(commands.raw, SIZE / 8, SIZE / 8, 1));
        self.show(commands);
    }

    pub fn show(&self, commands: Commands) {
        commands.memory_barrier();
        commands.copy_to_image(&self.picture, &self.color, 0, SIZE);
    }
}
