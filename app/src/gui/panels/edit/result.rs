//! The edits in force, and what they do to the image and to the frame's time.

use crate::gui::command::{Command, Commands};
use crate::gui::document::{Change, Document, Navigation};
use crate::gui::panels::{self, diff::pictures::Pictures};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::Ui;
use framelight_protocol::{EventRef, FrameEdit};

#[derive(Default)]
pub struct View {
    pictures: Pictures,
}

impl View {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        let editing = &document.editing;
        let queries = [&editing.before, &editing.after].map(|shown| {
            shown.is_in_view.set(true);
            &shown.query
        });
        editing.timeline_before.is_in_view.set(true);
        widgets::toolbar(ui, |ui| {
            for edit in &editing.applied {
                let title = title(edit, document);
                let chip = ui.add(egui::Button::new((title.as_str(), widgets::icon(Icon::X))).truncate());
                if widgets::named(chip, egui::Role::Button, &format!("Revert: {title}"))
                    .on_hover_text("Revert this")
                    .clicked()
                {
                    commands.send(Command::Edit(Change::Revert(edit.clone())));
                }
            }
            let mut follows = editing.follows_selection.get();
            ui.checkbox(&mut follows, "At the selected event").on_hover_text("Otherwise, at the end of the frame");
            editing.follows_selection.set(follows);
            if let (Some(before), Some(after)) = (editing.timeline_before.query.current(), document.timeline.current())
            {
                let [before, after] = [before, after].map(|timeline| words::duration(timeline.total.median_us));
                ui.weak(format!("GPU time {before} before, {after} after"));
            }
        });
        let Some((image, _)) = document.compared_image() else {
            let remedy = "Select an event that draws, and tick \"At the selected event\".";
            return widgets::empty_state(ui, Icon::Image, "There is no image to compare", remedy);
        };
        if let Some(failed) = queries.into_iter().find(|query| query.error().is_some()) {
            panels::answer(ui, failed, "the images", commands);
            return;
        }
        let images = queries[0].latest().zip(queries[1].latest());
        let Some((before, after)) = images.filter(|(a, b)| (a.image.id, a.subresource) == (b.image.id, b.subresource))
        else {
            return panels::waiting(ui, "Replaying with the edits…");
        };
        let state = if queries[1].is_pending() { "replaying…".into() } else { words::link(&image.image) };
        let captions = ["Before".into(), format!("After · {state}")];
        if let Some((_, pixel)) = self.pictures.show_pair(ui, [before, after], captions, None) {
            if !editing.follows_selection.get() {
                commands.go(Navigation::Image(image));
            }
            commands.go(Navigation::Pixel(pixel));
        }
    }
}

fn title(edit: &FrameEdit, document: &Document) -> String {
    let event = |at: &EventRef| match at.frame == document.selection.frame {
        true => format!("Event {}", at.event),
        false => format!("Frame {}, event {}", at.frame, at.event),
    };
    match edit {
        FrameEdit::Shader { shader, .. } => {
            document.shader(*shader).map_or_else(|| format!("Shader {shader}"), words::shader)
        }
        FrameEdit::Skip { at } => format!("{} off", event(at)),
        FrameEdit::Set { at, name, value } if value.len() > 24 => format!("{}: {name}", event(at)),
        FrameEdit::Set { at, name, value } => format!("{}: {name} = {value}", event(at)),
    }
}
