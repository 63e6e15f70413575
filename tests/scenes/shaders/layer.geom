#version 450

// Hands each triangle to the layer that the quad's `work` names.
layout(push_constant) uniform Quad {
    layout(offset = 40) uint layer;
} quad;

layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;

void main() {
    for (int corner = 0; corner < 3; corner++) {
        gl_Position = gl_in[corner].gl_Position;
        gl_Layer = int(quad.layer);
        EmitVertex();
    }
}
