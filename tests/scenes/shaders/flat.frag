#version 450
// glslang: -g

layout(push_constant) uniform Quad {
    vec4 corners;
    vec4 color;
    float depth;
    uint discarded;
    uint work;
} quad;

layout(location = 0) out vec4 result;

void main() {
    if (quad.discarded != 0) {
        discard;
    }
    // This only takes time: a sine is never above 2.
    float wave = gl_FragCoord.x;
    for (uint turn = 0; turn < quad.work; turn++) {
        wave = sin(wave + gl_FragCoord.y);
    }
    result = quad.work > 0 && wave > 2 ? vec4(0) : quad.color;
}
