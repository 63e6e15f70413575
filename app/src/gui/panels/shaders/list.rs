//! The frame's shaders and the draws that use one, or the lines that a search of them all found.

use crate::gui::command::Commands;
use crate::gui::copy;
use crate::gui::document::{Document, Navigation};
use crate::gui::panels::{answer, event_row, list_showing, title_of_event};
use crate::gui::theme::{self, colors, sizes};
use crate::gui::{widgets, words};
use egui::{Frame, Ui, vec2};
use framelight_protocol::{Line, Shader, ShaderId};

const SHADER_ROW: f32 = 40.0;

/// Gives the match that was clicked.
pub fn show(ui: &mut Ui, shaders: &[Shader], document: &Document, commands: &Commands) -> Option<(ShaderId, Line)> {
    if let Some(shader) = document.selection.shader.and_then(|id| document.shader(id)) {
        show_users(ui, shader, document, commands);
    }
    let mut search = document.sources.search.borrow_mut();
    widgets::toolbar(ui, |ui| {
        let width = ui.available_width();
        if widgets::text_field(ui, "Search all shaders", &mut search, "Search all shaders", width).changed() {
            ui.ctx().request_repaint();
        }
    });
    if !search.trim().is_empty() {
        return show_matches(ui, document, commands);
    }
    let position = shaders.iter().position(|shader| Some(shader.id) == document.selection.shader);
    let table = copy::Table::new(
        ui,
        "shaders",
        ["id", "name", "stage", "source", "events"],
        shaders.len(),
        position,
        |index| {
            let it = &shaders[index];
            vec![
                it.id.to_string(),
                words::shader(it),
                it.stage.clone(),
                it.origin.name().into(),
                it.events.len().to_string(),
            ]
        },
    );
    list_showing(ui, "shaders", SHADER_ROW, shaders.len(), position, |ui, index| {
        table.offer(&show_shader(ui, &shaders[index], document, commands), index);
    });
    None
}

fn show_matches(ui: &mut Ui, document: &Document, commands: &Commands) -> Option<(ShaderId, Line)> {
    let found = answer(ui, &document.sources.matches, "the matches", commands)?;
    let summary = match (found.matches.len(), found.left_out) {
        (0, _) => "No shader of this frame holds that. Try fewer letters, or another frame.".into(),
        (count, 0) => words::count(count, "line"),
        (count, more) => format!("The first {count} of {} lines", count as u64 + more),
    };
    widgets::padded(ui, |ui| ui.weak(summary));
    let (colors, mut clicked) = (colors(ui), None);
    let table = copy::Table::new(ui, "matches", ["file", "line", "text"], found.matches.len(), None, |index| {
        let found = &found.matches[index];
        vec![found.file_name.clone(), found.line.line.to_string(), found.text.clone()]
    });
    list_showing(ui, "matches", SHADER_ROW, found.matches.len(), None, |ui, index| {
        let found = &found.matches[index];
        let stage = document.shader(found.shader).map_or("", |shader| &shader.stage);
        let place = format!("{}:{} · {}", words::file_name(&found.file_name), found.line.line, words::title(stage));
        let row = widgets::row(ui, SHADER_ROW, &format!("Match in {place}"), false).on_hover_text(&found.text);
        let (upper, lower) = row.rect.shrink2(vec2(10.0, 3.0)).split_top_bottom_at_fraction(0.5);
        widgets::paint_text(ui.painter(), upper, &place, theme::small_font(), colors.weak);
        widgets::paint_text(ui.painter(), lower, &found.text, theme::code_font(), colors.strong);
        table.offer(&row, index);
        if row.clicked() {
            commands.go(Navigation::Shader(found.shader));
            clicked = Some((found.shader, found.line));
        }
    });
    clicked
}

fn users(shader: &Shader) -> String {
    let is_drawn = ["vertex", "tessellation", "geometry", "fragment", "task", "mesh"]
        .iter()
        .any(|stage| shader.stage.starts_with(stage));
    words::count(shader.events.len(), if is_drawn { "draw" } else { "call" })
}

fn show_shader(ui: &mut Ui, shader: &Shader, document: &Document, commands: &Commands) -> egui::Response {
    let (colors, title) = (colors(ui), words::shader(shader));
    let is_selected = document.selection.shader == Some(shader.id);
    let row = widgets::row(ui, SHADER_ROW, &format!("{title} ({})", shader.stage), is_selected);
    if document.selection.event.is_some_and(|event| shader.events.binary_search(&event).is_ok()) {
        ui.painter().rect_filled(row.rect.with_max_x(row.rect.left() + 3.0), 0, colors.marker);
    }
    let (upper, lower) = row.rect.shrink2(vec2(10.0, 3.0)).split_top_bottom_at_fraction(0.5);
    widgets::paint_text(ui.painter(), upper, &title, theme::text_font(), colors.strong);
    let remark = format!("{} · {} · {}", words::title(&shader.stage), shader.origin.name(), users(shader));
    widgets::paint_text(ui.painter(), lower, &remark, theme::small_font(), colors.weak);
    let row = match &shader.embed_with {
        Some(flag) => row.on_hover_text(format!("Its source is not embedded. To embed it, compile with {flag}.")),
        None => row,
    };
    if row.clicked() {
        commands.go(Navigation::Shader(shader.id));
    }
    row
}

fn show_users(ui: &mut Ui, shader: &Shader, document: &Document, commands: &Commands) {
    let height = (ui.available_height() * 0.3).min(44.0 + shader.events.len().max(2) as f32 * sizes().row);
    egui::Panel::bottom("users").frame(Frame::NONE).exact_size(height).resizable(false).show(ui, |ui| {
        widgets::toolbar(ui, |ui| ui.label(widgets::bold(ui, format!("Used by {}", users(shader)))));
        let position = document.selection.event.and_then(|event| shader.events.binary_search(&event).ok());
        let table = copy::Table::new(ui, "users", ["event", "call"], shader.events.len(), position, |index| {
            vec![shader.events[index].to_string(), title_of_event(document, shader.events[index])]
        });
        list_showing(ui, "users", sizes().row, shader.events.len(), position, |ui, index| {
            let event = shader.events[index];
            let row = event_row(ui, document, event, "");
            table.offer(&row, index);
            if row.clicked() {
                commands.go(Navigation::Event(event));
            }
        });
    });
}
