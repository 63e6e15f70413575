//! An allocation as a bar, with the buffers and images that lie in it.

use crate::gui::command::Commands;
use crate::gui::document::Navigation;
use crate::gui::theme::colors;
use crate::gui::widgets;
use crate::gui::words;
use egui::{Rect, Role, Sense, Ui, vec2};
use framelight_protocol::{Allocation, Id, Resident};

/// The resident with the id `own` stands out, and so do those that overlap it.
pub fn show(ui: &mut Ui, allocation: &Allocation, own: Id, commands: &Commands) {
    let (colors, residents) = (colors(ui), &allocation.residents);
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 18.0), Sense::CLICK);
    let x = |byte: u64| rect.left() + (byte as f64 / allocation.size.max(1) as f64).min(1.0) as f32 * rect.width();
    let span = |it: &Resident| {
        let left = x(it.bytes.start).min(rect.right() - 3.0);
        Rect::from_x_y_ranges(left..=(x(it.bytes.end) - 1.0).max(left + 3.0), rect.y_range())
    };
    let own = residents.iter().find(|resident| resident.link.id == own);
    let sharers: Vec<_> = residents.iter().filter(|other| own.is_some_and(|own| own.overlaps(other))).collect();
    ui.painter().rect(rect, 2, colors.sunken, (1.0, colors.border), egui::StrokeKind::Outside);
    let fill = |rect, color| _ = ui.painter().rect_filled(rect, 1, color);
    residents.iter().for_each(|resident| fill(span(resident), colors.weak.lerp_to_gamma(colors.panel, 0.5)));
    own.into_iter().for_each(|own| fill(span(own), colors.accent));
    sharers.iter().for_each(|other| fill(span(other).with_min_y(rect.center().y), colors.warning));

    let response = widgets::named(response, Role::Canvas, "Allocation map");
    let mut all = residents.iter().chain(own).chain(sharers.iter().copied().filter(|_| is_in_lower_half(&response)));
    if let Some(resident) = response.hover_pos().and_then(|pointer| all.rfind(|it| span(it).contains(pointer))) {
        let Resident { link, bytes } = resident;
        let text = format!("{link}\n{} at offset {}", words::size(bytes.end - bytes.start), bytes.start);
        if response.clone().on_hover_text_at_pointer(text).clicked() {
            commands.go(Navigation::Resource(link.id));
        }
    }
    let shared = if sharers.is_empty() { String::new() } else { format!("; {} overlapping this one", sharers.len()) };
    let (memory, count) = (words::link(&allocation.memory), words::count(residents.len(), "resource"));
    ui.add_space(4.0);
    ui.weak(format!("{memory}: {}, with {count} in this capture{shared}", words::size(allocation.size)));
}

fn is_in_lower_half(response: &egui::Response) -> bool {
    response.hover_pos().is_some_and(|pointer| pointer.y > response.rect.center().y)
}
