//! Carries out each command, or hands it to the file that does.

use super::App;
use crate::gui::command::{Command, Page};
use crate::gui::dock::{DumpLayout, Layout, Pane};
use crate::gui::document::Document;
use crate::gui::palette::Palette;
use crate::gui::panels::timeline;
use crate::gui::tour::Tour;

impl App {
    pub(super) fn carry_out(&mut self, command: Command) {
        match command {
            Command::All(commands) => commands.into_iter().for_each(|command| self.carry_out(command)),
            Command::Navigate(navigation) => {
                self.open.iter().for_each(|(document, _)| document.asked_export.set(None));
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
            Command::Maximise(pane) => self.layout().toggle_maximised(pane),
            Command::ShowPalette(query) => self.palette = Some(Palette::new(query)),
            Command::ShowKeys => self.shows_keys = true,
            Command::StartTour => {
                self.tour = Some(Tour::default());
                self.carry_out(Command::TryDemo);
            }
            Command::Focus(field) => self.focus(field),
            Command::StartExport(export) => {
                self.open.iter().for_each(|(document, _)| document.asked_export.set(Some(export)));
                self.carry_out(Command::Reveal(export.pane()));
            }
            Command::StartTraceExport => {
                self.open.iter().for_each(|(document, _)| timeline::export_trace(document, &self.commands));
            }
            Command::Scale(scale) => scale(&self.ctx),
            Command::Quit => self.ctx.send_viewport_cmd(egui::ViewportCommand::Close),
            Command::QuitLosingNotes => self.quit_now(),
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
            Command::SaveNames => self.with_document(Document::save_names),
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
            Command::Explain(explained) => self.with_document(|document| document.explained = Some(explained)),
            Command::ShowOverlay(kind) => {
                self.with_document(|document| document.viewer.overlay_kind.set(kind));
                self.carry_out(Command::Reveal(Pane::Image));
            }
            Command::DebugLine(shader, line) => {
                if let Some((document, _)) = &self.open {
                    document.debugging.conditions(shader).entry(line).or_default();
                    self.commands.go(document.debug_line(shader, line));
                }
            }
            Command::ToggleBookmark(place) => self.toggle_bookmark(place),
            Command::ChangeBookmarks(change) => self.with_document(|document| document.notebook.change(change)),
            Command::SaveBookmarks => {
                self.notices.in_view.clear();
                self.with_document(|document| document.notebook.save_now());
            }
            Command::Trust => self.trust_and_open(),
            Command::CancelOpening => self.opening = None,
            Command::Close => self.close(),
            Command::Compare(choice) => self.with_document(|document| document.comparison.choice = choice),
            Command::CompareWith { path, is_trusted } => self.compare_with(path, is_trusted),
            Command::Edit(change) => self.with_document(|document| document.editing.wish(change)),
            Command::ShowEditor(subject) => {
                self.with_document(|document| document.editing.subject = subject);
                self.carry_out(Command::Reveal(Pane::Edit));
            }
            Command::Replay => self.with_document(Document::replay),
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

    fn with_document(&mut self, change: impl FnOnce(&mut Document)) {
        if let Some((document, _)) = &mut self.open {
            change(document);
        }
    }
}
