//! A camera that circles a point.

use egui::{Pos2, Rect, Vec2, pos2};
use glam::{Mat4, Quat, Vec3, Vec4};

/// The tangent of half the vertical field of view: this camera's, and the guess for the program's.
pub const HALF_VIEW: f32 = 0.5;

#[derive(Clone, Copy, PartialEq)]
pub struct Camera {
    target: Vec3,
    distance: f32,
    yaw: f32,
    pitch: f32,
}

impl Default for Camera {
    fn default() -> Self {
        Self { target: Vec3::ZERO, distance: 1.0, yaw: 0.5, pitch: 0.3 }
    }
}

impl Camera {
    /// At the origin, looking along negative Z at a point this far away.
    pub fn at_origin(distance: f32) -> Self {
        Self { target: Vec3::NEG_Z * distance, distance, yaw: 0.0, pitch: 0.0 }
    }

    /// Keeps its direction, and brings a box into view.
    pub fn fit(&mut self, [low, high]: [Vec3; 2], aspect: f32) {
        self.target = low / 2.0 + high / 2.0;
        let (back, half) = (self.rotation().inverse(), high / 2.0 - low / 2.0);
        let needed = |corner: usize| {
            let at = back * (half * Vec3::from_array([1, 2, 4].map(|bit| if corner & bit == 0 { -1.0 } else { 1.0 })));
            at.z + (at.x.abs() / aspect).max(at.y.abs()) / HALF_VIEW
        };
        let distance = (0..8).map(needed).fold(0.0, f32::max) * 1.08;
        self.distance = if distance.is_normal() { distance } else { 1.0 };
    }

    pub fn centre_on(&mut self, point: Vec3) {
        self.target = point;
    }

    pub fn orbit(&mut self, drag: Vec2) {
        self.yaw -= drag.x * 0.008;
        self.pitch = (self.pitch + drag.y * 0.008).clamp(-1.57, 1.57);
    }

    /// The target follows the pointer, in a view of this height.
    pub fn pan(&mut self, drag: Vec2, height: f32) {
        self.target += self.rotation() * Vec3::new(-drag.x, drag.y, 0.0) * (2.0 * HALF_VIEW * self.distance / height);
    }

    pub fn zoom(&mut self, factor: f32) {
        self.distance = (self.distance / factor).clamp(1e-12, 1e18);
    }

    pub fn rotation(&self) -> Quat {
        Quat::from_rotation_y(self.yaw) * Quat::from_rotation_x(-self.pitch)
    }

    pub fn lens(&self, rect: Rect) -> Lens {
        let (rotation, near) = (self.rotation(), self.distance * 1e-3);
        let eye = self.target + rotation * Vec3::Z * self.distance;
        let view = Mat4::from_rotation_translation(rotation, eye).inverse();
        let projection = Mat4::perspective_infinite_reverse_rh(2.0 * HALF_VIEW.atan(), rect.aspect_ratio(), near);
        Lens { view, to_clip: projection * view, rect, near }
    }
}

/// A camera for one rectangle of the screen.
#[derive(Clone, Copy, PartialEq)]
pub struct Lens {
    pub view: Mat4,
    /// Depth is 1 at the near plane, and falls to 0.
    pub to_clip: Mat4,
    pub rect: Rect,
    near: f32,
}

impl Lens {
    fn on_screen(&self, clip: Vec4) -> Pos2 {
        self.rect.lerp_inside(pos2(0.5 + clip.x / clip.w / 2.0, 0.5 - clip.y / clip.w / 2.0).to_vec2())
    }

    pub fn point(&self, point: Vec3) -> Option<Pos2> {
        let clip = self.to_clip * point.extend(1.0);
        (clip.w >= self.near).then(|| self.on_screen(clip))
    }

    /// The part of a line that is in view.
    pub fn line(&self, ends: [Vec3; 2]) -> Option<[Pos2; 2]> {
        let [mut a, mut b] = ends.map(|end| self.to_clip * end.extend(1.0));
        let inside = |at: Vec4| [at.w - self.near, at.w - at.x, at.w + at.x, at.w - at.y, at.w + at.y];
        for plane in 0..5 {
            let (of_a, of_b) = (inside(a)[plane], inside(b)[plane]);
            match (of_a >= 0.0, of_b >= 0.0) {
                (true, true) => {}
                (true, false) => b = a.lerp(b, of_a / (of_a - of_b)),
                (false, true) => a = a.lerp(b, of_a / (of_a - of_b)),
                (false, false) => return None,
            }
        }
        Some([a, b].map(|end| self.on_screen(end))).filter(|ends| ends.iter().all(|end| end.is_finite()))
    }

    /// The origin and the direction of what a place on the screen shows.
    pub fn ray(&self, at: Pos2) -> [Vec3; 2] {
        let offset = (at - self.rect.center()) * (2.0 * HALF_VIEW / self.rect.height());
        let to_world = self.view.inverse();
        [to_world.w_axis.truncate(), to_world.transform_vector3(Vec3::new(offset.x, -offset.y, -1.0))]
    }
}
