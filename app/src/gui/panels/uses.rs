//! The events that use the selected resource: as a list, as marks on the timeline, and as steps from one to the next.

use super::timeline::Axis;
use crate::gui::command::Commands;
use crate::gui::document::{Costs, Document, Navigation};
use crate::gui::theme::{Colors, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Color32, Painter, Rect, Ui, pos2};
use framelight_protocol::{EventRef, ResourceDetails, Usage, UseKind};

/// How tall a mark on the timeline is.
pub const MARK_HEIGHT: f32 = 10.0;

fn tint(kind: UseKind, colors: &Colors) -> Color32 {
    match kind {
        UseKind::Write => colors.bad,
        UseKind::Read => colors.good,
        _ => colors.weak,
    }
}

pub fn in_frame(details: &ResourceDetails, frame: u64) -> &[Usage] {
    let usage = &details.usage[details.usage.partition_point(|usage| usage.at.frame < frame)..];
    &usage[..usage.partition_point(|usage| usage.at.frame == frame)]
}

/// The buttons that go to the use before the selected event, and to the one after, in whatever frame.
pub fn steps(ui: &mut Ui, details: &ResourceDetails, document: &Document, commands: &Commands) {
    let (frame, event) = (document.selection.frame, document.selection.event);
    // With no event selected, they go to the frame's last use and to its first.
    let before = details.usage.iter().rfind(|it| it.at < EventRef { frame, event: event.unwrap_or(u32::MAX) });
    let after = details.usage.iter().find(|it| (it.at.frame, Some(it.at.event)) > (frame, event));
    let mut buttons = [(Icon::ChevronLeft, "Previous use", before), (Icon::ChevronRight, "Next use", after)];
    if ui.layout().prefer_right_to_left() {
        buttons.reverse();
    }
    for (icon, name, usage) in buttons {
        let button = ui.add_enabled_ui(usage.is_some(), |ui| widgets::icon_button(ui, icon, name)).inner;
        if let Some(&Usage { at: EventRef { frame, event }, .. }) = usage.filter(|_| button.clicked()) {
            commands.go(Navigation::EventOf { frame, event });
        }
    }
}

pub fn list(ui: &mut Ui, details: &ResourceDetails, document: &Document, commands: &Commands) {
    let usage = in_frame(details, document.selection.frame);
    widgets::toolbar(ui, |ui| {
        steps(ui, details, document, commands);
        ui.label(widgets::bold(ui, format!("{} in this frame", words::count(usage.len(), "use"))));
        for (kind, noun) in [(UseKind::Write, "write"), (UseKind::Read, "read"), (UseKind::Barrier, "barrier")] {
            let count = usage.iter().filter(|usage| usage.kind == kind).count();
            if count > 0 {
                widgets::badge(ui, tint(kind, colors(ui)), &words::count(count, noun));
            }
        }
        if details.usage.len() > usage.len() {
            ui.weak(format!("{} in others", words::number((details.usage.len() - usage.len()) as f64)));
        }
    });
    let selected = usage.iter().position(|usage| Some(usage.at.event) == document.selection.event);
    super::list_showing(ui, "usage", sizes().row, usage.len(), selected, |ui, index| {
        let usage = &usage[index];
        let remark = match usage.kind {
            UseKind::Write => format!("{}, writes", usage.role),
            UseKind::Mention => "names it".into(),
            _ => usage.role.clone(),
        };
        let row = super::event_row(ui, document, usage.at.event, &remark);
        let edge = row.rect.with_max_x(row.rect.left() + 3.0).shrink2(egui::vec2(0.0, 2.0));
        ui.painter().rect_filled(edge, 1, tint(usage.kind, colors(ui)));
        if row.clicked() {
            commands.go(Navigation::Event(usage.at.event));
        }
    });
}

/// Says whose uses the timeline marks. It is laid out from the right.
pub fn legend(ui: &mut Ui, document: &Document, commands: &Commands) {
    let Some(details) = document.details.current() else { return };
    steps(ui, details, document, commands);
    let link = &details.resource.link;
    let key = "Marked below: writes in red, reads in green, barriers and other calls in grey";
    if ui.link(format!("Uses of {}", words::link(link))).on_hover_text(key).clicked() {
        commands.go(Navigation::Resource(link.id));
    }
}

/// Marks each use in `lane`, and gives the one under the pointer.
pub fn paint_marks<'a>(
    ui: &Ui,
    painter: &Painter,
    (axis, lane): (&Axis, Rect),
    costs: &Costs,
    usage: &'a [Usage],
) -> Option<&'a Usage> {
    let (timed, pointer) = (&costs.timeline.events, ui.pointer_hover_pos().filter(|_| ui.rect_contains_pointer(lane)));
    let mut hovered = None;
    // Writes lie above reads, so that neither hides the other.
    let (upper, lower) = lane.split_top_bottom_at_fraction(0.5);
    for (pass, lane) in [(None, lane), (Some(UseKind::Read), lower), (Some(UseKind::Write), upper)] {
        let mut painted_to = f32::MIN;
        let is_access = |kind| matches!(kind, UseKind::Read | UseKind::Write);
        for usage in usage.iter().filter(|usage| Some(usage.kind).filter(|kind| is_access(*kind)) == pass) {
            // An event that is not timed stands where the one before it ends.
            let last = timed[..timed.partition_point(|timed| timed.event <= usage.at.event)].last();
            let end = last.map_or(0.0, |last| last.place.start_us + last.place.median_us);
            let start = last.filter(|last| last.event == usage.at.event).map_or(end, |own| own.place.start_us);
            let (left, right) = (axis.x(start).floor() - 1.0, axis.x(end).ceil() + 1.0);
            if pointer.is_some_and(|pointer| (left - 2.0..right + 2.0).contains(&pointer.x)) {
                hovered = Some(usage);
            }
            if right > painted_to {
                let mark = Rect::from_min_max(pos2(left.max(painted_to), lane.top()), pos2(right, lane.bottom() - 1.0));
                painter.rect_filled(mark, 0, tint(usage.kind, colors(ui)));
                painted_to = right;
            }
        }
    }
    hovered
}
