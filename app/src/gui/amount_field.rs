//! A number to drag or type, which reads what the command line does.

use super::theme::colors;
use crate::typed::Unit;
use egui::{DragValue, Response, Ui};
use std::cell::Cell;
use std::rc::Rc;

/// Text that is refused leaves the number as it was, and the reason stands beside it until it changes.
pub fn show(ui: &mut Ui, field: DragValue, unit: Unit) -> Response {
    let outcome = Rc::new(Cell::new(None));
    let seen = outcome.clone();
    let response = ui.add(field.custom_parser(move |text| {
        seen.set(Some(unit.parse(text).err()));
        unit.parse(text).ok()
    }));
    let memory = response.id.with("refusal");
    let refusal: Option<&'static str> = ui.data_mut(|data| {
        if let Some(refusal) = outcome.get().or(response.changed().then_some(None)) {
            data.insert_temp(memory, refusal);
        }
        data.get_temp(memory).flatten()
    });
    if let Some(refusal) = refusal.filter(|_| !response.has_focus()) {
        ui.colored_label(colors(ui).bad, format!("Not taken: {refusal}"));
    }
    response
}
