//! The selected draw's vertices at one stage, as a 3D view above a table.

mod camera;
mod picking;
mod renderer;
mod scene;
mod space;
mod table;
mod toolbar;
mod view;

pub use renderer::install;

use crate::gui::command::Commands;
use crate::gui::document::{Document, Navigation};
use crate::gui::widgets::{self, Icon};
use egui::{Frame, Ui};
use framelight_protocol::{At, Batch, Error, EventKind, Mesh, MeshChoice, MeshStage, Request, StageChoice, Start};
use scene::{Look, Scene};
use std::sync::{Arc, OnceLock};

/// Further instances would make each step from draw to draw slow. Any one of them can still be chosen.
const ENOUGH_ROWS: u32 = 1 << 20;

#[derive(Default)]
pub struct Panel {
    at: At,
    choice: MeshChoice,
    /// By name, so that they hold from one draw to the next. An attribute, and a column of any stage.
    position: Option<String>,
    color: Option<String>,
    up: space::Up,
    /// The scene that is shown, and the next one, which a thread is making.
    scene: Option<Arc<Scene>>,
    next_scene: Option<Arc<OnceLock<Arc<Scene>>>>,
    selected: Selected,
    view: view::View,
    table: table::Table,
}

#[derive(Default)]
struct Selected {
    row: Option<usize>,
    /// The rows of a primitive that it is a corner of.
    primitive: Option<Vec<usize>>,
    /// Until the table has scrolled to it.
    is_new: bool,
}

impl Selected {
    fn select(&mut self, row: usize) {
        *self = Self { row: Some(row), primitive: None, is_new: true };
    }
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        let event = document.selection.event.and_then(|event| document.event(event));
        if event.is_none_or(|(_, event)| event.kind != EventKind::Draw) {
            let remedy = "Choose a draw among the events, or click a pixel and then a draw in its history.";
            return widgets::empty_state(ui, Icon::Shapes, "No draw is selected", remedy);
        }
        let at = document.selection.at();
        if std::mem::replace(&mut self.at, at) != at {
            self.choice = MeshChoice { stage: self.choice.stage, ..MeshChoice::default() };
        }
        if let Some(mesh) = super::answer(ui, &document.mesh.query, "the mesh", commands) {
            self.show_mesh(ui, mesh, document, commands);
        }
        let choice = MeshChoice { enough_rows: Some(ENOUGH_ROWS), ..self.choice };
        document.mesh.want(ui.ctx(), Request::Mesh { at, choice });
    }

    fn show_mesh(&mut self, ui: &mut Ui, mesh: &Arc<Mesh>, document: &Document, commands: &Commands) {
        // The stage that was chosen at another draw may be one that this draw lacks.
        if let (Some(Error::OutOfRange(_)), false) = (&mesh.problem, mesh.options.stages.contains(&mesh.stage))
            && self.choice.stage == StageChoice::Named(mesh.stage)
            && document.mesh.query.current().is_some()
        {
            self.choice.stage = StageChoice::Rasterised;
        }
        self.update_scene(ui.ctx(), mesh);
        let Some(scene) = self.scene.clone() else { return super::waiting(ui, "Working out the mesh…") };
        let mesh = &scene.mesh;
        self.show_toolbars(ui, &scene, document, commands);
        if let Some(problem) = &mesh.problem {
            let reason = crate::gui::words::sentence(problem);
            return widgets::empty_state(ui, Icon::CircleAlert, "There is nothing to show", &reason);
        }
        if mesh.row_count() == 0 {
            let why = "Its counts are zero, or its shaders put out no primitive.";
            return widgets::empty_state(ui, Icon::Shapes, "There are no vertices at this stage", why);
        }
        let (height, before) = (ui.available_height(), self.selected.row);
        let table = egui::Panel::bottom("mesh table").frame(Frame::NONE).resizable(true).default_size(height * 0.38);
        table
            .size_range(50.0..=(height - 50.0).max(50.0))
            .show(ui, |ui| self.table.show(ui, mesh, &mut self.selected, commands));
        if let Some(row) = self.selected.row.filter(|_| self.selected.is_new || self.selected.row != before) {
            self.selected.primitive = scene.primitive_of(row);
        }
        egui::CentralPanel::no_frame().show(ui, |ui| match scene.look.position {
            Some(_) => self.view.show(ui, &scene, &mut self.selected),
            None if mesh.stage == MeshStage::Input => {
                let why = "Its vertex shader computes or fetches what it needs. Choose a later stage to see positions.";
                widgets::empty_state(ui, Icon::Shapes, "The draw has no vertex attributes", why);
            }
            None => {
                let remedy = "Choose a later stage, or an output to take as the position.";
                widgets::empty_state(ui, Icon::Shapes, "There is no gl_Position at this stage", remedy);
            }
        });
        if self.selected.is_new {
            ui.request_repaint();
        }
    }

    fn update_scene(&mut self, ctx: &egui::Context, mesh: &Arc<Mesh>) {
        if let Some(scene) = self.next_scene.as_ref().and_then(|next| next.get().cloned()) {
            self.next_scene = None;
            self.take_scene(scene);
        }
        let find = |name: &Option<String>| mesh.columns.iter().position(|column| Some(&column.name) == name.as_ref());
        let is_fixed = mesh.position.is_some_and(|column| mesh.is_clip_space(column));
        let position = find(&self.position).filter(|_| !is_fixed).or(mesh.position);
        let look = Look { position, color: find(&self.color), up: self.up };
        let is_shown = self.scene.as_ref().is_some_and(|scene| Arc::ptr_eq(&scene.mesh, mesh) && scene.look == look);
        if !is_shown && self.next_scene.is_none() {
            let (next, mesh, ctx) = (self.next_scene.insert(Arc::default()).clone(), mesh.clone(), ctx.clone());
            std::thread::spawn(move || {
                next.get_or_init(|| Arc::new(Scene::new(mesh, look)));
                ctx.request_repaint();
            });
        }
    }

    fn take_scene(&mut self, scene: Arc<Scene>) {
        let (old, new) = (self.scene.replace(scene.clone()), &scene.mesh);
        let place = |it: &Scene| (it.mesh.event, it.mesh.stage, it.look.position, it.look.up);
        if old.as_ref().is_none_or(|old| place(old) != place(&scene)) {
            self.view.reset();
        }
        // A row is the same vertex before and after the vertex shader.
        let has_index_rows = |mesh: &Mesh| matches!(mesh.stage, MeshStage::Input | MeshStage::Vertex);
        let keeps_rows = old.is_some_and(|old| {
            let starts = |mesh: &Mesh| {
                mesh.batches.first().map(|batch| (mesh.event, batch.sequence, batch.draw, batch.instance))
            };
            Arc::ptr_eq(&old.mesh, new)
                || has_index_rows(&old.mesh) && has_index_rows(new) && starts(&old.mesh) == starts(new)
        });
        if !keeps_rows || self.selected.row.is_some_and(|row| row >= new.row_count()) {
            (self.selected, self.table) = Default::default();
        }
    }
}

/// A button that runs the shader which took this row in, or put it out.
fn offer_debugger(ui: &mut Ui, mesh: &Mesh, row: usize, commands: &Commands) {
    let stage = match mesh.stage {
        MeshStage::Input | MeshStage::Vertex => "vertex",
        MeshStage::Tessellation => "tessellation_evaluation",
        MeshStage::Geometry => "geometry",
        MeshStage::Mesh => "mesh",
        MeshStage::StreamOut(_) => return,
    };
    if row < mesh.row_count() && widgets::button(ui, Icon::Bug, &format!("Debug row {row}")).clicked() {
        let Batch { ref rows, instance, sequence, draw, view, .. } = *mesh.batch_of(row);
        let draw = sequence.unwrap_or(draw);
        let start = Start::Vertex { stage: stage.into(), row: (row - rows.start) as u32, instance, draw, view };
        commands.go(Navigation::Debug(At::event(mesh.event.frame, mesh.event.event), start));
    }
}
