#version 450

layout(vertices = 1) out;

void main() {
    gl_TessLevelOuter = float[](2, 2, 2, 2);
    gl_TessLevelInner = float[](2, 2);
}
