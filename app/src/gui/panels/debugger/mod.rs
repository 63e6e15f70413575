//! One invocation's run: its source and controls in one panel, and its variables in another.

mod choice;
mod controls;
mod details;
mod margin;
mod remarks;
mod session;
mod source;
mod variables;

pub use source::breakpoint_mark;

use crate::gui::command::{Command, Commands};
use crate::gui::document::Document;
use crate::gui::theme::colors;
use crate::gui::widgets::{self, Icon};
use egui::{Frame, Ui};
use framelight_protocol::Start;
use session::Session;
use std::sync::Arc;

#[derive(Default)]
pub struct Panel {
    session: Option<Session>,
    choice: choice::Choice,
    details: details::Details,
    variables: variables::Tree,
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        self.follow(document);
        let query = &document.debugging.trace;
        if self.session.is_none() || document.debugging.is_choosing.get() {
            self.choice.show(ui, document, commands);
        }
        let Some(session) = self.session.as_mut().filter(|_| !query.is_pending()) else {
            return show_nothing(ui, document, commands);
        };
        controls::show(ui, session, document, commands);
        document.debugging.position.set(session.stepper.position());
        let height = ui.available_height();
        let details = egui::Panel::bottom("debugger details").frame(Frame::NONE).resizable(true).default_size(130.0);
        details.size_range(34.0..=(height - 60.0).max(34.0)).show(ui, |ui| {
            self.details.show(ui, session, document, commands);
        });
        let room = ui.available_rect_before_wrap();
        let (above, below) = room.split_top_bottom_at_y((room.bottom() - session.remarks_height).max(room.top()));
        let mut part = |name: &str, rect| {
            let mut part = ui.new_child(egui::UiBuilder::new().scope_id(ui.scope_id().with(name)).max_rect(rect));
            part.shrink_clip_rect(rect);
            part
        };
        let (mut above, mut below) = (part("source", above), part("remarks", below));
        source::show(&mut above, session, &mut self.details, &mut self.variables, document, commands);
        remarks::show(&mut below, session, document, commands);
        // Their height is known only once they are laid out.
        let height = below.min_rect().height().round();
        if std::mem::replace(&mut session.remarks_height, height) != height {
            ui.request_repaint();
        }
        ui.take_available_space();
        if session.must_reveal {
            ui.request_repaint();
        }
    }

    pub fn show_variables(&mut self, ui: &mut Ui, document: &Document) {
        self.follow(document);
        match self.session.as_ref().filter(|_| !document.debugging.trace.is_pending()) {
            Some(session) => self.variables.show(ui, session),
            None => {
                let remedy = "The variables and watches of the invocation in Debugger appear here.";
                widgets::empty_state(ui, Icon::Variable, "No shader is being debugged", remedy);
            }
        }
    }

    fn follow(&mut self, document: &Document) {
        let debugging = &document.debugging;
        if debugging.trace.is_pending() {
            return;
        }
        let goal = debugging.goal.take();
        let Some(trace) = debugging.trace.current() else {
            // A search that finds no other invocation leaves this one open.
            let searched = match debugging.wanted {
                Some((_, Start::Reaching { shader, .. })) => Some(shader),
                _ => None,
            };
            self.session.take_if(|session| Some(session.trace.source.shader) != searched);

            return;
        };
        let is_new = self.session.as_ref().is_none_or(|session| !Arc::ptr_eq(&session.trace, trace));
        if is_new {
            self.session = Some(Session::new(trace.clone()));
            debugging.is_choosing.set(false);
            debugging.remark.borrow_mut().take_if(|_| goal.is_none());
            self.choice.stage = document.shader(trace.source.shader).map(|it| it.stage.clone()).unwrap_or_default();
        }
        if let Some(session) = self.session.as_mut().filter(|_| is_new || goal.is_some()) {
            let mut breakpoints = debugging.breakpoints(trace.source.shader);
            breakpoints.retain(|breakpoint| goal.is_none_or(|goal| goal == breakpoint.line));
            session.begin(&breakpoints);
        }
    }
}

fn show_nothing(ui: &mut Ui, document: &Document, commands: &Commands) {
    let query = &document.debugging.trace;
    match (query.error(), &document.debugging.wanted) {
        (Some(error), _) => widgets::padded(ui, |ui| {
            widgets::banner(ui, colors(ui).bad, Icon::CircleAlert, &format!("Cannot debug that. {error}"));
            if widgets::button(ui, Icon::RotateCw, "Try again").clicked() {
                commands.send(Command::Replay);
            }
        }),
        (None, Some((_, start))) => {
            let is_search = matches!(start, Start::Reaching { .. });
            super::waiting(
                ui,
                if is_search { "Looking for an invocation that gets there…" } else { "Running the shader…" },
            );
            if widgets::padded(ui, |ui| widgets::button(ui, Icon::X, "Stop waiting")).clicked() {
                document.debugging.must_stop.set(true);
            }
        }
        (None, None) => {
            let remedy = "Click a pixel and choose Debug in its history, debug a row in Mesh, select a draw or a \
                dispatch, or set a breakpoint in Shaders.";
            widgets::empty_state(ui, Icon::Bug, "Choose what to debug", remedy);
        }
    }
}
