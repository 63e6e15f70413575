//! A buffer's bytes as a table.

use crate::{At, Bytes, Id, Link, Value};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The bytes in a row of hexadecimal.
pub const HEX_ROW: u64 = 16;

/// Which bytes to look at, and how.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BufferView {
    pub buffer: Id,
    pub at: At,
    pub offset: u64,
    /// `None` goes to the buffer's end.
    pub size: Option<u64>,
    pub reading: Reading,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reading {
    Hex,
    /// By a [`BoundBuffer`]'s.
    Layout(BufferLayout),
    /// By declarations in GLSL or HLSL.
    Typed {
        text: String,
        packing: Packing,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Packing {
    Std140,
    #[default]
    Std430,
    Scalar,
}

impl Packing {
    pub const ALL: [Self; 3] = [Self::Std140, Self::Std430, Self::Scalar];

    pub fn name(self) -> &'static str {
        match self {
            Self::Std140 => "std140",
            Self::Std430 => "std430",
            Self::Scalar => "scalar",
        }
    }
}

/// Members that come once, and then rows. Either may be absent; rows of hexadecimal have a stride and no columns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BufferLayout {
    pub members: Vec<BufferColumn>,
    pub columns: Vec<BufferColumn>,
    /// Where the first row is, from the view's offset.
    pub start: u64,
    /// 0 if there are no rows.
    pub stride: u64,
    /// `None` goes on to the end.
    pub length: Option<u64>,
    /// There were too many members or columns, and the last are left out.
    pub is_cut: bool,
}

/// A scalar, a vector, or one column of a matrix.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BufferColumn {
    /// Such as `lights[2].color`.
    pub name: String,
    pub type_name: String,
    /// From the start of its row, or for a member from the view's offset.
    pub offset: u64,
    pub components: u32,
    pub storage: Storage,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Storage {
    /// Each component has this many `bytes`, and lies `step` after the one before.
    Numbers { kind: StoredNumber, bytes: u32, step: u32 },
    /// A `VkFormat`.
    Format(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StoredNumber {
    Bool,
    Uint,
    Int,
    Float,
    Address,
}

/// A buffer as an event uses it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BoundBuffer {
    /// The shader's name for it, or `vertices0`, `indices`, `indirect`, `count`, `source` or
    /// `destination`. Unique within the event.
    pub name: String,
    pub set_and_binding: Option<[u32; 2]>,
    pub buffer: Link,
    pub offset: u64,
    pub size: u64,
    pub layout: BufferLayout,
}

/// What is wrong with typed declarations. Lines and columns count characters from 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
pub struct LayoutError {
    pub line: usize,
    pub column: usize,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BufferRows {
    pub view: BufferView,
    pub buffer: Link,
    pub buffer_size: u64,
    /// With a mistake in the declarations, the rest is as for hexadecimal.
    pub mistake: Option<LayoutError>,
    pub layout: BufferLayout,
    /// One for each of the layout's.
    pub members: Vec<Value>,
    /// How many the view has in all.
    pub row_count: u64,
    /// Those that were asked for, as far as they exist and fit one answer.
    pub rows: Range<u64>,
    /// Row by row, one for each column.
    pub cells: Vec<Value>,
    /// For hexadecimal.
    pub bytes: Bytes,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WrittenBuffer {
    pub bytes: u64,
}

impl BufferRows {
    pub fn is_hex(&self) -> bool {
        self.layout.columns.is_empty() && self.layout.stride > 0
    }

    /// In the buffer.
    pub fn offset_of(&self, row: u64) -> u64 {
        (self.view.offset + self.layout.start).saturating_add(row.saturating_mul(self.layout.stride))
    }

    /// Empty for a row that it lacks.
    pub fn cells_of(&self, row: u64) -> &[Value] {
        self.part_of(&self.cells, self.layout.columns.len(), row)
    }

    /// Empty for a row that it lacks, or that is not hexadecimal.
    pub fn bytes_of(&self, row: u64) -> &[u8] {
        self.part_of(&self.bytes, HEX_ROW as usize, row)
    }

    fn part_of<'a, T>(&self, all: &'a [T], width: usize, row: u64) -> &'a [T] {
        let start = self.rows.contains(&row).then(|| (row - self.rows.start) as usize * width);
        let rest = start.and_then(|start| all.get(start..)).unwrap_or_default();
        &rest[..width.min(rest.len())]
    }

    pub fn hex_of(&self, row: u64) -> String {
        self.bytes_of(row).iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ")
    }

    /// The members, one to a line, and then the headings of the rows. Each component has a field of its own.
    pub fn csv_head(&self) -> String {
        let mut text = String::new();
        if !self.members.is_empty() {
            text += "member,offset,x,y,z,w\n";
            for (member, value) in self.layout.members.iter().zip(&self.members) {
                let fields = csv_fields(value, member.components) + &",".repeat(4 - member.components.min(4) as usize);
                text += &format!("{},{}{fields}\n", crate::csv_cell(&member.name), self.view.offset + member.offset);
            }
        }
        if self.layout.stride > 0 {
            text += if text.is_empty() { "row,offset" } else { "\nrow,offset" };
            for column in &self.layout.columns {
                let suffixes = if column.components == 1 { &[""][..] } else { &[".x", ".y", ".z", ".w"] };
                for suffix in suffixes.iter().take(column.components as usize) {
                    text += &format!(",{}", crate::csv_cell(&format!("{}{suffix}", column.name)));
                }
            }
            text += if self.is_hex() { ",bytes\n" } else { "\n" };
        }
        text
    }

    pub fn csv_rows(&self) -> String {
        let mut text = String::new();
        for row in self.rows.clone() {
            text += &format!("{row},{}", self.offset_of(row));
            let cells = self.cells_of(row).iter().zip(&self.layout.columns);
            text.extend(cells.map(|(value, column)| csv_fields(value, column.components)));
            text.extend(self.is_hex().then(|| format!(",{}", self.hex_of(row))));
            text.push('\n');
        }
        text
    }
}

/// Each after a comma.
fn csv_fields(value: &Value, components: u32) -> String {
    match value {
        Value::Array(items) => items.iter().map(|item| format!(",{item}")).collect(),
        Value::Missing(_) => ",".repeat(components as usize),
        _ => format!(",{value}"),
    }
}

/// A number of bytes or rows as a user types it: decimal, or hexadecimal after `0x`.
pub fn parse_offset(text: &str) -> Result<u64, String> {
    let digits = text.trim().replace(['_', ','], "").to_lowercase();
    let parsed = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16));
    parsed.map_err(|_| "give a whole number, such as 4096 or 0x1000".into())
}
