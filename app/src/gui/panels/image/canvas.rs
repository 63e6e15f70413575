//! The image itself: zoom, pan, and picking a pixel.

use super::picture::Picture;
use crate::gui::theme::colors;
use crate::gui::widgets;
use egui::emath::RectTransform;
use egui::{Color32, Key, Modifiers, Painter, Pos2, Rect, Role, Sense, StrokeKind, Ui, Vec2, pos2, vec2};

const MARGIN: f32 = 4.0;
const CHECKER: f32 = 12.0;

#[derive(Clone, Copy)]
pub struct Camera {
    /// Points for each texel.
    pub zoom: f32,
    /// The texel in the middle of the canvas.
    pub centre: Vec2,
}

pub struct Outcome {
    pub camera: Camera,
    pub hovered: Option<[u32; 2]>,
    pub picked: Option<[u32; 2]>,
    /// From texels to points.
    pub placement: RectTransform,
}

/// `steered` is `None` while the image is fitted to the canvas.
pub fn show(ui: &mut Ui, picture: &Picture, steered: &mut Option<Camera>, pick: Option<[u32; 2]>) -> Outcome {
    let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::click_and_drag());
    let response = widgets::named(response, Role::Canvas, "Image canvas");
    let texels = &picture.image.texels;
    let size = vec2(texels.width as f32, texels.height as f32).max(Vec2::splat(1.0));
    // Between where a texel is stored and where it is shown, either way. The camera goes by the latter.
    let is_flipped = picture.mapping.is_flipped;
    let turned = |[x, y]: [u32; 2]| [x, if is_flipped { texels.height.saturating_sub(y + 1) } else { y }];
    let fitted = ((rect.size() - Vec2::splat(2.0 * MARGIN)) / size).min_elem().max(1e-3);
    let mut camera = steered.unwrap_or(Camera { zoom: fitted, centre: size / 2.0 });

    let mut has_moved = response.dragged();
    camera.centre -= response.drag_delta() / camera.zoom;
    if let Some(pointer) = response.hover_pos() {
        let factor = ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta().y * 0.003).exp());
        let zoom = (camera.zoom * factor).clamp(fitted.min(1.0) / 4.0, fitted.max(128.0));
        camera.centre += (pointer - rect.center()) * (1.0 / camera.zoom - 1.0 / zoom);
        camera.zoom = zoom;
        has_moved |= factor != 1.0;
    }
    let mut picked = None;
    if widgets::keep_arrow_keys(ui, &response) {
        let from = pick.map_or([texels.width / 2, texels.height / 2], turned);
        picked = step(ui, from, [texels.width, texels.height]).map(turned);
        if let Some(centre) = picked.map(turned).map(|[x, y]| vec2(x as f32 + 0.5, y as f32 + 0.5))
            && !rect.contains(rect.center() + (centre - camera.centre) * camera.zoom)
        {
            (camera.centre, has_moved) = (centre, true);
        }
    }
    camera.centre = camera.centre.clamp(Vec2::ZERO, size);
    if has_moved {
        *steered = Some(camera);
    }

    let shown = Rect::from_min_size(rect.center() - camera.centre * camera.zoom, size * camera.zoom);
    let texel_at = |point: Pos2| {
        let texel = (point - shown.min) / camera.zoom;
        let is_inside = texel.min_elem() >= 0.0 && texel.x < size.x && texel.y < size.y;
        is_inside.then(|| turned([texel.x as u32, texel.y as u32]))
    };
    let hovered = response.hover_pos().and_then(texel_at);
    if response.clicked() {
        response.request_focus();
        picked = response.interact_pointer_pos().and_then(texel_at);
    }
    if response.dragged() {
        ui.set_cursor_icon(egui::CursorIcon::Grabbing);
    } else if hovered.is_some() {
        ui.set_cursor_icon(egui::CursorIcon::Crosshair);
    }

    let painter = ui.painter_at(rect);
    painter.rect_filled(rect, 0, colors(ui).window);
    if picture.is_transparent() {
        paint_checker(ui, shown.intersect(rect));
    }
    let top = f32::from(is_flipped);
    painter.image(
        picture.texture.id(),
        shown,
        Rect::from_min_max(pos2(0.0, top), pos2(1.0, 1.0 - top)),
        Color32::WHITE,
    );
    painter.rect_stroke(shown, 0, (1.0, colors(ui).border), StrokeKind::Outside);
    if let Some([x, y]) = picked.or(pick).map(turned) {
        let texel = Rect::from_min_size(shown.min + vec2(x as f32, y as f32) * camera.zoom, Vec2::splat(camera.zoom));
        paint_marker(&painter, texel, colors(ui).marker);
    }
    let stored = Rect::from_min_max(pos2(0.0, top * size.y), pos2(size.x, (1.0 - top) * size.y));
    Outcome { camera, hovered, picked, placement: RectTransform::from_to(stored, shown) }
}

/// The pixel that the arrow keys move to. Shift makes it ten.
fn step(ui: &Ui, from: [u32; 2], size: [u32; 2]) -> Option<[u32; 2]> {
    let distance = |key| {
        ui.input_mut(|input| {
            (10 * input.count_and_consume_key(Modifiers::SHIFT, key)
                + input.count_and_consume_key(Modifiers::NONE, key)) as i32
        })
    };
    let moves =
        [distance(Key::ArrowRight) - distance(Key::ArrowLeft), distance(Key::ArrowDown) - distance(Key::ArrowUp)];
    (moves != [0, 0])
        .then(|| [0, 1].map(|axis| from[axis].saturating_add_signed(moves[axis]).min(size[axis].saturating_sub(1))))
}

fn paint_checker(ui: &Ui, rect: Rect) {
    let (painter, checker) = (ui.painter_at(rect), &colors(ui).checker);
    painter.rect_filled(rect, 0, checker.0);
    for row in 0..=(rect.height() / CHECKER) as u32 {
        for column in (row % 2..=(rect.width() / CHECKER) as u32).step_by(2) {
            let corner = rect.min + vec2(column as f32, row as f32) * CHECKER;
            painter.rect_filled(Rect::from_min_size(corner, Vec2::splat(CHECKER)), 0, checker.1);
        }
    }
}

/// Outlined in black, so that it shows on any image.
fn paint_marker(painter: &Painter, texel: Rect, color: Color32) {
    let square = Rect::from_center_size(texel.center(), texel.size().max(Vec2::splat(7.0)));
    for stroke in [(3.5, Color32::from_black_alpha(190)), (1.5, color)] {
        painter.rect_stroke(square.expand(1.0), 0, stroke, StrokeKind::Middle);
        for direction in [Vec2::LEFT, Vec2::RIGHT, Vec2::UP, Vec2::DOWN] {
            let start = square.center() + direction * (square.width() / 2.0 + 4.0);
            painter.line_segment([start, start + direction * 8.0], stroke);
        }
    }
}
