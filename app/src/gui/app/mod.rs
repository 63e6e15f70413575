//! Holds the GUI's state, lays out the window, and carries out commands.

mod files;
mod hosts;
mod machine;
mod mesh_export;
mod programs;

use super::Options;
use super::command::{Command, Commands, Page, Which};
use super::dialog::Dialog;
use super::dock::{DumpLayout, Layout, Pane, Panels};
use super::document::{Document, Navigation, Opening};
use super::editor::Editors;
use super::library::Library;
use super::notices::{Level, Notices};
use super::panels::{self, launch};
use super::picker::{self, Picked, Picker, Purpose};
use super::run::Run;
use super::settings::{Settings, Stored};
use super::theme::{self, colors};
use egui::{Frame, Key, Modifiers, PointerButton, Ui};
use framelight_launch::Profile;
use framelight_launch::typed_path;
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
}

impl App {
    pub fn new(ctx: &egui::Context, options: Options) -> Self {
        let mut notices = Notices::default();
        let settings: Stored<Settings> = Stored::load(options.settings_folder.join("settings.ron"), &mut notices);
        theme::install(ctx);
        ctx.add_plugin(super::accessibility::Names);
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

    fn carry_out(&mut self, command: Command) {
        match command {
            Command::Navigate(navigation) => {
                if let Some(pane) = self.open.as_mut().and_then(|(document, _)| document.navigate(navigation)) {
                    self.reveal(pane);
                }
            }
            Command::Show(page) => {
                self.page = page;
                self.rescan();
            }
            Command::Reveal(pane) => {
                self.page = Page::Capture;
                self.reveal(pane);
            }
            Command::ResetLayout => {
                *self.layout() = if self.shows_dump() { DumpLayout::default().0 } else { Layout::default() };
                self.is_layout_unsaved = true;
            }
            Command::SetTheme(theme) => {
                self.ctx.set_theme(theme);
                self.settings.value.theme = theme;
                self.settings.save(&mut self.notices);
            }
            Command::SetSourceFolders(folders) => {
                self.settings.value.source_folders = folders;
                self.paths_changed();
            }
            Command::SetStackSettings { source_folders, symbol_folders, editor } => {
                let settings = &mut self.settings.value;
                (settings.source_folders, settings.symbol_folders) = (source_folders, symbol_folders);
                settings.editor = editor;
                self.paths_changed();
            }
            Command::OpenInEditor { path, line } => {
                self.notices.check(self.editors.open(&self.settings.value.editor, &path, line));
                // By then one that cannot run has ended.
                self.ctx.request_repaint_after_secs(1.0);
            }
            Command::SaveNames => self.open.iter_mut().for_each(|(document, _)| document.save_names()),
            Command::Ask(dialog) => self.dialog = Some(dialog),
            Command::Browse(purpose) => self.picker.open(&self.ctx, purpose),
            Command::Notify(level, message) => self.notices.add(level, message),
            Command::Open(path) => {
                self.notices.in_view.clear();
                self.start_opening(path);
            }
            Command::OpenOn { path, host } => {
                self.notices.in_view.clear();
                self.start_opening_on(path, Some(&host));
            }
            Command::ListCapturesOn(host) => self.list_captures_on(&host),
            Command::Reconnect => {
                self.notices.in_view.clear();
                self.carry_out(Command::Replay);
            }
            Command::CopyHere(address) => self.copy_here(&address),
            Command::CopyTo { path, host } => self.copy_to(path, &host),
            Command::CancelCopy(source) => self.library.far.copies.retain(|(other, _)| *other != source),
            Command::OpenAt(path, at) => {
                let host = self.open.as_ref().and_then(|(document, _)| document.host.as_ref().map(ToString::to_string));
                self.start_opening_on(path, host.as_deref());
                self.opening.iter_mut().for_each(|opening| opening.at = Some(at));
            }
            Command::Explain(explained) => {
                self.open.iter_mut().for_each(|(document, _)| document.explained = Some(explained.clone()));
            }
            Command::Trust => self.trust_and_open(),
            Command::CancelOpening => self.opening = None,
            Command::Close => self.close(),
            Command::Compare(choice) => {
                if let Some((document, _)) = &mut self.open {
                    document.comparison.choice = choice;
                }
            }
            Command::CompareWith { path, is_trusted } => self.compare_with(path, is_trusted),
            Command::Edit(change) => {
                if let Some((document, _)) = &mut self.open {
                    document.editing.wish(change);
                }
            }
            Command::ShowEditor(subject) => {
                self.open.iter_mut().for_each(|(document, _)| document.editing.subject = subject);
                self.carry_out(Command::Reveal(super::dock::Pane::Edit));
            }
            Command::Replay => self.open.iter_mut().for_each(|(document, _)| document.replay()),
            Command::Rename { path, name } => self.rename(&path, &name),
            Command::Export { path, text } => self.export(&path, text),
            Command::Delete(path) => self.delete(&path),
            Command::ExportMesh { path, mesh, position } => self.export_mesh(path, mesh, position),
            Command::Forget(path) => self.forget(&path),
            Command::Launch { profile, with_layer } => self.launch(profile, with_layer),
            Command::TryDemo => self.launch(self.demo_profile(), true),
            Command::SetOptions(which, options) => self.set_options(which, options),
            Command::Capture(which) => self.capture(which),
            Command::Stop => self.stop(),
            Command::SaveProfile(name) => _ = self.notices.check(self.form.save_as(name)),
            Command::DeleteProfile(name) => _ = self.notices.check(self.form.delete(&name)),
            Command::About => self.show_about(),
            Command::CopyReport(which) => self.copy_report(which),
            Command::ListProgramGpus => self.list_program_gpus(),
            Command::ListReplayGpus => self.list_replay_gpus(),
            Command::ReplayOn(gpu) => self.replay_on(gpu),
        }
    }

    fn paths_changed(&mut self) {
        self.open.iter_mut().for_each(|(document, _)| document.set_paths(&self.settings.value));
        self.settings.save(&mut self.notices);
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

    fn poll_picker(&mut self) {
        match self.picker.poll() {
            Some((Purpose::Capture, Picked::Path(path))) => self.open(path),
            Some((Purpose::Program, Picked::Path(path))) => self.form.profile.program = typed_path::to_text(path),
            Some((Purpose::Folder, Picked::Path(path))) => self.form.profile.folder = typed_path::to_text(path),
            Some((Purpose::Capture, Picked::NoPicker)) => self.dialog = Some(Dialog::OpenPath(String::new())),
            Some((Purpose::OtherCapture, Picked::Path(path))) => self.compare_with(path, false),
            Some((Purpose::OtherCapture, Picked::NoPicker)) => self.dialog = Some(Dialog::OtherPath(String::new())),
            Some((_, Picked::NoPicker)) => self.notices.add(Level::Error, picker::MISSING),
            Some((_, Picked::Cancelled)) | None => {}
        }
    }

    fn read_input(&mut self, ui: &Ui) {
        if ui.input(|input| input.events.contains(&egui::Event::WindowFocused(true))) {
            self.rescan();
        }
        if let Some(path) = ui.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned())) {
            let is_capture = typed_path::names_a_capture(&path);
            if !is_capture && path.is_file() && framelight_launch::is_executable(&path) {
                self.form.profile.program = typed_path::to_text(path);
                self.page = Page::Launch;
            } else {
                self.open(path);
            }
        }
        if self.dialog.is_some() || self.about.is_some() {
            return;
        }
        let pressed = |modifiers, key| ui.input_mut(|input| input.consume_key(modifiers, key));
        let clicked = |button| ui.input(|input| input.pointer.button_pressed(button));
        let shortcuts = [
            (pressed(Modifiers::COMMAND, Key::O), Command::Browse(Purpose::Capture)),
            (pressed(Modifiers::COMMAND, Key::L), Command::Show(Page::Launch)),
            (pressed(Modifiers::COMMAND, Key::W), Command::Close),
            (
                pressed(Modifiers::ALT, Key::ArrowLeft) || clicked(PointerButton::Extra1),
                Command::Navigate(Navigation::Back),
            ),
            (
                pressed(Modifiers::ALT, Key::ArrowRight) || clicked(PointerButton::Extra2),
                Command::Navigate(Navigation::Forward),
            ),
        ];
        shortcuts.into_iter().filter(|shortcut| shortcut.0).for_each(|(_, command)| self.commands.send(command));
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
        if let Some((document, _)) = &mut self.open {
            document.update(&mut self.notices);
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.read_input(ui);
        let document = self.open.as_ref().map(|(document, _)| document);
        let bar = Frame::new().fill(colors(ui).window).inner_margin(egui::vec2(theme::sizes().margin, 5.0));
        egui::Panel::top("top bar").frame(bar).show_separator_line(false).show(ui, |ui| {
            let runs = shown_runs(&self.launched, &self.external);
            panels::top_bar::show(
                ui,
                self.page,
                document,
                &runs,
                &self.settings.value,
                &self.replay_gpus,
                &self.commands,
            );
            panels::status::show_errors(ui, &mut self.notices);
        });
        egui::Panel::bottom("status bar")
            .frame(bar.inner_margin(egui::vec2(8.0, 1.0)))
            .show_separator_line(false)
            .show(ui, |ui| {
                let (opening, far) = (self.opening.as_ref(), &self.library.far);
                panels::status::show(ui, document, opening, far, &self.notices, &self.commands);
            });
        let page = Frame::new().fill(colors(ui).window).inner_margin(egui::vec2(4.0, 0.0));
        egui::CentralPanel::no_frame().frame(page).show(ui, |ui| self.show_page(ui));
        panels::home::show_drop_target(ui);
        self.about = self.about.take().and_then(|about| about.show(ui.ctx()));
        self.dialog = self.dialog.take().and_then(|dialog| dialog.show(ui.ctx(), &self.commands));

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
