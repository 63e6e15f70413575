struct Frame {
    view_projection: mat4x4<f32>,
    light_projection: mat4x4<f32>,
    eye: vec3<f32>,
    time: f32,
    to_sun: vec3<f32>,
    haze_steps: u32,
}

struct Object {
    model: mat4x4<f32>,
    color: vec3<f32>,
    polish_percent: u32,
}

struct Surface {
    @builtin(position) clip: vec4<f32>,
    @location(0) world: vec3<f32>,
    @location(1) normal: vec3<f32>,
}

@group(0) @binding(0) var<uniform> frame: Frame;
@group(1) @binding(0) var<uniform> object: Object;

const SUN = vec3<f32>(3.0, 2.5, 1.9);
const HORIZON = vec3<f32>(0.62, 0.36, 0.30);
const ZENITH = vec3<f32>(0.05, 0.11, 0.34);

@vertex
fn place(@location(0) position: vec3<f32>, @location(1) normal: vec3<f32>) -> Surface {
    let world = object.model * vec4<f32>(position, 1.0);
    let turned = object.model * vec4<f32>(normal, 0.0);
    return Surface(frame.view_projection * world, world.xyz, turned.xyz);
}

fn sky(height: f32) -> vec3<f32> {
    return mix(HORIZON, ZENITH, sqrt(saturate(height)));
}
