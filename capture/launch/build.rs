//! Builds the library that is preloaded as `librenderdoc.so`. It is one file with no dependencies, so rustc will do.

use std::env;
use std::error::Error;
use std::path::PathBuf;
use std::process::Command;

const SOURCE: &str = "../renderdoc/src/lib.rs";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={SOURCE}");
    let mut rustc = Command::new(env::var_os("RUSTC").ok_or("RUSTC is not set")?);
    rustc.args([SOURCE, "--edition=2024", "--crate-type=cdylib", "--crate-name=renderdoc"]);
    rustc.args(["-Copt-level=s", "-Cpanic=abort", "-Cstrip=symbols", "-Clink-arg=-Wl,-z,defs"]);
    // By this name, `dlopen` finds it among the libraries that are loaded.
    rustc.arg("-Clink-arg=-Wl,-soname,librenderdoc.so");
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(["--target", &env::var("TARGET")?, "-o"]);
    rustc.arg(PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?).join("librenderdoc.so"));
    if !rustc.status()?.success() {
        return Err("librenderdoc.so did not build; rustc's messages are above".into());
    }
    Ok(())
}
