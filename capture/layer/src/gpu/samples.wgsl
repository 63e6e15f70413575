// Packs one sample of a multisampled image into words, as a copy to a buffer would lay it out.
// build.rs compiles this twice, with `Texel` as u32 for colour and stencil and as f32 for depth.

struct Plane {
    sample_number: i32,
    texel_size: u32,
    // The largest value of a normalised depth, or 0 to take the bits as they are.
    scale: f32,
    word_count: u32,
}

@group(0) @binding(0) var source: texture_multisampled_2d<Texel>;
@group(0) @binding(1) var<storage, read_write> words: array<u32>;
var<immediate> plane: Plane;

fn fetch(index: u32) -> vec4<u32> {
    let size = textureDimensions(source);
    let texel = textureLoad(source, vec2(index % size.x, min(index / size.x, size.y - 1u)), plane.sample_number);
    if plane.scale == 0.0 {
        return bitcast<vec4<u32>>(texel);
    }
    return vec4<u32>(round(vec4<f32>(texel) * plane.scale));
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let index = id.y * groups.x * 64u + id.x;
    if index >= plane.word_count {
        return;
    }
    if plane.texel_size >= 4u {
        let words_per_texel = plane.texel_size / 4u;
        words[index] = fetch(index / words_per_texel)[index % words_per_texel];
        return;
    }
    let texels_per_word = 4u / plane.texel_size;
    var word = 0u;
    for (var part = 0u; part < texels_per_word; part++) {
        word |= fetch(index * texels_per_word + part).x << (8u * plane.texel_size * part);
    }
    words[index] = word;
}
