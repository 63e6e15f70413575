//! What there is to say about where a run stands.

use super::session::Session;
use crate::gui::command::Commands;
use crate::gui::document::{Document, Navigation};
use crate::gui::theme::colors;
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Color32, RichText, Ui};
use framelight_protocol::{At, Start};

/// The rest are in the list of alerts.
const MOST_ALERTS: usize = 2;

/// These go below the source, so that its lines stay where they are as they come and go.
pub fn show(ui: &mut Ui, session: &Session, document: &Document, commands: &Commands) {
    let (trace, colors, debugging) = (&session.trace, colors(ui), &document.debugging);
    let say = |ui: &mut Ui, color: Color32, message: &str| {
        ui.label(widgets::icon(Icon::Info).color(color));
        ui.label(RichText::new(words::sentence(message)).color(color));
    };
    let line = |ui: &mut Ui, color, message: &str| widgets::toolbar(ui, |ui| say(ui, color, message));
    let failures = debugging.trace.error().into_iter().chain(trace.recording.cut_short.as_deref());
    failures.for_each(|message| line(ui, colors.bad, message));
    if let Some(output) = trace.outputs.iter().find(|output| output.matches == Some(false)) {
        let message =
            format!("The GPU has another value for {}, so those on the way to it may differ too.", output.name);
        line(ui, colors.bad, &message);
    }
    trace.source.warnings.iter().for_each(|message| line(ui, colors.warning, message));
    let remarks = session.remark.clone().into_iter().chain(debugging.remark.borrow().clone());
    remarks.for_each(|message| line(ui, colors.link, &message));

    let (alerts, position) = (&trace.recording.alerts, session.stepper.position());
    let here = alerts[alerts.partition_point(|alert| (alert.step as usize) < position)..].iter();
    for alert in here.take_while(|alert| alert.step as usize == position).take(MOST_ALERTS) {
        line(ui, colors.warning, &format!("When this line runs: {}", alert.text));
    }
    // The failure of a search has been said above.
    let sought = match debugging.wanted {
        Some((_, Start::Reaching { line, .. })) => line,
        _ => None,
    };
    let is_missed = |line: &_| !session.reached.contains(line) && Some(*line) != sought;
    let conditions = debugging.conditions(trace.source.shader);
    let missed = conditions.keys().copied().filter(is_missed).min_by_key(|line| Some(*line) != session.cursor);
    if let Some(missed) = missed {
        widgets::toolbar(ui, |ui| {
            say(ui, colors.warning, &format!("This invocation does not reach {}.", session.place(missed)));
            if widgets::button(ui, Icon::Search, "Find one that does").clicked() {
                debugging.next_goal.set(Some(missed));
                let start = Start::Reaching { shader: trace.source.shader, line: Some(missed) };
                commands.go(Navigation::Debug(At::event(trace.at.frame, trace.at.event), start));
            }
        });
    }
}
