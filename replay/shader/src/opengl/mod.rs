//! An OpenGL program's GLSL, compiled for the interpreter alone: no driver sees the result.

mod interface;
mod text;

pub use interface::{Block, Interface, Uniform, Varying};

use crate::compile::{ascii, glslang};
use crate::map::SourceMap;
use crate::{EntryPoint, Module, SourceFile, Stage};
use std::{fs, io};

const OUTPUT: &str = "out.spv";

pub struct Compiled {
    pub module: Module,
    pub entry: EntryPoint,
    pub map: SourceMap,
    pub interface: Interface,
}

/// Why the source cannot be interpreted. Each reads on from a subject, such as "its vertex shader".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("is GLSL {0}, and only core GLSL 330 and ES 300 upward can be stepped")]
    TooOld(String),
    #[error("is for the compatibility profile, which glslang does not compile")]
    Compatibility,
    #[error("is linked from several shader objects")]
    Several,
    #[error("uses #include, whose strings are not recorded")]
    Includes,
    #[error("uses {0}, which Zink turns into something else")]
    Lowered(&'static str),
    #[error("is refused by glslang ({0})")]
    Rejected(String),
    #[error("cannot be compiled: {0}")]
    NoCompiler(String),
}

/// The map's lines are those of `source`.
pub fn compile(stage: Stage, source: &str) -> Result<Compiled, Refusal> {
    let file = SourceFile { name: format!("shader.{}", extension(stage)), text: text::for_glslang(source)? };
    let failed = |error: io::Error| Refusal::NoCompiler(format!("glslangValidator does not run ({error})"));
    let folder = crate::os::temporary_folder().map_err(failed)?;
    fs::write(folder.path().join(&file.name), ascii::spelled(&file.text)).map_err(failed)?;
    let arguments = ["-G", "-g", "--auto-map-locations", "--auto-map-bindings", "-o", OUTPUT, &file.name];
    let output = glslang::run(&arguments.map(String::from), folder.path());
    let output = output.ok_or_else(|| Refusal::NoCompiler(glslang::MISSING.into()))?.map_err(failed)?;
    let bytes = fs::read(folder.path().join(OUTPUT)).ok().filter(|_| output.status.success());
    let Some(module) = bytes.and_then(|bytes| Module::parse(&bytes).ok()) else {
        let log = ascii::restored(&String::from_utf8_lossy(&output.stdout));
        let first = log.lines().find_map(|line| line.strip_prefix("ERROR: "));
        let place = format!("{}:", file.name);
        return Err(Refusal::Rejected(
            first.map_or(output.status.to_string(), |it| it.trim().replace(&place, "line ")),
        ));
    };
    let module = ascii::restored_module(&module);
    let entry = module.entry_point("main", stage).map_err(|error| Refusal::Rejected(error.to_string()))?;
    let shown = SourceFile { text: text::without_renumbering(source.lines()), ..file };
    let (interface, map) = (Interface::read(&module, &entry)?, module.map_source(&entry, &[shown]));
    Ok(Compiled { module, entry, map, interface })
}

/// Such as `frag`.
pub fn extension(stage: Stage) -> &'static str {
    glslang::stage_name(stage)
}

#[test]
fn a_comment_outside_ascii_comes_through_whole() {
    let comment = "// café 空 🙂";
    let source = format!("#version 330 core\n{comment}\nout vec4 color;\nvoid main() {{ color = vec4(1.0); }}\n");
    let compiled = compile(Stage::Fragment, &source).unwrap();
    assert!(compiled.module.embedded_source().files[0].text.contains(comment));
}
