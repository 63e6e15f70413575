//! The plain draws that a call stands for.

use super::read;
use crate::bound::BufferRange;
use crate::texel::little_endian;
use crate::{BufferSource, Cursor};
use framelight_protocol::Error;
use framelight_schema::{Call, Command, f};
use std::ops::Range;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SubDraw {
    /// Its `gl_DrawID`.
    pub number: u32,
    /// How many vertices or indices, and the first of them.
    pub count: u32,
    pub first: u32,
    pub base_vertex: i32,
    pub instances: Range<u32>,
    /// A mesh draw has these and nothing else.
    pub groups: [u32; 3],
}

#[derive(Clone, Copy)]
enum Layout {
    Plain,
    Indexed,
    Mesh,
}

impl SubDraw {
    /// From the words of an indirect command.
    fn new(layout: Layout, number: u32, [a, b, c, d, e]: [u32; 5]) -> Self {
        let from = |first: u32| first..first.saturating_add(b);
        let draw = Self { number, ..Self::default() };
        match layout {
            Layout::Plain => Self { count: a, first: c, instances: from(d), ..draw },
            Layout::Indexed => Self { count: a, first: c, base_vertex: d.cast_signed(), instances: from(e), ..draw },
            Layout::Mesh => Self { groups: [a, b, c], ..draw },
        }
    }

    /// How many vertices its first stage is given.
    pub fn rows(&self) -> u64 {
        u64::from(self.count) * self.instances.len() as u64
    }
}

/// The cursor is at a draw.
pub fn sub_draws(cursor: &Cursor, buffers: &mut dyn BufferSource) -> Result<Vec<SubDraw>, Error> {
    use Command::*;
    let call = cursor.action().ok_or_else(|| Error::Internal("a draw has no call".into()))?;
    let argument = |name| call.get(name).u32();
    let (instances, first_instance) = (argument(f::instanceCount), argument(f::firstInstance));
    let plain =
        |number, count, first| SubDraw::new(Layout::Plain, number, [count, instances, first, first_instance, 0]);
    let indexed = |number, count, first, base: i32| {
        SubDraw::new(Layout::Indexed, number, [count, instances, first, base.cast_unsigned(), first_instance])
    };
    Ok(match call.command() {
        vkCmdDraw => vec![plain(0, argument(f::vertexCount), argument(f::firstVertex))],
        vkCmdDrawIndexed => {
            vec![indexed(0, argument(f::indexCount), argument(f::firstIndex), call.get(f::vertexOffset).i32())]
        }
        vkCmdDrawMultiEXT => (0..)
            .zip(call.get(f::pVertexInfo).iter())
            .map(|(number, info)| plain(number, info.get(f::vertexCount).u32(), info.get(f::firstVertex).u32()))
            .collect(),
        vkCmdDrawMultiIndexedEXT => (0..)
            .zip(call.get(f::pIndexInfo).iter())
            .map(|(number, info)| {
                let base = call.get(f::pVertexOffset).at(0).or(info.get(f::vertexOffset)).i32();
                indexed(number, info.get(f::indexCount).u32(), info.get(f::firstIndex).u32(), base)
            })
            .collect(),
        vkCmdDrawIndirectByteCountEXT => {
            let bytes = read_word(cursor, call, f::counterBuffer, f::counterBufferOffset, buffers)?;
            vec![plain(0, bytes.saturating_sub(argument(f::counterOffset)) / argument(f::vertexStride).max(1), 0)]
        }
        vkCmdDrawMeshTasksEXT => {
            let groups = [f::groupCountX, f::groupCountY, f::groupCountZ].map(argument);
            vec![SubDraw { groups, ..SubDraw::default() }]
        }
        vkCmdDrawIndirect | vkCmdDrawIndirectCount => indirect(cursor, call, Layout::Plain, buffers)?,
        vkCmdDrawIndexedIndirect | vkCmdDrawIndexedIndirectCount => indirect(cursor, call, Layout::Indexed, buffers)?,
        vkCmdDrawMeshTasksIndirectEXT | vkCmdDrawMeshTasksIndirectCountEXT => {
            indirect(cursor, call, Layout::Mesh, buffers)?
        }
        // No sequence of it draws anything.
        vkCmdExecuteGeneratedCommandsEXT => Vec::new(),
        _ => return Err(Error::Unsupported(format!("the vertices of {} cannot be shown", call.name()))),
    })
}

fn read_word(cursor: &Cursor, call: Call, buffer: f, offset: f, buffers: &mut dyn BufferSource) -> Result<u32, Error> {
    let range = BufferRange { offset: call.get(offset).u64(), ..BufferRange::whole(call.get(buffer).handle()) };
    Ok(little_endian(&read(cursor, range, 0..4, buffers)?) as u32)
}

fn indirect(
    cursor: &Cursor,
    call: Call,
    layout: Layout,
    buffers: &mut dyn BufferSource,
) -> Result<Vec<SubDraw>, Error> {
    let mut count = call.get(f::drawCount).or(call.get(f::maxDrawCount)).u32();
    if !call.get(f::countBuffer).is_null() {
        count = count.min(read_word(cursor, call, f::countBuffer, f::countBufferOffset, buffers)?);
    }
    let size = [16, 20, 12][layout as usize];
    let stride = if count > 1 { call.get(f::stride).u64().max(size) } else { size };
    let range = BufferRange { offset: call.get(f::offset).u64(), ..BufferRange::whole(call.get(f::buffer).handle()) };
    let bytes = read(cursor, range, 0..u64::from(count).saturating_mul(stride), buffers)?;
    let command = |(number, bytes): (u32, &[u8])| {
        let word = |index: usize| bytes.as_chunks().0.get(index).map_or(0, |word| u32::from_le_bytes(*word));
        SubDraw::new(layout, number, std::array::from_fn(word))
    };
    Ok((0..).zip(bytes.chunks(stride as usize)).map(command).collect())
}
