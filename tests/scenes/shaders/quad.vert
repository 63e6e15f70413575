#version 450
// glslang: -g

layout(push_constant) uniform Quad {
    vec4 corners;
    vec4 color;
    float depth;
    uint discarded;
    uint work;
} quad;

const vec2 CORNERS[6] = vec2[](vec2(0, 0), vec2(0, 1), vec2(1, 0), vec2(1, 0), vec2(0, 1), vec2(1, 1));

void main() {
    gl_Position = vec4(mix(quad.corners.xy, quad.corners.zw, CORNERS[gl_VertexIndex]), quad.depth, 1);
}
