//! Which frames are kept after they have happened. The launch form and a running program share these controls.

use super::launch::labelled;
use crate::gui::amount_field;
use crate::typed::Unit;
use egui::{DragValue, Ui, emath::Numeric};
use framelight_launch::CaptureOptions;
use std::ops::RangeInclusive;

const GAP: f32 = 12.0;

/// A number that can be switched off.
struct Switch<'a, T> {
    label: &'a str,
    /// What the number is called, for a screen reader.
    name: &'a str,
    unit: &'a str,
    first: T,
    range: RangeInclusive<f64>,
    help: &'a str,
}

impl<T: Numeric + Send + Sync> Switch<'_, T> {
    fn show(self, ui: &mut Ui, value: &mut Option<T>) {
        // It keeps its number while it is off, as after it has been met.
        let memory = egui::Id::unique(("condition", self.name));
        let mut number = value.or_else(|| ui.data(|data| data.get_temp(memory))).unwrap_or(self.first);
        let mut is_on = value.is_some();
        ui.checkbox(&mut is_on, self.label).on_hover_text(self.help);
        let speed = (number.to_f64() / 100.0).max(0.02);
        let field = DragValue::new(&mut number)
            .range(self.range)
            .speed(speed)
            .max_decimals(if T::INTEGRAL { 0 } else { 2 })
            .suffix(self.unit);
        let field = field.update_while_editing(false);
        let response = match self.unit {
            _ if T::INTEGRAL => ui.add(field),
            " ms" => amount_field::show(ui, field, Unit::Milliseconds),
            " s" => amount_field::show(ui, field, Unit::Seconds),
            _ => amount_field::show(ui, field, Unit::Times),
        };
        response.accessible_name(self.name);
        ui.data_mut(|data| data.insert_temp(memory, number));
        *value = is_on.then_some(number);
        ui.add_space(GAP);
    }
}

pub fn show(ui: &mut Ui, options: &mut CaptureOptions) {
    let conditions = &mut options.conditions;
    labelled(ui, "Keep a frame", |ui| {
        let (unit, range) = (" ms", 0.0..=1e6);
        let help = "Saves the first frame that takes longer, with the one before it";
        Switch { label: "Slower than", name: "Longest frame time", unit, first: 50.0, range: range.clone(), help }
            .show(ui, &mut conditions.slower_than_ms);
        let help = "Saves the first frame that takes this many times as long as the frames just before it";
        Switch { label: "Over", name: "Times the median", unit: "× the median", first: 4.0, range: 1.0..=1e6, help }
            .show(ui, &mut conditions.times_median);
        let help = "Saves the first frame that takes less, with the one before it";
        Switch { label: "Faster than", name: "Shortest frame time", unit, first: 1.0, range, help }
            .show(ui, &mut conditions.faster_than_ms);
    });
    labelled(ui, "", |ui| {
        let help = "Keeps the longest frames of the whole run, and deletes those that longer ones displace";
        Switch {
            label: "The worst",
            name: "Worst frames to keep",
            unit: " of the run",
            first: 3,
            range: 1.0..=100.0,
            help,
        }
        .show(ui, &mut conditions.worst);
        ui.label("From frame");
        ui.add(DragValue::new(&mut conditions.after).update_while_editing(false))
            .on_hover_text("Earlier frames meet no condition")
            .accessible_name("First frame to judge");
    });
    labelled(ui, "The past", |ui| {
        let help = "For a glitch that you see: press the key afterwards, and the capture still holds it";
        Switch {
            label: "The key keeps the last",
            name: "Seconds to keep",
            unit: " s",
            first: 1.0,
            range: 0.01..=600.0,
            help,
        }
        .show(ui, &mut options.keep_last_seconds);
        ui.label("Memory budget")
            .on_hover_text("How much memory the frames that are kept may take. The oldest go first");
        let budget = DragValue::new(&mut options.budget_mib).range(1..=1 << 20).speed(8).suffix(" MiB");
        ui.add(budget.update_while_editing(false)).accessible_name("Memory budget");
        ui.add_space(GAP);
        ui.checkbox(&mut options.overlay, "Overlay")
            .on_hover_text("Frame times in the program's window; never in a capture");
    });
}
