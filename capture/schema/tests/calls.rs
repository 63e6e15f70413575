//! The tables and walkers, against ash's independent description of Vulkan.

use ash::vk;
use framelight_schema::{Call, Calls, Command, Entry, Handle, Struct, Verbatim, decode, encode, f};
use std::mem::offset_of;
use vk::Handle as _;

const JUNK: usize = 0x10;

fn address<T: ?Sized>(value: &T) -> u64 {
    std::ptr::from_ref(value).cast::<u8>() as u64
}

fn record(name: &str, arguments: &[u64]) -> Calls {
    let mut calls = Calls::default();
    // SAFETY: each test passes valid arguments.
    calls.record(unsafe { Call::from_program(Entry::from_name(name).unwrap(), arguments) }, &mut Verbatim);
    calls
}

fn pipeline_call() -> Calls {
    let data = [1, 2, 3, 4];
    let entries = [vk::SpecializationMapEntry { constant_id: 9, offset: 0, size: 4 }];
    let constants = vk::SpecializationInfo::default().data(&data).map_entries(&entries);
    let stages = [vk::PipelineShaderStageCreateInfo::default()
        .stage(vk::ShaderStageFlags::VERTEX)
        .module(vk::ShaderModule::from_raw(5))
        .name(c"main")
        .specialization_info(&constants)];
    let formats = [vk::Format::R8G8B8A8_SRGB];
    let mut rendering = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&formats);
    let viewport =
        vk::PipelineViewportStateCreateInfo { viewport_count: 1, p_viewports: JUNK as _, ..Default::default() };
    let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.5);
    let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&[vk::DynamicState::VIEWPORT]);
    let mut info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .viewport_state(&viewport)
        .rasterization_state(&raster)
        .dynamic_state(&dynamic)
        .layout(vk::PipelineLayout::from_raw(6))
        .push_next(&mut rendering);
    (info.p_tessellation_state, info.p_depth_stencil_state) = (JUNK as _, JUNK as _);
    record("vkCreateGraphicsPipelines", &[1, 0, 1, address(&info), JUNK as u64, address(&77u64)])
}

#[test]
fn layouts_agree_with_ash() {
    macro_rules! check {
        ($($ours:ident.$name:ident = $theirs:ident.$field:ident),* $(,)?) => {$(
            assert_eq!(Struct::$ours.size(), size_of::<vk::$theirs>(), stringify!($ours));
            assert_eq!(Struct::$ours.offset_of(f::$name), Some(offset_of!(vk::$theirs, $field)), stringify!($ours));
        )*};
    }
    check! {
        VkAccelerationStructureBuildGeometryInfoKHR.scratchData = AccelerationStructureBuildGeometryInfoKHR.scratch_data,
        VkAccelerationStructureGeometryKHR.flags = AccelerationStructureGeometryKHR.flags,
        VkBufferImageCopy2.imageExtent = BufferImageCopy2.image_extent,
        VkClearAttachment.clearValue = ClearAttachment.clear_value,
        VkComputePipelineCreateInfo.basePipelineIndex = ComputePipelineCreateInfo.base_pipeline_index,
        VkDebugUtilsLabelEXT.color = DebugUtilsLabelEXT.color,
        VkDescriptorGetInfoEXT.data = DescriptorGetInfoEXT.data,
        VkDescriptorUpdateTemplateEntry.stride = DescriptorUpdateTemplateEntry.stride,
        VkDeviceCreateInfo.pEnabledFeatures = DeviceCreateInfo.p_enabled_features,
        VkGraphicsPipelineCreateInfo.basePipelineIndex = GraphicsPipelineCreateInfo.base_pipeline_index,
        VkImageBlit.dstOffsets = ImageBlit.dst_offsets,
        VkImageCreateInfo.initialLayout = ImageCreateInfo.initial_layout,
        VkImageMemoryBarrier2.subresourceRange = ImageMemoryBarrier2.subresource_range,
        VkPhysicalDeviceLimits.nonCoherentAtomSize = PhysicalDeviceLimits.non_coherent_atom_size,
        VkPhysicalDeviceMemoryProperties.memoryHeaps = PhysicalDeviceMemoryProperties.memory_heaps,
        VkPhysicalDeviceProperties2.properties = PhysicalDeviceProperties2.properties,
        VkPipelineColorBlendStateCreateInfo.blendConstants = PipelineColorBlendStateCreateInfo.blend_constants,
        VkPipelineRasterizationLineStateCreateInfo.lineStipplePattern = PipelineRasterizationLineStateCreateInfoKHR.line_stipple_pattern,
        VkRenderingAttachmentInfo.clearValue = RenderingAttachmentInfo.clear_value,
        VkShaderCreateInfoEXT.pSpecializationInfo = ShaderCreateInfoEXT.p_specialization_info,
        VkSwapchainCreateInfoKHR.oldSwapchain = SwapchainCreateInfoKHR.old_swapchain,
        VkTransformMatrixKHR.matrix = TransformMatrixKHR.matrix,
        VkWriteDescriptorSet.pTexelBufferView = WriteDescriptorSet.p_texel_buffer_view,
        VkXlibSurfaceCreateInfoKHR.window = XlibSurfaceCreateInfoKHR.window,
    }
}

#[test]
fn a_copy_outlives_the_arguments_and_avoids_ignored_pointers() {
    let calls = pipeline_call();
    let call = calls.get(0).unwrap();
    let info = call.get(f::pCreateInfos).at(0);
    assert_eq!(info.get(f::pStages).get(f::pName).str(), "main");
    assert_eq!(info.get(f::pStages).get(f::pSpecializationInfo).get(f::pData).bytes(), [1, 2, 3, 4]);
    assert_eq!(info.get(f::pRasterizationState).get(f::lineWidth).f32(), 1.5);
    let formats = info.next(Struct::VkPipelineRenderingCreateInfo).get(f::pColorAttachmentFormats);
    assert_eq!(format!("{formats:?}"), "[VK_FORMAT_R8G8B8A8_SRGB]");
    assert!(info.get(f::pTessellationState).is_null() && info.get(f::pDepthStencilState).is_null());
    assert!(info.get(f::pViewportState).get(f::pViewports).is_null());
    assert_eq!(call.get(f::pAllocator).u64(), 0);
    assert_eq!(call.created().collect::<Vec<_>>(), [77]);
}

#[test]
fn handles_are_visited_and_mapped_but_outputs_are_not() {
    let mut mapped = Calls::default();
    mapped.push_mapped(pipeline_call().get(0).unwrap(), |_, handle| handle + 100);
    let mut seen = Vec::new();
    mapped.get(0).unwrap().arguments().visit_handles(&mut |kind, handle| seen.push((kind, handle)));
    assert_eq!(seen, [(Handle::Device, 101), (Handle::ShaderModule, 105), (Handle::PipelineLayout, 106)]);
    assert_eq!(mapped.get(0).unwrap().created().next(), Some(77));
}

#[test]
fn a_descriptor_type_picks_its_array() {
    let buffers = [vk::DescriptorBufferInfo::default().offset(256)];
    let mut write =
        vk::WriteDescriptorSet::default().descriptor_type(vk::DescriptorType::STORAGE_BUFFER).buffer_info(&buffers);
    (write.p_image_info, write.p_texel_buffer_view) = (JUNK as _, JUNK as _);
    let calls = record("vkUpdateDescriptorSets", &[1, 1, address(&write), 0, JUNK as u64]);
    let write = calls.get(0).unwrap().get(f::pDescriptorWrites);
    assert_eq!(write.get(f::pBufferInfo).get(f::offset).u64(), 256);
    assert!(write.get(f::pImageInfo).is_null());
}

#[test]
fn strided_arrays_are_packed() {
    let calls = record("vkCmdDrawMultiEXT", &[1, 2, address(&[10u32, 11, 0, 20, 21, 0]), 1, 0, 12]);
    let call = calls.get(0).unwrap();
    assert_eq!((call.get(f::pVertexInfo).at(1).get(f::firstVertex).u32(), call.get(f::stride).u32()), (20, 8));
}

fn build_call() -> Calls {
    let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default().max_vertex(41);
    let geometries = [vk::AccelerationStructureGeometryKHR::default()
        .geometry(vk::AccelerationStructureGeometryDataKHR { triangles }); 2];
    let info = vk::AccelerationStructureBuildGeometryInfoKHR::default().geometries(&geometries);
    let ranges = [3, 4].map(|count| vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(count));
    record("vkCmdBuildAccelerationStructuresKHR", &[1, 1, address(&info), address(&[address(&ranges)])])
}

#[test]
fn calls_survive_the_wire() {
    let (pipeline, build) = (pipeline_call(), build_call());
    let alias = record("vkCmdSetCullModeEXT", &[1, 2]);
    let calls: Vec<Call> = pipeline.iter().chain(build.iter()).chain(alias.iter()).collect();
    let decoded = decode(&encode(calls.iter().copied())).unwrap();
    assert_eq!(format!("{decoded:?}"), format!("{calls:?}"));
    let build = decoded.get(1).unwrap();
    assert_eq!(build.get(f::ppBuildRangeInfos).at(0).at(1).get(f::primitiveCount).u32(), 4);
    assert_eq!(build.get(f::pInfos).get(f::pGeometries).at(1).get(f::geometry).get(f::maxVertex).u32(), 41);
    let alias = decoded.get(2).unwrap();
    assert_eq!((alias.name(), alias.command()), ("vkCmdSetCullModeEXT", Command::vkCmdSetCullMode));
}

#[test]
fn damaged_bytes_are_refused_or_readable() {
    let bytes = encode(pipeline_call().iter().chain(build_call().iter()));
    for length in 0..bytes.len() {
        assert!(decode(&bytes[..length]).is_err(), "cut at {length}");
    }
    for position in 0..bytes.len() {
        for byte in [0, 1, 2, 0x7f, 0xff] {
            let mut damaged = bytes.clone();
            damaged[position] = byte;
            if let Ok(calls) = decode(&damaged) {
                assert!(format!("{calls:?}").starts_with('['));
            }
        }
    }
}

#[test]
fn edits_keep_a_call_whole() {
    let mut calls = record("vkCmdBindVertexBuffers", &[1, 0, 3, address(&[7u64, 8, 9]), address(&[70u64, 80, 90])]);
    calls.edit(0).retain(f::pBuffers, |_, buffer| buffer.handle() != 8);
    calls.edit(0).get(f::firstBinding).set(2);
    let call = calls.get(0).unwrap();
    assert_eq!((format!("{:?}", call.get(f::pOffsets)), call.get(f::firstBinding).u32()), ("[70, 90]".into(), 2));

    let mut calls = pipeline_call();
    calls.edit(0).get(f::pCreateInfos).remove_next(Struct::VkPipelineRenderingCreateInfo);
    assert_eq!(calls.get(0).unwrap().get(f::pCreateInfos).chain().count(), 0);
}
