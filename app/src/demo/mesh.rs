//! The demo's shapes.

use glam::{Vec3, vec3};
use std::f32::consts::{PI, TAU};
use wgpu::util::{BufferInitDescriptor, DeviceExt as _};

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Floor,
    Sphere,
    Ring,
}

/// Position and normal.
pub type Vertex = [[f32; 3]; 2];

pub struct Mesh {
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
    index_count: u32,
}

impl Shape {
    pub const ALL: [Self; 3] = [Self::Floor, Self::Sphere, Self::Ring];

    fn quads(self) -> [u16; 2] {
        match self {
            Self::Floor => [1, 1],
            Self::Sphere => [36, 18],
            Self::Ring => [48, 12],
        }
    }

    /// The position and normal at `u`, `v`, each from 0 to 1.
    fn point(self, u: f32, v: f32) -> [Vec3; 2] {
        let outward = vec3((u * TAU).cos(), 0.0, -(u * TAU).sin());
        match self {
            Self::Floor => [vec3(u - 0.5, 0.0, 0.5 - v), Vec3::Y],
            Self::Sphere => [outward * (v * PI).sin() - Vec3::Y * (v * PI).cos(); 2],
            Self::Ring => {
                let normal = outward * (v * TAU).cos() + Vec3::Y * (v * TAU).sin();
                [outward + normal * 0.13, normal]
            }
        }
    }
}

impl Mesh {
    pub fn new(device: &wgpu::Device, shape: Shape) -> Self {
        let [columns, rows] = shape.quads();
        let mut vertices: Vec<Vertex> = Vec::new();
        let mut indices: Vec<u16> = Vec::new();
        for row in 0..=rows {
            for column in 0..=columns {
                let point = shape.point(f32::from(column) / f32::from(columns), f32::from(row) / f32::from(rows));
                vertices.push(point.map(Vec3::into));
                if row < rows && column < columns {
                    let corner = row * (columns + 1) + column;
                    let above = corner + columns + 1;
                    indices.extend([corner, corner + 1, above + 1, corner, above + 1, above]);
                }
            }
        }
        let upload = |role: &str, contents: &[u8], usage: wgpu::BufferUsages| {
            let label = format!("{shape:?} {role}");
            device.create_buffer_init(&BufferInitDescriptor { label: Some(&label), contents, usage })
        };
        Self {
            vertices: upload("vertices", bytemuck::cast_slice(&vertices), wgpu::BufferUsages::VERTEX),
            indices: upload("indices", bytemuck::cast_slice(&indices), wgpu::BufferUsages::INDEX),
            index_count: indices.len() as u32,
        }
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>) {
        pass.set_vertex_buffer(0, self.vertices.slice(..));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
        pass.draw_indexed(0..self.index_count, 0, 0..1);
    }
}
