@group(2) @binding(0) var shadow_map: texture_depth_2d;
@group(2) @binding(1) var shadow_sampler: sampler_comparison;

fn sunlit(world: vec3<f32>) -> f32 {
    let seen = frame.light_projection * vec4<f32>(world, 1.0);
    let uv = seen.xy * vec2<f32>(0.5, -0.5) + 0.5;
    let lit = textureSampleCompareLevel(shadow_map, shadow_sampler, uv, seen.z);
    return select(1.0, lit, all(abs(seen.xyz) < vec3<f32>(1.0)));
}

fn shade(surface: Surface, albedo: vec3<f32>) -> vec3<f32> {
    let normal = normalize(surface.normal);
    let to_eye = normalize(frame.eye - surface.world);
    let polish = f32(object.polish_percent) / 100.0;
    let sun = SUN * sunlit(surface.world + normal * 0.04);
    let diffuse = saturate(dot(normal, frame.to_sun)) * 0.6;
    let glint = pow(saturate(dot(normal, normalize(to_eye + frame.to_sun))), 90.0) * polish;
    let rim = pow(1.0 - saturate(dot(normal, to_eye)), 4.0) * polish;
    let ambient = sky(normal.y * 0.5 + 0.5) * 1.1;
    return albedo * (sun * diffuse + ambient) + sun * glint + HORIZON * rim;
}

@fragment
fn paint(surface: Surface) -> @location(0) vec4<f32> {
    return vec4<f32>(shade(surface, object.color), 1.0);
}

@fragment
fn tiles(surface: Surface) -> @location(0) vec4<f32> {
    let from_joint = abs(fract(surface.world.xz) - 0.5);
    let blur = fwidth(surface.world.xz);
    let joints = saturate((0.015 - from_joint) / blur + 0.5) * saturate(0.04 / blur);
    let albedo = object.color * (1.0 + 0.9 * max(joints.x, joints.y));
    let fog = smoothstep(5.0, 24.0, length(surface.world.xz));
    return vec4<f32>(mix(shade(surface, albedo), HORIZON, fog), 1.0);
}
