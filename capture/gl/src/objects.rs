//! What is remembered of objects from long before a capture: their labels, and the source of linked programs.

use crate::arguments::{text_at, texts_at};
use crate::driver::Driver;
use crate::intercept::Namer;
use crate::os;
use crate::tables::{Function, name_of, try_value_of};
use crate::uniforms::Interface;
use framelight_state::gl::{Object, Program, Shader};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Each with its enum for labels, the names of parameters that take one, and the function that deletes some.
#[rustfmt::skip]
const KINDS: [(&str, &str, &[&str], &str); 10] = [
    ("texture", "GL_TEXTURE", &["texture"], "glDeleteTextures"),
    ("buffer", "GL_BUFFER", &["buffer"], "glDeleteBuffers"),
    ("program", "GL_PROGRAM", &["program", "programObj"], "glDeleteProgram"),
    ("shader", "GL_SHADER", &["shader", "shaderObj"], "glDeleteShader"),
    ("framebuffer", "GL_FRAMEBUFFER", &["framebuffer", "readFramebuffer", "drawFramebuffer"], "glDeleteFramebuffers"),
    ("renderbuffer", "GL_RENDERBUFFER", &["renderbuffer"], "glDeleteRenderbuffers"),
    ("vertex array", "GL_VERTEX_ARRAY", &["array", "vaobj"], "glDeleteVertexArrays"),
    ("sampler", "GL_SAMPLER", &["sampler"], "glDeleteSamplers"),
    ("pipeline", "GL_PROGRAM_PIPELINE", &["pipeline"], "glDeleteProgramPipelines"),
    ("query", "GL_QUERY", &[], "glDeleteQueries"),
];

/// In the order of Vulkan's bits.
pub const STAGES: [&str; 6] = [
    "GL_VERTEX_SHADER",
    "GL_TESS_CONTROL_SHADER",
    "GL_TESS_EVALUATION_SHADER",
    "GL_GEOMETRY_SHADER",
    "GL_FRAGMENT_SHADER",
    "GL_COMPUTE_SHADER",
];

type Key = (&'static str, u32);

#[derive(Default)]
pub struct Objects {
    labels: FxHashMap<Key, String>,
    /// Each names the Vulkan object that holds one.
    namers: FxHashMap<Key, Namer>,
    /// A program that is deleted while in use goes on drawing, so its entry stays until its name is used again.
    pub programs: FxHashMap<u32, Linked>,
}

#[derive(Default)]
pub struct Linked {
    pub program: Arc<Program>,
    pub interface: Option<Arc<Interface>>,
}

pub fn kind_of_parameter(name: &str) -> Option<&'static str> {
    KINDS.iter().find(|(_, _, parameters, _)| parameters.contains(&name)).map(|(kind, ..)| *kind)
}

fn stage_of(kind: u32) -> u32 {
    STAGES.iter().position(|name| try_value_of(name) == Some(kind.into())).map_or(0, |place| 1 << place)
}

/// The name of the state that says what is bound to a texture's or a buffer's target.
pub fn binding_of(target: &str) -> Option<String> {
    let target = if target.starts_with("GL_TEXTURE_CUBE_MAP_") && !target.ends_with("ARRAY") {
        "GL_TEXTURE_CUBE_MAP"
    } else {
        target
    };
    let names = [
        target.replace("GL_TEXTURE_", "GL_TEXTURE_BINDING_"),
        format!("{target}_BINDING"),
        format!("{target}_OES").replace("GL_TEXTURE_", "GL_TEXTURE_BINDING_"),
    ];
    names.into_iter().find(|name| name != target && try_value_of(name).is_some())
}

impl Objects {
    pub fn get(&self, kind: &'static str, name: u32) -> Object {
        Object { kind: kind.into(), name, label: self.labels.get(&(kind, name)).cloned() }
    }

    pub fn follow(&mut self, driver: &Driver, function: &Function, slots: &[u64], result: u64) {
        match (function.core_name, slots) {
            ("glObjectLabel" | "glLabelObjectEXT", &[kind, name, length, label]) => {
                let kind = name_of("", kind as u32);
                let kind = KINDS.iter().find(|it| it.1 == kind.trim_end_matches("_OBJECT_EXT"));
                kind.into_iter().for_each(|it| self.label((it.0, name as u32), text_at(label, length as i32)));
            }
            ("glLinkProgram", &[program]) => self.link(driver, program as u32),
            ("glProgramBinary", &[program, ..]) => self.set_program(program as u32, Vec::new()),
            ("glCreateShaderProgramv" | "glCreateShaderProgramvEXT", &[kind, count, strings]) => {
                let source = texts_at(strings, count as i32, 0).concat();
                let shader = Shader { object: self.get("shader", 0), stage: stage_of(kind as u32), source };
                self.set_program(result as u32, vec![shader]);
            }
            (name, _) => {
                let Some((kind, ..)) = KINDS.iter().find(|it| it.3 == name) else { return };
                let names = match *slots {
                    [count, names] => os::read(names, 4 * (count as i32).clamp(0, 1 << 20) as usize),
                    _ => (slots[0] as u32).to_ne_bytes().into(),
                };
                for name in names.as_chunks().0.iter().map(|bytes| u32::from_ne_bytes(*bytes)) {
                    self.labels.remove(&(kind, name));
                    self.namers.remove(&(kind, name));
                }
            }
        }
    }

    fn label(&mut self, key: Key, label: String) {
        _ = if label.is_empty() { self.labels.remove(&key) } else { self.labels.insert(key, label) };
        let object = self.get(key.0, key.1);
        self.namers.get(&key).into_iter().for_each(|namer| namer(object.title()));
        if let Some(linked) = self.programs.get_mut(&key.1).filter(|_| key.0 == "program") {
            Arc::make_mut(&mut linked.program).object = object;
        }
    }

    fn link(&mut self, driver: &Driver, program: u32) {
        let is_program = driver.run("glIsProgram", &[program.into()]) as u8 != 0;
        // After a link that fails, the program draws as it did before.
        if !is_program || driver.property("glGetProgramiv", &[program.into()], "GL_LINK_STATUS") == 0 {
            return;
        }
        let shader = |name: u32| {
            let ask = |property| driver.property("glGetShaderiv", &[name.into()], property);
            let (source, [_]) =
                driver.text("glGetShaderSource", &[name.into()], ask("GL_SHADER_SOURCE_LENGTH") as usize);
            Shader { object: self.get("shader", name), stage: stage_of(ask("GL_SHADER_TYPE")), source }
        };
        let shaders = driver.attached_shaders(program).into_iter().map(shader).collect();
        self.set_program(program, shaders);
    }

    fn set_program(&mut self, name: u32, shaders: Vec<Shader>) {
        let program = Arc::new(Program { object: self.get("program", name), shaders });
        self.programs.insert(name, Linked { program, interface: None });
    }

    /// The Vulkan object that a call has made takes the name of what the call is about, now and later.
    pub fn adopt(&mut self, driver: &Driver, function: &Function, slots: &[u64], namer: Namer) {
        let kinds = [("Renderbuffer", "renderbuffer"), ("Buffer", "buffer")];
        let kind = kinds.iter().find(|(word, _)| function.name.contains(word)).map_or("texture", |(_, kind)| kind);
        let bound = || Some(driver.integer(&binding_of(&name_of("", function.argument(slots, "target")? as u32))?));
        if let Some(name) = function.argument(slots, kind).map(|name| name as u32).or_else(bound) {
            namer(self.get(kind, name).title());
            self.namers.insert((kind, name), namer);
        }
    }
}
