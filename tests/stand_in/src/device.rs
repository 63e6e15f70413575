//! What the device says of itself.

use crate::{enumerate, find, loss, next_instance, write_text};
use ash::vk::{self, StructureType as Type};
use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicBool, Ordering};

const EXTENSIONS: [&CStr; 2] = [vk::KHR_PERFORMANCE_QUERY_NAME, vk::KHR_PIPELINE_EXECUTABLE_PROPERTIES_NAME];
const COUNTERS: Type = Type::PHYSICAL_DEVICE_PERFORMANCE_QUERY_FEATURES_KHR;
const EXECUTABLES: Type = Type::PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR;
const FAULTS: Type = Type::PHYSICAL_DEVICE_FAULT_FEATURES_EXT;

type FaultFeatures = vk::PhysicalDeviceFaultFeaturesEXT<'static>;
type CounterFeatures = vk::PhysicalDevicePerformanceQueryFeaturesKHR<'static>;
type ExecutableFeatures = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR<'static>;

static IS_ENABLED: AtomicBool = AtomicBool::new(false);

/// Runs `create` with this layer's features turned off, as the driver would refuse them.
pub unsafe fn hiding_features(info: &vk::DeviceCreateInfo, create: impl FnOnce() -> vk::Result) -> vk::Result {
    trusting! {
        let counters = find::<CounterFeatures>(info.p_next, COUNTERS);
        let executables = find::<ExecutableFeatures>(info.p_next, EXECUTABLES);
        let switches = counters.map(|it| &raw mut (*it).performance_counter_query_pools);
        let switches = switches.chain(executables.map(|it| &raw mut (*it).pipeline_executable_info));
        let switches = switches.chain(find::<FaultFeatures>(info.p_next, FAULTS).map(|it| &raw mut (*it).device_fault));
        let enabled: Vec<_> = switches.filter(|it| it.replace(vk::FALSE) == vk::TRUE).collect();
        IS_ENABLED.store(enabled.len() == if loss::is_planned() { 1 } else { 2 }, Ordering::Relaxed);
        let result = create();
        enabled.into_iter().for_each(|it| it.write(vk::TRUE));
        result
    }
}

pub fn expect_features() {
    assert!(IS_ENABLED.load(Ordering::Relaxed), "the features were not enabled");
}

pub unsafe extern "system" fn extensions(
    physical: vk::PhysicalDevice,
    _layer: *const c_char,
    count: *mut u32,
    items: *mut vk::ExtensionProperties,
) -> vk::Result {
    let mut all = trusting! { next_instance().enumerate_device_extension_properties(physical) }.unwrap();
    let (own, added) = if loss::is_planned() {
        (&loss::EXTENSIONS[..], loss::offered())
    } else {
        (&EXTENSIONS[..], EXTENSIONS.into())
    };
    all.retain(|it| !own.contains(&it.extension_name_as_c_str().unwrap()));
    all.extend(
        added.iter().map(|name| vk::ExtensionProperties::default().spec_version(1).extension_name(name).unwrap()),
    );
    trusting! { enumerate(all.len(), count, items, |index, item| *item = all[index]) }
}

pub unsafe extern "system" fn properties(physical: vk::PhysicalDevice, answer: *mut vk::PhysicalDeviceProperties) {
    let mut properties = trusting! { next_instance().get_physical_device_properties(physical) };
    properties.device_type = vk::PhysicalDeviceType::DISCRETE_GPU;
    write_text(&mut properties.device_name, "Stand-in GPU");
    trusting! { answer.write(properties) }
}

pub unsafe extern "system" fn features(physical: vk::PhysicalDevice, answer: &mut vk::PhysicalDeviceFeatures2) {
    trusting! {
        next_instance().get_physical_device_features2(physical, answer);
        if loss::is_planned() {
            return find::<FaultFeatures>(answer.p_next, FAULTS).for_each(|it| (*it).device_fault = vk::TRUE);
        }
        find::<CounterFeatures>(answer.p_next, COUNTERS).for_each(|it| (*it).performance_counter_query_pools = vk::TRUE);
        find::<ExecutableFeatures>(answer.p_next, EXECUTABLES).for_each(|it| (*it).pipeline_executable_info = vk::TRUE);
    }
}
