#version 460

layout(vertices = 1) out;
layout(location = 0) flat in uint given[];
layout(location = 0) out uint number[];

void main() {
    number[gl_InvocationID] = given[0];
    gl_TessLevelOuter = float[](1, 1, 1, 1);
    gl_TessLevelInner = float[](1, 1);
}
