@vertex
fn cast_shadow(@location(0) position: vec3<f32>) -> @builtin(position) vec4<f32> {
    return frame.light_projection * object.model * vec4<f32>(position, 1.0);
}
