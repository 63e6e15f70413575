//! Descriptor sets.

use super::resources::Buffer;
use super::{Gpu, Image};
use ash::vk;

#[derive(Clone, Copy)]
pub enum Descriptor<'a> {
    /// From this offset.
    Uniform(&'a Buffer, u64),
    Storage(&'a Buffer),
    /// With a sampler that takes the nearest texel.
    Texture(&'a Image),
    InputAttachment(&'a Image),
}

pub struct Set {
    pub raw: vk::DescriptorSet,
    pub layout: vk::DescriptorSetLayout,
    sampler: vk::Sampler,
}

impl Descriptor<'_> {
    fn stages(self) -> vk::ShaderStageFlags {
        if matches!(self, Self::InputAttachment(_)) {
            vk::ShaderStageFlags::FRAGMENT
        } else {
            vk::ShaderStageFlags::ALL
        }
    }

    fn kind(self) -> vk::DescriptorType {
        match self {
            Self::Uniform(..) => vk::DescriptorType::UNIFORM_BUFFER,
            Self::Storage(_) => vk::DescriptorType::STORAGE_BUFFER,
            Self::Texture(_) => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
            Self::InputAttachment(_) => vk::DescriptorType::INPUT_ATTACHMENT,
        }
    }
}

impl Gpu {
    /// A set with these at bindings 0, 1 and so on.
    pub fn set(&self, descriptors: &[Descriptor]) -> Set {
        let device = &self.device;
        let binding = vk::DescriptorSetLayoutBinding::default().descriptor_count(1);
        let bindings: Vec<_> = (0..)
            .zip(descriptors)
            .map(|(index, each)| binding.binding(index).descriptor_type(each.kind()).stage_flags(each.stages()))
            .collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let layout = self
            .own(call!(device.create_descriptor_set_layout(&info, None)), ash::Device::destroy_descriptor_set_layout);
        let sizes: Vec<_> =
            descriptors.iter().map(|each| vk::DescriptorPoolSize { ty: each.kind(), descriptor_count: 1 }).collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let pool = self.own(call!(device.create_descriptor_pool(&info, None)), ash::Device::destroy_descriptor_pool);
        let layouts = [layout];
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        let raw = call!(device.allocate_descriptor_sets(&info)).unwrap()[0];
        let sampler = self.own(call!(device.create_sampler(&Default::default(), None)), ash::Device::destroy_sampler);
        let set = Set { raw, layout, sampler };
        (0..).zip(descriptors).for_each(|(binding, &descriptor)| set.write(self, binding, descriptor));
        set
    }

    /// A set with one view in the general layout: sampled, with this sampler as an immutable one, or else for storage.
    pub fn image_set(&self, view: vk::ImageView, sampler: Option<vk::Sampler>) -> Set {
        use vk::DescriptorType as Type;
        let (device, ty) = (&self.device, sampler.map_or(Type::STORAGE_IMAGE, |_| Type::COMBINED_IMAGE_SAMPLER));
        let binding = vk::DescriptorSetLayoutBinding::default().descriptor_type(ty).descriptor_count(1);
        let binding = binding.stage_flags(vk::ShaderStageFlags::ALL);
        let bindings = [if sampler.is_some() { binding.immutable_samplers(sampler.as_slice()) } else { binding }];
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let layout = call!(device.create_descriptor_set_layout(&info, None));
        let layouts = [self.own(layout, ash::Device::destroy_descriptor_set_layout)];
        // A conversion may take a descriptor for each plane.
        let sizes = [vk::DescriptorPoolSize { ty, descriptor_count: 3 }];
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let pool = self.own(call!(device.create_descriptor_pool(&info, None)), ash::Device::destroy_descriptor_pool);
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        let raw = call!(device.allocate_descriptor_sets(&info)).unwrap()[0];
        let images = [vk::DescriptorImageInfo::default().image_view(view).image_layout(vk::ImageLayout::GENERAL)];
        let write = vk::WriteDescriptorSet::default().dst_set(raw).descriptor_type(ty).image_info(&images);
        call!(device.update_descriptor_sets(&[write], &[]));
        Set { raw, layout: layouts[0], sampler: sampler.unwrap_or_default() }
    }
}

impl Set {
    pub fn write(&self, gpu: &Gpu, binding: u32, descriptor: Descriptor) {
        let write = vk::WriteDescriptorSet::default().dst_set(self.raw).dst_binding(binding);
        let write = write.descriptor_type(descriptor.kind());
        let from =
            |buffer: &Buffer, offset| [vk::DescriptorBufferInfo { buffer: buffer.raw, offset, range: vk::WHOLE_SIZE }];
        let update = |write: vk::WriteDescriptorSet| call!(gpu.device.update_descriptor_sets(&[write], &[]));
        match descriptor {
            Descriptor::Uniform(buffer, offset) => update(write.buffer_info(&from(buffer, offset))),
            Descriptor::Storage(buffer) => update(write.buffer_info(&from(buffer, 0))),
            Descriptor::Texture(image) | Descriptor::InputAttachment(image) => {
                update(write.image_info(&[vk::DescriptorImageInfo {
                    sampler: self.sampler,
                    image_view: image.view,
                    image_layout: vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL,
                }]))
            }
        }
    }
}
