//! The frame's shaders, the source of one, and the draws that use it.

use crate::gui::command::Commands;
use crate::gui::document::{Document, Navigation};
use crate::gui::highlight;
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Align2, Frame, Label, Rect, Ui, vec2};
use framelight_protocol::{Origin, Shader, Source};
use std::sync::Arc;

const SHADER_ROW: f32 = 40.0;
const LINE: f32 = 18.0;

#[derive(Default)]
pub struct Panel {
    shown: Option<Shown>,
    search: String,
}

/// One file of a source, ready to draw.
struct Shown {
    source: Arc<Source>,
    file: usize,
    text: highlight::Source,
    /// The entry point's line, or the last that was found.
    marked: Option<usize>,
    must_scroll: bool,
}

impl Shown {
    fn new(source: Arc<Source>, file: usize, entry_point: &str) -> Self {
        let text = highlight::Source::new(source.files.get(file).map_or("", |file| &file.text));
        let declaration = format!(" {}(", if source.origin == Origin::Decompiled { "main" } else { entry_point });
        let marked = text.lines().position(|line| line.contains(&declaration) && !line.ends_with(';'));
        Self { source, file, text, marked, must_scroll: true }
    }

    /// Marks the first line that holds `wanted`, from `start` on and round again.
    fn find(&mut self, wanted: &str, start: usize) {
        let (wanted, count) = (wanted.to_lowercase(), self.text.lines().len());
        let mut lines = (start..start + count).map(|line| line % count);
        self.marked = lines.find(|&line| !wanted.is_empty() && self.text.line(line).to_lowercase().contains(&wanted));
        self.must_scroll = self.marked.is_some();
    }
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        let Some(shaders) = super::answer(ui, &document.shaders, "the shaders", commands) else { return };
        if shaders.is_empty() {
            let remedy = "It has no draw or dispatch. Capture another frame, or several at once.";
            return widgets::empty_state(ui, Icon::Code, "This frame runs no shader", remedy);
        }
        let selected = document.selection.shader.and_then(|id| document.shader(id));
        egui::Panel::left("shader list").frame(Frame::NONE).default_size(200.0).size_range(130.0..=420.0).show(
            ui,
            |ui| {
                if let Some(shader) = selected {
                    show_users(ui, shader, document, commands);
                }
                let position = shaders.iter().position(|shader| Some(shader.id) == document.selection.shader);
                super::list_showing(ui, "shaders", SHADER_ROW, shaders.len(), position, |ui, index| {
                    show_shader(ui, &shaders[index], document, commands)
                });
            },
        );
        egui::CentralPanel::no_frame().show(ui, |ui| {
            let Some(shader) = selected else {
                return widgets::empty_state(
                    ui,
                    Icon::Code,
                    "No shader is selected",
                    "Choose one from the list, or select a draw.",
                );
            };
            match document.source.current() {
                Some(source) => self.show_source(ui, shader, source, document, commands),
                None if document.source.is_pending() => super::waiting(ui, "Reading the source…"),
                None => {
                    if document.is_decompiled && widgets::padded(ui, |ui| ui.button("Back to the source")).clicked() {
                        commands.go(Navigation::Decompiled(false));
                    }
                    super::answer(ui, &document.source, "the source", commands);
                }
            }
        });
    }

    fn show_source(
        &mut self,
        ui: &mut Ui,
        shader: &Shader,
        source: &Arc<Source>,
        document: &Document,
        commands: &Commands,
    ) {
        self.shown.take_if(|shown| !Arc::ptr_eq(&shown.source, source));
        let shown = self.shown.get_or_insert_with(|| Shown::new(source.clone(), 0, &shader.entry_point));
        widgets::toolbar(ui, |ui| {
            if source.files.len() > 1 {
                let mut file = shown.file;
                let name = |index: usize| words::file_name(&source.files[index].name);
                egui::ComboBox::from_id_salt("file")
                    .show_index(ui, &mut file, source.files.len(), name)
                    .accessible_name("File");
                if file != shown.file {
                    *shown = Shown::new(source.clone(), file, &shader.entry_point);
                }
            }
            let color = if source.origin == Origin::Embedded { colors(ui).good } else { colors(ui).warning };
            widgets::badge(ui, color, &format!("{}, {}", source.language, source.origin.name()));
            if shader.origin == Origin::Embedded && ui.selectable_label(document.is_decompiled, "Decompile").clicked() {
                commands.go(Navigation::Decompiled(!document.is_decompiled));
            }
            let field = widgets::text_field(ui, "Find in the source", &mut self.search, "Find", 130.0);
            if field.changed() {
                shown.find(&self.search, 0);
            } else if field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter)) {
                shown.find(&self.search, shown.marked.map_or(0, |line| line + 1));
                field.request_focus();
            }
            if widgets::icon_button(ui, Icon::Copy, "Copy the source").clicked() {
                ui.copy_text(source.files.get(shown.file).map(|file| file.text.clone()).unwrap_or_default());
            }
        });
        if let Some(note) = source.note.as_ref().filter(|_| shader.origin != Origin::Embedded) {
            widgets::padded(ui, |ui| {
                ui.label(egui::RichText::new(words::sentence(note).replace('`', "")).small().weak())
            });
        }
        show_lines(ui, shown);
    }
}

fn show_lines(ui: &mut Ui, shown: &mut Shown) {
    let colors = colors(ui);
    ui.painter().rect_filled(ui.available_rect_before_wrap(), 0, colors.sunken);
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.spacing_mut().interact_size.y = LINE;
    let count = shown.text.lines().len();
    let mut area = egui::ScrollArea::both().id_salt("source").auto_shrink(false);
    if std::mem::take(&mut shown.must_scroll) {
        let height = ui.available_height();
        let offset = shown.marked.unwrap_or(0) as f32 * LINE - height / 4.0;
        area = area.scroll_offset(vec2(0.0, offset.min(count as f32 * LINE - height).max(0.0)));
    }
    let gutter = 16.0 + 7.5 * (count.max(1).ilog10() + 1) as f32;
    area.show_rows(ui, LINE, count, |ui, visible| {
        for line in visible {
            ui.horizontal(|ui| {
                let (_, number) = ui.allocate_space(vec2(gutter, LINE));
                if shown.marked == Some(line) {
                    let across = Rect::from_x_y_ranges(ui.clip_rect().x_range(), number.y_range());
                    ui.painter().rect_filled(across, 0, colors.selection.gamma_multiply(0.5));
                }
                let at = number.right_center() - vec2(6.0, 0.0);
                ui.painter().text(at, Align2::RIGHT_CENTER, line + 1, theme::code_font(), colors.code.comment);
                ui.add(Label::new(shown.text.layout(line, colors)).extend().selectable(true));
            });
        }
    });
}

fn users(shader: &Shader) -> String {
    let is_drawn = ["vertex", "tessellation", "geometry", "fragment", "task", "mesh"]
        .iter()
        .any(|stage| shader.stage.starts_with(stage));
    words::count(shader.events.len(), if is_drawn { "draw" } else { "call" })
}

fn show_shader(ui: &mut Ui, shader: &Shader, document: &Document, commands: &Commands) {
    let (colors, title) = (colors(ui), words::shader(shader));
    let is_selected = document.selection.shader == Some(shader.id);
    let row = widgets::row(ui, SHADER_ROW, &format!("{title} ({})", shader.stage), is_selected);
    if document.selection.event.is_some_and(|event| shader.events.binary_search(&event).is_ok()) {
        ui.painter().rect_filled(row.rect.with_max_x(row.rect.left() + 3.0), 0, colors.marker);
    }
    let (upper, lower) = row.rect.shrink2(vec2(10.0, 3.0)).split_top_bottom_at_fraction(0.5);
    widgets::paint_text(ui.painter(), upper, &title, theme::text_font(), colors.strong);
    let remark = format!("{} · {}", words::title(&shader.stage), users(shader));
    widgets::paint_text(ui.painter(), lower, &remark, theme::small_font(), colors.weak);
    if row.clicked() {
        commands.go(Navigation::Shader(shader.id));
    }
}

fn show_users(ui: &mut Ui, shader: &Shader, document: &Document, commands: &Commands) {
    let height = (ui.available_height() * 0.3).min(44.0 + shader.events.len().max(2) as f32 * sizes().row);
    egui::Panel::bottom("users").frame(Frame::NONE).exact_size(height).resizable(false).show(ui, |ui| {
        widgets::toolbar(ui, |ui| ui.label(widgets::bold(ui, format!("Used by {}", users(shader)))));
        let position = document.selection.event.and_then(|event| shader.events.binary_search(&event).ok());
        super::list_showing(ui, "users", sizes().row, shader.events.len(), position, |ui, index| {
            let event = shader.events[index];
            if super::event_row(ui, document, event, "").clicked() {
                commands.go(Navigation::Event(event));
            }
        });
    });
}
