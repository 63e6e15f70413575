use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use std::error::Error;
use std::path::PathBuf;

const SHADER: &str = "src/gpu/samples.wgsl";

fn main() -> Result<(), Box<dyn Error>> {
    // The loader unloads layers with their instance, while a save or an exit handler may still need this code.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed={SHADER}");
    for texel in ["u32", "f32"] {
        let module =
            naga::front::wgsl::parse_str(&format!("alias Texel = {texel};{}", std::fs::read_to_string(SHADER)?))?;
        let info = Validator::new(ValidationFlags::all(), Capabilities::IMMEDIATES).validate(&module)?;
        let options = spv::Options { lang_version: (1, 0), force_loop_bounding: false, ..Default::default() };
        let words = spv::write_vec(&module, &info, &options, None)?;
        let path = PathBuf::from(std::env::var("OUT_DIR")?).join(format!("samples_{texel}.spv"));
        std::fs::write(path, words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>())?;
    }
    Ok(())
}
