//! Chooses a device, and creates it as the program created its own.

mod plan;

use crate::error::{Error, Result};
use crate::gpu::{Gpu, Instance};
use plan::Plan;

use framelight_model::Capture;
use framelight_protocol::{GPU_VARIABLE, ReplayGpu};
use framelight_schema::{Call, Handle, Value, f};
use framelight_state::saved::System;

use std::rc::Rc;

/// How to replay.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Runs under the Khronos validation layer, and prints its errors.
    pub validate: bool,
    /// The device to use: its name, a part of that, or its position.
    pub gpu: Option<String>,
    /// Replays even on a device that lacks what the program enabled.
    pub ignore_missing: bool,
}

impl Options {
    pub fn from_environment() -> Self {
        let value = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let is_set = |name| value(name).is_some_and(|value| value != "0");
        Self {
            validate: is_set("FRAMELIGHT_VALIDATE"),
            gpu: value(GPU_VARIABLE),
            ignore_missing: is_set("FRAMELIGHT_IGNORE_MISSING"),
        }
    }
}

/// The call that made the program's instance or device.
pub fn creation(capture: &Capture, kind: Handle) -> Result<Call<'_>> {
    let object = capture.objects_of(kind).next().ok_or_else(|| Error::Damaged(format!("it has no {kind:?}")))?;
    Ok(capture.call(object.creation))
}

/// Returns the device, and the names of what it lacks if `options` lets it lack anything.
pub fn start(instance: Call, device: Call, system: &System, options: &Options) -> Result<(Rc<Gpu>, Vec<String>)> {
    let program = instance.get(f::pCreateInfo).get(f::pApplicationInfo);
    start_on(Instance::new(crate::mirror::one(program), options.validate)?, device, system, options)
}

pub fn start_on(
    instance: Instance,
    device: Call,
    system: &System,
    options: &Options,
) -> Result<(Rc<Gpu>, Vec<String>)> {
    let plan = Plan::best(&instance, device, system, options)?;
    if !plan.missing.is_empty() && !options.ignore_missing {
        return Err(Error::NoGpu(format!(
            "{} lacks what the program enabled: {}. Replay on a device like {} ({}), or set \
             FRAMELIGHT_IGNORE_MISSING=1 to try without",
            plan.traits.name,
            plan.missing.join(", "),
            system.gpu,
            system.driver,
        )));
    }
    plan.create(instance)
}

/// The device that [`start`] would take.
pub fn foresee(capture: &Capture, options: &Options) -> Result<ReplayGpu> {
    let (device, program) = (creation(capture, Handle::Device)?, creation(capture, Handle::Instance));
    let program = program.map_or(Value::NULL, |call| call.get(f::pCreateInfo).get(f::pApplicationInfo));
    let instance = Instance::new(crate::mirror::one(program), false)?;
    let plan = Plan::best(&instance, device, &capture.summary.system, options)?;
    Ok(ReplayGpu { name: plan.traits.name, missing: plan.missing })
}

#[cfg(test)]
fn start_with(extension: Option<&std::ffi::CStr>, options: &Options) -> Result<(Rc<Gpu>, Vec<String>)> {
    use ash::vk;

    let extensions: Vec<_> = extension.iter().map(|name| name.as_ptr()).collect();
    let instance = vk::InstanceCreateInfo::default();
    let device = vk::DeviceCreateInfo::default().enabled_extension_names(&extensions);
    let mut calls = framelight_schema::Calls::default();
    let (instance, device) = (std::ptr::from_ref(&instance) as u64, std::ptr::from_ref(&device) as u64);
    for (name, arguments) in [("vkCreateInstance", [instance, 0, 0, 0]), ("vkCreateDevice", [0, device, 0, 0])] {
        // SAFETY: the arguments are null or point to the right structs, which outlive the copy.
        let call = unsafe { Call::from_program(framelight_schema::Entry::from_name(name).unwrap(), &arguments) };
        calls.record(call, &mut framelight_schema::Verbatim);
    }
    start(calls.get(0).unwrap(), calls.get(1).unwrap(), &System::default(), options)
}

#[cfg(test)]
pub fn start_for_test() -> Rc<Gpu> {
    start_with(None, &Options::from_environment()).unwrap().0
}

#[test]
fn what_the_device_lacks_is_named() {
    let start = |extension, options| start_with(Some(extension), &options).map(|(_, missing)| missing);
    let message = start(c"VK_TEST_absent", Options::default()).unwrap_err().to_string();
    assert!(message.contains("lacks what the program enabled: VK_TEST_absent"), "{message}");
    assert_eq!(
        start(c"VK_TEST_absent", Options { ignore_missing: true, ..Options::default() }).unwrap(),
        ["VK_TEST_absent"]
    );
    assert_eq!(start(c"VK_KHR_swapchain", Options::default()), Ok(Vec::new()));
    let message =
        start(c"VK_KHR_swapchain", Options { gpu: Some("no such".into()), ..Options::default() }).unwrap_err();
    assert!(message.to_string().contains("no GPU matches \"no such\""), "{message}");
}
