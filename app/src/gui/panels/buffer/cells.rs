//! A buffer's values as text of a fixed width.

use crate::gui::theme::colors;
use egui::{Color32, Ui};
use framelight_protocol::{BufferColumn, Storage, StoredNumber, Value};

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
