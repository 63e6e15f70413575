//! A buffer at the selected event: in hexadecimal, by the layout that the event reads it with, or by a typed struct.

mod cells;
mod editor;

mod table;
mod transfer;

use crate::gui::command::Commands;
use crate::gui::document::{Document, Export, Navigation, WantedOfBuffer};
use crate::gui::theme::colors;
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::Ui;
use framelight_protocol::{At, BoundBuffer, BufferRows, BufferView, Id, Reading, Request, parse_offset};

/// Rows are fetched in whole blocks, with one to spare on each side of those in view.
const BLOCK: u64 = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Mode {
    #[default]
    Layout,
    Hex,
    Struct,
}

#[derive(Default)]
pub struct Panel {
    buffer: Option<Id>,
    /// How an event uses it. It stays through events that have no binding of that name.
    binding: Option<BoundBuffer>,
    /// Whether the user chose the buffer, which then stays even where no event binds it.
    is_chosen: bool,
    is_pinned: bool,
    followed: Option<At>,
    mode: Mode,
    /// The texts of the fields.
    start: String,
    row: String,
    offset: String,
    editor: editor::Editor,
    table: table::Table,
    transfer: transfer::Transfer,
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        let buffers = &document.buffers;
        buffers.is_in_view.set(true);
        let is_asked = buffers.bound_at == Some(document.selection.at());
        if is_asked && !buffers.bound.is_pending() {
            self.follow(document);
        }
        self.transfer.finish(ui, document, commands);
        widgets::toolbar(ui, |ui| self.show_choices(ui, document, commands));
        match &self.view(document) {
            Some(view) => self.show_view(ui, view, document, commands),
            None if buffers.bound.is_pending() => super::waiting(ui, "Looking for the event's buffers…"),
            None => {
                let remedy = "Select a draw, a dispatch or a copy that uses one, or choose any buffer above.";
                widgets::empty_state(ui, Icon::Binary, "No buffer is chosen", remedy);
            }
        }
        let in_view = &self.table.in_view;
        let rows = (in_view.start / BLOCK).saturating_sub(1) * BLOCK..(in_view.end / BLOCK + 2) * BLOCK;
        let rows = self.view(document).map(|view| Request::BufferRows { view, rows });
        let wanted =
            WantedOfBuffer { rows, copied: self.transfer.copying.clone(), written: self.transfer.writing.clone() };
        if buffers.wanted.replace(wanted.clone()) != wanted || !is_asked {
            ui.request_repaint();
        }
    }

    /// Goes where a link has led, or else to what the newly selected event binds under the same name.
    fn follow(&mut self, document: &Document) {
        let bound = document.buffers.bound.current().map_or(&[][..], |bound| bound);
        let is_new = self.followed.replace(document.selection.at()) != Some(document.selection.at());
        if let Some((id, offset)) = document.buffers.opened.take() {
            let of_it = bound.iter().filter(|it| it.buffer.id == id);
            self.choose(id, of_it.min_by_key(|it| Some(it.offset) != offset));
        } else if is_new && !self.is_pinned && (self.binding.is_some() || !self.is_chosen) {
            let namesake = bound.iter().find(|it| self.binding.as_ref().is_some_and(|old| old.name == it.name));
            let same_buffer = bound.iter().find(|it| Some(it.buffer.id) == self.buffer);
            if let Some(binding) = namesake.or(same_buffer).or(bound.first().filter(|_| !self.is_chosen)) {
                if namesake.is_none() {
                    self.table = table::Table::default();
                }
                (self.buffer, self.binding) = (Some(binding.buffer.id), Some(binding.clone()));
            }
        }
    }

    fn choose(&mut self, buffer: Id, binding: Option<&BoundBuffer>) {
        (self.buffer, self.binding, self.is_chosen) = (Some(buffer), binding.cloned(), true);
        (self.table, self.start, self.row, self.offset) = Default::default();
        if binding.is_some() {
            self.mode = Mode::Layout;
        }
    }

    fn mode(&self) -> Mode {
        if self.mode == Mode::Layout && self.binding.is_none() { Mode::Hex } else { self.mode }
    }

    fn view(&self, document: &Document) -> Option<BufferView> {
        let (offset, size) = self.binding.as_ref().map_or((0, None), |binding| (binding.offset, Some(binding.size)));
        let view =
            BufferView { buffer: self.buffer?, at: document.selection.at(), offset, size, reading: Reading::Hex };
        Some(match (self.mode(), &self.binding, parse_offset(&self.start)) {
            (Mode::Layout, Some(binding), _) => BufferView { reading: Reading::Layout(binding.layout.clone()), ..view },
            (Mode::Struct, _, Ok(offset)) => BufferView { offset, size: None, reading: self.editor.reading(), ..view },
            (Mode::Struct, ..) => BufferView { reading: self.editor.reading(), ..view },
            _ => view,
        })
    }

    fn show_choices(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        let all = document.resources.latest().into_iter().flat_map(|all| all.iter()).filter(|it| it.link.is_buffer());
        let title = |binding: &BoundBuffer| format!("{} · {}", binding.name, words::link(&binding.buffer));
        let whole = || all.clone().find(|it| Some(it.link.id) == self.buffer).map(|it| words::link(&it.link));
        let chosen = self.binding.as_ref().map(title).or_else(whole).unwrap_or_else(|| "Choose a buffer".into());
        let bound = document.buffers.bound.latest().map_or(&[][..], |bound| bound);
        // A menu keeps the height that it first had.
        let menu =
            egui::ComboBox::from_id_salt(("buffer", bound.len())).selected_text(chosen).width(200.0).height(420.0);
        let shown = menu.show_ui(ui, |ui| {
            if !bound.is_empty() {
                ui.weak("Used by this event");
            }
            for binding in bound {
                if ui.selectable_label(self.binding.as_ref() == Some(binding), title(binding)).clicked() {
                    self.choose(binding.buffer.id, Some(binding));
                }
            }
            ui.weak("Whole buffers");
            for buffer in all.clone() {
                let text = format!("{} · {}", words::link(&buffer.link), words::size(buffer.bytes.unwrap_or(0)));
                if ui.selectable_label(self.binding.is_none() && self.buffer == Some(buffer.link.id), text).clicked() {
                    self.choose(buffer.link.id, None);
                }
            }
        });
        shown.response.accessible_name("Choose the buffer");
        let Some(buffer) = self.buffer else { return };
        self.is_pinned ^=
            widgets::icon_toggle(ui, Icon::Pin, "Keep this range at other events", self.is_pinned).clicked();
        if widgets::icon_button(ui, Icon::Info, "Show the buffer's details and uses").clicked() {
            commands.go(Navigation::Resource(buffer));
        }
        for (mode, help) in [
            (Mode::Layout, "As the event's shader or vertex input reads it"),
            (Mode::Hex, "Its bytes"),
            (Mode::Struct, "By members that you type, in GLSL or HLSL"),
        ] {
            let button = egui::Button::selectable(self.mode() == mode, format!("{mode:?}"));
            let button = ui.add_enabled(mode != Mode::Layout || self.binding.is_some(), button);
            if button
                .on_hover_text(help)
                .on_disabled_hover_text("Choose one of an event's buffers to see it by that event's layout")
                .clicked()
            {
                (self.mode, self.table, self.row, self.offset) =
                    (mode, table::Table::default(), String::new(), String::new());
            }
        }
        if self.mode() == Mode::Struct {
            ui.separator();
            self.editor.show_packing(ui);
            widgets::text_field(ui, "Start at offset", &mut self.start, "Start at", 70.0)
                .on_hover_text("The offset of the first byte");
        }
    }

    fn show_view(&mut self, ui: &mut Ui, view: &BufferView, document: &Document, commands: &Commands) {
        let query = &document.buffers.rows;
        if self.mode() == Mode::Struct {
            let mistake =
                query.latest().filter(|rows| rows.view.reading == view.reading).and_then(|rows| rows.mistake.as_ref());
            widgets::padded(ui, |ui| self.editor.show(ui, mistake));
        }
        let Some(rows) = super::answer(ui, query, "the buffer", commands) else { return };
        if document.is_dump() {
            widgets::toolbar(ui, |ui| ui.colored_label(colors(ui).warning, framelight_protocol::Crash::KEPT_NOTE));
        }
        widgets::toolbar(ui, |ui| self.show_tools(ui, view, rows, document));
        self.transfer.show(ui, view);
        if rows.view != *view {
            ui.multiply_opacity(0.6);
        }
        if !rows.members.is_empty() {
            let room = ui.available_size();
            let height = if rows.layout.stride == 0 {
                room.y
            } else {
                (rows.members.len() as f32 * table::ROW).min(room.y * 0.4)
            };
            ui.allocate_ui(egui::vec2(room.x, height), |ui| table::show_members(ui, rows));
        }
        if rows.layout.stride > 0
            && let Some(asked) = self.table.show(ui, rows)
        {
            self.transfer.copy(view, asked);
        }
    }

    fn show_tools(&mut self, ui: &mut Ui, view: &BufferView, rows: &BufferRows, document: &Document) {
        if rows.row_count > 0 {
            let row_at =
                |offset: u64| offset.checked_sub(rows.offset_of(0)).map(|distance| distance / rows.layout.stride);
            let offsets = format!("{:#x} to {:#x}", rows.offset_of(0), rows.offset_of(rows.row_count) - 1);
            let by_number =
                go_to(ui, "Go to row", &mut self.row, &format!("0 to {}", rows.row_count - 1), rows.row_count, Some);
            let by_offset = go_to(ui, "Go to offset", &mut self.offset, &offsets, rows.row_count, row_at);
            by_number.or(by_offset).into_iter().for_each(|row| self.table.go_to(row));
        }
        if widgets::icon_button(ui, Icon::Copy, "Copy the selected rows, or those in view").clicked() {
            self.transfer.copy(view, self.table.chosen());
        }
        if document.is_pressed(Export::Buffer, &widgets::icon_button(ui, Icon::Download, "Export the buffer")) {
            let name = format!("{}-buffer-{}", words::stem(&document.path), view.buffer);
            self.transfer.path = Some(framelight_launch::typed_path::to_text(document.beside(name)));
        }
        let size = rows.view.size.unwrap_or(rows.buffer_size - rows.view.offset);
        let mut facts = vec![format!("{} at {:#x}", words::size(size), rows.view.offset)];
        facts.extend(
            (rows.layout.stride > 0)
                .then(|| format!("{} of {} bytes", words::count(rows.row_count, "row"), rows.layout.stride)),
        );
        facts.push(view.at.event.map_or("at the frame's end".into(), |event| format!("after event {event}")));
        ui.weak(facts.join("  ·  "));
        if rows.layout.is_cut {
            widgets::badge(ui, colors(ui).warning, "Too many members: the last are left out");
        }
    }
}

/// A field that gives a row when Enter is pressed. `choices` says what it takes.
fn go_to(
    ui: &mut Ui,
    name: &str,
    text: &mut String,
    choices: &str,
    count: u64,
    row_of: impl Fn(u64) -> Option<u64>,
) -> Option<u64> {
    let field = widgets::text_field(ui, name, text, name, 92.0).on_hover_text(choices);
    let row = parse_offset(text).ok().and_then(row_of).filter(|row| *row < count);
    if row.is_none() && !text.trim().is_empty() && !field.has_focus() {
        ui.colored_label(colors(ui).bad, format!("Give {choices}"));
    }
    row.filter(|_| widgets::is_entered(&field))
}
