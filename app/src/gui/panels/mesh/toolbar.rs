//! What is chosen of the draw, and how it is shown.

use super::Panel;
use super::scene::Scene;
use super::space::{Space, Up};
use crate::gui::command::{Command, Commands};
use crate::gui::dialog::Dialog;
use crate::gui::document::{Document, Export};
use crate::gui::theme::colors;
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{ComboBox, DragValue, Role, Sense, Ui};
use framelight_protocol::{At, Mesh, MeshStage, StageChoice};
use std::ops::Range;

impl Panel {
    pub(super) fn show_toolbars(&mut self, ui: &mut Ui, scene: &Scene, document: &Document, commands: &Commands) {
        let mesh = &*scene.mesh;
        widgets::toolbar(ui, |ui| {
            self.choose_vertices(ui, mesh);
            if document.mesh.query.is_pending() || self.next_scene.is_some() {
                widgets::spinner(ui);
            } else if mesh.problem.is_none() {
                self.show_counts(ui, scene);
            }
        });
        if mesh.row_count() == 0 {
            return;
        }
        widgets::toolbar(ui, |ui| {
            self.view.controls(ui, scene);
            ui.separator();
            self.choose_look(ui, scene);
            let mut row = self.selected.row.unwrap_or(0);
            let field =
                DragValue::new(&mut row).range(0..=mesh.row_count() - 1).prefix("Row ").update_while_editing(false);
            if ui.add(field).accessible_name("Go to row").changed() {
                self.selected.select(row);
            }
            super::offer_debugger(ui, mesh, row, commands);
            for (name, extension) in [("OBJ", "obj"), ("CSV", "csv")] {
                if extension == "obj" && scene.look.position.is_none() {
                    continue;
                }
                // The last draw's mesh stays in view until this one's has come.
                let is_current = At::event(mesh.event.frame, mesh.event.event) == document.selection.at();
                let button = ui.add_enabled_ui(is_current, |ui| widgets::button(ui, Icon::Download, name)).inner;
                let button = button.on_hover_text(format!("Export the mesh as {name}"));
                if document.is_pressed(Export::Mesh, &button) {
                    let stage = mesh.stage.to_string().replace(':', "_");
                    let name =
                        format!("{}-event-{}-{stage}.{extension}", words::stem(&document.path), mesh.event.event);
                    let path = framelight_launch::typed_path::to_text(document.beside(name));
                    let (mesh, position) = (scene.mesh.clone(), scene.look.position);
                    commands.send(Command::Ask(Dialog::ExportMesh { path, mesh, position }));
                }
            }
        });
        let is_said_in_view = |_: &&String| mesh.stage != MeshStage::Input || !mesh.columns.is_empty();
        if let Some(notes) =
            mesh.notes.iter().filter(is_said_in_view).map(words::sentence).reduce(|all, it| all + ". " + &it)
        {
            widgets::toolbar(ui, |ui| {
                ui.label(widgets::icon(Icon::Info).color(colors(ui).weak));
                ui.weak(notes + ".");
            });
        }
    }

    fn choose_vertices(&mut self, ui: &mut Ui, mesh: &Mesh) {
        let options = &mesh.options;
        for &stage in &options.stages {
            let title = match stage {
                MeshStage::Input => "Input".into(),
                MeshStage::StreamOut(buffer) => format!("Stream-out {buffer}"),
                _ => format!("After {stage}"),
            };
            let help = match stage {
                MeshStage::Input => "The attributes as they are read from the vertex buffers",
                MeshStage::StreamOut(_) => "What transform feedback wrote to this buffer",
                _ => "What this stage puts out. gl_Position is in clip space",
            };
            if ui.selectable_label(stage == mesh.stage, title).on_hover_text(help).clicked() {
                self.choice.stage = StageChoice::Named(stage);
            }
        }
        ui.separator();
        if matches!(mesh.stage, MeshStage::StreamOut(_)) {
            return;
        }
        let picked = self.selected.row.map(|row| mesh.batch_of(row).clone()).unwrap_or_default();
        if choose_one(ui, "sequence", options.sequences.clone(), picked.sequence, &mut self.choice.sequence) {
            (self.choice.draw, self.choice.instance) = (None, None);
        }
        if options.sequences.len() > 1 && self.choice.sequence.is_none() {
            return;
        }
        if choose_one(ui, "draw", 0..options.draws, Some(picked.draw), &mut self.choice.draw) {
            self.choice.instance = None;
        }
        choose_one(ui, "instance", options.instances.clone(), picked.instance, &mut self.choice.instance);
        if options.views.len() > 1 && mesh.stage.is_shader() {
            let title = |view: Option<u32>| view.map_or("All views".into(), |view| format!("View {view}"));
            let shown = ComboBox::from_id_salt("mesh view").width(0.0).selected_text(title(self.choice.view)).show_ui(
                ui,
                |ui| {
                    for view in [None].into_iter().chain(options.views.iter().copied().map(Some)) {
                        ui.selectable_value(&mut self.choice.view, view, title(view));
                    }
                },
            );
            widgets::named(shown.response, Role::ComboBox, "View");
        }
    }

    fn show_counts(&mut self, ui: &mut Ui, scene: &Scene) {
        let (mesh, colors) = (&scene.mesh, colors(ui));
        ui.weak(format!(
            "{}, {}",
            words::count(mesh.row_count(), "row"),
            words::count(mesh.primitive_count(), mesh.shape.noun())
        ));
        for (rows, color, what) in
            [(&scene.not_finite, colors.bad, "NaN or infinite"), (&scene.behind_eye, colors.warning, "behind the eye")]
        {
            let Some(first) = rows.first() else { continue };
            let badge = widgets::badge(ui, color, &format!("{} {what}", words::number(rows.len() as f64)));
            if badge.interact(Sense::click()).on_hover_text("Click to go to the next").clicked() {
                self.selected.select(*rows.iter().find(|row| Some(**row) > self.selected.row).unwrap_or(first));
            }
        }
    }

    fn choose_look(&mut self, ui: &mut Ui, scene: &Scene) {
        let mesh = &scene.mesh;
        if mesh.columns.is_empty() {
            return;
        }
        let mut column = |name: &str, shown: Option<usize>, chosen: &mut Option<String>, none: &str| {
            let title = format!("{name}: {}", shown.map_or("none", |column| &mesh.columns[column].name));
            let shown = ComboBox::from_id_salt(("mesh", name)).width(0.0).selected_text(title).show_ui(ui, |ui| {
                ui.selectable_value(chosen, None, none);
                mesh.columns
                    .iter()
                    .for_each(|column| _ = ui.selectable_value(chosen, Some(column.name.clone()), &column.name));
            });
            widgets::named(shown.response, Role::ComboBox, name);
        };
        let is_model = matches!(scene.space, Space::Model(_));
        if is_model {
            column("Position", scene.look.position, &mut self.position, "Guess");
        }
        column("Colour", scene.look.color, &mut self.color, "None");
        if is_model {
            let shown = ComboBox::from_id_salt("mesh up").width(0.0).selected_text(self.up.title()).show_ui(ui, |ui| {
                Up::ALL.into_iter().for_each(|up| _ = ui.selectable_value(&mut self.up, up, up.title()));
            });
            widgets::named(shown.response, Role::ComboBox, "Which way is up");
        }
    }
}

/// All of several, or one by its number, which at first is that of the selected row. Says whether the choice changed.
fn choose_one(ui: &mut Ui, noun: &str, all: Range<u32>, picked: Option<u32>, chosen: &mut Option<u32>) -> bool {
    if all.len() < 2 {
        return false;
    }
    let (before, mut is_all) = (*chosen, chosen.is_none());
    if ui.checkbox(&mut is_all, format!("All {}", words::count(all.len(), noun))).changed() {
        *chosen = (!is_all).then_some(picked.unwrap_or(all.start));
    }
    if let Some(number) = chosen {
        let field = DragValue::new(number).range(all.start..=all.end - 1).speed(0.1).update_while_editing(false);
        ui.add(field).accessible_name(words::title(noun));
    }
    *chosen != before
}
