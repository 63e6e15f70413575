//! The 3D view: the camera's controls, and what is painted over the scene.

use super::Selected;
use super::camera::{Camera, HALF_VIEW, Lens};
use super::renderer::{Painting, Style};
use super::scene::Scene;
use super::space::Space;
use crate::gui::theme::{self, colors};
use crate::gui::widgets::{self, Icon};
use egui::{Align2, Color32, Key, Painter, PointerButton, Rect, Response, Role, Sense, Stroke, Ui, vec2};
use glam::Vec3;
use std::sync::Arc;

/// Of each kind. More would hide the mesh, and show in its colour or its holes anyway.
const MOST_MARKS: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Aim {
    Mesh,
    Frustum,
    FromEye,
}

#[derive(Default)]
pub struct View {
    camera: Camera,
    /// What the camera follows, until it is moved by hand.
    pub aim: Option<Aim>,
    pub style: Style,
}

impl View {
    /// For another mesh.
    pub fn reset(&mut self) {
        if self.aim.is_none_or(|aim| aim == Aim::Mesh) {
            (self.aim, self.camera) = (Some(Aim::Mesh), Camera::default());
        }
    }

    pub fn controls(&mut self, ui: &mut Ui, scene: &Scene) {
        for (style, icon, name) in [
            (Style::Solid, Icon::Box, "Solid"),
            (Style::Wire, Icon::Grid3x3, "Wireframe"),
            (Style::Points, Icon::Grip, "Points"),
        ] {
            if widgets::icon_toggle(ui, icon, name, self.style == style).clicked() {
                self.style = style;
            }
        }
        ui.separator();
        let aims = [
            (Aim::Mesh, Icon::Maximize, "Fit the mesh (F)"),
            (Aim::Frustum, Icon::Cone, "Fit the view frustum too"),
            (Aim::FromEye, Icon::Eye, "Look from the program's eye"),
        ];
        for (aim, icon, name) in aims.into_iter().take(if scene.space.frustum().is_some() { 3 } else { 1 }) {
            if widgets::icon_toggle(ui, icon, name, self.aim == Some(aim)).clicked() {
                self.aim_at(aim);
            }
        }
    }

    fn aim_at(&mut self, aim: Aim) {
        if self.aim.replace(aim) == Some(Aim::FromEye) {
            self.camera = Camera::default();
        }
    }

    pub fn show(&mut self, ui: &mut Ui, scene: &Arc<Scene>, selected: &mut Selected) {
        let (rect, response) = ui.allocate_exact_size(ui.available_size().max(vec2(1.0, 1.0)), Sense::click_and_drag());
        let response = widgets::named(response, Role::Image, "Mesh view");
        self.steer(ui, &response);
        self.follow_aim(scene, rect.aspect_ratio());
        let lens = self.camera.lens(rect);
        if let Some(at) = response.interact_pointer_pos().filter(|_| response.clicked())
            && let Some((row, primitive)) = scene.pick(&lens, at, self.style == Style::Solid)
        {
            selected.select(row);
            selected.primitive = primitive.or_else(|| scene.primitive_of(row));
        }
        if let Some(place) = selected.row.and_then(|row| scene.place(row)).filter(|_| response.double_clicked()) {
            self.camera.centre_on(place);
            self.aim = None;
            ui.request_repaint();
        }

        let (painter, colors) = (ui.painter_at(rect), colors(ui));
        painter.rect_filled(rect, 0, colors.sunken);
        let painting = Painting { scene: scene.clone(), lens, style: self.style, is_dark: ui.visuals().dark_mode };
        painter.add(eframe::egui_wgpu::Callback::new_paint_callback(rect, painting));
        paint_frustum(&painter, &lens, scene.space, colors.link);
        for (rows, color) in [(&scene.behind_eye, colors.warning), (&scene.stranded, colors.bad)] {
            let places = rows.iter().filter(|_| rows.len() <= MOST_MARKS).filter_map(|row| scene.place(*row));
            places.filter_map(|place| lens.point(place)).for_each(|at| _ = painter.circle_filled(at, 2.5, color));
        }
        paint_selected(&painter, &lens, scene, selected, colors.marker);
        if let Space::Model(_) = scene.space {
            self.paint_axes(&painter, rect, scene.space, [colors.bad, colors.good, colors.link]);
        }
        if response.hovered() && selected.row.is_none() {
            let help = "Drag to orbit · right-drag to pan · scroll to zoom · click to pick";
            painter.text(
                rect.right_bottom() - vec2(8.0, 5.0),
                Align2::RIGHT_BOTTOM,
                help,
                theme::small_font(),
                colors.weak,
            );
        }
    }

    fn steer(&mut self, ui: &Ui, response: &Response) {
        let (before, drag) = (self.camera, response.drag_delta());
        if response.dragged_by(PointerButton::Primary) && !ui.input(|input| input.modifiers.shift) {
            self.camera.orbit(drag);
        } else if response.dragged() {
            self.camera.pan(drag, response.rect.height());
        }
        if response.hovered() {
            self.camera.zoom(ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / 250.0).exp()));
        }
        self.aim.take_if(|_| self.camera != before);
        if response.hovered() && !ui.egui_wants_keyboard_input() && ui.input(|input| input.key_pressed(Key::F)) {
            self.aim_at(Aim::Mesh);
        }
    }

    fn follow_aim(&mut self, scene: &Scene, aspect: f32) {
        let bounds = scene.bounds.unwrap_or([Vec3::NEG_ONE, Vec3::ONE]);
        match (self.aim, scene.space.frustum()) {
            (None, _) => {}
            (Some(Aim::FromEye), Some(_)) => {
                let distance = -(bounds[0].z + bounds[1].z) / 2.0;
                self.camera = Camera::at_origin(if distance > 0.0 { distance } else { 1.0 / HALF_VIEW });
            }
            (Some(Aim::Frustum), Some(ends)) => {
                let both = ends.as_flattened().iter().fold(bounds, |[low, high], at| [low.min(*at), high.max(*at)]);
                self.camera.fit(both, aspect);
            }
            _ => self.camera.fit(bounds, aspect),
        }
    }

    fn paint_axes(&self, painter: &Painter, rect: Rect, space: Space, colors: [Color32; 3]) {
        let origin = rect.left_bottom() + vec2(36.0, -36.0);
        for ((axis, name), color) in Vec3::AXES.into_iter().zip(["X", "Y", "Z"]).zip(colors) {
            let seen = self.camera.rotation().inverse() * space.place(axis.extend(1.0).to_array());
            let direction = vec2(seen.x, -seen.y);
            painter.line_segment([origin, origin + direction * 20.0], Stroke::new(1.5, color));
            painter.text(origin + direction * 28.0, Align2::CENTER_CENTER, name, theme::small_font(), color);
        }
    }
}

fn paint_line(painter: &Painter, lens: &Lens, ends: [Vec3; 2], stroke: Stroke) {
    lens.line(ends).into_iter().for_each(|ends| _ = painter.line_segment(ends, stroke));
}

fn paint_frustum(painter: &Painter, lens: &Lens, space: Space, color: Color32) {
    let Some([near, far]) = space.frustum() else { return };
    for corner in 0..4 {
        let next = (corner + 1) % 4;
        for ends in [[near[corner], near[next]], [far[corner], far[next]], [near[corner], far[corner]]] {
            paint_line(painter, lens, ends, Stroke::new(1.0, color.gamma_multiply(0.8)));
        }
    }
    if let Some(eye) = lens.point(Vec3::ZERO).filter(|_| matches!(space, Space::Perspective { .. })) {
        widgets::paint_icon(painter, eye, Icon::Eye, color);
    }
}

fn paint_selected(painter: &Painter, lens: &Lens, scene: &Scene, selected: &Selected, color: Color32) {
    let corners: Vec<_> = selected.primitive.iter().flatten().filter_map(|row| scene.place(*row)).collect();
    for (from, to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
        paint_line(painter, lens, [*from, *to], Stroke::new(2.0, color));
    }
    if let Some(at) = selected.row.and_then(|row| lens.point(scene.place(row)?)) {
        painter.circle(at, 5.0, color, Stroke::new(1.5, Color32::BLACK));
    }
}
