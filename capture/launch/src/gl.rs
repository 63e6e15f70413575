//! OpenGL programs: the variables that put one on Zink with its calls recorded, and noticing one that was not.

use crate::installed::Variables;
use std::ffi::{OsStr, OsString};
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

/// `library` is the layer's, which also stands in for GL where it is preloaded.
pub(crate) fn variables(library: &Path, given: Variables, gpu: Option<&str>) -> Vec<(&'static str, OsString)> {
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
    let before_given = |name, first: &OsStr| {
        let mut value = first.to_owned();
        value.extend(given.get(name).filter(|rest| !rest.is_empty()).into_iter().flat_map(|rest| [":".into(), rest]));
        (name, value)
    };
    // A space would end the path here, but not among the folders to search.
    match library.parent().zip(library.file_name()).filter(|_| library.to_string_lossy().contains(' ')) {
        Some((folder, name)) => {
            all.extend([before_given("LD_LIBRARY_PATH", folder.as_ref()), before_given("LD_PRELOAD", name)])
        }
        None => all.push(before_given("LD_PRELOAD", library.as_ref())),
    }
    all
}

fn runs_on_the_cpu(given: Variables, gpu: Option<&str>) -> bool {
    let mut nodes = fs::read_dir("/dev/dri").into_iter().flatten().flatten();
    let has_gpu = nodes.any(|node| node.file_name().to_string_lossy().starts_with("render"))
        || ["/dev/nvidiactl", "/dev/dxg"].iter().any(|node| Path::new(node).exists());
    let drivers = given.get("VK_DRIVER_FILES").or_else(|| given.get("VK_ICD_FILENAMES"));
    let names_only_lavapipe =
        drivers.is_some_and(|all| all.to_string_lossy().split(':').all(|it| it.contains("lvp_icd")));
    !has_gpu || names_only_lavapipe || gpu.is_some_and(|name| name.contains("llvmpipe"))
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
