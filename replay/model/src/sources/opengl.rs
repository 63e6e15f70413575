//! The GLSL that an OpenGL program gave for the shaders that Zink made.

use super::{breakable, one_file};
use crate::{Capture, EventKind, stage_of};
use framelight_protocol::{Origin, ShaderId, Source, SourceFile};
use framelight_schema::{Command, f};
use framelight_shader::Stage;
use framelight_shader::opengl::{self, Compiled, Refusal};
use framelight_state::gl::{self, Kind};
use framelight_state::saved::Id;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Mesa draws these with shaders of its own, whatever program is in use.
const OWN_DRAWS: [&str; 4] = ["glDrawPixels", "glCopyPixels", "glBitmap", "glDrawTex"];

pub(super) type Outcome = Result<Arc<Compiled>, Refusal>;

impl Capture {
    /// The first event at which each pipeline and shader object ran an OpenGL program. A cursor cannot be used, as it
    /// needs the table of shaders that this is for.
    pub(crate) fn first_gl_uses(&self) -> FxHashMap<Id, usize> {
        let mut uses = FxHashMap::default();
        if self.gl().is_none() {
            return uses;
        }
        // By whether they are for dispatches, and then by stage; a pipeline's is 0.
        let mut bound = [BTreeMap::<u32, Id>::new(), BTreeMap::new()];
        let mut draws = Vec::<(&gl::Call, usize, Vec<Id>)>::new();
        for (index, event) in self.events.iter().enumerate() {
            let Some(call) = self.event_call(index) else { continue };
            match (call.command(), event.kind) {
                (Command::vkCmdBindPipeline, _) => {
                    let is_compute = call.get(f::pipelineBindPoint).u32() == 1;
                    bound[usize::from(is_compute)] = BTreeMap::from([(0, call.get(f::pipeline).handle())]);
                }
                (Command::vkCmdBindShadersEXT, _) => {
                    for (position, stage) in call.get(f::pStages).iter().enumerate() {
                        let point = &mut bound[usize::from(stage_of(stage.u32()) == Some(Stage::Compute))];
                        point.remove(&0);
                        point.insert(stage.u32(), call.get(f::pShaders).at(position).handle());
                    }
                }
                (_, EventKind::Draw | EventKind::Dispatch) => {
                    let Some(cause) = self.gl_call(index).filter(|cause| runs_program(cause, event.kind)) else {
                        continue;
                    };
                    // What Zink had put off, such as a clear, comes before the call's own work.
                    let may_be_many = cause.name.starts_with("glMulti") || self.gl_programs(index).next().is_none();
                    draws.pop_if(|last| std::ptr::eq(last.0, cause) && !may_be_many);
                    let holders = bound[usize::from(event.kind == EventKind::Dispatch)].values();
                    draws.push((cause, index, holders.copied().collect()));
                }
                _ => {}
            }
        }
        for (_, event, holders) in draws {
            holders.into_iter().for_each(|holder| _ = uses.entry(holder).or_insert(event));
        }
        uses
    }

    /// The program that has source for a stage of an event.
    pub fn gl_program_of(&self, event: usize, stage: Stage) -> Option<(&gl::ProgramState, &gl::Program)> {
        self.gl_programs(event).find(|(state, program)| {
            objects_of(program, stage).any(|shader| shader.stage & state.stages != 0 && !shader.source.is_empty())
        })
    }

    /// `None` unless the shader was made from an OpenGL program's GLSL.
    fn gl_origin(&self, shader: ShaderId) -> Option<(&gl::Program, Stage)> {
        let code = self.shaders().get(shader as usize)?;
        Some((self.gl_program_of(code.gl_event?, code.stage)?.1, code.stage))
    }

    /// Each is named by its label, or else after its program.
    pub(crate) fn gl_files(&self, shader: ShaderId) -> Option<Vec<SourceFile>> {
        let (program, stage) = self.gl_origin(shader)?;
        let is_alone = objects_of(program, stage).count() == 1;
        let file = |it: &gl::Shader| {
            let stem = if is_alone { program.object.title() } else { it.object.title() };
            let name = it.object.label.clone().unwrap_or_else(|| format!("{stem}.{}", opengl::extension(stage)));
            SourceFile { name, text: it.source.clone() }
        };
        Some(objects_of(program, stage).map(file).collect())
    }

    /// What the interpreter runs for a stage of an event. `None` if the program has no GLSL for it.
    pub fn gl_code(&self, event: usize, stage: Stage) -> Option<Outcome> {
        let (state, program) = self.gl_program_of(event, stage)?;
        if let Some(known) = self.known_sources().compiled.get(&(state.program, stage)) {
            return Some(known.clone());
        }
        let outcome = match objects_of(program, stage).collect::<Vec<_>>()[..] {
            [only] => opengl::compile(stage, &only.source).map(Arc::new),
            _ => Err(Refusal::Several),
        };
        self.known_sources().compiled.insert((state.program, stage), outcome.clone());
        Some(outcome)
    }

    /// The compiled GLSL, if that is what the debugger steps through for this shader.
    pub fn stepped_gl_code(&self, shader: ShaderId) -> Option<Arc<Compiled>> {
        self.gl_code_or_reason(shader)?.ok()
    }

    /// A stage's inputs come from interpreting those before it, and a control shader is checked through the next.
    fn gl_code_or_reason(&self, shader: ShaderId) -> Option<Result<Arc<Compiled>, String>> {
        use Stage::*;
        let code = self.shaders().get(shader as usize)?;
        let (event, stage) = (code.gl_event?, code.stage);
        let own = match self.gl_code(event, stage)? {
            Ok(own) => own,
            Err(refusal) => return Some(Err(format!("This shader {refusal}"))),
        };
        let needed: &[Stage] = match stage {
            TessellationControl | TessellationEvaluation => &[Vertex, TessellationControl, TessellationEvaluation],
            Geometry | Fragment => &[Vertex, TessellationControl, TessellationEvaluation, Geometry],
            _ => &[],
        };
        let has = |stage| self.gl_program_of(event, stage).is_some();
        let refused = needed.iter().find_map(|other| Some((other, self.gl_code(event, *other)?.err()?)));
        Some(match refused {
            Some((other, refusal)) => {
                Err(format!("This shader depends on a {} shader that {refusal}", other.name().replace('_', " ")))
            }
            None if !needed.is_empty() && !has(Vertex) => Err("This shader's inputs come from fixed function".into()),
            None if needed.contains(&Geometry) && has(Geometry) && has(TessellationEvaluation) => {
                Err("Inputs are not followed through both tessellation and a geometry shader".into())
            }
            None => Ok(own),
        })
    }

    /// The source, and why the debugger cannot step through it, if so.
    pub(super) fn gl_source(&self, shader: ShaderId) -> Option<Source> {
        let files = self.gl_files(shader)?;
        let source = Source { files, ..one_file(shader, Origin::Gl, "GLSL", String::new(), String::new()) };
        Some(match self.gl_code_or_reason(shader)? {
            Ok(code) => Source { breakable: breakable(&code.map), ..source },
            Err(reason) => {
                let note = format!("{reason}. So the debugger steps through what Zink made of it, decompiled.");
                Source { note: Some(note), ..source }
            }
        })
    }

    /// For a shader of an OpenGL program that has none of the program's GLSL.
    pub(super) fn why_no_gl_source(&self, shader: ShaderId) -> Option<&'static str> {
        self.gl()?;
        let Some(event) = self.shaders().get(shader as usize)?.gl_event else {
            return Some("Zink made this shader itself, for a clear, a blit or a copy, so it has no GLSL of yours.");
        };
        let lacks_text = |program: &gl::Program| program.shaders.iter().all(|shader| shader.source.is_empty());
        Some(match self.gl_programs(event).next() {
            None => "This is fixed-function OpenGL: Mesa made the shader from the state, so it has no GLSL of yours.",
            Some((_, program)) if lacks_text(program) => {
                "The program was loaded as a binary or as SPIR-V. If it caches its shaders, clear that cache and capture again."
            }
            Some(_) => "The program has no GLSL for this stage: Mesa made the shader in place of fixed function.",
        })
    }
}

fn runs_program(call: &gl::Call, kind: EventKind) -> bool {
    let wanted = if kind == EventKind::Draw { Kind::Draw } else { Kind::Dispatch };
    call.kind == wanted && !OWN_DRAWS.iter().any(|name| call.name.starts_with(name))
}

fn objects_of(program: &gl::Program, stage: Stage) -> impl Iterator<Item = &gl::Shader> {
    program.shaders.iter().filter(move |shader| stage_of(shader.stage) == Some(stage))
}
