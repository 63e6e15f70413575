//! Other layers: those known to get in the way, and finding by experiment one that does.

use super::probe::{self, Environment};
use super::report::{Finding, Text};
use framelight_launch::installed::LayerManifest;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Captures,
    Draws,
    Harmless,
}

/// How the names of public layers begin. Any other may be named after someone's work.
const PUBLIC: [(&str, Kind); 31] = [
    ("VK_LAYER_RENDERDOC_Capture", Kind::Captures),
    ("VK_LAYER_LUNARG_gfxreconstruct", Kind::Captures),
    ("VK_LAYER_NV_nomad", Kind::Captures),
    ("VK_LAYER_NV_GPU_Trace", Kind::Captures),
    ("VK_LAYER_MANGOHUD_overlay", Kind::Draws),
    ("VK_LAYER_MESA_overlay", Kind::Draws),
    ("VK_LAYER_VALVE_steam_overlay", Kind::Draws),
    ("VK_LAYER_VKBASALT_post_processing", Kind::Draws),
    ("VK_LAYER_OBS_vkcapture", Kind::Draws),
    ("VK_LAYER_LS_frame_generation", Kind::Draws),
    ("VK_LAYER_NV_present", Kind::Draws),
    ("VK_LAYER_AMD_switchable_graphics", Kind::Harmless),
    ("VK_LAYER_FROG_gamescope_wsi", Kind::Harmless),
    ("VK_LAYER_INTEL_nullhw", Kind::Harmless),
    ("VK_LAYER_KHRONOS_memory_decompression", Kind::Harmless),
    ("VK_LAYER_KHRONOS_profiles", Kind::Harmless),
    ("VK_LAYER_KHRONOS_shader_object", Kind::Harmless),
    ("VK_LAYER_KHRONOS_synchronization2", Kind::Harmless),
    ("VK_LAYER_KHRONOS_timeline_semaphore", Kind::Harmless),
    ("VK_LAYER_KHRONOS_validation", Kind::Harmless),
    ("VK_LAYER_LUNARG_api_dump", Kind::Harmless),
    ("VK_LAYER_LUNARG_crash_diagnostic", Kind::Harmless),
    ("VK_LAYER_LUNARG_monitor", Kind::Harmless),
    ("VK_LAYER_LUNARG_override", Kind::Harmless),
    ("VK_LAYER_LUNARG_screenshot", Kind::Harmless),
    ("VK_LAYER_MESA_anti_lag", Kind::Harmless),
    ("VK_LAYER_MESA_device_select", Kind::Harmless),
    ("VK_LAYER_MESA_screenshot", Kind::Harmless),
    ("VK_LAYER_MESA_vram_report_limit", Kind::Harmless),
    ("VK_LAYER_NV_optimus", Kind::Harmless),
    ("VK_LAYER_VALVE_steam_fossilize", Kind::Harmless),
];
const FORCING_VARIABLES: [&str; 2] = ["VK_INSTANCE_LAYERS", "VK_LOADER_LAYERS_ENABLE"];

fn known(layer: &LayerManifest) -> Option<(&'static str, Kind)> {
    PUBLIC.into_iter().find(|(start, _)| layer.name.starts_with(start))
}

pub fn name(layer: &LayerManifest) -> Text {
    Text::private(&layer.name, known(layer).map_or("(unnamed)", |(start, _)| start))
}

fn remedy(layer: &LayerManifest) -> Text {
    match &layer.off_switch {
        _ if layer.is_forced => format!("Take it out of {}.", FORCING_VARIABLES.join(" and ")).into(),
        Some(variable) => Text::private(format!("Launch with {variable}=1."), "Launch with it switched off."),
        None => "Uninstall it.".into(),
    }
}

pub fn warning(layer: &LayerManifest) -> Option<Finding> {
    let harm = match known(layer).filter(|_| layer.is_on)?.1 {
        Kind::Captures => "Two capture tools in one program record each other's work, and both may take F12",
        Kind::Draws => "It adds work to each frame, which may turn up in captures and in their times",
        Kind::Harmless => return None,
    };
    let text = name(layer).within(|name| format!("The layer {name} is on. {harm}."));
    Some(Finding::warning("conflicting_layer", text, remedy(layer)))
}

/// The variables that switch off every layer that is on, or all but one.
pub fn all_off_but(layers: &[LayerManifest], kept: Option<&LayerManifest>) -> Environment {
    let others = layers.iter().filter(|layer| layer.is_on && kept.is_none_or(|kept| kept.name != layer.name));
    let switches = others.filter_map(|layer| Some((layer.off_switch.clone()?, "1".into())));
    let forced = kept.filter(|layer| layer.is_forced).map(|layer| layer.name.clone()).unwrap_or_default();
    let lists = FORCING_VARIABLES.into_iter().zip([forced, String::new()]).map(|(name, value)| (name.into(), value));
    switches.chain(lists).collect()
}

/// Which layers make something fail that `works` with none of them on. `None` if they are not the cause.
pub fn blame(
    layers: &[LayerManifest],
    environment: &Environment,
    failure: &str,
    works: impl Fn(&Environment) -> bool + Sync,
) -> Option<Vec<Finding>> {
    let on: Vec<_> = layers.iter().filter(|layer| layer.is_on).collect();
    let works_with = |kept: Option<&LayerManifest>| works(&[environment.clone(), all_off_but(layers, kept)].concat());
    if on.is_empty() || !works_with(None) {
        return None;
    }
    let finding = |layer: &LayerManifest| {
        let text =
            name(layer).within(|name| format!("{failure} with the layer {name} on, and all is well with it off"));
        let text = text.with_detail(&layer.path.display().to_string()).then(".".into());
        Finding::blocking("conflicting_layer", text, remedy(layer))
    };
    let alone = probe::side_by_side(&on, |layer| (!works_with(Some(layer))).then(|| finding(layer)));
    let mut findings: Vec<_> = alone.into_iter().flatten().collect();
    if findings.is_empty() {
        let text = format!("{failure} with all the layers that are on, and all is well with any one of them.");
        findings.push(Finding::blocking("conflicting_layer", text, "Switch off those that you do not need."));
    }
    Some(findings)
}
