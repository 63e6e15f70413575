//! The engine's own descriptor sets.

use super::{Gpu, Owned};
use crate::error::{During, Result};
use ash::vk;
use std::rc::Rc;

/// A descriptor set with one binding, for any stage unless it names them.
pub struct SingleSet {
    gpu: Rc<Gpu>,
    set: vk::DescriptorSet,
    kind: vk::DescriptorType,
    pub(super) layout: Owned,
    _pool: Owned,
}

impl SingleSet {
    pub fn new(gpu: &Rc<Gpu>, kind: vk::DescriptorType) -> Result<Self> {
        Self::with_sampler(gpu, kind, None)
    }

    pub fn with_sampler(gpu: &Rc<Gpu>, kind: vk::DescriptorType, immutable: Option<vk::Sampler>) -> Result<Self> {
        Self::create(gpu, kind, immutable, vk::ShaderStageFlags::ALL)
    }

    pub fn for_stages(gpu: &Rc<Gpu>, kind: vk::DescriptorType, stages: vk::ShaderStageFlags) -> Result<Self> {
        Self::create(gpu, kind, None, stages)
    }

    fn create(
        gpu: &Rc<Gpu>,
        kind: vk::DescriptorType,
        immutable: Option<vk::Sampler>,
        stages: vk::ShaderStageFlags,
    ) -> Result<Self> {
        /// A sampler that converts from YCbCr may take a descriptor for each plane.
        const MOST_PLANES: u32 = 3;
        let mut binding = vk::DescriptorSetLayoutBinding::default().descriptor_type(kind).descriptor_count(1);
        if immutable.is_some() {
            binding = binding.immutable_samplers(immutable.as_slice());
        }
        let bindings = [binding.stage_flags(stages)];
        let layout = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let sizes = [vk::DescriptorPoolSize { ty: kind, descriptor_count: MOST_PLANES }];
        let pool = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        // SAFETY: the pool has room for one set of the layout, and the descriptions outlive the calls.
        unsafe {
            let layout = gpu.own(gpu.device.create_descriptor_set_layout(&layout, None))?;
            let pool = gpu.own(gpu.device.create_descriptor_pool(&pool, None))?;
            let layouts = [layout.handle()];
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool.handle()).set_layouts(&layouts);
            let set = gpu.device.allocate_descriptor_sets(&info).during("allocating a descriptor set")?[0];
            Ok(Self { gpu: gpu.clone(), set, kind, layout, _pool: pool })
        }
    }

    pub(super) fn for_texture(gpu: &Rc<Gpu>, view: vk::ImageView) -> Result<Self> {
        let set = Self::new(gpu, vk::DescriptorType::SAMPLED_IMAGE)?;
        set.write(
            vk::WriteDescriptorSet::default().image_info(&[vk::DescriptorImageInfo::default()
                .image_view(view)
                .image_layout(vk::ImageLayout::GENERAL)]),
        );
        Ok(set)
    }

    /// No recorded command may have bound the set.
    pub fn write(&self, write: vk::WriteDescriptorSet) {
        // SAFETY: the set is not in use, and the write borrows what it points to.
        unsafe { self.gpu.device.update_descriptor_sets(&[write.dst_set(self.set).descriptor_type(self.kind)], &[]) }
    }

    pub fn layout(&self) -> vk::DescriptorSetLayout {
        self.layout.handle()
    }

    /// `layout` has this set's layout at `number`.
    pub fn bind(&self, point: vk::PipelineBindPoint, layout: vk::PipelineLayout, number: u32) {
        self.bind_at(point, layout, number, &[]);
    }

    /// A dynamic buffer takes an offset, which callers keep within it.
    pub fn bind_at(&self, point: vk::PipelineBindPoint, layout: vk::PipelineLayout, number: u32, offsets: &[u32]) {
        let commands = self.gpu.commands();
        // SAFETY: the set is alive and has been written.
        unsafe { self.gpu.device.cmd_bind_descriptor_sets(commands, point, layout, number, &[self.set], offsets) }
    }
}
