//! Why one frame took longer than another, largest cause first.

use crate::gui::command::{Command, Commands};
use crate::gui::document::{Document, Explained, Navigation};
use crate::gui::theme::{self, Colors, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Color32, ComboBox, Label, Rect, RichText, Role, Ui, vec2};
use framelight_launch::trust;
use framelight_protocol::{Cause, CauseKind, Explanation, Frame, milliseconds};
use std::path::Path;

const FIGURE_WIDTH: f32 = 84.0;

pub fn show(ui: &mut Ui, document: &Document, commands: &Commands) {
    // It takes replays, so it is asked for only once it is looked at.
    let Some(explained) = &document.explained else {
        return commands.send(Command::Explain(Explained::frame(document.selection.frame)));
    };
    widgets::toolbar(ui, |ui| choose_frames(ui, document, explained, commands));
    egui::ScrollArea::vertical().id_salt("explanation").auto_shrink(false).show(ui, |ui| {
        if document.info.summary.frames.len() == 1 && explained.other.is_none() {
            let remedy = "This capture holds one frame, so there is none to compare it with. To keep a slow frame \
                          with those before it, launch with a condition on the frame's time.";
            widgets::padded(ui, |ui| widgets::banner(ui, colors(ui).link, Icon::Info, remedy));
        } else if document.explanation.is_pending() {
            super::waiting(ui, "Comparing the two frames…");
        } else if let Some(explanation) = super::answer(ui, &document.explanation, "the explanation", commands) {
            widgets::padded(ui, |ui| show_explanation(ui, explanation, explained, commands));
        }
        widgets::padded(ui, |ui| ui.label(widgets::bold(ui, format!("Hints for frame {}", document.selection.frame))));
        super::hints::list(ui, document, commands);
    });
}

fn choose_frames(ui: &mut Ui, document: &Document, explained: &Explained, commands: &Commands) {
    let frames = &document.info.summary.frames;
    let name = |frame: &Frame| format!("Frame {} · {}", frame.number, milliseconds(frame.duration_ms));
    let mut chosen = explained.clone();
    let shown =
        ComboBox::from_id_salt("explained").selected_text(format!("Frame {}", chosen.frame)).show_ui(ui, |ui| {
            frames.iter().for_each(|frame| _ = ui.selectable_value(&mut chosen.frame, frame.number, name(frame)));
        });
    widgets::named(shown.response, Role::ComboBox, "Frame to explain");
    ui.weak("against");
    let is_first = frames.len() > 1 && frames[0].number == chosen.frame;
    let neighbour = if is_first { "The frame after" } else { "The frame before" };
    let against = chosen.against.map_or(neighbour.into(), |number| format!("Frame {number}"));
    let shown = ComboBox::from_id_salt("against").selected_text(against).show_ui(ui, |ui| {
        let mut choice = (chosen.against, chosen.other.take());
        ui.selectable_value(&mut choice, (None, None), neighbour);
        // Replaying a file runs its shaders, so one that has not been vouched for is not offered.
        let siblings = document.siblings.latest().into_iter().flat_map(|siblings| siblings.iter());
        for sibling in siblings.filter(|sibling| trust::is_trusted(Path::new(&sibling.path))) {
            for frame in sibling.summary.frames.iter().filter(|frame| frame.number == sibling.summary.trigger.frame) {
                let text = format!("{} · in {}", name(frame), words::stem(Path::new(&sibling.path)));
                ui.selectable_value(&mut choice, (Some(frame.number), Some(sibling.path.clone())), text);
            }
        }
        for frame in frames.iter().filter(|frame| frame.number != chosen.frame) {
            ui.selectable_value(&mut choice, (Some(frame.number), None), name(frame));
        }
        (chosen.against, chosen.other) = choice;
    });
    widgets::named(shown.response, Role::ComboBox, "Frame to compare with");
    let selected = document.selection.frame;
    if selected != chosen.frame && ui.button(format!("Explain frame {selected}")).clicked() {
        chosen.frame = selected;
    }
    if chosen.other.is_none() && chosen.against == Some(chosen.frame) {
        chosen.against = None;
    }
    if chosen.frame != explained.frame {
        commands.go(Navigation::Frame(chosen.frame));
    }
    if chosen != *explained {
        commands.send(Command::Explain(chosen));
    }
}

fn show_explanation(ui: &mut Ui, explanation: &Explanation, explained: &Explained, commands: &Commands) {
    ui.spacing_mut().interact_size.y = 0.0;
    ui.label(RichText::new(explanation.headline()).heading().color(colors(ui).strong));
    for frame in [&explanation.frame, &explanation.against] {
        let gpu = frame.gpu_ms.map_or("not timed".into(), milliseconds);
        let [cpu, waits] = [frame.cpu_ms, (frame.duration_ms - frame.cpu_ms).max(0.0)].map(milliseconds);
        ui.weak(format!("Frame {}: CPU {cpu}, waits {waits}; GPU {gpu}", frame.number));
    }
    let largest = explanation.causes.iter().map(|cause| cause.ms.abs()).fold(f64::MIN_POSITIVE, f64::max);
    for cause in &explanation.causes {
        ui.add_space(sizes().gap);
        show_cause(ui, cause, (cause.ms.abs() / largest) as f32, explained, commands);
    }
    ui.add_space(sizes().gap);
    explanation
        .notes
        .iter()
        .for_each(|note| _ = ui.add(Label::new(RichText::new(note).weak()).wrap().selectable(true)));
}

fn show_cause(ui: &mut Ui, cause: &Cause, share: f32, explained: &Explained, commands: &Commands) {
    let (title, color) = look_of(cause.kind, colors(ui));
    ui.horizontal_top(|ui| {
        let (_, rect) = ui.allocate_space(vec2(FIGURE_WIDTH, 18.0));
        let figure = format!("{}{}", if cause.ms < 0.0 { "−" } else { "+" }, milliseconds(cause.ms.abs()));
        widgets::paint_text(ui.painter(), rect, &figure, theme::bold_font(sizes().text), colors(ui).strong);
        let bar = Rect::from_min_size(rect.left_bottom() + vec2(0.0, 4.0), vec2(FIGURE_WIDTH - sizes().margin, 6.0));
        ui.painter().rect_filled(bar, 2, colors(ui).control);
        ui.painter().rect_filled(bar.with_max_x(bar.left() + (bar.width() * share).max(2.0)), 2, color);
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 3.0;
            ui.horizontal(|ui| {
                widgets::badge(ui, color, title).on_hover_text(meaning(cause.kind));
                let Some(at) = cause.at else { return };
                let place = format!("event {} of frame {}", at.event, at.frame);
                match explained.other.as_ref().filter(|_| cause.is_in_other_file) {
                    Some(path) if ui.link(format!("Open {} for {place}", words::stem(Path::new(path)))).clicked() => {
                        commands.send(Command::OpenAt(path.into(), at));
                    }
                    None if ui.link(format!("Go to {place}")).clicked() => {
                        commands.go(Navigation::EventOf { frame: at.frame, event: at.event });
                    }
                    _ => {}
                }
            });
            ui.add(Label::new(&cause.text).wrap().selectable(true));
        });
    });
}

fn look_of(kind: CauseKind, colors: &Colors) -> (&'static str, Color32) {
    match kind {
        CauseKind::Gpu => ("GPU", colors.events.draw),
        CauseKind::Cpu => ("CPU", colors.good),
        CauseKind::Pipeline => ("Pipeline", colors.events.dispatch),
        CauseKind::Upload => ("Upload", colors.events.transfer),
        CauseKind::Allocation => ("Allocation", colors.events.clear),
        CauseKind::Wait => ("Wait", colors.bad),
        CauseKind::Unexplained => ("Unexplained", colors.weak),
    }
}

fn meaning(kind: CauseKind) -> &'static str {
    match kind {
        CauseKind::Gpu => "The GPU had more or dearer work",
        CauseKind::Cpu => "A thread was busy for longer",
        CauseKind::Pipeline => "The driver compiled shaders. Create pipelines ahead of use, or keep a pipeline cache",
        CauseKind::Upload => "More data was copied to the GPU",
        CauseKind::Allocation => "Memory or objects were allocated during the frame",
        CauseKind::Wait => "A thread was blocked in a Vulkan call",
        CauseKind::Unexplained => "What is left of the difference after the other causes",
    }
}
