// A triangle that covers the target. It winds clockwise in instance 0, and the other way in instance 1.
@vertex
fn main(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> @builtin(position) vec4<f32> {
    let corner = vec2(f32(vertex & 1u), f32(vertex >> 1u)) * 4.0 - 1.0;
    return vec4(select(corner, corner.yx, instance == 1u), 0.0, 1.0);
}
