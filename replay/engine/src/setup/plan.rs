//! Which device to take, and which of the program's extensions and features it can have.

use super::Options;
use crate::error::{During, Error, Result};
use crate::gpu::{Gpu, Instance, Instruments, Traits};
use ash::vk;
use framelight_protocol::GPU_VARIABLE;
use framelight_schema::{Call, Calls, Extension, Struct, Value, f};
use framelight_state::gpus;
use framelight_state::saved::System;
use std::ffi::{CStr, CString};
use std::rc::Rc;

/// Parts of the names of extensions and feature structs that deal with windows, of which a replay has none.
const WINDOW_SYSTEM: [&str; 10] = [
    "swapchain",
    "_present",
    "display",
    "hdr_metadata",
    "full_screen",
    "low_latency",
    "debug_marker",
    "DevicePresent",
    "Swapchain",
    "ProtectedMemory",
];

/// Parts of the names of extensions and feature structs that change nothing that a replay computes.
const DISPENSABLE: &[&str] = &[
    "descriptor_buffer",
    "DescriptorBuffer",
    "EXT_device_generated_commands",
    "DeviceGeneratedCommandsFeaturesEXT",
    "KHR_copy_memory_indirect",
    "CopyMemoryIndirectFeaturesKHR",
    "external_",
    "drm",
    "queue_family_foreign",
    "memory_budget",
    "memory_priority",
    "MemoryPriority",
    "pageable",
    "Pageable",
    "calibrated_timestamps",
    "tooling_info",
    "driver_properties",
    "pci_bus_info",
    "global_priority",
    "GlobalPriority",
    "executable_properties",
    "ExecutableProperties",
    "device_fault",
    "DeviceFault",
    "diagnostic",
    "Diagnostics",
    "shader_module_identifier",
    "ShaderModuleIdentifier",
    "pipeline_binary",
    "PipelineBinary",
    "map_memory_placed",
    "MapMemoryPlaced",
];

/// The program's `vkCreateDevice`, cut down to what one device offers.
pub struct Plan {
    physical: vk::PhysicalDevice,
    pub traits: Traits,
    extensions: Vec<CString>,
    /// Holds the chain of feature structs.
    call: Calls,
    pub missing: Vec<String>,
}

impl Plan {
    pub fn best(instance: &Instance, device: Call, system: &System, options: &Options) -> Result<Self> {
        let all = crate::survey::named(instance, instance.physical_devices()?);
        let wanted = options.gpu.as_deref().unwrap_or_default();
        let chosen = gpus::chosen(&all, wanted);
        if chosen.is_empty() {
            return Err(Error::NoGpu(format!(
                "no GPU matches {wanted:?}, which was chosen for the replay. With --gpu, {GPU_VARIABLE} or \
                 File > Replay on, choose one by its number or name, from {}",
                gpus::listed(&all)
            )));
        }
        let plans = chosen.iter().filter_map(|(physical, name)| Self::new(instance, *physical, name, device, system));
        plans.min_by_key(|plan| plan.rank(system)).ok_or_else(|| {
            Error::NoGpu("no Vulkan device here can both draw and compute; install mesa-vulkan-drivers".into())
        })
    }

    fn new(
        instance: &Instance,
        physical: vk::PhysicalDevice,
        name: &str,
        original: Call,
        system: &System,
    ) -> Option<Self> {
        // SAFETY: queries on the instance's own physical device.
        let (properties, families) = unsafe {
            let raw = &instance.raw;
            (raw.get_physical_device_properties(physical), raw.get_physical_device_queue_family_properties(physical))
        };
        let needed = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let family = families.iter().position(|family| family.queue_flags.contains(needed))?;
        let traits = Traits {
            quirk_late_timestamps: name.starts_with("llvmpipe"),
            quirk_no_compute_queries: name.starts_with("llvmpipe")
                && vk::api_version_major(properties.driver_version) < 24,
            name: name.into(),
            properties,
            api_version: properties.api_version.min(instance.api_version),
            features: Default::default(),
            is_programs_own: (system.vendor_id, system.device_id, system.driver_version)
                == (properties.vendor_id, properties.device_id, properties.driver_version)
                && gpus::model(&system.gpu) == gpus::model(name),
            draw_parameters: false,
            adds_depth_clamp: false,
            transform_feedback: false,
            buffer_addresses: false,
            null_descriptors: false,
            queue_family: family as u32,
            timestamp_bits: families[family].timestamp_valid_bits,
            instruments: Default::default(),
        };
        let mut plan = Self { physical, traits, extensions: Vec::new(), call: Calls::default(), missing: Vec::new() };
        plan.call.push_mapped(original, |_, _| 0);
        plan.choose_extensions(instance, original.get(f::pCreateInfo));
        plan.choose_core_features(instance, original.get(f::pCreateInfo));
        plan.choose_chained_features(instance);
        plan.choose_instruments(instance);
        Some(plan)
    }

    /// Least is best: a device that can replay, the one that the program used, one like it, then the fastest kind.
    fn rank(&self, system: &System) -> (bool, bool, bool, bool, u32) {
        let properties = &self.traits.properties;
        let is_other = (properties.vendor_id, properties.device_id) != (system.vendor_id, system.device_id);
        let kind = match properties.device_type {
            vk::PhysicalDeviceType::DISCRETE_GPU => 0,
            vk::PhysicalDeviceType::CPU => 2,
            _ => 1,
        };
        (!self.missing.is_empty(), self.traits.name != system.gpu, !self.traits.is_programs_own, is_other, kind)
    }

    fn choose_extensions(&mut self, instance: &Instance, info: Value) {
        // SAFETY: a query on the instance's own physical device.
        let offered = unsafe { instance.raw.enumerate_device_extension_properties(self.physical) }.unwrap_or_default();
        let offered = |name: &str| {
            let mut names = offered.iter().filter_map(|extension| extension.extension_name_as_c_str().ok());
            names.find(|offered| offered.to_bytes() == name.as_bytes()).map(CStr::to_owned)
        };
        for name in info.get(f::ppEnabledExtensionNames).iter().map(Value::str) {
            match offered(&name) {
                _ if mentions(&name, &WINDOW_SYSTEM) => {}
                Some(name) => self.extensions.push(name),
                None if mentions(&name, DISPENSABLE) || is_core(&name, self.traits.api_version) => {}
                None => self.missing.push(name.into_owned()),
            }
        }
        // Pixel history orders the fragments of a multi-draw by their draw index.
        if let Some(name) = offered("VK_KHR_shader_draw_parameters") {
            self.extensions.push(name);
            self.traits.draw_parameters = true;
            let info = self.call.edit(0).get(f::pCreateInfo);
            info.next(Struct::VkPhysicalDeviceVulkan11Features).get(f::shaderDrawParameters).set(1);
        }
        // Meshes are read through it. A device with the extension must have the feature.
        if let Some(name) = offered("VK_EXT_transform_feedback") {
            self.extensions.push(name);
            self.traits.transform_feedback = true;
            let info = self.call.edit(0).get(f::pCreateInfo);
            info.next(Struct::VkPhysicalDeviceTransformFeedbackFeaturesEXT).get(f::transformFeedback).set(1);
        }
        self.extensions.sort();
        self.extensions.dedup();
    }

    fn choose_core_features(&mut self, instance: &Instance, info: Value) {
        let wanted = info.get(f::pEnabledFeatures).or(info.next(Struct::VkPhysicalDeviceFeatures2).get(f::features));
        // SAFETY: a query on the instance's own physical device.
        let offered = unsafe { instance.raw.get_physical_device_features(self.physical) };
        // SAFETY: that is the struct, and it has no pointers.
        let offered_fields = unsafe { Value::from_struct(Struct::VkPhysicalDeviceFeatures, &offered) };
        let mut enabled = [0; size_of::<vk::PhysicalDeviceFeatures>() / 4];
        for ((name, offered), enabled) in offered_fields.fields().zip(&mut enabled) {
            let helps_variants = matches!(
                name,
                f::fragmentStoresAndAtomics
                    | f::vertexPipelineStoresAndAtomics
                    | f::geometryShader
                    | f::depthClamp
                    | f::fillModeNonSolid
            );
            // Generated commands become indirect draws.
            let helps_lowering = matches!(name, f::multiDrawIndirect | f::drawIndirectFirstInstance);
            let counts = matches!(name, f::pipelineStatisticsQuery | f::occlusionQueryPrecise);
            *enabled =
                u32::from(offered.bool() && (wanted.get(name).bool() || helps_variants || helps_lowering || counts));
            if instance.judges_program() && !wanted.get(name).bool() {
                *enabled = 0;
            }
            // Sparse resources can be replayed as plain ones.
            if wanted.get(name).bool() && !offered.bool() && !name.as_str().starts_with("sparse") {
                self.missing.push(format!("{name:?}"));
            }
        }
        // SAFETY: the struct is nothing but this many `VkBool32`.
        self.traits.features = unsafe { std::mem::transmute::<[u32; _], vk::PhysicalDeviceFeatures>(enabled) };
        self.traits.adds_depth_clamp = offered.depth_clamp == vk::TRUE && !wanted.get(f::depthClamp).bool();
    }

    fn choose_chained_features(&mut self, instance: &Instance) {
        let mut info = self.call.edit(0).get(f::pCreateInfo);
        info.retain_next(|link| {
            let name = format!("{link:?}");
            name.contains("Features") && link != Struct::VkPhysicalDeviceFeatures2 && !mentions(&name, &WINDOW_SYSTEM)
        });
        let links: Vec<_> = info.read().chain().filter_map(Value::struct_name).collect();
        for link in links {
            let wanted = info.read().next(link);
            let offered = query_features(instance, self.physical, link, wanted.get(f::sType).u32());
            let is_offered = |name: f| link.offset_of(name).is_some_and(|offset| offered[offset / 4] != 0);
            let enabled = wanted.fields().filter(|(name, value)| !matches!(*name, f::sType | f::pNext) && value.bool());
            let (kept, lacking): (Vec<_>, Vec<_>) =
                enabled.map(|(name, _)| name).partition(|name: &f| is_offered(*name));
            self.traits.buffer_addresses |= kept.contains(&f::bufferDeviceAddress);
            self.traits.null_descriptors |= kept.contains(&f::nullDescriptor);
            for &name in &lacking {
                info.by_ref().next(link).get(name).set(0);
            }
            if kept.is_empty() {
                info.remove_next(link);
            }
            if !mentions(&format!("{link:?}"), DISPENSABLE) {
                self.missing.extend(lacking.iter().map(|name| format!("{name:?}")));
            }
        }
    }

    /// Takes up each way to count that the device offers. [`Self::create`] adds the feature structs of the first two.
    fn choose_instruments(&mut self, instance: &Instance) {
        // SAFETY: a query on the instance's own physical device.
        let offered = unsafe { instance.raw.enumerate_device_extension_properties(self.physical) }.unwrap_or_default();
        let has = |extension: &CStr, link: Struct, kind: vk::StructureType, feature: f| {
            offered.iter().any(|it| it.extension_name_as_c_str() == Ok(extension))
                && link.offset_of(feature).is_some_and(|offset| {
                    query_features(instance, self.physical, link, kind.as_raw() as u32)[offset / 4] != 0
                })
        };
        let (counters, executables, mesh) = (
            Struct::VkPhysicalDevicePerformanceQueryFeaturesKHR,
            Struct::VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR,
            Struct::VkPhysicalDeviceMeshShaderFeaturesEXT,
        );
        let mut info = self.call.edit(0).get(f::pCreateInfo);
        let instruments = Instruments {
            // A command buffer may hold only one pool of these, so a program that has its own keeps them.
            hardware_counters: info.read().next(counters).is_null()
                && has(
                    vk::KHR_PERFORMANCE_QUERY_NAME,
                    counters,
                    vk::StructureType::PHYSICAL_DEVICE_PERFORMANCE_QUERY_FEATURES_KHR,
                    f::performanceCounterQueryPools,
                ),
            executables: has(
                vk::KHR_PIPELINE_EXECUTABLE_PROPERTIES_NAME,
                executables,
                vk::StructureType::PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
                f::pipelineExecutableInfo,
            ),
            mesh_queries: !info.read().next(mesh).is_null()
                && has(
                    vk::EXT_MESH_SHADER_NAME,
                    mesh,
                    vk::StructureType::PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT,
                    f::meshShaderQueries,
                ),
        };
        info.remove_next(executables);
        info.next(mesh).get(f::meshShaderQueries).set(instruments.mesh_queries.into());
        self.extensions.extend(instruments.hardware_counters.then(|| vk::KHR_PERFORMANCE_QUERY_NAME.into()));
        self.extensions.extend(instruments.executables.then(|| vk::KHR_PIPELINE_EXECUTABLE_PROPERTIES_NAME.into()));
        self.extensions.sort();
        self.extensions.dedup();
        self.traits.instruments = instruments;
    }

    pub fn create(self, instance: Instance) -> Result<(Rc<Gpu>, Vec<String>)> {
        let queue = vk::DeviceQueueCreateInfo::default().queue_family_index(self.traits.queue_family);
        let queues = [queue.queue_priorities(&[1.0])];
        let extensions: Vec<_> = self.extensions.iter().map(|name| name.as_ptr()).collect();
        let mut info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .enabled_features(&self.traits.features);
        info.p_next = self.call.get(0).map_or(Value::NULL, |call| call.get(f::pCreateInfo).get(f::pNext)).as_ptr();
        let mut counters =
            vk::PhysicalDevicePerformanceQueryFeaturesKHR::default().performance_counter_query_pools(true);
        let mut executables =
            vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default().pipeline_executable_info(true);
        let mut feedback = vk::PhysicalDeviceTransformFeedbackFeaturesEXT::default().transform_feedback(true);
        let own = self.call.get(0).map_or(Value::NULL, |call| call.get(f::pCreateInfo));
        if self.traits.transform_feedback && own.next(Struct::VkPhysicalDeviceTransformFeedbackFeaturesEXT).is_null() {
            info = info.push_next(&mut feedback);
        }
        if self.traits.instruments.hardware_counters {
            info = info.push_next(&mut counters);
        }
        if self.traits.instruments.executables {
            info = info.push_next(&mut executables);
        }
        // SAFETY: everything that the description points to outlives the call, and the device offers all of it.
        let device = unsafe { instance.raw.create_device(self.physical, &info, None) }.during("creating the device")?;
        Ok((Gpu::new(instance, self.physical, device, self.traits)?, self.missing))
    }
}

/// One feature struct as the device fills it in, as words.
fn query_features(instance: &Instance, physical: vk::PhysicalDevice, link: Struct, structure_type: u32) -> Vec<u32> {
    let mut aligned = vec![0u64; link.size().div_ceil(8)];
    aligned[0] = structure_type.into();
    let mut query = vk::PhysicalDeviceFeatures2 { p_next: aligned.as_mut_ptr().cast(), ..Default::default() };
    // SAFETY: the chain is one zeroed struct of the size that its type says, which a driver fills in or passes over.
    unsafe { instance.raw.get_physical_device_features2(physical, &mut query) };
    bytemuck::cast_slice(&aligned).to_vec()
}

fn mentions(name: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| name.contains(part))
}

fn is_core(extension: &str, api_version: u32) -> bool {
    let promoted_to = Extension::named(extension).and_then(|extension| extension.promoted_to);
    let minor = promoted_to.and_then(|name| name.strip_prefix("VK_VERSION_1_")?.parse::<u32>().ok());
    minor.is_some_and(|minor| minor <= vk::api_version_minor(api_version))
}
