//! Patches whose `patch_color` comes through a descriptor:
//!
//! 0. written in the frame before by a template, with a dynamic offset. The template's layout is used for nothing
//!    else, and is destroyed if validation, which cannot follow that, is off
//! 1. beside descriptors of a buffer, a view and a sampler that are destroyed
//! 2. in an inline uniform block, of which only the red changes after frame 0
//! 3. pushed, with junk in `dstSet`, before a push for compute to the same set number. Compute writes the colour
//! 4. pushed by a template, whose own pipeline layout is used for nothing else

use super::SIZE;
use crate::Options;
use crate::harness::layouts::binding;
use crate::harness::patches::{WRONG, patch_color, patch_paint};
use crate::harness::recipe::{QUAD, Recipe, UNIFORM};
use crate::harness::{BLACK, Descriptor, Gpu, Needs, Quad, Stage, Target, normalised};
use ash::vk::{self, DescriptorType as Type, Handle, PipelineBindPoint as Point};

/// What a template reads: the descriptor does not come first.
#[repr(C)]
struct Data(u64, vk::DescriptorBufferInfo);

pub fn run(options: &Options) {
    let vulkan13 = vk::PhysicalDeviceVulkan13Features::default().inline_uniform_block(true);
    let gpu =
        &Gpu::new(options, Needs { extensions: &[ash::khr::push_descriptor::NAME], vulkan13, ..Needs::default() });
    let (device, pusher) = (&gpu.device, ash::khr::push_descriptor::Device::new(&gpu.instance, &gpu.device));
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(gpu, &color, None, Some(BLACK));
    let usage = vk::BufferUsageFlags::UNIFORM_BUFFER | vk::BufferUsageFlags::STORAGE_BUFFER;
    let paints = gpu.buffer("paints", usage, &[normalised(WRONG); 16 * 8]);
    let computed = gpu.buffer("computed", usage, &normalised(WRONG));
    let slot = |slot: u64| vk::DescriptorBufferInfo { buffer: paints.raw, offset: slot * 256, range: 16 };
    let describe = |bindings| vk::DescriptorSetLayoutCreateInfo::default().bindings(bindings);
    let painter = |set_layout| {
        let layout = gpu.layout(&[set_layout]);
        (layout, Recipe { stages: &[QUAD, UNIFORM], ..Recipe::new(&target, layout) }.build(gpu))
    };

    let dynamic = [binding(0, Type::UNIFORM_BUFFER_DYNAMIC, 1)];
    let dynamic_layout = gpu.set_layout(describe(&dynamic));
    let dynamic_sets = [(); 2].map(|()| gpu.allocate_set(dynamic_layout, &dynamic, Default::default(), None));
    let twin = call!(device.create_descriptor_set_layout(&describe(&dynamic), None)).unwrap();
    let info = vk::DescriptorUpdateTemplateCreateInfo::default().descriptor_set_layout(twin);
    let set_template = template(gpu, info, Type::UNIFORM_BUFFER_DYNAMIC);
    let destroy = move |gpu: &Gpu| call!(gpu.device.destroy_descriptor_set_layout(twin, None));
    if options.validation {
        gpu.at_end(destroy)
    } else {
        destroy(gpu)
    }
    // The slots go round by three and the sets by two, so an old descriptor shows.
    let prepare = |frame: u64| {
        let (set, data) = (dynamic_sets[frame as usize % 2], Data(0, slot(frame % 3)));
        call!(device.update_descriptor_set_with_template(set, set_template, (&raw const data).cast()));
    };
    prepare(0);

    let doomed = gpu.unowned_texture("doomed", 4, None);
    // Debian's lavapipe reads every descriptor that a graphics stage could, so the stale ones are for compute.
    let unused = |number, kind| binding(number, kind, 1).stage_flags(vk::ShaderStageFlags::COMPUTE);
    let mixed =
        [binding(0, Type::UNIFORM_BUFFER, 1), unused(1, Type::COMBINED_IMAGE_SAMPLER), unused(2, Type::STORAGE_BUFFER)];
    let stale_layout = gpu.set_layout(describe(&mixed));
    let stale = gpu.allocate_set(stale_layout, &mixed, Default::default(), None);
    let sampler = call!(device.create_sampler(&Default::default(), None)).unwrap();
    let image = [vk::DescriptorImageInfo { sampler, image_view: doomed.view, image_layout: vk::ImageLayout::GENERAL }];
    let buffer = call!(device.create_buffer(&vk::BufferCreateInfo::default().size(16).usage(usage), None)).unwrap();
    let memory = call!(device.get_buffer_memory_requirements(buffer));
    let allocation = vk::MemoryAllocateInfo::default().allocation_size(memory.size);
    let allocation = allocation.memory_type_index(memory.memory_type_bits.trailing_zeros());
    let memory = call!(device.allocate_memory(&allocation, None)).unwrap();
    call!(device.bind_buffer_memory(buffer, memory, 0)).unwrap();
    let whole = |buffer| [vk::DescriptorBufferInfo { buffer, offset: 0, range: 16 }];
    let (write, live, range) = (vk::WriteDescriptorSet::default().dst_set(stale), [slot(4)], whole(buffer));
    let writes = [
        write.descriptor_type(Type::UNIFORM_BUFFER).buffer_info(&live),
        write.dst_binding(1).descriptor_type(Type::COMBINED_IMAGE_SAMPLER).image_info(&image),
        write.dst_binding(2).descriptor_type(Type::STORAGE_BUFFER).buffer_info(&range),
    ];
    call!(device.update_descriptor_sets(&writes, &[]));
    doomed.destroy(gpu);
    call!(device.destroy_sampler(sampler, None));
    call!(device.destroy_buffer(buffer, None));
    [memory, doomed.memory].into_iter().for_each(|memory| call!(device.free_memory(memory, None)));

    let inline = [binding(0, Type::INLINE_UNIFORM_BLOCK, 16)];
    let inline_layout = gpu.set_layout(describe(&inline));
    let mut blocks = vk::DescriptorPoolInlineUniformBlockCreateInfo::default().max_inline_uniform_block_bindings(1);
    let inline_set =
        gpu.allocate_set(inline_layout, &inline, vk::DescriptorPoolCreateInfo::default().push_next(&mut blocks), None);

    let (uniform, storage) = ([binding(0, Type::UNIFORM_BUFFER, 1)], [binding(0, Type::STORAGE_BUFFER, 1)]);
    let [pushed_uniform, pushed_storage] = [&uniform, &storage]
        .map(|it| gpu.set_layout(describe(it).flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR)));
    let mut for_compute = gpu.set(&[Descriptor::Storage(&computed)]);
    for_compute.layout = pushed_storage;
    let compute = gpu.compute_pipeline("paint", spirv!("paint.comp"), &for_compute);
    let info = vk::DescriptorUpdateTemplateCreateInfo::default().pipeline_layout(gpu.layout(&[pushed_uniform]));
    let info = info.template_type(vk::DescriptorUpdateTemplateType::PUSH_DESCRIPTORS_KHR);
    let push_template = template(gpu, info, Type::UNIFORM_BUFFER);
    let painters = [dynamic_layout, stale_layout, inline_layout, pushed_uniform].map(painter);

    let mut stage = Stage::new(gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let (commands, number) = (frame.commands, frame.number);
        prepare(number + 1);
        for (slot, patch) in [(number as usize % 3 + 1, 0), (4, 1), (5, 4)] {
            paints.write(slot * 256, &patch_paint(patch, number));
        }
        let paint = patch_paint(2, number);
        let bytes = &bytemuck::bytes_of(&paint)[..if number == 0 { 16 } else { 4 }];
        let mut block = vk::WriteDescriptorSetInlineUniformBlock::default().data(bytes);
        let write = vk::WriteDescriptorSet::default().dst_set(inline_set).descriptor_type(Type::INLINE_UNIFORM_BLOCK);
        call!(device.update_descriptor_sets(&[write.descriptor_count(bytes.len() as u32).push_next(&mut block)], &[]));

        let (pushed, range) = (painters[3].0, whole(computed.raw));
        let write = vk::WriteDescriptorSet::default().dst_set(Handle::from_raw(0xdead_beef)).buffer_info(&range);
        for (point, layout, kind) in
            [(Point::GRAPHICS, pushed, Type::UNIFORM_BUFFER), (Point::COMPUTE, compute.layout, Type::STORAGE_BUFFER)]
        {
            call!(pusher.cmd_push_descriptor_set(commands.raw, point, layout, 0, &[write.descriptor_type(kind)]));
        }
        commands.memory_barrier();
        commands.bind(&compute, None);
        commands.push(&compute, &Quad::patch(&color, 3, patch_color(3, number)));
        call!(device.cmd_dispatch(commands.raw, 1, 1, 1));
        commands.memory_barrier();
        let draw = |patch, (layout, pipeline)| {
            commands.use_pipeline(pipeline);
            commands.draw_patch(layout, Quad::patch(&color, patch, WRONG));
        };
        target.pass(commands, || {
            draw(3, painters[3]);
            let data = Data(0, slot(5));
            call!(pusher.cmd_push_descriptor_set_with_template(
                commands.raw,
                push_template,
                pushed,
                0,
                (&raw const data).cast()
            ));
            draw(4, painters[3]);
            let sets: [(_, &[u32]); 3] = [(dynamic_sets[number as usize % 2], &[256]), (stale, &[]), (inline_set, &[])];
            for ((patch, (set, offsets)), painter) in (0..).zip(sets).zip(painters) {
                commands.use_set(painter.0, set, offsets);
                draw(patch, painter);
            }
        });
        stage.end(&frame);
    }
}

/// Reads a [`Data`].
fn template(gpu: &Gpu, info: vk::DescriptorUpdateTemplateCreateInfo, kind: Type) -> vk::DescriptorUpdateTemplate {
    let entry = vk::DescriptorUpdateTemplateEntry::default().descriptor_type(kind).descriptor_count(1);
    let entries = [entry.offset(std::mem::offset_of!(Data, 1)).stride(size_of::<Data>())];
    let created = call!(gpu.device.create_descriptor_update_template(&info.descriptor_update_entries(&entries), None));
    gpu.own(created, ash::Device::destroy_descriptor_update_template)
}
