//! What can be asked of a draw or a dispatch, in the events' context menu and in the inspector.

use crate::gui::command::{Command, Commands};
use crate::gui::dock::Pane;
use crate::gui::document::{Document, Mark, Navigation, Subject};
use crate::gui::widgets::{self, Icon};
use egui::Ui;
use framelight_protocol::{EventKind, EventRef};

/// The event as a mark, if it can be one.
pub fn mark_of(document: &Document, number: u32) -> Option<Mark> {
    let (events, event) = document.event(number)?;
    matches!(event.kind, EventKind::Draw | EventKind::Dispatch).then(|| Mark {
        at: EventRef { frame: events.frame, event: number },
        kind: event.kind,
        title: super::event_title(events.labels(event), events.authors_call(event)),
    })
}

/// The items of an event's menu. It has none unless it is a draw or a dispatch.
pub fn menu(ui: &mut Ui, number: u32, document: &Document, commands: &Commands) {
    if let Some(own) = mark_of(document, number) {
        show(ui, own, true, document, commands);
    }
}

/// On one line, where all but the first two are icons.
pub fn buttons(ui: &mut Ui, number: u32, document: &Document, commands: &Commands) {
    if let Some(own) = mark_of(document, number) {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            ui.spacing_mut().button_padding.x = 5.0;
            show(ui, own, document.is_dump(), document, commands);
        });
    }
}

fn show(ui: &mut Ui, own: Mark, has_room: bool, document: &Document, commands: &Commands) {
    let open = |pane| {
        if document.selection.event != Some(own.at.event) {
            commands.go(Navigation::Event(own.at.event));
        }
        commands.send(Command::Reveal(pane));
    };
    let lesser = if has_room { widgets::button } else { widgets::icon_button };
    if !document.is_dump() {
        let help = "Follow its geometry through clipping, culling and each test, to where it was lost";
        if own.kind == EventKind::Draw
            && widgets::button(ui, Icon::EyeOff, "Why is it invisible?").on_hover_text(help).clicked()
        {
            open(Pane::Visibility);
        }
        let debug = if own.kind == EventKind::Draw { "Debug…" } else { "Debug a thread…" };
        if widgets::button(ui, Icon::Bug, debug).on_hover_text("Step through one run of one of its shaders").clicked() {
            document.debugging.is_choosing.set(true);
            open(Pane::Debugger);
        }
        super::edit::switch(ui, own.at, lesser, document, commands);
        if lesser(ui, Icon::Pencil, "Edit state and values").clicked() {
            open(Pane::Edit);
            commands.send(Command::ShowEditor(Subject::Draw));
        }
    }
    let mark = document.draws.mark.as_ref();
    if let Some(mark) = mark.filter(|mark| mark.kind == own.kind && mark.at != own.at)
        && widgets::button(ui, Icon::GitCompare, "Compare with the mark").on_hover_text(&mark.title).clicked()
    {
        open(Pane::Compare);
    }
    if mark.is_some_and(|mark| mark.at == own.at) {
        if lesser(ui, Icon::FlagOff, "Remove the mark").clicked() {
            commands.go(Navigation::Mark(None));
        }
    } else if lesser(ui, Icon::Flag, "Mark to compare")
        .on_hover_text("Then select another, to list what differs")
        .clicked()
    {
        commands.go(Navigation::Mark(Some(own)));
    }
}
