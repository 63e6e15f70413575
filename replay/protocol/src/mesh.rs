//! A draw's vertices at one stage.

use crate::{Bytes, Error, EventRef};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Range;

/// Where vertices are looked at: before the vertex shader, after a shader, or in a stream-out buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum MeshStage {
    #[default]
    Input,
    Vertex,
    Tessellation,
    Geometry,
    Mesh,
    StreamOut(u32),
}

impl MeshStage {
    pub fn is_shader(self) -> bool {
        !matches!(self, Self::Input | Self::StreamOut(_))
    }
}

impl fmt::Display for MeshStage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Input => formatter.write_str("input"),
            Self::Vertex => formatter.write_str("vertex"),
            Self::Tessellation => formatter.write_str("tessellation"),
            Self::Geometry => formatter.write_str("geometry"),
            Self::Mesh => formatter.write_str("mesh"),
            Self::StreamOut(buffer) => write!(formatter, "stream_out:{buffer}"),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum StageChoice {
    /// The input if the draw has attributes, and else as `Rasterised`.
    #[default]
    First,
    /// The last shader before the rasteriser.
    Rasterised,
    Named(MeshStage),
}

/// Which of a draw's vertices are wanted. `None` is all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MeshChoice {
    pub stage: StageChoice,
    /// Of generated commands.
    pub sequence: Option<u32>,
    /// A position among the draws of an indirect or multi-draw call.
    pub draw: Option<u32>,
    /// An instance index, which counts from the draw's `firstInstance`.
    pub instance: Option<u32>,
    pub view: Option<u32>,
    /// Instances are left out once their input would pass this many vertices.
    pub enough_rows: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum NumberKind {
    F32,
    I32,
    U32,
    F64,
    I64,
    U64,
}

impl NumberKind {
    pub fn words(self) -> usize {
        if matches!(self, Self::F32 | Self::I32 | Self::U32) { 1 } else { 2 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Float(f32),
    Double(f64),
    Int(i64),
    Uint(u64),
}

impl Number {
    pub fn to_f32(self) -> f32 {
        match self {
            Self::Float(value) => value,
            Self::Double(value) => value as f32,
            Self::Int(value) => value as f32,
            Self::Uint(value) => value as f32,
        }
    }
}

/// The shortest text that reads back as the same value.
impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let is_extreme = |value: f64| value != 0.0 && !(1e-5..1e9).contains(&value.abs());
        match *self {
            Self::Float(value) if is_extreme(value.into()) => write!(formatter, "{value:e}"),
            Self::Double(value) if is_extreme(value) => write!(formatter, "{value:e}"),
            Self::Float(value) => write!(formatter, "{value}"),
            Self::Double(value) => write!(formatter, "{value}"),
            Self::Int(value) => write!(formatter, "{value}"),
            Self::Uint(value) => write!(formatter, "{value}"),
        }
    }
}

/// An attribute or an output, of one to four numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MeshColumn {
    pub name: String,
    /// An attribute's format, or an output's type.
    pub format: String,
    pub location: Option<u32>,
    pub kind: NumberKind,
    pub components: usize,
    /// Where it starts in a row, in words.
    pub offset: usize,
}

impl MeshColumn {
    pub fn words(&self) -> usize {
        self.components * self.kind.words()
    }
}

/// The rows of one instance of one draw in one view.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    pub rows: Range<usize>,
    pub sequence: Option<u32>,
    pub draw: u32,
    /// Mesh shaders have none, and stream-out does not record it.
    pub instance: Option<u32>,
    /// Only after a shader in a multiview pass.
    pub view: Option<u32>,
    /// What was added to each index.
    pub base_vertex: i32,
}

/// Where a row came from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RowOrigin {
    /// `gl_VertexIndex`, or a vertex's number in its mesh workgroup.
    pub vertex: u32,
    /// A bit for each column that lies outside its buffer. The last stands for all later ones too.
    pub missing: u32,
    pub is_restart: bool,
}

impl RowOrigin {
    const RESTART: u32 = 1 << 31;
    pub const WORDS: usize = 2;

    pub fn missing_bit(column: usize) -> u32 {
        1 << column.min(30)
    }

    pub fn to_words(self) -> [u32; Self::WORDS] {
        [self.vertex, if self.is_restart { Self::RESTART } else { self.missing }]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum PrimitiveShape {
    #[default]
    Points,
    Lines,
    Triangles,
}

impl PrimitiveShape {
    pub fn corners(self) -> usize {
        self as usize + 1
    }

    pub fn noun(self) -> &'static str {
        ["point", "line", "triangle"][self as usize]
    }
}

/// What there is to choose from at a draw.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MeshOptions {
    pub stages: Vec<MeshStage>,
    /// From the first sequence of generated commands that draws to past the last.
    pub sequences: Range<u32>,
    pub draws: u32,
    /// From the lowest instance index of the chosen draws to past the highest.
    pub instances: Range<u32>,
    /// Empty without multiview.
    pub views: Vec<u32>,
}

/// One row for each index up to the vertex shader, and after that for each corner of each primitive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mesh {
    pub event: EventRef,
    pub stage: MeshStage,
    pub options: MeshOptions,
    /// Why there are no rows.
    pub problem: Option<Error>,
    pub is_indexed: bool,
    pub columns: Vec<MeshColumn>,
    /// The column that holds positions: `gl_Position`, or for attributes a guess.
    pub position: Option<usize>,
    pub row_words: usize,
    /// Little-endian words, as are `origins` and `corners`.
    pub values: Bytes,
    /// Each row's [`RowOrigin`]. Empty at the stages whose vertices have no number.
    pub origins: Bytes,
    /// In order, with no gaps.
    pub batches: Vec<Batch>,
    pub shape: PrimitiveShape,
    /// The rows of each primitive, in the order that decides its facing.
    pub corners: Bytes,
    /// Whether the viewport puts positive Y at the top.
    pub is_y_up: bool,
    /// The viewport's width over its height.
    pub aspect: f32,
    /// The lowest Z that is not clipped, for a W of 1.
    pub near_z: f32,
    /// False when vertices that were asked for are left out for their size.
    pub is_complete: bool,
    pub notes: Vec<String>,
}

fn word(bytes: &[u8], index: usize) -> u32 {
    match bytes.get(index * 4..index * 4 + 4) {
        Some(&[a, b, c, d]) => u32::from_le_bytes([a, b, c, d]),
        _ => 0,
    }
}

impl Mesh {
    pub fn empty(event: EventRef) -> Self {
        Self {
            event,
            stage: MeshStage::Input,
            options: MeshOptions::default(),
            problem: None,
            is_indexed: false,
            columns: Vec::new(),
            position: None,
            row_words: 0,
            values: Bytes::default(),
            origins: Bytes::default(),
            batches: Vec::new(),
            shape: PrimitiveShape::Points,
            corners: Bytes::default(),
            is_y_up: false,
            aspect: 1.0,
            near_z: 0.0,
            is_complete: true,
            notes: Vec::new(),
        }
    }

    pub fn row_count(&self) -> usize {
        self.batches.last().map_or(0, |batch| batch.rows.end)
    }

    pub fn primitive_count(&self) -> usize {
        self.corners.len() / 4 / self.shape.corners()
    }

    /// Its rows.
    pub fn primitive(&self, index: usize) -> impl Iterator<Item = usize> + Clone {
        let count = self.shape.corners();
        (index * count..(index + 1) * count).map(|corner| word(&self.corners, corner) as usize)
    }

    /// # Panics
    /// If there is no such row.
    pub fn batch_of(&self, row: usize) -> &Batch {
        &self.batches[self.batches.partition_point(|batch| batch.rows.end <= row)]
    }

    pub fn origin(&self, row: usize) -> Option<RowOrigin> {
        let [vertex, flags] = [0, 1].map(|part| word(&self.origins, row * RowOrigin::WORDS + part));
        let (missing, is_restart) = (flags & !RowOrigin::RESTART, flags & RowOrigin::RESTART != 0);
        (!self.origins.is_empty()).then_some(RowOrigin { vertex, missing, is_restart })
    }

    /// What the index buffer holds for a row.
    pub fn index(&self, row: usize) -> Option<u32> {
        let origin = self.origin(row).filter(|origin| self.is_indexed && !origin.is_restart)?;
        Some(origin.vertex.wrapping_sub(self.batch_of(row).base_vertex.cast_unsigned()))
    }

    /// False at a restart, and for an attribute that lies outside its buffer.
    pub fn has_value(&self, row: usize, column: usize) -> bool {
        word(&self.origins, row * RowOrigin::WORDS + 1) & (RowOrigin::RESTART | RowOrigin::missing_bit(column)) == 0
    }

    pub fn number(&self, row: usize, column: usize, component: usize) -> Number {
        let MeshColumn { kind, offset, .. } = self.columns[column];
        let at = row * self.row_words + offset + component * kind.words();
        let low = word(&self.values, at);
        let wide = || u64::from(low) | u64::from(word(&self.values, at + 1)) << 32;
        match kind {
            NumberKind::F32 => Number::Float(f32::from_bits(low)),
            NumberKind::I32 => Number::Int(low.cast_signed().into()),
            NumberKind::U32 => Number::Uint(low.into()),
            NumberKind::F64 => Number::Double(f64::from_bits(wide())),
            NumberKind::I64 => Number::Int(wide().cast_signed()),
            NumberKind::U64 => Number::Uint(wide()),
        }
    }

    pub fn numbers(&self, row: usize, column: usize) -> impl Iterator<Item = Number> {
        (0..self.columns[column].components).map(move |component| self.number(row, column, component))
    }

    /// Components that the column lacks are 0, and the last 1.
    pub fn floats(&self, row: usize, column: usize) -> [f32; 4] {
        let (mut floats, mut component) = ([0.0, 0.0, 0.0, 1.0], 0);
        while component < self.columns[column].components.min(4) {
            floats[component] = self.number(row, column, component).to_f32();
            component += 1;
        }
        floats
    }

    /// Whether a column is divided by its W on the way to the screen.
    pub fn is_clip_space(&self, column: usize) -> bool {
        self.stage != MeshStage::Input && self.columns[column].name == "gl_Position"
    }

    /// Adds the rows of another, unless they are of another kind.
    pub fn append(&mut self, other: Self) -> bool {
        let kind = |mesh: &Self| (mesh.stage, mesh.row_words, mesh.shape, mesh.is_indexed, mesh.problem.is_some());
        if kind(self) != kind(&other) || self.columns != other.columns {
            return false;
        }
        let start = self.row_count();
        let corners = other.corners.as_chunks().0.iter().map(|row| u32::from_le_bytes(*row) + start as u32);
        self.corners.0.extend(corners.flat_map(u32::to_le_bytes));
        self.values.0.extend(other.values.0);
        self.origins.0.extend(other.origins.0);
        let moved = |batch: Batch| Batch { rows: batch.rows.start + start..batch.rows.end + start, ..batch };
        self.batches.extend(other.batches.into_iter().map(moved));
        let (own, more) = (&mut self.options, other.options);
        own.draws = own.draws.max(more.draws);
        own.instances = own.instances.start.min(more.instances.start)..own.instances.end.max(more.instances.end);
        self.is_complete &= other.is_complete;
        let new_notes: Vec<_> = other.notes.into_iter().filter(|note| !self.notes.contains(note)).collect();
        self.notes.extend(new_notes);
        true
    }

    /// Adds a column after the others, under a name that none of them has.
    pub fn add_column(&mut self, mut column: MeshColumn) {
        let (stem, mut repeat) = (column.name.clone(), 1);
        while self.columns.iter().any(|other| other.name == column.name) {
            repeat += 1;
            column.name = format!("{stem}_{repeat}");
        }
        column.offset = self.row_words;
        self.row_words += column.words();
        self.columns.push(column);
    }
}
