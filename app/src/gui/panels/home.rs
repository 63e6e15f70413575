//! The first page: launch a program on the left, open a capture on the right.

use super::{captures, launch, running};
use crate::gui::command::{Command, Commands, Which};
use crate::gui::library::Library;
use crate::gui::run::Run;
use crate::gui::theme::{self, colors};
use crate::gui::widgets::{self, Icon};
use egui::{Align, Frame, Layout, Panel, RichText, Ui};
use std::path::Path;

pub fn show(
    ui: &mut Ui,
    form: &mut launch::Form,
    runs: &[(Which, &Run)],
    library: &Library,
    open: Option<&Path>,
    commands: &Commands,
) {
    let card = Frame::new().fill(colors(ui).panel).corner_radius(6).inner_margin(16).outer_margin(2);
    let side = (ui.available_width() * 0.3).min(460.0);
    Panel::right("captures").frame(card).exact_size(side).resizable(false).show_separator_line(false).show(ui, |ui| {
        captures::show(ui, library, form.profile.host.trim(), open, commands);
    });
    egui::CentralPanel::no_frame().show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        card.show(ui, |ui| {
            ui.reset_style();
            let height = ui.available_height() * if runs.is_empty() { 0.7 } else { 0.55 };
            let is_running = runs.iter().any(|(which, run)| *which == Which::Launched && run.takes_options());
            form.show(ui, height, is_running, commands);
        });
        for (index, &(which, run)) in runs.iter().enumerate() {
            card.show(ui, |ui| {
                ui.reset_style();
                ui.take_available_width();
                if index + 1 == runs.len() {
                    ui.take_available_height();
                }
                ui.push_id(index, |ui| running::show(ui, which, run, commands));
            });
        }
        if runs.is_empty() {
            card.show(ui, |ui| {
                ui.reset_style();
                ui.take_available_space();
                welcome(ui, commands);
            });
        }
    });
}

fn welcome(ui: &mut Ui, commands: &Commands) {
    let height = ui.available_height();
    ui.vertical_centered(|ui| {
        ui.add_space((height / 2.0 - 130.0).max(0.0));
        if height > 230.0 {
            widgets::logo(ui, 56.0);
            ui.add_space(8.0);
        }
        ui.label(
            RichText::new("Find out why a pixel is that colour").font(theme::bold_font(21.0)).color(colors(ui).strong),
        );
        ui.weak(
            "Launch a Vulkan, OpenGL or Direct3D program, press the capture key in its window, and click the pixel.",
        );
        ui.add_space(6.0);
        show_invitations(ui, commands);
        ui.label(
            RichText::new("The demo is a small scene with one wrongly drawn object and one slow frame.").small().weak(),
        );
        ui.add_space(6.0);
        let elsewhere =
            "A program started from an IDE or gdb appears here if it has the variables that `framelight env` prints.";
        ui.add(egui::Label::new(RichText::new(elsewhere).weak()).selectable(true));
    });
}

fn show_invitations(ui: &mut Ui, commands: &Commands) {
    ui.spacing_mut().button_padding = egui::vec2(16.0, 8.0);
    ui.columns_const(|[left, right]| {
        left.with_layout(Layout::top_down(Align::Max), |ui| {
            let tip = "A few clicks, with a guide, from a black object to the line of shader that is at fault";
            if widgets::primary_button(ui, Icon::Compass, "Take the tour").on_hover_text(tip).clicked() {
                commands.send(Command::StartTour);
            }
        });
        right.with_layout(Layout::top_down(Align::Min), |ui| {
            let tip = "Capture the same scene and look around by yourself";
            if widgets::button(ui, Icon::Sparkles, "Try the demo").on_hover_text(tip).clicked() {
                commands.send(Command::TryDemo);
            }
        });
    });
}

/// Covers the window while a file is held over it.
pub fn show_drop_target(ui: &Ui) {
    if ui.input(|input| input.raw.hovered_files.is_empty()) {
        return;
    }
    let painter = ui.layer_painter(egui::LayerId::new(egui::Order::Foreground, egui::Id::unique("drop target")));
    let (rect, colors) = (ui.content_rect(), colors(ui));
    painter.rect(rect, 0, colors.window.gamma_multiply(0.85), (2.0, colors.link), egui::StrokeKind::Inside);
    let text = "Drop a capture to open it, or a program to set it up for launch";
    painter.text(rect.center(), egui::Align2::CENTER_CENTER, text, theme::bold_font(18.0), colors.strong);
}
