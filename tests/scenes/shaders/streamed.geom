#version 450

layout(points) in;
layout(triangle_strip, max_vertices = 6) out;

layout(push_constant) uniform Quad {
    vec4 corners;
    vec4 color;
} quad;

layout(xfb_buffer = 0, xfb_stride = 32) out gl_PerVertex {
    layout(xfb_offset = 0) vec4 gl_Position;
};
layout(location = 0, xfb_buffer = 0, xfb_offset = 16) out vec4 color;

const vec2 CORNERS[6] = vec2[](vec2(0, 0), vec2(0, 1), vec2(1, 0), vec2(1, 0), vec2(0, 1), vec2(1, 1));

void main() {
    for (int corner = 0; corner < 6; corner++) {
        gl_Position = vec4(mix(quad.corners.xy, quad.corners.zw, CORNERS[corner]), 0.5, 1);
        color = quad.color;
        EmitVertex();
        if (corner % 3 == 2) {
            EndPrimitive();
        }
    }
}
