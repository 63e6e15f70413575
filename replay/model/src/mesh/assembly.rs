//! Primitives from a run of vertices, as the specification's "Primitive Topologies" makes them.

use ash::vk::PrimitiveTopology as Topology;
use framelight_protocol::PrimitiveShape as Shape;
use std::ops::Range;

/// Patches of three control points are taken for triangles, and others for points.
pub(super) fn shape_of(topology: Topology, patch_size: u32) -> Shape {
    match topology {
        Topology::POINT_LIST => Shape::Points,
        Topology::PATCH_LIST if patch_size != 3 => Shape::Points,
        Topology::LINE_LIST
        | Topology::LINE_STRIP
        | Topology::LINE_LIST_WITH_ADJACENCY
        | Topology::LINE_STRIP_WITH_ADJACENCY => Shape::Lines,
        _ => Shape::Triangles,
    }
}

/// Adds the corners of each primitive of `rows`, which hold no restart. Adjacent vertices are not corners.
pub fn assemble(topology: Topology, patch_size: u32, rows: Range<u32>, corners: &mut Vec<u32>) {
    let (step, span, even, odd): (u32, u32, &[u32], &[u32]) = match (topology, shape_of(topology, patch_size)) {
        (Topology::LINE_STRIP, _) => (1, 2, &[0, 1], &[0, 1]),
        (Topology::LINE_LIST_WITH_ADJACENCY, _) => (4, 4, &[1, 2], &[1, 2]),
        (Topology::LINE_STRIP_WITH_ADJACENCY, _) => (1, 4, &[1, 2], &[1, 2]),
        (Topology::TRIANGLE_STRIP, _) => (1, 3, &[0, 1, 2], &[0, 2, 1]),
        (Topology::TRIANGLE_LIST_WITH_ADJACENCY, _) => (6, 6, &[0, 2, 4], &[0, 2, 4]),
        (Topology::TRIANGLE_STRIP_WITH_ADJACENCY, _) => (2, 6, &[0, 2, 4], &[0, 4, 2]),
        (Topology::TRIANGLE_FAN, _) => {
            return (rows.start + 2..rows.end).for_each(|last| corners.extend([last - 1, last, rows.start]));
        }
        (_, shape) => return corners.extend(list_corners(shape, rows)),
    };
    for (number, first) in (rows.start..(rows.end + 1).saturating_sub(span)).step_by(step as usize).enumerate() {
        corners.extend(if number % 2 == 0 { even } else { odd }.iter().map(|corner| first + corner));
    }
}

/// As [`assemble`], but with the adjacent vertices, and with patches whole.
pub(super) fn with_adjacency(topology: Topology, patch_size: u32, rows: Range<u32>) -> Vec<Vec<u32>> {
    let windows = |step: u32, span: u32| {
        let firsts = (rows.start..(rows.end + 1).saturating_sub(span)).step_by(step as usize);
        firsts.map(|first| (first..first + span).collect()).collect()
    };
    match topology {
        Topology::PATCH_LIST => windows(patch_size.max(1), patch_size.max(1)),
        Topology::LINE_LIST_WITH_ADJACENCY => windows(4, 4),
        Topology::LINE_STRIP_WITH_ADJACENCY => windows(1, 4),
        Topology::TRIANGLE_LIST_WITH_ADJACENCY => windows(6, 6),
        Topology::TRIANGLE_STRIP_WITH_ADJACENCY => {
            let count = (rows.len() as u32 / 2).saturating_sub(2);
            let triangle = |number: u32| {
                let at = rows.start + 2 * number;
                let (before, after) =
                    (if number == 0 { at + 1 } else { at - 2 }, at + if number + 1 == count { 5 } else { 6 });
                match number % 2 {
                    0 => vec![at, before, at + 2, after, at + 4, at + 3],
                    _ => vec![at, at + 3, at + 4, after, at + 2, before],
                }
            };
            (0..count).map(triangle).collect()
        }
        _ => {
            let mut corners = Vec::new();
            assemble(topology, patch_size, rows.clone(), &mut corners);
            corners.chunks(shape_of(topology, patch_size).corners()).map(<[u32]>::to_vec).collect()
        }
    }
}

/// The corners of a list, which are its rows but for an incomplete last primitive.
pub fn list_corners(shape: Shape, rows: Range<u32>) -> Range<u32> {
    rows.start..rows.end - (rows.len() % shape.corners()) as u32
}

#[test]
fn each_topology_gives_the_primitives_of_the_specification() {
    let corners = |topology, count: u32| {
        let mut corners = Vec::new();
        assemble(topology, 3, 10..10 + count, &mut corners);
        corners.iter().map(|row| row - 10).collect::<Vec<_>>()
    };
    assert_eq!(corners(Topology::LINE_LIST, 5), [0, 1, 2, 3]);
    assert_eq!(corners(Topology::LINE_STRIP, 3), [0, 1, 1, 2]);
    assert_eq!(corners(Topology::PATCH_LIST, 7), [0, 1, 2, 3, 4, 5]);
    assert_eq!(corners(Topology::TRIANGLE_STRIP, 5), [0, 1, 2, 1, 3, 2, 2, 3, 4]);
    assert_eq!(corners(Topology::TRIANGLE_STRIP, 2), [0; 0]);
    assert_eq!(corners(Topology::TRIANGLE_FAN, 4), [1, 2, 0, 2, 3, 0]);
    assert_eq!(corners(Topology::LINE_LIST_WITH_ADJACENCY, 9), [1, 2, 5, 6]);
    assert_eq!(corners(Topology::LINE_STRIP_WITH_ADJACENCY, 5), [1, 2, 2, 3]);
    assert_eq!(corners(Topology::TRIANGLE_LIST_WITH_ADJACENCY, 11), [0, 2, 4]);
    assert_eq!(corners(Topology::TRIANGLE_STRIP_WITH_ADJACENCY, 9), [0, 2, 4, 2, 6, 4]);
    let strip = with_adjacency(Topology::TRIANGLE_STRIP_WITH_ADJACENCY, 0, 0..10);
    assert_eq!(strip, [[0, 1, 2, 6, 4, 3], [2, 5, 6, 8, 4, 0], [4, 2, 6, 9, 8, 7]]);
}
