//! A Vulkan 1.4 program. Patches in their `patch_color`, drawn with:
//!
//! 0. and 1. linked shader objects, as in `dynamic-state`
//! 2. task and mesh shaders
//! 3. the `...2` commands that bind sets, constants and indices
//! 4. and 5. those that push descriptors, without and with a template
//! 6. a secondary command buffer that another one executes

use super::SIZE;
use super::dynamic_state::{draw_with_dynamic_state, dynamic_quads};
use crate::Options;
use crate::harness::layouts::{PUSH_RANGE, binding};
use crate::harness::patches::{WRONG, patch_color, patch_paint};
use crate::harness::recipe::{ATTRIBUTES, FLAT, QUAD, Recipe, UNIFORM, VARYING};
use crate::harness::{BLACK, Descriptor, Gpu, Needs, Quad, Stage, Target, spirv_words};
use ash::vk::{self, BufferUsageFlags as Usage, DescriptorType as Type, ShaderStageFlags as Stages};
use ash::{ext, khr};
use std::ffi::{CStr, CString};

pub fn run(options: &Options) {
    let mut objects = vk::PhysicalDeviceShaderObjectFeaturesEXT::default().shader_object(true);
    let mut mesh = vk::PhysicalDeviceMeshShaderFeaturesEXT::default().mesh_shader(true).task_shader(true);
    let mut fifth = vk::PhysicalDeviceMaintenance5FeaturesKHR::default().maintenance5(true);
    let mut sixth = vk::PhysicalDeviceMaintenance6FeaturesKHR::default().maintenance6(true);
    let nested = vk::PhysicalDeviceNestedCommandBufferFeaturesEXT::default().nested_command_buffer(true);
    let mut nested = nested.nested_command_buffer_rendering(true);
    let needs = Needs {
        version: Some(vk::make_api_version(0, 1, 4, 0)),
        extensions: &[
            ext::shader_object::NAME,
            ext::mesh_shader::NAME,
            ext::nested_command_buffer::NAME,
            khr::push_descriptor::NAME,
        ],
        vulkan13: vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true),
        more: vec![&mut objects, &mut mesh, &mut fifth, &mut sixth, &mut nested],
        ..Needs::default()
    };
    let mut gpu = Gpu::new(options, needs);
    gpu.dynamic_rendering = true;
    let (gpu, device) = (&gpu, &gpu.device);
    let core = |name: &CStr| {
        let name = CString::new(name.to_str().unwrap().trim_end_matches("KHR")).unwrap();
        call!(gpu.instance.get_device_proc_addr(device.handle(), name.as_ptr())).map_or(std::ptr::null(), |it| it as _)
    };
    let (fifth, sixth) = (khr::maintenance5::DeviceFn::load(core), khr::maintenance6::DeviceFn::load(core));
    let objects = ext::shader_object::Device::new(&gpu.instance, device);
    let mesh = ext::mesh_shader::Device::new(&gpu.instance, device);
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(gpu, &color, None, Some(BLACK));
    let shaders = linked_shaders(gpu, &objects);
    let vertices = gpu.buffer("vertices", Usage::VERTEX_BUFFER, &[0u8; 5 * 6 * 32]);
    let indices = gpu.buffer("indices", Usage::INDEX_BUFFER, &[9u16, 0, 1, 2, 3, 4, 5]);
    let paints = gpu.buffer("paints", Usage::UNIFORM_BUFFER, &[0u8; 3 * 256]);
    let set = gpu.set(&[Descriptor::Uniform(&paints, 0)]);
    let bindings = [binding(0, Type::UNIFORM_BUFFER, 1)];
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    let pushed_set = gpu.set_layout(info.flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR));
    let [layout, pushed] = [set.layout, pushed_set].map(|set| gpu.layout(&[set]));
    let [by_set, by_push] =
        [layout, pushed].map(|it| Recipe { stages: &[QUAD, UNIFORM], ..Recipe::new(&target, it) }.build(gpu));
    let flat = Recipe::new(&target, layout).build(gpu);
    let stages = &[(Stages::TASK_EXT, spirv!("quad.task")), (Stages::MESH_EXT, spirv!("quad.mesh")), FLAT];
    let meshes = Recipe { stages, ..Recipe::new(&target, layout) }.build(gpu);
    let entries =
        [vk::DescriptorUpdateTemplateEntry::default().descriptor_type(Type::UNIFORM_BUFFER).descriptor_count(1)];
    let info =
        vk::DescriptorUpdateTemplateCreateInfo::default().pipeline_layout(pushed).descriptor_update_entries(&entries);
    let info = info.template_type(vk::DescriptorUpdateTemplateType::PUSH_DESCRIPTORS_KHR);
    let template = call!(device.create_descriptor_update_template(&info, None));
    let template = gpu.own(template, ash::Device::destroy_descriptor_update_template);
    let [outer, inner] = [(); 2].map(|()| gpu.secondary());

    let mut stage = Stage::new(gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let (commands, raw, number) = (frame.commands, frame.commands.raw, frame.number);
        vertices.write(0, &dynamic_quads(&color, number).map(Quad::vertices));
        (0..3).for_each(|slot| paints.write(slot as usize * 256, &patch_paint(3 + slot, number)));
        target.pass(commands, || {
            call!(objects.cmd_bind_shaders(raw, &[Stages::VERTEX, Stages::FRAGMENT], &shaders));
            call!((objects.fp().cmd_bind_shaders_ext)(
                raw,
                2,
                [Stages::TASK_EXT, Stages::MESH_EXT].as_ptr(),
                std::ptr::null()
            ));
            draw_with_dynamic_state(commands, &color, vertices.raw);

            commands.use_pipeline(meshes);
            commands.cover(&color);
            commands.push_quad(layout, Quad::patch(&color, 2, patch_color(2, number)));
            call!(mesh.cmd_draw_mesh_tasks(raw, 1, 1, 1));

            commands.use_pipeline(by_set);
            let (sets, quad) = ([set.raw], Quad::patch(&color, 3, WRONG));
            let info = vk::BindDescriptorSetsInfoKHR::default().stage_flags(Stages::FRAGMENT).layout(layout);
            call!((sixth.cmd_bind_descriptor_sets2_khr)(raw, &info.descriptor_sets(&sets)));
            let info = vk::PushConstantsInfoKHR::default().stage_flags(Stages::ALL).layout(layout);
            call!((sixth.cmd_push_constants2_khr)(raw, &info.values(bytemuck::bytes_of(&quad))));
            call!((fifth.cmd_bind_index_buffer2_khr)(raw, indices.raw, 2, 12, vk::IndexType::UINT16));
            call!(device.cmd_draw_indexed(raw, 6, 1, 0, 0, 0));

            commands.use_pipeline(by_push);
            let ranges = [256, 512].map(|offset| vk::DescriptorBufferInfo { buffer: paints.raw, offset, range: 16 });
            let writes =
                [vk::WriteDescriptorSet::default().descriptor_type(Type::UNIFORM_BUFFER).buffer_info(&ranges[..1])];
            let info = vk::PushDescriptorSetInfoKHR::default().stage_flags(Stages::FRAGMENT).layout(pushed);
            call!((sixth.cmd_push_descriptor_set2_khr)(raw, &info.descriptor_writes(&writes)));
            commands.draw_patch(pushed, Quad::patch(&color, 4, WRONG));
            let info = vk::PushDescriptorSetWithTemplateInfoKHR::default().descriptor_update_template(template);
            call!((sixth.cmd_push_descriptor_set_with_template2_khr)(
                raw,
                &info.layout(pushed).data((&raw const ranges[1]).cast())
            ));
            commands.draw_patch(pushed, Quad::patch(&color, 5, WRONG));
        });

        let (no_pass, no_flags) = Default::default();
        gpu.record_inside(inner, no_pass, no_flags, |commands| {
            commands.cover(&color);
            commands.use_pipeline(flat);
            commands.draw_patch(layout, Quad::patch(&color, 6, patch_color(6, number)));
        });
        gpu.record_inside(outer, no_pass, no_flags, |_| call!(device.cmd_execute_commands(outer, &[inner])));
        commands.memory_barrier();
        let info = vk::RenderingInfo::default().flags(vk::RenderingFlags::CONTENTS_SECONDARY_COMMAND_BUFFERS);
        commands.rendering(color.view, info.render_area(color.area()), false, || {
            call!(device.cmd_execute_commands(raw, &[outer]))
        });
        stage.end(&frame);
    }
}

fn linked_shaders(gpu: &Gpu, objects: &ash::ext::shader_object::Device) -> Vec<vk::ShaderEXT> {
    let codes = [ATTRIBUTES, VARYING].map(|(_, code)| spirv_words(code));
    let info = vk::ShaderCreateInfoEXT::default().flags(vk::ShaderCreateFlagsEXT::LINK_STAGE).name(c"main");
    let info = info.code_type(vk::ShaderCodeTypeEXT::SPIRV).push_constant_ranges(&PUSH_RANGE);
    let infos = [
        info.stage(Stages::VERTEX).next_stage(Stages::FRAGMENT).code(bytemuck::cast_slice(&codes[0])),
        info.stage(Stages::FRAGMENT).code(bytemuck::cast_slice(&codes[1])),
    ];
    let shaders = call!(objects.create_shaders(&infos, None)).unwrap();
    let (objects, doomed) = (objects.clone(), shaders.clone());
    gpu.at_end(move |_| doomed.into_iter().for_each(|shader| call!(objects.destroy_shader(shader, None))));
    shaders
}
