//! The panels of an open capture, and how they are arranged.

mod layout;
mod tabs;

pub use layout::{DumpLayout, Layout};

use super::command::Commands;
use super::document::Document;
use super::panels::{self, events, history, image, inspector, resources, shaders, timeline};
use super::widgets::Icon;
use egui::Ui;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Pane {
    Timeline,
    Events,
    Sites,
    Bookmarks,
    Image,
    Mesh,
    Buffer,
    Explain,
    Shaders,
    Debugger,
    Variables,
    Edit,
    Resources,
    Inspector,
    Compare,
    History,
    Visibility,
    Costs,
    Hints,
    Validation,
    Diff,
    About,
    Crash,
}

impl Pane {
    /// Those of any capture. A crash dump also has [`Self::Crash`].
    pub const ALL: &[Self] = &[
        Self::Timeline,
        Self::Events,
        Self::Sites,
        Self::Bookmarks,
        Self::Image,
        Self::Mesh,
        Self::Buffer,
        Self::Explain,
        Self::Shaders,
        Self::Debugger,
        Self::Variables,
        Self::Edit,
        Self::Resources,
        Self::Inspector,
        Self::Compare,
        Self::History,
        Self::Visibility,
        Self::Costs,
        Self::Hints,
        Self::Validation,
        Self::Diff,
        Self::About,
    ];

    pub fn of(document: &Document) -> impl Iterator<Item = Self> {
        document.is_dump().then_some(Self::Crash).into_iter().chain(Self::ALL.iter().copied())
    }

    pub fn title(self) -> (Icon, &'static str) {
        match self {
            Self::Timeline => (Icon::ChartNoAxesGantt, "Timeline"),
            Self::Events => (Icon::ListTree, "Events"),
            Self::Sites => (Icon::FileCode, "Call sites"),
            Self::Bookmarks => (Icon::Bookmark, "Bookmarks"),
            Self::Image => (Icon::Image, "Image"),
            Self::Mesh => (Icon::Shapes, "Mesh"),
            Self::Buffer => (Icon::Binary, "Buffer"),
            Self::Explain => (Icon::Activity, "Explain"),
            Self::Shaders => (Icon::Code, "Shaders"),
            Self::Debugger => (Icon::Bug, "Debugger"),
            Self::Variables => (Icon::Variable, "Variables"),
            Self::Edit => (Icon::Pencil, "Edit"),
            Self::Resources => (Icon::Boxes, "Resources"),
            Self::Inspector => (Icon::SlidersHorizontal, "Inspector"),
            Self::Compare => (Icon::Flag, "Compare"),
            Self::Visibility => (Icon::Eye, "Visibility"),
            Self::History => (Icon::Crosshair, "Pixel history"),
            Self::Costs => (Icon::Table, "Costs"),
            Self::Hints => (Icon::Lightbulb, "Hints"),
            Self::Validation => (Icon::ShieldCheck, "Validation"),
            Self::Diff => (Icon::GitCompare, "Diff"),
            Self::About => (Icon::Info, "Capture info"),
            Self::Crash => (Icon::OctagonAlert, "Crash"),
        }
    }

    /// The question that it answers.
    pub fn purpose(self) -> &'static str {
        match self {
            Self::Timeline => "Where the frame's time went, in the program's run and in the replay",
            Self::Events => "The frame's calls, by submit, pass and label",
            Self::Sites => "Which lines of the program make the calls, and what they cost",
            Self::Bookmarks => "Marked events and notes, which are saved inside the capture",
            Self::Image => "A target or a texture, as it is just after the selected event",
            Self::Mesh => "The selected draw's vertices, before and after each stage",
            Self::Buffer => "A buffer's contents at the selected event",
            Self::Explain => "Why one frame took longer than another",
            Self::Shaders => "Each shader's source and SPIR-V, and the draws that use it",
            Self::Debugger => "Step through one run of a shader, forwards or backwards",
            Self::Variables => "The values of the shader that is being debugged",
            Self::Edit => "Change a shader or a draw, and see the frame before and after",
            Self::Resources => "Every object: how it was made, and what uses it",
            Self::Inspector => "The selected call's arguments, state, bindings and uniforms",
            Self::Compare => "What differs between a marked draw and the selected one",
            Self::Visibility => "At which stage the selected draw was lost",
            Self::History => "Everything that touched the picked pixel",
            Self::Costs => "Each event's GPU time and counters, to sort and export",
            Self::Hints => "Likely wastes of GPU time",
            Self::Validation => "Missing barriers and invalid calls",
            Self::Diff => "What differs between two frames, or two captures",
            Self::About => "The program, the machine, and whether the replay can be trusted",
            Self::Crash => "Which command was running at the crash",
        }
    }

    /// What it shows, if all of that takes a replay.
    fn replayed_subject(self) -> Option<&'static str> {
        Some(match self {
            Self::Image => "An image",
            Self::Mesh => "A mesh",
            Self::Debugger | Self::Variables => "Stepping through a shader",
            Self::Edit => "An edited frame",
            Self::History => "A pixel's history",
            Self::Visibility => "Where a draw was lost",
            Self::Costs | Self::Hints => "What each draw costs",
            Self::Explain => "Why a frame was slow",
            Self::Validation => "Validation",
            _ => return None,
        })
    }
}

/// What the panels of one capture remember.
#[derive(Default)]
pub struct Panels {
    crash: panels::crash::Panel,
    timeline: timeline::Panel,
    events: events::Panel,
    sites: panels::sites::Panel,
    image: image::Panel,
    mesh: panels::mesh::Panel,
    film: panels::film::Panel,
    diff: panels::diff::Panel,
    shaders: shaders::Panel,
    debugger: panels::debugger::Panel,
    edit: panels::edit::Panel,
    resources: resources::Panel,
    inspector: inspector::Panel,
    visibility: panels::visibility::Panel,
    compare: panels::compare::Panel,
    history: history::Panel,
    costs: panels::costs::Panel,
    buffer: panels::buffer::Panel,
    validation: panels::validation::Panel,
}

impl Panels {
    fn show(&mut self, ui: &mut Ui, pane: Pane, document: &Document, commands: &Commands) {
        if let Some(subject) = pane.replayed_subject().filter(|_| document.is_dump()) {
            return panels::crash::show_no_replay(ui, pane.title().0, subject, document);
        }
        match pane {
            Pane::Crash => self.crash.show(ui, document, commands),
            Pane::Timeline => self.timeline.show(ui, document, commands),
            Pane::Explain => panels::explain::show(ui, document, commands),
            Pane::Events => self.events.show(ui, document, commands),
            Pane::Sites => self.sites.show(ui, document, commands),
            Pane::Bookmarks => panels::bookmarks::show(ui, document, commands),
            Pane::Image => self.image.show(ui, document, commands),
            Pane::Mesh => self.mesh.show(ui, document, commands),
            Pane::Diff => self.diff.show(ui, document, commands),
            Pane::Shaders => self.shaders.show(ui, document, commands),
            Pane::Debugger => self.debugger.show(ui, document, commands),
            Pane::Variables => self.debugger.show_variables(ui, document),
            Pane::Edit => self.edit.show(ui, document, commands),
            Pane::Resources => self.resources.show(ui, document, commands),
            Pane::Inspector => self.inspector.show(ui, document, commands),
            Pane::Compare => self.compare.show(ui, document, commands),
            Pane::Visibility => self.visibility.show(ui, document, commands),
            Pane::History => self.history.show(ui, document, commands),
            Pane::Costs => self.costs.show(ui, document, commands),
            Pane::Hints => panels::hints::show(ui, document, commands),
            Pane::Buffer => self.buffer.show(ui, document, commands),
            Pane::Validation => self.validation.show(ui, document, commands),
            Pane::About => panels::about::show(ui, document, commands),
        }
    }
}
