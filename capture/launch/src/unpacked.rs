//! The libraries that go into a program, as files that only their user can change.

use crate::{Error, folders, os};
use framelight_link as link;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

pub(crate) const LAYER: &str = "libframelight_layer.so";
pub(crate) const MANIFEST: &str = "vulkan/implicit_layer.d/framelight.json";
/// The library through which engines find RenderDoc's in-application API.
pub(crate) const RENDERDOC: &str = "librenderdoc.so";
static RENDERDOC_BYTES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/librenderdoc.so"));
const FOLDER_PREFIX: &str = "layer-";
/// Another version's files stay for this long after its last launch. A program that has loaded them needs them no more.
const KEPT_FOR: Duration = Duration::from_secs(60 * 24 * 3600);

/// Gives the folder that holds the three files.
pub(crate) fn unpack(layer: &[u8]) -> Result<PathBuf, Error> {
    let hash = blake3::Hasher::new().update(layer).update(RENDERDOC_BYTES).finalize();
    let name = format!("{FOLDER_PREFIX}{}", &hash.to_hex()[..16]);
    let [first, second] = places();
    unpack_under(&first, &name, layer).or_else(|cause| {
        unpack_under(&second, &name, layer).map_err(|other| Error::Unpack { tried: [(first, cause), (second, other)] })
    })
}

/// Containers and service accounts often have no home to write to.
fn places() -> [PathBuf; 2] {
    [folders::cache(), os::fallback_folder()]
}

pub(crate) fn can_be_loaded() -> bool {
    places().iter().any(|place| check_place(place).is_ok())
}

fn check_place(place: &Path) -> io::Result<()> {
    if !os::suits_loaders(place) {
        return Err(io::Error::other("libraries are loaded only by a path in UTF-8 with no space, colon or $"));
    }
    if os::forbids_execution(place) {
        return Err(io::Error::other("it is mounted noexec, so no library can be loaded from it"));
    }
    os::check_surroundings(place)
}

/// Whether it is the file of this name, as any version of Framelight unpacked it.
pub(crate) fn is_own(path: &Path, name: &str) -> bool {
    let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
    path.ends_with(name) && folder.to_string_lossy().starts_with(FOLDER_PREFIX)
}

fn unpack_under(parent: &Path, name: &str, layer: &[u8]) -> io::Result<PathBuf> {
    check_place(parent)?;
    let folder = parent.join(name);
    os::create_private_folder(parent)?;
    os::create_private_folder(&folder)?;
    let manifest = manifest(&folder.join(LAYER).to_string_lossy());
    for (name, bytes) in [(LAYER, layer), (RENDERDOC, RENDERDOC_BYTES), (MANIFEST, manifest.as_bytes())] {
        let path = folder.join(name);
        if !fs::read(&path).is_ok_and(|present| present == bytes) {
            os::replace_file(&path, bytes)?;
        }
    }
    _ = fs::File::open(&folder).and_then(|folder| folder.set_modified(SystemTime::now()));
    remove_unused(parent, name);
    Ok(folder)
}

fn remove_unused(parent: &Path, in_use: &str) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|it| it.modified()).ok().and_then(|time| time.elapsed().ok());
        let is_other = entry.file_name().to_str().is_some_and(|it| it.starts_with(FOLDER_PREFIX) && it != in_use);
        if is_other && age > Some(KEPT_FOR) {
            _ = fs::remove_dir_all(entry.path());
        }
    }
}

fn manifest(library_path: &str) -> String {
    let manifest = serde_json::json!({
        "file_format_version": "1.2.1",
        "layer": {
            "name": link::LAYER_NAME,
            "type": "GLOBAL",
            "description": "Framelight frame capture",
            "library_path": library_path,
            "library_arch": usize::BITS.to_string(),
            "api_version": "1.4.342",
            "implementation_version": "1",
            "enable_environment": { link::ENABLE_VARIABLE: "1" },
            "disable_environment": { link::DISABLE_VARIABLE: "1" },
            "pre_instance_functions": {
                "vkEnumerateInstanceExtensionProperties": link::ENUMERATE_INSTANCE_EXTENSIONS_SYMBOL,
            },
        },
    });
    format!("{manifest:#}\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_library_is_unpacked_again() {
        let parent = tempfile::tempdir().unwrap();
        let folder = unpack_under(parent.path(), "layer", b"whole").unwrap();
        let manifest: serde_json::Value = serde_json::from_slice(&fs::read(folder.join(MANIFEST)).unwrap()).unwrap();
        let library = manifest["layer"]["library_path"].as_str().unwrap();
        fs::write(library, b"wh").unwrap();
        unpack_under(parent.path(), "layer", b"whole").unwrap();
        assert_eq!(fs::read(library).unwrap(), b"whole");
    }
}
