//! The selected draw's switch, state, push constants and uniforms.

use crate::gui::command::{Command, Commands};
use crate::gui::document::{Change, Document};
use crate::gui::panels::{self, draw_actions};
use crate::gui::theme::{colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Label, RichText, Ui, vec2};
use framelight_protocol::{Adjustable, EventRef, FrameEdit};

#[derive(Default)]
pub struct Form {
    filter: String,
    /// The value that is being typed, and what it is for.
    typed: Option<((EventRef, String), String)>,
}

impl Form {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        let own = document.selection.event.and_then(|event| draw_actions::mark_of(document, event));
        widgets::toolbar(ui, |ui| {
            super::choose_subject(ui, document, commands);
            if let Some(own) = &own {
                super::switch(ui, own.at, widgets::button, document, commands);
                widgets::text_field(ui, "Filter the values", &mut self.filter, "Filter", 120.0);
                ui.add(Label::new(widgets::bold(ui, format!("{} {}", own.at.event, own.title))).truncate());
            }
        });
        let Some(own) = own else {
            let remedy = "Select one in Events, to switch it off or to change its state and its values.";
            return widgets::empty_state(ui, Icon::Pencil, "No draw or dispatch is selected", remedy);
        };
        let shown = &document.editing.adjustables;
        if !shown.is_in_view.replace(true) && shown.query.latest().is_none() {
            ui.request_repaint();
        }
        let Some(all) = panels::answer(ui, &shown.query, "what can be changed", commands) else { return };
        let filter = self.filter.to_lowercase();
        let is_wanted = |it: &&Adjustable| panels::matches(&filter, [it.name.as_str()].into_iter());
        let rows: Vec<_> = all.state.iter().chain(&all.values).filter(is_wanted).collect();
        for note in &all.notes {
            widgets::padded(ui, |ui| ui.label(RichText::new(words::sentence(note)).small().weak()));
        }
        if rows.is_empty() {
            let why = if filter.is_empty() {
                "Its shaders read no uniform or push constant."
            } else {
                "No name matches the filter."
            };
            return widgets::empty_state(ui, Icon::Pencil, "There is no value to change", why);
        }
        ui.add_space(4.0);
        let height = sizes().control + 4.0;
        panels::list(ui, "adjustables", height, rows.len(), |ui, index| {
            let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), egui::Sense::hover());
            let row = egui::UiBuilder::new().scope_id(ui.scope_id().with(&rows[index].name));
            let row = row
                .max_rect(rect.shrink2(vec2(sizes().margin, 2.0)))
                .layout(egui::Layout::left_to_right(egui::Align::Center));
            self.show_row(&mut ui.new_child(row), own.at, rows[index], document, commands);
        });
    }

    fn show_row(&mut self, ui: &mut Ui, at: EventRef, item: &Adjustable, document: &Document, commands: &Commands) {
        let edit = |value: &str| FrameEdit::Set { at, name: item.name.clone(), value: value.into() };
        let is_edited = document.editing.like(&edit("")).is_some();
        let title = if item.ty.is_some() { item.name.clone() } else { words::title(&item.name) };
        let (rect, response) =
            ui.allocate_exact_size(vec2(ui.available_width() * 0.34, sizes().control), egui::Sense::hover());
        let color = if is_edited { colors(ui).warning } else { colors(ui).text };
        widgets::paint_text(ui.painter(), rect, &title, crate::gui::theme::text_font(), color);
        response.on_hover_text(format!("{} {}", item.ty.as_deref().unwrap_or("state"), item.name));

        let mut chosen = None;
        if item.ty.is_none() {
            let menu = egui::ComboBox::from_id_salt("choice").width(170.0).selected_text(words::title(&item.value));
            let menu = menu.show_ui(ui, |ui| {
                let is_clicked =
                    |choice: &&String| ui.selectable_label(**choice == item.value, words::title(choice)).clicked();
                chosen = item.choices.iter().filter(is_clicked).last().cloned();
            });
            menu.response.accessible_name(&title);
        } else {
            let key = (at, item.name.clone());
            let mut text =
                self.typed.as_ref().filter(|typed| typed.0 == key).map_or(&item.value, |typed| &typed.1).clone();
            let width = ui.available_width() - 2.0 * sizes().control;
            let field = widgets::text_field(ui, &item.name, &mut text, "", width);
            if field.lost_focus() {
                self.typed.take_if(|typed| typed.0 == key);
                chosen = Some(text).filter(|_| !ui.input(|input| input.key_pressed(egui::Key::Escape)));
            } else if field.has_focus() {
                self.typed = Some((key, text));
            }
        }
        if let Some(value) = chosen.filter(|value| *value != item.value) {
            commands.send(Command::Edit(Change::Make(edit(&value))));
        }
        if is_edited && widgets::icon_button(ui, Icon::Undo2, &format!("Revert {title}")).clicked() {
            commands.send(Command::Edit(Change::Revert(edit(""))));
        }
    }
}
