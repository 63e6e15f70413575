//! Puts other code in a shader's place.

use super::Addition;
use crate::Capture;
use crate::shaders::stage_of;
use framelight_protocol::{Error, FrameEdit, Origin, Problem, ShaderId, SourceFile, SourceForm};
use framelight_schema::{Handle, Struct, Value, ValueMut, f};
use framelight_shader::compile::{Compiled, Diagnostic};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

const ID_BOUND: usize = 3;

type Outcome = Result<Compiled, Vec<Diagnostic>>;

/// Remembers what it compiled, as each new edit comes with all the earlier ones.
#[derive(Default)]
pub struct Compiler(Vec<(FrameEdit, Outcome)>);

impl Compiler {
    /// A failure is not kept, as it may be for want of a compiler.
    pub(super) fn keep_only(&mut self, edits: &[FrameEdit]) {
        self.0.retain(|(edit, outcome)| outcome.is_ok() && edits.contains(edit));
    }

    pub(super) fn compile(
        &mut self,
        capture: &Capture,
        shader: ShaderId,
        files: &[SourceFile],
        problems: &mut Vec<Problem>,
    ) -> Result<Option<Vec<u32>>, Error> {
        let edit = FrameEdit::Shader { shader, files: files.to_vec() };
        let index = match self.0.iter().position(|(known, _)| *known == edit) {
            Some(index) => index,
            None => {
                self.0.push((edit, compile(capture, shader, files)?));
                self.0.len() - 1
            }
        };
        let outcome = self.0[index].1.as_ref();
        let diagnostics = outcome.map_or_else(|errors| errors, |compiled| &compiled.warnings).iter().cloned();
        problems.extend(diagnostics.map(|Diagnostic { place, is_warning, message }| Problem {
            shader: Some(shader),
            place,
            is_warning,
            message,
        }));
        Ok(outcome.ok().map(|compiled| {
            let mut words = compiled.module.words().to_vec();
            // Shaders with equal code count as one, which would renumber the later ones. Spare ids are harmless.
            words[ID_BOUND] += shader + 1;
            words
        }))
    }
}

fn compile(capture: &Capture, shader: ShaderId, files: &[SourceFile]) -> Result<Outcome, Error> {
    let own = capture.source(shader, SourceForm::Best)?;
    if own.origin == Origin::Gl {
        let why = "only Zink can turn an OpenGL program's GLSL into what the replay runs; change it in the program";
        return Err(Error::Unsupported(format!("shader {shader} cannot be edited: {why}")));
    }
    let (module, entry) = capture.shaders()[shader as usize].code.as_ref().map_err(|error| {
        Error::Unsupported(format!("shader {shader} cannot be edited: {error}; clear the program's shader cache"))
    })?;
    let all = files.iter().chain(own.files.iter().skip(1).filter(|_| !files.is_empty()));
    let all = all.map(|file| framelight_shader::SourceFile { name: file.name.clone(), text: file.text.clone() });
    Ok(module.recompile(entry, &all.collect::<Vec<_>>()))
}

/// One file of WGSL or HLSL often holds all stages of a pipeline. Its edit is then for each that it still names, unless
/// that has an edit of its own.
pub(super) fn with_siblings(capture: &Capture, edit: &FrameEdit, all: &[FrameEdit]) -> Vec<FrameEdit> {
    let mut edits = vec![edit.clone()];
    let FrameEdit::Shader { shader, files } = edit else { return edits };
    let (Some(code), Some(main)) = (capture.shaders().get(*shader as usize), files.first()) else { return edits };
    let text_of = |shader| {
        let source = capture.source(shader, SourceForm::Best).ok().filter(|source| source.origin.is_authors())?;
        source.files.into_iter().next().map(|file| file.text)
    };
    let others: BTreeSet<_> = code.holders.iter().flat_map(|id| capture.stages(*id)).map(|it| it.shader).collect();
    for other in others {
        let (name, sibling) =
            (&capture.shaders()[other as usize].entry_point, FrameEdit::Shader { shader: other, files: files.clone() });
        if *name != code.entry_point
            && main.text.contains(&format!(" {name}("))
            && all.iter().all(|edit| !edit.has_target_of(&sibling))
            && text_of(*shader).is_some_and(|text| text_of(other) == Some(text))
        {
            edits.push(sibling);
        }
    }
    edits
}

/// A module may hold other entry points too, so the new code gets a module of its own.
pub(super) fn replace(addition: &mut Addition<'_>, shader: ShaderId, words: &[u32]) {
    let capture = addition.capture;
    let code = &capture.shaders()[shader as usize];
    let mut modules = FxHashMap::default();
    for holder in code.holders.iter().filter_map(|id| capture.object(*id)) {
        if holder.kind == Handle::ShaderEXT {
            set_code(addition.remake(holder, holder.id), words);
            continue;
        }
        let info = capture.create_info(holder);
        let list = if info.get(f::pStages).is_null() { f::stage } else { f::pStages };
        let mut changes = Vec::new();
        for (index, stage) in info.get(list).iter().enumerate().filter(|(_, stage)| runs(capture, *stage, shader)) {
            let module = capture.object_of(Handle::ShaderModule, stage.get(f::module).handle()).map(|module| {
                *modules.entry(module.id).or_insert_with(|| {
                    let id = addition.new_id();
                    set_code(addition.remake(module, id), words);
                    id
                })
            });
            changes.push((index, module));
        }
        let mut info = addition.remake(holder, holder.id);
        for (index, module) in changes {
            let stage = info.by_ref().get(list).at(index);
            match module {
                Some(module) => stage.get(f::module).set(module),
                None => set_code(stage.next(Struct::VkShaderModuleCreateInfo), words),
            }
        }
    }
}

/// Whether a `VkPipelineShaderStageCreateInfo` names this shader.
fn runs(capture: &Capture, stage: Value<'_>, shader: ShaderId) -> bool {
    let code = &capture.shaders()[shader as usize];
    let module = capture.create_info_of(Handle::ShaderModule, stage.get(f::module).handle());
    let bytes = module.or(stage.next(Struct::VkShaderModuleCreateInfo)).get(f::pCode).bytes();
    stage_of(stage.get(f::stage).u32()) == Some(code.stage)
        && stage.get(f::pName).str() == code.entry_point
        && code.code.as_ref().is_ok_and(|(module, _)| bytemuck::cast_slice::<_, u8>(module.words()) == bytes)
}

fn set_code(mut holder: ValueMut<'_>, words: &[u32]) {
    // SAFETY: `pCode` is words or bytes, and no other array shares `codeSize`.
    unsafe { holder.set_array(f::pCode, words) };
}
