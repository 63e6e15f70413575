//! What a draw added to one of the program's own transform feedback buffers.

use super::{Draw, buffers_of, column_of, refusal};
use crate::error::Result;
use crate::replay::Replay;
use framelight_model::BufferSource;
use framelight_model::mesh::{input_shape, list_corners, to_bytes};
use framelight_protocol::{Batch, Mesh};
use framelight_schema::Handle;
use framelight_shader::Stage;

pub fn fill(draw: &mut Draw, number: u32, mesh: &mut Mesh) -> Result<()> {
    let last = draw.cursor.stages().map(|stage| stage.stage).filter(|stage| *stage < Stage::Fragment).last();
    let last = last.ok_or_else(|| refusal("the draw has no shaders"))?;
    let outputs = draw.outputs(last)?;
    let stride = outputs.strides.iter().find(|(buffer, stride)| *buffer == number && *stride >= 4).map(|it| it.1);
    let bound = draw.cursor.bound().stream_out_buffers.get(number as usize).copied().flatten();
    let (Some(stride), Some(bound)) = (stride, bound) else {
        return Err(refusal(format!("the {} shader streams nothing to buffer {number}", last.name())));
    };
    for output in &outputs.list {
        if let Some((_, offset)) = output.streamed_to.filter(|(buffer, _)| *buffer == number) {
            mesh.add_column(column_of(output));
            mesh.columns.last_mut().into_iter().for_each(|column| column.offset = offset as usize / 4);
        }
    }
    mesh.columns.sort_by_key(|column| column.offset);
    mesh.row_words = stride as usize / 4;
    mesh.shape = if last == Stage::Vertex { input_shape(draw.cursor) } else { draw.shape_after(last)? };

    let (replay, event) = (&mut *draw.replay, draw.cursor.event());
    replay.select_sequences(None);
    let start = replay.streamed_bytes(number)?;
    replay.run_to(event + 1, draw.job, Replay::play)?;
    let size = replay.streamed_bytes(number)?.saturating_sub(start);
    let (link, offset) = (replay.capture.link(Handle::Buffer, bound.buffer), bound.offset.saturating_add(start));
    if size > 0 {
        mesh.values = buffers_of(replay).read(bound.buffer, event, offset, size)?.into();
    }
    let rows = mesh.values.len() / stride as usize;
    mesh.batches.push(Batch { rows: 0..rows, ..Batch::default() });
    mesh.corners = to_bytes(&list_corners(mesh.shape, 0..rows as u32).collect::<Vec<_>>());
    mesh.notes = vec![format!("all that the call wrote to {link}: {size} bytes from offset {offset}")];
    mesh.is_complete = true;
    Ok(())
}
