//! Whole input, from which damaged input is made.

use crate::Parts;
use crate::parts::file_of;
use framelight_model::Capture;
use framelight_state::saved::CALLS_SECTION;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Between them these have most of what the interpreter runs, and both kinds of debug information.
const SHADERS: [(&str, &str); 6] = [
    ("instructions_core.comp", "-g0"),
    ("instructions_flow.comp", "-g"),
    ("instructions_groups.comp", "-g0"),
    ("image_instructions.frag", "-g0"),
    ("layer.geom", "-g"),
    ("lit.frag", "-gVS"),
];

fn tests_folder() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The folder with the kept captures of a format version.
pub fn folder_of_version(version: u32) -> PathBuf {
    tests_folder().join(format!("captures/v{version}"))
}

pub fn kept(name: &str) -> Vec<u8> {
    fs::read(folder_of_version(1).join(name).with_extension("flcap")).unwrap()
}

/// The kept ones, and any in the folder that `FRAMELIGHT_FUZZ_SEEDS` names.
pub(crate) fn captures() -> Vec<Vec<u8>> {
    let folders =
        (1..=crate::FORMAT_VERSION).map(folder_of_version).chain(env::var_os("FRAMELIGHT_FUZZ_SEEDS").map(Into::into));
    let mut paths: Vec<_> =
        folders.flat_map(|folder| fs::read_dir(folder).unwrap()).map(|it| it.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "flcap"));
    paths.sort();
    paths.into_iter().map(|path| fs::read(path).unwrap()).collect()
}

pub(crate) fn open(capture: &[u8]) -> Option<Capture> {
    Capture::open(file_of(capture).path()).ok()
}

pub(crate) fn calls() -> Vec<Vec<u8>> {
    captures().iter().map(|capture| Parts::of(capture).unwrap().section(CALLS_SECTION).clone()).collect()
}

pub(crate) fn modules() -> Vec<Vec<u8>> {
    let mut modules: Vec<_> = SHADERS.into_iter().map(compiled).collect();
    for capture in captures().iter().filter_map(|capture| open(capture)) {
        let codes = capture.shaders().iter().filter_map(|shader| shader.code.as_ref().ok());
        modules.extend(codes.map(|(module, _)| module.words().iter().flat_map(|word| word.to_le_bytes()).collect()));
    }
    modules.sort();
    modules.dedup();
    modules
}

fn compiled((name, debug): (&str, &str)) -> Vec<u8> {
    let (output, mut glslang) = (file_of(&[]), Command::new("glslangValidator"));
    glslang.args(["-V", "--target-env", "vulkan1.2", debug, name, "-o"]).arg(output.path());
    let result = glslang.current_dir(tests_folder().join("scenes/shaders")).output().expect("install glslang-tools");
    assert!(result.status.success(), "{}", String::from_utf8_lossy(&result.stdout));
    fs::read(output.path()).unwrap()
}

pub(crate) fn declarations() -> Vec<Vec<u8>> {
    [
        "vec3 position ; uint id ; half2 uv [ 2 ] ;",
        "struct A { float a ; mat3 b [ 2 ] ; } ; struct B { A a [ 3 ] , c ; } ; B rows [] ;",
        "layout ( std140 , set = 0 ) readonly buffer B { layout ( offset = 16 ) row_major float3x4 m ; address p [] ; } it ;",
    ]
    .map(Vec::from)
    .into()
}
