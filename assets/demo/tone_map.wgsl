@group(0) @binding(0) var scene: texture_2d<f32>;

@vertex
fn cover_screen(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
    return vec4<f32>(vec2<f32>(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn tone_map(@builtin(position) pixel: vec4<f32>) -> @location(0) vec4<f32> {
    let radiance = textureLoad(scene, vec2<u32>(pixel.xy), 0).rgb;
    let from_centre = pixel.xy / vec2<f32>(textureDimensions(scene)) - 0.5;
    let vignette = 1.0 - 0.9 * dot(from_centre, from_centre);
    return vec4<f32>(1.0 - exp(-1.3 * radiance * vignette), 1.0);
}
