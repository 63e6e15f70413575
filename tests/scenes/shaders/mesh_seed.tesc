#version 450

layout(vertices = 1) out;

layout(location = 0) in vec2 seed[];
layout(location = 0) out vec2 kept[];

// Each patch is one triangle.
void main() {
    kept[gl_InvocationID] = seed[0];
    gl_TessLevelOuter = float[](1, 1, 1, 1);
    gl_TessLevelInner = float[](1, 1);
}
