//! A call stack within another panel: its frames, the source of one, and why anything is missing.

mod settings;

pub use settings::show_tools;

use crate::gui::command::{Command, Commands};
use crate::gui::copy;
use crate::gui::document::Document;
use crate::gui::highlight;
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Align2, Label, Rect, Response, RichText, Role, Sense, Ui, pos2, vec2};
use framelight_protocol::{CallStack, Excerpt, StackFrame, StackOf};

const LONGEST_IN_BRIEF: usize = 30;
const CODE_ROW: f32 = 17.0;
const GUTTER: f32 = 44.0;
/// A view that is lower shows only two lines on either side, to leave room for the frames.
const ROOM_FOR_ALL_LINES: f32 = 320.0;

pub fn show(ui: &mut Ui, of: StackOf, document: &Document, commands: &Commands) {
    let Some(query) = document.stack_query(of) else { return ui.request_repaint() };
    let Some(stack) = super::answer(ui, query, "the call stack", commands) else { return };
    if let Some(reason) = &stack.missing {
        widgets::padded(ui, |ui| ui.add(Label::new(RichText::new(reason).weak()).wrap().selectable(true)));
        return;
    }
    // The user's choice holds for other events too, as long as that frame is in their stacks.
    let memory = ui.scope_id().with("chosen frame");
    let identity = |frame: &StackFrame| egui::Id::unique((&frame.module, frame.address, &frame.function));
    let remembered = ui.data(|data| data.get_temp::<egui::Id>(memory));
    let chosen = stack.frames.iter().position(|frame| Some(identity(frame)) == remembered).unwrap_or(stack.focus);
    let Some(frame) = stack.frames.get(chosen) else { return };
    ui.push_id("stack", |ui| {
        ui.spacing_mut().item_spacing = egui::Vec2::splat(sizes().gap);
        show_tools(ui, document, commands, |ui| {
            if ui
                .add_enabled_ui(frame.source.is_some(), |ui| widgets::button(ui, Icon::ExternalLink, "Open in editor"))
                .inner
                .clicked()
            {
                open(frame, commands);
            }
            if widgets::icon_button(ui, Icon::Copy, "Copy the stack").clicked() {
                ui.copy_text(as_text(stack));
            }
        });
        ui.spacing_mut().item_spacing.y = 0.0;
        if !stack.via.is_empty() {
            let text = RichText::new(format!("Through {}", stack.via.join(", "))).small().weak();
            widgets::padded(ui, |ui| ui.add(Label::new(text).truncate()));
        }
        let folded = if stack.focus > 1 && !show_fold(ui, stack) { stack.focus.min(chosen) } else { 0 };
        let table = copy::Table::new(
            ui,
            "stack",
            ["function", "file", "line", "module"],
            stack.frames.len(),
            Some(chosen),
            |depth| {
                let it = &stack.frames[depth];
                let line = it.line.map(|line| line.to_string());
                [Some(it.title()), it.file.clone(), line, it.module.clone()].map(Option::unwrap_or_default).into()
            },
        );
        for (depth, frame) in stack.frames.iter().enumerate().skip(folded) {
            let row = show_frame(ui, frame, depth == chosen);
            table.offer(&row, depth);
            if row.clicked() {
                ui.data_mut(|data| data.insert_temp(memory, identity(frame)));
                ui.request_repaint();
            }
            if depth == chosen {
                show_chosen(ui, frame, commands);
            }
        }
        for note in stack.notes.iter().filter(|note| Some(*note) != frame.missing.as_ref()) {
            show_reason(ui, note, false);
        }
    });
}

/// Such as `record_city · city.c:12`.
pub fn in_brief(frame: &StackFrame) -> String {
    let title = Some(frame.title()).filter(|title| title.len() <= LONGEST_IN_BRIEF);
    let title = title.unwrap_or_else(|| words::short_function(&frame.title()));
    frame.place().map_or_else(|| title.clone(), |place| format!("{title} · {place}"))
}

pub fn open(frame: &StackFrame, commands: &Commands) {
    if let Some((source, line)) = frame.source.as_ref().zip(frame.line) {
        commands.send(Command::OpenInEditor { path: source.path.clone().into(), line });
    }
}

/// A row for the bindings' frames, which would push the program's own out of view. Says whether they are listed.
fn show_fold(ui: &mut Ui, stack: &CallStack) -> bool {
    let (memory, weak) = (ui.scope_id().with("bindings"), colors(ui).weak);
    let text = format!("{} of bindings and standard libraries", words::count(stack.focus, "frame"));
    let row = widgets::row(ui, sizes().row, &text, false);
    let is_open = ui.data(|data| data.get_temp(memory)).unwrap_or(false) != row.clicked();
    ui.data_mut(|data| data.insert_temp(memory, is_open));
    let chevron = widgets::chevron(is_open);
    widgets::paint_icon(ui.painter(), row.rect.left_center() + vec2(13.0, 0.0), chevron, weak);
    widgets::paint_text(ui.painter(), row.rect.with_min_x(row.rect.left() + 24.0), &text, theme::small_font(), weak);
    is_open
}

fn show_chosen(ui: &mut Ui, frame: &StackFrame, commands: &Commands) {
    if let Some((source, line)) = frame.source.as_ref().zip(frame.line) {
        if show_source(ui, source, line).double_clicked() {
            open(frame, commands);
        }
        if source.is_newer {
            show_reason(ui, "The file is newer than the program, so the line may have moved.", false);
        }
    }
    if let Some(reason) = &frame.missing {
        show_reason(ui, reason, true);
    }
}

fn show_source(ui: &mut Ui, source: &Excerpt, own: u32) -> Response {
    let around = if ui.clip_rect().height() < ROOM_FOR_ALL_LINES { 2 } else { u32::MAX };
    let first_line = source.first_line.max(own.saturating_sub(around));
    let lines = (source.first_line..).zip(&source.lines).filter(|(number, _)| number.abs_diff(own) <= around);
    let (colors, code) = (colors(ui), highlight::Source::new(&without_common_indent(lines.map(|it| it.1))));
    let galleys: Vec<_> = (0..code.lines().len()).map(|at| ui.painter().layout_job(code.layout(at, colors))).collect();
    let width =
        galleys.iter().map(|it| it.size().x + GUTTER + 2.0 * sizes().margin).fold(ui.available_width(), f32::max);
    let shown = egui::ScrollArea::horizontal().id_salt("source").show(ui, |ui| {
        let (rect, response) = ui.allocate_exact_size(vec2(width, galleys.len() as f32 * CODE_ROW + 8.0), Sense::CLICK);
        ui.painter().rect_filled(rect, 0, colors.sunken);
        for (index, galley) in galleys.into_iter().enumerate() {
            let number = first_line + index as u32;
            let row = Rect::from_min_size(rect.min + vec2(0.0, 4.0 + index as f32 * CODE_ROW), vec2(width, CODE_ROW));
            if number == own {
                ui.painter().rect_filled(row, 0, colors.marker.gamma_multiply(0.18));
            }
            let (gutter, ink) =
                (row.left_center() + vec2(GUTTER, 0.0), if number == own { colors.strong } else { colors.weak });
            ui.painter().text(gutter, Align2::RIGHT_CENTER, number, theme::code_font(), ink);
            ui.painter().galley(gutter + vec2(sizes().margin, -galley.size().y / 2.0), galley, colors.text);
        }
        response
    });
    let text = source.lines.get(own.saturating_sub(source.first_line) as usize).map_or("", |line| line.trim());
    widgets::named(shown.inner, Role::Label, &format!("Line {own}: {text}"))
        .on_hover_text(source.path.to_string_lossy())
}

fn without_common_indent<'a>(lines: impl Iterator<Item = &'a String>) -> String {
    let lines: Vec<String> = lines.map(|line| line.replace('\t', "    ")).collect();
    let indent = lines.iter().filter_map(|line| line.find(|it| it != ' ')).min().unwrap_or(0);
    lines.iter().map(|line| line.get(indent..).unwrap_or_default().to_owned() + "\n").collect()
}

fn show_frame(ui: &mut Ui, frame: &StackFrame, is_chosen: bool) -> Response {
    let row = widgets::row(ui, sizes().row, &format!("Stack frame {}", in_brief(frame)), is_chosen);
    if ui.is_rect_visible(row.rect) {
        let rest = paint_frame(ui, row.rect.shrink2(vec2(sizes().margin, 0.0)), frame);
        if frame.is_inlined && rest.width() > 45.0 {
            widgets::paint_text(ui.painter(), rest, "inlined", theme::small_font(), colors(ui).weak);
        }
    }
    row.on_hover_ui(|ui| _ = ui.label(details(frame)))
}

/// Its function at the left, and its line or its module at the right. Returns the room between them.
pub fn paint_frame(ui: &Ui, rect: Rect, frame: &StackFrame) -> Rect {
    let colors = colors(ui);
    let place = frame.place().or(frame.function.as_ref().and(frame.module_name()).map(String::from));
    let place = place.unwrap_or_default();
    let width = widgets::text_width(ui, &place, theme::small_font()).ceil() + 1.0;
    let split = rect.right() - width.min(rect.width() * 0.55);
    widgets::paint_text(ui.painter(), rect.with_min_x(split), &place, theme::small_font(), colors.weak);
    let ink = if frame.is_binding || frame.line.is_none() { colors.weak } else { colors.text };
    let room = Rect::from_min_max(rect.min, pos2(split - sizes().gap, rect.bottom()));
    let fits = |title: &String| widgets::text_width(ui, title, theme::text_font()) < room.width();
    let title = Some(frame.title()).filter(fits).unwrap_or_else(|| words::short_function(&frame.title()));
    room.with_min_x(widgets::paint_text(ui.painter(), room, &title, theme::text_font(), ink) + 6.0)
}

pub fn details(frame: &StackFrame) -> String {
    let line = frame.line.map(|line| format!(":{line}")).unwrap_or_default();
    let parts = [
        Some(frame.title()),
        frame.file.as_ref().map(|file| format!("{file}{line}")),
        frame.module.as_ref().map(|module| format!("{module}+{:#x}", frame.address)),
        frame.missing.as_ref().and_then(|reason| reason.lines().next()).map(String::from),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

/// Its details are folded away.
pub fn show_reason(ui: &mut Ui, reason: &str, is_prominent: bool) {
    let (first, details) = reason.split_once('\n').unwrap_or((reason, ""));
    widgets::padded(ui, |ui| {
        if is_prominent {
            widgets::banner(ui, colors(ui).warning, Icon::TriangleAlert, first);
        } else {
            ui.add(Label::new(RichText::new(first).weak()).wrap().selectable(true));
        }
        if !details.is_empty() {
            egui::CollapsingHeader::new("Where it was sought").id_salt(first).show_unindented(ui, |ui| {
                ui.add(Label::new(RichText::new(details).small().weak()).wrap().selectable(true));
            });
        }
    });
}

fn as_text(stack: &CallStack) -> String {
    let line = |frame: &StackFrame| match (&frame.file, frame.line) {
        (Some(file), Some(line)) => format!("{} at {file}:{line}\n", frame.title()),
        _ => format!("{}\n", frame.title()),
    };
    stack.frames.iter().map(line).collect()
}
