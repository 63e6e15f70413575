//! Messages for the user. Errors stay in view until they are dismissed; the status bar lists them all.

use super::theme::Colors;
use super::widgets::Icon;

const MOST_KEPT: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Info,
    Warning,
    Error,
}

impl Level {
    pub fn look(self, colors: &Colors) -> (egui::Color32, Icon) {
        match self {
            Self::Info => (colors.link, Icon::Info),
            Self::Warning => (colors.warning, Icon::TriangleAlert),
            Self::Error => (colors.bad, Icon::CircleAlert),
        }
    }
}

#[derive(Default)]
pub struct Notices {
    /// Oldest first.
    pub all: Vec<(Level, String)>,
    /// The errors that have not been dismissed.
    pub in_view: Vec<String>,
}

impl Notices {
    pub fn add(&mut self, level: Level, message: impl ToString) {
        let message = super::words::sentence(message);
        if level == Level::Error && !self.in_view.contains(&message) {
            self.in_view.push(message.clone());
        }
        self.all.retain(|(_, old)| *old != message);
        if self.all.len() == MOST_KEPT {
            self.all.remove(0);
        }
        self.all.push((level, message));
    }

    /// Shows the error, if there is one.
    pub fn check<T>(&mut self, result: Result<T, impl ToString>) -> Option<T> {
        result.map_err(|error| self.add(Level::Error, error)).ok()
    }
}
