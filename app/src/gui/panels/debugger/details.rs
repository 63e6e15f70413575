//! The lists below the source: the call stack, the outputs, the alerts, the texture reads and the breakpoints.

use super::session::Session;
use crate::gui::command::{Command, Commands};
use crate::gui::copy;
use crate::gui::dock::Pane;
use crate::gui::document::{Document, Navigation};
use crate::gui::panels::{history::inputs, list};
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use crate::stepping::{Expression, text};
use egui::{Color32, Frame, Response, ScrollArea, Ui, vec2};
use framelight_protocol::{Line, Read, Trace};

#[derive(Clone, Copy, Default, PartialEq)]
enum Page {
    #[default]
    Outputs,
    Alerts,
    Textures,
    Breakpoints,
}

#[derive(Default)]
pub struct Details {
    page: Page,
    /// The breakpoint whose condition is about to get the keyboard.
    edited: Option<Line>,
}

impl Page {
    fn purpose(self) -> &'static str {
        match self {
            Self::Outputs => "What this run put out, beside what the GPU gave",
            Self::Alerts => {
                "Where it meets a NaN, an infinity or an undefined value, or reads out of bounds. F8 goes to the next"
            }
            Self::Textures => "Each texel that it read. Click one for that texel's history",
            Self::Breakpoints => "The lines at which Continue stops, each with a condition if you like",
        }
    }
}

impl Details {
    pub fn edit_condition(&mut self, line: Option<Line>) {
        *self = Self { page: Page::Breakpoints, edited: line };
    }

    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, document: &Document, commands: &Commands) {
        let stack = egui::Panel::left("call stack").frame(Frame::NONE).resizable(true).default_size(190.0);
        stack.size_range(90.0..=420.0).show(ui, |ui| show_stack(ui, session));
        let trace = session.trace.clone();
        let pages = [
            (Page::Outputs, "Outputs", trace.outputs.len()),
            (Page::Alerts, "Alerts", trace.recording.alerts.len()),
            (Page::Textures, "Textures", trace.reads.len()),
            (Page::Breakpoints, "Breakpoints", document.debugging.conditions(trace.source.shader).len()),
        ];
        egui::CentralPanel::no_frame().show(ui, |ui| {
            widgets::toolbar(ui, |ui| {
                for (page, title, count) in pages {
                    let title = egui::RichText::new(format!("{title} ({count})"));
                    let title = if page == Page::Alerts && count > 0 { title.color(colors(ui).warning) } else { title };
                    ui.selectable_value(&mut self.page, page, title).on_hover_text(page.purpose());
                }
            });
            match self.page {
                Page::Outputs => show_outputs(ui, &trace),
                Page::Alerts => show_alerts(ui, session),
                Page::Textures => show_reads(ui, session, commands),
                Page::Breakpoints => self.show_breakpoints(ui, session, document),
            }
        });
    }

    fn show_breakpoints(&mut self, ui: &mut Ui, session: &mut Session, document: &Document) {
        let mut conditions = document.debugging.conditions(session.trace.source.shader);
        if conditions.is_empty() {
            return say(ui, "Click beside a line's number to set one, or press F9.");
        }
        let show_one = |ui: &mut Ui, line: Line, condition: &mut String, session: &mut Session, is_edited: bool| {
            let place = session.place(line);
            let is_kept = !widgets::icon_button(ui, Icon::X, &format!("Remove the breakpoint at {place}")).clicked();
            if ui.link(words::title(&place)).clicked() {
                session.show_line(line);
            }
            let field = widgets::text_field(ui, &format!("Condition at {place}"), condition, "Only if…", 220.0);
            if is_edited {
                field.request_focus();
            }
            if let Some(error) = condition.parse::<Expression>().err().filter(|_| !condition.trim().is_empty()) {
                ui.add(egui::Label::new(egui::RichText::new(error.to_string()).color(colors(ui).bad)).truncate());
            } else if !session.reached.contains(&line) {
                ui.weak("not reached");
            }
            is_kept
        };
        ScrollArea::vertical().id_salt("breakpoints").auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
            widgets::padded(ui, |ui| {
                conditions.retain(|&line, condition| {
                    let is_edited = self.edited.take_if(|edited| *edited == line).is_some();
                    ui.horizontal(|ui| show_one(ui, line, condition, session, is_edited)).inner
                });
            });
        });
    }
}

fn say(ui: &mut Ui, message: &str) {
    widgets::padded(ui, |ui| ui.weak(message));
}

/// Pieces of text, one after another.
fn row(ui: &mut Ui, parts: &[(&str, Color32)], is_selected: bool) -> Response {
    let name = parts.iter().map(|part| part.0).collect::<Vec<_>>().join(" ");
    let row = widgets::row(ui, sizes().row, &name, is_selected);
    let mut rect = row.rect.shrink2(vec2(sizes().margin, 0.0));
    for &(words, color) in parts {
        rect.min.x = widgets::paint_text(ui.painter(), rect, words, theme::text_font(), color) + sizes().margin;
    }
    row
}

fn show_stack(ui: &mut Ui, session: &mut Session) {
    widgets::toolbar(ui, |ui| ui.label(widgets::bold(ui, "Call stack")));
    let (stack, colors) = (session.stepper.stack(), colors(ui));
    let cells: Vec<_> =
        stack.iter().map(|it| vec![session.stepper.function(*it).into(), session.place(it.line)]).collect();
    let table =
        copy::Table::new(ui, "calls", ["function", "place"], cells.len(), Some(session.depth), |at| cells[at].clone());
    list(ui, "call stack", sizes().row, cells.len(), |ui, depth| {
        let row =
            row(ui, &[(&cells[depth][0], colors.strong), (&cells[depth][1], colors.weak)], depth == session.depth);
        table.offer(&row, depth);
        if row.clicked() {
            session.look_at(depth);
        }
    });
}

fn show_outputs(ui: &mut Ui, trace: &Trace) {
    let colors = colors(ui);
    ScrollArea::vertical().id_salt("outputs").auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let (mut outputs, matching): (Vec<_>, Vec<_>) = trace.outputs.iter().partition(|it| it.matches == Some(false));
        outputs.extend(matching);
        let table = copy::Table::new(ui, "outputs", ["output", "debugger", "GPU"], outputs.len(), None, |index| {
            let (output, exact) = (outputs[index], |value| text::data(value, usize::MAX));
            vec![output.name.clone(), exact(&output.value), output.replayed.as_ref().map(exact).unwrap_or_default()]
        });
        for (index, output) in outputs.iter().enumerate() {
            // A thread may store thousands of values.
            if !ui.is_rect_visible(egui::Rect::from_min_size(ui.cursor().min, vec2(1.0, sizes().row))) {
                ui.add_space(sizes().row);
                continue;
            }
            let replayed = |words: fn(&_, usize) -> String| output.replayed.as_ref().map(|value| words(value, 300));
            let (verdict, color) = match output.matches {
                Some(true) if output.leeway.is_some() => {
                    (format!("near the GPU's {}", replayed(text::rounded).unwrap_or_default()), colors.good)
                }
                Some(true) => ("as on the GPU".into(), colors.good),
                Some(false) => {
                    (format!("but the GPU gave {}", replayed(text::rounded).unwrap_or_default()), colors.bad)
                }
                None => ("not compared".into(), colors.weak),
            };
            let value = text::rounded(&output.value, 60);
            let row = row(ui, &[(&output.name, colors.strong), (&value, colors.text), (&verdict, color)], false);
            table.offer(&row, index);
            row.on_hover_ui(|ui| {
                let replayed = replayed(text::data).unwrap_or("not known".into());
                ui.monospace(format!("Debugger {}\nGPU      {replayed}", text::data(&output.value, 300)));
                output.leeway.iter().for_each(|reason| _ = ui.weak(words::sentence(reason)));
            });
        }
        if trace.recording.was_discarded {
            say(ui, "The fragment is discarded.");
        }
        trace.notes.iter().for_each(|note| say(ui, &words::sentence(note)));
    });
}

fn place_of(session: &Session, step: u32) -> String {
    let line = session.trace.recording.steps.get(step as usize).map(|step| session.place(step.line));
    words::title(&line.unwrap_or("the end".into()))
}

fn show_alerts(ui: &mut Ui, session: &mut Session) {
    let (trace, colors) = (session.trace.clone(), colors(ui));
    if trace.recording.alerts.is_empty() {
        return say(ui, "This invocation meets no NaN, infinity or undefined value, and reads nothing out of bounds.");
    }
    let (alerts, mut sought) = (&trace.recording.alerts, None);
    let table = copy::Table::new(ui, "alerts", ["place", "kind", "alert"], alerts.len(), None, |index| {
        let alert = &alerts[index];
        vec![place_of(session, alert.step), text::alert(alert.kind).1.into(), alert.text.clone()]
    });
    list(ui, "alerts", sizes().row, alerts.len(), |ui, index| {
        let alert = &alerts[index];
        let (place, step) = (place_of(session, alert.step), alert.step as usize);
        let parts = [(&*place, colors.link), (text::alert(alert.kind).1, colors.warning), (&*alert.text, colors.text)];
        let row = row(ui, &parts, step == session.stepper.position()).on_hover_text(&alert.text);
        table.offer(&row, index);
        sought = sought.or(row.clicked().then_some(step));
    });
    drop(table);
    sought.into_iter().for_each(|step| session.seek(step));
}

fn show_reads(ui: &mut Ui, session: &Session, commands: &Commands) {
    let (trace, colors) = (&session.trace, colors(ui));
    if trace.reads.is_empty() {
        return say(ui, "This invocation reads no texture.");
    }
    let table = copy::Table::new(ui, "reads", ["place", "texture", "value"], trace.reads.len(), None, |index| {
        let (step, read) = &trace.reads[index];
        let value = read.value.map(|it| words::exact_color(it.padded, it.count.into()));
        vec![place_of(session, *step), inputs::title(read), value.unwrap_or_default()]
    });
    list(ui, "reads", sizes().row, trace.reads.len(), |ui, index| {
        let (step, read) = &trace.reads[index];
        let (place, title) = (place_of(session, *step), inputs::title(read));
        let value = read.value.map(inputs::components).unwrap_or_default();
        let color = read.flag.map_or(colors.text, |flag| inputs::color_of(flag, ui));
        let parts = [(&*place, colors.weak), (&*title, colors.link), (&*value, color)];
        let row = row(ui, &parts, *step as usize == session.stepper.position());
        table.offer(&row, index);
        if row.on_hover_text(inputs::explanation(read)).clicked() {
            follow(read, trace, commands);
        }
    });
}

/// Goes to the history of the texel, in the frame that was debugged.
pub fn follow(read: &Read, trace: &Trace, commands: &Commands) {
    commands.go(Navigation::Frame(trace.at.frame));
    inputs::follow(read, trace.at.event, commands);
    commands.send(Command::Reveal(Pane::History));
}
