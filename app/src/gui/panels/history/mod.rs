//! What touched the picked pixel, and a way on to the shader and the inputs that coloured it.

mod details;
pub(super) mod inputs;
mod summary;

use super::image::display_color;
use crate::gui::command::Commands;
use crate::gui::copy;
use crate::gui::document::{Document, Navigation, Pick};
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Align2, Rect, Ui, pos2, vec2};
use framelight_protocol::{Aspect, EventKind, HistoryEntry, Outcome, PixelValue};

const ENTRY_HEIGHT: f32 = 42.0;
const DEBUG_WIDTH: f32 = 64.0;

#[derive(Default)]
pub struct Panel {
    /// The pick whose last write has been scrolled into view.
    scrolled_for: Option<Pick>,
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        let Some(pick) = &document.selection.pick else {
            let remedy = if document.info.summary.program.arguments.last().is_some_and(|last| last == "demo") {
                "The orb in the middle of the demo should be gold. Click it to find out why it is black."
            } else {
                "Click the image to list every clear, copy and draw that touched that pixel."
            };
            return widgets::empty_state(ui, Icon::Crosshair, "No pixel is picked", remedy);
        };
        let [x, y] = pick.pixel;
        widgets::toolbar(ui, |ui| {
            ui.label(widgets::bold(ui, format!("{x}, {y}")));
            ui.weak("of");
            if ui.link(super::image::title(&pick.image)).clicked() {
                commands.go(Navigation::Image(pick.image.clone()));
            }
        });
        if document.history.is_pending() {
            return super::waiting(ui, "Replaying the frame for this pixel…");
        }
        let Some(history) = super::answer(ui, &document.history, "the history", commands) else { return };
        widgets::padded(ui, |ui| {
            summary::show(ui, history, pick, document, commands);
            if !history.ends_in_actual {
                let message =
                    format!("This history does not end in the replayed pixel, {}.", text(history.actual, pick));
                widgets::banner(ui, colors(ui).bad, Icon::CircleAlert, &message);
            }
        });
        ui.add_space(-ui.spacing().item_spacing.y);

        let picked = Some(Pick { invocation: None, ..pick.clone() });
        let is_new = std::mem::replace(&mut self.scrolled_for, picked) != self.scrolled_for;
        let last_write = document.last_write().map(|entry| entry.event);
        let selected = history.entries.iter().position(|entry| Some(entry.event) == document.selection.event);
        let headings = ["event", "call", "outcome", "before", "after"];
        let table = copy::Table::new(ui, "history", headings, history.entries.len(), selected, |index| {
            let it = &history.entries[index];
            vec![it.event.to_string(), entry_title(it), it.outcome.in_words().into(), exact(it.before), exact(it.after)]
        });
        egui::ScrollArea::vertical().auto_shrink(false).animated(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            // Entries out of view only add to a gap, as a pixel may have thousands.
            let (mut top, mut hidden) = (ui.cursor().min, 0);
            let close_gap = |ui: &mut Ui, hidden: &mut usize| {
                ui.add_space(*hidden as f32 * ENTRY_HEIGHT);
                ui.skip_ahead_auto_ids(std::mem::take(hidden));
            };
            let in_view = ui.clip_rect().y_range();
            for (index, entry) in history.entries.iter().enumerate() {
                let room = Rect::from_min_size(top + vec2(0.0, hidden as f32 * ENTRY_HEIGHT), vec2(1.0, ENTRY_HEIGHT));
                if is_new && last_write == Some(entry.event) {
                    ui.scroll_to_rect(room, None);
                }
                let is_selected = document.selection.event == Some(entry.event);
                if !is_selected && !in_view.intersects(room.y_range()) {
                    hidden += 1;
                    continue;
                }
                close_gap(ui, &mut hidden);
                let row = show_entry(ui, entry, pick, document, commands);
                table.offer_with(&row, index, |ui| super::draw_actions::menu(ui, entry.event, document, commands));
                if is_selected {
                    details::show(ui, entry, pick, document, commands);
                }
                top = ui.cursor().min;
            }
            close_gap(ui, &mut hidden);
            for note in &history.notes {
                widgets::padded(ui, |ui| ui.label(egui::RichText::new(words::sentence(note)).small().weak()));
            }
        });
    }
}

/// At the right end of `line`. The panel is short, so it takes no row of its own.
fn debug_button(ui: &Ui, line: Rect, what: &str, debug: Option<Navigation>, commands: &Commands) {
    let Some(debug) = debug.filter(|_| ui.is_rect_visible(line)) else { return };
    let (rect, colors, name) = (line.with_min_x(line.right() - DEBUG_WIDTH), colors(ui), format!("Debug this {what}"));
    let button = ui.interact(rect, ui.make_persistent_id((what, line.top().to_bits())), egui::Sense::CLICK);
    ui.painter().rect_filled(rect, sizes().radius, if button.hovered() { colors.hover } else { colors.control });
    widgets::paint_icon(ui.painter(), rect.left_center() + vec2(12.0, 0.0), Icon::Bug, colors.link);
    widgets::paint_text(ui.painter(), rect.with_min_x(rect.left() + 22.0), "Debug", theme::small_font(), colors.strong);
    if widgets::named(button, egui::Role::Button, &name).on_hover_text(name).clicked() {
        commands.go(debug);
    }
}

fn entry_title(entry: &HistoryEntry) -> String {
    let title = super::event_title(&entry.labels, entry.authors_call());
    match entry.sequence {
        Some(index) => format!("Sequence {index} of {title}"),
        None => title,
    }
}

fn text(value: PixelValue, pick: &Pick) -> String {
    match value.color {
        Some(color) => words::color(color, 4),
        None if pick.image.subresource.aspect == Some(Aspect::Stencil) => {
            depth_and_stencil(PixelValue { depth: None, ..value })
        }
        None => depth_and_stencil(value),
    }
}

fn depth_and_stencil(value: PixelValue) -> String {
    let parts = [
        value.depth.map(|depth| format!("depth {depth:.6}")),
        value.stencil.map(|stencil| format!("stencil {stencil}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("  ")
}

/// With every digit.
fn exact(value: PixelValue) -> String {
    let color = value.color.map(|color| words::exact_color(color, 4));
    let (depth, stencil) =
        (value.depth.map(|it| format!("depth {it:?}")), value.stencil.map(|it| format!("stencil {it}")));
    [color, depth, stencil].into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// What an outcome means, and where to look.
fn meaning(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Passed => "It passed every test. The swatches are the pixel before and after it.",
        Outcome::Culled => {
            "Its triangle faces the side that is culled. Check the cull mode, the front face and the winding."
        }
        Outcome::Clipped => "The shader gave it a negative gl_ClipDistance or gl_CullDistance.",
        Outcome::DepthClip => "Its depth is outside the view volume. Check the projection's near and far planes.",
        Outcome::Scissor => "The pixel is outside the draw's scissor rectangle, which the inspector has under Targets.",
        Outcome::SampleMask => "The pipeline's sample mask, gl_SampleMask or alpha to coverage left this sample out.",
        Outcome::Discard => "The fragment shader ran and discarded it. Debug it to see at which line.",
        Outcome::DepthBounds => "The depth already stored here is outside the draw's depth bounds.",
        Outcome::Stencil => "The stencil value stored here failed the comparison with the draw's reference.",
        Outcome::Depth => {
            "Its depth failed the comparison with the one stored here: usually an earlier draw is in front."
        }
        Outcome::WriteMask => "It passed every test, but the colour write mask keeps it from this target.",
    }
}

fn show_entry(
    ui: &mut Ui,
    entry: &HistoryEntry,
    pick: &Pick,
    document: &Document,
    commands: &Commands,
) -> egui::Response {
    let (colors, title) = (colors(ui), entry_title(entry));
    let name = format!("History entry {} {title}: {}", entry.event, entry.outcome.in_words());
    let row = widgets::row(ui, ENTRY_HEIGHT, &name, document.selection.event == Some(entry.event));
    let painter = ui.painter();
    painter.hline(row.rect.x_range(), row.rect.top(), (1.0, colors.border));
    let inner = row.rect.shrink2(vec2(sizes().margin + 2.0, 4.0));
    let has_passed = entry.outcome == Outcome::Passed;

    let swatch = |offset: f32, value: PixelValue| {
        let rect = Rect::from_center_size(pos2(inner.left() + offset, inner.center().y), vec2(22.0, 22.0));
        widgets::paint_swatch(ui, rect, display_color(value, &pick.image.description));
    };
    swatch(11.0, entry.before);
    let between = pos2(inner.left() + 31.0, inner.center().y);
    if has_passed {
        widgets::paint_icon(painter, between, Icon::ArrowRight, colors.weak);
    } else {
        widgets::paint_icon(painter, between, Icon::X, colors.bad);
    }
    swatch(51.0, entry.after);

    let (upper, mut lower) = inner.with_min_x(inner.left() + 72.0).split_top_bottom_at_fraction(0.5);
    let is_later = pick.seen_at.is_some_and(|seen| entry.event > seen);
    let number = format!("{}{}", if is_later { "later, " } else { "" }, entry.event);
    let number = painter.text(upper.right_center(), Align2::RIGHT_CENTER, number, theme::small_font(), colors.weak);
    let color = if has_passed && !is_later { colors.strong } else { colors.weak };
    widgets::paint_text(painter, upper.with_max_x(number.left() - 6.0), &title, theme::text_font(), color);
    if has_passed {
        lower.min.x =
            widgets::paint_text(painter, lower, &text(entry.after, pick), theme::code_font(), colors.text) + 8.0;
    } else {
        let reason = words::title(entry.outcome.in_words());
        lower.min.x = widgets::paint_text(painter, lower, &reason, theme::small_font(), colors.bad) + 8.0;
    }
    let remark = match entry.fragments.len() {
        _ if entry.kind == EventKind::BeginPass => "clear".into(),
        0 | 1 => String::new(),
        count => words::count(count, "fragment"),
    };
    widgets::paint_text(painter, lower, &remark, theme::small_font(), colors.weak);
    if row.clicked() {
        commands.go(Navigation::HistoryEntry(entry.event));
    }
    row.on_hover_text(meaning(entry.outcome))
}
