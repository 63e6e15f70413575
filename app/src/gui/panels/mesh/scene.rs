//! A mesh as the 3D view needs it.

use super::space::{Space, Up};
use framelight_protocol::Mesh;
use glam::Vec3;
use std::sync::Arc;

/// Any device has room for a buffer of this many points or edges.
const MOST_DRAWN: usize = 1 << 23;
const PLAIN: [u8; 4] = [150, 165, 190, 255];
const BEHIND_EYE: [u8; 4] = [160, 110, 70, 255];

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Look {
    pub position: Option<usize>,
    pub color: Option<usize>,
    pub up: Up,
}

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Point {
    pub place: [f32; 3],
    /// Transparent for a row that has no place.
    color: [u8; 4],
}

pub struct Scene {
    pub mesh: Arc<Mesh>,
    pub look: Look,
    pub space: Space,
    /// One for each row.
    pub points: Vec<Point>,
    /// Of the primitives whose corners all have a place: their rows, and their edges' rows.
    pub corners: Vec<u32>,
    pub edges: Vec<u32>,
    pub bounds: Option<[Vec3; 2]>,
    /// Ascending rows.
    pub not_finite: Vec<usize>,
    pub behind_eye: Vec<usize>,
    /// The rows that share a primitive with one that is not finite.
    pub stranded: Vec<usize>,
}

impl Scene {
    pub fn new(mesh: Arc<Mesh>, look: Look) -> Self {
        let rows = 0..mesh.row_count().min(MOST_DRAWN);
        let (mut not_finite, mut behind_eye) = (Vec::new(), Vec::new());
        let position = |row| {
            let floats = mesh.floats(row, look.position.filter(|column| mesh.has_value(row, *column))?);
            let is_finite =
                floats[0].is_finite() && floats[1].is_finite() && floats[2].is_finite() && floats[3].is_finite();
            not_finite.extend((!is_finite).then_some(row));
            is_finite.then_some(floats)
        };
        let positions: Vec<_> = rows.clone().map(position).collect();
        let finite = positions.iter().flatten().copied();
        let space = look.position.map_or(Space::Model(look.up), |column| Space::of(&mesh, column, look.up, finite));
        let colors = look.color.map(|column| colors(&mesh, column, rows.len()));
        let mut bounds: Option<[Vec3; 2]> = None;
        let point = |(row, position): (usize, Option<[f32; 4]>)| {
            let Some(position) = position else { return Point { place: [0.0; 3], color: [0; 4] } };
            let (place, is_behind) = (space.place(position), position[3] <= 0.0 && !matches!(space, Space::Model(_)));
            bounds = Some(bounds.map_or([place; 2], |[low, high]| [low.min(place), high.max(place)]));
            behind_eye.extend(is_behind.then_some(row));
            let plain = if is_behind { BEHIND_EYE } else { PLAIN };
            Point { place: place.to_array(), color: colors.as_ref().map_or(plain, |colors| colors[row]) }
        };
        let points = positions.into_iter().enumerate().map(point).collect();
        let (corners, edges, stranded) = Default::default();
        let mut scene = Self { mesh, look, space, points, corners, edges, bounds, not_finite, behind_eye, stranded };
        scene.connect();
        scene
    }

    fn connect(&mut self) {
        for primitive in 0..self.mesh.primitive_count().min(MOST_DRAWN / 3) {
            let start = self.corners.len();
            self.corners.extend(self.mesh.primitive(primitive).map(|row| row as u32));
            let corners = &self.corners[start..];
            if !corners.iter().all(|row| self.points.get(*row as usize).is_some_and(|point| point.color[3] > 0)) {
                self.stranded.extend(self.corners.drain(start..).map(|row| row as usize));
            } else if let [a, b, c] = *corners {
                self.edges.extend_from_slice(&[a, b, b, c, c, a]);
            } else if corners.len() == 2 {
                self.edges.extend_from_slice(corners);
            }
        }
    }

    pub fn place(&self, row: usize) -> Option<Vec3> {
        self.points.get(row).filter(|point| point.color[3] > 0).map(|point| point.place.into())
    }

    /// The first primitive that a row is a corner of.
    pub fn primitive_of(&self, row: usize) -> Option<Vec<usize>> {
        let corner = self.mesh.corners.as_chunks().0.iter().position(|it| *it == (row as u32).to_le_bytes())?;
        Some(self.mesh.primitive(corner / self.mesh.shape.corners()).collect())
    }
}

/// Values from 0 to 1 are colours as they are, and any other range is stretched over that. One component is grey.
fn colors(mesh: &Mesh, column: usize, rows: usize) -> Vec<[u8; 4]> {
    let used = mesh.columns[column].components.min(3);
    let values: Vec<_> = (0..rows).map(|row| mesh.floats(row, column)).collect();
    let finite = values.iter().flat_map(|value| &value[..used]).filter(|it| it.is_finite());
    let (low, high) = finite.fold((0.0f32, 1.0f32), |(low, high), it| (low.min(*it), high.max(*it)));
    let color = |value: &[f32; 4]| {
        let channel = |index: usize| match used {
            2 if index == 2 => 0,
            _ => ((value[index % used] - low) / (high - low) * 255.0) as u8,
        };
        [channel(0), channel(1), channel(2), 255]
    };
    values.iter().map(color).collect()
}
