//! What other panels show of a dump.

use crate::gui::document::Document;
use crate::gui::theme::{self, Colors, colors};
use crate::gui::widgets::{self, Icon};
use egui::{Align2, Color32, Rect, RichText, Ui, vec2};
use framelight_protocol::{Crash, EventProgress, EventRef, Events, Inspection};
use std::ops::Range;

/// How far a row of the event tree had got.
#[derive(Clone, Copy)]
pub struct Marks {
    progress: EventProgress,
    is_suspect: bool,
}

impl Marks {
    /// The room that they take in a row.
    pub const WIDTH: f32 = 84.0;

    /// `None` unless it is a dump.
    pub fn of(document: &Document, events: &Events, covered: Range<u32>) -> Option<Self> {
        let crash = document.info.crash.as_ref()?;
        let progress = |number: u32| events.events.get(number as usize)?.progress;
        let (first, last) = (progress(covered.start)?, progress(covered.end.checked_sub(1)?)?);
        let is_suspect = covered.len() == 1
            && first != EventProgress::Finished
            && crash.suspects_event(EventRef { frame: events.frame, event: covered.start });
        Some(Self { progress: if first == last { first } else { EventProgress::Running }, is_suspect })
    }

    pub fn in_words(self) -> String {
        format!("{}{}", self.progress.in_words(), if self.is_suspect { ", suspect" } else { "" })
    }

    fn look(self, colors: &Colors) -> (Icon, Color32) {
        match self.progress {
            _ if self.is_suspect => (Icon::OctagonAlert, colors.bad),
            EventProgress::Finished => (Icon::Check, colors.good),
            EventProgress::Running => (Icon::Play, colors.warning),
            EventProgress::NotStarted => (Icon::CircleDashed, colors.weak),
        }
    }

    /// At the right of a row.
    pub fn paint(self, ui: &Ui, row: Rect) {
        let (icon, color) = self.look(colors(ui));
        let word = if self.is_suspect { "suspect" } else { self.progress.in_words() };
        widgets::paint_icon(ui.painter(), row.right_center() - vec2(18.0, 0.0), icon, color);
        ui.painter().text(row.right_center() - vec2(29.0, 0.0), Align2::RIGHT_CENTER, word, theme::small_font(), color);
    }
}

/// For the inspector's title.
pub fn show_progress(ui: &mut Ui, inspection: &Inspection, document: &Document) {
    let Some((crash, progress)) = document.info.crash.as_ref().zip(inspection.progress) else { return };
    let marks = Marks { progress, is_suspect: crash.suspects_event(inspection.at) };
    widgets::badge(ui, marks.look(colors(ui)).1, &format!("At the crash: {}", marks.in_words()));
    if !crash.kept_buffers.is_empty() && !inspection.shaders.is_empty() {
        ui.label(RichText::new(Crash::KEPT_NOTE).small().weak());
    }
}

/// Fills a panel that takes a replay. `subject` is what it would show.
pub fn show_no_replay(ui: &mut Ui, icon: Icon, subject: &str, document: &Document) {
    let remedy = format!(
        "{subject} takes a replay, and the contents that only the GPU had are missing from a dump. To see it, launch \
         the program again and capture a frame before the crash, such as frame {}.",
        document.info.summary.trigger.frame.saturating_sub(1)
    );
    widgets::empty_state(ui, icon, "A crash dump replays nothing", &remedy);
}
