//! Holds the GUI's state, and lays out the window.

mod dispatch;
mod files;
mod hosts;
mod input;
mod machine;
mod mesh_export;
mod notes;
mod programs;

use super::Options;
use super::actions::Situation;
use super::command::{Command, Commands, Page, Which};
use super::dialog::Dialog;
use super::dock::{DumpLayout, Layout, Pane, Panels};
use super::document::{Document, Notebook, Opening};
use super::editor::Editors;
use super::library::Library;
use super::notices::Notices;
use super::palette::Palette;
use super::panels::{self, launch};
use super::picker::Picker;
use super::run::Run;
use super::settings::{Settings, Stored};
use super::theme::{self, colors};
use super::tour::Tour;
use egui::{Frame, Ui};
use framelight_launch::Profile;
use std::path::PathBuf;

pub struct App {
    ctx: egui::Context,
    options: Options,
    commands: Commands,
    page: Page,
    settings: Stored<Settings>,
    layout: Stored<Layout>,
    dump_layout: Stored<DumpLayout>,
    is_layout_unsaved: bool,
    notices: Notices,
    dialog: Option<Dialog>,
    about: Option<panels::doctor::AboutBox>,
    palette: Option<Palette>,
    shows_keys: bool,
    tour: Option<Tour>,
    replay_gpus: panels::gpus::GpuList,
    picker: Picker,
    editors: Editors,
    mesh_exports: Vec<mesh_export::MeshExport>,
    form: launch::Form,
    library: Library,
    launched: Option<Run>,
    external: Option<Run>,
    /// A launch that waits for the last program to stop.
    next_launch: Option<(Profile, bool)>,
    opening: Option<Opening>,
    open: Option<(Document, Panels)>,
    /// Those that are not saved yet.
    closed_notebooks: Vec<Notebook>,
    quitting: notes::Quitting,
}

impl App {
    pub fn new(ctx: &egui::Context, options: Options) -> Self {
        let mut notices = Notices::default();
        let settings: Stored<Settings> = Stored::load(options.settings_folder.join("settings.ron"), &mut notices);
        theme::install(ctx);
        ctx.add_plugin(super::accessibility::Names);
        ctx.add_plugin(super::clicks::Steady::default());
        ctx.set_theme(settings.value.theme);
        let mut app = Self {
            ctx: ctx.clone(),
            commands: Commands::default(),
            page: Page::Launch,
            layout: Stored::load(options.settings_folder.join("layout.ron"), &mut notices),
            dump_layout: Stored::load(options.settings_folder.join("dump-layout.ron"), &mut notices),
            is_layout_unsaved: false,
            dialog: None,
            about: None,
            palette: None,
            shows_keys: false,
            tour: None,
            replay_gpus: None,
            picker: Picker::default(),
            editors: Editors::default(),
            mesh_exports: Vec::new(),
            form: launch::Form::new(settings.value.last_launch.clone()),
            library: Library::new(options.clone()),
            launched: None,
            external: None,
            next_launch: None,
            opening: None,
            open: None,
            closed_notebooks: Vec::new(),
            quitting: Default::default(),
            settings,
            notices,
            options,
        };
        app.layout.value.complete();
        app.rescan();
        if app.options.listen {
            app.listen();
        }
        app
    }

    pub fn open(&self, path: PathBuf) {
        self.commands.send(Command::Open(path));
    }

    fn reveal(&mut self, pane: Pane) {
        self.layout().reveal(pane);
    }

    fn shows_dump(&self) -> bool {
        self.open.as_ref().is_some_and(|(document, _)| document.is_dump())
    }

    /// That of the open capture.
    fn layout(&mut self) -> &mut Layout {
        if self.shows_dump() { &mut self.dump_layout.value.0 } else { &mut self.layout.value }
    }

    fn situation(&self) -> Situation<'_> {
        let document = self.open.as_ref().map(|(document, _)| document);
        let runs = shown_runs(&self.launched, &self.external);
        Situation {
            page: if document.is_some() { self.page } else { Page::Launch },
            document,
            settings: &self.settings.value,
            capturable: runs.iter().find(|(_, run)| run.can_capture()).map(|(which, _)| *which),
            is_launched: self.launched.as_ref().is_some_and(|run| !run.has_ended()),
        }
    }

    fn show_tour(&mut self, ui: &mut Ui) {
        let Some(mut tour) = self.tour.take() else { return };
        let Situation { page, document, is_launched, .. } = self.situation();
        let is_being_captured = tour.capture.is_none() && (is_launched || self.next_launch.is_some());
        let is_coming = is_being_captured || self.opening.is_some();
        self.tour = tour.show(ui, page, document, is_coming, &self.commands).then_some(tour);
    }

    /// What lies over the page.
    fn show_modals(&mut self, ctx: &egui::Context) {
        self.about = self.about.take().and_then(|about| about.show(ctx));
        self.shows_keys = self.shows_keys && panels::shortcuts::show(ctx);
        self.palette = self.palette.take().and_then(|palette| palette.show(ctx, &self.situation(), &self.commands));
        self.dialog = self.dialog.take().and_then(|dialog| dialog.show(ctx, &self.commands));
    }

    fn show_page(&mut self, ui: &mut Ui) {
        match &mut self.open {
            Some((document, panels)) if self.page == Page::Capture => {
                let layout = if document.is_dump() { &mut self.dump_layout.value.0 } else { &mut self.layout.value };
                self.is_layout_unsaved |= layout.show(ui, panels, document, &self.commands);
            }
            _ => {
                let runs = shown_runs(&self.launched, &self.external);
                let open = self.open.as_ref().map(|(document, _)| document.path.as_path());
                panels::home::show(ui, &mut self.form, &runs, &self.library, open, &self.commands);
            }
        }
    }
}

/// The listener is worth showing only while a program is connected to it.
fn shown_runs<'a>(launched: &'a Option<Run>, external: &'a Option<Run>) -> Vec<(Which, &'a Run)> {
    let launched = launched.iter().map(|run| (Which::Launched, run));
    external.iter().filter(|run| run.can_capture()).map(|run| (Which::External, run)).chain(launched).collect()
}

impl eframe::App for App {
    // This runs even while the window is hidden behind the program.
    fn logic(&mut self, ctx: &egui::Context, _: &mut eframe::Frame) {
        for command in self.commands.take() {
            self.carry_out(command);
        }
        self.poll_picker();
        self.poll_mesh_exports();
        self.editors.poll(&mut self.notices);
        self.poll_runs();
        self.poll_hosts();
        self.poll_opening();
        self.library.poll(ctx);
        if let Some(pane) = self.open.as_mut().and_then(|(document, _)| document.update(&mut self.notices)) {
            self.reveal(pane);
        }
        self.poll_notes();
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.read_input(ui);
        let bar = Frame::new().fill(colors(ui).window).inner_margin(egui::vec2(theme::sizes().margin, 5.0));
        egui::Panel::top("top bar").frame(bar).show_separator_line(false).show(ui, |ui| {
            let runs = shown_runs(&self.launched, &self.external);
            panels::top_bar::show(ui, &self.situation(), &runs, &self.replay_gpus, &self.commands);
            panels::status::show_errors(ui, &mut self.notices);
            self.show_tour(ui);
        });
        egui::Panel::bottom("status bar")
            .frame(bar.inner_margin(egui::vec2(8.0, 1.0)))
            .show_separator_line(false)
            .show(ui, |ui| {
                let document = self.open.as_ref().map(|(document, _)| document);
                let (opening, far) = (self.opening.as_ref(), &self.library.far);
                panels::status::show(ui, document, opening, far, &self.notices, &self.commands);
            });
        let page = Frame::new().fill(colors(ui).window).inner_margin(egui::vec2(4.0, 0.0));
        egui::CentralPanel::no_frame().frame(page).show(ui, |ui| self.show_page(ui));
        panels::home::show_drop_target(ui);
        self.show_modals(ui.ctx());

        if self.is_layout_unsaved && !ui.input(|input| input.pointer.any_down()) {
            self.is_layout_unsaved = false;
            if self.shows_dump() {
                self.dump_layout.save(&mut self.notices);
            } else {
                self.layout.save(&mut self.notices);
            }
        }
        if !self.commands.is_empty() {
            // Another pass carries them out before anything is painted, so the worker hears of a step at once.
            ui.ctx().request_discard("commands");
            if !ui.ctx().will_discard() {
                ui.request_repaint();
            }
        }
    }
}
