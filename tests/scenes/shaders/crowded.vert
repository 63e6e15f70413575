#version 450

// Lies left of the view, and has an output so high that a device with 128 components has room for none after it.
layout(location = 29) out vec4 last;

void main() {
    last = vec4(0);
    gl_Position = vec4(-3 + gl_VertexIndex % 2, gl_VertexIndex % 3, 0.5, 1);
}
