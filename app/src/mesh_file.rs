//! A mesh as a CSV or an OBJ file.

use crate::mesh_table::{Key, cells, headings};
use framelight_launch::typed_path;
use framelight_protocol::{Mesh, PrimitiveShape, csv_cell};
use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Csv,
    /// With the column that holds positions.
    Obj(usize),
}

impl Form {
    /// By a path's extension.
    pub fn of(path: &Path, position: Option<usize>) -> Result<Self, &'static str> {
        match typed_path::extension(path).as_str() {
            "csv" => Ok(Self::Csv),
            "obj" => position.map(Self::Obj).ok_or("this stage has no positions; choose another, or write a .csv"),
            _ => Err("the name of a mesh's file must end in .obj or .csv"),
        }
    }

    pub fn write(self, mesh: &Mesh, path: &Path) -> io::Result<()> {
        framelight_launch::write_whole(path, |mut file| match self {
            Self::Csv => write_csv(mesh, &mut file),
            Self::Obj(position) => write_obj(mesh, position, &mut file),
        })
    }
}

fn write_csv(mesh: &Mesh, file: &mut impl Write) -> io::Result<()> {
    writeln!(file, "{}", headings(mesh).iter().map(|name| csv_cell(name)).collect::<Vec<_>>().join(","))?;
    let keys = Key::of(mesh);
    (0..mesh.row_count()).try_for_each(|row| writeln!(file, "{}", cells(mesh, &keys, row).join(",")))
}

/// A vertex is written once for each object that has it. Primitives with a corner that has no place are left out.
fn write_obj(mesh: &Mesh, position: usize, file: &mut impl Write) -> io::Result<()> {
    let named = |parts: &[&str], components: &[usize]| {
        mesh.columns.iter().position(|column| {
            components.contains(&column.components) && parts.iter().any(|it| column.name.to_lowercase().contains(it))
        })
    };
    let (normal, uv) = (named(&["norm"], &[3, 4]), named(&["uv", "texc", "tex_c"], &[2, 3]));
    let place = |row| {
        let [x, y, z, w] = mesh.floats(row, position);
        let w = if mesh.is_clip_space(position) { w } else { 1.0 };
        Some([x / w, y / w, z / w])
            .filter(|it| w > 0.0 && it.iter().all(|it| it.is_finite()) && mesh.has_value(row, position))
    };
    let letter = match mesh.shape {
        PrimitiveShape::Points => 'p',
        PrimitiveShape::Lines => 'l',
        PrimitiveShape::Triangles => 'f',
    };
    writeln!(file, "# Frame {}, event {}, {}", mesh.event.frame, mesh.event.event, mesh.stage)?;
    let (mut numbers, mut written, mut left_out, mut object) = (HashMap::new(), 0, 0, None);
    for primitive in 0..mesh.primitive_count() {
        let Some(corners) = mesh.primitive(primitive).map(|row| Some((row, place(row)?))).collect::<Option<Vec<_>>>()
        else {
            left_out += 1;
            continue;
        };
        let batch = mesh.batch_of(corners[0].0);
        if object.replace(batch.rows.start) != Some(batch.rows.start) {
            numbers.clear();
            let part = |name, value: Option<u32>| value.map(|value| format!("_{name}{value}")).unwrap_or_default();
            let parts = [part("sequence", batch.sequence), part("instance", batch.instance), part("view", batch.view)];
            writeln!(file, "o draw{}{}", batch.draw, parts.concat())?;
        }
        let mut line = letter.to_string();
        for (row, [x, y, z]) in corners {
            let others = [normal, uv].map(|column| column.map(|column| mesh.floats(row, column)));
            let bits = ([x, y, z].map(f32::to_bits), others.map(|it| it.map(|it| it.map(f32::to_bits))));
            let number = *numbers.entry(bits).or_insert(written + 1);
            if number > written {
                written += 1;
                writeln!(file, "v {x} {y} {z}")?;
                others[0].iter().try_for_each(|[x, y, z, _]| writeln!(file, "vn {x} {y} {z}"))?;
                others[1].iter().try_for_each(|[u, v, ..]| writeln!(file, "vt {u} {v}"))?;
            }
            line += &match (uv.filter(|_| letter != 'p'), normal.filter(|_| letter == 'f')) {
                (None, None) => format!(" {number}"),
                (Some(_), None) => format!(" {number}/{number}"),
                (None, Some(_)) => format!(" {number}//{number}"),
                (Some(_), Some(_)) => format!(" {number}/{number}/{number}"),
            };
        }
        writeln!(file, "{line}")?;
    }
    if left_out > 0 {
        writeln!(file, "# Left out for a corner that is missing, not finite or behind the eye: {left_out}")?;
    }
    Ok(())
}
