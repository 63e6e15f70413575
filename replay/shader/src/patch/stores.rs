//! Takes a shader's side effects away, so that running it once more changes nothing.

use super::PatchError;
use super::editor::{Editor, Instruction};
use spirv::{Op, StorageClass};
use std::collections::HashSet;

/// Drops stores to buffers and images, and turns atomic updates of them into loads.
pub fn remove_stores(words: &[u32]) -> Result<Vec<u32>, PatchError> {
    let mut editor = Editor::parse(words)?;
    let pointers = resource_pointers(&editor);
    let relaxed = editor.constant(0);
    editor.functions.retain_mut(|instruction| match instruction.op() {
        Op::ImageWrite => false,
        Op::Store | Op::CopyMemory | Op::AtomicStore => !pointers.contains(&instruction.at(0)),
        // A compare-exchange goes too: it could take a lock that nothing would release. A loop that retries it ends as
        // soon as it compares with what was loaded.
        op if is_atomic_update(op) && pointers.contains(&instruction.at(2)) => {
            let [ty, id, pointer, scope] = std::array::from_fn(|index| instruction.at(index));
            *instruction = Instruction::new(Op::AtomicLoad, &[ty, id, pointer, scope, relaxed]);
            true
        }
        _ => true,
    });
    Ok(editor.into_words())
}

pub(super) fn is_atomic_update(op: Op) -> bool {
    let simple = Op::AtomicExchange as u32..=Op::AtomicXor as u32;
    simple.contains(&(op as u32)) || matches!(op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
}

/// The ids that point into a buffer or an image.
fn resource_pointers(editor: &Editor) -> HashSet<u32> {
    use StorageClass::{Image, PhysicalStorageBuffer, StorageBuffer, Uniform};
    let classes = [Uniform, StorageBuffer, PhysicalStorageBuffer, Image].map(|class| class as u32);
    let types = editor
        .globals
        .iter()
        .filter(|g| matches!(g.op(), Op::TypePointer | Op::TypeUntypedPointerKHR) && classes.contains(&g.at(1)));
    let types: HashSet<u32> = types.map(|pointer| pointer.at(0)).collect();
    // Within functions, only a result type can be a type's id in first place.
    let variables = editor.globals.iter().filter(|global| matches!(global.op(), Op::Variable | Op::UntypedVariableKHR));
    variables.chain(&editor.functions).filter(|i| types.contains(&i.at(0))).map(|i| i.at(1)).collect()
}
