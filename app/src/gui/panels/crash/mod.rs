//! A crash dump's own view: the suspect first, then the fault's addresses and the threads.

mod fault;
mod marks;
mod suspect;

pub use fault::show_destruction;
pub use marks::{Marks, show_no_replay, show_progress};

use super::values::{Toggled, Tree};
use crate::gui::command::Commands;
use crate::gui::document::Document;
use crate::gui::theme::colors;
use crate::gui::widgets::{self, Icon};
use egui::{Label, RichText, Ui};
use framelight_protocol::{Crash, CrashReason, StackOf};

/// With less width than this, the shader goes below the stack.
const TWO_COLUMNS: f32 = 860.0;
const TALLEST_STACK: f32 = 380.0;

#[derive(Default)]
pub struct Panel {
    toggled: Toggled,
    code: suspect::Code,
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        let Some(crash) = &document.info.crash else {
            let remedy = "Tick Crash dump on the launch page to get one when the GPU or the program dies.";
            return widgets::empty_state(ui, Icon::OctagonAlert, "This capture is not a crash dump", remedy);
        };
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            widgets::padded(ui, |ui| show_headline(ui, crash, document, commands));
            let mut tree = Tree { toggled: &mut self.toggled, document, commands };
            if crash.suspects.is_empty() {
                return show_aftermath(ui, &mut tree, crash);
            }
            let Some(found) = super::answer(ui, &document.suspects.suspect, "the suspect", commands) else { return };
            if ui.available_width() < TWO_COLUMNS {
                suspect::show_stack(ui, &mut tree, found);
                self.code.show(ui, &mut tree);
                suspect::show_resources(ui, &mut tree, found);
                return show_aftermath(ui, &mut tree, crash);
            }
            ui.columns_const(|[left, right]| {
                // Columns justify their text.
                left.vertical(|ui| {
                    suspect::show_stack(ui, &mut tree, found);
                    show_aftermath(ui, &mut tree, crash);
                });
                right.vertical(|ui| {
                    self.code.show(ui, &mut tree);
                    suspect::show_resources(ui, &mut tree, found);
                });
            });
        });
    }
}

fn show_headline(ui: &mut Ui, crash: &Crash, document: &Document, commands: &Commands) {
    let text = format!("Crash dump of frame {}. {}", document.info.summary.trigger.frame, crash.text);
    widgets::banner(ui, colors(ui).bad, Icon::OctagonAlert, &text);
    suspect::show_title(ui, crash, document, commands);
    fault::show_likeliest(ui, crash, commands);
    crash.caveats.iter().for_each(|caveat| paragraph(ui, RichText::new(caveat).color(colors(ui).warning)));
    paragraph(ui, RichText::new(crash.way.exactness()).small().weak());
}

fn show_aftermath(ui: &mut Ui, tree: &mut Tree<'_>, crash: &Crash) {
    let (document, commands) = (tree.document, tree.commands);
    section(ui, tree, "Fault addresses", |ui| fault::show(ui, crash, document, commands));
    section(ui, tree, "Threads", |ui| {
        if crash.threads.is_empty() {
            ui.weak("Every thread that had used Vulkan had ended.");
        }
        for thread in &crash.threads {
            let title = format!("{} ({}) was {}", thread.name, thread.id, thread.whereabouts());
            let is_open =
                crash.threads.len() == 1 && (crash.suspects.is_empty() || crash.reason == CrashReason::Signal);
            egui::CollapsingHeader::new(title)
                .id_salt(thread.id)
                .default_open(is_open)
                .show(ui, |ui| show_inner_frames(ui, thread.stack, document, commands));
        }
    });
}

fn section(ui: &mut Ui, tree: &mut Tree<'_>, title: &str, contents: impl FnOnce(&mut Ui)) {
    if tree.heading(ui, title) {
        ui.push_id(title, |ui| widgets::padded(ui, contents));
    }
}

/// A stack that scrolls by itself, so that a deep one does not push the rest out of view.
fn show_inner_frames(ui: &mut Ui, of: StackOf, document: &Document, commands: &Commands) {
    let area = egui::ScrollArea::vertical().id_salt(of).max_height(TALLEST_STACK).min_scrolled_height(TALLEST_STACK);
    area.show(ui, |ui| super::stack::show(ui, of, document, commands));
}

fn paragraph(ui: &mut Ui, text: impl Into<egui::WidgetText>) {
    ui.add(Label::new(text).wrap().selectable(true));
}
