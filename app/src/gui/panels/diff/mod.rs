//! What differs between two frames, with the likeliest cause first.

mod choice;
pub(super) mod pictures;

use crate::gui::command::Commands;
use crate::gui::copy;
use crate::gui::document::{Document, Navigation};
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Color32, Ui, vec2};
use framelight_protocol::{Change, Diff, Edit, Novelty, TimeChange, Topic};
use std::sync::Arc;

#[derive(Default)]
pub struct Panel {
    pictures: pictures::Pictures,
    /// The change that was clicked, and the answer that it is of.
    selected: Option<(Arc<Diff>, usize)>,
}

enum Row<'a> {
    Heading(&'a str, Color32),
    Change(usize),
    Time(&'a TimeChange),
    Note(String),
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        let comparison = &document.comparison;
        widgets::toolbar(ui, |ui| choice::show(ui, document, commands));
        if document.info.summary.frames.len() == 1 && comparison.choice.other.is_none() {
            let remedy = "Choose another capture above, or capture several frames.";
            return widgets::empty_state(ui, Icon::GitCompare, "This capture holds one frame", remedy);
        }
        comparison.is_in_view.set(true);
        if comparison.diff.current().is_none() && comparison.diff.error().is_none() {
            // Nothing else may ask for the next pass, in which the question is put.
            ui.request_repaint_after_secs(0.05);
            return super::waiting(ui, "Comparing the frames…");
        }
        let Some(diff) = super::answer(ui, &comparison.diff, "the differences", commands) else { return };
        self.selected.take_if(|(known, _)| !Arc::ptr_eq(known, diff));
        widgets::padded(ui, |ui| show_verdict(ui, diff, commands));

        let chosen = self.selected.as_ref().and_then(|(_, index)| diff.changes[*index].images.as_deref());
        let pair = chosen.or(diff.pictures.iter().find(|it| it.differences.differing > 0)).or(diff.pictures.first());
        let is_asked_for = comparison.pair_in_view.replace(pair.cloned()).as_ref() == pair;
        if !is_asked_for {
            ui.request_repaint();
        }
        if let Some(pair) = pair {
            let height = ui.available_height();
            let panel = egui::Panel::bottom("diff pictures").frame(egui::Frame::NONE).resizable(true);
            panel.default_size(height * 0.52).size_range(60.0..=(height - 40.0).max(60.0)).show(ui, |ui| {
                ui.set_min_size(ui.available_size());
                if is_asked_for {
                    self.pictures.show(ui, diff, pair, document, commands);
                }
            });
        }
        let rows = rows(ui, diff);
        let table = copy::Table::new(ui, "changes", ["event", "place", "difference"], rows.len(), None, |at| {
            texts(diff, &rows[at]).into()
        });
        super::list(ui, "changes", sizes().row, rows.len(), |ui, index| {
            let words = texts(diff, &rows[index]);
            let row = match &rows[index] {
                Row::Heading(text, color) => plain_row(ui, text, theme::bold_font(sizes().small_text), *color),
                Row::Note(text) => plain_row(ui, text, theme::small_font(), colors(ui).weak).on_hover_text(text),
                Row::Time(time) => show_time(ui, diff, time, &words, commands),
                Row::Change(index) => {
                    let is_selected = self.selected.as_ref().is_some_and(|(_, selected)| selected == index);
                    let row = show_change(ui, &diff.changes[*index], &words, is_selected);
                    if row.clicked() {
                        self.selected = Some((diff.clone(), *index));
                        go_to(diff, &diff.changes[*index], commands);
                    }
                    row
                }
            };
            table.offer(&row, index);
        });
    }
}

/// An event's number, where it is and what differs.
fn texts(diff: &Diff, row: &Row) -> [String; 3] {
    match row {
        Row::Heading(text, _) => [String::new(), String::new(), (*text).into()],
        Row::Note(text) => [String::new(), String::new(), text.clone()],
        Row::Change(index) => {
            let change = &diff.changes[*index];
            let more = if change.count > 1 { format!("  (and {} more)", change.count - 1) } else { String::new() };
            let place = super::event_title(&change.labels, &change.call);
            [place_of(diff, change).1.to_string(), place, format!("{}{more}", change.text)]
        }
        Row::Time(time) => {
            let [old, new] = [time.old_ms, time.new_ms].map(|milliseconds| words::duration(milliseconds * 1e3));
            let name = if time.name.ends_with("pu") { time.name.to_uppercase() } else { words::title(&time.name) };
            [time.event.map(|event| event.to_string()).unwrap_or_default(), name, format!("{old} → {new}")]
        }
    }
}

fn rows<'a>(ui: &Ui, diff: &'a Diff) -> Vec<Row<'a>> {
    let mut rows = Vec::new();
    for (index, change) in diff.changes.iter().enumerate() {
        if index == 0 || diff.changes[index - 1].novelty != change.novelty {
            let color = if change.novelty == Novelty::Particular { colors(ui).warning } else { colors(ui).weak };
            rows.push(Row::Heading(change.novelty.in_words(), color));
        }
        rows.push(Row::Change(index));
    }
    let left_out = |(topic, count): &(Topic, u32)| format!("{count} more changes in {} are left out.", topic.name());
    rows.extend(diff.left_out.iter().map(left_out).chain(diff.notes.iter().cloned()).map(Row::Note));
    rows.extend((!diff.times.is_empty()).then(|| Row::Heading("Time as it ran", colors(ui).weak)));
    rows.extend(diff.times.iter().map(Row::Time));
    rows
}

/// A call that is missing can be seen only in the frame that has it.
fn place_of(diff: &Diff, change: &Change) -> (u64, u32) {
    match change.against_event {
        Some(event) if change.edit == Edit::Removed && !diff.is_against_other_file => (diff.against, event),
        _ => (diff.frame, change.event),
    }
}

fn go_to(diff: &Diff, change: &Change, commands: &Commands) {
    let (frame, event) = place_of(diff, change);
    commands.go(Navigation::EventOf { frame, event });
}

fn show_verdict(ui: &mut Ui, diff: &Diff, commands: &Commands) {
    let colors = colors(ui);
    let Some(first) = diff.changes.first() else {
        let text = "The frames are the same in their calls, state, values and pixels.";
        return widgets::banner(ui, colors.good, Icon::CircleCheck, text);
    };
    let (color, glyph, lead) = match first.novelty {
        Novelty::Particular | Novelty::Rare => (colors.warning, Icon::TriangleAlert, "Likeliest cause"),
        Novelty::Unknown => (colors.link, Icon::GitCompare, "First difference"),
        Novelty::Routine => (colors.link, Icon::GitCompare, "Only what changes in every frame differs. First"),
    };
    ui.horizontal_top(|ui| {
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Min), |ui| {
            let (frame, event) = place_of(diff, first);
            let text =
                if frame == diff.frame { format!("Go to event {event}") } else { format!("See it in frame {frame}") };
            if widgets::primary_button(ui, Icon::ArrowRight, &text).clicked() {
                go_to(diff, first, commands);
            }
            let text = format!("{lead}, at {}: {}", super::event_title(&first.labels, &first.call), first.text);
            ui.vertical(|ui| widgets::banner(ui, color, glyph, &text));
        });
    });
}

fn plain_row(ui: &mut Ui, text: &str, font: egui::FontId, color: Color32) -> egui::Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), sizes().row), egui::Sense::CLICK);
    widgets::paint_text(ui.painter(), rect.shrink2(vec2(sizes().margin, 0.0)), text, font, color);
    widgets::named(response, egui::Role::Label, text)
}

/// Paints an icon, an event's number, where it is and what differs.
fn cells(
    ui: &mut Ui,
    glyph: Icon,
    [event, place, text]: &[String; 3],
    color: Color32,
    is_selected: bool,
) -> egui::Response {
    let row = widgets::row(ui, sizes().row, &format!("Difference at {event} {place}: {text}"), is_selected);
    let (colors, rect) = (colors(ui), row.rect.shrink2(vec2(sizes().margin, 0.0)));
    let column =
        |from: f32, to: f32| rect.with_min_x(rect.left() + from).with_max_x((rect.left() + to).min(rect.right()));
    let middle = (rect.width() * 0.3).clamp(130.0, 260.0);
    widgets::paint_icon(ui.painter(), rect.left_center() + vec2(7.0, 0.0), glyph, colors.weak);
    widgets::paint_text(ui.painter(), column(22.0, 62.0), event, theme::small_font(), colors.weak);
    widgets::paint_text(ui.painter(), column(62.0, middle - 8.0), place, theme::text_font(), colors.link);
    widgets::paint_text(ui.painter(), column(middle, f32::INFINITY), text, theme::text_font(), color);
    row.on_hover_cursor(egui::CursorIcon::PointingHand)
}

fn show_change(ui: &mut Ui, change: &Change, texts: &[String; 3], is_selected: bool) -> egui::Response {
    let glyph = match (change.edit, change.topic) {
        (Edit::Added, _) => Icon::Plus,
        (Edit::Removed, _) => Icon::Minus,
        (_, Topic::Calls) => Icon::ListTree,
        (_, Topic::State) => Icon::SlidersHorizontal,
        (_, Topic::Uniforms) => Icon::Braces,
        (_, Topic::Buffers) => Icon::Binary,
        (_, Topic::Images) => Icon::Image,
        (_, Topic::Pixels) => Icon::Monitor,
    };
    let [_, place, text] = texts;
    let color = if change.novelty == Novelty::Routine { colors(ui).weak } else { colors(ui).strong };
    cells(ui, glyph, texts, color, is_selected).on_hover_ui(|ui| {
        ui.weak(format!("{} · {place}", words::title(change.topic.name())));
        ui.label(text);
    })
}

fn show_time(ui: &mut Ui, diff: &Diff, time: &TimeChange, texts: &[String; 3], commands: &Commands) -> egui::Response {
    let (row, frame) = (cells(ui, Icon::Timer, texts, colors(ui).text, false), diff.frame);
    if row.clicked() {
        commands.go(time.event.map_or(Navigation::Frame(frame), |event| Navigation::EventOf { frame, event }));
    }
    row
}
