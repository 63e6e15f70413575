//! A mesh as the 3D view needs it, and finding what is under the pointer.

use super::camera::Lens;
use super::space::{Space, Up};
use egui::Pos2;
use framelight_protocol::{Mesh, PrimitiveShape};
use glam::Vec3;
use std::sync::Arc;

/// Any device has room for a buffer of this many points or edges.
const MOST_DRAWN: usize = 1 << 23;
/// How far from a vertex a click still finds it.
const REACH: f32 = 14.0;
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
    place: [f32; 3],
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

    /// The row under the pointer. With `is_solid` it is a corner of the nearest triangle there, which is given too.
    pub fn pick(&self, lens: &Lens, at: Pos2, is_solid: bool) -> Option<(usize, Option<Vec<usize>>)> {
        let distance = |row: usize| Some((lens.point(self.place(row)?)?.distance(at), row));
        let least = |a: &(f32, usize), b: &(f32, usize)| a.0.total_cmp(&b.0);
        let triangles = self.corners.as_chunks::<3>().0.iter().enumerate();
        let (ray, has_faces) = (lens.ray(at), is_solid && self.mesh.shape == PrimitiveShape::Triangles);
        let hits = triangles.filter(|_| has_faces).filter_map(|(number, rows)| {
            Some((hit(ray, rows.map(|row| self.points[row as usize].place.into()))?, number))
        });
        if let Some((_, number)) = hits.min_by(least) {
            let rows: Vec<_> = self.corners[number * 3..][..3].iter().map(|row| *row as usize).collect();
            return Some((rows.iter().filter_map(|row| distance(*row)).min_by(least)?.1, Some(rows)));
        }
        let (distance, row) = (0..self.points.len()).filter_map(distance).min_by(least)?;
        (distance <= REACH).then_some((row, None))
    }
}

/// How far along a ray it meets a triangle, from either side.
fn hit([origin, direction]: [Vec3; 2], [a, b, c]: [Vec3; 3]) -> Option<f32> {
    let (ab, ac, from_a) = (b - a, c - a, origin - a);
    let (across, up) = (direction.cross(ac), from_a.cross(ab));
    let [u, v, distance] = [from_a.dot(across), direction.dot(up), ac.dot(up)].map(|part| part / ab.dot(across));
    (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && distance > 0.0).then_some(distance)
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

#[test]
fn a_click_finds_the_nearest_corner_of_the_triangle_in_front() {
    use framelight_protocol::{Batch, EventRef, MeshColumn, NumberKind};
    // A large triangle, and a small one that is nearer to a camera at the origin.
    let far = [[-4.0f32, -4.0, -9.0], [4.0, -4.0, -9.0], [0.0, 4.0, -9.0]];
    let near = [[-0.2, -0.2, -2.0], [0.2, -0.2, -2.0], [0.0, 0.2, -2.0]];
    let (name, format) = Default::default();
    let mesh = Mesh {
        columns: vec![MeshColumn { name, format, location: None, kind: NumberKind::F32, components: 3, offset: 0 }],
        row_words: 3,
        values: bytemuck::bytes_of(&[far, near]).to_vec().into(),
        batches: vec![Batch { rows: 0..6, ..Batch::default() }],
        shape: PrimitiveShape::Triangles,
        corners: bytemuck::bytes_of(&[0u32, 1, 2, 3, 4, 5]).to_vec().into(),
        ..Mesh::empty(EventRef { frame: 0, event: 0 })
    };
    let scene = Scene::new(Arc::new(mesh), Look { position: Some(0), ..Look::default() });
    let screen = egui::Rect::from_center_size(Pos2::ZERO, egui::vec2(400.0, 200.0));
    let lens = super::camera::Camera::at_origin(5.0).lens(screen);
    let pick = |x, y, is_solid| scene.pick(&lens, egui::pos2(x, y), is_solid);
    // The small one's corners are 20 points from the middle, and the large one's 89.
    assert_eq!(pick(0.0, -10.0, true), Some((5, Some(vec![3, 4, 5]))));
    assert_eq!(pick(50.0, 70.0, true), Some((1, Some(vec![0, 1, 2]))));
    assert_eq!(pick(-25.0, 22.0, false), Some((3, None)));
    assert_eq!((pick(50.0, 70.0, false), pick(180.0, 0.0, true)), (None, None));
}
