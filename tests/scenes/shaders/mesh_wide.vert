#version 450

layout(location = 0) out vec4 color;
layout(location = 1) out vec4 many[27];

// Vertex 1 is not a number, and vertex 2 is behind the eye.
void main() {
    gl_Position = vec4(gl_VertexIndex % 2, gl_VertexIndex / 5, 0.5, gl_VertexIndex == 2 ? -1 : 1);
    if (gl_VertexIndex == 1) {
        gl_Position.x = uintBitsToFloat(0x7fc00000u);
    }
    color = vec4(1);
    for (int index = 0; index < 27; index++) {
        many[index] = vec4(index, gl_VertexIndex, 0, 1);
    }
}
