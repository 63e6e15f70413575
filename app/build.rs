//! Builds the layer with a nested cargo, for the binary to embed: `cargo install` delivers no libraries.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// Names a library to embed instead of building one.
const PREBUILT_VARIABLE: &str = "FRAMELIGHT_PREBUILT_LAYER";
const SOURCES: [&str; 10] = [
    "capture/api",
    "capture/layer",
    "capture/schema",
    "capture/state",
    "capture/file",
    "capture/link",
    "capture/crash",
    "capture/gl",
    "Cargo.toml",
    "Cargo.lock",
];
/// What two machines say to each other is defined here, and has no room for a difference.
const MESSAGE_SOURCES: [&str; 5] =
    ["app/src/doctor", "app/src/remote", "capture/launch/src", "capture/link/src", "replay/protocol/src"];
/// What the outer cargo sets for its own build: lints, instrumentation and folders.
const OUTER_VARIABLES: [&str; 7] = [
    "RUSTC_WORKSPACE_WRAPPER",
    "CLIPPY_ARGS",
    "CARGO_ENCODED_RUSTFLAGS",
    "RUSTFLAGS",
    "CARGO_TARGET_DIR",
    "CARGO_BUILD_TARGET",
    "CARGO_PRIMARY_PACKAGE",
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed={PREBUILT_VARIABLE}");
    let library = match env::var_os(PREBUILT_VARIABLE).filter(|path| !path.is_empty()) {
        Some(path) => {
            let path = Path::new(&path);
            println!("cargo::rerun-if-changed={}", path.display());
            path.canonicalize().map_err(|error| format!("{PREBUILT_VARIABLE} names {}: {error}", path.display()))?
        }
        None => build_layer()?,
    };
    println!("cargo::rustc-env=FRAMELIGHT_LAYER_LIBRARY={}", library.display());
    println!("cargo::rustc-env=FRAMELIGHT_LINK_FINGERPRINT={:08x}", fingerprint_of_messages()?);
    Ok(())
}

/// FNV-1a, which is the same with every compiler.
fn fingerprint_of_messages() -> io::Result<u32> {
    let mut files = Vec::new();
    for source in MESSAGE_SOURCES {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(source);
        println!("cargo::rerun-if-changed={}", folder.display());
        files.extend(fs::read_dir(folder)?.flatten().map(|entry| entry.path()));
    }
    files.retain(|path| path.extension().is_some_and(|extension| extension == "rs"));
    files.sort();
    let step = |hash: u32, byte: &u8| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193);
    files.iter().try_fold(0x811c_9dc5, |hash, path| Ok(fs::read(path)?.iter().fold(hash, step)))
}

fn build_layer() -> Result<PathBuf, Box<dyn Error>> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    for source in SOURCES {
        println!("cargo::rerun-if-changed={}", workspace.join(source).display());
    }
    // OUT_DIR is TARGET/PROFILE/build/PACKAGE/out. Above the profile, checks and all builds share one layer.
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let usual_layout = out.ancestors().nth(2).is_some_and(|folder| folder.ends_with("build"));
    let target_folder = out.ancestors().nth(4).filter(|_| usual_layout).unwrap_or(&out).join("embedded-layer");
    let target = env::var("TARGET")?;

    let mut cargo = Command::new(env::var_os("CARGO").ok_or("CARGO is not set")?);
    cargo.args(["build", "--package", "framelight-layer", "--profile", "layer", "--target", &target]);
    cargo.arg("--manifest-path").arg(workspace.join("Cargo.toml")).arg("--target-dir").arg(&target_folder);
    // A shared build folder is locked by the outer cargo.
    cargo.env("CARGO_BUILD_BUILD_DIR", &target_folder).stdout(io::stderr());
    // A program's settings for a mimalloc of its own must not reach the layer's.
    cargo.env("MIMALLOC_ENV_PREFIX", "FRAMELIGHT_HEAP");
    if env::var("PROFILE")? == "debug" {
        cargo.env("CARGO_PROFILE_LAYER_INCREMENTAL", "true").env("CARGO_PROFILE_LAYER_LTO", "false");
    }
    for variable in OUTER_VARIABLES {
        cargo.env_remove(variable);
    }
    if !cargo.status()?.success() {
        return Err("the layer did not build; cargo's messages are above".into());
    }
    Ok(target_folder.join(target).join("layer/libframelight_layer.so"))
}
