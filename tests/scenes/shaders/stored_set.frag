#version 450

layout(set = 1, binding = 0) uniform Tint {
    vec4 color;
} tint;
layout(set = 1, binding = 1) uniform texture2D images[2];
layout(set = 1, binding = 2) uniform samplerBuffer texels;
layout(set = 1, binding = 3) uniform sampler2D combined;
layout(set = 1, binding = 4) uniform sampler plain;
layout(set = 0, binding = 0) uniform sampler embedded;

layout(push_constant) uniform Quad {
    layout(offset = 40) uint can_embed;
} quad;

layout(location = 0) out vec4 result;

void main() {
    vec2 middle = vec2(0.5);
    float blue = texelFetch(texels, 2).b + texture(combined, middle).b + texture(sampler2D(images[0], plain), middle).b;
    float green = textureLod(sampler2D(images[1], plain), middle, 0).g;
    if (quad.can_embed != 0) {
        green = textureLod(sampler2D(images[1], embedded), middle, 0).g;
    }
    result = vec4(tint.color.r, green, blue, 1);
}
