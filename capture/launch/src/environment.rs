//! The variables that bring Framelight into a program.

use crate::installed::Variables;
use crate::unpacked::{self, LAYER, MANIFEST, RENDERDOC};
use crate::{CaptureOptions, Error, gl, os, server};
use framelight_link as link;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

const DATA_FOLDERS_VARIABLE: &str = "XDG_DATA_DIRS";
const DEFAULT_DATA_FOLDERS: &str = "/usr/local/share:/usr/share";
/// Where this is set, newer loaders look nowhere else.
const ONLY_PLACES_VARIABLE: &str = "VK_IMPLICIT_LAYER_PATH";
const PRELOAD_VARIABLE: &str = "LD_PRELOAD";
const SANITIZER_VARIABLE: &str = "ASAN_OPTIONS";
/// AddressSanitizer ends a program in which any library comes before its own, lest that replace `malloc`.
const ANY_ORDER: &str = "verify_asan_link_order=0";

type Variable = (&'static str, OsString);

/// The variables that make a program started some other way appear in [`crate::Session::listen`].
pub fn environment(layer: &[u8], options: &CaptureOptions) -> Result<Vec<Variable>, Error> {
    with_layer(layer, &server::well_known_socket(), options, Variables(&[]))
}

pub(crate) fn with_layer(
    layer: &[u8],
    socket: &Path,
    options: &CaptureOptions,
    given: Variables,
) -> Result<Vec<Variable>, Error> {
    let folder = unpacked::unpack(layer)?;
    let inherited = given.get(DATA_FOLDERS_VARIABLE).unwrap_or_else(|| DEFAULT_DATA_FOLDERS.into());
    // Another Framelight's layer would share this one's name, and may not speak its protocol.
    let others = env::split_paths(&inherited).filter(|other| !other.join(MANIFEST).exists());
    let mut all = vec![
        (DATA_FOLDERS_VARIABLE, list([folder.clone()].into_iter().chain(others))),
        (link::ENABLE_VARIABLE, "1".into()),
        (link::SOCKET_VARIABLE, socket.into()),
        (framelight_api::raw::LIBRARY_VARIABLE, folder.join(LAYER).into()),
    ];
    if let Some(others) = given.get(ONLY_PLACES_VARIABLE) {
        all.push((ONLY_PLACES_VARIABLE, list([folder.join(MANIFEST), others.into()])));
    }
    if options.gl {
        all.extend(gl::variables(given, options.gpu.as_deref()));
    }
    // The layer stands in for GL where it is preloaded. A real RenderDoc among the user's libraries is found first.
    let (first, last) = (options.gl.then(|| folder.join(LAYER)), options.renderdoc_api.then(|| folder.join(RENDERDOC)));
    all.extend(preloads(first, last, given));
    Ok(all)
}

pub(crate) fn without_layer(given: Variables) -> Vec<Variable> {
    preloads(None, None, given)
}

/// Puts these around the user's own, in place of those that `framelight env` or an outer launch named.
fn preloads(first: Option<PathBuf>, last: Option<PathBuf>, given: Variables) -> Vec<Variable> {
    let inherited = os::split_preloads(&given.get(PRELOAD_VARIABLE).unwrap_or_default());
    let is_users = |library: &&PathBuf| !unpacked::is_own(library, RENDERDOC) && !unpacked::is_own(library, LAYER);
    let all: Vec<_> = first.iter().chain(inherited.iter().filter(is_users)).chain(&last).cloned().collect();
    let options = given.get(SANITIZER_VARIABLE);
    let allows_any_order = options.as_ref().is_some_and(|options| options.to_string_lossy().contains(ANY_ORDER));
    let sanitizer = ((first.is_some() || last.is_some()) && !allows_any_order)
        .then(|| (SANITIZER_VARIABLE, list([ANY_ORDER.into()].into_iter().chain(options))));
    (all != inherited).then(|| (PRELOAD_VARIABLE, list(all))).into_iter().chain(sanitizer).collect()
}

fn list(items: impl IntoIterator<Item = impl Into<OsString>>) -> OsString {
    items.into_iter().map(Into::into).collect::<Vec<_>>().join(":".as_ref())
}
