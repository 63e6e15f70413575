//! What the end-to-end tests share: the scenes, the driver, a display, and processes that cannot hang a test.
//! Internal to Framelight. Everything here panics on failure, so a missing tool fails a test.

mod os;
mod processes;
mod programs;
mod running;
mod sshd;

pub use os::{Display, Signal, is_running, run_unprivileged, signal};
pub use processes::{children, eventually, wait_for_end, worker_of};
pub use programs::{compile, line_marked};
pub use running::{Finished, Running};
pub use sshd::Sshd;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{env, fs};

/// Builds a package afresh, and gives its file. Cargo has no way for a test to depend on another package's binary.
fn build(package: &str) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "--message-format=json-render-diagnostics", "--package", package]);
    let built = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).stderr(Stdio::inherit()).output().unwrap();
    assert!(built.status.success(), "{package} did not build");
    let messages = serde_json::Deserializer::from_slice(&built.stdout).into_iter::<serde_json::Value>();
    messages.filter_map(|message| Some(message.ok()?["filenames"][0].as_str()?.into())).last().unwrap()
}

/// The program in `tests/scenes`.
pub fn scenes_binary() -> &'static Path {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| build("framelight-scenes"));
    &BINARY
}

/// Builds `tests/gl/NAME.c` as `NAME` in a folder.
pub fn gl_program(name: &str, folder: &Path) -> PathBuf {
    let (source, program) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("gl/{name}.c")), folder.join(name));
    let mut compiler = Command::new("cc");
    compiler.args(["-g", "-Wall", "-Werror", "-o"]).args([&program, &source]).args([
        "-Wl,--as-needed",
        "-lGL",
        "-lEGL",
        "-lX11",
        "-ldl",
    ]);
    Running::start(&mut compiler).finish().expect_status(0);
    program
}

/// The variables that put the layer in `tests/stand_in` beneath the validation layer. Its manifest goes in `folder`.
pub fn stand_in_variables(folder: &Path) -> [(&'static str, OsString); 2] {
    static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| build("framelight-stand-in"));
    const NAME: &str = "VK_LAYER_FRAMELIGHT_stand_in";
    let extensions = ["VK_KHR_performance_query", "VK_KHR_pipeline_executable_properties"];
    let layer = serde_json::json!({
        "name": NAME,
        "type": "GLOBAL",
        "library_path": *LIBRARY,
        "api_version": "1.4.0",
        "implementation_version": "1",
        "description": "Stands in for a real GPU",
        "functions": {
            "vkGetInstanceProcAddr": "stand_in_instance_function",
            "vkGetDeviceProcAddr": "stand_in_device_function",
        },
        "device_extensions": extensions.map(|name| serde_json::json!({ "name": name, "spec_version": "1" })),
    });
    // Some loaders order layers as they find them, and this folder comes after the system's.
    let layers = folder.join("vulkan/explicit_layer.d");
    fs::create_dir_all(&layers).unwrap();
    let manifest = serde_json::json!({ "file_format_version": "1.0.0", "layer": layer });
    fs::write(layers.join("stand_in.json"), manifest.to_string()).unwrap();
    let mut folders = env::var_os("XDG_DATA_DIRS").unwrap_or_else(|| "/usr/local/share:/usr/share".into());
    folders.extend([":".as_ref(), folder.as_os_str()]);
    [("XDG_DATA_DIRS", folders), ("VK_INSTANCE_LAYERS", format!("VK_LAYER_KHRONOS_validation:{NAME}").into())]
}

/// The variables that choose the driver: the one that the environment names, or else the system's lavapipe.
pub fn driver_variables() -> [(&'static str, OsString); 2] {
    let named = env::var_os("VK_DRIVER_FILES").or_else(|| env::var_os("VK_ICD_FILENAMES"));
    variables_for(named.unwrap_or_else(system_lavapipe))
}

/// A value for `VK_DRIVER_FILES` that makes two identical GPUs of the driver, with a copy of it in `folder`.
pub fn two_gpus(folder: &Path) -> String {
    let [(_, first), _] = driver_variables();
    let first = PathBuf::from(first);
    let mut manifest: serde_json::Value = serde_json::from_slice(&fs::read(&first).unwrap()).unwrap();
    let named = manifest["ICD"]["library_path"].as_str().unwrap();
    let system = format!("/usr/lib/{}-linux-gnu", env::consts::ARCH);
    let places = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let places = first.parent().map(Into::into).into_iter().chain(env::split_paths(&places)).chain([system.into()]);
    let library = places.map(|place: PathBuf| place.join(named)).find(|path| path.exists()).unwrap();
    // Newer loaders take one library only once.
    fs::copy(library, folder.join("twin.so")).unwrap();
    manifest["ICD"]["library_path"] = "./twin.so".into();
    fs::write(folder.join("twin.json"), manifest.to_string()).unwrap();
    format!("{}:{}", first.display(), folder.join("twin.json").display())
}

fn variables_for(driver: OsString) -> [(&'static str, OsString); 2] {
    [("VK_DRIVER_FILES", driver.clone()), ("VK_ICD_FILENAMES", driver)]
}

fn system_lavapipe() -> OsString {
    let names = [format!("lvp_icd.{}.json", env::consts::ARCH), "lvp_icd.json".into()];
    let mut paths = names.into_iter().map(|name| Path::new("/usr/share/vulkan/icd.d").join(name));
    let found = paths.find(|path| fs::exists(path).unwrap_or(false));
    found.expect("there is no lavapipe; install mesa-vulkan-drivers, or name a driver in VK_DRIVER_FILES").into()
}
