//! Scrolling by whole rows. egui's positions are `f32`, which cannot tell apart the rows of a large table.

use crate::gui::theme::colors;
use egui::{Rect, Role, Sense, Ui, vec2};

pub const BAR_WIDTH: f32 = 12.0;
const SHORTEST_THUMB: f32 = 24.0;

#[derive(Default)]
pub struct Scroll {
    /// The first row in view, with the part of it that is above the edge.
    pub top: f64,
    /// Where the thumb was taken hold of, from its top.
    grip: f32,
}

impl Scroll {
    /// Takes in the wheel over `area`, and shows the bar at its right edge.
    pub fn update(&mut self, ui: &Ui, area: Rect, rows: u64, row_height: f32) {
        let page = f64::from(area.height() / row_height);
        let last = (rows as f64 - page).max(0.0);
        if ui.rect_contains_pointer(area) {
            self.top -= f64::from(ui.input(|input| input.smooth_scroll_delta().y) / row_height);
        }
        if last > 0.0 {
            let track = area.with_min_x(area.right() - BAR_WIDTH);
            let length = (track.height() * (page / rows as f64) as f32).max(SHORTEST_THUMB).min(track.height());
            let travel = (track.height() - length).max(1.0);
            let thumb_at = |top: f64| {
                let corner = track.min + vec2(0.0, travel * (top / last).clamp(0.0, 1.0) as f32);
                Rect::from_min_size(corner, vec2(BAR_WIDTH, length))
            };
            let bar = ui.interact(track, ui.scope_id().with("bar"), Sense::CLICK | Sense::DRAG);
            if let Some(pointer) = bar.interact_pointer_pos() {
                let (thumb, is_press) = (thumb_at(self.top), ui.input(|input| input.pointer.any_pressed()));
                if is_press {
                    self.grip = if thumb.contains(pointer) { pointer.y - thumb.top() } else { length / 2.0 };
                }
                // One pixel may stand for many thousands of rows, so merely taking hold must not move.
                let moves =
                    if is_press { !thumb.contains(pointer) } else { ui.input(|input| input.pointer.delta().y != 0.0) };
                if moves {
                    self.top = f64::from((pointer.y - self.grip - track.top()) / travel) * last;
                }
            }
            let color = colors(ui).weak.gamma_multiply(if bar.hovered() || bar.dragged() { 0.9 } else { 0.45 });
            ui.painter().rect_filled(track, 0, colors(ui).sunken);
            ui.painter().rect_filled(thumb_at(self.top).shrink(2.5), 3, color);
            crate::gui::widgets::named(bar, Role::ScrollBar, "Scroll the rows");
        }
        self.top = self.top.clamp(0.0, last);
    }

    /// Moves as little as brings a row into view, or to put a distant one near the top. `page` is how many fit.
    pub fn reveal(&mut self, row: u64, page: f64) {
        let nearest = self.top.max(row as f64 + 1.0 - page).min(row as f64);
        self.top = if (nearest - self.top).abs() > page { row as f64 - (page / 4.0).floor() } else { nearest };
    }
}
