//! The push constants and uniforms of one event. Other events may read the same buffer, so it gets a copy.

use super::Addition;
use super::values::{Leaf, Walk};
use crate::bound::{SetSource, pipeline_bind_point};
use crate::{BoundBinding, BufferSource, Cursor};
use ash::vk::{self, Handle as _};
use framelight_protocol::{Adjustable, Adjustables, Error};
use framelight_schema::{Call, Command, Value, f};
use framelight_shader::Type;
use framelight_state::descriptors::{Descriptor, kind};
use framelight_state::effects::transfer_arguments;
use framelight_state::saved::{CallIndex, Id};

/// Of one block. The others can still be set by name.
const MAX_LISTED: usize = 512;
/// Devices promise 64 KiB of uniforms in one buffer, and few allow more than this.
const MAX_BYTES: u64 = 1 << 20;

struct Block<'c> {
    name: String,
    ty: &'c Type,
    home: Home<'c>,
}

enum Home<'c> {
    PushConstants,
    Inline(&'c BoundBinding<'c>),
    /// With the element's index.
    Buffer(&'c BoundBinding<'c>, usize, Descriptor),
    /// In a descriptor buffer or a heap.
    OutOfReach,
}

fn blocks<'c>(cursor: &'c Cursor<'_>, bindings: &'c [BoundBinding<'c>]) -> Vec<Block<'c>> {
    let mut blocks = Vec::<Block<'_>>::new();
    let is_free = |blocks: &[Block<'_>], name: &str| !name.is_empty() && blocks.iter().all(|block| block.name != name);
    for stage in cursor.stages() {
        let Some(variable) = &cursor.capture.reflection(stage).push_constants else { continue };
        if blocks.iter().all(|block| *block.ty != *variable.ty) {
            let name = if is_free(&blocks, &variable.name) { &variable.name } else { stage.stage.name() };
            blocks.push(Block { name: name.into(), ty: &variable.ty, home: Home::PushConstants });
        }
    }
    for bound in bindings {
        let (variable, ty) = (bound.variable, bound.variable.ty.innermost());
        if variable.is_storage_buffer || !matches!(ty, Type::Struct { .. }) {
            continue;
        }
        let name = match is_free(&blocks, &variable.name) {
            true => variable.name.clone(),
            false => format!("set{}_binding{}", variable.set, variable.binding),
        };
        match bound.set.map(|set| &set.source) {
            Some(SetSource::Allocated { .. })
                if bound.contents.is_some_and(|it| it.kind == kind::INLINE_UNIFORM_BLOCK) =>
            {
                blocks.push(Block { name, ty, home: Home::Inline(bound) });
            }
            Some(SetSource::Allocated { .. } | SetSource::Pushed(_)) => {
                let is_array = matches!(*variable.ty, Type::Array { .. });
                blocks.extend(bound.descriptors().filter(|(index, _)| is_array || *index == 0).map(
                    |(index, descriptor)| {
                        let name = if is_array { format!("{name}[{index}]") } else { name.clone() };
                        Block { name, ty, home: Home::Buffer(bound, index, descriptor) }
                    },
                ));
            }
            _ => blocks.push(Block { name, ty, home: Home::OutOfReach }),
        }
    }
    blocks
}

impl Block<'_> {
    fn bytes(&self, cursor: &Cursor<'_>, buffers: &mut dyn BufferSource) -> Result<Vec<u8>, Error> {
        let (capture, event) = (cursor.capture, cursor.event());
        match self.home {
            Home::PushConstants => {
                Ok(cursor.bind_point().map(|point| point.push_constants.clone()).unwrap_or_default())
            }
            Home::Inline(bound) => Ok(bound.contents.map(|contents| contents.inline.clone()).unwrap_or_default()),
            Home::Buffer(_, _, Descriptor { resource, offset, range, .. }) => {
                let size = capture.buffer_size(resource).unwrap_or(0).saturating_sub(offset).min(range).min(MAX_BYTES);
                if size == 0 {
                    return Ok(Vec::new());
                }
                let known = capture.known_bytes(resource, event, offset..offset + size)?;
                known.map_or_else(|| buffers.read(resource, event, offset, size), Ok)
            }
            Home::OutOfReach => Err(Error::Unsupported(format!(
                "{} is bound through a descriptor buffer or heap, so it cannot be set; edit the shader instead",
                self.name
            ))),
        }
    }

    fn leaves(&self, size: usize, wanted: Option<&str>) -> Vec<Leaf> {
        let enters = |name: &str| wanted.is_none_or(|wanted| leads_to(name, wanted));
        let mut walk = Walk { enters: &enters, splits: wanted.is_some(), size, limit: MAX_LISTED, leaves: Vec::new() };
        walk.visit(self.name.clone(), self.ty, 0, None);
        walk.leaves
    }
}

fn leads_to(name: &str, wanted: &str) -> bool {
    wanted.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

pub(super) fn list(cursor: &Cursor<'_>, buffers: &mut dyn BufferSource) -> Result<Adjustables, Error> {
    let (bindings, mut list) = (cursor.bindings(), Adjustables::default());
    for block in blocks(cursor, &bindings) {
        let bytes = match block.bytes(cursor, buffers) {
            Err(Error::Unsupported(reason)) => {
                list.notes.push(reason);
                continue;
            }
            bytes => bytes?,
        };
        let leaves = block.leaves(bytes.len(), None);
        let note = || format!("only the first {MAX_LISTED} values of {} are listed", block.name);
        list.notes.extend((leaves.len() == MAX_LISTED).then(note));
        list.values.extend(leaves.into_iter().map(|leaf| Adjustable {
            value: leaf.read(&bytes),
            ty: Some(leaf.ty.to_string()),
            name: leaf.name,
            choices: Vec::new(),
        }));
    }
    Ok(list)
}

pub(super) fn set(
    addition: &mut Addition<'_>,
    cursor: &Cursor<'_>,
    name: &str,
    value: &str,
    buffers: &mut dyn BufferSource,
) -> Result<(), Error> {
    let bindings = cursor.bindings();
    let blocks = blocks(cursor, &bindings);
    // A name may leave out its block's.
    let is_whole = blocks.iter().any(|block| leads_to(&block.name, name));
    let mut found = Vec::new();
    for block in &blocks {
        let wanted = if is_whole { name.to_owned() } else { format!("{}.{name}", block.name) };
        let leaf_in = |size| block.leaves(size, Some(&wanted)).into_iter().find(|leaf| leaf.name == wanted);
        if leaf_in(MAX_BYTES as usize).is_some() {
            let bytes = block.bytes(cursor, buffers)?;
            found.extend(leaf_in(bytes.len()).map(|leaf| (block, leaf, bytes)));
        }
    }
    let event = addition.capture.event_ref(cursor.event()).event;
    let [(block, leaf, old)] = &found[..] else {
        let names: Vec<_> = found.iter().map(|(_, leaf, _)| leaf.name.as_str()).collect();
        return Err(Error::OutOfRange(match names.is_empty() {
            true => format!(
                "event {event} has nothing named \"{name}\" to set; `editable --event {event}` lists what it has"
            ),
            false => format!("\"{name}\" is in several blocks; give one of: {}", names.join(", ")),
        }));
    };
    let mut new = old.clone();
    leaf.write(&mut new, value).map_err(Error::OutOfRange)?;
    match block.home {
        Home::PushConstants => push_again(addition, cursor, old, &new),
        Home::Inline(bound) => rebind(addition, cursor, bound, None, new),
        Home::Buffer(bound, index, descriptor) => rebind(addition, cursor, bound, Some((index, descriptor)), new),
        Home::OutOfReach => {}
    }
    Ok(())
}

/// Repeats the last command that pushed each changed byte, as that one has the right layout and stages.
fn push_again(addition: &mut Addition<'_>, cursor: &Cursor<'_>, old: &[u8], new: &[u8]) {
    let (capture, event) = (addition.capture, cursor.event());
    let is_for_event = |flags: Value<'_>| {
        let mut stages = crate::shaders::stages_in(flags.u32());
        flags.is_null() || stages.any(|stage| Some(crate::bound::work_of(stage)) == cursor.work())
    };
    let earlier = (0..event).rev().take_while(|earlier| capture.events[*earlier].run == capture.events[event].run);
    let mut changed: Vec<_> = (0..old.len()).filter(|index| old[*index] != new[*index]).collect();
    for call in earlier.filter_map(|earlier| capture.event_call(earlier)) {
        let arguments = match call.command() {
            Command::vkCmdPushConstants | Command::vkCmdPushConstants2 => transfer_arguments(call),
            Command::vkCmdPushDataEXT => call.get(f::pPushDataInfo),
            _ => continue,
        };
        let start = arguments.get(f::offset).u32() as usize;
        let range = start..start + arguments.get(f::pValues).or(arguments.get(f::data).get(f::address)).bytes().len();
        if range.end <= old.len()
            && is_for_event(arguments.get(f::stageFlags))
            && changed.iter().any(|it| range.contains(it))
        {
            changed.retain(|index| !range.contains(index));
            let [before, undo] = [new, old].map(|bytes| with_bytes(addition, call, &bytes[range.clone()]));
            addition.around(event, before, Some(undo));
        }
    }
}

fn with_bytes(addition: &mut Addition<'_>, push: Call<'_>, bytes: &[u8]) -> CallIndex {
    let copy = addition.copy(push);
    let (mut holder, array) = match push.command() {
        Command::vkCmdPushConstants => (addition.edit(copy), f::pValues),
        Command::vkCmdPushConstants2 => (addition.edit(copy).get(f::pPushConstantsInfo), f::pValues),
        _ => (addition.edit(copy).get(f::pPushDataInfo).get(f::data), f::address),
    };
    // SAFETY: the array is of bytes, and no other shares its size.
    unsafe { holder.set_array(array, bytes) };
    copy
}

/// Binds a copy of the set, in which an inline block, or one element of a binding, has these bytes.
fn rebind(
    addition: &mut Addition<'_>,
    cursor: &Cursor<'_>,
    bound: &BoundBinding<'_>,
    element: Option<(usize, Descriptor)>,
    bytes: Vec<u8>,
) {
    let Some(own) = bound.set else { return };
    let point = pipeline_bind_point(cursor.work());
    let (number, size) = (bound.variable.binding, bytes.len() as u64);
    let head = [0, point.as_raw() as u64, own.pipeline_layout, bound.variable.set.into(), 1];
    let change = element.map(|(index, old)| {
        let resource = addition.uniform_buffer(old.resource, bytes.clone());
        (index, old, Descriptor { resource, offset: 0, range: size, ..old })
    });
    let [before, undo] = match (&own.source, change) {
        (SetSource::Allocated { set, dynamic_offsets }, _) => {
            let (Some(object), Some(contents)) = (addition.capture.object(*set), cursor.set_contents(*set)) else {
                return;
            };
            let (mut contents, mut offsets) = (contents.clone(), dynamic_offsets.clone());
            let Some(binding) = contents.bindings.iter_mut().find(|it| it.binding == number) else { return };
            match change {
                Some((index, _, new)) => {
                    binding.descriptors[index] = Some(new);
                    // The binding's own offsets are the tail of the set's.
                    if index < bound.dynamic_offsets.len() {
                        offsets[dynamic_offsets.len() - bound.dynamic_offsets.len() + index] = 0;
                    }
                }
                None => binding.inline = bytes,
            }
            let copy = addition.descriptor_set(object, contents);
            [(copy, &offsets), (*set, dynamic_offsets)].map(|(set, offsets): (Id, &Vec<u32>)| {
                let tail = [(&raw const set) as u64, offsets.len() as u64, offsets.as_ptr() as u64];
                // SAFETY: the head ends with a count of one set, and the tail has that set and the offsets.
                unsafe { addition.make(Command::vkCmdBindDescriptorSets, &[&head[..], &tail].concat()) }
            })
        }
        (_, Some((index, old, new))) => [new, old].map(|Descriptor { resource, offset, range, .. }| {
            let buffers = [vk::DescriptorBufferInfo { buffer: vk::Buffer::from_raw(resource), offset, range }];
            let write = vk::WriteDescriptorSet::default().dst_binding(number).dst_array_element(index as u32);
            let write = write.descriptor_type(vk::DescriptorType::UNIFORM_BUFFER).buffer_info(&buffers);
            // SAFETY: the head ends with a count of one write, and that follows.
            unsafe {
                addition.make(Command::vkCmdPushDescriptorSet, &[&head[..], &[(&raw const write) as u64]].concat())
            }
        }),
        _ => return,
    };
    addition.around(cursor.event(), before, Some(undo));
}
