//! Missing barriers and invalid calls, grouped by their rule.

use crate::gui::command::{Command, Commands};
use crate::gui::dock::Pane;
use crate::gui::document::{Document, Navigation};
use crate::gui::theme::{self, Colors, colors};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Color32, Label, RichText, Ui};
use framelight_protocol::{Culprit, EventRef, Finding, Severity, Validation};
use std::collections::{HashMap, HashSet};

/// How many findings the inspector spells out for one event.
const MOST_OF_AN_EVENT: usize = 2;

#[derive(Default)]
pub struct Panel {
    /// By group, which of its findings is shown.
    shown: HashMap<usize, usize>,
    /// The groups whose message from the layer is open.
    opened: HashSet<usize>,
}

pub fn look_of(severity: Severity, colors: &Colors) -> (Icon, Color32) {
    match severity {
        Severity::Error => (Icon::OctagonAlert, colors.bad),
        Severity::Warning => (Icon::TriangleAlert, colors.warning),
    }
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        let findings = &document.findings;
        if !findings.is_wanted.replace(true) {
            ui.request_repaint();
        }
        let Some(validation) = super::answer(ui, &findings.query, "missing barriers and invalid calls", commands)
        else {
            return;
        };
        widgets::toolbar(ui, |ui| show_verdict(ui, validation, &findings.groups));
        egui::ScrollArea::vertical().id_salt("findings").auto_shrink(false).show(ui, |ui| {
            for (number, group) in findings.groups.iter().enumerate() {
                ui.push_id(number, |ui| {
                    widgets::padded(ui, |ui| self.show_group(ui, number, (group, validation), document, commands))
                });
                ui.separator();
            }
            widgets::padded(ui, |ui| {
                let layer = format!("Every frame was checked by the Khronos validation layer {}.", validation.layer);
                for note in std::iter::once(&layer).chain(&validation.notes) {
                    ui.add(Label::new(RichText::new(note).small().weak()).wrap());
                }
            });
        });
    }

    fn show_group(
        &mut self,
        ui: &mut Ui,
        number: usize,
        (members, validation): (&[usize], &Validation),
        document: &Document,
        commands: &Commands,
    ) {
        ui.spacing_mut().item_spacing.y = 3.0;
        ui.spacing_mut().interact_size.y = 0.0;
        let selected = document.selection.event.map(|event| EventRef { frame: document.selection.frame, event });
        let of_selected = selected.map_or([].as_slice(), |at| document.findings.at(at));
        let member = |index: usize| validation.findings.get(*members.get(index)?);
        let is_here = |&index: &usize| {
            member(index).and_then(|it| it.call.at).is_some_and(|at| at.frame == document.selection.frame)
        };
        let shown = self.shown.entry(number).or_insert_with(|| (0..members.len()).find(is_here).unwrap_or(0));
        if members.get(*shown).is_none_or(|position| of_selected.binary_search(position).is_err()) {
            *shown = of_selected.iter().find_map(|position| members.binary_search(position).ok()).unwrap_or(*shown);
        }
        let Some(finding) = member(*shown) else { return };
        show_title(ui, finding);
        ui.add(Label::new(&finding.text).wrap().selectable(true));
        show_links(ui, finding, document, commands);
        ui.horizontal_wrapped(|ui| {
            if members.len() > 1 {
                ui.weak(format!("{} of {}", *shown + 1, members.len()));
                for (name, step) in [("Previous", members.len() - 1), ("Next", 1)] {
                    if ui.link(name).clicked() {
                        *shown = (*shown + step) % members.len();
                        member(*shown).and_then(|it| it.call.at).into_iter().for_each(|at| go_to(at, commands));
                    }
                }
                ui.weak("·");
            }
            let is_open = self.opened.contains(&number);
            if ui.link(if is_open { "Hide the layer's text" } else { "Show the layer's text" }).clicked() {
                self.opened = &self.opened ^ &[number].into();
            }
        });
        if self.opened.contains(&number) {
            let text = RichText::new(format!("{}\n{}", finding.id, finding.message)).font(theme::code_font());
            ui.add(Label::new(text.color(colors(ui).weak)).wrap().selectable(true));
        }
    }
}

/// For the inspector.
pub fn show_of_event(ui: &mut Ui, at: EventRef, document: &Document, commands: &Commands) {
    let findings: Vec<_> = document.findings.of_event(at).collect();
    for finding in findings.iter().take(MOST_OF_AN_EVENT) {
        let (icon, tint) = look_of(finding.severity, colors(ui));
        let text = match finding.call.at.filter(|other| *other != at) {
            Some(other) => format!("{} at event {} races with this", finding.call.name, other.event),
            None => finding.title(),
        };
        ui.horizontal(|ui| {
            ui.label(widgets::icon(icon).color(tint));
            let label = Label::new(RichText::new(text).color(tint)).truncate().sense(egui::Sense::CLICK);
            if ui.add(label).on_hover_text(&finding.text).on_hover_cursor(egui::CursorIcon::PointingHand).clicked() {
                commands.send(Command::Reveal(Pane::Validation));
            }
        });
    }
    if findings.len() > MOST_OF_AN_EVENT {
        ui.weak(format!("and {} more, under Validation", findings.len() - MOST_OF_AN_EVENT));
    }
}

fn show_verdict(ui: &mut Ui, validation: &Validation, groups: &[Vec<usize>]) {
    if validation.findings.is_empty() {
        ui.label(widgets::icon(Icon::ShieldCheck).color(colors(ui).good));
        ui.label(widgets::bold(ui, "No hazards and no invalid calls"));
    }
    for (severity, noun) in [(Severity::Error, "error"), (Severity::Warning, "warning")] {
        let severity_of = |group: &[usize]| Some(validation.findings.get(*group.first()?)?.severity);
        let count: usize = groups.iter().filter(|group| severity_of(group) == Some(severity)).map(Vec::len).sum();
        if count > 0 {
            widgets::badge(ui, look_of(severity, colors(ui)).1, &words::count(count, noun));
        }
    }
}

fn show_title(ui: &mut Ui, finding: &Finding) {
    let (icon, tint) = look_of(finding.severity, colors(ui));
    ui.horizontal_wrapped(|ui| {
        ui.label(widgets::icon(icon).color(tint));
        ui.label(widgets::bold(ui, finding.title())).on_hover_text(&finding.id);
    });
}

fn show_links(ui: &mut Ui, finding: &Finding, document: &Document, commands: &Commands) {
    let show = |ui: &mut Ui, Culprit { at, name }: &Culprit| {
        let Some(at) = *at else {
            ui.weak("Before the capture");
            return;
        };
        let frame =
            if at.frame == document.selection.frame { String::new() } else { format!(" of frame {}", at.frame) };
        if ui.link(format!("{} at {}{frame}", words::short_call(name), at.event)).clicked() {
            go_to(at, commands);
        }
    };
    ui.horizontal_wrapped(|ui| {
        show(ui, &finding.call);
        if let Some(earlier) = &finding.earlier {
            ui.weak("after");
            show(ui, earlier);
        }
        if let Some(resource) = &finding.resource {
            ui.weak("on");
            if ui.link(words::link(resource)).clicked() {
                commands.go(Navigation::Resource(resource.id));
            }
        }
    });
}

fn go_to(EventRef { frame, event }: EventRef, commands: &Commands) {
    commands.go(Navigation::EventOf { frame, event });
}
