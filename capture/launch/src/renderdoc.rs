//! Preloads the library through which engines find RenderDoc's in-application API.

use crate::installed::Variables;
use crate::{Error, folders, layer, os};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

static LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/librenderdoc.so"));
const FILE: &str = "librenderdoc.so";
const FOLDER_PREFIX: &str = "renderdoc-api-";
const PRELOAD_VARIABLE: &str = "LD_PRELOAD";
/// The dynamic loader splits that at each of these, and has no way to quote them.
const SEPARATORS: [char; 2] = [' ', ':'];
const SANITIZER_VARIABLE: &str = "ASAN_OPTIONS";
/// AddressSanitizer ends a program in which any library comes before its own, lest that replace `malloc`.
const ANY_ORDER: &str = "verify_asan_link_order=0";

/// The user's own libraries stay in front, so a real RenderDoc among them is the one that is found.
pub(crate) fn variables(is_wanted: bool, given: Variables) -> Result<Vec<(&'static str, OsString)>, Error> {
    let text = |name| given.get(name).unwrap_or_default().to_string_lossy().into_owned();
    let inherited = text(PRELOAD_VARIABLE);
    let (earlier, mut libraries): (Vec<&str>, Vec<&str>) =
        inherited.split(SEPARATORS).filter(|library| !library.is_empty()).partition(|library| is_ours(library));
    if !is_wanted {
        return Ok(earlier.first().map(|_| (PRELOAD_VARIABLE, libraries.join(":").into())).into_iter().collect());
    }
    let own = unpack()?.to_string_lossy().into_owned();
    libraries.push(&own);
    let options = match text(SANITIZER_VARIABLE) {
        options if options.is_empty() => ANY_ORDER.into(),
        options if options.contains(ANY_ORDER) => options,
        options => format!("{ANY_ORDER}:{options}"),
    };
    Ok(vec![(PRELOAD_VARIABLE, libraries.join(":").into()), (SANITIZER_VARIABLE, options.into())])
}

/// Whether it is this library, as `framelight env` or an outer launch named it.
fn is_ours(library: &str) -> bool {
    let folder = Path::new(library).parent().and_then(Path::file_name).unwrap_or_default();
    library.ends_with(FILE) && folder.to_string_lossy().starts_with(FOLDER_PREFIX)
}

fn unpack() -> Result<PathBuf, Error> {
    let name = format!("{FOLDER_PREFIX}{}", &blake3::hash(LIBRARY).to_hex()[..16]);
    let unpack_under = |parent: &Path| {
        if parent.to_str().is_none_or(|path| path.contains(SEPARATORS)) {
            return Err(std::io::Error::other("LD_PRELOAD needs a path in UTF-8 with no space or colon"));
        }
        let path = parent.join(&name).join(FILE);
        os::create_private_folder(parent)?;
        layer::write_unless_equal(&path, LIBRARY).map(|()| path)
    };
    unpack_under(&folders::cache()).or_else(|cause| {
        unpack_under(&os::fallback_folder()).map_err(|_| Error::Unpack { path: folders::cache(), cause })
    })
}
