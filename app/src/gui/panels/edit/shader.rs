//! The selected shader's source, to be changed and applied.

use super::code::Code;
use crate::gui::code_view::entry_line;
use crate::gui::command::{Command, Commands};
use crate::gui::document::{Change, Document, Navigation, Subject};
use crate::gui::theme::{colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::{panels, words};
use egui::{Frame, Key, Modifiers, Ui};
use framelight_protocol::{FrameEdit, Origin, Problem, Shader, ShaderId, Source, SourceFile};
use std::collections::HashMap;
use std::sync::Arc;

const LANGUAGES: [&str; 3] = ["GLSL", "HLSL", "WGSL"];
const PROBLEMS_IN_VIEW: usize = 4;

#[derive(Default)]
pub struct Editor {
    /// They outlast a revert, and another selection.
    drafts: HashMap<ShaderId, Draft>,
    code: Code,
    /// The problems that were last drawn, so that new ones are scrolled to.
    problems: Vec<Problem>,
    search: String,
    /// The line that the search last found, from 0.
    found: Option<usize>,
}

struct Draft {
    /// What `original` was taken from.
    source: Arc<Source>,
    original: Vec<SourceFile>,
    files: Vec<SourceFile>,
    shown: usize,
}

impl Editor {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        let shader = document.selection.shader.and_then(|id| document.shader(id));
        let source = document.source.current().filter(|source| Some(source.shader) == shader.map(|it| it.id));
        shader.zip(source).into_iter().for_each(|(shader, source)| self.start_draft(shader, source, document));
        let must_apply = widgets::toolbar(ui, |ui| {
            super::choose_subject(ui, document, commands);
            choose_shader(ui, shader, document, commands);
            let id = shader?.id;
            let must_apply = show_actions(ui, id, self.drafts.get_mut(&id)?, document, commands);
            self.show_search(ui, id);
            Some(must_apply)
        });
        let Some(shader) = shader else {
            let remedy = "Choose one above, or select a draw. The capture file is never changed.";
            return widgets::empty_state(ui, Icon::Pencil, "No shader is selected", remedy);
        };
        let Some(draft) = self.drafts.get_mut(&shader.id) else {
            match source {
                Some(source) => show_why_not(ui, shader, source, commands),
                None if document.source.error().is_some() => {
                    _ = panels::answer(ui, &document.source, "the source", commands)
                }
                None => panels::waiting(ui, "Reading the source…"),
            }
            return;
        };
        let problems = document.editing.problems.iter().filter(|problem| problem.shader == Some(shader.id));
        let problems: Vec<_> = problems.cloned().collect();
        let first = problems.iter().position(|problem| !problem.is_warning).filter(|_| problems != self.problems);
        let wanted = show_problems(ui, &problems).or(first).and_then(|index| problems[index].place.as_ref());
        let asked = document.editing.wanted_line.take().filter(|(id, ..)| *id == shader.id);
        let asked = asked.map(|(_, name, line)| (name, line));
        if let Some((name, line)) = wanted.or(asked.as_ref())
            && let Some(file) = draft.files.iter().position(|file| file.name == *name)
        {
            (draft.shown, self.code.go_to) = (file, Some(line.saturating_sub(1) as usize));
        }
        let Some(SourceFile { name, text }) = draft.files.get_mut(draft.shown) else { return };
        let tint = |problem: &Problem| {
            let (_, line) = problem.place.as_ref().filter(|(file, _)| file == name)?;
            Some((
                line.saturating_sub(1) as usize,
                if problem.is_warning { colors(ui).warning } else { colors(ui).bad },
            ))
        };
        let found = self.found.map(|line| (line, colors(ui).link));
        let tinted: Vec<_> = problems.iter().filter_map(tint).chain(found).collect();
        let id = egui::Id::unique(("shader source", &document.path, shader.id, draft.shown));
        egui::CentralPanel::no_frame().show(ui, |ui| self.code.show(ui, id, text, &tinted));
        if asked.is_some() {
            ui.memory_mut(|memory| memory.request_focus(id));
        }
        // Only now does the text have what was typed just before the key that applies it.
        if must_apply == Some(true) {
            let edit = FrameEdit::Shader { shader: shader.id, files: draft.files.clone() };
            commands.send(Command::Edit(Change::Make(edit)));
        }
        self.problems = problems;
    }

    fn show_search(&mut self, ui: &mut Ui, shader: ShaderId) {
        let field = widgets::text_field(ui, "Find in the editor", &mut self.search, "Find", 70.0);
        let is_next = widgets::is_entered(&field);
        if is_next || ui.text_edit_focused() && ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::F)) {
            field.request_focus();
        }
        if field.changed() || is_next {
            let file = self.drafts.get(&shader).and_then(|draft| draft.files.get(draft.shown));
            let (text, wanted) = (file.map_or("", |file| &file.text).to_lowercase(), self.search.to_lowercase());
            let matches = || text.lines().enumerate().filter(|(_, line)| line.contains(&wanted)).map(|it| it.0);
            let later = matches().find(|line| is_next && Some(*line) > self.found);
            self.found = later.or_else(|| matches().next()).filter(|_| !wanted.is_empty());
            self.code.go_to = self.found;
        } else if !field.has_focus() {
            self.found = None;
        }
    }

    /// A draft that nobody has typed in follows the source, which may be switched to the decompiled one.
    fn start_draft(&mut self, shader: &Shader, source: &Arc<Source>, document: &Document) {
        let is_applied = document.editing.like(&FrameEdit::Shader { shader: shader.id, files: Vec::new() }).is_some();
        let is_editable = LANGUAGES.contains(&source.language.as_str()) && shader.origin != Origin::Gl;
        let is_open =
            |draft: &Draft| draft.files == draft.original && draft.source.files != source.files && !is_applied;
        if self.drafts.get(&shader.id).is_none_or(is_open) && is_editable {
            // A carriage return would be an invisible character at the end of each line.
            let plain = |file: &SourceFile| SourceFile {
                name: file.name.clone(),
                text: file.text.trim_start_matches('\u{feff}').replace("\r\n", "\n"),
            };
            let files: Vec<_> = source.files.iter().map(plain).collect();
            self.code.go_to =
                files.first().and_then(|main| entry_line(main.text.lines(), source.origin, &shader.entry_point));
            self.drafts.insert(shader.id, Draft { source: source.clone(), original: files.clone(), files, shown: 0 });
        }
    }
}

fn choose_shader(ui: &mut Ui, selected: Option<&Shader>, document: &Document, commands: &Commands) {
    let title = |shader: &Shader| format!("{} ({})", words::shader(shader), shader.stage);
    let menu = egui::ComboBox::from_id_salt("shader").truncate().width(190.0).height(400.0);
    let menu = menu.selected_text(selected.map_or_else(|| "Choose a shader".into(), title)).show_ui(ui, |ui| {
        for shader in document.shaders.latest().iter().flat_map(|shaders| shaders.iter()) {
            if ui.selectable_label(Some(shader.id) == document.selection.shader, title(shader)).clicked() {
                commands.go(Navigation::Shader(shader.id));
                commands.send(Command::ShowEditor(Subject::Shader));
            }
        }
    });
    menu.response.accessible_name("Shader to edit");
}

/// Says whether to apply the draft.
fn show_actions(ui: &mut Ui, shader: ShaderId, draft: &mut Draft, document: &Document, commands: &Commands) -> bool {
    let Draft { original, files, shown, .. } = draft;
    if files.len() > 1 {
        let name = |index: usize| words::file_name(&files[index].name);
        egui::ComboBox::from_id_salt("file").show_index(ui, shown, files.len(), name).accessible_name("File to edit");
    }
    let edit = FrameEdit::Shader { shader, files: files.clone() };
    let applied = document.editing.like(&edit);
    let button = widgets::primary_button(ui, Icon::Play, "Apply").on_hover_text("Compile it and replay (Ctrl+Enter)");
    let pressed = |key| ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, key));
    let must_apply = button.clicked() | pressed(Key::Enter) | pressed(Key::S);
    if applied.is_some() && widgets::button(ui, Icon::Undo2, "Revert").on_hover_text("Your text stays here").clicked() {
        commands.send(Command::Edit(Change::Revert(edit.clone())));
    }
    if widgets::icon_button(ui, Icon::Copy, "Copy this text").clicked() {
        ui.copy_text(files.get(*shown).map(|file| file.text.clone()).unwrap_or_default());
    }
    if files != original && widgets::icon_button(ui, Icon::Eraser, "Start again from the captured text").clicked() {
        files.clone_from(original);
    }
    if document.editing.is_pending() {
        widgets::spinner(ui);
    } else if applied == Some(&edit) {
        widgets::badge(ui, colors(ui).good, "Applied");
    } else if applied.is_some() || files != original {
        widgets::badge(ui, colors(ui).warning, "Not applied");
    }
    must_apply
}

fn show_why_not(ui: &mut Ui, shader: &Shader, source: &Source, commands: &Commands) {
    if shader.origin == Origin::Gl {
        let why = "Only Zink can turn its GLSL into what the replay runs. Change it in the program, and capture again.";
        return widgets::empty_state(ui, Icon::Pencil, "An OpenGL program's shader cannot be edited", why);
    }
    if source.origin == Origin::Disassembled {
        let reason = source.note.as_ref().map(words::sentence).unwrap_or_default();
        return widgets::empty_state(ui, Icon::Pencil, "This shader has no source to edit", &reason);
    }
    let why = format!("Framelight cannot compile this source ({})", source.language);
    widgets::empty_state(ui, Icon::Pencil, &why, "It compiles GLSL, HLSL and WGSL.");
    if ui.vertical_centered(|ui| widgets::button(ui, Icon::Code, "Edit the decompiled GLSL")).inner.clicked() {
        commands.go(Navigation::Decompiled(true));
    }
}

/// Gives the one that was clicked.
fn show_problems(ui: &mut Ui, problems: &[Problem]) -> Option<usize> {
    if problems.is_empty() {
        return None;
    }
    let mut clicked = None;
    let lines: usize = problems.iter().map(|problem| 1 + problem.message.len() / 80).sum();
    let height =
        (lines.min(PROBLEMS_IN_VIEW) as f32 * sizes().row + 2.0 * sizes().margin).min(ui.available_height() / 2.0);
    let frame = Frame::new().inner_margin(sizes().margin);
    egui::Panel::bottom("problems").frame(frame).exact_size(height).resizable(false).show(ui, |ui| {
        egui::ScrollArea::vertical().min_scrolled_height(0.0).auto_shrink(false).show(ui, |ui| {
            for (index, Problem { place, is_warning, message, .. }) in problems.iter().enumerate() {
                let place = place.as_ref().map(|(file, line)| format!("{}:{line}: ", words::file_name(file)));
                let text = place.map_or_else(|| words::sentence(message), |place| place + message);
                let text =
                    egui::RichText::new(text).color(if *is_warning { colors(ui).warning } else { colors(ui).bad });
                if ui.add(egui::Label::new(text).wrap().sense(egui::Sense::click())).clicked() {
                    clicked = Some(index);
                }
            }
        });
    });
    clicked
}
