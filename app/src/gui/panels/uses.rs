//! The events that use the selected resource: as a list, as marks on the timeline, and as steps from one to the next.

use super::timeline::axis::{Axis, skip_while};
use crate::gui::command::Commands;
use crate::gui::copy;
use crate::gui::document::{Costs, Document, Navigation, Uses};
use crate::gui::memo::Memo;
use crate::gui::theme::{Colors, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Color32, Painter, Rect, Ui, pos2};
use framelight_protocol::{EventRef, EventTime, ResourceDetails, Usage, UseKind};
use std::ops::Range;
use std::sync::{Arc, Weak};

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
        if let Some(&Usage { at: EventRef { frame, event }, .. }) = widgets::step_button(ui, icon, name, usage) {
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
            let others = format!("{} in others", words::number((details.usage.len() - usage.len()) as f64));
            ui.add(egui::Label::new(egui::RichText::new(others).weak()).extend());
        }
    });
    let position = usage.partition_point(|usage| Some(usage.at.event) < document.selection.event);
    let selected = usage.get(position).filter(|it| Some(it.at.event) == document.selection.event).map(|_| position);
    let table = copy::Table::new(ui, "uses", ["event", "call", "use"], usage.len(), selected, |index| {
        let Usage { at, role, .. } = &usage[index];
        vec![at.event.to_string(), super::title_of_event(document, at.event), role.clone()]
    });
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
        table.offer(&row, index);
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

/// The uses as marks on one timeline.
#[derive(Default)]
pub struct Marks {
    of: Weak<ResourceDetails>,
    stretches: Memo<(Axis, u64), [Vec<Range<f32>>; 5]>,
}

impl Marks {
    const KINDS: [UseKind; 5] = [UseKind::Create, UseKind::Mention, UseKind::Barrier, UseKind::Read, UseKind::Write];

    /// Marks each use in `lane`, and gives the one under the pointer.
    pub fn paint<'a>(
        &mut self,
        ui: &Ui,
        painter: &Painter,
        (axis, lane): (&Axis, Rect),
        costs: &Costs,
        uses: &'a Uses,
        frame: u64,
    ) -> Option<&'a Usage> {
        if self.of.as_ptr() != Arc::as_ptr(&uses.details) {
            *self = Self { of: Arc::downgrade(&uses.details), ..Self::default() };
        }
        let placer = Placer { axis, timed: &costs.timeline.events, usage: &uses.details.usage };
        let work = || Self::KINDS.map(|kind| placer.stretches(uses.of_kind(kind, frame)));
        // Writes lie above reads, so that neither hides the other.
        let (upper, lower) = lane.split_top_bottom_at_fraction(0.5);
        for (kind, stretches) in Self::KINDS.into_iter().zip(self.stretches.get((axis.clone(), frame), work)) {
            let lane = match kind {
                UseKind::Write => upper,
                UseKind::Read => lower,
                _ => lane,
            };
            for x in stretches {
                let mark = Rect::from_min_max(pos2(x.start, lane.top()), pos2(x.end, lane.bottom() - 1.0));
                painter.rect_filled(mark, 0, tint(kind, colors(ui)));
            }
        }
        let pointer = ui.pointer_hover_pos().filter(|_| ui.rect_contains_pointer(lane))?;
        let position = Self::KINDS.iter().rev().find_map(|&kind| placer.near(uses.of_kind(kind, frame), pointer.x))?;
        uses.details.usage.get(position)
    }
}

/// Places uses, which are given as by [`Uses::of_kind`].
struct Placer<'a> {
    axis: &'a Axis,
    timed: &'a [EventTime],
    usage: &'a [Usage],
}

impl Placer<'_> {
    fn event(&self, &(_, position): &(UseKind, usize)) -> u32 {
        self.usage[position].at.event
    }

    /// An event that is not timed stands where the one before it ends. `passed` timed events do not come after it.
    fn extent(&self, event: u32, passed: usize) -> Range<f32> {
        let last = self.timed[..passed].last();
        let end = last.map_or(0.0, |last| last.place.start_us + last.place.median_us);
        let start = last.filter(|last| last.event == event).map_or(end, |own| own.place.start_us);
        self.axis.x(start).floor() - 1.0..self.axis.x(end).ceil() + 1.0
    }

    fn place(&self, it: &(UseKind, usize)) -> Range<f32> {
        self.extent(self.event(it), self.timed.partition_point(|timed| timed.event <= self.event(it)))
    }

    fn near(&self, uses: &[(UseKind, usize)], x: f32) -> Option<usize> {
        let last = uses[..uses.partition_point(|it| self.place(it).start - 2.0 <= x)].last()?;
        (x < self.place(last).end + 2.0).then_some(last.1)
    }

    /// This takes time by the axis's width, not by the number of uses.
    fn stretches(&self, uses: &[(UseKind, usize)]) -> Vec<Range<f32>> {
        let uses = &uses[uses.partition_point(|it| self.place(it).end < self.axis.rect.left())..];
        let mut rest = &uses[..uses.partition_point(|it| self.place(it).start <= self.axis.rect.right())];
        let (mut stretches, mut ahead) = (Vec::<Range<f32>>::new(), self.timed);
        while let [first, later @ ..] = rest {
            ahead = skip_while(ahead, |timed| timed.event <= self.event(first));
            let mark = self.extent(self.event(first), self.timed.len() - ahead.len());
            // Uses that would only paint over this mark are passed by.
            let covered_to = self.axis.time(mark.end);
            ahead = skip_while(ahead, |timed| timed.place.start_us + timed.place.median_us < covered_to);
            let next = ahead.first().map_or(u32::MAX, |timed| timed.event);
            rest = skip_while(later, |it| self.event(it) < next);
            match stretches.last_mut().filter(|last| mark.start <= last.end) {
                Some(last) => last.end = last.end.max(mark.end),
                None => stretches.push(mark),
            }
        }
        stretches
    }
}
