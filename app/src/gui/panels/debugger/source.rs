//! The source, with its breakpoints, the line that runs next, and values beside the lines and under the pointer.

use super::details::Details;
use super::session::{Session, View};
use super::variables;
use crate::gui::code_view::{CodeView, LineStyle, Mark};
use crate::gui::command::Commands;
use crate::gui::document::{Conditions, Document};
use crate::gui::highlight;
use crate::gui::panels::history::inputs;
use crate::gui::theme::{self, Colors, colors};
use crate::gui::widgets::{self, Icon};
use crate::stepping::{Direction, Expression, text};
use egui::{Align2, Rect, Response, Role, Sense, Ui, vec2};
use framelight_protocol::{Line, Source};

const MOST_READS: usize = 3;

pub fn breakpoint_mark(line: Line, source: &Source, conditions: &Conditions, colors: &Colors) -> Mark {
    match conditions.get(&line) {
        Some(condition) => Mark::Filled(if condition.trim().is_empty() { colors.bad } else { colors.code.keyword }),
        None if source.breakable.binary_search(&line).is_ok() => Mark::Breakable,
        None => Mark::None,
    }
}

pub fn show(
    ui: &mut Ui,
    session: &mut Session,
    details: &mut Details,
    tree: &mut variables::Tree,
    document: &Document,
    commands: &Commands,
) {
    let (trace, file, colors, debugging) = (session.trace.clone(), session.file, colors(ui), &document.debugging);
    let Some(contents) = trace.source.files.get(file as usize) else { return };
    session.texts.entry(file).or_insert_with(|| highlight::Source::new(&contents.text));
    let line_at = |row: usize| Line { file, line: row as u32 + 1 };
    // Neither a remark that appears below nor a move to the whole window may hide the cursor's line.
    let (id, height) = (ui.scope_id(), ui.available_height());
    let is_upset = session.view.is_some_and(|last| last.id != id || last.has_cursor && height < last.height);
    let must_reveal = std::mem::take(&mut session.must_reveal) || is_upset;
    let reveal = session.cursor.filter(|cursor| must_reveal && cursor.file == file);
    let reveal = reveal.map(|line| line.line.saturating_sub(1) as usize);
    let next = session.frame().map(|frame| frame.line).filter(|_| session.stepper.step().is_some());
    let accent = if session.depth == 0 { colors.marker } else { colors.good };

    let (area, conditions) = (ui.available_rect_before_wrap(), debugging.conditions(trace.source.shader).clone());
    let shown = CodeView { name: "Debugger", text: &session.texts[&file], reveal }.show(ui, |row| {
        let line = line_at(row);
        let cursor = (session.cursor == Some(line)).then(|| colors.selection.gamma_multiply(0.5));
        LineStyle {
            background: (next == Some(line)).then(|| accent.gamma_multiply(0.18)).or(cursor),
            mark: match breakpoint_mark(line, &trace.source, &conditions, colors) {
                Mark::Filled(color) if !session.reached.contains(&line) => Mark::Hollow(color),
                mark => mark,
            },
            arrow: (next == Some(line)).then_some(accent),
        }
    });
    let word: Option<(Expression, Response)> = shown.word.and_then(|(word, label)| Some((word.parse().ok()?, label)));
    if let Some((word, label)) = word
        && let Ok(value) = session.stepper.evaluate(&word, session.depth)
    {
        if label.double_clicked() {
            tree.watch(word.clone());
        }
        label.on_hover_ui_at_pointer(|ui| {
            ui.horizontal_wrapped(|ui| {
                variables::color_of(&word.text, &value).into_iter().for_each(|color| _ = widgets::swatch(ui, color));
                ui.monospace(format!("{} = {}", word.text, text::data(&value, 600)));
            });
            ui.label(egui::RichText::new("Double-click to watch it.").small().weak());
        });
    }
    session.cursor = shown.clicked.map(line_at).or(session.cursor);
    if let Some(row) = shown.gutter_clicked {
        session.toggle_breakpoint(line_at(row), debugging);
        ui.request_repaint();
    }
    let has_cursor = shown.rows.iter().any(|(row, ..)| session.cursor == Some(line_at(*row)));
    session.view = Some(View { id, height, has_cursor });
    ui.shrink_clip_rect(area);
    for (row, gutter, rest) in shown.rows {
        let (line, width) = (line_at(row), ui.painter().layout_job(session.texts[&file].layout(row, colors)).size().x);
        show_margin(ui, rest.rect.with_min_x(gutter.rect.right() + width + 28.0), line, session, commands);
        gutter.union(rest).context_menu(|ui| {
            if ui.button("Run to this line").clicked() {
                session.run_to(line, Direction::Forwards, debugging);
            }
            if ui.button("Break here if…").clicked() {
                let has_one = conditions.contains_key(&line);
                details.edit_condition(if has_one { Some(line) } else { session.toggle_breakpoint(line, debugging) });
            }
        });
    }
}

fn show_margin(ui: &Ui, mut rect: Rect, line: Line, session: &Session, commands: &Commands) {
    let (colors, painter) = (colors(ui), ui.painter());
    for &index in session.margin.reads.get(&line).into_iter().flatten().take(MOST_READS) {
        // A long line must not push the way to its texel out of sight.
        let read = &session.trace.reads[index].1;
        rect.min.x = rect.min.x.min(ui.clip_rect().right() - 34.0);
        let chip = Rect::from_min_size(rect.min + vec2(0.0, 1.0), vec2(22.0, rect.height() - 2.0));
        let link = ui.interact(chip, ui.make_persistent_id(("texel", index)), Sense::CLICK);
        painter.rect_filled(chip, 4, if link.hovered() { colors.hover } else { colors.control });
        let color = read.flag.map_or(colors.link, |flag| inputs::color_of(flag, ui));
        widgets::paint_icon(painter, chip.center(), Icon::Image, color);
        let name = format!("Texel that line {} read of {}", line.line, inputs::title(read));
        let link = widgets::named(link, Role::Link, &name).on_hover_cursor(egui::CursorIcon::PointingHand);
        if link.on_hover_text(format!("{}\n{}", inputs::title(read), inputs::explanation(read))).clicked() {
            super::details::follow(read, &session.trace, commands);
        }
        rect.min.x = chip.right() + 6.0;
    }
    if let Some(values) = session.margin.values.get(&line) {
        painter.text(rect.left_center(), Align2::LEFT_CENTER, values, theme::code_font(), colors.weak);
    }
}
