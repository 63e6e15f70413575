// The orb in the middle should be polished gold. The fault is in this function.
@fragment
fn gold(surface: Surface) -> @location(0) vec4<f32> {
    let normal = normalize(surface.normal);
    let mirrored = reflect(normalize(surface.world - frame.eye), normal);
    let glint = pow(saturate(dot(mirrored, frame.to_sun)), 40.0);
    let surroundings = sky(mirrored.y) * 2.0 + SUN * glint;
    let reflectance = f32(object.polish_percent / 100u);
    return vec4<f32>(object.color * surroundings * reflectance, 1.0);
}
