//! WGSL, with naga.

use super::{Compiled, Diagnostic};
use crate::{EntryPoint, Module, SourceFile, Stage};
use naga::back::spv::{self, WriterFlags};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{ValidationFlags, Validator};
use naga::{ResourceBinding, ShaderStage, Span};
use spirv::{BuiltIn, Decoration, Op};
use std::collections::BTreeMap;

const LOST_OVERRIDES: &str = "each `override` has its default value here: a capture does not hold the program's";

pub(super) fn compile(original: &Module, entry: &EntryPoint, main: &SourceFile) -> Result<Compiled, Vec<Diagnostic>> {
    let failed = |span: Option<Span>, message: String| {
        let line = span.filter(Span::is_defined).map(|span| span.location(&main.text).line_number);
        vec![Diagnostic { place: line.map(|line| (main.name.clone(), line)), ..Diagnostic::error(message) }]
    };
    let module = naga::front::wgsl::parse_str(&main.text)
        .map_err(|error| failed(error.labels().next().map(|(span, _)| span), error.message().into()))?;
    // The last span is the narrowest.
    let info = Validator::new(ValidationFlags::all(), spv::supported_capabilities())
        .validate(&module)
        .map_err(|error| failed(error.spans().last().map(|(span, _)| *span), with_causes(error.as_inner())))?;
    let stage = match entry.stage {
        Stage::Vertex => Some(ShaderStage::Vertex),
        Stage::Fragment => Some(ShaderStage::Fragment),
        Stage::Compute => Some(ShaderStage::Compute),
        Stage::Task => Some(ShaderStage::Task),
        Stage::Mesh => Some(ShaderStage::Mesh),
        _ => None,
    };
    let candidates: Vec<_> = module.entry_points.iter().filter(|it| Some(it.stage) == stage).collect();
    let only = candidates.first().filter(|_| candidates.len() == 1);
    let chosen = candidates.iter().find(|it| it.name == entry.name).or(only).ok_or_else(|| {
        failed(None, format!("the source has no {} entry point named `{}`", entry.stage.name(), entry.name))
    })?;
    let lost = Diagnostic { is_warning: true, ..Diagnostic::error(LOST_OVERRIDES) };
    let warnings = (!module.overrides.is_empty()).then_some(lost).into_iter().collect();
    let wanted = Some((chosen.stage, chosen.name.as_str()));
    let (fixed, info) = naga::back::pipeline_constants::process_overrides(&module, &info, wanted, &Default::default())
        .map_err(|error| failed(None, with_causes(&error)))?;

    let mut flags = WriterFlags::DEBUG | WriterFlags::LABEL_VARYINGS | WriterFlags::FORCE_POINT_SIZE;
    flags.set(WriterFlags::ADJUST_COORDINATE_SPACE, flips_y(original));
    let restrict = BoundsCheckPolicy::Restrict;
    let options = spv::Options {
        lang_version: original.version(),
        flags,
        binding_map: binding_map(original, &module),
        bounds_check_policies: BoundsCheckPolicies {
            index: restrict,
            buffer: restrict,
            image_load: restrict,
            ..Default::default()
        },
        debug_info: Some(spv::DebugInfo {
            source_code: &main.text,
            file_name: &main.name,
            // Older validation layers reject the number for WGSL.
            language: spv::SourceLanguage::Unknown,
        }),
        ..Default::default()
    };
    let pipeline = spv::PipelineOptions { shader_stage: chosen.stage, entry_point: chosen.name.clone() };
    let words =
        spv::write_vec(&fixed, &info, &options, Some(&pipeline)).map_err(|it| failed(None, with_causes(&it)))?;
    Ok(Compiled { module: Module::from_words(words).map_err(|it| failed(None, it.to_string()))?, warnings })
}

fn with_causes(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// wgpu numbers a group's bindings afresh, without gaps. The original shows what became of those that it uses, and any
/// other keeps its distance from the one before it.
fn binding_map(original: &Module, edited: &naga::Module) -> spv::BindingMap {
    let source = original.embedded_source().files.into_iter().next();
    let before = source.and_then(|file| naga::front::wgsl::parse_str(&file.text).ok()).unwrap_or_default();
    let decoration = |id: u32, kind: Decoration| {
        let mut all = original.globals().filter(|it| it.op == Some(Op::Decorate));
        all.find(|it| (it.word(0), it.word(1)) == (id, kind as u32)).map(|it| it.word(2))
    };
    let known = before.global_variables.iter().filter_map(|(_, variable)| {
        let (name, written) = (variable.name.as_ref()?, variable.binding?);
        let mut ids =
            original.globals().filter(|it| it.op == Some(Op::Name) && it.string(1) == *name).map(|it| it.word(0));
        let place =
            ids.find_map(|id| decoration(id, Decoration::DescriptorSet).zip(decoration(id, Decoration::Binding)))?;
        Some(((written.group, written.binding), place))
    });
    let known: BTreeMap<_, _> = known.collect();
    let place = |written: ResourceBinding| {
        let nearest = known.range((written.group, 0)..=(written.group, written.binding)).next_back();
        let (descriptor_set, binding) = nearest.map_or((written.group, written.binding), |((_, from), (set, to))| {
            (*set, to.saturating_add(written.binding - from))
        });
        (written, spv::BindingInfo { descriptor_set, binding, binding_array_size: None })
    };
    edited.global_variables.iter().filter_map(|(_, variable)| variable.binding).map(place).collect()
}

/// Whether naga was told to negate the position's y, which it does in place after the function's own code.
fn flips_y(original: &Module) -> bool {
    let is_position = |operands: &[u32]| operands == [Decoration::BuiltIn as u32, BuiltIn::Position as u32];
    let positions = original.globals().filter(|it| it.op == Some(Op::Decorate) && is_position(it.rest(1)));
    let positions: Vec<_> = positions.map(|it| it.word(0)).collect();
    let code: Vec<_> = original.instructions().collect();
    original.embedded_source().language == Some("WGSL")
        && code.windows(3).any(|run| {
            run.iter().map(|it| it.op).eq([Op::AccessChain, Op::Load, Op::FNegate].map(Some))
                && positions.contains(&run[0].word(2))
        })
}
