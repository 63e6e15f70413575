//! One file for each panel. A panel keeps only what is its own, such as a zoom or a filter.

pub mod about;
mod allocation;

pub mod bookmarks;
pub mod buffer;
mod captures;
pub mod compare;
mod conditions;
pub mod costs;
pub mod crash;
pub mod debugger;
pub mod diff;
pub mod doctor;
pub mod draw_actions;
pub mod edit;
pub mod events;
pub mod explain;
pub mod film;
mod frame_strip;
pub mod gpus;
pub mod hints;
pub mod history;
pub mod home;
pub mod image;
pub mod inspector;
pub mod launch;
mod menus;
pub mod mesh;
pub mod resources;
mod running;
pub mod shaders;
pub mod shortcuts;
pub mod sites;
mod stack;
pub mod status;
pub mod timeline;
pub mod top_bar;
mod uses;
pub mod validation;
mod values;
pub mod visibility;

use super::command::{Command, Commands};
use super::document::{Costs, Document, Query};
use super::theme::{self, Colors, colors, sizes};
use super::widgets::{self, Icon};
use egui::{Color32, Response, Ui, vec2};
use framelight_protocol::{EventKind, Events, event_title};
use std::ops::Range;
use std::sync::Arc;

/// A query's latest answer. Without one, this fills the panel with the reason.
fn answer<'a, T>(ui: &mut Ui, query: &'a Query<T>, subject: &str, commands: &Commands) -> Option<&'a Arc<T>> {
    if let Some(why) = query.not_in_dump() {
        widgets::empty_state(ui, Icon::CircleOff, "Not in a crash dump", &format!("{why}."));
    } else if let Some(error) = query.error() {
        egui::ScrollArea::vertical().id_salt("failure").show(ui, |ui| {
            widgets::padded(ui, |ui| {
                widgets::banner(ui, colors(ui).bad, Icon::CircleAlert, &format!("Cannot show {subject}. {error}"));
                if widgets::button(ui, Icon::RotateCw, "Try again").clicked() {
                    commands.send(Command::Replay);
                }
            });
        });
    } else if query.latest().is_none() {
        waiting(ui, &format!("Working out {subject}…"));
    }
    query.latest()
}

/// The frame's times. Without any, this fills the panel with the reason.
fn timed<'a>(
    ui: &mut Ui,
    document: &'a Document,
    subject: &str,
    commands: &Commands,
) -> Option<(&'a Costs, &'a Events)> {
    match document.costs.as_ref().zip(document.events.current()) {
        Some((costs, events)) if !costs.timeline.events.is_empty() => return Some((costs, events)),
        Some(_) => {
            let remedy = "This frame has no draw, dispatch, clear or copy. Go to another, or capture a later one.";
            widgets::empty_state(ui, Icon::Timer, "Nothing to time", remedy);
        }
        None if document.timeline.error().is_some() => _ = answer(ui, &document.timeline, subject, commands),
        None => waiting(ui, "Timing each draw by replaying the frame…"),
    }
    None
}

fn waiting(ui: &mut Ui, text: &str) {
    widgets::padded(ui, |ui| {
        ui.horizontal(|ui| {
            widgets::spinner(ui);
            ui.weak(text);
        })
    });
}

fn look_of(kind: EventKind, colors: &Colors) -> (Icon, Color32) {
    match kind {
        EventKind::Draw => (Icon::Triangle, colors.events.draw),
        EventKind::Dispatch => (Icon::Cpu, colors.events.dispatch),
        EventKind::Clear => (Icon::Eraser, colors.events.clear),
        EventKind::Copy => (Icon::Copy, colors.events.transfer),
        EventKind::Present => (Icon::Monitor, colors.good),
        EventKind::BeginPass | EventKind::NextSubpass | EventKind::EndPass => (Icon::Layers, colors.weak),
        EventKind::Barrier => (Icon::Fence, colors.weak),
        EventKind::Label => (Icon::Tag, colors.weak),
        EventKind::Submit => (Icon::Send, colors.weak),
        EventKind::HostWrite => (Icon::Pencil, colors.weak),
        EventKind::State | EventKind::Command | EventKind::Host | EventKind::Gl => (Icon::Dot, colors.weak),
    }
}

fn title_of_event(document: &Document, number: u32) -> String {
    let found = document.event(number);
    found.map(|(events, event)| event_title(events.labels(event), events.authors_call(event))).unwrap_or_default()
}

/// A row for an event in a list other than the tree.
fn event_row(ui: &mut Ui, document: &Document, number: u32, remark: &str) -> Response {
    let colors = colors(ui);
    let title = title_of_event(document, number);
    let is_selected = document.selection.event == Some(number);
    let row = widgets::row(ui, sizes().row, &format!("Go to event {number} {title}"), is_selected);
    let mut rect = row.rect.shrink2(vec2(sizes().margin, 0.0));
    widgets::paint_text(ui.painter(), rect, &number.to_string(), theme::small_font(), colors.weak);
    rect.min.x += 42.0;
    rect.min.x = widgets::paint_text(ui.painter(), rect, &title, theme::text_font(), colors.link) + sizes().margin;
    widgets::paint_text(ui.painter(), rect, remark, theme::small_font(), colors.weak);
    row.on_hover_cursor(egui::CursorIcon::PointingHand)
}

/// A scrolling list that lays out only the rows in view.
fn list(ui: &mut Ui, id: &str, height: f32, rows: usize, show_row: impl FnMut(&mut Ui, usize)) {
    list_showing(ui, id, height, rows, None, show_row);
}

/// A [`list`] that scrolls to the `selected` row when that changes.
fn list_showing(
    ui: &mut Ui,
    id: &str,
    height: f32,
    rows: usize,
    selected: Option<usize>,
    mut show_row: impl FnMut(&mut Ui, usize),
) {
    let memory = ui.scope_id().with((id, "selected"));
    let (known, in_view): (Option<usize>, Range<usize>) = ui.data(|data| data.get_temp(memory)).unwrap_or_default();
    let mut area = egui::ScrollArea::vertical().id_salt(id).auto_shrink(false).min_scrolled_height(0.0);
    if let Some(row) = selected.filter(|row| selected != known && !in_view.contains(row)) {
        let (room, content) = (ui.available_height(), rows as f32 * height);
        area = area.vertical_scroll_offset(((row as f32 + 0.5) * height - room / 2.0).min(content - room).max(0.0));
    }
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        area.show_rows(ui, height, rows, |ui, visible| {
            // The last row that egui asks for may lie wholly below the edge.
            ui.data_mut(|data| data.insert_temp(memory, (selected, visible.start..visible.end.saturating_sub(1))));
            visible.for_each(|row| show_row(ui, row));
        });
    });
}

/// Whether every word of `filter`, which is in lower case, is in one of `texts`.
fn matches<'a>(filter: &str, texts: impl Iterator<Item = &'a str> + Clone) -> bool {
    let holds = |text: &str, word: &str| match text.is_ascii() {
        true => text.as_bytes().windows(word.len()).any(|part| part.eq_ignore_ascii_case(word.as_bytes())),
        false => text.to_lowercase().contains(word),
    };
    filter.split_whitespace().all(|word| texts.clone().any(|text| holds(text, word)))
}
