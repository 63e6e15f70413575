//! Painting one row of the event tree, with its tooltip and its menu.

use super::Panel;
use super::text::{Wording, gl_call, has_failed};
use super::tree::{Node, Row};
use crate::gui::command::{Command, Commands};
use crate::gui::document::Document;
use crate::gui::panels::crash::Marks;
use crate::gui::panels::{bookmarks, draw_actions, look_of, menus, validation};
use crate::gui::theme::{self, Colors, colors, sizes};
use crate::gui::widgets::{self, Icon, chevron};
use crate::gui::words;
use egui::{Align2, Color32, Rect, Response, Ui, pos2, vec2};
use framelight_protocol::{Bookmark, BookmarkPlace, EventRef, Events, GroupKind};

const INDENT: f32 = 7.0;
/// Deeper rows are indented no further than this share of the width.
const MOST_INDENTED: f32 = 0.25;
/// That of the dearest event's bar.
const BAR_WIDTH: f32 = 50.0;
/// In less room, details that are cut short say nothing.
const LEAST_DETAILS: f32 = 70.0;

impl Panel {
    /// Also says whether it was clicked in a way that folds or unfolds.
    pub(super) fn show_row(&self, ui: &mut Ui, row: Row, events: &Events, document: &Document) -> (Response, bool) {
        let colors = colors(ui);
        let wording = self.wording(row, events, document);
        let (covered, mut name) = match row.node {
            Node::Group(group) => {
                (self.view.groups(events)[group as usize].events.clone(), format!("Group {}", wording.title))
            }
            Node::Event(_) => (row.event..row.event + 1, format!("Event {} {}", row.event, wording.title)),
        };
        let progress = Marks::of(document, events, covered.clone());
        let finding = document.findings.worst_within(events.frame, covered.clone());
        let is_open = matches!(row.node, Node::Group(group) if !self.view.folded.contains(&group));
        let bookmarks = if is_open { &[] } else { document.bookmarks_within(events.frame, covered) };
        name.extend(progress.map(|progress| format!(", {}", progress.in_words())));
        name.extend(finding.map(|_| ", has findings"));
        name.extend(bookmarks.first().map(|_| ", bookmarked"));
        let response =
            widgets::keyed_row(ui, sizes().row, &name, self.cursor.is_some_and(|(node, _)| node == row.node));

        let (painter, rect) = (ui.painter(), response.rect);
        let numbers = rect.left() + 6.0 + 7.0 * (events.events.len().max(1).ilog10() + 1) as f32;
        let indent = (f32::from(row.depth) * INDENT).min(rect.width() * MOST_INDENTED);
        let arrow = pos2(numbers + 10.0 + indent, rect.center().y);
        let mut icon_centre = arrow;
        if let Node::Event(number) = row.node {
            painter.text(pos2(numbers, arrow.y), Align2::RIGHT_CENTER, row.event, theme::small_font(), colors.weak);
            icon_centre.x += if self.view.gl(events).is_some() { 15.0 } else { 0.0 };
            if self.can_unfold(number) {
                widgets::paint_icon(painter, arrow, chevron(self.view.unfolded.contains(&number)), colors.weak);
            }
        }
        let (icon, tint) = self.look(row, events, document, colors);
        widgets::paint_icon(painter, icon_centre, icon, tint);

        let mut text = Rect::from_x_y_ranges(icon_centre.x + 10.0..=rect.right() - 10.0, rect.y_range());
        text.max.x -= progress.inspect(|progress| progress.paint(ui, rect)).map_or(0.0, |_| Marks::WIDTH);
        text.max.x = wording.microseconds.map_or(text.max.x, |time| paint_time(ui, rect, row, time, document) - 6.0);
        if let Some((icon, tint)) = finding.map(|severity| validation::look_of(severity, colors)) {
            widgets::paint_icon(painter, text.right_center() - vec2(6.0, 0.0), icon, tint);
            text.max.x -= 16.0;
        }
        if !bookmarks.is_empty() {
            bookmarks::paint_flag(painter, text.right_center() - vec2(5.0, 0.0), colors.marker);
            text.max.x -= 14.0;
        }
        let (font, color) = match row.node {
            Node::Event(_) => (theme::text_font(), if tint == colors.weak { colors.weak } else { colors.text }),
            Node::Group(group) => match self.view.groups(events)[group as usize].kind {
                GroupKind::Label => (theme::bold_font(sizes().text), colors.strong),
                GroupKind::Pass | GroupKind::Subpass => (theme::text_font(), colors.strong),
                GroupKind::Submit => (theme::text_font(), colors.weak),
            },
        };
        text.min.x = widgets::paint_text(painter, text, wording.title, font, color) + sizes().gap;
        paint_details(ui, text, &wording);

        let is_on_arrow = response.interact_pointer_pos().is_some_and(|pointer| pointer.x < arrow.x + 10.0);
        let folds = response.double_clicked() || (response.clicked() && is_on_arrow);
        (response.on_hover_ui(|ui| show_tip(ui, row, &wording, bookmarks)), folds)
    }

    fn look(&self, row: Row, events: &Events, document: &Document, colors: &Colors) -> (Icon, Color32) {
        let at = EventRef { frame: events.frame, event: row.event };
        match (row.node, gl_call(events, row.node)) {
            (Node::Group(group), _) => (chevron(!self.view.folded.contains(&group)), colors.weak),
            _ if document.draws.mark.as_ref().is_some_and(|mark| mark.at == at) => (Icon::Flag, colors.marker),
            (_, Some(call)) if has_failed(call) => (Icon::TriangleAlert, colors.warning),
            (_, Some(call)) => look_of(call.kind, colors),
            (Node::Event(number), None) => look_of(events.events[number as usize].kind, colors),
        }
    }
}

pub fn show_menu(ui: &mut Ui, row: Row, document: &Document, commands: &Commands) {
    let Node::Event(_) = row.node else { return };
    draw_actions::menu(ui, row.event, document, commands);
    let place = BookmarkPlace { at: EventRef { frame: document.selection.frame, event: row.event }, pixel: None };
    let title = if document.bookmark_at(place).is_some() { "Remove the bookmark" } else { "Bookmark" };
    if menus::item(ui, Icon::Bookmark, title, "Ctrl+B").clicked() {
        commands.send(Command::ToggleBookmark(place));
    }
    ui.separator();
}

/// Returns where it begins.
fn paint_time(ui: &Ui, rect: Rect, row: Row, time: f64, document: &Document) -> f32 {
    let (colors, is_event, end) =
        (colors(ui), matches!(row.node, Node::Event(_)), rect.right_center() - vec2(10.0, 0.0));
    if let Some(dearest) = document.costs.as_ref().and_then(|costs| costs.dearest.as_ref()).filter(|_| is_event) {
        let cell = Rect::from_x_y_ranges(end.x + 3.0 - BAR_WIDTH..=end.x + 3.0, rect.y_range());
        widgets::paint_cost_bar(ui.painter(), cell, time / dearest.time.median_us.max(1e-9), colors);
    }
    let color = if is_event { colors.text } else { colors.weak };
    ui.painter().text(end, Align2::RIGHT_CENTER, words::duration(time), theme::small_font(), color).left()
}

/// Leaves out whole parts, the call first, before it cuts a word.
fn paint_details(ui: &Ui, room: Rect, wording: &Wording) {
    let (color, whole) = (colors(ui).weak, wording.details());
    let starts = wording.remark.rmatch_indices(", ").map(|(end, _)| &wording.remark[..end]);
    let fits = |text: &&str| widgets::text_width(ui, text, theme::small_font()) <= room.width();
    let fitting = [&*whole, &wording.remark].into_iter().chain(starts).filter(|text| !text.is_empty()).find(fits);
    if let Some(text) = fitting.or((room.width() >= LEAST_DETAILS).then_some(&wording.remark)) {
        widgets::paint_text(ui.painter(), room, text, theme::small_font(), color);
    }
}

fn show_tip(ui: &mut Ui, row: Row, wording: &Wording, bookmarks: &[Bookmark]) {
    ui.set_max_width(420.0);
    ui.label(widgets::bold(ui, wording.title));
    Some(wording.details()).filter(|details| !details.is_empty()).into_iter().for_each(|details| _ = ui.label(details));
    for mark in bookmarks.iter().filter(|mark| !mark.note.is_empty()).take(3) {
        ui.colored_label(colors(ui).marker, &mark.note);
    }
    let (time, clicks) = match row.node {
        Node::Group(_) => ("in the replayed frame", "A click selects its last event, and a double click folds it."),
        Node::Event(_) => ("when replayed alone", "A click shows the image as it left it. A right click has more."),
    };
    wording.microseconds.into_iter().for_each(|it| _ = ui.weak(format!("{} of GPU time {time}", words::duration(it))));
    ui.weak(clicks);
}
