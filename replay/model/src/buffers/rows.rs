//! A window of a buffer's rows, and all of them in a file.

use crate::answer::variables::scalar_value;
use crate::texel::{Decoder, little_endian};
use crate::{BufferSource, Capture};
use framelight_file::{Unfinished, with_remedy};
use framelight_protocol::{
    Aspect, BufferColumn, BufferLayout, BufferRows, BufferView, Color, Error, HEX_ROW, Job, Reading, Storage,
    StoredNumber, Value, WrittenBuffer,
};
use framelight_schema::Handle;
use framelight_schema::format::Format;
use framelight_shader::{Scalar, ScalarKind};
use std::io::Write;
use std::ops::Range;
use std::path::Path;

/// One answer reads and holds at most this much, but always a row.
const MOST_BYTES: u64 = 16 << 20;
const MOST_CELLS: u64 = 1 << 18;
/// Of a vector in SPIR-V.
const MOST_COMPONENTS: u32 = 16;

impl Capture {
    pub fn buffer_rows(
        &self,
        view: &BufferView,
        rows: Range<u64>,
        source: &mut dyn BufferSource,
    ) -> Result<BufferRows, Error> {
        let (range, event) = (self.range_of(view)?, self.resolve(view.at)?);
        let hex = || BufferLayout { stride: HEX_ROW, ..BufferLayout::default() };
        let (layout, mistake) = match &view.reading {
            Reading::Hex => (hex(), None),
            Reading::Layout(layout) if layout.members.iter().chain(&layout.columns).all(is_readable) => {
                (layout.clone(), None)
            }
            Reading::Layout(_) => return Err(Error::OutOfRange("the layout has a column of no known type".into())),
            Reading::Typed { text, packing } => {
                super::declarations::parse(text, *packing).map_or_else(|it| (hex(), Some(it)), |it| (it, None))
            }
        };
        let mut read = |start: u64, size: u64| {
            let [start, end] =
                [start, start.saturating_add(size)].map(|at| range.start.saturating_add(at).min(range.end));
            self.read_range(view, event, start..end, source)
        };
        let head = read(0, extent(&layout.members).min(MOST_BYTES))?;
        let members = layout.members.iter().map(|member| Reader::of(member).read(&head)).collect();

        // A last row that is cut short is listed if its first value is whole.
        let first_end = layout.columns.iter().map(|it| extent(std::slice::from_ref(it))).min().unwrap_or(1);
        let room = (range.end - range.start).checked_sub(layout.start.saturating_add(first_end));
        let row_count = room
            .and_then(|room| Some(room.checked_div(layout.stride)?.saturating_add(1)))
            .unwrap_or(0)
            .min(layout.length.unwrap_or(u64::MAX));
        let most = (MOST_BYTES / layout.stride.max(1)).min(MOST_CELLS / layout.columns.len().max(1) as u64).max(1);
        let first = rows.start.min(row_count);
        let rows = first..rows.end.clamp(first, row_count).min(first.saturating_add(most));
        let row_size = if layout.columns.is_empty() { layout.stride } else { extent(&layout.columns).min(MOST_BYTES) };
        let size = (rows.end - first).checked_sub(1).map_or(0, |others| others * layout.stride + row_size);
        let bytes = read(layout.start.saturating_add(first * layout.stride), size)?;
        let readers: Vec<_> = layout.columns.iter().map(Reader::of).collect();
        let of_rows = (0..rows.end - first).map(|row| bytes.get((row * layout.stride) as usize..).unwrap_or_default());
        let cells = of_rows.flat_map(|row| readers.iter().map(move |reader| reader.read(row))).collect();
        Ok(BufferRows {
            view: view.clone(),
            buffer: self.link(Handle::Buffer, view.buffer),
            buffer_size: self.buffer_size(view.buffer).unwrap_or(0),
            bytes: if layout.columns.is_empty() { bytes } else { Vec::new() }.into(),
            mistake,
            members,
            row_count,
            rows,
            cells,
            layout,
        })
    }

    /// Writes a view's rows as CSV, or with no `rows` its bytes. A file of that name stays until the new one is whole.
    pub fn write_buffer(
        &self,
        view: &BufferView,
        rows: Option<Range<u64>>,
        path: &Path,
        source: &mut dyn BufferSource,
        job: &dyn Job,
    ) -> Result<WrittenBuffer, Error> {
        let failed =
            |cause: std::io::Error| Error::File(format!("cannot write {}: {}", path.display(), with_remedy(&cause)));
        let (range, event) = (self.range_of(view)?, self.resolve(view.at)?);
        let (mut file, mut bytes) = (Unfinished::beside(path).map_err(failed)?, 0);
        let mut write = |part: &[u8], done: u64, all: u64| {
            job.check_cancelled()?;
            job.progress("Exporting the buffer", done as f32 / all.max(1) as f32);
            bytes += part.len() as u64;
            file.write_all(part).map_err(failed)
        };
        let mut write_all = || {
            let Some(mut rows) = rows.clone() else {
                return range.clone().step_by(MOST_BYTES as usize).try_for_each(|start| {
                    let part = self.read_range(view, event, start..range.end.min(start + MOST_BYTES), source)?;
                    write(&part, start - range.start, range.end - range.start)
                });
            };
            let head = self.buffer_rows(view, 0..0, source)?;
            head.mistake
                .as_ref()
                .map_or(Ok(()), |mistake| Err(Error::OutOfRange(format!("the layout has a mistake at {mistake}"))))?;
            write(head.csv_head().as_bytes(), 0, 1)?;
            rows.end = rows.end.min(head.row_count);
            while !rows.is_empty() {
                let part = self.buffer_rows(view, rows.clone(), source)?;
                write(part.csv_rows().as_bytes(), rows.start, rows.end)?;
                rows.start = part.rows.end;
            }
            Ok(())
        };
        write_all()?;
        file.finish(path).map_err(failed).map(|()| WrittenBuffer { bytes })
    }

    fn range_of(&self, view: &BufferView) -> Result<Range<u64>, Error> {
        let size = self.buffer_size(view.buffer).ok_or_else(|| Error::no_such_id("buffer", view.buffer))?;
        if view.offset > size {
            let link = self.link(Handle::Buffer, view.buffer);
            return Err(Error::OutOfRange(format!(
                "offset {} is past the end of {link}, which has {size} bytes",
                view.offset
            )));
        }
        Ok(view.offset..view.offset.saturating_add(view.size.unwrap_or(u64::MAX)).min(size))
    }

    fn read_range(
        &self,
        view: &BufferView,
        event: usize,
        range: Range<u64>,
        source: &mut dyn BufferSource,
    ) -> Result<Vec<u8>, Error> {
        if range.is_empty() {
            return Ok(Vec::new());
        }
        let known = self.known_bytes(view.buffer, event, range.clone())?;
        known.map_or_else(|| source.read(view.buffer, event, range.start, range.end - range.start), Ok)
    }
}

fn is_readable(column: &BufferColumn) -> bool {
    let has_odd_size = matches!(column.storage, Storage::Numbers { bytes, .. } if !matches!(bytes, 1 | 2 | 4 | 8));
    column.components <= MOST_COMPONENTS && !has_odd_size
}

/// Where the last of these ends.
fn extent(columns: &[BufferColumn]) -> u64 {
    let size = |column: &BufferColumn| match column.storage {
        Storage::Numbers { bytes, step, .. } => {
            u64::from(column.components.saturating_sub(1)) * u64::from(step) + u64::from(bytes)
        }
        Storage::Format(format) => Format::of(format).map_or(0, |format| format.block_size.into()),
    };
    columns.iter().map(|column| column.offset.saturating_add(size(column))).max().unwrap_or(0)
}

struct Reader<'a> {
    column: &'a BufferColumn,
    decoder: Option<Decoder>,
}

impl<'a> Reader<'a> {
    fn of(column: &'a BufferColumn) -> Self {
        let decoder =
            if let Storage::Format(format) = column.storage { Decoder::new(format, Aspect::Color).ok() } else { None };
        Self { column, decoder }
    }

    fn read(&self, row: &[u8]) -> Value {
        let components = (0..self.column.components as usize)
            .map(|index| self.component(row.get(self.column.offset as usize..)?, index));
        match components.collect::<Option<Vec<_>>>() {
            Some(mut values) if values.len() == 1 => values.remove(0),
            Some(values) => Value::Array(values),
            None => Value::Missing("past the end".into()),
        }
    }

    fn component(&self, from: &[u8], index: usize) -> Option<Value> {
        let Storage::Numbers { kind, bytes, step } = self.column.storage else {
            return Some(match self.decoder.as_ref()?.decode(from)? {
                Color::Float(channels) => (*channels.get(index)?).into(),
                Color::Uint(channels) => (*channels.get(index)?).into(),
                Color::Sint(channels) => (*channels.get(index)?).into(),
            });
        };
        let bits = little_endian(from.get(index * step as usize..)?.get(..bytes as usize)?);
        let kind = match kind {
            StoredNumber::Address => return Some(Value::Text(format!("{bits:#x}"))),
            StoredNumber::Bool => ScalarKind::Bool,
            StoredNumber::Uint => ScalarKind::Uint,
            StoredNumber::Int => ScalarKind::Int,
            StoredNumber::Float => ScalarKind::Float,
        };
        Some(scalar_value(Scalar { kind, bytes }, bits))
    }
}
