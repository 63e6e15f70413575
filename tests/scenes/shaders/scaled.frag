#version 450

layout(binding = 0) uniform sampler2D source;

// `color.x` is how much of the texture one pixel spans.
layout(push_constant) uniform Quad {
    vec4 corners;
    vec4 color;
} quad;

layout(location = 0) out vec4 result;

vec4 read(sampler2D from) {
    return texture(from, gl_FragCoord.xy * quad.color.x);
}

void main() {
    result = read(source) / 8;
}
