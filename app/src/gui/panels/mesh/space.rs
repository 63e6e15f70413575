//! Where a position goes in the 3D view, whose Y is up and whose negative Z leads away.

use super::camera::HALF_VIEW;
use framelight_protocol::Mesh;
use glam::Vec3;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Up {
    #[default]
    Y,
    Z,
    NegativeY,
}

impl Up {
    pub const ALL: [Self; 3] = [Self::Y, Self::Z, Self::NegativeY];

    pub fn title(self) -> &'static str {
        ["Y up", "Z up", "Y down"][self as usize]
    }
}

#[derive(Clone, Copy)]
pub enum Space {
    Model(Up),
    /// Clip space with the same W everywhere, shown divided by it.
    Parallel {
        scale: Vec3,
        near: f32,
    },
    /// Clip space as the eye's own: W is the distance, so that shapes are not squashed against the far plane. `planes`
    /// are the distances at which the frustum is outlined.
    Perspective {
        scale: Vec3,
        planes: [f32; 2],
    },
}

impl Space {
    /// `positions` are those of `column` that are finite.
    pub fn of(mesh: &Mesh, column: usize, up: Up, positions: impl Iterator<Item = [f32; 4]>) -> Self {
        if !mesh.is_clip_space(column) {
            return Self::Model(up);
        }
        let scale = Vec3::new(mesh.aspect, if mesh.is_y_up { 1.0 } else { -1.0 }, -1.0);
        let ends = positions.fold(None, |ends, [_, _, z, w]| {
            let [low, high]: [(f32, f32); 2] = ends.unwrap_or([(z, w); 2]);
            Some([if w < low.1 { (z, w) } else { low }, if w > high.1 { (z, w) } else { high }])
        });
        let [(low_z, low), (high_z, high)] = ends.unwrap_or([(0.0, 1.0); 2]);
        if low > 0.0 && high - low <= high * 1e-6 {
            return Self::Parallel { scale, near: mesh.near_z };
        }
        // Under a usual projection Z is linear in W, which tells where it reaches each end of its range.
        let slope = (high_z - low_z) / (high - low);
        let reach = (high.max(-low) * 1.3).max(f32::MIN_POSITIVE);
        let planes = [mesh.near_z, 1.0].map(|depth| (low_z - slope * low) / (depth - slope));
        let [a, b] = planes.map(|distance| if distance > 0.0 { distance.min(reach) } else { reach });
        let planes = if a == b { [0.0, reach] } else { [a.min(b), a.max(b)] };
        Self::Perspective { scale: scale * Vec3::new(HALF_VIEW, HALF_VIEW, 1.0), planes }
    }

    pub fn place(&self, [x, y, z, w]: [f32; 4]) -> Vec3 {
        match *self {
            Self::Model(Up::Y) => Vec3::new(x, y, z),
            Self::Model(Up::Z) => Vec3::new(x, z, -y),
            Self::Model(Up::NegativeY) => Vec3::new(x, -y, -z),
            // The screen lies where it fills the view of a camera at the origin.
            Self::Parallel { scale, near } => Vec3::new(x / w, y / w, z / w - near + 1.0 / HALF_VIEW) * scale,
            Self::Perspective { scale, .. } => Vec3::new(x, y, w) * scale,
        }
    }

    /// The corners of its nearer and of its farther end, each from the top left.
    pub fn frustum(&self) -> Option<[[Vec3; 4]; 2]> {
        let end = |z: f32, w: f32| [(-w, -w), (w, -w), (w, w), (-w, w)].map(|(x, y)| self.place([x, y, z, w]));
        match *self {
            Self::Model(_) => None,
            Self::Parallel { near, .. } => Some([end(near, 1.0), end(1.0, 1.0)]),
            Self::Perspective { planes, .. } => Some(planes.map(|w| end(0.0, w))),
        }
    }
}
