//! Keeps a click where it was made.
//!
//! egui looks for a click's control at the pointer's last place in a pass. When passes are slow, as beside a replay on
//! a software driver, the pointer has often moved on by then.

use egui::{Context, Event, Pos2, RawInput, Ui};

#[derive(Default)]
pub struct Steady {
    /// All from the first real move after a press or a release, which wait for the next pass.
    held: Vec<Event>,
}

impl egui::Plugin for Steady {
    fn debug_name(&self) -> &'static str {
        "steady clicks"
    }

    fn input_hook(&mut self, ctx: &Context, input: &mut RawInput) {
        let events = &mut input.events;
        events.splice(..0, self.held.drain(..));
        // A tremor stays in the pass, or a slow pass would make a long press of a click.
        let (tremor, mut clicked) = (ctx.options(|options| options.input_options.max_click_dist), None::<Pos2>);
        let leaving = events.iter().position(|event| match *event {
            Event::PointerButton { pos, .. } => {
                clicked = Some(pos);
                false
            }
            Event::PointerMoved(pos) => clicked.is_some_and(|clicked| clicked.distance(pos) > tremor),
            Event::PointerGone => clicked.is_some(),
            _ => false,
        });
        self.held = events.split_off(leaving.unwrap_or(events.len()));
    }

    fn on_end_pass(&mut self, ui: &mut Ui) {
        if !self.held.is_empty() {
            ui.request_repaint();
        }
    }
}
