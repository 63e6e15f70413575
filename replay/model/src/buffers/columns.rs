//! From a shader's type to the members and columns of a table.

use framelight_protocol::{BufferColumn, BufferLayout, Storage, StoredNumber};
use framelight_shader::{Member, Scalar, ScalarKind, Type};

/// A uniform block of 64 KiB has at most this many scalars.
const MOST_MEMBERS: usize = 16_384;
const MOST_COLUMNS: usize = 1024;

struct List {
    columns: Vec<BufferColumn>,
    /// How many more types may be visited, so that arrays of empty structs end too.
    budget: usize,
    room: usize,
    is_cut: bool,
}

/// An array at the end of the block, at any depth, becomes the rows.
pub fn of_block(block: &Type) -> BufferLayout {
    let (mut members, mut columns) = (List::with_room(MOST_MEMBERS), List::with_room(MOST_COLUMNS));
    let mut layout = BufferLayout::default();
    let (mut ty, mut path, mut offset, mut holder) = (block, String::new(), 0, None);
    while let Type::Struct { members: all, .. } = ty
        && let Some((last, others)) = all.split_last()
    {
        for (index, member) in others.iter().enumerate() {
            members.add(&member.ty, joined(&path, all, index), offset + u64::from(member.offset), Some(member));
        }
        (ty, path, offset, holder) =
            (&*last.ty, joined(&path, all, others.len()), offset + u64::from(last.offset), Some(last));
    }
    match ty {
        Type::Array { element, length, stride } if *stride > 0 => {
            (layout.start, layout.stride, layout.length) = (offset, (*stride).into(), length.map(u64::from));
            let name = if matches!(**element, Type::Struct { .. }) { String::new() } else { path };
            columns.add(element, name, 0, holder);
        }
        _ => members.add(ty, path, offset, holder),
    }
    BufferLayout {
        is_cut: members.is_cut || columns.is_cut,
        members: members.columns,
        columns: columns.columns,
        ..layout
    }
}

/// naga wraps a global in a struct whose one member has no name. Decompiled source numbers other such members.
fn joined(path: &str, members: &[Member], index: usize) -> String {
    let dot = if path.is_empty() { "" } else { "." };
    match members[index].name.as_str() {
        "" if members.len() == 1 => path.into(),
        "" => format!("{path}{dot}_m{index}"),
        name => format!("{path}{dot}{name}"),
    }
}

pub fn numbers(name: &str, scalar: Scalar, components: u32, offset: u64) -> BufferColumn {
    let kind = match scalar.kind {
        ScalarKind::Bool => StoredNumber::Bool,
        ScalarKind::Uint => StoredNumber::Uint,
        ScalarKind::Int => StoredNumber::Int,
        ScalarKind::Float => StoredNumber::Float,
    };
    let ty = if components == 1 { Type::Scalar(scalar) } else { Type::Vector { scalar, count: components } };
    let storage = Storage::Numbers { kind, bytes: scalar.bytes, step: scalar.bytes };
    let name = if name.is_empty() { "value" } else { name };
    BufferColumn { name: name.into(), type_name: ty.to_string(), offset, components, storage }
}

impl List {
    fn with_room(room: usize) -> Self {
        Self { columns: Vec::new(), budget: room * 64, room, is_cut: false }
    }

    /// `holder` is the innermost member around the value.
    fn add(&mut self, ty: &Type, path: String, offset: u64, holder: Option<&Member>) {
        self.is_cut |= self.columns.len() >= self.room || self.budget == 0;
        if self.is_cut {
            return;
        }
        self.budget -= 1;
        match ty {
            Type::Scalar(scalar) => self.columns.push(numbers(&path, *scalar, 1, offset)),
            Type::Vector { scalar, count } => self.columns.push(numbers(&path, *scalar, *count, offset)),
            Type::Matrix { scalar, columns, rows } => {
                let [across, down] = scalar.matrix_steps(holder);
                for index in 0..u64::from(*columns) {
                    let mut column =
                        numbers(&format!("{path}[{index}]"), *scalar, *rows, offset + index * u64::from(across));
                    if let Storage::Numbers { step, .. } = &mut column.storage {
                        *step = down;
                    }
                    self.columns.push(column);
                }
            }
            Type::Array { element, length, stride } => {
                for index in 0..u64::from(length.unwrap_or(1)) {
                    self.add(
                        element,
                        format!("{path}[{index}]"),
                        offset.saturating_add(index * u64::from(*stride)),
                        holder,
                    );
                    if self.is_cut {
                        break;
                    }
                }
            }
            Type::Struct { members, .. } => {
                for (index, member) in members.iter().enumerate() {
                    self.add(
                        &member.ty,
                        joined(&path, members, index),
                        offset.saturating_add(member.offset.into()),
                        Some(member),
                    );
                }
            }
            Type::Address => {
                let bits = numbers(&path, Scalar { kind: ScalarKind::Uint, bytes: 8 }, 1, offset);
                let storage = Storage::Numbers { kind: StoredNumber::Address, bytes: 8, step: 8 };
                self.columns.push(BufferColumn { type_name: ty.to_string(), storage, ..bits });
            }
            _ => {}
        }
    }
}
