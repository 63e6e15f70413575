#version 450

layout(binding = 0) uniform Tint {
    vec4 color;
} tint;
layout(binding = 1) uniform texture2D images[2];
layout(binding = 2) uniform sampler plain;
layout(binding = 3) uniform sampler2D combined;
layout(binding = 4) uniform ByAddress {
    vec4 color;
} by_address;
layout(binding = 5) uniform ByTable {
    vec4 color;
} by_table;
layout(binding = 6) uniform Pushed {
    vec4 color;
} pushed;
layout(binding = 7) uniform InHeap {
    vec4 color;
} in_heap;
layout(binding = 8) uniform sampler embedded;
layout(binding = 9) uniform samplerBuffer texels;

layout(location = 0) out vec4 result;

void main() {
    vec2 middle = vec2(0.5);
    float blue = texelFetch(texels, 2).b + texture(combined, middle).b + texture(sampler2D(images[0], embedded), middle).b;
    blue += by_address.color.b + by_table.color.b + pushed.color.b + in_heap.color.b;
    result = vec4(tint.color.r, textureLod(sampler2D(images[1], plain), middle, 0).g, blue, 1);
}
