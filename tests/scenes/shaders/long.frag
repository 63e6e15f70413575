#version 450

layout(push_constant) uniform Quad {
    vec4 corners;
    vec4 color;
} quad;

layout(location = 0) out vec4 result;

#define FOUR(step) step step step step

// This only takes time to compile: a sine is never above 2.
void main() {
    float wave = gl_FragCoord.x;
    FOUR(FOUR(wave = sin(sin(sin(wave + gl_FragCoord.y)));))
    result = wave > 2 ? vec4(0) : quad.color;
}
