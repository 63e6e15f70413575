//! All that can be done from a menu, by a key or from the palette. The three read one table.

mod keys;
mod table;

pub use keys::{PANEL_KEYS, pressed};
pub use table::ACTIONS;

use super::command::{Command, Page, Which};
use super::document::Document;
use super::settings::Settings;
use super::widgets::Icon;
use egui::KeyboardShortcut;

/// What decides whether an action can be done, and what it then does.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub page: Page,
    pub document: Option<&'a Document>,
    pub settings: &'a Settings,
    /// The program that would take a capture.
    pub capturable: Option<Which>,
    pub is_launched: bool,
}

impl<'a> Situation<'a> {
    /// The open capture, unless the launch page hides it.
    pub fn shown(&self) -> Option<&'a Document> {
        self.document.filter(|_| self.page == Page::Capture)
    }

    fn replayed(&self) -> Option<&'a Document> {
        self.shown().filter(|document| !document.is_dump())
    }
}

/// A run of items in a menu.
#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Open,
    Export,
    Program,
    Quit,
    Layout,
    Look,
    Go,
    Bookmarks,
    /// In no menu, as the panels have buttons for these.
    Frame,
    Help,
}

pub struct Action {
    pub section: Section,
    pub icon: Icon,
    pub title: &'static str,
    /// Its tooltip. The palette also finds it by these words.
    pub purpose: &'static str,
    /// Menus show the first.
    pub keys: &'static [KeyboardShortcut],
    /// `None` while it cannot be done.
    pub command: fn(&Situation) -> Option<Command>,
}

impl Action {
    /// Empty if it has none.
    pub fn first_keys(&self, ctx: &egui::Context) -> String {
        self.keys.first().map(|keys| ctx.format_shortcut(keys)).unwrap_or_default()
    }
}
