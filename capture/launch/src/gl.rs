//! OpenGL programs: the variables that put one on Zink with its calls recorded, and noticing one that was not.

use crate::installed::{DriverManifest, Variables};
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

const ON_ZINK: [(&str, &str); 5] = [
    ("MESA_LOADER_DRIVER_OVERRIDE", "zink"),
    ("__GLX_VENDOR_LIBRARY_NAME", "mesa"),
    // Descriptors in buffers would hide what a draw has bound.
    ("ZINK_DESCRIPTORS", "lazy"),
    // With these two off, each Vulkan call is made within the GL call that causes it.
    ("GALLIUM_THREAD", "0"),
    ("mesa_glthread", "false"),
];
const MESA_EGL: &str = "/usr/share/glvnd/egl_vendor.d/50_mesa.json";

pub(crate) fn variables(given: Variables, gpu: Option<&str>) -> Vec<(&'static str, OsString)> {
    let mut all: Vec<(_, OsString)> = ON_ZINK.iter().map(|(name, value)| (*name, value.into())).collect();
    if Path::new(MESA_EGL).exists() {
        all.push(("__EGL_VENDOR_LIBRARY_FILENAMES", MESA_EGL.into()));
    }
    // Older Mesa would announce each of these settings on the program's standard error.
    if given.get("MESA_DEBUG").is_none() {
        all.push(("MESA_DEBUG", "silent".into()));
    }
    // Zink takes a device that is a CPU only with this, and then no other.
    if runs_on_the_cpu(given, gpu) {
        all.push(("LIBGL_ALWAYS_SOFTWARE", "1".into()));
    }
    all
}

fn runs_on_the_cpu(given: Variables, gpu: Option<&str>) -> bool {
    let mut nodes = fs::read_dir("/dev/dri").into_iter().flatten().flatten();
    let has_gpu = nodes.any(|node| node.file_name().to_string_lossy().starts_with("render"))
        || ["/dev/nvidiactl", "/dev/dxg"].iter().any(|node| Path::new(node).exists());
    let is_lavapipe = |driver: &DriverManifest| driver.library.as_ref().is_ok_and(|it| it.contains("vulkan_lvp"));
    !has_gpu || given.drivers().iter().all(is_lavapipe) || gpu.is_some_and(|name| name.contains("llvmpipe"))
}

/// What the processes of a run that has not used Vulkan were seen to load.
#[derive(Debug, Default)]
pub(crate) struct Sighting {
    /// A program may link one and never use it.
    pub has_library: bool,
    driver_since: Option<Instant>,
}

impl Sighting {
    /// Takes in the paths of what one process has mapped.
    pub fn note(&mut self, mapped: &str) {
        let has = |names: &[&str]| names.iter().any(|name| mapped.contains(name));
        let has_driver = has(&["/libGLX_", "/libEGL_", "_dri.so"]);
        self.has_library |= has_driver || has(&["/libGL.so", "/libOpenGL.so", "/libGLES"]);
        if has_driver {
            self.driver_since.get_or_insert_with(Instant::now);
        }
    }

    /// Toolkits try GL as they start, just before a program turns to Vulkan.
    pub fn is_sure(&self) -> bool {
        self.driver_since.is_some_and(|since| since.elapsed() > Duration::from_millis(1500))
    }
}
