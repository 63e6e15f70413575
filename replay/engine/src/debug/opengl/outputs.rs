//! What the GPU put out for a vertex, as the author's shader would name it.

use super::stage_before;
use crate::debug::given::{Value, Values, built_in};
use crate::debug::session::Session;
use framelight_model::bound::Setting;
use framelight_shader::Stage;
use framelight_shader::run::{Output, PortKind};
use framelight_shader::spirv::BuiltIn;

const RELATIVE_ERROR: f64 = 1e-4;

/// Zink moves, drops and recomputes varyings, and clamps or zeroes some built-ins. So only the last stage's position is
/// known by its place; any other output gets a value if all of its numbers are among the GPU's.
pub fn in_authors_terms(session: &Session, stage: Stage, outputs: &[Output], zinks: &Values) -> Values {
    let is_last = stage_before(session, Stage::Fragment) == Some(stage);
    let is_position = |kind: &PortKind| is_last && matches!(kind, PortKind::BuiltIn { which: BuiltIn::Position, .. });
    let mut values: Values = zinks.iter().filter(|it| is_position(it.0)).map(|(kind, value)| (*kind, *value)).collect();
    for vector in outputs.chunk_by(|a, b| a.name == b.name).filter(|it| !is_position(&it[0].port.kind)) {
        let found = vector.iter().map(|output| {
            let own = Value { scalar: output.scalar, bits: output.bits? };
            let is_place = |kind: &PortKind| match output.port.kind {
                _ if !is_last => true,
                PortKind::Location { .. } => matches!(kind, PortKind::Location { .. }),
                own => *kind == own,
            };
            // Zink passes integers as floats, and the other way round.
            let others = zinks.iter().filter(|it| is_place(it.0)).map(|it| Value { bits: it.1.bits, ..own });
            let close = others.filter_map(|other| Some((error(own, other)?, other)));
            Some((output.port.kind, close.min_by(|a, b| a.0.total_cmp(&b.0))?.1))
        });
        values.extend(found.collect::<Option<Vec<_>>>().unwrap_or_default());
    }
    if is_last && !session.cursor.fixed().get(Setting::NegativeOneToOne).bool() {
        undo_depth_conversion(outputs, &mut values);
    }
    values
}

/// `None` if they are apart.
fn error(own: Value, other: Value) -> Option<f64> {
    match own.as_float().zip(other.as_float()) {
        _ if own.bits == other.bits => Some(0.0),
        Some((a, b)) => Some((a - b).abs()).filter(|error| *error <= RELATIVE_ERROR * a.abs()),
        None => None,
    }
}

/// Unless the device or `glClipControl` spares it that, Zink's last stage moves z from -w..w to 0..w.
fn undo_depth_conversion(outputs: &[Output], values: &mut Values) -> Option<()> {
    let [depth, last] = [2, 3].map(|axis| built_in(BuiltIn::Position, axis).kind);
    let own = outputs.iter().find(|it| it.port.kind == depth)?;
    let own = Value { scalar: own.scalar, bits: own.bits? }.as_float()?;
    let (z, w) = (values.get(&depth)?.as_float()?, values.get(&last)?.as_float()?);
    let undone = 2.0 * z - w;
    ((undone - own).abs() < (z - own).abs()).then(|| _ = values.insert(depth, Value::float(undone as f32)))
}
