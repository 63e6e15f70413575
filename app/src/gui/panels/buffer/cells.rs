//! A buffer's values as text: of a fixed width to show, and whole to copy.

use crate::gui::theme::colors;
use crate::gui::{copy, words};
use egui::{Color32, Ui};
use framelight_protocol::{BufferColumn, BufferRows, Storage, StoredNumber, Value};

/// In characters, for one component.
fn number_width(column: &BufferColumn) -> usize {
    match column.storage {
        Storage::Numbers { kind: StoredNumber::Address, .. } => 18,
        Storage::Numbers { kind: StoredNumber::Bool, .. } => 5,
        Storage::Numbers { kind: StoredNumber::Float, .. } | Storage::Format(_) => 10,
        Storage::Numbers { bytes, .. } => (bytes as usize * 5).div_ceil(2) + usize::from(bytes < 8),
    }
}

pub fn column_width(column: &BufferColumn) -> usize {
    let values = ((number_width(column) + 1) * column.components as usize).saturating_sub(1);
    values.max(column.name.len().min(32) + 1).max(column.type_name.len())
}

/// Each component in its own width, so that they line up. The tooltip has every digit.
pub fn cell_text(value: &Value, column: &BufferColumn) -> String {
    let width = number_width(column);
    let number = |value: &Value| {
        let (exact, real) = match value {
            Value::Float(real) => (value.to_string(), f64::from(*real)),
            Value::Double(real) => (value.to_string(), *real),
            _ => return format!("{:<width$}", value.to_string()),
        };
        let text = match real.abs() {
            _ if exact.len() < width => exact,
            size if (0.001..1e7).contains(&size) => format!("{real:.*}", 6 - (size.max(1.0).log10() as usize).min(6)),
            _ => format!("{real:.2e}"),
        };
        format!("{:<width$}", if text.starts_with('-') { text } else { format!(" {text}") })
    };
    match value {
        Value::Array(items) => items.iter().map(number).collect::<Vec<_>>().join(" "),
        Value::Missing(_) => "–".into(),
        _ => number(value),
    }
}

pub fn color_of(value: &Value, ui: &Ui) -> Color32 {
    let is_odd = |value: &Value| {
        matches!(value, Value::Float(it) if !it.is_finite()) || matches!(value, Value::Double(it) if !it.is_finite())
    };
    match value {
        Value::Missing(_) => colors(ui).weak,
        Value::Array(items) if items.iter().any(is_odd) => colors(ui).bad,
        _ if is_odd(value) => colors(ui).bad,
        _ => colors(ui).code.number,
    }
}

pub const MEMBER_HEADINGS: [&str; 4] = ["member", "offset", "type", "value"];

pub fn of_member(rows: &BufferRows, index: usize) -> Vec<String> {
    let (member, value) = (&rows.layout.members[index], &rows.members[index]);
    vec![
        member.name.clone(),
        (rows.view.offset + member.offset).to_string(),
        member.type_name.clone(),
        value.to_string(),
    ]
}

/// Each component has a column of its own.
pub fn headings(rows: &BufferRows) -> Vec<String> {
    let columns =
        rows.layout.columns.iter().flat_map(|column| words::components(&column.name, column.components as usize));
    ["row", "offset"].into_iter().chain(rows.is_hex().then_some("bytes")).map(String::from).chain(columns).collect()
}

pub fn of_row(rows: &BufferRows, row: u64) -> Vec<String> {
    let mut cells = vec![row.to_string(), rows.offset_of(row).to_string()];
    cells.extend(rows.is_hex().then(|| rows.hex_of(row)));
    for (value, column) in rows.cells_of(row).iter().zip(&rows.layout.columns) {
        match value {
            Value::Array(items) => cells.extend(items.iter().map(Value::to_string)),
            Value::Missing(_) => cells.extend((0..column.components).map(|_| String::new())),
            _ => cells.push(value.to_string()),
        }
    }
    cells
}

/// The rows that were fetched, or where there are none, the members.
pub fn table(rows: &BufferRows) -> String {
    if rows.rows.is_empty() {
        let count = rows.members.len().min(rows.layout.members.len());
        return copy::table(&MEMBER_HEADINGS, (0..count).map(|index| of_member(rows, index)));
    }
    copy::table(&headings(rows), rows.rows.clone().map(|row| of_row(rows, row)))
}
