//! Where everything is, as a function of the frame's number alone.

use super::mesh::Shape;
use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Quat, Vec3, vec3};
use std::f32::consts::TAU;

/// The frame whose sky takes far too many steps.
pub const SLOW_FRAME: u64 = 60;
/// The camera looks here, so the faulty orb always covers the middle pixel.
const ORB_CENTRE: Vec3 = vec3(0.0, 1.25, 0.0);
const MARBLES: [(&str, [f32; 3]); 6] = [
    ("Coral marble", [0.90, 0.13, 0.09]),
    ("Amber marble", [0.95, 0.45, 0.04]),
    ("Jade marble", [0.08, 0.62, 0.25]),
    ("Teal marble", [0.03, 0.50, 0.70]),
    ("Indigo marble", [0.16, 0.17, 0.90]),
    ("Orchid marble", [0.66, 0.14, 0.72]),
];

/// `Frame` in common.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FrameUniforms {
    view_projection: [f32; 16],
    light_projection: [f32; 16],
    eye: [f32; 3],
    time: f32,
    to_sun: [f32; 3],
    haze_steps: u32,
}

/// `Object` in common.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ObjectUniforms {
    model: [f32; 16],
    color: [f32; 3],
    polish_percent: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Material {
    Tiles,
    Paint,
    Gold,
}

pub struct Object {
    pub name: &'static str,
    pub shape: Shape,
    pub material: Material,
    pub uniforms: ObjectUniforms,
}

fn seconds(frame: u64) -> f32 {
    frame as f32 / 60.0
}

pub fn frame_uniforms(frame: u64, [width, height]: [u32; 2], device: wgpu::DeviceType) -> FrameUniforms {
    let time = seconds(frame);
    let aspect = width as f32 / height as f32;
    let eye = Quat::from_rotation_y(0.3 + time * 0.12) * vec3(0.0, 3.1, 7.6);
    let to_sun = vec3(-0.65, 0.62, 0.44).normalize();
    let view = Mat4::look_at_rh(eye, ORB_CENTRE, Vec3::Y);
    let light_view = Mat4::look_at_rh(to_sun * 10.0, Vec3::ZERO, Vec3::Y);
    // Enough to show as a hitch on each kind of device, and far from enough to hang one at any size of window.
    let steps_in_all: f32 = match device {
        _ if frame != SLOW_FRAME => 0.0,
        wgpu::DeviceType::Cpu => 2e8,
        wgpu::DeviceType::DiscreteGpu => 6e10,
        _ => 5e9,
    };
    let haze_steps = (steps_in_all / (width as f32 * height as f32)).clamp(1.0, 200_000.0) as u32;
    FrameUniforms {
        view_projection: (Mat4::perspective_rh(0.72, aspect, 2.0, 80.0) * view).to_cols_array(),
        light_projection: (Mat4::orthographic_rh(-4.5, 4.5, -4.5, 4.5, 4.0, 18.0) * light_view).to_cols_array(),
        eye: eye.into(),
        time,
        to_sun: to_sun.into(),
        haze_steps,
    }
}

/// The objects in drawing order. Every frame has the same ones.
pub fn objects(frame: u64) -> Vec<Object> {
    let time = seconds(frame);
    let place = |scale: f32, at: Vec3| Mat4::from_translation(at) * Mat4::from_scale(Vec3::splat(scale));
    let object = |name, shape, material, model: Mat4, color, polish_percent| Object {
        name,
        shape,
        material,
        uniforms: ObjectUniforms { model: model.to_cols_array(), color, polish_percent },
    };
    let halo = place(1.45, ORB_CENTRE) * Mat4::from_rotation_y(0.3 + time * 0.12) * Mat4::from_rotation_x(0.85);
    let halo = Mat4::from_translation(Vec3::Y * 0.06 * time.sin()) * halo;
    let mut objects = vec![
        object("Floor", Shape::Floor, Material::Tiles, place(60.0, Vec3::ZERO), [0.10, 0.11, 0.15], 0),
        object("Gold orb", Shape::Sphere, Material::Gold, place(0.8, ORB_CENTRE), [1.0, 0.68, 0.2], 85),
        object("Halo", Shape::Ring, Material::Paint, halo, [0.8, 0.8, 0.85], 70),
    ];
    for (index, (name, color)) in MARBLES.into_iter().enumerate() {
        let phase = index as f32 / MARBLES.len() as f32 * TAU;
        let height = 0.45 + 0.3 * (time * 2.0 + phase).sin().abs();
        let at = Quat::from_rotation_y(phase - time * 0.3) * vec3(2.9, height, 0.0);
        objects.push(object(name, Shape::Sphere, Material::Paint, place(0.45, at), color, 80));
    }
    objects
}
