//! What the selected entry did to the pixel, fragment by fragment.

use super::{inputs, text};
use crate::gui::command::Commands;
use crate::gui::copy;
use crate::gui::document::{Document, Navigation, Pick};
use crate::gui::theme::{self, colors};
use crate::gui::widgets;
use crate::gui::words;
use egui::{Color32, Rect, Ui, vec2};
use framelight_protocol::{Fragment, HistoryEntry, Invocation, Outcome, PixelValue};

const HEIGHT: f32 = 19.0;
const CAPTION_WIDTH: f32 = 72.0;
/// About what a caption and a colour take. Depth and stencil go below them unless they fit beside.
const COLOR_END: f32 = 265.0;

pub fn show(ui: &mut Ui, entry: &HistoryEntry, pick: &Pick, document: &Document, commands: &Commands) {
    let (colors, chosen) = (colors(ui), document.chosen_invocation().map(|(_, invocation)| invocation));
    let values = |ui: &mut Ui, caption: &str, value: PixelValue| {
        let rest = value.color.map(|_| super::depth_and_stencil(value)).filter(|rest| !rest.is_empty());
        match rest {
            Some(rest) if COLOR_END + widgets::text_width(ui, &rest, theme::code_font()) <= ui.available_width() => {
                _ = row(ui, caption, colors.text, || format!("{}  {rest}", text(value, pick)))
            }
            _ => {
                row(ui, caption, colors.text, || text(value, pick));
                rest.map(|rest| row(ui, "", colors.text, || rest));
            }
        }
    };
    // On the row that was just added.
    let offer_debugger = |ui: &Ui, invocation: Option<Invocation>, what: &str| {
        let (rest, invocation) = (ui.available_rect_before_wrap(), invocation.filter(|_| entry.shader.is_some()));
        let line = Rect::from_x_y_ranges(rest.left()..=rest.right() - 10.0, rest.top() - HEIGHT..=rest.top());
        let debug = invocation.and_then(|invocation| document.debug_invocation(entry.event, invocation));
        super::debug_button(ui, line, what, debug, commands);
    };
    values(ui, "Before", entry.before);
    for fragment in &entry.fragments {
        let color = if fragment.outcome == Outcome::Passed { colors.good } else { colors.bad };
        let is_chosen = fragment.invocation.is_some() && fragment.invocation == chosen;
        let was_clicked = link_row(ui, "Fragment", color, || title(fragment));
        offer_debugger(ui, fragment.invocation.filter(|_| fragment.outcome.is_after_shading()), "fragment");
        if let Some(invocation) = fragment.invocation.filter(|_| was_clicked) {
            commands.go(Navigation::Invocation(invocation));
        }
        fragment.reason.iter().for_each(|reason| note(ui, &reason.text, colors.weak));
        if fragment.outcome.is_after_shading() && fragment.output != PixelValue::default() {
            values(ui, "  output", fragment.output);
        }
        if fragment.after != fragment.before && entry.fragments.len() > 1 {
            values(ui, "  leaves", fragment.after);
        }
        if is_chosen {
            inputs::show(ui, document.chosen_inputs(), entry.event, commands);
        }
    }
    for (index, store) in entry.stores.iter().enumerate() {
        let ([x, y, z], invocation) = (store.thread, Invocation::Thread(store.thread));
        if link_row(ui, "Thread", colors.good, || format!("{x}, {y}, {z}")) {
            commands.go(Navigation::Invocation(invocation));
        }
        offer_debugger(ui, Some(invocation), "thread");
        row(ui, "  stores", colors.text, || store.value.map_or("atomically".into(), |value| words::color(value, 4)));
        let is_its_last = entry.stores.get(index + 1).is_none_or(|next| next.thread != store.thread);
        if chosen == Some(invocation) && is_its_last {
            inputs::show(ui, document.chosen_inputs(), entry.event, commands);
        }
    }
    entry.source.iter().for_each(|read| inputs::show_read(ui, read, entry.event, commands));
    values(ui, "After", entry.after);
    if let Some(shader) = entry.shader.and_then(|id| document.shader(id))
        && link_row(ui, "Shader", colors.link, || words::shader(shader))
    {
        commands.go(Navigation::Shader(shader.id));
    }
}

fn title(fragment: &Fragment) -> String {
    let is_back = fragment.front_facing == Some(false) && fragment.outcome != Outcome::Culled;
    let facing = if is_back { ", back face" } else { "" };
    format!("{}, {}{facing}", words::title(fragment.outcome.in_words()), fragment.place_in_words())
}

/// Returns it and what it says, if it is in view. There may be thousands, so only those are put into words.
pub fn row(
    ui: &mut Ui,
    caption: &str,
    color: Color32,
    text: impl FnOnce() -> String,
) -> Option<(egui::Response, String)> {
    let ((id, rect), colors) = (ui.allocate_space(vec2(ui.available_width(), HEIGHT)), colors(ui));
    let text = ui.is_rect_visible(rect).then(text)?;
    ui.painter().rect_filled(rect, 0, colors.selection.gamma_multiply(0.3));
    let (left, right) = rect.shrink2(vec2(10.0, 0.0)).split_left_right_at_x(rect.left() + CAPTION_WIDTH);
    widgets::paint_text(ui.painter(), left, caption, theme::small_font(), colors.weak);
    let font = if color == colors.text { theme::code_font() } else { theme::small_font() };
    widgets::paint_text(ui.painter(), right, &text, font, color);
    let response = ui.interact(rect, id, egui::Sense::CLICK);
    response.context_menu(|ui| copy::offer_row(ui, &["name", "value"], &[caption.trim().into(), text.clone()]));
    let name = format!("{} {text}", caption.trim());
    Some((widgets::named(response, egui::Role::Label, &name).on_hover_text(text), name))
}

/// Returns whether it was clicked.
pub fn link_row(ui: &mut Ui, caption: &str, color: Color32, text: impl FnOnce() -> String) -> bool {
    row(ui, caption, color, text).is_some_and(|(row, name)| {
        widgets::named(row, egui::Role::Link, &name).on_hover_cursor(egui::CursorIcon::PointingHand).clicked()
    })
}

/// A sentence that wraps, under a row.
pub fn note(ui: &mut Ui, text: &str, color: Color32) {
    let margin = egui::Margin { left: CAPTION_WIDTH as i8, right: 10, top: 1, bottom: 2 };
    egui::Frame::new().fill(colors(ui).selection.gamma_multiply(0.3)).inner_margin(margin).show(ui, |ui| {
        ui.take_available_width();
        ui.label(egui::RichText::new(words::sentence(text)).small().color(color));
    });
}
