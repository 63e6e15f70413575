#version 450

// As quad.vert, but a `work` of 1 puts the quad behind the eye, and one of 2 clips it by a distance.
layout(push_constant) uniform Quad {
    vec4 corners;
    vec4 color;
    float depth;
    uint discarded;
    uint work;
} quad;

const vec2 CORNERS[6] = vec2[](vec2(0, 0), vec2(0, 1), vec2(1, 0), vec2(1, 0), vec2(0, 1), vec2(1, 1));

void main() {
    vec2 corner = mix(quad.corners.xy, quad.corners.zw, CORNERS[gl_VertexIndex]);
    gl_Position = vec4(corner, quad.depth, quad.work == 1 ? -1 : 1);
    gl_ClipDistance[0] = quad.work == 2 ? -1 : 1;
}
