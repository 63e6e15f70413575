//! The list of all keys.

use crate::gui::actions::{ACTIONS, PANEL_KEYS};
use crate::gui::theme::{self, colors};
use crate::gui::widgets::{self, Icon};
use egui::{Key, Modifiers, RichText, Ui, vec2};

const WIDTH: f32 = 780.0;
const KEYS_WIDTH: f32 = 150.0;

/// Says whether it stays open.
pub fn show(ctx: &egui::Context) -> bool {
    let frame = egui::Frame::popup(&ctx.global_style()).inner_margin(18);
    let room = ctx.content_rect().size() - vec2(70.0, 130.0);
    let shown = egui::Modal::new(egui::Id::unique("shortcuts")).frame(frame).show(ctx, |ui| {
        ui.set_width(WIDTH.min(room.x));
        let title = |ui: &mut Ui| {
            ui.label(RichText::new("Keyboard shortcuts").heading().color(colors(ui).strong));
            ui.weak("Ctrl+K finds every action, also those without a key.");
            widgets::right_aligned(ui, |ui| widgets::icon_button(ui, Icon::X, "Close the shortcuts").clicked())
        };
        let is_closed = ui.horizontal(title).inner;
        egui::ScrollArea::vertical().min_scrolled_height(room.y).max_height(room.y).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            ui.columns_const(|[left, right]| {
                heading(left, "Anywhere");
                for action in ACTIONS.iter().filter(|action| !action.keys.is_empty()) {
                    let keys: Vec<_> = action.keys.iter().map(|keys| ctx.format_shortcut(keys)).collect();
                    row(left, &keys.join(", "), action.title.trim_end_matches('…'));
                }
                for (place, keys) in PANEL_KEYS {
                    heading(right, place);
                    keys.iter().for_each(|(keys, meaning)| row(right, keys, meaning));
                }
            });
        });
        is_closed
    });
    !(shown.inner || shown.should_close() || ctx.input_mut(|input| input.consume_key(Modifiers::NONE, Key::F1)))
}

fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(8.0);
    ui.label(widgets::bold(ui, text));
    ui.add_space(2.0);
}

fn row(ui: &mut Ui, keys: &str, meaning: &str) {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 22.0), egui::Sense::hover());
    let (left, right) = rect.split_left_right_at_x(rect.left() + KEYS_WIDTH);
    widgets::paint_text(ui.painter(), left, keys, theme::text_font(), colors(ui).link);
    widgets::paint_text(ui.painter(), right, meaning, theme::text_font(), colors(ui).text);
    widgets::named(response, egui::Role::Label, &format!("{keys}: {meaning}"));
}
