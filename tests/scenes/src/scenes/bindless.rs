//! Patches whose `patch_color` comes from a large, partly bound array of variable size, whose element:
//!
//! 0. was written before frame 0, next to one whose buffer range is never read
//! 1. is written after the set is bound, and after the draw is recorded
//! 2. is mutable: it is written as a uniform buffer, and then copied over from a storage buffer in a host-only set

use super::SIZE;
use crate::Options;
use crate::harness::layouts::binding;
use crate::harness::patches::{WRONG, patch_paint};
use crate::harness::recipe::{QUAD, Recipe};
use crate::harness::{BLACK, Gpu, Needs, Quad, Stage, Target, normalised};
use ash::vk::{self, DescriptorBindingFlags as Flags, DescriptorType as Type};
use ash::vk::{DescriptorPoolCreateFlags as Pool, DescriptorSetLayoutCreateFlags as Layout};

pub fn run(options: &Options) {
    let mut indexing = vk::PhysicalDeviceDescriptorIndexingFeatures::default()
        .runtime_descriptor_array(true)
        .descriptor_binding_partially_bound(true)
        .descriptor_binding_variable_descriptor_count(true)
        .descriptor_binding_storage_buffer_update_after_bind(true);
    let mut mutable = vk::PhysicalDeviceMutableDescriptorTypeFeaturesEXT::default().mutable_descriptor_type(true);
    let needs = Needs {
        extensions: &[ash::ext::mutable_descriptor_type::NAME],
        features: vk::PhysicalDeviceFeatures::default().shader_storage_buffer_array_dynamic_indexing(true),
        more: vec![&mut indexing, &mut mutable],
        ..Needs::default()
    };
    let gpu = &Gpu::new(options, needs);
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(gpu, &color, None, Some(BLACK));
    let usage = vk::BufferUsageFlags::UNIFORM_BUFFER | vk::BufferUsageFlags::STORAGE_BUFFER;
    let paints = gpu.buffer("paints", usage, &[normalised(WRONG); 16 * 8]);
    let make = |kind, flags, (layout, pool)| {
        let (bindings, flags) = ([binding(0, kind, 1000)], [flags | Flags::VARIABLE_DESCRIPTOR_COUNT]);
        let mut flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
        let types = [Type::UNIFORM_BUFFER, Type::STORAGE_BUFFER];
        let lists = [vk::MutableDescriptorTypeListEXT::default().descriptor_types(&types)];
        let mut lists = vk::MutableDescriptorTypeCreateInfoEXT::default().mutable_descriptor_type_lists(&lists);
        let info = vk::DescriptorSetLayoutCreateInfo::default().flags(layout).bindings(&bindings).push_next(&mut flags);
        let layout = gpu.set_layout(if kind == Type::MUTABLE_EXT { info.push_next(&mut lists) } else { info });
        (layout, gpu.allocate_set(layout, &bindings, vk::DescriptorPoolCreateInfo::default().flags(pool), Some(100)))
    };
    let late = (Layout::UPDATE_AFTER_BIND_POOL, Pool::UPDATE_AFTER_BIND);
    let plain = make(Type::STORAGE_BUFFER, Flags::PARTIALLY_BOUND | Flags::UPDATE_AFTER_BIND, late);
    let mutable = make(Type::MUTABLE_EXT, Flags::PARTIALLY_BOUND, Default::default());
    let (_, source) = make(Type::MUTABLE_EXT, Flags::empty(), (Layout::HOST_ONLY_POOL_EXT, Pool::HOST_ONLY_EXT));
    let stages = &[QUAD, (vk::ShaderStageFlags::FRAGMENT, spirv!("indexed.frag"))];
    let [plain, mutable] = [plain, mutable].map(|(layout, set)| {
        let layout = gpu.layout(&[layout]);
        (set, layout, Recipe { stages, ..Recipe::new(&target, layout) }.build(gpu))
    });
    let write = |set, element, kind, slot: u64| {
        let range = [vk::DescriptorBufferInfo { buffer: paints.raw, offset: slot * 256, range: 16 }];
        let write = vk::WriteDescriptorSet::default().dst_set(set).dst_array_element(element);
        call!(gpu.device.update_descriptor_sets(&[write.descriptor_type(kind).buffer_info(&range)], &[]));
    };
    write(plain.0, 99, Type::STORAGE_BUFFER, 0);
    write(plain.0, 98, Type::STORAGE_BUFFER, 7);
    (0..2).for_each(|element| write(source, element, Type::STORAGE_BUFFER, 3 + u64::from(element)));

    let mut stage = Stage::new(gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let (commands, turn) = (frame.commands, frame.number % 2);
        for (patch, slot) in [(0, 0), (1, 1 + turn), (2, 3 + turn)] {
            paints.write(slot as usize * 256, &patch_paint(patch, frame.number));
        }
        write(mutable.0, 7, Type::UNIFORM_BUFFER, 7);
        let copy = vk::CopyDescriptorSet::default().src_set(source).src_array_element(turn as u32).descriptor_count(1);
        call!(gpu.device.update_descriptor_sets(&[], &[copy.dst_set(mutable.0).dst_array_element(7)]));
        target.pass(commands, || {
            for (patch, ((set, layout, pipeline), element)) in (0..).zip([(plain, 99), (plain, 40), (mutable, 7)]) {
                commands.use_pipeline(pipeline);
                commands.use_set(layout, set, &[]);
                commands.draw_patch(layout, Quad { work: element, ..Quad::patch(&color, patch, WRONG) });
            }
        });
        write(plain.0, 40, Type::STORAGE_BUFFER, 1 + turn);
        stage.end(&frame);
    }
}
