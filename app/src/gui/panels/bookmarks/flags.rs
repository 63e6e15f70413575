//! Bookmarks as other panels show them.

use crate::gui::command::Commands;
use crate::gui::document::{Costs, Document, Navigation};
use crate::gui::panels::timeline::axis::Axis;
use crate::gui::theme::colors;
use crate::gui::widgets;
use egui::{Color32, Painter, Pos2, Rect, Role, Sense, Shape, Stroke, Ui, pos2, vec2};

const WIDTH: f32 = 8.0;

/// Filled, which the icon is not, so that it stands out in a list of icons.
pub fn paint_flag(painter: &Painter, centre: Pos2, color: Color32) {
    let corners = [(0.0, 2.5), (-4.0, 6.0), (-4.0, -6.0), (4.0, -6.0), (4.0, 6.0)];
    painter.add(Shape::convex_polygon(corners.map(|(x, y)| centre + vec2(x, y)).into(), color, Stroke::NONE));
}

/// On the ruler. An event that takes no GPU time stands where the next that does begins.
pub fn show_on_timeline(ui: &Ui, axis: &Axis, costs: &Costs, document: &Document, commands: &Commands) {
    let (timed, mut taken_to) = (&costs.timeline.events, f32::MIN);
    let end = timed.last().map_or(0.0, |last| last.place.start_us + last.place.median_us);
    for mark in document.bookmarks_within(document.selection.frame, 0..u32::MAX) {
        let next = timed.get(timed.partition_point(|timed| timed.event < mark.place.at.event));
        let time = next.map_or(end, |next| next.place.start_us);
        let centre = pos2(axis.x(time), axis.rect.top() + WIDTH);
        if centre.x < taken_to || !axis.rect.x_range().expand(1.0).contains(centre.x) {
            continue;
        }
        taken_to = centre.x + WIDTH / 2.0;
        ui.painter().vline(centre.x, axis.rect.y_range(), (1.0, colors(ui).marker.gamma_multiply(0.6)));
        paint_flag(ui.painter(), centre, colors(ui).marker);
        let flag = ui.interact(
            Rect::from_center_size(centre, vec2(12.0, 16.0)),
            ui.make_persistent_id(mark.place),
            Sense::CLICK,
        );
        let name = format!("Flag of {}", super::place_in_words(mark.place));
        if widgets::named(flag, Role::Button, &name).on_hover_text(super::in_words(mark)).clicked() {
            commands.go(Navigation::Bookmark(mark.place));
        }
    }
}
