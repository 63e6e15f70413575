//! Unpacks the embedded layer, and gives the variables that make the Vulkan loader find it.

use crate::installed::Variables;
use crate::{Error, folders, os};
use framelight_link as link;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const DATA_FOLDERS_VARIABLE: &str = "XDG_DATA_DIRS";
const DEFAULT_DATA_FOLDERS: &str = "/usr/local/share:/usr/share";
/// Where this is set, newer loaders look nowhere else.
const ONLY_PLACES_VARIABLE: &str = "VK_IMPLICIT_LAYER_PATH";
const LIBRARY: &str = "libframelight_layer.so";
const MANIFEST: &str = "vulkan/implicit_layer.d/framelight.json";

/// The variables that make a program started some other way appear in [`crate::Session::listen`].
pub fn environment(library: &[u8], renderdoc_api: bool) -> Result<Vec<(&'static str, OsString)>, Error> {
    let own = variables(library, &crate::server::well_known_socket(), Variables(&[]))?;
    Ok([own, crate::renderdoc::variables(renderdoc_api, Variables(&[]))?].concat())
}

pub(crate) fn variables(
    library: &[u8],
    socket: &Path,
    given: Variables,
) -> Result<Vec<(&'static str, OsString)>, Error> {
    let inherited = given.get(DATA_FOLDERS_VARIABLE).unwrap_or_else(|| DEFAULT_DATA_FOLDERS.into());
    let unpacked = unpack(library)?;
    let only_places = given.get(ONLY_PLACES_VARIABLE).map(|others| {
        let mut places = unpacked.join(MANIFEST).into_os_string();
        places.extend([":".into(), others]);
        (ONLY_PLACES_VARIABLE, places)
    });
    let for_api = (framelight_api::raw::LIBRARY_VARIABLE, unpacked.join(LIBRARY).into());
    let mut search = unpacked.into_os_string();
    // Another Framelight's layer would share this one's name, and may not speak its protocol.
    for folder in env::split_paths(&inherited).filter(|folder| !folder.join(MANIFEST).exists()) {
        search.push(":");
        search.push(folder);
    }
    let own =
        [(DATA_FOLDERS_VARIABLE, search), (link::ENABLE_VARIABLE, "1".into()), (link::SOCKET_VARIABLE, socket.into())];
    Ok(own.into_iter().chain([for_api]).chain(only_places).collect())
}

/// What an OpenGL program needs besides.
pub fn gl_environment(
    library: &[u8],
    given: &[(String, String)],
    gpu: Option<&str>,
) -> Result<Vec<(&'static str, OsString)>, Error> {
    Ok(crate::gl::variables(&unpack(library)?.join(LIBRARY), Variables(given), gpu))
}

fn unpack(library: &[u8]) -> Result<PathBuf, Error> {
    let name = format!("layer-{}", &blake3::hash(library).to_hex()[..16]);
    unpack_under(&folders::cache(), &name, library).or_else(|cause| {
        // Containers and service accounts often have no home to write to.
        unpack_under(&os::fallback_folder(), &name, library)
            .map_err(|_| Error::Unpack { path: folders::cache(), cause })
    })
}

fn unpack_under(parent: &Path, name: &str, library: &[u8]) -> io::Result<PathBuf> {
    let folder = parent.join(name);
    let library_path = folder.join(LIBRARY);
    let Some(library_name) = library_path.to_str().filter(|path| !path.contains(':')) else {
        return Err(io::Error::other("the Vulkan loader needs a path in UTF-8 with no colon"));
    };
    os::create_private_folder(parent)?;
    write_unless_equal(&library_path, library)?;
    write_unless_equal(&folder.join(MANIFEST), manifest(library_name).as_bytes())?;
    Ok(folder)
}

pub(crate) fn write_unless_equal(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if fs::read(path).is_ok_and(|present| present == bytes) { Ok(()) } else { os::replace_file(path, bytes) }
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
