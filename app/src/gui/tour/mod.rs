//! A tour of the demo, in a bar across the window. It has no answers of its own: it reads those of the panels.

mod steps;

use super::command::{Command, Commands, Page};
use super::document::Document;
use super::theme::{self, colors, sizes};
use super::widgets::{self, Icon};
use egui::{Frame, Label, RichText, Ui};
use std::path::PathBuf;
use steps::{Advice, Step};

#[derive(Default)]
pub struct Tour {
    /// The demo's capture, once it is saved.
    pub capture: Option<PathBuf>,
    step: Step,
    /// The last that there was, which stays while an answer is on its way.
    advice: Option<(String, String)>,
}

impl Tour {
    /// Says whether it goes on. `is_coming` is whether the demo is being captured or opened.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        page: Page,
        document: Option<&Document>,
        is_coming: bool,
        commands: &Commands,
    ) -> bool {
        let document = document.filter(|it| Some(&it.path) == self.capture.as_ref());
        let (button, texts) = match document {
            Some(document) if page == Page::Capture => self.advise(document),
            None if is_coming => {
                let what = "It opens a window for a moment, and three of its frames are captured.";
                (None, ("Running the demo…".into(), what.into()))
            }
            _ => self.way_back(document.is_some()),
        };
        let (colors, is_over) = (colors(ui), self.step == Step::End);
        let frame = Frame::new().fill(colors.accent.gamma_multiply(0.16)).stroke((1.0, colors.accent));
        let bar = |ui: &mut Ui| {
            let (icon, way_out) = if is_over { (Icon::Check, "Finish") } else { (Icon::X, "End the tour") };
            let goes_on = !widgets::button(ui, icon, way_out).clicked();
            if let Some((_, command)) = button.filter(|it| widgets::primary_button(ui, Icon::Compass, it.0).clicked()) {
                commands.send(command);
            }
            ui.with_layout(egui::Layout::top_down(egui::Align::Min), |ui| self.show_texts(ui, texts));
            goes_on
        };
        let row = |ui: &mut Ui| ui.with_layout(egui::Layout::right_to_left(egui::Align::Min), bar).inner;
        frame.corner_radius(sizes().radius).inner_margin(egui::vec2(10.0, 6.0)).show(ui, row).inner
    }

    fn advise(&mut self, document: &Document) -> (Option<(&'static str, Command)>, (String, String)) {
        let (mut button, last_finding) = (None, self.advice.as_ref().map_or("", |advice| &advice.0));
        if let Some((step, Advice { finding, task, show_me })) = self.step.advance(document, last_finding) {
            (self.step, self.advice) = (step, Some((finding, task)));
            button = show_me.map(|command| ("Show me", command));
        }
        let waiting = || ("Replaying the demo's frame…".into(), "The tour begins when its image is there.".into());
        (button, self.advice.clone().unwrap_or_else(waiting))
    }

    fn way_back(&self, is_open: bool) -> (Option<(&'static str, Command)>, (String, String)) {
        let Some(path) = &self.capture else {
            let remedy = "This page says why. Help > About checks the drivers and layers of this machine.";
            return (Some(("Try again", Command::StartTour)), ("The demo was not captured.".into(), remedy.into()));
        };
        let command = if is_open { Command::Show(Page::Capture) } else { Command::Open(path.clone()) };
        let texts = ("The tour is waiting in the demo's capture.".into(), "It goes on where you left it.".into());
        (Some(("Back to the demo", command)), texts)
    }

    fn show_texts(&self, ui: &mut Ui, (finding, task): (String, String)) {
        ui.spacing_mut().item_spacing.y = 2.0;
        let count = match self.step {
            Step::End => String::new(),
            step => format!("{} of {} · ", step as u8 + 1, Step::End as u8),
        };
        let finding = RichText::new(count + &finding).font(theme::bold_font(sizes().text)).color(colors(ui).strong);
        ui.add(Label::new(finding).wrap());
        ui.add(Label::new(task).wrap());
    }
}
