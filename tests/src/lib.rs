//! What the end-to-end tests share: the scenes, the driver, a display, and processes that cannot hang a test.
//! Internal to Framelight. Everything here panics on failure, so a missing tool fails a test.

mod os;
mod running;

pub use os::{Display, Signal, is_running, run_unprivileged};
pub use running::{Finished, Running};

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{env, fs};

/// The program in `tests/scenes`, built afresh. Cargo has no way for a test to depend on another package's binary.
pub fn scenes_binary() -> &'static Path {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--quiet", "--package=framelight-scenes", "--message-format=json-render-diagnostics"]);
        let built = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).stderr(Stdio::inherit()).output().unwrap();
        assert!(built.status.success(), "the scenes did not build");
        let mut messages = serde_json::Deserializer::from_slice(&built.stdout).into_iter::<serde_json::Value>();
        messages.find_map(|message| Some(message.ok()?["executable"].as_str()?.into())).unwrap()
    });
    &BINARY
}

/// The variables that choose the driver: the one that the environment names, or else the system's lavapipe.
pub fn driver_variables() -> [(&'static str, OsString); 2] {
    let named = env::var_os("VK_DRIVER_FILES").or_else(|| env::var_os("VK_ICD_FILENAMES"));
    variables_for(named.unwrap_or_else(system_lavapipe))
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
