//! The events that use the selected resource: as a list, as marks on the timeline, and as steps from one to the next.

use super::timeline::{Axis, skip_while};
use crate::gui::command::Commands;
use crate::gui::document::{Costs, Document, Navigation, Uses};
use crate::gui::theme::{Colors, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Color32, Painter, Rect, Ui, pos2};
use framelight_protocol::{EventRef, ResourceDetails, Usage, UseKind};
use std::ops::Range;

/// How tall a mark on the timeline is.
pub const MARK_HEIGHT: f32 = 10.0;

fn tint(kind: UseKind, colors: &Colors) -> Color32 {
    match kind {
        UseKind::Write => colors.bad,
        UseKind::Read => colors.good,
        _ => colors.weak,
    }
}

/// The buttons that go to the use before the selected event, and to the one after, in whatever frame.
pub fn steps(ui: &mut Ui, details: &ResourceDetails, document: &Document, commands: &Commands) {
    let (frame, event) = (document.selection.frame, document.selection.event);
    // With no event selected, they go to the frame's last use and to its first.
    let usage = &details.usage;
    let before =
        usage[..usage.partition_point(|it| it.at < EventRef { frame, event: event.unwrap_or(u32::MAX) })].last();
    let after = usage.get(usage.partition_point(|it| (it.at.frame, Some(it.at.event)) <= (frame, event)));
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

pub fn list(ui: &mut Ui, uses: &Uses, document: &Document, commands: &Commands) {
    let (details, usage) = (&uses.details, uses.in_frame(document.selection.frame));
    widgets::toolbar(ui, |ui| {
        steps(ui, details, document, commands);
        ui.label(widgets::bold(ui, format!("{} in this frame", words::count(usage.len(), "use"))));
        for (kind, noun) in [(UseKind::Write, "write"), (UseKind::Read, "read"), (UseKind::Barrier, "barrier")] {
            let count = uses.of_kind(kind, document.selection.frame).len();
            if count > 0 {
                widgets::badge(ui, tint(kind, colors(ui)), &words::count(count, noun));
            }
        }
        if details.usage.len() > usage.len() {
            ui.weak(format!("{} in others", words::number((details.usage.len() - usage.len()) as f64)));
        }
    });
    let position = usage.partition_point(|usage| Some(usage.at.event) < document.selection.event);
    let selected = usage.get(position).filter(|it| Some(it.at.event) == document.selection.event).map(|_| position);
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
    uses: &'a Uses,
    frame: u64,
) -> Option<&'a Usage> {
    let (timed, pointer) = (&costs.timeline.events, ui.pointer_hover_pos().filter(|_| ui.rect_contains_pointer(lane)));
    let usage = |&(_, position): &(UseKind, usize)| &uses.details.usage[position];
    // An event that is not timed stands where the one before it ends.
    let extent = |usage: &Usage, passed: usize| {
        let last = timed[..passed].last();
        let end = last.map_or(0.0, |last| last.place.start_us + last.place.median_us);
        let start = last.filter(|last| last.event == usage.at.event).map_or(end, |own| own.place.start_us);
        axis.x(start).floor() - 1.0..axis.x(end).ceil() + 1.0
    };
    let place =
        |it: &(UseKind, usize)| extent(usage(it), timed.partition_point(|timed| timed.event <= usage(it).at.event));
    let mut hovered = None;
    // Writes lie above reads, so that neither hides the other.
    let (upper, lower) = lane.split_top_bottom_at_fraction(0.5);
    let others = [UseKind::Create, UseKind::Mention, UseKind::Barrier].map(|kind| (kind, lane));
    for (kind, lane) in others.into_iter().chain([(UseKind::Read, lower), (UseKind::Write, upper)]) {
        let (mut rest, mut ahead) = (uses.of_kind(kind, frame), timed.as_slice());
        if let Some(pointer) = pointer {
            let near = rest[..rest.partition_point(|it| place(it).start - 2.0 <= pointer.x)].last();
            hovered = near.filter(|it| pointer.x < place(it).end + 2.0).map(usage).or(hovered);
        }
        rest = &rest[rest.partition_point(|it| place(it).end < axis.rect.left())..];
        rest = &rest[..rest.partition_point(|it| place(it).start <= axis.rect.right())];
        let mut marks = Vec::<Range<f32>>::new();
        while let [first, later @ ..] = rest {
            ahead = skip_while(ahead, |timed| timed.event <= usage(first).at.event);
            let mark = extent(usage(first), timed.len() - ahead.len());
            // Uses that would only paint over this mark are passed by.
            let covered_to = axis.time(mark.end);
            ahead = skip_while(ahead, |timed| timed.place.start_us + timed.place.median_us < covered_to);
            let next = ahead.first().map_or(u32::MAX, |timed| timed.event);
            rest = skip_while(later, |it| usage(it).at.event < next);
            match marks.last_mut().filter(|last| mark.start <= last.end) {
                Some(last) => last.end = last.end.max(mark.end),
                None => marks.push(mark),
            }
        }
        for Range { start, end } in marks {
            let mark = Rect::from_min_max(pos2(start, lane.top()), pos2(end, lane.bottom() - 1.0));
            painter.rect_filled(mark, 0, tint(kind, colors(ui)));
        }
    }
    hovered
}
