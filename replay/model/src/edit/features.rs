//! Whether the program's device was created with what a shader's capabilities and extensions need.

use crate::Capture;
use ash::vk;
use framelight_schema::{Handle, Value, f};
use framelight_shader::Module;
use framelight_shader::spirv::{Capability, Op};
use rustc_hash::FxHashSet;

/// On each line a capability or an extension of SPIR-V, and then the features, extensions and versions of which it
/// needs one. The test `requirements` writes it from vk.xml.
const REQUIREMENTS: &str = include_str!("requirements.txt");

/// The replay enables these for itself. With them, an edit can show `gl_PrimitiveID` or `gl_DrawID`.
const REPLAYS_OWN: [&str; 2] = ["geometryShader", "VK_KHR_shader_draw_parameters"];

/// Each capability or extension that the module declares in vain, with what would allow it.
pub(super) fn lacking(capture: &Capture, module: &Module) -> Vec<(&'static str, Vec<&'static str>)> {
    let declared = |op| module.globals().filter(move |it| it.op == Some(op));
    let is_declared = |name: &str| match name.parse::<Capability>() {
        Ok(capability) => declared(Op::Capability).any(|it| it.word(0) == capability as u32),
        Err(_) => declared(Op::Extension).any(|it| it.string(0) == name),
    };
    let enabled = enabled(capture);
    let rows = REQUIREMENTS.lines().filter_map(|line| line.split_once(' '));
    let unmet = rows.filter(|(name, needs)| !needs.split(' ').any(|it| enabled.contains(it)) && is_declared(name));
    unmet.map(|(name, needs)| (name, needs.split(' ').collect())).collect()
}

fn enabled(capture: &Capture) -> FxHashSet<String> {
    let instance = capture.objects_of(Handle::Instance).next().map_or(Value::NULL, |it| capture.create_info(it));
    let (device, core) = (capture.device_info(), capture.core_features());
    let fields = [core].into_iter().chain(device.chain()).flat_map(Value::fields);
    let features = fields.filter(|(_, value)| value.bool()).map(|(name, _)| name.as_str().to_owned());
    let extensions = device.get(f::ppEnabledExtensionNames).iter().map(|name| name.str().into_owned());
    let version = instance.get(f::pApplicationInfo).get(f::apiVersion).u32().min(capture.summary.system.api_version);
    let versions = (0..=vk::api_version_minor(version)).map(|minor| format!("VK_VERSION_1_{minor}"));
    features.chain(extensions).chain(versions).chain(REPLAYS_OWN.map(String::from)).collect()
}
