//! Layouts and descriptor sets of any shape.

use super::Gpu;
use ash::vk::{self, ShaderStageFlags as Stages};

pub const PUSH_RANGE: [vk::PushConstantRange; 1] =
    [vk::PushConstantRange { stage_flags: Stages::ALL, offset: 0, size: 64 }];

/// For all stages.
pub fn binding(number: u32, kind: vk::DescriptorType, count: u32) -> vk::DescriptorSetLayoutBinding<'static> {
    let binding = vk::DescriptorSetLayoutBinding::default().stage_flags(Stages::ALL);
    binding.binding(number).descriptor_type(kind).descriptor_count(count)
}

impl Gpu {
    /// With [`PUSH_RANGE`].
    pub fn layout(&self, sets: &[vk::DescriptorSetLayout]) -> vk::PipelineLayout {
        self.own(Ok(self.unowned_layout(sets)), ash::Device::destroy_pipeline_layout)
    }

    pub fn unowned_layout(&self, sets: &[vk::DescriptorSetLayout]) -> vk::PipelineLayout {
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(sets).push_constant_ranges(&PUSH_RANGE);
        call!(self.device.create_pipeline_layout(&info, None)).unwrap()
    }

    pub fn set_layout(&self, info: vk::DescriptorSetLayoutCreateInfo) -> vk::DescriptorSetLayout {
        let created = call!(self.device.create_descriptor_set_layout(&info, None));
        self.own(created, ash::Device::destroy_descriptor_set_layout)
    }

    /// From a pool of its own, which `pool` describes but for its sizes. `count` is that of a variable binding.
    pub fn allocate_set(
        &self,
        layout: vk::DescriptorSetLayout,
        bindings: &[vk::DescriptorSetLayoutBinding],
        pool: vk::DescriptorPoolCreateInfo,
        count: Option<u32>,
    ) -> vk::DescriptorSet {
        let size = |it: &vk::DescriptorSetLayoutBinding| vk::DescriptorPoolSize {
            ty: it.descriptor_type,
            descriptor_count: it.descriptor_count,
        };
        let sizes: Vec<_> = bindings.iter().map(size).collect();
        let pool = call!(self.device.create_descriptor_pool(&pool.max_sets(1).pool_sizes(&sizes), None));
        let (pool, layouts) = (self.own(pool, ash::Device::destroy_descriptor_pool), [layout]);
        let mut variable =
            vk::DescriptorSetVariableDescriptorCountAllocateInfo::default().descriptor_counts(count.as_slice());
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        let info = if count.is_some() { info.push_next(&mut variable) } else { info };
        call!(self.device.allocate_descriptor_sets(&info)).unwrap()[0]
    }
}
