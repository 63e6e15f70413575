//! Compiles each file in `shaders/`, but for the `.glsl` ones that others include. A line `// glslang: FLAGS` in one adds flags.

use std::error::Error;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=shaders");
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    for entry in fs::read_dir("shaders")? {
        let entry = entry?;
        if entry.path().extension().is_some_and(|extension| extension == "glsl") {
            continue;
        }
        let source = fs::read_to_string(entry.path())?;
        let flags = source.lines().find_map(|line| line.strip_prefix("// glslang:")).unwrap_or_default();
        let result = Command::new("glslangValidator")
            .current_dir("shaders")
            .arg("-V")
            .args(flags.split_whitespace())
            .arg("-o")
            .arg(out.join(entry.file_name()).with_added_extension("spv"))
            .arg(entry.file_name())
            .output()
            .map_err(|error| format!("cannot run glslangValidator ({error}); install glslang-tools"))?;
        if !result.status.success() {
            return Err(String::from_utf8_lossy(&result.stdout).into());
        }
    }
    Ok(())
}
