//! Stops a shader's clip and cull distances from removing anything, and hands them to the fragment shader instead.

use super::PatchError;
use super::editor::{Editor, Entry};
use super::interface::Typed;
use spirv::{BuiltIn, Capability, ExecutionMode, ExecutionModel, Op, StorageClass};
use std::collections::HashMap;

/// How many locations the values take: one for the position, and two for the clip distances.
pub const CLIP_LOCATIONS: u32 = 3;

const MOST_DISTANCES: u32 = 8;

pub struct Unclipped {
    pub words: Vec<u32>,
    /// How many of the clip distances that it hands on mean anything.
    pub clip_distances: u32,
    pub has_cull_distances: bool,
}

/// For the last stage before the rasteriser. The values go to `location`, if it is given.
pub fn unclip(
    words: &[u32],
    model: ExecutionModel,
    entry_point: &str,
    location: Option<u32>,
) -> Result<Unclipped, PatchError> {
    let mut editor = Editor::parse(words)?;
    let entry = editor.entry(model, entry_point)?;
    let clip_distances = match model {
        ExecutionModel::MeshEXT => at_each_store(&mut editor, entry, location)?,
        _ => at_each_vertex(&mut editor, entry, location),
    };
    let has_cull_distances = editor.has_capability(Capability::CullDistance);
    Ok(Unclipped { words: editor.into_words(), clip_distances, has_cull_distances })
}

fn declare_outputs(editor: &mut Editor, entry: &mut Entry, ty: u32, first: Option<u32>) -> Vec<u32> {
    let locations = first.into_iter().flat_map(|first| first..first + CLIP_LOCATIONS);
    locations.map(|location| editor.located(entry, StorageClass::Output, ty, location).id).collect()
}

fn at_each_vertex(editor: &mut Editor, mut entry: Entry, location: Option<u32>) -> u32 {
    let float = editor.float();
    let vec4 = editor.shared_type(Op::TypeVector, &[float, 4]);
    let outputs = declare_outputs(editor, &mut entry, vec4, location);
    let (zero, origin) = (editor.null(float), editor.null(vec4));
    editor.finish_each_vertex(entry, |editor, entry| {
        let mut distances = take_distances(editor, entry, BuiltIn::ClipDistance, Capability::ClipDistance);
        take_distances(editor, entry, BuiltIn::CullDistance, Capability::CullDistance);
        let position = editor.emit_output_pointer(entry, BuiltIn::Position).map_or(origin, |it| editor.load(it).id);
        distances.resize(MOST_DISTANCES as usize, zero);
        let [first, second] = [0, 4].map(|at| editor.emit(Op::CompositeConstruct, vec4, &distances[at..at + 4]));
        outputs
            .iter()
            .zip([position, first, second])
            .for_each(|(to, value)| editor.emit_void(Op::Store, &[*to, value]));
    });
    MOST_DISTANCES
}

/// A mesh shader cannot read its outputs, so its stores to them are copied or changed as they are made.
fn at_each_store(editor: &mut Editor, mut entry: Entry, location: Option<u32>) -> Result<u32, PatchError> {
    let vertices = editor.mode(&entry, ExecutionMode::OutputVertices).ok_or(PatchError::Malformed)?;
    let (float, types) = (editor.float(), editor.value_types());
    let vec4 = editor.shared_type(Op::TypeVector, &[float, 4]);
    let quads = editor.array_of(vec4, vertices);
    let copies = declare_outputs(editor, &mut entry, quads, location);
    let built_ins = [BuiltIn::Position, BuiltIn::ClipDistance, BuiltIn::CullDistance];
    let holders = built_ins.map(|which| editor.arrayed_output(&entry, which).map(|holder| (which, holder)));
    let (mut chains, mut clip_distances) = (HashMap::new(), 0);
    for mut instruction in std::mem::take(&mut editor.functions) {
        if let (Op::AccessChain | Op::InBoundsAccessChain, [_, id, base, vertex, path @ ..]) =
            (instruction.op(), &instruction.operands[..])
        {
            let found = holders.iter().flatten().find(|(_, (array, member))| {
                array.id == *base
                    && (member.is_none() || path.first().and_then(|it| editor.constant_value(*it)) == *member)
            });
            let index = |member: &Option<u32>| path.get(usize::from(member.is_some())).copied();
            chains.extend(found.map(|(which, (_, member))| (*id, (*which, *vertex, index(member)))));
        }
        if let Some(&(which, vertex, index)) = chains.get(&instruction.at(0)).filter(|_| instruction.op() == Op::Store)
        {
            let copy = match (which, index.and_then(|index| editor.constant_value(index))) {
                (BuiltIn::Position, _) => Some((0, index)),
                (BuiltIn::ClipDistance, Some(number @ ..MOST_DISTANCES)) => {
                    clip_distances = clip_distances.max(number + 1);
                    Some((1 + number as usize / 4, Some(editor.constant(number % 4))))
                }
                _ => None,
            };
            if let Some((&copy, index)) = copy.and_then(|(quad, index)| Some((copies.get(quad)?, index))) {
                let pointer = editor.pointer(StorageClass::Output, if index.is_some() { float } else { vec4 });
                let pointer = editor.emit(Op::AccessChain, pointer, &[&[copy, vertex][..], index.as_slice()].concat());
                editor.emit_void(Op::Store, &[pointer, instruction.at(1)]);
            }
            if let Some(value) = instruction.operands.get_mut(1).filter(|_| which != BuiltIn::Position) {
                *value = emit_ones(editor, types.get(value).copied().unwrap_or(float));
            }
        }
        editor.functions.push(instruction);
    }
    // Behind a wrapper that does not read it too, NVIDIA's driver gives every workgroup the id 0.
    editor.keep_only(entry);
    Ok(clip_distances)
}

/// A float, or an array of them.
fn emit_ones(editor: &mut Editor, ty: u32) -> u32 {
    let (float, bits) = (editor.float(), editor.constant(1f32.to_bits()));
    let one = editor.emit(Op::Bitcast, float, &[bits]);
    let length =
        editor.type_of(ty).filter(|it| it.op() == Op::TypeArray).and_then(|it| editor.constant_value(it.at(2)));
    length
        .map_or(one, |length| editor.emit(Op::CompositeConstruct, ty, &vec![one; length.min(MOST_DISTANCES) as usize]))
}

/// Sets each to one, and returns what they were.
fn take_distances(editor: &mut Editor, entry: &Entry, which: BuiltIn, capability: Capability) -> Vec<u32> {
    // A block may declare them unused, and only the capability tells.
    let array = editor.has_capability(capability).then(|| editor.emit_output_pointer(entry, which)).flatten();
    let length = array.and_then(|array| editor.constant_value(editor.type_of(array.ty)?.at(2)));
    let (Some(array), Some(length)) = (array, length) else { return Vec::new() };
    let float = editor.float();
    let (pointer, one) = (editor.pointer(StorageClass::Output, float), emit_ones(editor, float));
    let take = |index| {
        let index = editor.constant(index);
        let id = editor.emit(Op::AccessChain, pointer, &[array.id, index]);
        let distance = editor.load(Typed { id, ty: float });
        editor.emit_void(Op::Store, &[id, one]);
        distance.id
    };
    (0..length.min(MOST_DISTANCES)).map(take).collect()
}
