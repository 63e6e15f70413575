//! Finds what is under the pointer.

use super::camera::Lens;
use super::scene::Scene;
use egui::Pos2;
use framelight_protocol::PrimitiveShape;
use glam::Vec3;

/// How far from a vertex a click still finds it.
const REACH: f32 = 14.0;

impl Scene {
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

#[test]
fn a_click_finds_the_nearest_corner_of_the_triangle_in_front() {
    use super::scene::Look;
    use framelight_protocol::{Batch, EventRef, Mesh, MeshColumn, NumberKind};
    use std::sync::Arc;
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
