//! The rows of the stages that have one for each index.

use super::assembly::{assemble, shape_of, with_adjacency};
use super::{Attribute, Indices, MOST_BYTES, Plan, attributes, to_bytes};
use crate::bound::Setting;
use crate::{BufferSource, Cursor};
use ash::vk::PrimitiveTopology;
use framelight_protocol::{Batch, Error, Mesh, NumberKind, PrimitiveShape, RowOrigin};

fn topology(cursor: &Cursor) -> (PrimitiveTopology, u32) {
    let fixed = cursor.fixed();
    (PrimitiveTopology::from_raw(fixed.get(Setting::Topology).i32()), fixed.get(Setting::PatchControlPoints).u32())
}

pub fn input_shape(cursor: &Cursor) -> PrimitiveShape {
    let (topology, patch_size) = topology(cursor);
    shape_of(topology, patch_size)
}

/// The positions in a draw of the vertices that each patch or primitive hands to a control or geometry shader.
pub fn input_primitives(cursor: &Cursor, vertices: &[Option<u32>]) -> Vec<Vec<u32>> {
    let ((topology, patch_size), mut primitives, mut start) = (topology(cursor), Vec::new(), 0);
    for run in vertices.split(Option::is_none) {
        primitives.extend(with_adjacency(topology, patch_size, start..start + run.len() as u32));
        start += run.len() as u32 + 1;
    }
    primitives
}

/// Gives a mesh its rows' origins, batches and primitives, for each of these views in turn.
pub fn add_rows(mesh: &mut Mesh, cursor: &Cursor, plan: &Plan, indices: &Indices, views: &[Option<u32>]) {
    let (topology, patch_size) = topology(cursor);
    let (mut origins, mut corners, mut row) = (Vec::new(), Vec::new(), 0);
    for (&view, draw) in views.iter().flat_map(|view| plan.draws.iter().map(move |draw| (view, draw))) {
        let vertices = indices.vertices(draw);
        let origin = |vertex: &Option<u32>| {
            RowOrigin { vertex: vertex.unwrap_or(0), missing: 0, is_restart: vertex.is_none() }.to_words()
        };
        let of_draw: Vec<_> = vertices.iter().map(origin).collect();
        for instance in draw.instances.clone() {
            let rows = row as usize..(row + draw.count) as usize;
            let (instance, base_vertex) = (Some(instance), draw.base_vertex);
            mesh.batches.push(Batch { rows, draw: draw.number, instance, view, base_vertex, sequence: None });
            origins.extend_from_slice(of_draw.as_flattened());
            let mut start = row;
            for run in vertices.split(Option::is_none) {
                assemble(topology, patch_size, start..start + run.len() as u32, &mut corners);
                start += run.len() as u32 + 1;
            }
            row += draw.count;
        }
    }
    (mesh.origins, mesh.corners) = (to_bytes(&origins), to_bytes(&corners));
    (mesh.shape, mesh.is_indexed) = (shape_of(topology, patch_size), indices.is_indexed());
    if indices.is_short {
        mesh.notes.push("the draw reads past the end of its index buffer; those indices show as 0".into());
    }
}

/// Fills a mesh with the draw's attributes.
pub fn add_inputs(mesh: &mut Mesh, cursor: &Cursor, plan: &Plan, buffers: &mut dyn BufferSource) -> Result<(), Error> {
    let attributes = attributes(cursor)?;
    attributes.iter().for_each(|attribute| mesh.add_column(attribute.column.clone()));
    mesh.position = guess_position(&attributes);
    if attributes.is_empty() {
        mesh.notes.push(
            "the draw has no vertex attributes: its vertex shader computes or fetches what it needs, so only its \
             output has positions"
                .into(),
        );
    }
    let indices = Indices::read(cursor, &plan.draws, buffers)?;
    add_rows(mesh, cursor, plan, &indices, &[None]);

    let vertices: Vec<_> =
        (0..mesh.row_count()).map(|row| mesh.origin(row).filter(|it| !it.is_restart).map(|it| it.vertex)).collect();
    let used = vertices.iter().flatten().fold((u32::MAX, 0), |(low, high), it| (low.min(*it), high.max(*it)));
    let (row_size, instances) = (mesh.row_words * 4, &mesh.options.instances);
    if (vertices.len() * row_size) as u64 > MOST_BYTES {
        let text = format!("the draw's vertices take over {} GiB; choose an instance or a draw", MOST_BYTES >> 30);
        return Err(Error::Unsupported(text));
    }
    let mut values = vec![0; vertices.len() * row_size];
    for (number, (attribute, column)) in attributes.iter().zip(&mesh.columns).enumerate() {
        let elements = if attribute.divisor.is_some() { instances.start..=instances.end } else { used.0..=used.1 };
        let (fetcher, mut is_short) = (attribute.fetcher(cursor, elements, buffers)?, false);
        let (offset, size) = (column.offset * 4, column.words() * 4);
        for batch in &mesh.batches {
            let (instance, first_instance) = (batch.instance.unwrap_or(0), plan.first_instance(batch.draw));
            for row in batch.rows.clone() {
                let (Some(vertex), at) = (vertices[row], row * row_size + offset) else { continue };
                if !fetcher.fetch(attribute.element(vertex, instance, first_instance), &mut values[at..at + size]) {
                    let flags = &mut mesh.origins.0[(row * RowOrigin::WORDS + 1) * 4..];
                    flags.iter_mut().zip(RowOrigin::missing_bit(number).to_le_bytes()).for_each(|(it, bit)| *it |= bit);
                    is_short = true;
                }
            }
        }
        if is_short && attribute.is_read {
            mesh.notes.push(format!("some vertices take {} from outside its buffer, or none is bound", column.name));
        }
    }
    mesh.values = values.into();
    Ok(())
}

fn guess_position(attributes: &[Attribute]) -> Option<usize> {
    let likelihood = |Attribute { column, is_read, divisor, .. }: &Attribute| {
        let is_float = matches!(column.kind, NumberKind::F32 | NumberKind::F64);
        let is_named = column.name.to_lowercase().contains("pos");
        // Colours and normals are often normalised, and positions seldom.
        (divisor.is_none(), *is_read, is_named, is_float && !column.format.contains("NORM"), column.components >= 2)
    };
    (0..attributes.len()).rev().max_by_key(|index| likelihood(&attributes[*index]))
}
