//! The frame's time on two axes: as it ran, and as replayed. A short panel shows one at a time.

mod as_ran;
pub(super) mod axis;
mod replayed;

pub use as_ran::export_trace;

use crate::gui::command::Commands;
use crate::gui::document::Document;
use crate::gui::theme::{colors, sizes};
use crate::gui::widgets;
use egui::Ui;

/// The heights that suit the panel, with its tab.
pub const ONE_AXIS: f32 = 122.0;
pub const BOTH_AXES: f32 = 262.0;
const LEAST_FOR_BOTH: f32 = 190.0;
/// Of the panel's height. The rest is for the replayed frame.
const MOST_FOR_THE_RUN: f32 = 0.55;
const AS_RAN: (&str, &str) = (
    "As it ran",
    "What each thread and queue did in the program's own run.\nThe wheel zooms, a drag pans, and a click selects.",
);
const AS_REPLAYED: (&str, &str) = (
    "As replayed",
    "Each pass and draw, timed by replaying the frame on this GPU.\nThe wheel zooms, a drag pans, and a click selects.",
);

#[derive(Default)]
pub struct Panel {
    as_ran: as_ran::Panel,
    replayed: replayed::Panel,
    is_run_folded: bool,
    /// The user's choice, where only one axis fits.
    prefers_run: Option<bool>,
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        ui.spacing_mut().item_spacing.y = 0.0;
        if ui.available_height() < LEAST_FOR_BOTH {
            self.show_one(ui, document, commands)
        } else {
            self.show_both(ui, document, commands)
        }
    }

    fn show_one(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        // A frame that was kept for its time may have been slow on the CPU, which no replay shows.
        let is_run =
            self.prefers_run.unwrap_or(document.is_dump() || document.info.summary.trigger.condition.is_some());
        bar(ui, |ui| {
            for (choice, (name, help)) in [(false, AS_REPLAYED), (true, AS_RAN)] {
                if ui.selectable_label(is_run == choice, name).on_hover_text(help).clicked() {
                    self.prefers_run = Some(choice);
                }
            }
            if is_run {
                self.as_ran.show_toolbar(ui, document, commands)
            } else {
                self.replayed.show_toolbar(ui, document, commands)
            }
        });
        if is_run {
            self.as_ran.show(ui, ui.available_height(), document, commands)
        } else {
            self.replayed.show(ui, document, commands)
        }
    }

    fn show_both(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        let room = ui.available_height() * MOST_FOR_THE_RUN - sizes().control;
        let heading = |ui: &mut Ui, (name, help): (&str, &str)| ui.label(widgets::bold(ui, name)).on_hover_text(help);
        bar(ui, |ui| {
            let name = if self.is_run_folded { "Show the run" } else { "Hide the run" };
            self.is_run_folded ^= widgets::icon_button(ui, widgets::chevron(!self.is_run_folded), name).clicked();
            heading(ui, AS_RAN);
            self.as_ran.show_toolbar(ui, document, commands);
        });
        if !self.is_run_folded {
            self.as_ran.show(ui, room, document, commands);
        }
        ui.painter().hline(ui.max_rect().x_range(), ui.cursor().top(), (1.0, colors(ui).border));
        bar(ui, |ui| {
            ui.add_space(4.0);
            heading(ui, AS_REPLAYED);
            self.replayed.show_toolbar(ui, document, commands);
        });
        self.replayed.show(ui, document, commands);
    }
}

fn bar(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let margin = egui::Margin { left: 4, right: 4, top: 2, bottom: 0 };
    egui::Frame::new().inner_margin(margin).show(ui, |ui| ui.horizontal(contents));
}
