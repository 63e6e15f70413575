//! Which extensions a program is offered. One that only adds structs and commands needs no code of its own, so
//! this lists the exceptions.

use framelight_schema::Extension;

/// A reason, and the extensions that are hidden for it.
const HIDDEN: &[(&str, &[&str])] = &[
    (
        "only the KHR forms of acceleration structures and of ray-tracing pipelines are recorded",
        &[
            "VK_EXT_opacity_micromap",
            "VK_EXT_ray_tracing_invocation_reorder",
            "VK_NV_cluster_acceleration_structure",
            "VK_NV_partitioned_acceleration_structure",
            "VK_NV_ray_tracing",
            "VK_NV_ray_tracing_invocation_reorder",
            "VK_NV_ray_tracing_linear_swept_spheres",
            "VK_NV_ray_tracing_motion_blur",
        ],
    ),
    ("its descriptors are bytes that only one driver understands", &["VK_VALVE_descriptor_set_host_mapping"]),
    (
        "its commands are written by the GPU, out of the layer's sight",
        &[
            "VK_EXT_memory_decompression",
            "VK_NV_copy_memory_indirect",
            "VK_NV_device_generated_commands",
            "VK_NV_device_generated_commands_compute",
            "VK_NV_memory_decompression",
        ],
    ),
    ("it makes pipelines without their SPIR-V", &["VK_NV_glsl_shader", "VK_NVX_binary_import"]),
    ("its images are shown without a present", &["VK_KHR_shared_presentable_image"]),
    ("it makes several swapchains in one call", &["VK_KHR_display_swapchain"]),
    (
        "its work runs outside the graphics and compute pipelines",
        &[
            "VK_ARM_data_graph",
            "VK_ARM_tensors",
            "VK_HUAWEI_cluster_culling_shader",
            "VK_HUAWEI_subpass_shading",
            "VK_NV_cooperative_vector",
            "VK_NV_external_compute_queue",
            "VK_NV_optical_flow",
            "VK_NVX_image_view_handle",
            "VK_QCOM_data_graph_model",
            "VK_QCOM_tile_shading",
        ],
    ),
];

/// Why a program is not offered an extension, or `None` if it is.
pub fn hidden_reason(name: &str) -> Option<&'static str> {
    match HIDDEN.iter().find(|(_, names)| names.contains(&name)) {
        Some((reason, _)) => Some(reason),
        None if name.contains("_video_") => Some("video queues are not recorded"),
        None if Extension::named(name).is_none() => Some("this version of Framelight does not know it"),
        None => None,
    }
}
