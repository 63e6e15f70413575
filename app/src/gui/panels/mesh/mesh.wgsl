struct View {
    to_clip: mat4x4<f32>,
    to_eye: mat4x4<f32>,
    // What edges are drawn in, where they lie on faces.
    edge_color: vec4<f32>,
    // The size of a point in clip space, then how far colours are darkened for a light background.
    point_size: vec2<f32>,
    brightness: f32,
}

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var picture: texture_2d<f32>;

struct Corner {
    @builtin(position) clip: vec4<f32>,
    @location(0) color: vec4<f32>,
    @location(1) from_eye: vec3<f32>,
}

fn project(place: vec3<f32>, color: vec4<f32>) -> Corner {
    return Corner(view.to_clip * vec4(place, 1.0), color, (view.to_eye * vec4(place, 1.0)).xyz);
}

@vertex
fn corner(@location(0) place: vec3<f32>, @location(1) color: vec4<f32>) -> Corner {
    return project(place, color);
}

@vertex
fn raised_corner(@location(0) place: vec3<f32>, @location(1) color: vec4<f32>) -> Corner {
    var out = project(place, color);
    out.clip.z *= 1.002;
    return out;
}

@vertex
fn square(@builtin(vertex_index) index: u32, @location(0) place: vec3<f32>, @location(1) color: vec4<f32>) -> Corner {
    var out = project(place, color);
    let side = vec2(f32(index & 1u), f32(index >> 1u)) - 0.5;
    out.clip += vec4(side * view.point_size * out.clip.w * color.a, 0.0, 0.0);
    return out;
}

@fragment
fn lit(in: Corner) -> @location(0) vec4<f32> {
    let normal = normalize(cross(normalize(dpdx(in.from_eye)), normalize(dpdy(in.from_eye))));
    let light = clamp(abs(dot(normal, normalize(vec3(0.3, 0.5, 1.0)))), 0.0, 1.0);
    return vec4(in.color.rgb * (0.4 + 0.5 * light), 1.0);
}

@fragment
fn unlit(in: Corner) -> @location(0) vec4<f32> {
    return vec4(in.color.rgb * view.brightness, 1.0);
}

@fragment
fn edge(in: Corner) -> @location(0) vec4<f32> {
    return view.edge_color;
}

struct Covering {
    @builtin(position) clip: vec4<f32>,
    @location(0) uv: vec2<f32>,
}

@vertex
fn cover(@builtin(vertex_index) index: u32) -> Covering {
    let uv = vec2(f32(index & 1u), f32(index >> 1u));
    return Covering(vec4(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), uv);
}

@fragment
fn copy(in: Covering) -> @location(0) vec4<f32> {
    return textureLoad(picture, vec2<u32>(in.uv * vec2<f32>(textureDimensions(picture))), 0);
}
