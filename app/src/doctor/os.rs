//! What Linux says about the machine.

use super::report::Text;
use framelight_launch::installed::Variables;
use std::{env, fs, io};

/// Those that steer the loader, the choice of GPU or the replay.
const VARIABLES: [&str; 27] = [
    "VK_DRIVER_FILES",
    "VK_ICD_FILENAMES",
    "VK_ADD_DRIVER_FILES",
    "VK_LOADER_DRIVERS_SELECT",
    "VK_LOADER_DRIVERS_DISABLE",
    "VK_LOADER_DEVICE_SELECT",
    "VK_INSTANCE_LAYERS",
    "VK_LAYER_PATH",
    "VK_ADD_LAYER_PATH",
    "VK_IMPLICIT_LAYER_PATH",
    "VK_ADD_IMPLICIT_LAYER_PATH",
    "VK_LOADER_LAYERS_ENABLE",
    "VK_LOADER_LAYERS_DISABLE",
    "VK_LOADER_LAYERS_ALLOW",
    "MESA_VK_DEVICE_SELECT",
    "DRI_PRIME",
    "__NV_PRIME_RENDER_OFFLOAD",
    "__VK_LAYER_NV_optimus",
    "RADV_DEBUG",
    "RADV_PERFTEST",
    "INTEL_DEBUG",
    "LD_PRELOAD",
    "LD_LIBRARY_PATH",
    "FRAMELIGHT_GPU",
    "FRAMELIGHT_IGNORE_MISSING",
    "FRAMELIGHT_VALIDATE",
    "FRAMELIGHT_ENABLE",
];

pub fn variables(given: &[(String, String)]) -> Vec<(&'static str, Text)> {
    let value = |name| Some((name, Text::private(Variables(given).get(name)?.to_string_lossy(), "(set)")));
    VARIABLES.into_iter().filter_map(value).collect()
}

pub fn system() -> Vec<(&'static str, Text)> {
    let release = ["/etc/os-release", "/usr/lib/os-release"].into_iter().find_map(|it| field(it, "PRETTY_NAME", '='));
    let kernel = fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
    // A kernel that someone built may carry their name after its number.
    let number: String = kernel.chars().take_while(|c| c.is_ascii_digit() || *c == '.').collect();
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let processor = field("/proc/cpuinfo", "model name", ':').unwrap_or_else(|| "unknown".into());
    let kib = field("/proc/meminfo", "MemTotal", ':').and_then(|it| it.trim_end_matches(" kB").parse::<f64>().ok());
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    let display = match (is_set("WAYLAND_DISPLAY"), is_set("DISPLAY")) {
        (true, true) => "Wayland, with Xwayland",
        (true, false) => "Wayland",
        (false, true) => "X11",
        (false, false) => "none",
    };
    vec![
        ("Framelight", env!("CARGO_PKG_VERSION").into()),
        ("Distribution", release.unwrap_or_else(|| "unknown".into()).into()),
        ("Kernel", Text::private(kernel.trim(), number)),
        ("Processor", format!("{processor}, {}, {threads} threads", env::consts::ARCH).into()),
        ("Memory", kib.map_or("unknown".into(), |kib| format!("{:.1} GiB", kib / 1024.0 / 1024.0)).into()),
        ("Display", display.into()),
    ]
}

/// Whether the kernel has a GPU that this user has no permission to draw with.
pub fn has_closed_render_node() -> bool {
    let nodes = fs::read_dir("/dev/dri").into_iter().flatten().flatten();
    nodes.filter(|node| node.file_name().to_string_lossy().starts_with("renderD")).any(|node| {
        let opened = fs::File::options().read(true).write(true).open(node.path());
        opened.is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
    })
}

fn field(path: &str, name: &str, separator: char) -> Option<String> {
    let text = fs::read_to_string(path).ok()?;
    let (_, value) = text.lines().filter_map(|line| line.split_once(separator)).find(|(key, _)| key.trim() == name)?;
    Some(value.trim().trim_matches('"').into())
}
