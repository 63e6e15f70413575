#version 450

layout(quads) in;

layout(push_constant) uniform Quad {
    vec4 corners;
    vec4 color;
} quad;

void main() {
    gl_Position = vec4(mix(quad.corners.xy, quad.corners.zw, gl_TessCoord.xy), 0.5, 1);
}
