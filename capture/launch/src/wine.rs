//! Windows programs run under Wine, whose Direct3D then has to draw with Vulkan.

use crate::installed::Variables;
use crate::{Obstacle, os};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

const SETTINGS_VARIABLE: &str = "WINE_D3D_CONFIG";
const VULKAN: &str = "vulkan";
/// Winetricks' convention and Wine's own, for naming the one to use.
const CHOICE_VARIABLES: [&str; 2] = ["WINE", "WINELOADER"];
const NAMES: [&str; 2] = ["wine", "wine64"];
/// Where Debian's and WineHQ's packages put it, outside `PATH`.
const USUAL_PLACES: [&str; 5] = [
    "/usr/lib/wine/wine64",
    "/usr/lib/wine/wine",
    "/opt/wine-stable/bin/wine",
    "/opt/wine-staging/bin/wine",
    "/opt/wine-devel/bin/wine",
];
const MACHINE_I386: [u8; 2] = 0x14c_u16.to_le_bytes();

fn read_at<const N: usize>(path: &Path, offset: u32) -> Option<[u8; N]> {
    let (mut file, mut bytes) = (path.is_file().then(|| File::open(path))?.ok()?, [0; N]);
    file.seek(SeekFrom::Start(offset.into())).and_then(|_| file.read_exact(&mut bytes)).ok()?;
    Some(bytes)
}

/// Some executables run on Linux too, and start with the same letters.
pub(crate) fn is_windows_program(path: &Path) -> bool {
    let is_exe = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("exe"));
    (is_exe || !os::is_executable(path)) && read_at(path, 0) == Some(*b"MZ")
}

fn is_32_bit(path: &Path) -> bool {
    let header = read_at(path, 0x3c).and_then(|offset| read_at::<6>(path, u32::from_le_bytes(offset)));
    header.is_some_and(|header| header.starts_with(b"PE\0\0") && header.ends_with(&MACHINE_I386))
}

pub(crate) fn is_wine(program: &Path) -> bool {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    NAMES.contains(&name.split('-').next().unwrap_or_default())
}

/// The names and paths to try, in order. A choice of the user's has no second.
pub(crate) fn candidates(variables: Variables) -> Vec<PathBuf> {
    match CHOICE_VARIABLES.into_iter().find_map(|name| variables.get(name)) {
        Some(chosen) => vec![chosen.into()],
        None => NAMES.into_iter().chain(USUAL_PLACES).map(PathBuf::from).collect(),
    }
}

fn settings(variables: Variables) -> String {
    variables.get(SETTINGS_VARIABLE).unwrap_or_default().to_string_lossy().into_owned()
}

fn renderer(settings: &str) -> Option<&str> {
    settings.split([',', ';']).find_map(|setting| setting.trim().strip_prefix("renderer="))
}

/// Has wined3d draw with Vulkan, unless the user has chosen its renderer.
pub(crate) fn variable(variables: Variables) -> Option<(&'static str, String)> {
    let own = settings(variables);
    let separator = if own.is_empty() { "" } else { "," };
    renderer(&own).is_none().then(|| (SETTINGS_VARIABLE, format!("{own}{separator}renderer={VULKAN}")))
}

/// Why this Windows program might be seen to use no Vulkan.
pub(crate) fn obstacle(program: &Path, variables: Variables) -> Option<Obstacle> {
    let draws_otherwise = renderer(&settings(variables)).is_some_and(|renderer| renderer != VULKAN);
    draws_otherwise.then_some(Obstacle::WineRenderer).or(is_32_bit(program).then_some(Obstacle::Windows32))
}
