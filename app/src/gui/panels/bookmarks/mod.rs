//! The note on the capture, its bookmarks, and the note of the one that is in view.

mod flags;

pub(super) use flags::{paint_flag, show_on_timeline};

use crate::gui::command::{Command, Commands};
use crate::gui::copy;
use crate::gui::document::{Document, Field, Navigation, Notebook};
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets::{self, Icon};
use egui::{Frame, RichText, TextEdit, Ui, vec2};
use framelight_protocol::{Bookmark, BookmarkChange, BookmarkPlace, Bookmarks};

const ROW: f32 = 38.0;
const LONGEST_NOTE: usize = 100_000;

pub fn show(ui: &mut Ui, document: &Document, commands: &Commands) {
    let notebook = &document.notebook;
    let (marks, here) = (&notebook.bookmarks.marks, document.place_in_view());
    let current = here.and_then(|place| document.bookmark_at(place));
    widgets::toolbar(ui, |ui| show_toolbar(ui, notebook, here, current.is_some(), commands));
    let tallest_note = (ui.available_height() * 0.22).max(40.0);
    widgets::padded(ui, |ui| {
        show_troubles(ui, notebook, commands);
        let field = (Field::CaptureNote, "Note on the capture", "A note on the whole capture, for whoever opens it");
        if let Some(note) = edit(ui, field, (None, &notebook.bookmarks.note), tallest_note, document) {
            commands.send(Command::ChangeBookmarks(BookmarkChange::Note(note)));
        }
    });
    if let Some(mark) = current {
        let footer = egui::Panel::bottom("bookmark's note").frame(Frame::new().inner_margin(sizes().margin));
        footer.resizable(false).show(ui, |ui| {
            let field = (Field::BookmarkNote, "Note on the bookmark", "What is to be seen here?");
            if let Some(note) = edit(ui, field, (Some(mark.place), &mark.note), tallest_note, document) {
                commands.send(Command::ChangeBookmarks(BookmarkChange::Put(Bookmark { note, ..mark.clone() })));
            }
        });
    }
    if marks.is_empty() {
        let remedy = "Select an event or pick a pixel, and press Ctrl+B. Bookmarks are saved inside the capture, so \
                      they go with it to a colleague or a bug report.";
        return widgets::empty_state(ui, Icon::Bookmark, "No bookmarks yet", remedy);
    }
    let selected = current.and_then(|mark| notebook.bookmarks.position(mark.place));
    let cells = |index: usize| {
        [&place_in_words(marks[index].place), &marks[index].title, &marks[index].note].map(String::clone).into()
    };
    let table = copy::Table::new(ui, "bookmarks", ["Place", "Event", "Note"], marks.len(), selected, cells);
    super::list_showing(ui, "bookmarks", ROW, marks.len(), selected, |ui, index| {
        show_row(ui, &marks[index], selected == Some(index), (&table, index), commands);
    });
}

fn show_toolbar(ui: &mut Ui, notebook: &Notebook, here: Option<BookmarkPlace>, is_marked: bool, commands: &Commands) {
    let (icon, title) = if is_marked { (Icon::BookmarkX, "Remove") } else { (Icon::BookmarkPlus, "Add") };
    let button = widgets::named(widgets::button(ui, icon, title), egui::Role::Button, &format!("{title} the bookmark"));
    let tip = format!("{title} the bookmark of the selected event and pixel (Ctrl+B). F2 goes to the next one");
    if let Some(place) = here.filter(|_| button.on_hover_text(tip).clicked()) {
        commands.send(Command::ToggleBookmark(place));
    }
    if widgets::icon_button(ui, Icon::Copy, "Copy all bookmarks and notes as text").clicked() {
        ui.copy_text(as_text(&notebook.bookmarks));
    }
    let (state, color) = match notebook.failure {
        Some(_) => ("Not saved", colors(ui).bad),
        None if !notebook.is_saved() => ("Saving…", colors(ui).weak),
        None if notebook.bookmarks == Bookmarks::default() => return,
        None => ("Saved in the capture", colors(ui).weak),
    };
    ui.label(RichText::new(state).small().color(color));
}

fn show_troubles(ui: &mut Ui, notebook: &Notebook, commands: &Commands) {
    // The scope keeps the field below it the same one, with the keyboard, when a message comes or goes.
    ui.scope(|ui| {
        if let Some(failure) = &notebook.failure {
            ui.add(egui::Label::new(RichText::new(failure).small().color(colors(ui).bad)).selectable(true));
            if widgets::button(ui, Icon::RotateCw, "Try saving again").clicked() {
                commands.send(Command::SaveBookmarks);
            }
        }
        if let Some(removed) = &notebook.removed
            && ui.link(format!("Bring back {}", removed.title)).on_hover_text(&removed.note).clicked()
        {
            commands.send(Command::ChangeBookmarks(BookmarkChange::Put(removed.clone())));
        }
    });
}

/// Gives the text if it was changed.
fn edit(
    ui: &mut Ui,
    (field, name, hint): (Field, &str, &str),
    (place, text): (Option<framelight_protocol::BookmarkPlace>, &str),
    height: f32,
    document: &Document,
) -> Option<String> {
    let (mut text, hint) = (text.to_owned(), RichText::new(hint).color(colors(ui).weak));
    // Each note has an undo history of its own.
    let id = egui::Id::unique((name, &document.path, place));
    let edit = TextEdit::multiline(&mut text).id(id).hint_text(hint).char_limit(LONGEST_NOTE);
    let edit = edit.desired_rows(2).desired_width(f32::INFINITY).margin(vec2(6.0, 4.0));
    let area = egui::ScrollArea::vertical().id_salt(name).min_scrolled_height(height).max_height(height);
    let response = area.show(ui, |ui| ui.add(edit)).inner.accessible_name(name);
    document.give_keyboard(field, &response);
    response.changed().then_some(text)
}

fn show_row(
    ui: &mut Ui,
    mark: &Bookmark,
    is_selected: bool,
    (table, index): (&copy::Table, usize),
    commands: &Commands,
) {
    let (colors, place, note) = (colors(ui), place_in_words(mark.place), first_line(&mark.note));
    let row = widgets::row(ui, ROW, &format!("Bookmark of {place}: {} {note}", mark.title), is_selected);
    let text = row.rect.shrink2(vec2(sizes().margin, 3.0));
    paint_flag(ui.painter(), text.left_top() + vec2(5.0, 9.0), colors.marker);
    let (upper, mut lower) = text.with_min_x(text.left() + 18.0).split_top_bottom_at_fraction(0.5);
    widgets::paint_text(
        ui.painter(),
        upper,
        if note.is_empty() { &mark.title } else { note },
        theme::text_font(),
        colors.strong,
    );
    lower.min.x = widgets::paint_text(ui.painter(), lower, &place, theme::small_font(), colors.weak) + sizes().gap;
    if !note.is_empty() {
        widgets::paint_text(ui.painter(), lower, &mark.title, theme::small_font(), colors.weak);
    }
    table.offer_with(&row, index, |ui| {
        if super::menus::item(ui, Icon::BookmarkX, "Remove the bookmark", "").clicked() {
            commands.send(Command::ChangeBookmarks(BookmarkChange::Remove(mark.place)));
        }
        ui.separator();
    });
    if row.on_hover_text(in_words(mark)).clicked() {
        commands.go(Navigation::Bookmark(mark.place));
    }
}

pub fn first_line(note: &str) -> &str {
    note.trim_start().lines().next().unwrap_or_default()
}

pub fn place_in_words(BookmarkPlace { at, pixel }: BookmarkPlace) -> String {
    let pixel = pixel.map(|pixel| format!(", pixel {},{}", pixel.x, pixel.y));
    format!("frame {}, event {}{}", at.frame, at.event, pixel.unwrap_or_default())
}

pub(super) fn in_words(mark: &Bookmark) -> String {
    format!("{} ({})\n{}", mark.title, place_in_words(mark.place), mark.note).trim_end().into()
}

pub fn as_text(bookmarks: &Bookmarks) -> String {
    let parts: Vec<_> = [bookmarks.note.clone()].into_iter().chain(bookmarks.marks.iter().map(in_words)).collect();
    parts.join("\n\n").trim_start().into()
}
