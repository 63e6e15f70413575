//! Tells the fragment shader which draw and instance a primitive belongs to, which no built-in of its own does.

use super::PatchError;
use super::editor::Editor;
use spirv::{BuiltIn, Capability, Decoration, ExecutionModel, Op, StorageClass};

/// Adds an output to a vertex shader at `location`: the instance index, then the draw index or 0.
/// `with_draw_index` needs the `shaderDrawParameters` feature.
pub fn pass_primitive_key(
    words: &[u32],
    entry_point: &str,
    location: u32,
    with_draw_index: bool,
) -> Result<Vec<u32>, PatchError> {
    let mut editor = Editor::parse(words)?;
    let entry = editor.entry(ExecutionModel::Vertex, entry_point)?;
    editor.wrap(entry, |editor, entry| {
        let uint = editor.uint();
        let pair = editor.shared_type(Op::TypeVector, &[uint, 2]);
        let output = editor.variable(entry, StorageClass::Output, pair);
        editor.decorate(output, Decoration::Location, &[location]);
        editor.decorate(output, Decoration::Flat, &[]);
        let instance = editor.load_built_in(entry, BuiltIn::InstanceIndex, uint);
        let instance = editor.bits(instance);
        let draw = if with_draw_index {
            editor.require(Capability::DrawParameters);
            if !editor.is_at_least(3) {
                editor.require_extension("SPV_KHR_shader_draw_parameters");
            }
            let draw = editor.load_built_in(entry, BuiltIn::DrawIndex, uint);
            editor.bits(draw)
        } else {
            editor.constant(0)
        };
        let key = editor.emit(Op::CompositeConstruct, pair, &[instance, draw]);
        editor.emit_void(Op::Store, &[output, key]);
        editor.emit_call(entry.function);
    });
    Ok(editor.into_words())
}
