//! Keeps a click where it was made.
//!
//! egui looks for a click's control at the pointer's last place in a pass. When passes are slow, as beside a replay on
//! a software driver, the pointer has often moved on by then.

use egui::{Context, Event, RawInput, Ui};

#[derive(Default)]
pub struct Steady {
    /// All from the first move after a press or a release, which wait for the next pass.
    held: Vec<Event>,
}

impl egui::Plugin for Steady {
    fn debug_name(&self) -> &'static str {
        "steady clicks"
    }

    fn input_hook(&mut self, _: &Context, input: &mut RawInput) {
        let events = &mut input.events;
        events.splice(..0, self.held.drain(..));
        let Some(click) = events.iter().position(|event| matches!(event, Event::PointerButton { .. })) else { return };
        let is_move = |event: &Event| matches!(event, Event::PointerMoved(_) | Event::PointerGone);
        if let Some(distance) = events[click..].iter().position(is_move) {
            self.held = events.split_off(click + distance);
        }
    }

    fn on_end_pass(&mut self, ui: &mut Ui) {
        if !self.held.is_empty() {
            ui.request_repaint();
        }
    }
}
