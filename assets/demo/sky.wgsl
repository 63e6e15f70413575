struct Ray {
    @builtin(position) clip: vec4<f32>,
    @location(0) screen: vec2<f32>,
}

@vertex
fn backdrop(@builtin(vertex_index) index: u32) -> Ray {
    let screen = vec2<f32>(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0;
    return Ray(vec4<f32>(screen, 1.0, 1.0), screen);
}

@fragment
fn dusk(ray: Ray) -> @location(0) vec4<f32> {
    var haze = 0.0;
    for (var step = 0u; step < frame.haze_steps; step++) {
        let depth = f32(step) / f32(frame.haze_steps);
        haze += sin(ray.screen.x * 3.0 + frame.time * 0.2 + depth) * sin(ray.screen.y * 24.0 + depth);
    }
    let height = (ray.screen.y - 0.6) * 1.2 + 0.02 * haze / f32(frame.haze_steps);
    return vec4<f32>(sky(height), 1.0);
}
